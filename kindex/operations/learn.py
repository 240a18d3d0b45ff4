"""kin learn."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, NamedTuple, TypedDict

from kindex.capture.engines import extract
from kindex.capture.proposal import digest_of
from kindex.capture.staging import stage
from kindex.config.project import shorten_home
from kindex.operations.candidates import Listed, line_for, listed
from kindex.operations.common import SourceRefs, WriteScope, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.state.ingest import Ledger
from kindex.workspace import Workspace
from vault import files
from vault.errors import KinError, UsageError
from vault.store import is_inside
from vault.text import decode

_WORDS_IN_A_NAME = 5
_REASONS = {
    "known": "a node says that already",
    "waiting": "it is waiting already",
    "accepted": "it was accepted before",
    "rejected": "it was rejected before",
    "invalid": "it cannot be a node",
    "over-limit": "it is over --limit, and the next run goes on from there",
}


class Source(NamedTuple):
    text: str
    origin: str = ""
    from_transcript: bool = False
    project: str | None = None


class Passed(TypedDict):
    title: str
    reason: str
    # The id of the node or the candidate that it repeats, or what is invalid.
    detail: str


class Learned(TypedDict):
    sources: int
    staged: list[Listed]
    passed_over: list[Passed]


def why_passed_over(reason: str, detail: str) -> str:
    return detail if reason == "invalid" else f"{_REASONS[reason]} ({detail})."


def _render(result: Learned, _: ShowPath) -> str:
    staged, reasons = result["staged"], Counter(it["reason"] for it in result["passed_over"])
    if not result["sources"]:
        return "There is nothing new in the inbox."
    if not staged and not reasons:
        return "Found no decision, constraint, lesson or open question. `kin add` records a text as it is."
    lines = [f"Staged {counted(len(staged), 'candidate')}." + " No node is made before `kin review`." * bool(staged)]
    lines += [f"  {line_for(it)}" for it in staged]
    return "\n".join(lines + [f"Passed over {count:,}: {_REASONS[reason]}." for reason, count in reasons.items()])


@operation(_render, "adds", locked=False, quotes_nodes=True, calls_out=True)
def learn(
    workspace: Workspace,
    source: Annotated[
        str,
        Param(
            "A file, a session's id or transcript, or the text itself.",
            "words",
            stdin=True,
            unless="from_inbox",
            only="cli",
        ),
    ] = "",
    *,
    text: Annotated[str, Param("The text to learn from.", only="mcp")] = "",
    from_inbox: Annotated[bool, Param("Read the files in the data folder's inbox/.", only="cli")] = False,
    engine: Annotated[str, Param("In place of capture.engine. `kin extract engines` lists them.", only="cli")] = "",
    limit: Annotated[int, Param("Stage at most this many from each text.", minimum=1, rare=True)] = 25,
    graph: WriteScope = "auto",
    source_refs: SourceRefs = (),
) -> Learned:
    """Stage the decisions, constraints, lessons and open questions in a text for a review.

    It makes no node. What is known already, or was rejected, is passed over.
    """
    if from_inbox == bool((source or text).strip()):
        raise UsageError("There must be one thing to learn from.", "Give a text, a file or --from-inbox.")
    drawn_from = [find(workspace, name).id for name in source_refs]
    result: Learned = {"sources": 0, "staged": [], "passed_over": []}
    given = _inbox(workspace) if from_inbox else [_named(workspace, source) if source else _prose(text)]
    for it in given:
        proposals = extract(workspace, it.text, engine=engine)
        staging = stage(
            workspace,
            [proposal.linked_to(drawn_from, "spawned_from") for proposal in proposals],
            origin=it.origin,
            source_digest=digest_of(it.text),
            project="" if from_inbox or graph == "global" else it.project,
            from_transcript=it.from_transcript,
            limit=limit,
        )
        result["sources"] += 1
        result["staged"] += map(listed, staging.staged)
        result["passed_over"] += [{"title": a, "reason": b, "detail": c} for a, b, c in staging.passed_over]
        if from_inbox and all(passed.reason != "over-limit" for passed in staging.passed_over):
            _inbox_ledger(workspace).save_stamps({it.origin: (digest_of(it.text), "")})
    return result


def _named(workspace: Workspace, source: str) -> Source:
    """One word holds no statement, so it is a name."""
    from kindex.transcripts import naming

    is_an_id = len(source.split()) == 1 and not os.path.exists(source) and not {"/", "."} & set(source)
    if is_an_id or (os.path.isfile(source) and naming.may_be_one(source)):
        text, origin, project = naming.spoken_text(workspace, source.strip())
        return Source(text, origin, True, project)
    if os.path.isfile(source):
        return _read(workspace, os.path.realpath(source))
    words = source.split()
    if (
        len(words) == 1
        or os.path.isdir(source)
        or (len(words) <= _WORDS_IN_A_NAME and source.endswith((".md", ".txt")))
    ):
        raise KinError(f"There is no file {source.strip()[:200]}.", "Name one file, or give the text itself.")
    return _prose(source)


def _read(workspace: Workspace, file: str) -> Source:
    top = workspace.project.top
    origin = os.path.relpath(file, top) if workspace.project.key and is_inside(file, top) else shorten_home(file)
    origin = f"…/{os.path.basename(file)}" if os.path.isabs(origin) else origin  # Or it would be masked.
    try:
        text = decode(files.read_bytes(file) or b"")
    except KinError as error:
        raise KinError(f"{origin}: {error.cause}", error.hint) from None
    if "\0" in text:
        raise KinError(f"{origin} is not UTF-8 text.", "Save it again as UTF-8.")
    return _prose(text, origin)


def _prose(text: str, origin: str = "") -> Source:
    """Read as a plain text, a transcript would give up its tools' output, to any profile and for the repository."""
    if re.match(r'\s*+\{\s*+"[\w$]++" ?:', text):
        raise KinError(
            f"{origin or 'The text'} is JSON, not prose.", "For a transcript, give its session's id or its .jsonl file."
        )
    return Source(text, origin)


def _inbox_ledger(workspace: Workspace) -> Ledger:
    return Ledger(workspace.state, "", "inbox")


def _inbox(workspace: Workspace) -> Iterator[Source]:
    """The files that are new or have changed. They stay where they are."""
    read = _inbox_ledger(workspace).stamps()
    folder = workspace.data_path("inbox")
    entries = sorted(os.scandir(folder), key=lambda it: it.name) if os.path.isdir(folder) else []
    notes = [it for it in entries if it.name.lower().endswith((".md", ".txt")) and it.is_file(follow_symlinks=False)]
    if not notes:
        workspace.notify(f"There is no .md or .txt file in {shorten_home(folder)}.")
    for note in notes:
        try:
            source = _read(workspace, note.path)
        except (KinError, OSError) as error:
            workspace.notify(f"Skipped {error}")
            continue
        if read.get(source.origin) != (digest_of(source.text), ""):
            yield source
