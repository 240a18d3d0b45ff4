"""kin lint."""

import os
from typing import Annotated

from kindex.derived.broken_links import broken_links
from kindex.graph.checks import Finding, check, finding
from kindex.graph.selection import Scope, Selection
from kindex.graph.snapshot import holds, snapshot_file, snapshot_text
from kindex.history.commit_log import log_of
from kindex.history.gone import Deletions
from kindex.history.merge_audit import audit_merge
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault.files import require_real

_WARNINGS_SHOWN = 100


def _errors(findings: list[Finding]) -> list[Finding]:
    return [item for item in findings if item["severity"] == "error"]


def _render(findings: list[Finding], show_path: ShowPath) -> str:
    errors = _errors(findings)
    warnings = [item for item in findings if item["severity"] != "error"]
    lines = [
        f"{show_path(item['file'])}:{item['line']}: {item['severity']}: {item['message']} [{item['code']}]"
        for item in warnings[:_WARNINGS_SHOWN] + errors
    ]
    unshown = f" (the first {_WARNINGS_SHOWN} are shown; --json has all)" if len(warnings) > _WARNINGS_SHOWN else ""
    return "\n".join([*lines, f"{counted(len(errors), 'error')}, {counted(len(warnings), 'warning')}{unshown}."])


@operation(_render, failed=lambda findings: bool(_errors(findings)))
def lint(
    workspace: Workspace,
    *,
    graph: Annotated[Scope, Param("auto checks the repository where it has nodes, and else your vault.")] = "auto",
) -> list[Finding]:
    """Check node files, the config, and what a merge may have broken. Errors give exit status 1."""
    workspace.mentions_flaws = False
    caches = workspace.graph.caches
    if graph == "auto":
        graph = "project" if workspace.own_store else "global"
    findings = node_findings(workspace, graph)
    if graph == "project" and any(
        cache.problems("severity = 'error'", 1) for cache in caches if not cache.store.shared
    ):
        workspace.notify("Your vault has errors too: see `kin lint --graph global`.")
    for flaw in workspace.config.flaws:
        findings.append(
            finding(flaw.file, flaw.line(), "error" if flaw.is_error else "warning", "config", flaw.message)
        )
    return findings


def node_findings(workspace: Workspace, scope: Scope) -> list[Finding]:
    selection = Selection(scope=scope)
    findings = check(workspace.graph, selection, Deletions(workspace).explain)
    shared = [cache for cache in workspace.graph.caches if cache.store.shared and selection.covers(cache.store)]
    # What is inherited from elsewhere is mended there.
    foreign = tuple(f"{root}/" for root in workspace.config.requests.stores)
    shared = [cache for cache in shared if f"{cache.store.root}/" not in foreign]
    for item in (item for item in findings if item["file"].startswith(foreign) and item["severity"] == "error"):
        workspace.notify(f"Inherited nodes have errors too: run `kin lint` in {item['file'].rpartition('/.kin/')[0]}.")
    findings = [item for item in findings if not item["file"].startswith(foreign)]
    for cache in shared:
        findings += broken_links(cache, workspace.data_path("cache", "renames"))
        if log := log_of(workspace, cache.store):
            findings += audit_merge(cache, log, log.head)
    for cache in shared[:1]:
        file = snapshot_file(cache.store)
        if os.path.isfile(file) and not holds(require_real(file), snapshot_text(cache, workspace.config.project_name)):
            findings.append(finding(file, 1, "warning", "stale-index", "It differs from the nodes. Run `kin index`."))
    return sorted(findings, key=lambda item: (item["file"], item["line"]))
