"""The resources and prompts. Each is the text of one or two tools."""

from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

import mcp_types as types
from mcp.shared.exceptions import MCPError

from mcp_server.tools import Reply

Call = Callable[[str, dict[str, Any]], Reply]

_SCHEME, _TEXT = "kindex://", "text/plain"
_RESOURCES = {
    "status": "How much is recorded, and the rules in force.",
    "recent": "The nodes that changed last.",
    "orphans": "The nodes that have no links.",
}
RESOURCES = [
    types.Resource(uri=_SCHEME + name, name=name, description=text, mime_type=_TEXT)
    for name, text in _RESOURCES.items()
]
TEMPLATES = [
    types.ResourceTemplate(
        uri_template=_SCHEME + "node/{node_id}", name="node", description="One node, by id or title.", mime_type=_TEXT
    )
]
_GRAPH = types.PromptArgument(name="graph", description="project, global or auto.", required=False)
_TOPIC = types.PromptArgument(name="topic", description="What the work is about.", required=False)
PROMPTS = [
    types.Prompt(
        name="prime", description="The constraints, and what is known of a topic.", arguments=[_TOPIC, _GRAPH]
    ),
    types.Prompt(name="orient", description="What is recorded here, and the tasks that are ready.", arguments=[_GRAPH]),
]


def read(uri: str, call: Call) -> types.ReadResourceResult:
    name, _, node = uri.removeprefix(_SCHEME).removesuffix("/").partition("/")
    if not uri.startswith(_SCHEME) or (name != "node" if node else name not in _RESOURCES):
        raise MCPError(types.INVALID_PARAMS, f"There is no resource {uri[:200]}.")
    text = _text(call("show", {"node_id": unquote(node)}) if node else call(name, {}))
    return types.ReadResourceResult(contents=[types.TextResourceContents(uri=uri, text=text, mime_type=_TEXT)])


def prompt(name: str, arguments: dict[str, str], call: Call) -> types.GetPromptResult:
    scope = {"graph": arguments.get("graph")}
    if name == "prime":
        replies = [call("context", scope | {"topic": arguments.get("topic"), "level": "full"})]
    elif name == "orient":
        replies = [call("status", scope), call("task_list", scope | {"status": "ready"})]
    else:
        raise MCPError(types.INVALID_PARAMS, f"There is no prompt '{name[:60]}'.")
    text = "\n".join(["This is what Kindex holds for the work at hand.", *map(_text, replies)])
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))])


def _text(reply: Reply) -> str:
    if reply.is_error:
        raise MCPError(types.INVALID_PARAMS, reply.text)
    return f"{reply.text}\n{reply.notes}".rstrip()
