"""A web page, by its address or from a saved file."""

import os
import re
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from kindex.ingest import addresses, sourced
from kindex.ingest.collection import Collection
from kindex.ingest.document import Document
from kindex.ingest.notes import time_in
from kindex.ingest.pages import Page, read_page
from kindex.ingest.remote import client_for, exchange, follow
from kindex.ingest.run import NotHere, Run
from kindex.models.endpoint import is_loopback
from vault import files
from vault.errors import KinError
from vault.markdown import leading_heading
from vault.node import Header, Plain

if TYPE_CHECKING:
    import httpx2

MOST_BYTES = 10 * 2**20
_HTML = ("text/html", "application/xhtml+xml")
_TEXT = ("text/markdown", "text/x-markdown", "text/plain")


def ingest(run: Run) -> None:
    if not run.request.place:
        raise NotHere("No page was named.", "Give its address, or a file that it was saved to.")
    if "://" in run.request.place:
        _fetch(run)
    else:
        address = sourced.given_address(run)
        sourced.keep_file(run, lambda file: _saved(file, address))


def _saved(file: str, address: str) -> Document:
    data, name = files.read_bytes(file, MOST_BYTES) or b"", os.path.basename(file)
    if len(data) > MOST_BYTES:
        raise KinError(f"{name} is over the limit of {MOST_BYTES >> 20} MB.", "Save the page as HTML only.")
    if not name.lower().endswith((".html", ".htm", ".xhtml")) and not re.match(rb"(\xef\xbb\xbf)?\s*+<", data):
        raise KinError(f"{name} is no HTML page.", "For Markdown or text, run `kin ingest files`.")
    return _document("", read_page(data, address), name)


def _fetch(run: Run) -> None:
    typed = addresses.checked(run.request.place)
    address = addresses.public(typed)
    # The request is shown and remembered. Without its credentials the page could not be fetched again.
    run.request = run.request._replace(place="" if addresses.has_credentials(typed) else address)
    with Collection(run, "") as collection, client_for(typed) as client:

        def ask(next_address: str) -> httpx2.Response:
            if is_loopback(addresses.checked(next_address)) and not is_loopback(typed):
                raise KinError(f"{address} redirects to this machine.", "If you mean that page, give its address.")
            return exchange(client, next_address, {"Accept": ", ".join(_HTML + _TEXT)}, most=MOST_BYTES)

        response, final = follow(ask, typed)
        if not response.is_success:
            is_closed = response.status_code in (401, 403)
            hint = "Save the page from a browser, and give that file." if is_closed else "Check the address."
            raise KinError(f"{address} answered {response.status_code} {response.reason_phrase}".strip() + ".", hint)
        document = _document(address, _page_in(response, addresses.public(final)), address)
        old = collection.header_of(address)
        # A page that needs a login now, or whose site has closed, often redirects to one that says nothing.
        if old and not run.request.force and all(old.get(key) != now for key, now in _identity(document).items()):
            run.skip(address, "It leads to another page now. --force takes that one.")
        else:
            sourced.keep(run, collection, document)


def _identity(document: Document) -> Header:
    return {"title": document.title, "source": document.fields["source"]}


def _page_in(response: httpx2.Response, address: str) -> Page:
    kind = response.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    if kind in _HTML:
        return read_page(response.content, address, response.charset_encoding)
    if kind not in _TEXT:
        raise KinError(f"{address} is {kind[:60]}, not a page.", "Convert it to text, and run `kin ingest files`.")
    text = response.text.removeprefix("\ufeff")
    return Page(leading_heading(text) or unquote(urlsplit(address).path.rpartition("/")[2]), text, address=address)


def _document(key: str, page: Page, name: str) -> Document:
    fields: Header = {
        "source": page.address or name,
        "tags": ["web"],
        "byline": page.author,
        "published": Plain(time_in(page.date)[:10]),
    }
    return Document(key, page.title or name, page.text, fields=fields)
