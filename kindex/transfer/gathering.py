"""From the sources' records to arrivals, each with an id of its own, and the links among them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kindex.cache.keys import BY_ID, BY_TITLE
from kindex.graph.graph import Graph
from kindex.transfer.arrivals import Arrival, OwnArrival, own_text
from kindex.transfer.links import Link, links_among
from kindex.transfer.projects import Projects, Reach
from kindex.transfer.source import Row, Source
from kindex.workspace import Workspace
from vault import files
from vault.errors import KinError
from vault.names import derived_id, fold, is_id


class Note(NamedTuple):
    """Something to tell about one record."""

    id: str
    title: str
    reason: str


class Gathered(NamedTuple):
    # By folded id, as are the ends of links that are among them.
    arrivals: dict[str, Arrival]
    links: list[Link]
    repeated: list[Note]
    # The ids of our own records whose files are here, byte for byte. They need no arrival.
    unchanged: list[str]


def gather(workspace: Workspace, sources: Sequence[tuple[Source, Reach]], trust: bool) -> Gathered:
    """Of two records with one id, the first counts."""
    gathered = Gathered({}, [], [], [])
    for source, reach in sources:
        records = [it if it.get("id") else it | {"id": _id_by_title(workspace.graph, it)} for it in source.records]
        projects, ids = Projects(workspace, records, reach), _usable_ids(records)
        copies = Counter(record["id"] for record in records)
        for record in records:
            if "kin" in record and copies[record["id"]] == 1 and _is_here(workspace.graph, record):
                gathered.unchanged.append(record["id"])
                continue
            kind = OwnArrival if "kin" in record else Arrival
            arrival = kind(ids[record["id"]], record, projects.of(record), trust)
            first = gathered.arrivals.setdefault(fold(arrival.id), arrival)
            if first is arrival or source.kind == "topics":
                continue
            if _is_twin(workspace.graph, first, arrival):
                gathered.arrivals[f"{fold(arrival.id)} {arrival.origin} {arrival.own_path}"] = arrival
            elif (first.title, first.body) != (arrival.title, arrival.body):
                gathered.repeated.append(Note(arrival.id, arrival.title, "Another record has its id, and came first."))
        if source.kind in ("json", "jsonl"):
            _require_whole(workspace.graph, source, ids)
        for link in links_among(records):
            gathered.links.append(
                link._replace(source=ids.get(link.source, link.source), target=ids.get(link.target, link.target))
            )
    return gathered


def _is_here(graph: Graph, record: Row) -> bool:
    holders = graph.called(fold(record["id"]), BY_ID)
    return any(files.read_bytes(holder.file) == own_text(record).encode() for holder in holders)


def _is_twin(graph: Graph, first: Arrival, later: Arrival) -> bool:
    """Two files with one id are both kept, so a backup of them gives both back."""
    holders = graph.called(fold(later.id), BY_ID)
    is_other_file = bool(later.own_path) and (first.origin, first.own_path) != (later.origin, later.own_path)
    return is_other_file and (not holders or any(record.path.endswith(later.own_path) for record in holders))


def _id_by_title(graph: Graph, record: Row) -> str:
    """Records without ids are matched by title, or they would double at each import."""
    title = fold(record.get("title", ""))
    own = derived_id("import", f"{title}\n{record.get('content', '')}")
    namesakes = graph.called(title, BY_TITLE)
    return namesakes[0].id if len(namesakes) == 1 and not graph.called(own, BY_ID) else own


def _usable_ids(records: list[Row]) -> dict[str, str]:
    """An id here is one word, and its case means nothing."""
    first_spellings: dict[str, str] = {}
    ids = {}
    for given in sorted(record["id"] for record in records):
        fits = is_id(given) and len(given.encode()) <= 160 and first_spellings.setdefault(fold(given), given) == given
        ids[given] = given if fits else derived_id("import", given)
    return ids


def _require_whole(graph: Graph, source: Source, ids: dict[str, str]) -> None:
    """An export has no edge to a node that it lacks. That alone shows one that was cut at the end of a line."""
    for record in (record for record in source.records if "connections" not in record):
        for target in (edge["to"] for edge in record.get("edges", ())):
            if target not in ids and not graph.called(fold(target), BY_ID):
                raise KinError(
                    f"{source.file} seems cut short, so nothing was imported: "
                    f"it has an edge to '{target[:60]}', which is neither in it nor here.",
                    "Copy or export it again, or take that edge out.",
                )
