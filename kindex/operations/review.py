"""kin review."""

import os
from collections import Counter
from collections.abc import Callable
from typing import Any

from kindex.capture.proposal import TYPES
from kindex.capture.reviewing import open_review
from kindex.operations.candidate_accept import candidate_accept, render_accepted
from kindex.operations.candidates import Detailed, candidate_reject, card, destination, detailed, mention_other_projects
from kindex.operations.declaration import ShowPath, operation
from kindex.state import candidates
from kindex.workspace import Workspace
from kindex.writing.new_node import title_from
from vault import files
from vault.editor import canonical_text
from vault.errors import KinError, UsageError
from vault.reader import read_node

METHOD = "manual-review"


def _render(counts: dict[str, int], _: ShowPath) -> str:
    if not any(counts.values()):
        return "No candidates wait here."
    return "Accepted {accepted:,}, rejected {rejected:,}, and {waiting:,} left for later.".format(**counts)


@operation(_render, "changes", locked=False)
def review(workspace: Workspace) -> dict[str, int]:
    """Go through the waiting candidates at a terminal: accept, edit, reject or skip each.

    What you accept is recorded as verified by you.
    """
    if not (ask := workspace.ask):
        raise UsageError(
            "`kin review` needs a terminal.",
            "Use `kin candidate list`, `kin candidate show ID`, and then `kin candidate accept` or `reject`.",
        )
    waiting = _waiting(workspace)
    counts: Counter[str] = Counter()
    for number, candidate_id in enumerate(waiting, 1):
        outcome = _one(workspace, ask, candidate_id, f"── {number} of {len(waiting)} ──")
        counts[outcome] += 1
        if outcome == "quit":
            break
    mention_other_projects(workspace)
    return {"accepted": counts["accepted"], "rejected": counts["rejected"], "waiting": len(_waiting(workspace))}


def _waiting(workspace: Workspace) -> list[str]:
    return [it.id for it in candidates.seen_from(workspace.state, workspace.project.key) if it.is_waiting]


def _one(workspace: Workspace, ask: Callable[[str], str | None], candidate_id: str, heading: str) -> str:
    """No lock is held while the person thinks. If anything changes meanwhile, the token tells."""
    edits: dict[str, Any] = {}
    while True:
        try:
            with workspace.locked():
                shown = detailed(open_review(workspace, candidate_id))
        except KinError as error:
            workspace.announce(error.cause)
            return "gone"
        workspace.refresh()
        edited: Detailed = shown | edits  # type: ignore[assignment]
        choices = _choices(shown)
        menu = ", ".join(label for label, _ in choices.values())
        answer = ask(f"\n{heading}\n{card(edited)}\n{destination(shown)}\n{menu}? ")
        while answer is not None and (key := _key(answer, choices)) is None:
            answer = ask(f"Type a letter, then Enter: {menu}? ")
        if answer is None or key == "q":
            return "quit"
        if key == "s":
            return "skipped"
        try:
            if key == "r":
                candidate_reject(workspace, candidate_id, reviewed_by=workspace.user, disposition_code="not_relevant")
                return "rejected"
            if key != "e":
                _accept(workspace, edited, choices[str(key)][1])
                return "accepted"
            edits = _edited(workspace, edited)
        except KinError as error:
            workspace.announce(str(error))


def _choices(shown: Detailed) -> dict[str, tuple[str, dict[str, Any]]]:
    """By its letter: each one's label, and what it adds to accepting. A conflict is on the screen by then."""
    conflicts = shown["conflict_ids"]
    both = {"keep_both": bool(conflicts)}
    choices: dict[str, tuple[str, dict[str, Any]]] = {"a": ("[a]ccept" + " and keep both" * bool(conflicts), both)}
    if len(conflicts) == 1:
        choices["u"] = "s[u]persede the other", {"supersede": conflicts[0]}
    if shown["audience"] != "private" and not shown["updates"]:
        choices["p"] = "accept as [p]rivate", both | {"audience": "private"}
    return choices | {label[1]: (label, {}) for label in ("[e]dit", "[r]eject", "[s]kip", "[q]uit")}


def _key(answer: str, choices: dict[str, Any]) -> str | None:
    words = {"accept": "a", "supersede": "u", "private": "p", "edit": "e", "reject": "r", "skip": "s", "quit": "q"}
    key = words.get(answer.strip().lower(), answer.strip().lower())
    return key if key in choices else None


def _accept(workspace: Workspace, it: Detailed, options: dict[str, Any]) -> None:
    options = options | {"title": it["title"], "content": it["content"], "node_type": it["node_type"]}
    accepted = candidate_accept(
        workspace,
        it["id"],
        review_token=str(it["review_token"]),
        reviewed_by=workspace.user,
        prov_method=METHOD,
        tags=it["domains"],
        **options,
    )
    workspace.announce(render_accepted(accepted, workspace.display))


def _edited(workspace: Workspace, it: Detailed) -> dict[str, Any]:
    assert workspace.run_editor, "a terminal has one"
    draft = workspace.data_path("drafts", f"{os.urandom(3).hex()}-{it['id']}.md")
    fields: dict[str, Any] = {"type": it["node_type"], "title": it["title"], "tags": list(it["domains"] or ())}
    files.write_new(draft, canonical_text(fields, [], it["content"] or "").encode(), 0o600)
    try:
        workspace.run_editor(draft)
    except KinError:
        files.remove(draft)
        raise
    node = read_node(files.read_bytes(draft) or b"", workspace.local_store, "draft.md")
    errors = [problem.message for problem in node.problems if problem.severity == "error"]
    if errors or node.text("type").lower() not in TYPES or not node.body.strip():
        cause = next(iter(errors), f"It needs a text, and one of these types: {', '.join(TYPES)}.")
        raise KinError(cause, f"Your text is kept in {draft}")
    files.remove(draft)
    body = node.body.strip("\n")
    # A title that was only the text's first sentence follows the text.
    is_derived = "title" not in node.fields or node.title == it["title"] == title_from(it["content"] or "")
    title = title_from(body) if is_derived else node.title
    return {"title": title, "content": body, "node_type": node.type, "domains": node.tags}
