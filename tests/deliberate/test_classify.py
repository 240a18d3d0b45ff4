import json

import pytest

from services import Chat

BREAD = "Sourdough starter, rye flour, hydration and a long proof in the oven."
DATABASE = "Postgres vacuum, index bloat, replica lag and the query planner."


@pytest.fixture
def vault(notes):
    for number in range(3):
        notes.write(f"bread {number}.md", f"---\ntags: [Baking]\n---\n{BREAD} Loaf {number}.\n")
        notes.write(f"database {number}.md", f"{DATABASE} #secret-client\n")
    return notes


def proposed(place, *flags):
    return {it["title"]: (it["type"], it["tags"]) for it in place.json("classify", *flags)["proposals"]}


def test_it_follows_similar_notes_abstains_and_changes_nothing(vault):
    vault.write("loaf.md", "My sourdough needs more hydration, and rye flour for the starter.\n")
    vault.write("holiday.md", "Ferries leave at noon. Pack a long rope, boots, maps and a warm jacket.\n")
    vault.write("both.md", f"{BREAD} {DATABASE}\n")
    before = vault.snapshot()
    assert proposed(vault) == {"loaf": ("", ["Baking"])} and vault.snapshot() == before


def test_words_that_untagged_notes_share_too_earn_no_tag(notes):
    for name in ("ett", "fem", "tre", "sju"):
        tags = "#tagg" * (name in ("ett", "fem"))
        notes.write(f"{name}.md", f"Det här är något som också kan vara med eller utan. {tags}")
    assert proposed(notes) == {}
    (notes.root / "tre.md").unlink()
    assert proposed(notes) == {"sju": ("", ["tagg"])}


def test_one_twin_makes_no_habit(vault):
    vault.write("bakery.md", "Quince, marzipan, cardamom and saffron buns. #Baking")
    vault.write("baker.md", "Quince, marzipan, cardamom and saffron buns, from her oven.")
    assert proposed(vault) == {}


def test_types_come_from_a_notes_form_and_its_folder(notes):
    notes.write("queue.md", "# Use a queue\n\n## Context\nLoad.\n\n## Decision\nA queue.\n")
    notes.write("open.md", "# Do refunds expire?\n")
    notes.write("answered.md", "# Do carts expire?\n\nYes, hourly.\n")
    notes.write("typed.md", "---\ntype: ['[[Meeting]]']\n---\nWe decided to wait.\n")
    for folder, kind in (("meetings", "meeting"), ("rules", "constraint")):
        for name, header in (("a", f"type: {kind}"), ("b", f"type: {kind}"), (f"new {kind}", "")):
            notes.write(f"{folder}/{name}.md", f"---\n{header}\n---\nAttendees, agenda and actions.\n")
    assert proposed(notes) == {
        "Use a queue": ("decision", []),
        "Do refunds expire?": ("question", []),
        "new meeting": ("meeting", []),
    }
    assert list(proposed(notes, "meetings")) == ["new meeting"]
    assert list(proposed(notes, "open.md")) == ["Do refunds expire?"]
    assert len(proposed(notes, "--limit", "2")) == 2


def test_apply_adds_only_absent_keys_and_passes_over_what_it_may_not_change(vault):
    loaf = vault.write("loaf.md", f"\ufeff---\r\ntype: Recipe # mine\r\nid: loaf\r\n---\r\nWe decided on {BREAD}\r\n")
    vault.write("broken.md", f'---\ntitle: "open\n---\n{BREAD}\n')
    vault.write("toml.md", f'+++\ntitle = "Toml"\n+++\n{BREAD}\n')
    before = vault.snapshot()
    assert "Skipped 'Toml'" in vault.kin("classify", "--apply").err
    patched = before["loaf.md"].replace(b"id: loaf\r\n", b"id: loaf\r\ntags:\r\n  - Baking\r\n")
    assert patched != before["loaf.md"] and vault.snapshot() == before | {loaf.name: patched}
    assert vault.json("classify", "--apply")["changed"] == []


def test_a_shared_note_never_gets_a_private_tag(vault, repo):
    repo.node("tuning.md", DATABASE)
    vault.write("mine.md", DATABASE)
    assert proposed(repo) == {"mine": ("", ["secret-client"])}


def test_a_model_chooses_only_what_it_may(vault, repo, home, monkeypatch):
    repo.node("tuning.md", f"{DATABASE} AKIAABCDEFGHIJKLMNOP")
    with Chat() as model:
        model.connect(home, monkeypatch, provider="openai", model="small", input_price="1", output_price="1")

        def asked(note, **verdict):
            model.says = json.dumps([{"note": 1, "confidence": 0.9} | verdict, {"note": 7, "confidence": 1}])
            return proposed(repo, note).get(note)

        assert asked("tuning", type="Concept", tags=["postgres", "a: b", 3]) == ("concept", ["postgres"])
        sent = json.dumps(model.requests[0].body)
        assert "replica lag" in sent and "secret-client" not in sent and "AKIA" not in sent
        assert asked("tuning", type="constraint") is None and asked("tuning", type="skill", confidence=0.4) is None
        assert asked("bread 0", type="skill", tags=["other"]) == ("skill", [])
        vault.write("many.md", " ".join(f"#tag{number}" for number in range(10)))
        vault.write("loaf.md", BREAD)
        assert asked("loaf", tags=["baking", "coined"]) == ("", ["Baking"])
        model.says, calls = "I cannot.", len(model.requests)
        outcome = repo.kin("classify", "loaf")
        assert "tags: Baking" in outcome.out and "without the model" in outcome.err
        assert proposed(repo, "loaf", "--no-model") and len(model.requests) == calls + 1
