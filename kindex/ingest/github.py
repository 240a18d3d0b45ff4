"""A GitHub repository's issues and pull requests, with their comments."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from kindex.ingest import github_hosts
from kindex.ingest.collection import Collection
from kindex.ingest.document import Document
from kindex.ingest.foreign import tamed
from kindex.ingest.notes import time_in
from kindex.ingest.remote import Api, base_url, follow, seconds_until
from kindex.ingest.run import NotHere, Run
from kindex.ingest.tracker import Comment, Window, discussion
from vault.errors import KinError, UsageError
from vault.node import Header

if TYPE_CHECKING:
    import httpx2

_PAGE = 100


def ingest(run: Run) -> None:
    request, workspace = run.request, run.workspace
    if request.place:
        raise UsageError("`github` takes no place.", "Give --repo OWNER/NAME.")
    hosts = github_hosts.known_hosts(base_url(workspace, "github"))
    if request.repo:
        repository = github_hosts.named(request.repo, hosts)
        # A clone's address may hold a token, and the request is shown and remembered.
        run.request = request._replace(
            repo=f"{repository.host}/{repository.name}".removeprefix(f"{next(iter(hosts))}/")
        )
    else:
        repository = github_hosts.of_the_clone(workspace.project.start, hosts)
    token = github_hosts.token_for(repository.host, hosts)
    variables = "".join(f", or set {name}" for name in github_hosts.variables_for(repository.host, hosts)[:1])
    key_hint = f"Run `gh auth login`{variables}."
    if not token and not request.repo:
        raise NotHere(f"There is no token for {repository.host}.", f"{key_hint} With --repo, a public one needs none.")
    headers = {"Accept": "application/vnd.github+json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    with (
        Api(workspace, repository.api, headers, key_hint, _pause_for) as api,
        Collection(run, f"{repository.host}/{repository.name}") as collection,
    ):
        _Issues(run, api, collection, repository.name).ingest()


def _pause_for(response: httpx2.Response) -> float | None:
    if response.status_code not in (403, 429):
        return None
    if response.headers.get("x-ratelimit-remaining") == "0":
        return seconds_until(response, "x-ratelimit-reset")
    # A secondary limit that names no time asks for a minute.
    return (
        60
        if response.status_code == 429 or "retry-after" in response.headers or "rate limit" in response.text
        else None
    )


class _Issues:
    def __init__(self, run: Run, api: Api, collection: Collection, name: str) -> None:
        self.run, self.api, self.collection, self.name = run, api, collection, name
        self.address = f"{api.base}/repos/{name}/issues"
        # What its issues call the repository, whose name may have changed.
        self.home = ""

    def ingest(self) -> None:
        window = Window(self.run, self.collection)
        query = {"state": "all", "sort": "updated", "direction": "desc"} | (
            {"since": window.since} if window.since else {}
        )
        for page in self.pages(self.address, query):
            for issue in page:
                if self.run.is_at_limit:
                    return
                with self.api.reading():
                    key, updated = str(int(issue["number"])), issue["updated_at"]
                    self.home = issue["repository_url"]
                    stamp = f"{updated} {issue.get('comments')}"
                    is_due = window.is_first_sight(key, updated) and not self.collection.is_current(key, stamp)
                    document = self.document(key, issue) if is_due else None
                if document:
                    self.collection.put(tamed(document, self.collection, self.run.workspace), stamp)
        self.collection.remove(filter(self.is_gone, window.missing()))
        window.close()

    def pages(self, address: str, query: dict[str, str]) -> Iterator[list[Any]]:
        """A renamed repository redirects."""
        address, asked = f"{address}?{urlencode(query | {'per_page': _PAGE})}", set()
        while address and address not in asked:
            asked.add(address)
            with self.api.reading():
                response, _ = follow(self.api.ask, address)
                if response.status_code == 404 and len(asked) == 1 and not query:
                    return  # The issue went while its comments were asked for.
                if not response.is_success:
                    raise self.api.refusal(response, f"Check that {self.name} exists, and that the token may read it.")
                if not isinstance(page := response.json(), list):
                    raise TypeError
                address = response.links.get("next", {}).get("url", "")
            yield page
        if address:
            raise KinError(f"The pages of {self.api.host} go round in a circle.", "Try again later.")

    def is_gone(self, key: str) -> bool:
        """Deleted, or transferred to another repository. The list alone does not tell, as its pages shift."""
        with self.api.reading():
            response, _ = follow(self.api.ask, f"{self.address}/{key}")
            if response.status_code in (404, 410):
                return True
            if not response.is_success:
                raise self.api.refusal(response, "Try again later.")
            return bool(response.json()["repository_url"] != self.home)

    def document(self, key: str, issue: dict[str, Any]) -> Document:
        pages = self.pages(f"{self.address}/{key}/comments", {}) if issue.get("comments") else ()
        comments = [Comment(_login(it), it["created_at"], it["body"] or "") for page in pages for it in page]
        pull = issue.get("pull_request")
        state = "merged" if pull and pull.get("merged_at") else str(issue["state"])
        labels = [it if isinstance(it, str) else str(it["name"]) for it in issue.get("labels") or []]
        fields: Header = {
            "created": time_in(issue["created_at"]),
            "source": str(issue["html_url"]),
            "tags": ["github", "issue" if pull is None else "pull-request", *labels],
            "aliases": [f"{self.name}#{key}"],
            "project": self.run.workspace.project.key,
            "issue_state": "not planned" if issue.get("state_reason") == "not_planned" else state,
            "opened_by": _login(issue),
            "assignees": [str(it["login"]) for it in issue.get("assignees") or []],
            "milestone": str((issue.get("milestone") or {}).get("title", "")),
        }
        title = f"{'Issue' if pull is None else 'PR'} #{key}: {issue['title']}"
        return Document(key, title, discussion(issue.get("body") or "", comments), fields=fields)


def _login(item: dict[str, Any]) -> str:
    return str((item.get("user") or {}).get("login", ""))
