"""New node files in canonical form, and changes to existing ones that keep every other byte."""

import functools
import re
from collections.abc import Callable

from vault import names, schema, yaml_emit
from vault.document import split
from vault.edges import read_edges, revised, without_edges, write_edge
from vault.errors import KinError
from vault.node import Edge, Header, Node, Plain, Value, as_list
from vault.reader import members, parse_node
from vault.relink import Retarget, retarget_bare_name, retarget_body, retarget_value
from vault.store import Store
from vault.yaml_patch import patch
from vault.yaml_tree import parse_mapping


def key_rank(spelling: str) -> int | None:
    key = schema.reserved_key(spelling)
    return schema.RESERVED_KEYS.index(key) if key else None


def canonical_text(fields: Header, edges: list[Edge], body: str) -> str:
    """The same fields, edges and body always give the same text."""
    header = {key: value for key, value in fields.items() if value}
    for key, member in map(write_edge, edges):
        header[key] = [*as_list(header.get(key, [])), member]
    ordered = {key: header[key] for key in (*schema.RESERVED_KEYS, *sorted(header)) if key in header}
    return "\n".join(["---", *yaml_emit.mapping_lines(ordered), "---", _ended(body)])


def _ended(body: str) -> str:
    body = body.replace("\r\n", "\n")
    return body if not body or body.endswith("\n") else body + "\n"


class NodeEditor:
    """One file, changed in memory. `text` is the result so far."""

    def __init__(self, text: str, store: Store, path: str) -> None:
        self.store = store
        self.path = path
        self.document = split(text, path)
        self._parsed: tuple[str, Node] | None = None

    @property
    def text(self) -> str:
        return self.document.text

    @property
    def node(self) -> Node:
        if self._parsed is None or self._parsed[0] != self.text:
            self._parsed = (self.text, parse_node(self.text, self.store, self.path))
        return self._parsed[1]

    def replace_text(self, text: str) -> None:
        self.document, self._parsed = split(text, self.path), None

    def relocate(self, store: Store, path: str) -> None:
        """Give the file another place. What the node took from the old one is written down first."""
        node = self.node
        self.pin_id(node.id)
        self.store, self.path, self._parsed = store, path, None
        if self.node.id != node.id:
            raise KinError(
                f"'{node.title}' would lose its id if it moved.", "Give it a plain `id` in a sound YAML header first."
            )

    def convert_to_markdown(self) -> None:
        """A `.yaml` node becomes a header, with its comments, above a body."""
        self.pin_id(self.node.id)
        body, newline = self.node.body, self.document.newline
        self._set_header({key: value for key, value in self._header().items() if key != "content" or not body})
        header = re.sub(r"(?m)^(---|\.\.\.)[ \t]*\r?\n", "", self.document.header.rstrip("\r\n") + newline)
        self.path = names.without_extension(self.path) + ".md"
        self.replace_text(f"---{newline}{header}---{newline}" + body.replace("\n", newline))

    def require_sound(self) -> None:
        if damage := self.node.damage:
            raise KinError(
                f"{self.store.file(self.path)}:{damage.line}: {damage.message}",
                "kin leaves such a file alone: repair it by hand, then try again.",
            )

    @property
    def header_is_patchable(self) -> bool:
        return not self.node.damage and self.document.syntax not in ("toml", "json")

    def _header(self) -> Header:
        self.require_sound()
        if self.document.syntax in ("toml", "json"):
            raise KinError(
                f"{self.store.file(self.path)} has a {self.document.syntax.upper()} header, and kin changes only YAML.",
                "Make the change by hand.",
            )
        return dict(parse_mapping(self.document.header).mapping)

    def _set_header(self, header: Header) -> None:
        document, newline = self.document, self.document.newline
        if document.syntax == "none" and header:
            fence = "---" + newline
            document = document._replace(syntax="yaml", opening=document.opening + fence, closing=fence)
        try:
            self.document = document._replace(header=patch(document.header, header, newline, key_rank))
        except KinError as error:
            raise KinError(f"{self.store.file(self.path)}: {error.cause}", error.hint) from None

    @staticmethod
    def _spellings(header: Header, key: str) -> list[str]:
        return [spelling for spelling in header if schema.reserved_key(spelling) == key]

    def set(self, key: str, value: Value) -> None:
        """Give a key a value. An empty value removes the key."""
        header = self._header()
        spelling = next(iter(self._spellings(header, key)), key)
        if value:
            header[spelling] = value
        elif header.get(spelling):
            del header[spelling]
        self._set_header(header)

    def pin_id(self, node_id: str) -> None:
        """Write down a derived id, unless the user keeps something else under `id`."""
        if self.header_is_patchable and not self.node.fields.get("id"):
            self.set("id", node_id)

    def add_members(self, key: str, added: list[Value]) -> None:
        if not added:
            return
        header = self._header()
        spellings = self._spellings(header, key)
        spelling = next((name for name in spellings if name.lower() == key), next(iter(spellings), key))
        old = header.get(spelling, "")
        header[spelling] = in_style_of(key, old, [*members(key, old), *added])
        self._set_header(header)

    def remove_members(self, key: str, unwanted: Callable[[Value], bool]) -> None:
        self._map_members(key, lambda member: [] if unwanted(member) else [member])

    def _map_members(self, key: str, change: Callable[[Value], list[Value]]) -> None:
        header = self._header()
        for spelling in self._spellings(header, key):
            old = members(key, header[spelling])
            new = [result for member in old for result in change(member)]
            if new != old and new:
                header[spelling] = in_style_of(key, header[spelling], new)
            elif new != old:
                del header[spelling]
        self._set_header(header)

    def add_tags(self, tags: list[str]) -> None:
        present = {names.fold(tag) for tag in self.node.tags}
        self.add_members("tags", [tag for tag in names.clean_tags(tags) if names.fold(tag) not in present])

    def remove_tags(self, tags: list[str]) -> None:
        unwanted = {names.fold(tag) for tag in names.clean_tags(tags)}

        def remainder(member: Value) -> list[Value]:
            held = names.clean_tags([member]) if isinstance(member, str) else []
            kept: list[Value] = [tag for tag in held if names.fold(tag) not in unwanted]
            return [member] if len(kept) == len(held) else kept

        self._map_members("tags", remainder)

    def add_edge(self, edge: Edge) -> None:
        key, member = write_edge(edge)
        self.add_members(key, [member])

    def remove_edges(self, unwanted: Callable[[Edge], bool]) -> None:
        """Remove declared edges. Links in the body are the author's prose, and stay."""
        self._map_edge_members(lambda key, member: without_edges(key, member, unwanted))

    def revise_edge(self, is_it: Callable[[Edge], bool], wanted: Edge) -> None:
        """Give a declared edge another reason or weight, in place if its form allows."""
        done = False

        def revise(key: str, member: Value) -> list[Value]:
            nonlocal done
            if any(map(is_it, read_edges(key, member) or [])) and (new := revised(key, member, wanted)):
                done = True
                return [new]
            return without_edges(key, member, is_it)

        self._map_edge_members(revise)
        if not done:
            self.add_edge(wanted)

    def _map_edge_members(self, change: Callable[[str, Value], list[Value]]) -> None:
        for key in schema.EDGE_KEYS:
            if key in self.node.fields:
                self._map_members(key, functools.partial(change, key))

    def set_body(self, body: str) -> None:
        self.require_sound()
        if _ended(body) != _ended(self.node.body):
            self._write_body(_ended(body), kept="")

    def append(self, paragraph: str) -> None:
        self.require_sound()
        old = self.node.body
        line_breaks = len(old) - len(old.rstrip("\n"))
        gap = "\n" * (2 - line_breaks) if old.strip() else ""
        self._write_body(gap + _ended(paragraph), kept=old if self._is_yaml_file else self.document.body)

    @property
    def _is_yaml_file(self) -> bool:
        return self.document.syntax == "yaml-file"

    def _write_body(self, added: str, kept: str) -> None:
        if self._is_yaml_file:
            if "content" in self.node.fields:
                raise KinError(f"In {self.store.file(self.path)}, 'content' is not text.", "Make the change by hand.")
            self._set_header(self._header() | {"content": kept + added})
            return
        if self.document.syntax == "none" and not kept.strip():
            self.pin_id(self.node.id)  # Or a body that opens with `---` would be taken for the header.
        document, newline = self.document, self.document.newline
        closing = document.closing + newline if document.closing[-1:] not in ("", "\n") else document.closing
        self.document = document._replace(closing=closing, body=kept + added.replace("\n", newline))

    def retarget_links(self, retarget: Retarget) -> None:
        """Point links at other names. Labels, headings and the text around them stay."""
        if self.header_is_patchable:
            self._set_header({
                key: retarget_body(value, retarget)
                if self._is_yaml_file and key == "content" and isinstance(value, str)
                else retarget_value(value, retarget)
                for key, value in self._header().items()
            })  # fmt: skip
            self._map_edge_members(lambda key, member: [retarget_bare_name(member, retarget)])
        self.document = self.document._replace(body=retarget_body(self.document.body, retarget))


def in_style_of(key: str, old: Value, new: list[Value]) -> Value:
    """`new` as a list or, where the key was typed as one string of words, as such a string."""
    words = [member for member in new if isinstance(member, str)]
    if isinstance(old, str) and key in ("tags", "aliases") and members(key, old) and words == new:
        spaced = key == "tags" and "," not in old and " " in old
        joined = (" " if spaced else ", ").join(words)
        if members(key, joined) == new:
            return Plain(joined) if isinstance(old, Plain) and len(words) > 1 else joined
    return new
