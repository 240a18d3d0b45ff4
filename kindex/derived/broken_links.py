"""Links to code that is not there. They are judged by the files, so alike for everyone, whoever has ingested what."""

from collections.abc import Iterator

from kindex.cache.cache import Cache
from kindex.code.extensions import extension_of, family_of
from kindex.code.languages import BY_EXTENSION
from kindex.code.symbols import MAX_SOURCE_BYTES
from kindex.graph.checks import Finding, finding
from kindex.trust.checkout import Checkout
from vault.addresses import CODE, Address, address_in
from vault.errors import KinError


def broken_links(cache: Cache, memos: str) -> Iterator[Finding]:
    """Of a shared store."""
    checkout = Checkout(cache.store.top, confined=True, memos=memos)
    query = "SELECT path, line, target FROM edges CROSS JOIN nodes ON node = number WHERE target GLOB ? ORDER BY target"
    for path, line, target in cache.rows(query, f"{CODE}*"):
        try:
            fault = _fault(checkout, address) if (address := address_in(target)) else ""
        except KinError as error:
            fault = f"cannot be followed: {error.cause}"
        if fault:
            yield finding(cache.store.file(path), line, "warning", "unresolved-link", f"[[{target}]] {fault}")


def _fault(checkout: Checkout, address: Address) -> str:
    if not (path := checkout.current_name(address.path)):
        return "names no file."
    language = BY_EXTENSION.get(extension_of(path))
    if address.symbol and language and len(source := checkout.read(path) or b"") <= MAX_SOURCE_BYTES:
        from kindex.code.parsing import outline_of
        from kindex.code.reading import as_plain_utf8

        symbols = outline_of(as_plain_utf8(source), language, family_of(path)).symbols
        if not any(f".{symbol.name}".endswith(f".{address.symbol}") for symbol in symbols):
            return f"names no class or function of {path}."
    return f"names a file that has moved. Write [[{address._replace(path=path)}]]." * (path != address.path)
