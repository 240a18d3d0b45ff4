"""The text and the fields of a fix and of a debrief."""

import os
import re
from collections.abc import Mapping, Sequence

from kindex.capture.proposal import without_secrets_or_paths
from kindex.policy.session_tags import held_by_caller, session_tags
from kindex.workspace import Workspace
from kindex.writing import new_node
from kindex.writing.changeset import Changeset
from vault.editor import NodeEditor
from vault.errors import KinError, UsageError
from vault.git import git_paths, git_text
from vault.names import fold, link_identity, stem, unique
from vault.node import Edge, one_line
from vault.schema import MAX_QUERY_BYTES
from vault.store import is_in_kin_folder

MOST_FILES = 20
_TERMINAL_CODES = r"\x1b\[[0-9;?]*+[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]"


def titled(kind: str, text: str) -> str:
    return new_node.shortened_title(f"{kind}: {first_sentence(new_node.body_from(text))}")


def first_sentence(text: str) -> str:
    """Of prose that may be wrapped: a line that starts in lower case goes on from the one before."""
    return new_node.title_from(re.sub(r"(?<=[\w,])\n(?=[a-z])", " ", text[:10_000]))


def required(text: str, name: str) -> str:
    if not (body := new_node.body_from(text).strip()):
        raise UsageError(f"The {name} is empty.", "Give it in a sentence or two.")
    return body


def fix_text(symptom: str, cause: str, resolution: str, error: str, commit: str) -> str:
    """A hook shows the title, which has the symptom, and the start of the text. So the remedy comes first."""
    parts = {"Resolution": resolution, "Cause": cause, "Symptom": symptom}
    paragraphs = [_labelled(label, required(text, label.lower())) for label, text in parts.items()]
    # In a fence, an error's brackets and hashes are no links or tags.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", error))])
    paragraphs += [f"{fence}text\n{error}\n{fence}"] * bool(error) + [f"Commit: {commit}"] * bool(commit)
    return "\n\n".join(paragraphs)


def _labelled(label: str, text: str) -> str:
    """A list or a fence must start its line."""
    return f"{label}:\n\n{text}" if re.match(r"[-*] |\d+\. |```|~~~", text) else f"{label}: {text}"


def portable_error(workspace: Workspace, pasted: str) -> str:
    """Nobody chose a traceback's words, so what must not be shared is taken out, where typed text is refused."""
    if len(pasted.encode()) > MAX_QUERY_BYTES:
        raise UsageError(f"The error text is over {MAX_QUERY_BYTES >> 10} KB.", "Give the lines that tell the error.")
    text = re.sub(_TERMINAL_CODES, "", new_node.body_from(pasted)).rstrip()
    if workspace.project.key:
        text = re.sub(rf"(?:file://|(?<![\w./-])){re.escape(workspace.project.top)}/", "", text)
    clean = without_secrets_or_paths(workspace, text)
    if clean != text:
        workspace.notify("In the error text, [secret] and [path] stand for what is yours alone.")
    return clean


def commit_named(workspace: Workspace, name: str) -> str:
    if not (repository := workspace.project.repository):
        raise UsageError("There is no repository here, so there is no commit to name.", "Leave out --commit.")
    if not (found := git_text(repository.root, "rev-parse", "-q", "--verify", "--end-of-options", name + "^{commit}")):
        raise KinError(f"git knows no commit '{name[:100]}'.", "Give its id, or HEAD for the latest.")
    return found


def files_changed_by(workspace: Workspace, commit: str) -> list[str]:
    """Those that are still there."""
    top = workspace.project.top
    options = ("-r", "-z", "--root", "--name-only", "--no-commit-id", "--diff-merges=first-parent")
    changed = git_paths(top, "diff-tree", *options, commit)
    paths = [path for path in changed if not is_in_kin_folder(path) and os.path.isfile(os.path.join(top, path))]
    if len(paths) > MOST_FILES:
        workspace.notify(f"The commit changed {len(paths)} files, so the fix is tied to none. `kin register` adds one.")
        return []
    return paths


def debrief_text(goal: str, lists: Mapping[str, Sequence[str]]) -> str:
    parts = [_labelled("Goal", required(goal, "goal"))]
    for heading, given in lists.items():
        items = unique(new_node.body_from(item).strip().removeprefix("- ") for item in given)
        bullets = "\n".join("- " + re.sub(r"\n(?=.)", "\n  ", item) for item in items)
        parts += [f"## {heading}\n\n{bullets}"] * bool(items)
    if len(parts) == 1:
        raise UsageError("The debrief has only a goal.", "Give a lesson, or what worked, failed or remains.")
    return "\n\n".join(parts)


def tie_to_the_open_tag(changes: Changeset, debrief: NodeEditor, remaining: Sequence[str]) -> str:
    """Only the tag's file tells of it, so the debrief may be shared, now or later. Returns the tag's name."""
    active = session_tags(changes.workspace, "active")
    if not (tags := held_by_caller(changes.workspace, active) or active * (len(active) == 1)):
        return ""
    editor = changes.open(tags[0])
    if all(link_identity(edge.target) != fold(debrief.node.id) for edge in editor.node.edges):
        editor.add_edge(Edge("context_of", stem(debrief.path), "its debrief"))
        known = editor.node.texts("remaining")
        editor.add_members("remaining", [*unique([*known, *map(one_line, remaining)])[len(unique(known)) :]])
    return tags[0].title
