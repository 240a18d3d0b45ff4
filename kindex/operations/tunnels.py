"""kin tunnels."""

from typing import Annotated, TypedDict, cast

from kindex.analytics.network import Network
from kindex.analytics.tags import FEWEST_SHARED, Tags, meetings
from kindex.graph.selection import Selection
from kindex.operations.common import GraphScope, Limit, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.graph_common import Named, brief, named
from kindex.workspace import Workspace
from vault.errors import KinError, UsageError, did_you_mean
from vault.names import fold

_EXAMPLES = 2


class RelatedTag(TypedDict):
    tag: str
    shared: int
    lift: float
    score: float
    examples: list[Named]


class FromOneTag(TypedDict):
    tag: str
    nodes: int
    tunnels: list[RelatedTag]


class Entity(Named):
    # For each of the two tags, how many nodes with only that one it is linked with.
    links: list[int]
    score: float


class BetweenTags(TypedDict):
    tags: list[str]
    # How many nodes have both.
    shared: int
    notes: list[Named]
    entities: list[Entity]


def _render(result: FromOneTag | BetweenTags, _: ShowPath) -> str:
    if "tunnels" not in result:
        return _render_between(result)
    found = cast(FromOneTag, result)
    lines = [f"#{found['tag']} is on {counted(found['nodes'], 'node')}."]
    for tunnel in found["tunnels"]:
        lines.append(f"  #{tunnel['tag']}: {tunnel['shared']:,} shared, {tunnel['lift']:.1f} times chance")
        lines += [f"      {brief(node)}" for node in tunnel["examples"]]
    return "\n".join(lines + [f"No other tag is on {FEWEST_SHARED} of them."] * (not found["tunnels"]))


def _render_between(found: BetweenTags) -> str:
    one, other = found["tags"]
    lines = [f"With both #{one} and #{other}: {counted(found['shared'], 'node')}"]
    lines += [f"  {brief(node)}" for node in found["notes"]]
    lines.append("Linked from both sides:" + " nothing" * (not found["entities"]))
    lines += [f"  {brief(it)}: {it['links'][0]} of #{one}, {it['links'][1]} of #{other}" for it in found["entities"]]
    return "\n".join(lines)


@operation(_render)
def tunnels(
    workspace: Workspace,
    tag: Annotated[str, Param("The tag to start from.", "argument")],
    other_tag: Annotated[str, Param("A second tag, to see what joins the two.", "argument")] = "",
    *,
    limit: Limit = 10,
    graph: GraphScope = "auto",
) -> FromOneTag | BetweenTags:
    """Find the tags that go with one tag more often than by chance, or the nodes that join two tags."""
    network = Network(workspace.graph, Selection(scope=graph))
    tags = Tags(network)
    names = [fold(typed.lstrip("#")) for typed in (tag, *filter(None, [other_tag]))]
    sides = [tags.tagged(name) for name in names]
    for name, side in zip(names, sides, strict=True):
        if not side:
            hint = did_you_mean(name[:100], list(tags.holders)) or "`kin edit NODE --add-tags` gives a node one."
            raise KinError(f"No live node has the tag '{name[:100]}'.", hint)
    if not other_tag:
        related: list[RelatedTag] = [
            {
                "tag": tunnel.tag,
                "shared": len(tunnel.shared),
                "lift": round(tunnel.lift, 2),
                "score": round(tunnel.score, 2),
                "examples": [named(network, node) for node in sorted(tunnel.shared)[:_EXAMPLES]],
            }
            for tunnel in tags.tunnels(tag)[:limit]
        ]
        return {"tag": names[0], "nodes": len(sides[0]), "tunnels": related}
    if set(tags.spellings(tag)) == set(tags.spellings(other_tag)):
        raise UsageError(f"'{names[0]}' and '{names[1]}' are the same tag.", "Name two, or only one.")
    both = sides[0] & sides[1]
    return {
        "tags": names,
        "shared": len(both),
        "notes": [named(network, node) for node in network.by_degree(both)[:limit]],
        "entities": [
            {**named(network, it.node), "links": [len(side) for side in it.sides], "score": round(it.score, 2)}
            for it in meetings(network, *sides)[:limit]
        ],
    }
