"""A node as a wider audience may see it."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from git_hooks.leaks import find_leak
from kindex.cache.cache import Record
from kindex.cache.keys import plain_words
from kindex.graph.links import resolve
from kindex.search.likeness import is_distinctive, telling_words
from kindex.transfer.conversion import EVIDENCE, KEPT
from kindex.transfer.people import has_personal_keys, holds_people, holds_secrets, people_in
from kindex.transfer.withholding import Names, When
from kindex.trust.claim import is_verified
from kindex.workspace import Workspace
from kindex.writing.guards import local_folders
from kindex.writing.personal_data import PATH, replaced_in_lines, without_personal_data
from vault import markdown, names, schema
from vault.editor import canonical_text
from vault.node import Edge, Header, Node, OneLine, Value, mapping_in
from vault.reader import parse_node
from vault.relink import retarget_body, retarget_value
from vault.schema import EDGE_KEYS, reserved_key

WITHHELD, ANONYMOUS = "[withheld]", "anonymous"
# What machines call their user, which is nobody's name.
_NOBODY = ("root", "user", "admin", "unknown", "agent", "team", "anonymous", "default", "system")
# Keys whose values are kin's own words, times and digests.
_VOCABULARY = ("type", "status", "audience", "standing", "action", "created", "weight", "expires", "due", "valid_at",
               "asserted_at", "priority", "effort")  # fmt: skip
_OWN_WORDS = {*schema.ACTIONS, *schema.STANDINGS, "small", "medium", "large"}.union(
    schema.NODE_TYPES, *map(schema.statuses_of, schema.NODE_TYPES)
)
_MACHINE_PARTS = ("digest", "at", "true_of", "lines")
_GONE = "withheld.md"
_FROM_HOME = r"(?<![\w/])~/\S*+"
# A word with `%20` or the like in it, which would hide a name or an address.
_ESCAPED = re.compile(r"(?<![^\s()<>\[\]\"'])[^\s()<>\[\]\"'%]*+%[0-9A-Fa-f]{2}[^\s()<>\[\]\"']*+")
# Links that lead to no node from where they stand, or are in code, but name a withheld one. Their labels go too.
_WITHHELD_LINK = re.compile(
    r"\[\[(?:[^\[\]|\n]{0,300}/)?\[withheld\](?:[#|.][^\[\]\n]{0,500}+)?\]\]"
    r"|\[[^\[\]\n]{0,500}+\]\(<?(?:[^\s:()]{0,300}/)?\[withheld\]\.(?:md|markdown)[^)\n]{0,500}+\)"
    r"|\[[^\[\]\n]{1,100}+\]: ++<?(?:[^\s:]{0,300}/)?\[?withheld\]?\.(?:md|markdown).*"
)


class Scrubber:
    def __init__(self, workspace: Workspace, shown: dict[Record, Node], withheld: list[Record], audience: str) -> None:
        self._graph, self._local_folders = workspace.graph, local_folders(workspace)
        # kindex 0.49 kept its records of how a node came about within the team, too.
        self._left_out = ("project", EVIDENCE, *EDGE_KEYS, *[KEPT] * (audience != "team"))
        self._scrubbed: dict[str, str] = {}
        self._withheld = set(withheld)
        self._names = Names(lambda words: is_distinctive(self._graph, " ".join(words)))
        for record in withheld:
            self._withhold(record)
        for person in sorted({person for record in withheld for person in people_in(record.header()[3])}):
            self._anonymise(person, "always" if " " in person else "capital")
        named = (person for node in shown.values() for person in people_in([node.fields, node.body]))
        for person in sorted({workspace.user, *named}):
            self._anonymise(person, "always")
        secret = {names.fold(record.title) for record in withheld}
        for node in shown.values():
            # What a node that is shown goes by is no secret, unless it is longer and only quotes one.
            for name in (node.title, *node.aliases):
                if node.type == "person" or (name == node.title and names.fold(name) in secret):
                    self._names.allow(name)
        self._titles = {record: self._text(node.title) for record, node in shown.items()}
        self._file_names = {it: names.stem(names.file_name(title, it.id)) for it, title in self._titles.items()}

    def _withhold(self, record: Record) -> None:
        _, aliases, _, fields = record.header()
        is_word = (record.id.isalpha() and not re.fullmatch(names.RANDOM_ID, record.id)) or len(record.id) < 5
        self._names.add(record.id, WITHHELD, "rare" if is_word else "always")
        if mapping_in(fields, KEPT).get("prov_activity") == "code-ingest":
            return  # Its title is a name in the code, which is nobody's secret.
        for name in (record.title, *aliases, names.stem(record.path)):
            if record.type == "person" and name in (record.title, *aliases):
                self._anonymise(name, "always")
            elif len(telling_words(" ".join(plain_words(name)))) > 1:
                self._names.add(name, WITHHELD)
            elif record.type not in ("session", "mode"):
                self._names.add(name, WITHHELD, "rare")

    def _anonymise(self, person: str, when: When) -> None:
        """`Odile Marsh, treasurer` is also `Odile Marsh` and `Odile`, and `dana@laptop` is `dana`."""
        name = re.split("[,@(<]", person)[0].strip()
        parts = [part for part in name.split() if part.istitle()] if name.count(" ") < 4 else []
        for it in (*parts, name, person):
            if len(it.encode()) > 2 and telling_words(it.lower()) and it.lower() not in _NOBODY:
                self._names.add(it, ANONYMOUS, when if it in (name, person) else "capital")

    def scrub(self, record: Record, node: Node) -> tuple[str, str]:
        """Its header and its body."""
        fields: Header = {"id": node.id, "title": self._titles[record], "audience": node.audience}
        for key, value in node.fields.items():
            if key not in (*fields, *self._left_out):
                is_plain = key in _VOCABULARY and _is_own_word(value)
                name = key if reserved_key(key) else self._text(key)
                fields[name] = value if is_plain else self._value(record, key, value)
        body = self._text(self._relinked(record, node.body))
        # Signed evidence with a byte changed is worth nothing, so it goes whole or not at all.
        evidence = node.fields.get(EVIDENCE)
        if evidence and self._value(record, EVIDENCE, evidence) == evidence and not has_personal_keys(evidence):
            fields[EVIDENCE] = evidence
        edges = [*self._edges(record, node)]
        header = canonical_text(fields, edges, "")
        if "digest" in mapping_in(fields, "verified") and not is_verified(
            parse_node(header + body, record.store, "a.md")
        ):
            header = canonical_text(fields | {"verified": ""}, edges, "")
        return header, body

    def _edges(self, record: Record, node: Node) -> Iterator[Edge]:
        for edge in node.edges:
            named = resolve(self._graph, edge.target, record.store, record.path)
            if edge.declared and named in self._file_names:
                assert named
                yield edge._replace(type=self.edge_type(edge), target=self._file_names[named], why=self.why(edge))

    def edge_type(self, edge: Edge) -> str:
        return edge.type if edge.type in EDGE_KEYS else self._text(edge.type)

    def why(self, edge: Edge) -> str:
        return edge.why and self._text(edge.why)

    def _text(self, text: str) -> str:
        """Contact data goes first, as a name taken out of an address would leave the rest unrecognised."""
        if text not in self._scrubbed:
            changed = without_personal_data(text, self._local_folders)
            changed = self._names.removed_from(replaced_in_lines(changed, "%", _ESCAPED, self._escaped))
            self._scrubbed[text] = replaced_in_lines(changed, "withheld", _WITHHELD_LINK, WITHHELD)
        return self._scrubbed[text]

    def _escaped(self, found: re.Match[str]) -> str:
        plain = unquote(found[0])
        changed = self._names.removed_from(without_personal_data(plain, self._local_folders))
        return found[0] if changed == plain else re.sub(r"\s", "%20", changed)

    def _value(self, record: Record, key: str, value: Value) -> Value:
        if value and holds_people(key):
            return ANONYMOUS
        if value and holds_secrets(key):
            return WITHHELD
        if isinstance(value, dict):
            inner = {self._text(name): self._value(record, name, it) for name, it in value.items()}
            return OneLine(inner) if key in ("verified", "invalidated") else inner
        if isinstance(value, list):
            members = (self._value(record, key, member) for member in value)
            return [member for member in members if member not in (WITHHELD, PATH)]
        if key in _MACHINE_PARTS and re.fullmatch(r"[\w-]+:[0-9a-f:/]+|[\dTZ:-]+", value):
            return value
        if find_leak(f"{key[-40:]}: {value}", only_secrets=True) and not find_leak(value, only_secrets=True):
            return "[secret]"
        if key in ("source", "path", "files") and value.startswith(("/", "~/", "file:")):
            return PATH
        text = self._text(re.sub(_FROM_HOME, PATH, self._relinked_value(record, value)))
        return value if text == value else text

    def _relinked_value(self, record: Record, text: str) -> str:
        for link in reversed(markdown.wiki_links(text)):
            if self._is_withheld(record, link):
                text = text[: link.start] + WITHHELD + text[link.end :]
        return str(retarget_value(text, lambda link: self._new_target(record, link)))

    def _relinked(self, record: Record, body: str) -> str:
        """A link to a withheld node goes with its label. The others must work under the new files' names."""
        targets = {self._new_target(record, link) for link in markdown.outline(body).links}
        if not any(targets):
            return body
        body = retarget_body(body, lambda link: self._new_target(record, link))
        data, pieces, position = body.encode(), [], 0
        for link in markdown.outline(body).links if _GONE in targets else ():
            if link.start >= position and link.target == _GONE:
                pieces += [data[position : link.start], WITHHELD.encode()]
                position = link.end
        return b"".join([*pieces, data[position:]]).decode()

    def _is_withheld(self, record: Record, link: markdown.Link) -> bool:
        return resolve(self._graph, link.target, record.store, record.path) in self._withheld

    def _new_target(self, record: Record, link: markdown.Link) -> str | None:
        if not link.wiki and not link.target.lower().endswith((".md", ".markdown")):
            return None
        named = resolve(self._graph, link.target, record.store, record.path)
        if named in self._withheld:
            return _GONE
        if not named or named not in self._file_names or names.fold(link.target) == names.fold(self._titles[named]):
            return None
        return self._file_names[named] + ".md" * (not link.wiki)


def _is_own_word(value: Value) -> bool:
    """A vault may use kin's keys for anything."""
    return isinstance(value, str) and (
        value.lower() in _OWN_WORDS or bool(re.fullmatch(r"[\dTZ:.-]{1,10}(T[\d:.Z]+)?", value))
    )
