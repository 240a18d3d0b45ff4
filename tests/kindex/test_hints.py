import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kindex.graph.selection import Selection
from kindex.search.hints import hints
from kindex.search.hints_prompt import own_text
from kindex.workspace import Workspace

INVENTED = Path(__file__).parents[2] / "benchmarks" / "prompts"
POSTGRES, RETRY = "Use Postgres for orders", "Never retry a payment without an idempotency key"
QUESTION = "why do we keep orders in postgres?"


def lines_of(name):
    return [json.loads(line) for line in (INVENTED / name).read_text().splitlines()]


def note(title, body="", header=""):
    return f"---\ntitle: {json.dumps(title)}\n{header}\n---\n{body}\n"


def hinted(place, *prompts, selection=None):
    """The titles for each prompt."""
    workspace = Workspace(str(place.root))
    with workspace.session():
        return [[it.title for it in hints(workspace.graph, prompt, selection or Selection())] for prompt in prompts]


@pytest.fixture
def shop(repo):
    repo.node("pg-7f3a9c21b0de.md", note(POSTGRES, "They need transactions, which MongoDB lost.", "id: 7f3a9c21b0de"))
    repo.node("retry.md", note(RETRY, "Stripe charged twice.", "id: auth\naliases: [Double billing incident]"))
    repo.node("dark.md", note("Add dark mode toggle to web UI", "It follows the system's setting.", "id: WEB-12"))
    return repo


def test_three_nodes_are_enough(shop):
    assert hinted(shop, QUESTION, "should we be retrying payments?", "what was the double billing about") == [
        [POSTGRES], [RETRY], [RETRY],
    ]  # fmt: skip


def test_an_empty_store_gives_none(repo):
    assert hinted(repo, QUESTION, "") == [[], []]


def test_most_prompts_get_none(shop):
    prompts = ["fix the failing test", "add dark mode to my React app", "ok thanks", "?", "order a pizza"]
    prompts += ["how do I install postgres on my mac?", "MongoDB transactions", "check the auth code"]
    assert hinted(shop, *prompts) == [[]] * len(prompts)


def test_a_question_is_found_among_other_sentences(shop):
    both = f"{QUESTION} And may I retry a payment without an idempotency key?"
    amid = f"Morning! I'm back on the billing work. Remind me, {QUESTION} Keep it short."
    assert [sorted(it) for it in hinted(shop, amid, both)] == [[POSTGRES], [RETRY, POSTGRES]]


def test_a_body_is_evidence_by_itself(repo):
    repo.node("a.md", note("Ask Lee first", "Continuous location tracking drained the scanner battery by noon."))
    prompts = ["could location tracking be draining the scanner battery?", "show the battery level"]
    assert hinted(repo, *prompts) == [["Ask Lee first"], []]


def test_a_prompt_that_fits_several_nodes_alike_gets_none(repo):
    for country in ("France", "Spain", "Italy"):
        repo.node(f"{country}.md", note(f"Invoice numbering in {country}"))
    prompts = ["how does invoice numbering work?", "how does invoice numbering work in Spain?"]
    assert hinted(repo, *prompts) == [[], ["Invoice numbering in Spain"]]


def test_a_title_typed_as_it_stands_beats_its_words_in_another_order(repo):
    repo.node("a.md", note("Copy from staging to production"))
    repo.node("b.md", note("Copy from production to staging"))
    prompts = ["may I copy from staging to production?", "may I copy from production to staging?"]
    assert [it[0] for it in hinted(repo, *prompts)] == [prompt[6:-1].capitalize() for prompt in prompts]


def test_words_that_stand_together_beat_the_same_words_far_apart(repo):
    words, filler = ["scanner", "battery", "tracking", "location"], " and so on" * 20
    repo.node("a.md", note("Apart", f"{filler} ".join(words)))
    repo.node("b.md", note("Together", " and ".join(words) + filler * 3))
    assert hinted(repo, "is the battery in location tracking on the scanner?") == [["Together"]]


def test_pasted_text_is_not_the_prompt(shop):
    forms = [
        "```\n{}\n```", "look: ```py\n{}", "````\n```\n{}\n```\n````", "~~~\n{}\n~~~", "> {}", "see\n\n    {}",
        "<system-reminder>\n{}\n</system-reminder>", "<!-- {} -->", "2027-01-02 10:00:01 {}", "[ERROR] {}",
        "Jan  2 10:00:01 host {}", "ValueError: {}", "$ git log\n7f3a9c21b0de {}", "@@ -1 +1 @@\n-{}",
        "src/db.py:12: {}", 'translate "they said that we should {} for ever"',
    ]  # fmt: skip
    pasted = [form.format(POSTGRES) for form in forms]
    assert dict(zip(forms, hinted(shop, *pasted), strict=True)) == {form: [] for form in forms}


def test_words_beside_pasted_text_count(shop):
    prompts = [f"```\nx = 1\n```\n{QUESTION}", f"<ide>a.py</ide>{QUESTION}", f"$ make\nfailed\n{QUESTION}"]
    prompts += [f"{QUESTION}\r\n> quoted", f"Vec<Order> aside. {QUESTION} <b>x</b>"]
    assert hinted(shop, *prompts) == [[POSTGRES]] * len(prompts)


def test_an_id_or_a_quoted_title_names_a_node(shop):
    prompts = ["update 7f3a9c21b0de.", "看看7f3a9c21b0de吧", "open .kin/nodes/pg-7f3a9c21b0de.md"]
    prompts += [f"is “{POSTGRES}” still what Lee wants for Berlin?", "read [[pg-7f3a9c21b0de|this]]"]
    assert hinted(shop, *prompts) == [[POSTGRES]] * len(prompts)
    assert hinted(shop, f"tidy `{RETRY.lower()}`", "finish web-12") == [[RETRY], ["Add dark mode toggle to web UI"]]


def test_an_everyday_word_in_backticks_is_code(repo):
    repo.node("a.md", note("Settings"))
    assert hinted(repo, "rename `settings` to `config`", "read [[Settings]]") == [[], ["Settings"]]


def test_a_trigger_is_a_sure_hit(repo):
    repo.node("a.md", note("Talk to Lee first", header="attention_triggers: [rate limit, 限流, C++, 'yes, drop it']"))
    hits = ["add Rate-Limiting to my React app", "加上限流吧", "port it to c++"]
    others = ["limit the rate", "a separate limit", "port it to C", "yes", "```\nrate limit\n```"]
    assert hinted(repo, *hits, *others) == [["Talk to Lee first"]] * len(hits) + [[]] * len(others)


def test_there_are_at_most_three(repo):
    for number in range(5):
        repo.node(f"{number}.md", note(f"Rule {number}", header="attention_triggers: [deploy]"))
    assert len(hinted(repo, "deploy it")[0]) == 3


def test_the_selection_holds_for_every_kind_of_hint(repo):
    repo.node("a.md", note(POSTGRES, header="id: 7f3a9c21b0de\nstatus: archived\nattention_triggers: [sql]"))
    prompts = [QUESTION, "7f3a9c21b0de", f'"{POSTGRES}"', "some sql"]
    assert hinted(repo, *prompts) == [[]] * 4
    assert hinted(repo, *prompts, selection=Selection(retired=True)) == [[POSTGRES]] * 4
    assert hinted(repo, *prompts, selection=Selection(retired=True, scope="global")) == [[]] * 4


def test_other_languages(repo):
    titles = ["库存同步使用消息队列", "Rechnungen dürfen nicht geändert werden", "Резервные копии хранятся месяц"]
    for number, title in enumerate(titles):
        repo.node(f"{number}.md", note(title))
    asked = ["库存同步为什么要用队列？", "Darf eine Rechnung geändert werden?", "где хранится резервная копия?"]
    others = ["帮我修复这个测试", "Die Tests werden nicht grün"]
    assert hinted(repo, *asked, *others) == [[title] for title in titles] + [[], []]


def test_translations_take_one_place_in_the_prompts_language(notes):
    bodies = {"Sauvegarde": "Comment faire une copie.", "Sicherung": "Wie ich eine Kopie mache.", "Copia": "Cómo."}
    for title, body in bodies.items():
        notes.write(f"{title}.md", note(title, body, "aliases: [Glacier snapshots]"))
    assert hinted(notes, "wie gehen Glacier Snapshots?") == [["Sicherung"]]


def test_a_vault_full_of_the_same_words_does_not_hide_the_repository(shop, notes):
    for number in range(150):
        notes.write(f"{number}.md", note(f"Day {number}", "Took orders, and read about Postgres."))
    notes.write("copy.md", note(POSTGRES))
    workspace = Workspace(str(shop.root))
    with workspace.session():
        assert [it.id for it in hints(workspace.graph, QUESTION, Selection())] == ["7f3a9c21b0de"]


@pytest.mark.parametrize(("team", "recall"), [("team", 0.8), ("app", 0.7)])
def test_the_invented_teams_meet_the_targets(repo, team, recall):
    titles = {}
    for node in lines_of(f"{team}-nodes.jsonl"):
        repo.node(f"{node['name']}.md", note(node["title"], node["body"]))
        titles[f"{node['name']}.md"] = node["title"]
    prompts = lines_of(f"{team}.jsonl")
    wanted = [{titles[path] for path in it["relevant"]} for it in prompts]
    shown = hinted(repo, *(it["prompt"] for it in prompts))
    right = sum(len(own.intersection(titles)) for own, titles in zip(wanted, shown, strict=True))
    assert right / sum(map(len, shown)) >= 0.95
    assert right / sum(map(bool, wanted)) >= recall


def test_a_huge_prompt_is_read_at_its_ends(shop):
    code = f"```\n{f'{RETRY}{chr(10)}' * 20_000}```"
    assert hinted(shop, f"{QUESTION}\n{code}", f"{code}\n{QUESTION}") == [[POSTGRES]] * 2
    assert len(own_text("word " * 200_000)) < 5000


def test_any_text_is_a_prompt(shop):
    pieces = [*"\"'`*^:(){}<>\n\0 \ud800é中の", "```", "</a>", "<a>", "[[", "]]", "%%", "NEAR", "C++", "aB", "orders"]
    workspace = Workspace(str(shop.root))

    @settings(max_examples=150)
    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=6), max_size=20).map("".join))
    def check(prompt):
        assert {it.title for it in hints(workspace.graph, prompt, Selection())} <= {POSTGRES}

    with workspace.session():
        check()
