"""kin suggest."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, NamedTuple, TypedDict

from kindex.analytics import suggesting
from kindex.analytics.network import Network
from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.graph.links import around
from kindex.graph.selection import Selection
from kindex.operations.common import GraphScope, Limit, Written, render_written
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.sqlite import UNWRITABLE
from kindex.state import suggestions
from kindex.state.suggestions import Suggestion
from kindex.workspace import Workspace
from vault.errors import KinError, UsageError
from vault.names import fold

# What an accepted link says of itself. The reason that was shown may name a private node.
_WHY = {
    suggesting.MENTION: "mentioned in the text",
    suggesting.NEIGHBOURS: "linked with the same nodes",
    suggesting.LIKENESS: "about the same subject",
}
_TIMES_A_NODE = 2


class Suggested(TypedDict):
    # None if the data folder is read-only, and the pair is new.
    id: int | None
    concept_a: str
    concept_b: str
    from_id: str
    to_id: str
    reason: str
    source: str
    identity_kind: str
    kind: str
    status: str
    created_at: str


class _Offer(NamedTuple):
    suggestion: Suggestion
    source: Record
    target: Record


def _render(result: list[Suggested] | Written, show_path: ShowPath) -> str:
    if not isinstance(result, list):
        return render_written(result, show_path)
    lines = [
        f"[{it['id'] or '-'}] {it['concept_a']} ({it['from_id']}) → {it['concept_b']} ({it['to_id']})\n"
        f"    {it['reason']}"
        for it in result
    ]
    closing = "\n`kin suggest --accept N` adds a link, and `--reject N` drops one for good."
    return "\n".join(lines + [closing] * any(it["id"] for it in result)) or "No links to suggest."


@operation(_render)
def suggest(
    workspace: Workspace,
    node_id: Annotated[str, Param("Only links to or from this node.", "argument")] = "",
    *,
    accept: Annotated[int | None, Param("Add the link with this number.", only="cli")] = None,
    reject: Annotated[int | None, Param("Never suggest the pair with this number again.", only="cli")] = None,
    limit: Limit = 20,
    thorough: Annotated[bool, Param("Read every node, and not only the latest. Slow on a large graph.")] = False,
    graph: GraphScope = "auto",
) -> list[Suggested] | Written:
    """List links worth adding, each with its reason. Add one that you agree with by `link`."""
    if accept is not None and reject is not None:
        raise UsageError("--accept and --reject cannot go together.", "Give one at a time.")
    if accept is not None:
        return _accept(workspace, accept)
    if reject is not None:
        return _reject(workspace, reject)
    network = Network(workspace.graph, Selection(scope=graph, project=workspace.project.key))
    about = network.node_of(find(workspace, node_id, to_read=True)) if node_id else None
    if node_id and about is None:
        raise KinError(
            f"'{node_id}' is retired, a session, or outside this project or --graph.", "Name a live node here."
        )
    if not (thorough or node_id) and suggesting.is_too_large_to_read(network):
        workspace.notify("Of the texts, mainly the latest were read. Name a node for its own, or use --thorough.")
    offers = list(islice(_offers(workspace, network, about, limit, thorough), limit))
    stored = _store(workspace, [offer.suggestion for offer in offers])
    return [_described(offer, stored.get(offer.suggestion.pair, offer.suggestion)) for offer in offers]


def _known(workspace: Workspace) -> list[Suggestion]:
    return suggestions.known(workspace.state, map(workspace.repository_key, workspace.stores))


def _offers(workspace: Workspace, network: Network, about: int | None, limit: int, thorough: bool) -> Iterator[_Offer]:
    """What other commands have queued, and then what is found now."""
    known = _known(workspace)
    seen = {it.pair for it in known if it.status != "pending"}
    for it in known:
        if it.pair not in seen and it.origin not in _WHY and (ends := _ends(workspace, it)):
            one, other = map(network.node_of, ends)
            is_open = one is not None and other is not None and other not in network.neighbours[one]
            if is_open and about in (None, one, other):
                seen.add(it.pair)
                yield _Offer(it, *ends)
    times: Counter[int] = Counter()
    wanted = limit + sum(it.status == "rejected" for it in known)
    for one, other, origin, reason, _ in suggesting.proposals(network, wanted, about=about, everything=thorough):
        source, target = network.record(one), network.record(other)
        if source.store.read_only and target.store.shared:
            source, target, reason = target, source, reason.replace("Mentions it:", "Is mentioned by it:", 1)
        is_writable = not (source.store.read_only and target.store.shared)
        repository = workspace.repository_key(source.store if source.store.shared else target.store)
        it = Suggestion(None, repository, source.id, target.id, reason, origin)
        is_crowded = about is None and max(times[one], times[other]) >= _TIMES_A_NODE
        if is_writable and not is_crowded and it.pair not in seen and _ends(workspace, it):
            times.update((one, other))
            yield _Offer(it, source, target)


def _ends(workspace: Workspace, suggestion: Suggestion) -> tuple[Record, Record] | None:
    """None unless each id is that of one live node."""
    sources, targets = (workspace.graph.called(fold(end), BY_ID) for end in (suggestion.source, suggestion.target))
    is_sound = len(sources) == len(targets) == 1 and sources[0].live and targets[0].live
    return (sources[0], targets[0]) if is_sound else None


def _store(workspace: Workspace, offered: list[Suggestion]) -> dict[frozenset[str], Suggestion]:
    stored = {it.pair: it for it in _known(workspace)}
    if news := [it for it in offered if it.pair not in stored or stored[it.pair][2:6] != it[2:6]]:
        # A node may have been shared or made private since.
        news = [it._replace(repository=stored.get(it.pair, it).repository) for it in news]
        try:
            suggestions.offer(workspace.state, news)
        except UNWRITABLE:
            workspace.notify("The data folder is read-only, so new suggestions have no number. `kin link` adds one.")
    return {it.pair: it for it in _known(workspace)} if news else stored


def _described(offer: _Offer, stored: Suggestion) -> Suggested:
    return {
        "id": stored.number,
        "concept_a": offer.source.title,
        "concept_b": offer.target.title,
        "from_id": offer.source.id,
        "to_id": offer.target.id,
        "reason": offer.suggestion.reason,
        "source": offer.suggestion.origin,
        "identity_kind": "title",
        "kind": "bridge",
        "status": stored.status,
        "created_at": stored.at,
    }


def _numbered(workspace: Workspace, number: int) -> tuple[Suggestion, Record, Record]:
    found = next((it for it in _known(workspace) if it.number == number), None)
    if not found:
        raise KinError(f"There is no suggestion {number} in this project.", "`kin suggest` lists them.")
    if not (ends := _ends(workspace, found)):
        raise KinError(f"A node of suggestion {number} is gone or retired.", "`kin suggest` lists the current ones.")
    return found, *ends


def _accept(workspace: Workspace, number: int) -> Written:
    from kindex.operations.linking import link

    suggestion, source, target = _numbered(workspace, number)
    # Someone who has linked the two meanwhile gave a better reason.
    is_linked = any(out.target == target for out in around(workspace.graph, source)[0])
    why = "" if is_linked else _WHY.get(suggestion.origin, "an accepted suggestion")
    result = link(workspace, source.id, target.id, reason=why)
    suggestions.decide(workspace.state, number, "accepted")
    return result


def _reject(workspace: Workspace, number: int) -> Written:
    suggestion, source, target = _numbered(workspace, number)
    if suggestion.status == "accepted":
        raise KinError(f"Suggestion {number} was accepted.", f"`kin unlink {source.id} {target.id}` removes the link.")
    suggestions.decide(workspace.state, number, "rejected")
    message = f"Rejected: {source.title} → {target.title}"
    return {"id": source.id, "title": source.title, "file": source.file, "message": message, "changed": []}
