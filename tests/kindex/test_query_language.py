import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import Repository

NODES = {
    "postgres": "type: decision\ntags: storage/sql\ncreated: 2026-03-04\npaths: [src/orders/**]\nweight: 0.9\n"
    "review_by: Sam Lee\ndue: 1 March 2027\n---\nWe keep the order cache in Postgres, on GitHub runners.",
    "redis": "type: decision\ntags: storage\ncreated: 2026-05-20\npriority: 2\nparent: '[[Big plan]]'\n---\n"
    "The cache order matters in Redis.",
    "memcached": "type: concept\ncreated: 2025-12-31\npriority: 10\n---\nA cache that we tried: memcached.",
    "old": "status: archived\ncreated: 2020-01-01\n---\nAn old cache.",
    "howto/cleanup": "created: 2026-06-01\n---\nRun rm -rf build, `apply -auto-approve -ldflags=-s`, "
    "and see std::vector at https://example.com:8080/x.",
}


@pytest.fixture
def filled(repo):
    for name, text in NODES.items():
        repo.node(f"{name}.md", f"---\n{text}")
    return repo


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"order cache"', "postgres"),
        ("“order cache”", "postgres"),
        ('"GitHub runners"', "postgres"),
        ('"github runners"', "postgres"),
        ('cache -"github runners"', "memcached redis"),
        ('"cache redis"', ""),
        ('"order cache" OR "cache order"', "postgres redis"),
        ("cache redis OR memcached", "memcached redis"),
        ("which problem -redis", ""),
        ("type:decision plan", "redis"),
        ("cache -redis", "memcached postgres"),
        ('cache -"cache order"', "memcached postgres"),
        ("cache -(redis OR memcached)", "postgres"),
        ("cache -type:decision", "memcached"),
        ("type:decision", "postgres redis"),
        ("Type:Decision redis", "redis"),
        ("type:concept OR tag:storage/sql", "memcached postgres"),
        ("(type:decision redis) OR type:concept", "memcached redis"),
        ("tag:storage", "postgres redis"),
        ("tag:#storage/sql", "postgres"),
        ("path:howto/", "cleanup"),
        ("path:src/orders/store.py", "postgres"),
        ("path:src", "postgres"),
        ("path:*cached.md", "memcached"),
        ("created:2026", "cleanup postgres redis"),
        ("created:2026-03..2026-05", "postgres redis"),
        ("created:[2026-03-05 TO 2026-06-01]", "cleanup redis"),
        ("created:{2026-03 TO 2026-06}", "redis"),
        ("created:[2026-05 TO]", "cleanup redis"),
        ("created:..2025", "memcached"),
        ("cache after:2026-03", "redis"),
        ("before:2026-01-01", "memcached"),
        ('created:<"1 April 2026"', "memcached postgres"),
        ("modified:today type:concept", "memcached"),
        ('modified:<"2 weeks ago"', ""),
        ("due:2027-03", "postgres"),
        ("priority:>=3", "memcached"),
        ("priority:1..5", "redis"),
        ("weight:>0.5", "postgres"),
        ('review_by:"sam lee"', "postgres"),
        ("review_by:sam*", "postgres"),
        ('parent:"Big plan"', "redis"),
        ("has:priority", "memcached redis"),
        ("status:archived", "old"),
        ("title:cleanups", "cleanup"),
        ("tag:stor*", "postgres redis"),
        ("modified:yesterday..today type:concept", "memcached"),
        ("created:[2025 to 2025]", "memcached"),
        ("review_by:<2", ""),
        ("what should I know about path:src/orders/store.py?", "postgres"),
    ],
)
def test_an_operator_selects_exactly_these(filled, query, expected):
    assert sorted(filled.titles("search", query)) == expected.split()


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("rm -rf", "cleanup"),
        ("why apply -auto-approve?", "cleanup"),
        ("build -ldflags=-s", "cleanup"),
        ('TypeError: "undefined" memcached', "memcached"),
        ('memcached {"order":"cache"}', "memcached"),
        ('memcached "an old cache"', "memcached"),
        ("std::vector", "cleanup"),
        ("https://example.com:8080/x", "cleanup"),
        ("type: memcached", "memcached"),
        ("error:memcached", "memcached"),
        ("why is status:500 in memcached?", "memcached"),
        ("what was created:earlier than memcached?", "memcached"),
        ('did we say "try memcached first" once?', "memcached"),
        ('a 5" disk for memcached', "memcached"),
        ("do NOT use memcached AND", "memcached"),
        ("memcached - or not (really", "memcached"),
        ("memcached -1 --force -x", "memcached"),
        ("OR memcached OR", "memcached"),
        ("memcached [a TO b] {x} 10:30", "memcached"),
    ],
)
def test_prose_that_looks_like_an_operator_is_words(filled, query, first):
    assert filled.titles("search", query)[0] == first


PIECES = ['"', "(", ")", " ", " ", " OR ", "-", "type:", "tag:", "created:", "priority:", "path:", "has:", "[", "]"]


@given(st.lists(st.sampled_from([*PIECES, " TO ", "cache", "the ", "2026", "..", ">", "*", "'", "\\"]), max_size=14))
def test_any_mixture_gives_hits_or_a_clear_refusal(filled, pieces):
    outcome = filled.kin("search", "--json", "--", "".join(pieces), status=None)
    assert outcome.out.startswith("[") if outcome.status == 0 else outcome.status == 2 and "query" in outcome.err


def test_a_filter_that_cannot_work_says_why(filled):
    assert "Did you mean 'decision'?" in filled.kin("search", "type:decison").err
    assert "ambiguous" in filled.kin("search", "created:03/04/2026", status=2).err


def test_a_filter_applies_before_the_limit(repo):
    for number in range(150):
        repo.node(f"n{number}.md", "Cache cache cache.")
    repo.node("wanted.md", "---\nteam: ops\n---\nThe cache, named once among many other words.")
    assert repo.titles("search", "cache team:ops", "--top-k", "1") == ["wanted"]


@pytest.mark.parametrize(
    ("typed", "meant"), [("memcahced", "memcached"), ("psotgres runers", "postgres runners"), ("mattres", "matters")]
)
def test_a_query_without_hits_offers_a_spelling(filled, typed, meant):
    outcome = filled.kin("search", typed)
    assert (outcome.out, outcome.err) == ("Nothing matches.\n", f"kin: Did you mean: {meant}\n")


def test_no_spelling_is_offered_for_a_word_that_is_far_from_all(filled):
    assert filled.kin("search", "xylophone").err == ""


def test_plain_turns_the_operators_off(filled):
    assert filled.titles("search", "memcached redis -memcached") == ["redis"]
    assert "memcached" in filled.titles("search", "memcached redis -memcached", "--plain")


def test_today_is_the_users_own(repo, monkeypatch):
    repo.add("Kiwi")
    for zone in ("Etc/GMT-14", "Etc/GMT+12"):
        monkeypatch.setenv("TZ", zone)
        time.tzset()
        assert repo.titles("search", "created:today") == repo.titles("search", "what happened today") == ["Kiwi"]


def test_a_hint_tells_nothing_of_nodes_that_were_not_asked_for(tmp_path, repo):
    Repository.create(tmp_path / "client").add("Projectx layoffs", "--tags", "layoffs-acme")
    assert "layoffs-acme" in repo.kin("search", "tag:layoffs-acm").err
    assert "layoffs-acme" not in repo.kin("context", "--topic", "tag:layoffs-acm").err
    assert "projectx" not in repo.kin("search", "projectz", "--graph", "project").err
