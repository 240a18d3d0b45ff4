"""kin candidate create."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any

from kindex.capture.proposal import MAX_TAGS, Proposal, digest_of
from kindex.capture.reviewing import find_candidate
from kindex.capture.staging import MAX_TTL_DAYS, stage
from kindex.operations.candidates import Listed, line_for, listed
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.learn import why_passed_over
from kindex.workspace import Workspace
from vault.errors import KinError, UsageError, did_you_mean
from vault.names import fold, split_tags
from vault.node import one_line
from vault.schema import EDGE_TYPES, AddableType
from vault.text import BOM

_LINK_TYPES = [it for it in EDGE_TYPES if it != "supersedes"]


def _render(it: Listed, _: ShowPath) -> str:
    return f"Staged {line_for(it)}"


@operation(_render, "adds", quotes_nodes=True)
def candidate_create(
    workspace: Workspace,
    record: Annotated[
        str,
        Param(
            "All of it as one JSON object, in place of the flags.",
            "argument",
            "json-object",
            stdin=True,
            unless="content",
            only="cli",
        ),
    ] = "",
    *,
    title: Annotated[str, Param("By default, its first sentence.")] = "",
    content: Annotated[str, Param("What it says.")] = "",
    source_digest: Annotated[str, Param("The SHA-256 of the text that it was drawn from.")] = "",
    quote: Annotated[str, Param("The words of that text that it rests on.")] = "",
    node_type: Annotated[AddableType, Param("What kind of knowledge it is.", flag="type", rare=True)] = "concept",
    domains: Annotated[Sequence[str], Param("Tags.", split=split_tags, rare=True)] = (),
    connections: Annotated[
        Sequence[str],
        Param(
            "Links, as JSON objects with from_title, to_title, type and why.",
            split=lambda it: [it],
            objects=True,
            rare=True,
        ),
    ] = (),
    ttl_days: Annotated[int, Param("How long it waits.", minimum=1, maximum=MAX_TTL_DAYS, rare=True)] = 0,
) -> Listed:
    """Stage one capture for a review, in place of adding a node."""
    if record:
        return candidate_create(workspace, **_arguments(record))
    if source_digest and not re.fullmatch(r"[0-9a-fA-F]{64}", source_digest):
        raise UsageError("The source's digest is no SHA-256.", "Give its 64 hex digits, or leave it out.")
    proposal = Proposal(title, content, node_type, domains, quote, _connections(connections, title))
    digest = source_digest.lower() or digest_of(content)
    result = stage(workspace, [proposal], origin=workspace.agent, source_digest=digest, ttl_days=ttl_days)
    for passed in result.passed_over:
        # To repeat the call is harmless.
        if passed.reason == "waiting":
            return _waiting(workspace, passed.detail)
        raise KinError(f"Nothing was staged: {why_passed_over(passed.reason, passed.detail)}")
    return listed(result.staged[0])


def _waiting(workspace: Workspace, candidate_id: str) -> Listed:
    workspace.notify("It was waiting already.")
    return listed(find_candidate(workspace, candidate_id))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text.removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"That is not JSON: {error}.", 'Give one object, such as {"content": "…"}.') from None


def _arguments(record: str) -> dict[str, Any]:
    given, known = _parsed(record), {it.name: it for it in candidate_create.parameters("mcp")}
    if not isinstance(given, dict):
        raise UsageError("That is not one JSON object.", f"Its keys are: {', '.join(known)}.")
    for key in given.keys() - known.keys():
        hint = f"{did_you_mean(key, list(known))} The keys are: {', '.join(known)}."
        raise UsageError(f"A candidate has no '{key[:60]}'.", hint.strip())
    return {key: known[key].coerce(value, key) for key, value in given.items() if value is not None}


def _connections(texts: Sequence[str], title: str) -> list[dict[str, str]]:
    parsed = [link for it in map(_parsed, texts) for link in (it if isinstance(it, list) else [it])]
    if len(parsed) > MAX_TAGS:
        raise UsageError(f"A candidate takes at most {MAX_TAGS} connections.")
    return [_connection(link, one_line(title)) for link in parsed]


def _connection(given: object, title: str) -> dict[str, str]:
    link = {"from_title": title, "to_title": title, "type": "relates_to", "why": ""}
    is_sound = isinstance(given, dict) and all(key in link and isinstance(it, str) for key, it in given.items())
    link |= given if is_sound and isinstance(given, dict) else {}
    own_ends = sum(fold(one_line(link[end])) == fold(title) for end in ("from_title", "to_title"))
    if not title or own_ends != 1 or link["type"] not in _LINK_TYPES:
        raise UsageError(
            "A connection needs from_title and to_title, of which just one is the candidate's title, and may have why.",
            f"Its type is one of: {', '.join(_LINK_TYPES)}.",
        )
    return link
