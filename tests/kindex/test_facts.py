import itertools
import re

import pytest


def add(place, *words, on=None):
    return place.json("fact", "add", *words, *(("--valid-at", on) if on else ()))


def values(place, *words):
    return [fact["object"] for fact in place.json("fact", "query", *words)]


def timeline(place, *words):
    facts = place.json("fact", "timeline", *words)
    return [(fact["object"], fact["valid_at"][:10], (fact["invalid_at"] or "")[:10]) for fact in facts]


def test_a_fact_is_a_node(repo):
    added = add(repo, "Orders", "Depends on", "Postgres", "16", "--source", "ADR 7", on="2020-01-01")
    shown = repo.json("show", added["id"])
    assert (shown["type"], shown["title"], shown["prov_source"]) == ("fact", "Orders depends on Postgres 16", "ADR 7")
    assert shown["extra"] == {"subject": "Orders", "predicate": "depends_on", "object": "Postgres 16"}
    assert repo.titles("search", "postgres") == [shown["title"]] and repo.json("lint") == []
    assert repo.kin("fact", "query", "orders").out.startswith("Orders depends_on Postgres 16 (since 2020-01-01, ")
    assert values(repo, "POSTGRES", "16") == ["Postgres 16"]
    assert values(repo, "postgres 16", "--direction", "outgoing") == values(repo, "--predicate", "uses") == []


def test_aliases_name_one_entity_and_nothing_is_doubled(repo):
    repo.node("pg.md", "---\ntitle: PostgreSQL\naliases: [Postgres]\n---\n")
    first = add(repo, "Orders", "uses", "postgres")
    again = add(repo, "ORDERS", "Uses", "[[pg]]")
    assert (again["id"], again["existing"], again["changed"]) == (first["id"], True, [])
    assert values(repo, "PostgreSQL") == ["postgres"]


def test_only_a_single_valued_predicate_ends_the_old_value(repo):
    for value in ("Postgres", "Redis"):
        add(repo, "Orders", "uses", value)
    assert sorted(values(repo, "orders")) == ["Postgres", "Redis"]
    assert len(add(repo, "Orders", "uses", "SQLite", "--replace")["retired"]) == 2
    assert values(repo, "orders") == ["SQLite"]
    for predicate, value in (("assignee", "dana"), ("assigned-to", "lee"), ("assigned to", "dana")):
        add(repo, "T-1", predicate, value)
        assert values(repo, "t-1") == [value]
    add(repo, "T-1", "assigned_to", "sam", "--keep")
    assert [fact["marks"] for fact in repo.json("fact", "query", "t-1")] == [[], []]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_order_of_arrival_does_not_matter(repo, order):
    history = [("open", "2020-01-01", "2020-02-01"), ("done", "2020-02-01", "2020-03-01"), ("open", "2020-03-01", "")]
    for index in order:
        add(repo, "T-1", "status", history[index][0], on=history[index][1])
    assert timeline(repo, "T-1") == history
    days = ("2019-12-31", "2020-01-31", "2020-02-01", "2020-03-01T00:00Z")
    assert [values(repo, "T-1", "--as-of", day) for day in days] == [[], ["open"], ["done"], ["open"]]


def test_invalidating_ends_a_fact_and_keeps_it(repo):
    for value in ("Postgres", "Redis"):
        add(repo, "Orders", "uses", value, on="2020-01-01")
    assert "several values" in repo.kin("fact", "invalidate", "orders", "uses", status=1).err
    repo.kin("fact", "invalidate", "orders", "uses", "redis", "--at", "2021-01-01")
    assert values(repo, "orders") == ["Postgres"]
    assert ("Redis", "2020-01-01", "2021-01-01") in timeline(repo, "orders")
    assert "[invalidated]" in repo.kin("search", "redis").out
    assert "No fact" in repo.kin("fact", "invalidate", "orders", "uses", "redis", status=1).err


def test_private_and_shared_facts_leave_each_other_alone(repo):
    add(repo, "T-1", "status", "open", on="2020-01-01")
    before = repo.snapshot()
    outcome = repo.kin("fact", "add", "T-1", "status", "doomed", "--audience", "private", "--valid-at", "2022-01-01")
    assert "says otherwise" in outcome.err and repo.snapshot() == before
    assert [fact["marks"] for fact in repo.json("fact", "query", "T-1")] == [["disputed"]] * 2
    assert add(repo, "T-1", "status", "done", on="2021-01-01")["invalid_at"] is None
    assert not any(
        b"doomed" in data or b"2022" in data.partition(b"valid_at")[2][:8] for data in repo.snapshot().values()
    )


def test_a_private_alias_ends_no_shared_fact(repo, notes):
    notes.write("Falcon.md", "---\naliases: [T-1]\n---\n")
    add(repo, "T-1", "status", "open")
    assert add(repo, "Falcon", "status", "done")["retired"] == []


def test_a_fact_on_both_sides_is_ended_only_on_the_one_that_is_named(repo):
    add(repo, "Orders", "uses", "Postgres", "--audience", "private")
    assert "set-audience" in repo.kin("fact", "add", "Orders", "uses", "Postgres", status=1).err
    repo.node("a.md", "---\ntype: fact\nsubject: Orders\npredicate: uses\nobject: Postgres\n---\n")
    assert "both shared and private" in repo.kin("fact", "invalidate", "orders", "uses", status=1).err
    repo.kin("fact", "invalidate", "orders", "uses", "--graph", "global")
    assert [fact["audience"] for fact in repo.json("fact", "query")] == ["team"]


def test_rival_values_from_two_branches_are_flagged_until_one_is_restated(repo):
    repo.diverge(*(lambda it=it: add(repo, "T-1", "status", it, on="2020-01-01") for it in ("open", "done")))
    repo.git("merge", "--no-edit", "other")
    assert repo.kin("fact", "query", "T-1").out.count("[disputed]") == 2
    add(repo, "T-1", "status", "done")
    assert values(repo, "T-1") == ["done"]


def test_trusted_only_and_facts_written_by_hand(repo):
    repo.node("a.md", "---\nid: abc1\ntype: fact\nsubject: '[[Dana]]'\npredicate: Works on\nobject: Orders\n---\n")
    repo.node("b.md", "---\ntype: fact\nsubject: Dana\npredicate: knows\nobject: Perl\nexpires: 2020-01-01\n---\n")
    add(repo, "dana", "knows", "Go")
    repo.kin("verify", "abc1", "--by", "lee", "--method", "asked")
    assert values(repo, "dana") == ["Orders", "Go"]
    assert values(repo, "dana", "--trusted-only") == ["Orders"]


def test_mistakes(repo):
    assert "empty" in repo.kin("fact", "add", " ", "is", "x", status=2).err
    assert "would end" in repo.kin("fact", "add", "a", "is", "x", "--invalid-at", "2020-01-01", status=2).err
    assert "not a whole date" in repo.kin("fact", "query", "--as-of", "spring", status=2).err


def test_older_news_does_not_end_a_fact_that_was_confirmed_since(repo):
    add(repo, "T-1", "status", "open", on="2020-01-01")
    again = repo.kin("fact", "add", "T-1", "status", "open", "--source", "standup")
    assert "Already known" in again.out and "keeps the source" in again.err
    add(repo, "T-1", "status", "blocked", on="2021-01-01")
    assert values(repo, "T-1") == ["open"]
    assert values(repo, "T-1", "--as-of", "2022-01-01") == ["blocked"]


def test_a_days_restatements_are_thinned_and_merge(repo):
    def restate(*hours):
        return [add(repo, "T-1", "status", "open", on=f"2020-01-02T{hour:02}:00Z") for hour in hours][-1]["id"]

    node = restate(0, 1, 2, 3)
    repo.diverge(lambda: restate(4), lambda: restate(5))
    repo.git("merge", "--no-edit", "other")
    assert re.findall(r"- 2020-01-02T(\d\d)", repo.file_of(node).read_text()) == ["01", "04", "05"]


def test_a_value_that_two_branches_replace_ends_at_the_first_and_neither_rival_is_trusted(repo):
    add(repo, "T-1", "status", "open", on="2020-01-01")
    news = (("blocked", "2020-03-01"), ("done", "2020-02-01"))
    repo.diverge(*(lambda it=it: add(repo, "T-1", "status", it[0], on=it[1]) for it in news))
    repo.git("merge", "--no-edit", "other")
    assert timeline(repo, "T-1")[0] == ("open", "2020-01-01", "2020-02-01")
    for value, _ in news:
        verified = repo.json("verify", f"T-1 status {value}", "--by", "lee", "--method", "asked")
        assert [reason["code"] for reason in verified["untrusted_because"]] == ["disputed"]
    assert repo.titles("list", "--trusted-only") == []
    add(repo, "T-1", "status", "done", "--keep")
    assert len(repo.titles("list", "--trusted-only")) == 2
    add(repo, "T-1", "status", "done")
    assert repo.titles("list", "--trusted-only") == ["T-1 status done"]


def test_edit_and_supersede_tell_that_they_give_a_fact_no_new_value(repo):
    node = add(repo, "Orders", "version", "1")["id"]
    assert "fact add" in repo.kin("edit", node, "--title", "Orders version 2").err
    assert values(repo, "orders") == ["1"]
    assert "fact add" in repo.kin("supersede", node, "Orders version 3").err
