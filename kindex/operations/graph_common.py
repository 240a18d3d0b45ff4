"""What the commands on the whole graph share."""

from typing import Annotated, TypedDict

from kindex.analytics.centrality import Method
from kindex.analytics.network import Network
from kindex.operations.declaration import Param

# kindex 0.49 takes it with every action.
IdleMethod = Annotated[Method | None, Param("No effect here. It is for `graph centrality`.", only="cli")]

NO_LINKS = "No nodes are linked yet. `kin suggest` proposes links."


class Named(TypedDict):
    id: str
    title: str
    type: str


def named(network: Network, node: int) -> Named:
    record = network.record(node)
    return {"id": record.id, "title": record.title, "type": record.type}


def brief(node: Named) -> str:
    return f"[{node['type']}] {node['title']} ({node['id']})"
