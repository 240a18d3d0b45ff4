"""Linear's issues, with their comments."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kindex.ingest.collection import Collection
from kindex.ingest.document import Document, body_digest
from kindex.ingest.foreign import tamed
from kindex.ingest.notes import time_in
from kindex.ingest.remote import Api, base_url, seconds_until
from kindex.ingest.run import NotHere, Run
from kindex.ingest.tracker import Comment, Window, discussion
from vault.errors import KinError, UsageError, did_you_mean
from vault.node import Header

if TYPE_CHECKING:
    import httpx2

_HOME = "https://api.linear.app"
_KEY_HINT = "Put a personal API key in LINEAR_API_KEY."
# A query may cost 10,000 points, and nested lists multiply.
_PAGE = 50
_MORE = "pageInfo { hasNextPage endCursor }"
# Every list leaves out what is archived, unless it is asked for.
_ALL = "includeArchived: true"
_COMMENTS = f"nodes {{ body createdAt archivedAt user {{ name }} }} {_MORE}"
_ISSUES = f"""query Issues($filter: IssueFilter, $after: String) {{
  issues(first: {_PAGE}, after: $after, filter: $filter, orderBy: updatedAt, {_ALL}) {{
    nodes {{
      id identifier title description url createdAt updatedAt archivedAt trashed priorityLabel
      state {{ name }} team {{ key }} creator {{ name }} assignee {{ name }} project {{ name }}
      labels(first: 20) {{ nodes {{ name }} }} comments(first: 20, {_ALL}) {{ {_COMMENTS} }}
    }} {_MORE}
  }}
}}"""
_LATER_COMMENTS = f"""query Comments($id: String!, $after: String) {{
  issue(id: $id) {{ comments(first: 100, after: $after, {_ALL}) {{ {_COMMENTS} }} }}
}}"""
_WORKSPACE = """query Workspace($filter: TeamFilter) {
  organization { id } teams(first: 50, filter: $filter) { nodes { key } }
}"""


def ingest(run: Run) -> None:
    if run.request.place:
        raise UsageError("`linear` takes no place.", "Give --team KEY.")
    if not (key := os.environ.get("LINEAR_API_KEY", "").strip()):
        raise NotHere("There is no key for Linear.", _KEY_HINT)
    team: str = (run.request.team or run.workspace.config["work_policy.linear.team"]).strip().upper()
    if not re.fullmatch(r"\w{0,20}", team):
        raise UsageError(f"'{team[:40]}' is no team's key.", "A key is what its issues start with, as ENG in ENG-12.")
    # Only an OAuth token is sent as a bearer's.
    headers = {"Authorization": f"Bearer {key}" if key.startswith("lin_oauth_") else key}
    with Api(run.workspace, base_url(run.workspace, "linear") or _HOME, headers, _KEY_HINT, _pause_for) as api:
        with api.reading():
            found = _query(api, _WORKSPACE, filter={"key": {"eq": team}} if team else None)
            if team and not found["teams"]["nodes"]:
                keys = [it["key"] for it in _query(api, _WORKSPACE)["teams"]["nodes"]]
                raise KinError(f"Linear has no team {team}.", did_you_mean(team, keys) or f"It has: {', '.join(keys)}.")
            organization = str(found["organization"]["id"])
        # An issue that moves to another team is still the same one.
        with Collection(run, organization) as collection:
            _Issues(run, api, collection, team).ingest()


def _codes(response: httpx2.Response) -> set[str]:
    with contextlib.suppress(ValueError, LookupError, TypeError):
        return {error["extensions"]["code"] for error in response.json()["errors"]}
    return set()


def _pause_for(response: httpx2.Response) -> float | None:
    if response.status_code != 429 and "RATELIMITED" not in _codes(response):
        return None
    limits = (f"x-ratelimit-{name}" for name in ("requests", "endpoint-requests", "complexity"))
    used_up = [limit for limit in limits if response.headers.get(f"{limit}-remaining") == "0"]
    # Points may be too few for a query, and yet not none.
    return max(seconds_until(response, f"{limit}-reset", 1000) for limit in used_up or ["x-ratelimit-complexity"])


def _query(api: Api, query: str, **variables: object) -> Any:
    """An answer with any error is not used, since what it lacks would pass for deleted."""
    response = api.ask(f"{api.base.removesuffix('/graphql')}/graphql", {"query": query, "variables": variables})
    if "AUTHENTICATION_ERROR" in _codes(response):
        raise KinError(f"{api.host} refused the key.", _KEY_HINT)
    errors = response.json().get("errors") if "json" in response.headers.get("content-type", "") else None
    if errors or not response.is_success:
        raise api.refusal(
            response, "Check the key's permissions, or try again.", errors[0]["message"] if errors else ""
        )
    return response.json()["data"]


def _after(connection: dict[str, Any], cursors: set[str]) -> str:
    """Where the next page starts, if there is one. `cursors` has those of the earlier pages."""
    if not connection["pageInfo"]["hasNextPage"]:
        return ""
    if not (cursor := connection["pageInfo"]["endCursor"]) or cursor in cursors:
        raise KinError("Linear's pages go round in a circle.", "Try again later.")
    cursors.add(cursor)
    return str(cursor)


class _Issues:
    def __init__(self, run: Run, api: Api, collection: Collection, team: str) -> None:
        self.run, self.api, self.collection, self.team = run, api, collection, team
        self.window = Window(run, collection, team)

    def ingest(self) -> None:
        wanted: dict[str, object] = {"team": {"key": {"eq": self.team}}} if self.team else {}
        gone = self.take(wanted | ({"updatedAt": {"gte": self.window.since}} if self.window.since else {}))
        # Asked for by id, an issue that went to another team is found there.
        missing = self.missing()
        for start in range(0, len(missing), _PAGE):
            gone |= self.take({"id": {"in": missing[start : start + _PAGE]}})
        self.collection.remove(gone.union(self.missing()))
        self.window.close()

    def missing(self) -> list[str]:
        return [key for key in self.window.missing() if self.team in ("", self.collection.header_of(key).get("team"))]

    def take(self, wanted: dict[str, object]) -> set[str]:
        """Returns the keys of those in the bin."""
        trashed = set()
        for issue in self.issues(wanted):
            if self.run.is_at_limit:
                break
            with self.api.reading():
                key = str(issue["id"])
                if not self.window.is_first_sight(key, issue["updatedAt"]):
                    continue
                if issue.get("trashed"):
                    trashed.add(key)
                    continue
                # Renaming a label or a state does not touch its issues.
                stamp = body_digest(repr(issue))
                document = None if self.collection.is_current(key, stamp) else self.document(key, issue)
            if document:
                self.collection.put(tamed(document, self.collection, self.run.workspace), stamp)
        return trashed

    def issues(self, wanted: dict[str, object]) -> Iterator[Any]:
        after: str | None = None
        cursors: set[str] = set()
        while after != "":
            with self.api.reading():
                page = _query(self.api, _ISSUES, filter=wanted, after=after)["issues"]
                after, issues = _after(page, cursors), list(page["nodes"])
            yield from issues

    def document(self, key: str, issue: dict[str, Any]) -> Document:
        pages = [issue["comments"]]
        cursors: set[str] = set()
        while after := _after(pages[-1], cursors):
            pages.append(_query(self.api, _LATER_COMMENTS, id=key, after=after)["issue"]["comments"])
        shown = (it for page in pages for it in page["nodes"] if issue.get("archivedAt") or not it.get("archivedAt"))
        comments = [Comment(_name(it, "user"), it["createdAt"], it["body"]) for it in shown]
        fields: Header = {
            "created": time_in(issue["createdAt"]),
            "source": str(issue["url"]),
            "tags": ["linear", "issue", *(str(label["name"]) for label in issue["labels"]["nodes"])],
            "aliases": [str(issue["identifier"])],
            "project": self.run.workspace.project.key if self.team else "",
            "team": str(issue["team"]["key"]),
            "issue_state": _name(issue, "state"),
            "issue_priority": str(issue.get("priorityLabel") or ""),
            "linear_project": _name(issue, "project"),
            "opened_by": _name(issue, "creator"),
            "assignees": [*filter(None, [_name(issue, "assignee")])],
        }
        body = discussion(issue["description"] or "", comments)
        return Document(key, f"{issue['identifier']}: {issue['title']}", body, fields=fields)


def _name(item: dict[str, Any], key: str) -> str:
    return str((item.get(key) or {}).get("name", ""))
