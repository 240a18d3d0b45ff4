"""A record on its way in, and the text that it has in whichever store takes it."""

import json
import re
from collections.abc import Sequence
from functools import partial

from kindex.transfer.conversion import EVIDENCE, KEPT, UNCONFIRMED, Conversion, time_of
from kindex.transfer.projects import ROOT_KEYS, Belonging, each_text, relative
from kindex.transfer.source import Row
from kindex.writing import verification
from kindex.writing.guards import AUTOMATIC
from vault import names
from vault.document import split
from vault.editor import NodeEditor, canonical_text
from vault.node import Edge, Header, OneLine, Plain, mapping_in, one_line
from vault.reader import parse_node
from vault.schema import AUDIENCES, MAX_HEADER_BYTES
from vault.store import Store

_PATH_KEYS = ("source", "files", "referent")
# These tell of sessions, so they stay out of repositories and of a vault that may be synced.
_LOCAL_TYPES = ("session", "coordination")


class Arrival:
    """One of kindex 0.49's records."""

    # The kind of store that it comes from, and its path there. Only our own private exports tell.
    origin, own_path = "", ""
    unread_dates: Sequence[str] = ()

    def __init__(self, node_id: str, record: Row, belonging: Belonging, trust: bool) -> None:
        self.id, self.belonging, self.trust = node_id, belonging, trust
        audience = record.get("audience", "").strip().lower()
        self.audience = audience if audience in AUDIENCES else "private"
        self.modified = time_of(record.get("updated_at"))
        self.is_code = record["id"].startswith(("code-mod-", "code-sym-"))
        self.fields, self.body = self._read(record)
        self.title = one_line(self.fields.get("title") or record.get("title", ""))
        self.type = str(self.fields.get("type", ""))
        self.is_local = self.origin == "local" if self.origin else self.type in _LOCAL_TYPES
        is_automatic = mapping_in(self.fields, KEPT).get("prov_activity") in AUTOMATIC
        self.has_secret_title = self.audience == "private" and self.type != "session" and not is_automatic

    def _read(self, record: Row) -> tuple[Header, str]:
        conversion = Conversion(record)
        fields, kept = conversion.fields, mapping_in(conversion.fields, KEPT)
        self.unread_dates = conversion.unread_dates
        if record["id"] != self.id:
            kept["id"] = record["id"]
        for key in ROOT_KEYS if self.belonging.key else ():
            kept.pop(key, None)
        for key in _PATH_KEYS if self.belonging.key and EVIDENCE not in fields else ():
            fields[key] = each_text(fields.get(key, ""), partial(relative, tops=self.belonging.tops))
        return {key: value for key, value in fields.items() if value}, conversion.body

    @property
    def claims_verification(self) -> bool:
        return UNCONFIRMED in self.fields

    @property
    def is_for_a_repository(self) -> bool:
        return self.audience != "private" and not (self.is_local or self.is_code or self.origin == "vault")

    def file_name(self, store: Store) -> str:
        title = relative(self.title, self.belonging.tops) if store.shared else self.title
        return store.new_nodes_folder + names.file_name(title, self.id)

    def text(self, store: Store, path: str, edges: list[Edge]) -> str:
        fields, body = self.fields | {"id": self.id}, self.body
        fields["audience"] = "" if self.audience == store.default_audience else self.audience
        if not store.shared and self.type != "mode" and fields.get("scope") != "global":
            fields["project"] = self.belonging.key
        if store.shared and EVIDENCE not in fields:
            change = partial(relative, tops=self.belonging.tops)
            fields, body = {key: each_text(value, change) for key, value in fields.items()}, change(body)
            edges = [edge._replace(why=change(edge.why)) for edge in edges]
        verified = mapping_in(fields, UNCONFIRMED) if self.trust else {}
        if verified:
            del fields[UNCONFIRMED]
        text = _within_limits(fields, edges, body)
        if not verified or (editor := NodeEditor(text, store, path)).node.damage:
            return text
        verification.vouch(editor, *(str(verified.get(key, "")) for key in ("by", "method", "at")))
        return editor.text


def _within_limits(fields: Header, edges: list[Edge], body: str) -> str:
    """What a header has no room for goes below the body."""
    header = canonical_text(fields, edges, "")
    if len(header.encode()) < MAX_HEADER_BYTES - 1000:
        # Evidence may be signed, so not even its line ends change.
        return header + (body if EVIDENCE in fields else _with_lf(body))
    bulky = {key: fields[key] for key in (KEPT, EVIDENCE, "state") if key in fields}
    fields = {key: value for key, value in fields.items() if key not in bulky}
    below = [f"```json\n{json.dumps(bulky, ensure_ascii=False, indent=1)}\n```"] * bool(bulky)
    if len(canonical_text(fields, edges, "").encode()) >= MAX_HEADER_BYTES - 1000:
        below.append("\n".join(f"- {it.type}{' from' * it.incoming} [[{it.target}]] {it.why}".rstrip() for it in edges))
        edges = []
    return canonical_text(fields, edges, "\n\n".join([body.rstrip("\n"), *below]))


def _with_lf(body: str) -> str:
    body = body.replace("\r\n", "\n")
    return body if not body or body.endswith("\n") else body + "\n"


class OwnArrival(Arrival):
    """A record of our own export. Its file's text is the truth, and changes only where its new place requires."""

    def _read(self, record: Row) -> tuple[Header, str]:
        self.origin, self.own_path = record["kin"].get("store", ""), record["kin"].get("path", "")
        self._form = "node.yaml" if self.own_path.lower().endswith(".yaml") else "node.md"
        self._text = own_text(record)
        document = split(self._text, self._form)
        header = self._text if document.syntax == "unclosed" else document._replace(body="").text
        node = parse_node(header, Store("vault", ""), self._form)
        self.id = node.text("id") if names.is_id(node.text("id")) else self.id
        if node.fields.get("audience"):
            # It was read as a vault's, so one that is mistyped is private.
            self.audience = min(self.audience, node.audience, key=AUDIENCES.index)
        self._node = node
        return node.fields | {"type": node.type, "title": node.text("title")}, record.get("content", "")

    @property
    def claims_verification(self) -> bool:
        return "digest" in mapping_in(self.fields, "verified")

    def text(self, store: Store, path: str, edges: list[Edge]) -> str:
        node, changes = self._node, self._changes(store, path)
        is_reformed = self._form == "node.yaml" and not path.lower().endswith(".yaml")
        if not (changes or edges or is_reformed):
            return self._text
        editor = NodeEditor(self._text, store, self._form if is_reformed else path)
        # A conflict in the body is damage too, and only the header was read so far.
        if editor.node.damage and is_reformed:
            return canonical_text({"id": self.id, "title": self.title, "audience": self.audience}, [], self._text)
        if editor.node.damage:
            return _with_broken_header(editor, changes)
        before = editor.node
        if is_reformed:
            editor.convert_to_markdown()
            changes["id"] = self.id
        elif not editor.header_is_patchable:
            editor.replace_text(canonical_text(node.fields, [], editor.document.body))
        for key, value in changes.items():
            editor.set(key, value)
        for edge in edges:
            editor.add_edge(edge)
        if self.trust:
            verification.carry_over(before, editor)
        return editor.text

    def _changes(self, store: Store, path: str) -> Header:
        node = self._node
        changes: Header = {}
        if not node.fields.get("id") and store.derived_id(path) != self.id:
            changes["id"] = self.id
        is_renamed = names.stem(path) != names.stem(self.own_path)
        if is_renamed and self.own_path and "title" not in node.fields:
            changes["title"] = self.title
        written = node.text("audience").lower()
        if self.audience != (written if written in AUDIENCES else store.default_audience):
            changes["audience"] = self.audience
        if self.claims_verification and not self.trust:
            told = {key: value for key, value in mapping_in(node.fields, "verified").items() if key != "digest"}
            changes |= {"verified": "", UNCONFIRMED: OneLine(told)}
        return changes


def own_text(record: Row) -> str:
    """The file that a record of our own export was made from. A .yaml file is all header."""
    is_yaml = record["kin"].get("path", "").lower().endswith(".yaml")
    return str(record["kin"]["header"] + record.get("content", "") * (not is_yaml))


def _with_broken_header(editor: NodeEditor, changes: Header) -> str:
    """It cannot be patched, but the keys of it that make sense alone are still read."""
    document = editor.document
    rest = document.text[len(document.opening) :]
    if "verified" in changes:
        rest = re.sub(r"(?im)^([\"']?)verified\b", rf"\1{UNCONFIRMED}", rest)
    is_yaml = document.syntax in ("yaml", "unclosed", "yaml-file")
    added = [f"{key}: {Plain(changes[key])}{document.newline}" for key in ("id", "audience") if key in changes]
    return document.opening + "".join(added * is_yaml) + rest
