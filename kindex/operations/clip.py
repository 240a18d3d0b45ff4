"""kin clip."""

from collections.abc import Sequence
from typing import Annotated

from kindex.ingest import addresses, captions, sourced
from kindex.ingest.collection import Collection
from kindex.ingest.document import Document
from kindex.ingest.run import Request, Run
from kindex.operations.common import Written, render_written, written
from kindex.operations.declaration import Param, operation
from kindex.operations.finding import find
from kindex.workspace import Workspace
from kindex.writing import new_node
from vault.errors import KinError
from vault.names import clean_tags, split_tags


@operation(render_written, "adds")
def clip(
    workspace: Workspace,
    text: Annotated[str, Param("The page's text, or the video's captions.", "words", stdin=True)],
    *,
    url: Annotated[str, Param("Where it is from. Nothing is fetched.")],
    title: Annotated[str, Param("By default, the text's heading or first sentence.")] = "",
    tags: Annotated[Sequence[str], Param("Tags.", split=split_tags, rare=True)] = (),
) -> Written:
    """Keep the text of a web page or a video's captions that you have read, with its address.

    The node is private. Another text for the same address replaces it.
    """
    address, body = addresses.public(addresses.checked(url)), new_node.body_from(text)
    kind = "captions" if captions.are_captions(body) else "web"
    body = captions.as_prose(body, address) if kind == "captions" else body
    title = title.strip() or (address if kind == "captions" else new_node.title_from(body))
    run = Run(workspace, "clips", Request())
    with Collection(run, "") as collection:
        # Asking again brings a removed clip back, but does not replace what someone wrote into one.
        run.request = Request(force=address not in collection.keys)
        document = Document(address, title, body, fields={"source": address, "tags": [*clean_tags([kind, *tags])]})
        sourced.keep(run, collection, document)
    for skipped in run.skipped:
        raise KinError(f"The clip of {address} was not written.", skipped["why"].partition(" --force")[0])
    record = find(workspace, collection.id_of(address))
    return written(record, f"Kept '{record.title}' ({record.id}).", [record.file] * bool(run.folders))
