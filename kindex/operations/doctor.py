"""kin doctor."""

import os
from collections.abc import Callable, Iterator
from typing import Annotated, NamedTuple, TypedDict

import apsw

from git_hooks import driver_setup
from git_hooks.managers import manager_of
from git_hooks.shim import HOOKS
from kindex.cache.cache import Cache
from kindex.hosts.results import Check
from kindex.hosts.sites import is_home, project_site, user_site
from kindex.hosts.table import BY_NAME, HOSTS
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.init import is_ignored_by_git
from kindex.operations.lint import node_findings
from kindex.operations.status import Counts, count_everything
from kindex.policy.standing import in_work_tree
from kindex.workspace import Workspace
from vault.errors import KinError
from vault.git import git_text

# Everything that the cache holds, in a form that does not depend on the order of indexing.
_CONTENTS = (
    "SELECT path, id, type, title, status, audience, created, expires, weight, project, has_markers, length, author,"
    " owner, title_words, day, text_key, segments, header, body FROM nodes LEFT JOIN details ON node = number"
    " ORDER BY path",
    "SELECT path, key, value FROM fields LEFT JOIN nodes ON node = number ORDER BY 1, 2, 3",
    "SELECT path, name, kind FROM names LEFT JOIN nodes ON node = number ORDER BY 1, 2, 3",
    "SELECT path, tag FROM tags LEFT JOIN nodes ON node = number ORDER BY 1, 2",
    "SELECT path, position, edges.type, target, why, edges.weight, incoming, declared, line"
    " FROM edges LEFT JOIN nodes ON node = number ORDER BY 1, 2",
    "SELECT path, line, code, message FROM problems LEFT JOIN nodes ON node = number ORDER BY 1, 2, 3, 4",
    "SELECT path, position, key, place FROM places LEFT JOIN nodes ON node = number ORDER BY 1, 2",
    "SELECT * FROM totals",
    "CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary USING fts5vocab(main, terms, row); SELECT * FROM vocabulary",
)


class Diagnosis(TypedDict):
    healthy: bool
    issues: list[str]
    warnings: list[str]
    fixes_applied: int
    fixed: list[str]
    stats: Counts
    # Each server and hook of ours that an agent host has.
    hosts: list[Check]


class _Trouble(NamedTuple):
    message: str
    repair: Callable[[], object] | None = None


def _render(result: Diagnosis, _: ShowPath) -> str:
    lines = [f"works: {subject}" for subject, _ in _grouped(result["hosts"], "works")]
    lines += [f"fixed: {text}" for text in result["fixed"]]
    lines += [f"issue: {text}" for text in result["issues"]] + [f"warning: {text}" for text in result["warnings"]]
    verdict = "Healthy" if result["healthy"] else counted(len(result["issues"]), "issue")
    return "\n".join([*lines, f"{verdict}: {counted(result['stats']['stored_nodes'], 'node')} checked."])


@operation(_render, "adds", locked=False)
def doctor(
    workspace: Workspace,
    *,
    fix: Annotated[bool, Param("Rebuild a bad cache and register the driver. No node file changes.")] = False,
    no_start: Annotated[bool, Param("Do not start the servers and hooks of agent hosts.", only="cli")] = False,
) -> Diagnosis:
    """Check the cache, local state, merge driver and agent hosts.

    The cache is compared with the files. On the command line, each server and hook that a host has of ours is started.
    """
    workspace.mentions_flaws = False
    issues, fixed = [], []
    for trouble in [*_cache_troubles(workspace), *_git_troubles(workspace), *_state_troubles(workspace)]:
        if fix and trouble.repair:
            trouble.repair()
            fixed.append(trouble.message)
        else:
            issues.append(trouble.message + " `kin doctor --fix` repairs it." * bool(trouble.repair))
    workspace.refresh()
    warnings: list[str] = []
    for scope, place in (("project", "The repository's nodes have"), ("global", "Your vault has")):
        severities = [item["severity"] for item in node_findings(workspace, scope)]  # type: ignore[arg-type]
        for severity in ("error", "warning"):
            if count := severities.count(severity):
                message = f"{place} {counted(count, severity)}: see `kin lint --graph {scope}`."
                (issues if (scope, severity) == ("project", "error") else warnings).append(message)
    warnings += _unenforced_policy(workspace)
    for flaw in workspace.config.flaws:
        (issues if flaw.is_error else warnings).append(str(flaw))
    # Whatever an agent passes, the server that it talks to runs no command for it.
    hosts = _host_checks(workspace, start=not no_start and workspace.shelf is None)
    for subject, check in _grouped(hosts, "broken"):
        place = workspace.display(check["file"])
        issues.append(f"{subject} in {place}: {check['reason'].rstrip('.')}. Run `{check['remedy']}`.")
    for subject, check in _grouped(hosts, "not started"):
        warnings += [f"{subject} not tried: {check['reason'].rstrip('.')}."] * bool(check["reason"])
    return {
        "healthy": not issues,
        "issues": issues,
        "warnings": warnings,
        "fixes_applied": len(fixed),
        "fixed": fixed,
        "stats": count_everything(workspace),
        "hosts": hosts,
    }


def _host_checks(workspace: Workspace, *, start: bool) -> list[Check]:
    from kindex.hosts.health import check_hosts

    top = workspace.project.top
    sites = [user_site(host, workspace.config) for host in HOSTS]
    sites += [] if is_home(top) else [project_site(host, top) for host in HOSTS]
    return check_hosts(sites, top, start=start)


def _grouped(checks: list[Check], state: str) -> Iterator[tuple[str, Check]]:
    """Those of a host that came out alike, as "Codex's server and 6 hooks", with the first of them."""
    groups: dict[tuple[str, ...], list[Check]] = {}
    for check in checks:
        if check["state"] == state:
            groups.setdefault((check["host"], check["scope"], check["reason"]), []).append(check)
    for (host, scope, _), alike in groups.items():
        events = [check["what"] for check in alike if check["what"] not in ("server", "hooks")]
        things = list(dict.fromkeys(check["what"] for check in alike if check["what"] not in events))
        things += [f"{events[0]} hook" if len(events) == 1 else counted(len(events), "hook")] if events else []
        yield f"{BY_NAME[host].title}'s {' and '.join(things)}{' for this project' * (scope == 'project')}", alike[0]


def _cache_troubles(workspace: Workspace) -> Iterator[_Trouble]:
    for cache in workspace.graph.caches:
        if fault := cache_fault(workspace, cache):
            yield _Trouble(f"The cache of {workspace.display(cache.store.root)} {fault}.", cache.discard)


def cache_fault(workspace: Workspace, cache: Cache) -> str | None:
    """Compares the cache with one built from nothing."""
    rebuilt = Cache(cache.store, None)
    try:
        # This runs FTS5's own check of its index too.
        if cache.rows("PRAGMA integrity_check") != [("ok",)]:
            return "is corrupt"
        if cache.unreadable_folders or cache.records("WHERE content_hash IS NULL LIMIT 1"):
            return None  # It rightly holds what can no longer be read, which a rebuild would lose.
        rebuilt.refresh(workspace.progress)
        return (
            "differs from the files" if any(cache.rows(query) != rebuilt.rows(query) for query in _CONTENTS) else None
        )
    except apsw.CorruptError, apsw.SQLError:
        return "is corrupt"
    finally:
        rebuilt.close()


def _git_troubles(workspace: Workspace) -> Iterator[_Trouble]:
    repository = workspace.project.repository
    if not repository or not workspace.opted_in:
        return
    if not driver_setup.is_registered(repository):
        yield _Trouble(
            "The merge driver is not registered in this clone.", lambda: driver_setup.register(repository.root)
        )
    elif not driver_setup.can_run(repository):
        yield _Trouble("The merge driver names a kin that is gone.", lambda: driver_setup.register(repository.root))
    nodes = workspace.stores[0].root
    if not git_text(repository.root, "check-attr", "merge", "--", os.path.join(nodes, "any.md")).endswith(": kindex"):
        yield _Trouble(
            "No .gitattributes gives nodes to the merge driver.",
            lambda: driver_setup.add_attributes(os.path.dirname(nodes)),
        )
    if is_ignored_by_git(repository, nodes):
        yield _Trouble("git ignores .kin/nodes, so nothing is shared. Take it out of your .gitignore.")


def _unenforced_policy(workspace: Workspace) -> list[str]:
    """Only a warning: a team may rely on CI alone, and --fix should not install hooks unasked."""
    standing, repository = in_work_tree(workspace), workspace.project.repository
    has_policy = any(policy.tag_at or policy.issue_at for policy in standing.policies)
    if not repository or not (has_policy or any(rule.applies_at("pre-push") for rule in standing.rules)):
        return []
    try:
        manager = manager_of(repository, "")
        is_enforced = not any(manager.of(hook).obstacle(hook) for hook in HOOKS)
    except KinError:
        is_enforced = False
    return [] if is_enforced else ["The policy's hooks will not all fire in this clone: see `kin git-hook status`."]


def _state_troubles(workspace: Workspace) -> Iterator[_Trouble]:
    path = workspace.data_path("state.db")
    if os.path.exists(path) and os.access(path, os.W_OK) and workspace.state.rows("PRAGMA quick_check") != [("ok",)]:
        yield _Trouble("The local state database is corrupt.", workspace.state.start_afresh)
    if os.path.isdir(workspace.data_path()) and os.stat(workspace.data_path()).st_mode & 0o077:
        yield _Trouble("Other users can read your data folder.", lambda: os.chmod(workspace.data_path(), 0o700))
