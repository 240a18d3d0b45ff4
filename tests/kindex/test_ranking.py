from datetime import date, timedelta

import pytest

from kindex.cache.days import days_in

FILLER = "Some other words stand here. " * 8


def test_words_that_stand_together_beat_the_same_words_apart(repo):
    repo.node("apart.md", "Rate one two three four five six limit.")
    repo.node("close.md", "One two three four five six rate limit.")
    assert repo.titles("search", "rate limit") == ["close", "apart"]


def test_a_node_like_the_best_hits_passes_one_that_is_not(repo):
    for number in range(3):
        repo.node(f"best{number}.md", f"Retry backoff, with jitter for webhook delivery {number}.")
    repo.node("a stray.md", "Retry painting garden fence tomorrow.")
    repo.node("z kin.md", "Retry webhook delivery jitter tomorrow.")
    assert repo.titles("search", "retry backoff")[3:] == ["z kin", "a stray"]


def test_weight_and_recency_break_near_ties_and_nothing_more(repo):
    repo.node("a.md", "---\ncreated: 2020-01-01\n---\nquokka")
    repo.node("b.md", f"---\ncreated: {date.today()}\n---\nquokka")
    repo.node("c.md", "---\ncreated: 2020-01-01\nweight: 1\n---\nquokka")
    repo.node("d.md", "---\ncreated: 2020-01-01\nweight: 0\n---\nquokka quokka")
    repo.kin("config", "set", "ranking.node_weight", "50")
    repo.kin("config", "set", "ranking.recency_weight", "25")
    assert repo.titles("search", "quokka") == ["d", "c", "b", "a"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on 8 May, 2023", (2023, 5, 8)), ("Sept. 3rd 2026", (2026, 9, 3)), ("the 1st of March", (0, 3, 1)),
        ("in june", (0, 6, 0)), ("2026-03-04 standup", (2026, 3, 4)), ("during 2025", (2025, 0, 0)),
        ("may we march on", None), ("ask Jan", None), ("port 2024", None), ("CVE-2026-1234", None),
    ],
)  # fmt: skip
def test_the_days_that_a_text_names(text, expected):
    found = days_in(text)
    assert (found and found[:3]) == expected


def test_a_time_in_the_question_is_held_against_each_nodes_day(repo):
    repo.node("a.md", "---\ncreated: 2026-01-10\n---\nThe deploy failed.")
    repo.node("b.md", "---\ncreated: 2026-03-10\n---\nThe deploy failed.")
    repo.node("2026-07-02.md", "The deploy failed.")
    repo.node("c.md", f"---\ndate: {date.today() - timedelta(1)}\n---\nLunch.")
    assert repo.titles("search", "which deploy failed in March?")[0] == "b"
    assert repo.titles("search", "the deploy of 10 January 2026")[0] == "a"
    assert repo.titles("search", "deploy on 30 June")[0] == "2026-07-02"
    assert repo.titles("search", "what happened yesterday?") == ["c"]


def test_explain_shows_signals_that_add_up_to_the_score(repo):
    for name in "abc":
        repo.node(f"{name}.md", "The rate limit is low.")
    hit = repo.json("search", "rate limit", "--explain")[0]
    assert set(hit["signals"]) == {"words", "passage", "proximity", "agreement", "recency"}
    assert sum(hit["signals"].values()) == pytest.approx(hit["rrf_score"], abs=0.001)
    assert "+ proximity" in repo.kin("search", "rate limit", "--explain").out


@pytest.fixture
def chain(repo):
    repo.node("hit.md", "Quokka habitat. [[near]]")
    repo.node("near.md", "[[far]]")
    repo.node("far.md", "[[farther]]")
    repo.node("farther.md", "")
    repo.node("backlink.md", "---\ndepends_on: hit\n---\n")
    return repo


def test_hops_reach_further_with_less_weight(chain):
    assert chain.titles("search", "quokka", "--hops", "0") == ["hit"]
    assert chain.titles("search", "quokka", "--hops", "1") == ["hit", "backlink", "near"]
    assert chain.titles("search", "quokka") == ["hit", "backlink", "near", "far"]
    last = chain.json("search", "quokka", "--hops", "3")[-1]
    assert (last["title"], [step["title"] for step in last["via"]]) == ("farther", ["hit", "near", "far"])


def test_a_neighbour_never_displaces_a_strong_hit_and_obeys_the_filters(chain):
    chain.kin("config", "set", "ranking.hop_decay", "1")
    chain.node("modest.md", f"A quokka. {FILLER * 20}")
    assert chain.titles("search", "quokka", "--top-k", "2") == ["hit", "modest"]
    assert chain.titles("search", "quokka -title:near") == ["hit", "modest", "backlink"]
    chain.node("backlink.md", "---\ndepends_on: hit\nstatus: archived\n---\n")
    assert "backlink" not in chain.titles("search", "quokka")


def test_a_neighbour_passes_a_hit_that_matches_little(chain):
    for number in range(12):
        chain.node(f"weak{number}.md", f"Size. {FILLER}")
    assert chain.titles("search", "quokka habitat size")[:2] == ["hit", "backlink"]


def test_the_beam_is_stable_when_a_hub_gains_links(repo):
    repo.node("hub.md", "Quokka. " + " ".join(f"[[n{number}]]" for number in range(30)))
    for number in range(30):
        repo.node(f"n{number}.md", f"[[m{number}]]")
        repo.node(f"m{number}.md", "")
    repo.kin("config", "set", "ranking.graph_beam", "3")
    before = repo.titles("search", "quokka")
    assert before == ["hub", "n0", "n1", "n10", "m0", "m1", "m10"]
    repo.node("n7.md", "[[m7]] [[n8]] [[m1]]")
    repo.node("z.md", "[[hub]]")
    assert repo.titles("search", "quokka") == before


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        ("why did we pick postgres?", "grounded"),
        ("postgres replication", "weak"),
        ("how do volcanic orders of monks brew beer?", "ungrounded"),
        ("type:concept", "grounded"),
    ],
)
def test_each_hit_carries_the_verdict(repo, query, verdict):
    repo.add("Use Postgres for orders. They need transactions.")
    assert [hit["grounding"] for hit in repo.json("search", query)] == [verdict]
    assert repo.json("context", "--topic", query)["grounding"] == verdict
    assert (f"Grounding: {verdict}" in repo.kin("search", query).out) == (verdict != "grounded")


def test_shadow_mode_drops_nothing_until_enforced(repo):
    repo.add("Use Postgres for orders. They need transactions.")
    stray = "how do volcanic orders of monks brew beer?"
    assert repo.kin("ask", stray).out.startswith("Not known.")
    repo.kin("config", "set", "grounding.enforce", "true")
    assert repo.json("search", stray) == repo.json("context", "--topic", stray)["results"] == []
    assert "grounding.enforce" in repo.kin("search", stray).err
    assert len(repo.json("search", "postgres replication")) == 1
    repo.kin("config", "set", "grounding.enabled", "false")
    assert [hit["grounding"] for hit in repo.json("search", stray)] == ["uncalibrated"]


def test_trusted_only_applies_before_the_limit_and_to_neighbours(repo):
    for number in range(80):
        repo.node(f"n{number}.md", "Quokka quokka.")
    repo.node("sure.md", f"A quokka. [[n1]] {FILLER}")
    repo.kin("verify", "sure", "--by", "dana", "--method", "review")
    assert repo.titles("search", "quokka", "--trusted-only") == ["sure"]


def test_a_large_store_filters_before_the_limit_and_passes_over_a_word_that_is_everywhere(repo):
    for number in range(1100):
        repo.node(f"n{number}.md", "Template. " + "Cache cache. " * (number % 5 < 2) + "Redis. " * (number % 20 == 0))
    repo.node("rule.md", f"---\ntype: constraint\n---\nTemplate, cache, quokka. {FILLER}")
    assert [(hit["title"], hit["grounding"]) for hit in repo.json("search", "template quokka")] == [
        ("rule", "grounded")
    ]
    assert len(repo.json("search", "template")) == 10
    assert all("Redis" in hit["snippet"] for hit in repo.json("search", "cache redis"))
    assert repo.titles("search", "cache redis", "--type", "constraint") == ["rule"]


def test_a_link_that_several_nodes_match_means_the_nearest(repo):
    repo.node("en/help/start.md", "Quokka. [[Plugins]]")
    for language in ("da", "en"):
        repo.node(f"{language}/more/Plugins.md", f"---\nid: {language}\n---\n")
    assert repo.json("search", "quokka")[1]["id"] == "en"


@pytest.mark.parametrize(
    "question",
    [
        "Error: read ECONNRESET at TCP.onStreamRead of socket handler module",
        "I am adding an endpoint that charges returning customers through Stripe, is there anything to know?",
        "为什么选择这个数据库？",
        "what is our deployment process",
    ],
)
def test_a_few_nodes_are_not_taken_for_knowing_nothing(repo, question):
    for text in (
        "ECONNRESET is retried.",
        "Stripe needs a key.",
        "我们选择了PostgreSQL作为订单数据库",
        "Deploys wait.",
    ):
        repo.add(text)
    assert repo.json("ask", question)["known"]


def test_a_contradicted_hit_is_marked(repo):
    old = repo.add("Logs are kept for 30 days.")
    repo.kin("link", repo.add("Retention is a quarter."), old, "contradicts")
    assert [hit["marks"] for hit in repo.json("search", "logs")] == [["contradicted"], []]
    assert "[contradicted]" in repo.kin("context", "--topic", "logs").out
