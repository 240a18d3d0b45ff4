"""kin suggest."""

import json

import pytest

from kindex.analytics import suggesting
from kindex.state import suggestions
from kindex.workspace import Workspace
from support import KIN, Repository, as_another_user

MENTION = "Checkout calls the gateway, and falls back on the payment retry policy when the gateway times out."


@pytest.fixture
def shop(repo):
    repo.node("Payment retry policy.md", "Try the gateway three times, with backoff.")
    repo.node("Checkout.md", MENTION)
    return repo


def pairs(repo, *arguments):
    return {(it["concept_a"], it["concept_b"]): it for it in repo.json("suggest", *arguments)}


def test_a_mention_is_accepted_as_a_link(shop):
    before = shop.snapshot()
    (found,) = shop.json("suggest")
    assert shop.snapshot() == before
    assert found.items() >= {"id": 1, "concept_a": "Checkout", "source": "mention", "status": "pending"}.items()
    assert "falls back on the payment retry policy when" in found["reason"]
    assert "wrote .kin/nodes/Checkout.md" in shop.kin("suggest", "--accept", 1).out
    assert shop.json("show", "Checkout")["edges_out"][0]["to_title"] == "Payment retry policy"
    assert shop.json("suggest") == []
    assert "kin unlink" in shop.kin("suggest", "--reject", 1, status=1).err


@pytest.mark.parametrize(
    "text",
    ["`payment retry policy`", "```\npayment retry policy\n```", "<!-- payment retry policy -->",
     "[payment retry policy](https://example.com)", "# Payment retry policy, old", "Repayment retry policy"],
)  # fmt: skip
def test_only_prose_mentions(shop, text):
    shop.node("Checkout.md", f"The gateway times out.\n\n{text}\n")
    assert "mention" not in [it["source"] for it in shop.json("suggest")]


def test_shared_rare_neighbours_and_like_text(repo):
    for name in ("Ledger", "Invoices"):
        repo.node(f"{name}.md", name * 2)
    repo.node("Refunds.md", "Money goes back to the card within a week. [[Ledger]] [[Invoices]]")
    repo.node("Chargebacks.md", "Banks dispute charges on a card, rarely. [[Ledger]] [[Invoices]]")
    repo.node("Slow.md", "Autovacuum starves when long transactions pin old tuples in Postgres.")
    repo.node("Bloat.md", "Long transactions pin tuples, so autovacuum starves and Postgres tables grow.")
    found = pairs(repo)
    assert "Both are linked with “Ledger” and “Invoices”" in found["Chargebacks", "Refunds"]["reason"]
    assert "autovacuum" in found["Bloat", "Slow"]["reason"]
    assert list(pairs(repo, "Slow")) == [("Bloat", "Slow")]


def test_tags_index_pages_and_templates_are_no_reason(repo):
    names = [f"day{number}" for number in range(30)]
    for index in ("All", "Journal"):
        repo.node(f"{index}.md", " ".join(f"[[{name}]]" for name in names))
    for name in names:
        repo.node(f"{name}.md", f"---\ntags: [daily]\n---\nMood, weather, gratitude, exercise and meals: x{name}")
    for name in "abcde":
        repo.node(f"{name}.md", "Attendees, agenda, minutes, action items and apologies.")
    assert set(pairs(repo)) <= {("All", "Journal")}


def test_numbers_are_stable_and_a_rejected_pair_stays_rejected(shop):
    assert pairs(shop)["Checkout", "Payment retry policy"]["id"] == 1
    shop.node("Basket.md", "The gateway and its backoff follow the payment retry policy, three times.")
    found = pairs(shop)
    assert found["Checkout", "Payment retry policy"]["id"] == 1 < found["Basket", "Payment retry policy"]["id"]
    assert pairs(shop) == found
    shop.kin("suggest", "--reject", 1)
    shop.node("Payment retry policy.md", f"The gateway serves Checkout too. {MENTION}")
    assert not {("Checkout", "Payment retry policy"), ("Payment retry policy", "Checkout")} & set(pairs(shop))


def test_a_number_that_cannot_be_used(shop):
    shop.kin("suggest")
    other = Repository.create(shop.root.parent / "other")
    other.kin("init")
    assert "no suggestion 1 in this project" in other.kin("suggest", "--accept", 1, status=1).err
    shop.kin("suggest", "--accept", 1, "--reject", 1, status=2)
    shop.kin("rm", "Checkout")
    assert "gone or retired" in shop.kin("suggest", "--accept", 1, status=1).err


def test_accepting_never_names_a_private_node_in_a_shared_file(shop, notes):
    (shop.root / ".kin/nodes/Payment retry policy.md").rename(notes.root / "Payment retry policy.md")
    shop.node("Refunds.md", "Money goes back to the card.")
    shop.node("Chargebacks.md", "Banks dispute a card.")
    notes.write("Quokka.md", "[[Refunds]] [[Chargebacks]]")
    notes.write("Wombat.md", "[[Refunds]] [[Chargebacks]]")
    found = pairs(shop)
    assert "Quokka" in found["Chargebacks", "Refunds"]["reason"]
    for pair in (("Chargebacks", "Refunds"), ("Checkout", "Payment retry policy")):
        shop.kin("suggest", "--accept", found[pair]["id"])
    assert (shop.root / ".kin/nodes/Checkout.md").read_text() == MENTION
    assert "Checkout" in (notes.root / "Payment retry policy.md").read_text()
    shared = (shop.root / ".kin/nodes/Chargebacks.md").read_text()
    assert "[[Refunds" in shared and "Quokka" not in shared and "Wombat" not in shared


def test_an_inherited_node_is_never_the_one_to_change(shop):
    inner = Repository(shop.root / "service")
    inner.write(".kin/config", "format: 1\n")
    inner.node("Gateway times.md", "When checkout calls it and falls back.")
    (found,) = inner.json("suggest")
    assert (found["concept_a"], found["concept_b"]) == ("Gateway times", "Checkout")
    assert "Gateway times.md" in inner.kin("suggest", "--accept", found["id"]).out


def test_what_another_command_queued_is_listed(shop):
    one, other = shop.add("Alpha"), shop.add("Beta")
    workspace = Workspace(str(shop.root))
    with workspace.session():
        queued = suggestions.Suggestion(None, workspace.project.key, one, other, "Seen together.", "dream")
        suggestions.offer(workspace.state, [queued, queued._replace(source=other, target=one)][::-1])
        assert len(suggestions.known(workspace.state, [workspace.project.key])) == 1
    assert [(it["id"], it["source"]) for it in shop.json("suggest")] == [(1, "dream"), (2, "mention")]
    assert "Linked" in shop.kin("suggest", "--accept", 1).out


def test_a_large_graph_is_read_in_part_unless_asked(shop, monkeypatch):
    for name in ("_TITLES_SOUGHT", "_TERMS_COMPARED", "_TEXTS_SEARCHED"):
        monkeypatch.setattr(suggesting, name, 0)
    partial = shop.kin("suggest")
    assert "No links" in partial.out and "--thorough" in partial.err
    assert len(pairs(shop, "--thorough")) == len(pairs(shop, "Checkout")) == 1


def test_listing_works_in_a_read_only_data_folder(shop, home):
    shop.kin("suggest")
    shop.node("Basket.md", "The gateway and its backoff follow the payment retry policy, three times.")
    data = home.root / ".kindex"
    for path in (data, *data.rglob("*")):
        path.chmod(0o500)
    listed = shop.process(*as_another_user([KIN, "suggest", "--json"]))
    refused = shop.process(*as_another_user([KIN, "suggest", "--reject", "1"]), status=1)
    for path in (data, *data.rglob("*")):
        path.chmod(0o700)
    assert {it["concept_a"]: it["id"] for it in json.loads(listed.out)} == {"Checkout": 1, "Basket": None}
    assert "read-only" in listed.err and "permissions" in refused.err


def test_the_read_only_tools_cannot_write(shop):
    assert "[1] Checkout" in shop.tool("suggest", limit=5, graph="project").text
    for name, arguments in (("suggest", {"accept": 1}), ("suggest", {"reject": 1}), ("graph_export", {"output": "x"})):
        assert shop.tool("call_read", tool=name, arguments=arguments).is_error
