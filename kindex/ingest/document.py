"""What an adapter makes of one item, and the node file that stands for it."""

import hashlib
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from vault.node import Edge, Header, Value, mapping_in


class Document(NamedTuple):
    # Names the item within its collection for good: a relative path, a number, an address.
    key: str
    title: str
    body: str
    type: str = "document"
    # Further header keys, such as `source`, `status`, `created`, `author` and `tags`.
    fields: Mapping[str, Value] = MappingProxyType({})
    edges: Sequence[Edge] = ()
    # Its file, below the source's folder in the store. By default it is named after the title and the id.
    path: str = ""


class Mark(NamedTuple):
    """Under `state` in the node's header, so that it travels with the file to other branches and clones."""

    ingested: str
    item: str
    # Of the file as it was written, and of its body alone.
    digest: str

    @classmethod
    def of(cls, fields: Header) -> Mark:
        state = mapping_in(fields, "state")
        return cls(*(str(state.get(key, "")) for key in cls._fields))

    def fits_file(self, text: str) -> bool:
        """Whether nobody has changed the file since."""
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        return self.digest.startswith(_digest(text.replace(self.digest, _BLANK, 1)))


_BLANK = "none"


def rendered(document: Document, collection: str, own: Header) -> tuple[str, Mark]:
    """The same document gives the same bytes on every machine. `own` has what kin decides, such as the id."""
    from vault.editor import canonical_text  # A repeat that finds no change needs no parser.

    fields: Header = {**document.fields, "type": document.type, "title": " ".join(document.title.split()), **own}
    # The letter keeps YAML from ever taking it for a number.
    ending = f"x{body_digest(document.body)}"
    state = mapping_in(fields, "state") | Mark(collection, document.key, ending)._asdict()
    text = canonical_text(fields | {"state": state}, list(document.edges), document.body)
    mark = Mark(collection, document.key, _digest(text.replace(ending, _BLANK, 1)) + ending)
    return text.replace(ending, mark.digest, 1), mark


def body_digest(body: str) -> str:
    """Editors and hooks tidy white space, which is no edit."""
    return _digest("\n".join(line.rstrip() for line in body.strip().split("\n")))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
