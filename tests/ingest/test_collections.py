"""Through the manual's adapter, installed as it says."""

import json
from pathlib import Path

import pytest

from support import replace_in

MANUAL = (Path(__file__).parents[2] / "docs/ingest.md").read_text()
ADAPTER = MANUAL.partition("```python\n")[2].partition("```")[0]


@pytest.fixture
def wiki(home, repo, monkeypatch):
    home.write("site/wiki_adapter.py", ADAPTER)
    home.write("site/wiki-1.dist-info/METADATA", "Name: wiki\nVersion: 1\n")
    home.write("site/wiki-1.dist-info/entry_points.txt", "[kindex.adapters]\nwiki = wiki_adapter:ingest\n")
    monkeypatch.syspath_prepend(home.root / "site")

    def ingest(*flags, **pages):
        file = home.write(
            "wiki.json", json.dumps({k: v if isinstance(v, dict) else {"text": v} for k, v in pages.items()})
        )
        [result] = repo.json("ingest", "wiki", file, *flags)
        return {
            key: result[key]
            for key in ("added", "updated", "renamed", "removed", "unchanged", "skipped")
            if result[key]
        }

    return ingest


def test_a_repeat_follows_edits_renames_and_deletions(repo, wiki):
    assert wiki(fees="Fifty cents.", loans="Seven days.", rota="Mondays.") == {"added": 3}
    before, loans = repo.snapshot(), repo.json("show", "Loans")["id"]
    assert wiki(fees="Fifty cents.", loans="Seven days.", rota="Mondays.") == {"unchanged": 3}
    assert repo.snapshot() == before

    assert wiki(fees="Sixty cents.", lending="Seven days.") == {"updated": 1, "renamed": 1, "removed": 1}
    assert sorted(repo.titles("list")) == ["Fees", "Lending"]
    assert repo.json("show", "Lending")["id"] == loans
    assert repo.json("show", "Fees")["content"].strip() == "Sixty cents."
    assert repo.kin("lint").status == 0


def test_two_people_get_the_same_bytes(repo, wiki, home):
    wiki(fees="Fifty cents.")
    first = repo.snapshot()
    repo.file_of("Fees").unlink()
    home.write(".gitconfig", "[user]\nname = lee\n")
    assert wiki(fees="Fifty cents.") == {"added": 1}
    assert repo.snapshot() == first


def test_what_people_added_to_a_node_survives_and_their_text_is_not_replaced(repo, wiki):
    wiki(fees={"text": "Fifty cents.", "tags": ["old"]}, loans="Seven days.", rota={"text": "Mondays.", "tags": ["a"]})
    repo.kin("edit", "Fees", "--add-tags", "money")
    replace_in(repo.file_of("Loans"), "Seven days.", "Seven days, or ten for members.")
    pages = {"fees": "Sixty cents.", "loans": "Eight days.", "rota": {"text": "Mondays.", "tags": ["b"]}}
    result = wiki(**pages)

    assert (result["updated"], [it["what"] for it in result["skipped"]]) == (2, ["loans"])
    fees = repo.json("show", "Fees")
    assert "money" in fees["tags"] and "Sixty" in fees["content"]
    assert repo.json("show", "Rota")["tags"] == ["b"]
    assert "ten for members" in repo.json("show", "Loans")["content"]
    wiki("--force", **pages)
    assert "Eight days" in repo.json("show", "Loans")["content"]


def test_a_linked_node_is_archived_when_its_item_goes_and_returns_with_it(repo, wiki):
    wiki(fees="Fifty cents.")
    repo.kin("link", repo.add("Cap the charge."), "Fees")
    assert wiki() == {"removed": 1}
    assert repo.json("show", "Fees")["status"] == "archived"
    assert wiki() == {}
    assert wiki(fees="Fifty cents.") == {"updated": 1}
    assert repo.json("show", "Fees")["status"] == "active"


def test_a_secret_keeps_only_its_own_item_out_of_the_repository(repo, wiki):
    result = wiki(fees="Fifty cents.", keys="Use AKIA" + "ABCDEFGHIJKLMNOP.")
    assert result["added"] == 1 and "AWS access key" in result["skipped"][0]["why"]
    assert repo.titles("list") == ["Fees"]


def test_a_removed_node_stays_away(repo, wiki):
    wiki(fees="Fifty cents.")
    repo.kin("rm", "Fees")
    assert "You removed" in wiki(fees="Fifty cents.")["skipped"][0]["why"]
    assert wiki("--force", fees="Fifty cents.") == {"added": 1}


def test_a_dry_run_writes_nothing_and_a_limit_is_taken_up_again(repo, wiki):
    pages = {"fees": "Fifty cents.", "loans": "Seven days.", "rota": "Mondays."}
    assert wiki("--dry-run", **pages) == {"added": 3}
    assert repo.titles("list") == []
    assert wiki("--limit", "2", **pages) == {"added": 2}
    assert wiki("--limit", "2", **pages) == {"added": 1, "unchanged": 2}


def test_all_repeats_what_was_ingested_until_it_is_forgotten(repo, wiki, home):
    def of_the_wiki():
        return next(it for it in repo.json("ingest", "all", status=None) if it["source"] == "wiki")

    assert of_the_wiki()["passed_over"]
    wiki(fees="Fifty cents.")
    home.write("wiki.json", json.dumps({"fees": {"text": "Sixty cents."}}))
    assert of_the_wiki()["updated"] == 1
    repo.kin("ingest", "wiki", "--forget")
    assert of_the_wiki()["passed_over"]


def test_an_unknown_source_is_named(repo):
    assert "Did you mean 'commits'?" in repo.kin("ingest", "comits", status=2).err


def test_edited_text_outlasts_an_item_that_goes_and_returns(repo, wiki):
    wiki(fees="Fifty cents.")
    replace_in(repo.file_of("Fees"), "Fifty cents.", "Fifty cents, but not for children.")
    assert wiki() == {"removed": 1}
    assert "edited since" in wiki(fees="Fifty cents.")["skipped"][0]["why"]
    assert "children" in repo.json("show", "Fees")["content"]


def test_a_missing_or_broken_file_gets_the_adapters_own_error(repo, wiki, home):
    assert "cannot be read" in repo.kin("ingest", "wiki", home.write("bad.json", "{"), status=1).err
