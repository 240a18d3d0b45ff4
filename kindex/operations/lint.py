"""kin lint."""

from typing import Annotated

from kindex.graph.checks import Finding, check, finding
from kindex.graph.selection import Scope, Selection
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace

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
    """Check node files and the config. Errors give exit status 1; unresolved links are only warnings."""
    workspace.mentions_flaws = False
    caches = workspace.graph.caches
    if graph == "auto":
        graph = "project" if any(cache.store.shared for cache in caches) else "global"
    findings = check(workspace.graph, Selection(scope=graph))
    if graph == "project" and any(
        cache.problems("severity = 'error'", 1) for cache in caches if not cache.store.shared
    ):
        workspace.notify("Your vault has errors too: see `kin lint --graph global`.")
    for flaw in workspace.config.flaws:
        findings.append(
            finding(flaw.file, flaw.line(), "error" if flaw.is_fault else "warning", "config", flaw.message)
        )
    return findings
