"""From a file's text to its node. Nothing here fails: what is wrong becomes a problem."""

from collections.abc import Callable
from itertools import islice

from vault import dates, markdown, names, schema
from vault.conflicts import find_conflicts
from vault.document import Document, split
from vault.edges import read_edges, read_weight
from vault.errors import KinError, did_you_mean
from vault.header import Entry, read_header
from vault.node import Edge, Header, Node, Plain, Problem, Value, as_list, texts_in
from vault.patterns import compiled
from vault.store import Store
from vault.text import decode

MAX_TITLE = 500
_MOST_CONFLICTS = 100
_TEXT_KEYS = ("intent", "trigger", "scope", "owner", "resets", "project", "focus")


def read_node(data: bytes, store: Store, path: str) -> Node:
    try:
        text = decode(data)
    except KinError as error:
        return unreadable_node(store, path, str(error))
    return parse_node(text, store, path)


def unreadable_node(store: Store, path: str, reason: str) -> Node:
    """Stands in for a file that is there but cannot be read, so that links to it still resolve."""
    return parse_node("", store, path)._replace(problems=[Problem(1, "error", "unreadable", reason)])


def parse_node(text: str, store: Store, path: str) -> Node:
    return _Reader(split(text, path), store, path).node()


def members(key: str, value: Value) -> list[Value]:
    """The members of a set-valued key, whether it was typed as a list or as one string."""
    if isinstance(value, Plain) and value in ("null", "~"):
        return []
    if isinstance(value, str) and key == "tags":
        return list(names.split_tags(value))
    if isinstance(value, str) and (key == "aliases" or (key in schema.EDGE_TYPES and "[[" not in value)):
        return list(names.split_commas(value))
    return as_list(value)


class _Reader:
    def __init__(self, document: Document, store: Store, path: str) -> None:
        self.document = document
        self.store = store
        self.path = path
        self.entries, self.problems = read_header(document)
        self.fields: Header = {}
        self.lines: dict[str, int] = {}
        self.edges: list[Edge] = []
        self.body, self.body_line = document.body, document.body_line

    def node(self) -> Node:
        for entry in self.entries:
            self.take(entry)
        if self.document.header and any(problem.code == "broken-header" for problem in self.problems):
            # It may be prose between two rules, and must not drop out of search.
            self.fields["unread header"] = self.document.header[: schema.MAX_HEADER_BYTES]
        body = self.body.replace("\r\n", "\n")
        outline = markdown.outline(body)
        self.take_mentions(body, outline.links)
        self.check_for_conflicts()
        self.check_other_values()
        node_type = self.choice("type", schema.NODE_TYPES) or "document"
        statuses = schema.statuses_of(node_type)
        title = self.text("title") or markdown.leading_heading(body) or names.stem(self.path)
        return Node(
            id=self.node_id(),
            type=node_type,
            title=" ".join(title.split())[:MAX_TITLE],
            status=self.choice("status", statuses) or statuses[0],
            audience=self.audience(),
            created=self.date("created", dates.read_time),
            author=self.author(),
            expires=self.date("expires", dates.read_date),
            weight=self.weight(),
            aliases=names.unique(alias.strip() for alias in self.texts("aliases")),
            tags=names.clean_tags([*self.texts("tags"), *outline.tags]),
            fields=self.fields,
            body=body,
            edges=self.edges,
            problems=sorted(self.problems),
        )

    def take(self, entry: Entry) -> None:
        key = schema.reserved_key(entry.key)
        if self.document.syntax == "yaml-file" and entry.key == "content" and isinstance(entry.value, str):
            self.body, self.body_line = str(entry.value), entry.line + 1
            return
        self.lines[key or entry.key] = entry.line
        if key in schema.SET_KEYS:
            self.fields[key] = as_list(self.fields.get(key, [])) + members(key, entry.value)
        elif key in (None, "id", "title") or members("", entry.value):
            self.fields[key or entry.key] = entry.value
        if key in schema.EDGE_KEYS:
            self.take_declared_edges(key, entry)
        else:
            for text in texts_in(entry.value):
                if "[[" in text:
                    links = markdown.wiki_links(text)
                    self.edges += [Edge("relates_to", link.target, declared=False, line=entry.line) for link in links]

    def take_declared_edges(self, key: str, entry: Entry) -> None:
        for index, member in enumerate(members(key, entry.value)):
            line = entry.member_lines[index] if index < len(entry.member_lines) else entry.line
            edges = read_edges(key, member, line)
            if edges is None:
                form = '{type: blocks, to: "[[name]]"}' if key == "links" else '"[[name]]"'
                self.bad_value(key, f"Each member of '{key}' must be a link, such as {form}.", line)
            self.edges += edges or []

    def take_mentions(self, body: str, links: list[markdown.Link]) -> None:
        data, line, position = body.encode(), self.body_line, 0
        for link in links:
            line += data.count(b"\n", position, link.start)
            position = link.start
            self.edges.append(Edge("relates_to", link.target, declared=False, line=line))

    def check_for_conflicts(self) -> None:
        text, body = self.document.text, self.document.body
        conflicts = list(islice(find_conflicts(text), _MOST_CONFLICTS))
        if not conflicts:
            return
        code = markdown.outline(body, thorough=True).code_blocks
        # Code blocks are placed by the body's bytes.
        position, offset, line = 0, -len(text[: len(text) - len(body)].encode()), 1
        for conflict in conflicts:
            offset += len(text[position : conflict.start].encode())
            line += text.count("\n", position, conflict.start)
            position, end = conflict.start, offset + len(text[conflict.start : conflict.end].rstrip().encode())
            # A note about git may quote markers in a code block. Our driver's own are never a quotation.
            if conflict.label == "ours" or not any(first <= offset and end <= last for first, last in code):
                message = "A merge conflict is not settled. `kin resolve` shows both sides."
                self.problems.append(Problem(line, "error", "conflict", message))

    def check_other_values(self) -> None:
        self.choice("action", schema.ACTIONS)
        self.choice("standing", schema.STANDINGS)
        for key, read in (("due", dates.read_date), ("valid_at", dates.read_time), ("asserted_at", dates.read_time)):
            self.date(key, read)
        for key in ("paths", "require_change"):
            self.texts(key)
        for pattern in self.texts("forbid"):
            try:
                compiled(pattern)
            except KinError as error:
                self.bad_value("forbid", str(error), also_in_vault=True)
        for key in _TEXT_KEYS:
            self.text(key)
        for key in ("state", "referent", "verified", "invalidated"):
            if not isinstance(self.fields.get(key, {}), dict):
                self.bad_value(key, f"'{key}' must hold lines of the form 'key: value'.")

    def bad_value(self, key: str, message: str, line: int = 0, *, also_in_vault: bool = False) -> None:
        """Vaults use our key names in their own ways, so there a strange value is no error."""
        line = line or self.lines[key]
        if self.store.shared:
            self.problems.append(Problem(line, "error", "bad-value", message))
        elif also_in_vault:
            self.problems.append(Problem(line, "warning", "bad-value", message))

    def text(self, key: str) -> str:
        value = self.fields.get(key, "")
        if isinstance(value, str):
            return value.strip()
        if value:
            self.bad_value(key, f"'{key}' must be one piece of text. Put it in quotes.")
        return ""

    def texts(self, key: str) -> list[str]:
        values = as_list(self.fields.get(key, []))
        if any(value and not isinstance(value, str) for value in values):
            self.bad_value(key, f"Each member of '{key}' must be text. Put it in quotes.")
        return [value for value in values if isinstance(value, str)]

    def choice(self, key: str, choices: tuple[str, ...]) -> str:
        if not (typed := self.text(key)):
            return ""
        wanted = "_".join(typed.lower().replace("-", " ").split())
        for choice in choices:
            if choice.replace("-", "_") == wanted:
                return choice
        if self.store.shared:
            hint = did_you_mean(wanted, choices) or f"Use one of: {', '.join(choices)}."
            self.bad_value(key, f"'{typed[:60]}' is not a known {key}. {hint}")
        return ""

    def date(self, key: str, read: Callable[[str], str]) -> str:
        if not (typed := self.text(key)):
            return ""
        try:
            return read(typed)
        except KinError as error:
            matters = key == "expires" or isinstance(error, dates.AmbiguousDate)
            self.bad_value(key, f"{key}: {error}", also_in_vault=matters)
            return ""

    def node_id(self) -> str:
        typed = self.text("id")
        if names.is_id(typed):
            return typed
        if typed:
            self.bad_value("id", f"The id '{typed[:60]}' is not one word of letters, digits, '-', '_' and '.'.")
        return self.store.derived_id(self.path)

    def audience(self) -> str:
        audience = self.choice("audience", schema.AUDIENCES)
        if audience == "private" and self.store.shared:
            message = "A private node is in the repository. Move it out with `kin set-audience NODE private`."
            self.problems.append(Problem(self.lines["audience"], "error", "private-in-repository", message))
        return audience or self.store.default_audience

    def author(self) -> str:
        return ", ".join(text.strip() for text in texts_in(self.fields.get("author", "")))

    def weight(self) -> float:
        if "weight" not in self.fields:
            return schema.DEFAULT_WEIGHT
        weight = read_weight(self.fields["weight"])
        if weight is None:
            self.bad_value("weight", "'weight' must be a number from 0 to 1.")
        return schema.DEFAULT_WEIGHT if weight is None else weight
