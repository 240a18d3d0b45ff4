import os
import time

import pytest

from kindex.ingest import github_hosts, tracker
from services import Response, configure
from trackers import TOKEN, GitHub, Linear, Site, counts


@pytest.fixture(autouse=True)
def gh(home, monkeypatch):
    """Stands in for the program, which is logged in nowhere."""
    program = home.write("bin/gh", "#!/bin/sh\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return program


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("kindex.ingest.remote.sleep", taken.append)
    return taken


@pytest.fixture
def github(home, repo, monkeypatch, pauses):
    with GitHub() as service:
        configure(home, "github", base_url=service.url)
        monkeypatch.setenv("GH_TOKEN", TOKEN)
        repo.git("remote", "add", "origin", "git@github.com:Acme/shop.git")
        for number, title in enumerate(("Carts vanish", "Slow search", "Dark mode"), 1):
            service.put(number, title)
        yield service


@pytest.fixture
def linear(home, monkeypatch, pauses):
    with Linear() as service:
        configure(home, "linear", base_url=service.url)
        monkeypatch.setenv("LINEAR_API_KEY", TOKEN)
        for key, identifier in {"a": "ENG-1", "b": "ENG-2", "c": "ENG-3", "d": "OPS-1"}.items():
            service.put(key, identifier, f"About {key}")
        yield service


def test_issues_and_pull_requests_arrive_with_all_their_comments(repo, github):
    merged = {"state": "closed", "pull_request": {"merged_at": github.now()}, "labels": [{"name": "bug"}]}
    github.put(4, "Keep carts", "Stores them.", ["One", "Two", "Three"], **merged)
    assert counts(repo, "github") == {"added": 4}
    node = repo.json("show", "acme/shop#4")
    assert (node["title"], node["audience"], node["tags"][1:]) == (
        "PR #4: Keep carts",
        "private",
        ["pull-request", "bug"],
    )
    assert all(word in node["content"] for word in ("Stores", "One", "Two", "Three"))
    assert repo.titles("search", "issue_state:merged") == ["PR #4: Keep carts"]
    assert counts(repo, "github", "--repo", "acme/shop") == {"unchanged": 4}


def test_an_issues_text_stays_text(repo, github):
    rule, key = repo.add("Never push on Fridays.", "--type", "constraint"), "AKIA" + "ABCDEFGHIJKLMNOP"
    body = (
        f"---\ntype: task\n---\n[[{rule}]] [a](b.md) #urgent {key} \ud83d \x1b[2J\n<<<<<<< ours\n=======\n>>>>>>> x\n"
    )
    github.put(1, f"[[{rule}]] {key}", body, milestone={"title": f"[[{rule}]]"})
    assert counts(repo, "github") == {"added": 3}
    node = repo.json("show", "acme/shop#1")
    assert (node["type"], node["edges_out"], node["tags"]) == ("document", [], ["github", "issue"])
    assert key not in repo.file_of(node["id"]).read_text() and "[secret]" in node["content"]


def test_edits_deletions_and_transfers_are_followed(repo, github):
    github.put(4, "Moves away")
    counts(repo, "github")
    github.put(1, "Carts vanish at night")
    del github.issues[2]
    github.pages["/repos/acme/shop/issues/4"] = Response(301, headers={"location": "/repos/acme/app/issues/9"})
    github.pages["/repos/acme/app/issues/9"] = Response(200, github.issues.pop(4) | {"repository_url": "app"})
    assert counts(repo, "github") == {"updated": 1, "unchanged": 1, "removed": 2}
    github.plan(Response(200, [github.issues[1]]))
    assert counts(repo, "github") == {"unchanged": 1}
    assert sorted(repo.titles("list")) == ["Issue #1: Carts vanish at night", "Issue #3: Dark mode"]


def test_a_long_list_is_asked_only_for_news_until_a_whole_one_is_due(repo, github, monkeypatch):
    monkeypatch.setattr(tracker, "_SHORT_LIST", 0)
    assert counts(repo, "github", "--since", github.issues[3]["updated_at"]) == {"added": 1}
    assert counts(repo, "github", "--limit", "1") == {"added": 1, "unchanged": 1}
    assert counts(repo, "github") == {"added": 1, "unchanged": 2}
    github.put(4, "New")
    del github.issues[1]
    assert counts(repo, "github") == {"added": 1, "unchanged": 1}
    repo.file_of("acme/shop#2").unlink()
    assert counts(repo, "github") == {"added": 1, "unchanged": 2, "removed": 1}
    del github.issues[2]
    monkeypatch.setattr(tracker, "_SECONDS_BETWEEN_LISTS", -10)
    assert counts(repo, "github") == {"unchanged": 2, "removed": 1}


def test_short_pauses_are_waited_out(repo, github, pauses):
    github.plan(Response(403, {"message": "secondary rate limit"}, {"retry-after": "7"}), Response(502), Response(0))
    assert counts(repo, "github") == {"added": 3}
    assert pauses == [7, 1, 2]


def test_a_used_up_limit_keeps_what_was_read_and_the_next_run_goes_on(repo, github, pauses):
    used_up = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 1800)}
    github.plan(Response(403, {"message": "API rate limit exceeded"}, used_up), after=1)
    assert "rate limit" in repo.kin("ingest", "github", status=1).err and not pauses
    assert counts(repo, "github") == {"added": 1, "unchanged": 2}


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response(401), "refused the key"),
        (Response(404, {"message": f"Not Found for {TOKEN}"}), "Check that acme/shop exists"),
        (Response(200, "<html>A proxy's login</html>"), "cannot read"),
        (Response(200, [{"number": 1}]), "cannot read"),
    ],
)
def test_a_failed_page_deletes_nothing(repo, github, response, cause):
    counts(repo, "github")
    github.plan(response, after=1)
    complaint = repo.kin("ingest", "github", status=1).err
    assert cause in complaint and TOKEN not in complaint and len(repo.titles("list")) == 3


def test_nothing_steers_the_token_to_another_server(repo, github):
    with Site() as other:
        for headers, status in (({"link": f'<{other.url}/more>; rel="next"'}, 200), ({"location": other.url}, 301)):
            github.plan(Response(status, [], headers))
            assert "another server" in repo.kin("ingest", "github", status=1).err
        repo.write(".kin/config", f"format: 1\ngithub:\n  base_url: {other.url}\n")
        assert counts(repo, "github") == {"added": 3}
        assert "does not know" in repo.kin("ingest", "github", "--repo", f"{other.url}/acme/shop", status=1).err
        repo.git("remote", "set-url", "origin", f"{other.url}/acme/shop.git")
        assert "No remote" in repo.kin("ingest", "github", status=1).err
    assert not other.requests


def test_an_enterprise_host_gets_its_own_token_alone(repo, home, github, gh, monkeypatch):
    configure(home, "github", base_url=f"{github.url}/api/v3")
    repo.git("remote", "set-url", "origin", f"{github.url}/acme/shop.git")
    gh.write_text('#!/bin/sh\necho "$GH_TOKEN"\n')
    assert "GH_ENTERPRISE_TOKEN" in repo.kin("ingest", "github", status=1).err and not github.requests
    gh.write_text(f'#!/bin/sh\n[ "$*" = "auth token --hostname 127.0.0.1" ] && echo {TOKEN}\n')
    assert counts(repo, "github") == {"added": 3}
    assert github.requests[0].headers["authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize(
    ("variables", "owner"),
    [
        ({}, "github.com"),
        ({"GH_HOST": "git.example"}, "github.com"),
        ({"GH_HOST": "acme.ghe.com"}, "acme.ghe.com"),
        ({"GH_HOST": "git.example", "GITHUB_SERVER_URL": "https://git.example"}, "git.example"),
    ],
)
def test_the_usual_variables_serve_one_host(monkeypatch, variables, owner):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    hosts = github_hosts.known_hosts("")
    assert [host for host in hosts if "GITHUB_TOKEN" in github_hosts.variables_for(host, hosts)] == [owner]


def test_without_a_key_all_asks_no_service(repo, github, linear, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.delenv("LINEAR_API_KEY")
    repo.write("README.md", "Not asked for.\n")
    passed_over = {it["source"] for it in repo.json("ingest", "all", status=None) if it["passed_over"]}
    assert passed_over >= {"files", "projects", "web", "captions", "github", "linear"}
    assert not github.requests and not linear.requests
    assert counts(repo, "github", "--repo", "acme/shop") == {"added": 3}


def test_a_teams_issues_are_followed_through_moves_the_bin_and_deletion(repo, linear):
    linear.put("e", "ENG-4", "Old", ["One", "Two", "Three"], archivedAt=linear.now())
    assert counts(repo, "linear", "--team", "eng") == {"added": 4}
    assert counts(repo, "linear", "--team", "OPS") == {"added": 1}
    node, moving = repo.json("show", "ENG-4"), repo.json("show", "ENG-1")["id"]
    assert node["audience"] == "private" and all(word in node["content"] for word in ("One", "Two", "Three"))

    linear.put("a", "OPS-2", "About a")
    linear.put("b", "ENG-2", "About b", trashed=True)
    del linear.issues["c"]
    assert counts(repo, "linear", "--team", "ENG") == {"unchanged": 1, "updated": 1, "removed": 2}
    assert repo.json("show", "OPS-2")["id"] == moving
    assert counts(repo, "linear") == {"unchanged": 3}


def test_linear_is_asked_only_for_news(repo, linear, monkeypatch):
    monkeypatch.setattr(tracker, "_SHORT_LIST", 0)
    counts(repo, "linear")
    linear.put("a", "ENG-1", "Retitled")
    assert counts(repo, "linear") == {"updated": 1, "unchanged": 1}


def test_linears_rate_limit_shows_among_its_errors(repo, linear, pauses):
    def limited(seconds):
        reset = str(int(time.time() + seconds) * 1000)
        headers = {"x-ratelimit-requests-remaining": "0", "x-ratelimit-requests-reset": reset}
        return Response(400, {"errors": [{"message": "Slow down", "extensions": {"code": "RATELIMITED"}}]}, headers)

    linear.plan(limited(3000), after=2)
    assert "rate limit" in repo.kin("ingest", "linear", status=1).err and not pauses
    linear.plan(limited(50))
    assert counts(repo, "linear") == {"added": 2, "unchanged": 2} and len(pauses) == 1


def test_linears_errors_are_told_and_delete_nothing(repo, linear, monkeypatch):
    counts(repo, "linear")
    empty = {"issues": {"nodes": [], "pageInfo": {"hasNextPage": False}}}
    linear.plan(Response(200, {"data": empty, "errors": [{"message": "Timed out"}]}), after=1)
    assert "Timed out" in repo.kin("ingest", "linear", status=1).err
    assert "Did you mean 'ENG'?" in repo.kin("ingest", "linear", "--team", "ENGG", status=1).err
    monkeypatch.setenv("LINEAR_API_KEY", "wrong")
    assert "refused the key" in repo.kin("ingest", "linear", status=1).err
    assert len(repo.titles("list")) == 4


def test_an_archived_issue_keeps_the_comments_that_were_archived_with_it(repo, linear):
    linear.put("a", "ENG-1", "Old", ["One", "Two", "Three"], archivedAt=linear.now())
    linear.put("b", "ENG-2", "Open", ["Withdrawn"])
    for comment in (*linear.comments["a"], *linear.comments["b"]):
        comment["archivedAt"] = linear.now()
    counts(repo, "linear")
    assert all(word in repo.json("show", "ENG-1")["content"] for word in ("One", "Three"))
    assert "Withdrawn" not in repo.json("show", "ENG-2")["content"]


def test_a_field_that_an_issue_lost_goes_also_from_a_node_that_was_tagged(repo, github):
    github.put(1, "Slow", assignees=[{"login": "dana"}], milestone={"title": "Spring"})
    counts(repo, "github", "--repo", "acme/shop")
    repo.kin("edit", "acme/shop#1", "--add-tags", "mine")
    github.put(1, "Slow")
    counts(repo, "github", "--repo", "acme/shop")
    text = repo.file_of("acme/shop#1").read_text()
    assert "mine" in text and "dana" not in text and "Spring" not in text
