"""What is checked of a file's new text before it is written."""

import os
import re

from git_hooks.leaks import find_leak
from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.graph.links import resolve
from kindex.state import locks
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.names import RANDOM_ID
from vault.node import Node
from vault.schema import MAX_FILE_BYTES

_WAY_OUT = "Take it out, or keep the node to yourself with `--audience private`."


def require_writable(workspace: Workspace, record: Record, force: bool) -> None:
    if record.store.read_only:
        folder = os.path.dirname(os.path.dirname(record.store.root))
        raise KinError(
            f"'{record.title}' is inherited from {folder}.", f"Change it there, with `--project-path {folder}`."
        )
    require_unlocked(workspace, record, force)


def require_unlocked(workspace: Workspace, record: Record, force: bool) -> None:
    lock = locks.holder(workspace.state, workspace.repository_key(record.store), record.id)
    if lock and lock.agent != workspace.agent and not force:
        note = f" ({lock.note})" if lock.note else ""
        raise KinError(
            f"'{record.title}' is locked by {lock.agent} until {utc_stamp(lock.expires)}{note}.",
            f"Wait, or take the lock away with `kin unlock {record.id} --force`.",
        )


def require_no_new_errors(editor: NodeEditor, old: Node | None) -> None:
    if len(editor.text.encode()) > MAX_FILE_BYTES:
        raise KinError(f"The node would be over the limit of {MAX_FILE_BYTES >> 20} MB.", "Split it into several.")
    known = {problem.code for problem in old.problems} if old else set()
    for problem in editor.node.problems:
        if problem.severity == "error" and problem.code not in known:
            hint = "To quote markers, put them in a code block." if problem.code == "conflict" else ""
            raise KinError(f"Nothing was written, as line {problem.line} would be at fault: {problem.message}", hint)


def require_shareable(
    workspace: Workspace, editor: NodeEditor, old_text: str, old: Node | None, being_shared: set[str]
) -> None:
    """A shared file never gains a secret, a local path, or the name of a node that stays private."""
    old_lines = set(old_text.splitlines())
    added = "\n".join(line for line in editor.text.splitlines() if line not in old_lines)
    if leak := find_leak(added, (os.path.expanduser("~"), workspace.project.top)):
        raise KinError(f"This node would be shared, and it holds {leak}.", _WAY_OUT)

    graph, node = workspace.graph, editor.node
    known_targets = {edge.target for edge in old.edges} if old else set()
    targets = {edge.target for edge in node.edges} - known_targets
    named = [resolve(graph, target, editor.store, editor.path) for target in sorted(targets)]
    for node_id in set(re.findall(rf"(?<![0-9a-f]){RANDOM_ID}(?![0-9a-f])", added)):
        holders = [record for kind, record in graph.named(node_id) if kind == BY_ID]
        if node_id not in old_text and not any(record.store.shared for record in holders):
            named += holders
    for record in named:
        if record and not record.store.shared and record.id not in being_shared:
            raise KinError(
                f"This node would be shared, and it names your private node '{record.title}'.",
                f"{_WAY_OUT} `kin link` can join the two without sharing anything.",
            )
