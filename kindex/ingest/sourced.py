"""One document that the user brought from the web: a page, a video's captions, or a piece of text."""

import os
from collections.abc import Callable

from kindex.config.project import shorten_home
from kindex.ingest import addresses
from kindex.ingest.collection import Collection
from kindex.ingest.document import Document
from kindex.ingest.foreign import tamed
from kindex.ingest.run import NotHere, Run
from vault import names
from vault.errors import KinError


def given_address(run: Run) -> str:
    """That of `--url`. The request is shown and remembered, so it loses any credentials too."""
    address = run.request.url and addresses.public(addresses.checked(run.request.url))
    run.request = run.request._replace(url=address)
    return address


def keep(run: Run, collection: Collection, document: Document, stamp: str = "") -> None:
    if not document.body.strip():
        hint = "If scripts build the page, save it from a browser and give that file." * (run.source == "web")
        raise KinError("There is no text in it.", hint)
    fields = {"project": run.workspace.project.key, **document.fields}
    collection.put(tamed(document._replace(fields=fields), collection, run.workspace), stamp)


def keep_file(run: Run, read: Callable[[str], Document]) -> None:
    """The node outlasts the file, which is often only a download. Without `--url`, its key gives no path away."""
    file = run.request.place
    if not os.path.isfile(file):
        raise NotHere(f"{run.workspace.display(file)} is no file.", "Name one file. An address starts with https://.")
    document = read(file)
    document = document._replace(key=run.request.url or f"file {names.derived_id('file', shorten_home(file))}")
    with Collection(run, "") as collection:
        saved = {key for key in collection.keys if key.startswith("file ")}
        body = tamed(document, collection, run.workspace).body
        if document.key not in collection.keys and (old := collection.renamed_from(saved, body)):
            collection.rename(old, document.key)
        keep(run, collection, document)
