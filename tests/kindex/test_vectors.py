import os
import shutil
import sys

import onnx.parser
import pytest
import tokenizers

from kindex.vectors import onnx_model, runs
from kindex.vectors.local import DEFAULT_MODEL
from kindex.workspace import Workspace
from services import Embeddings, Response, configure
from support import KIN, Repository, as_another_user, replace_in

NOTES = {
    "Database": "We store customer orders in PostgreSQL, because they need transactions.",
    "Login": "Users sign in with a one-time link that is sent by email.",
    "Releases": "We ship to production every Tuesday morning.",
    "Pets": "The office dog is called Biscuit and likes long walks.",
}


@pytest.fixture
def filled(repo):
    for title, text in NOTES.items():
        repo.node(f"{title}.md", text)
    return repo


@pytest.fixture
def service(home, monkeypatch):
    with Embeddings() as stand_in:
        stand_in.connect(home, monkeypatch, "openai")
        yield stand_in


def documents(service):
    """What it has embedded of nodes since this was last asked. A question has no title line."""
    texts, service.texts = [text for text in service.texts if "\n" in text], []
    return texts


def test_the_real_model_finds_by_meaning(filled, home):
    question = "how does authentication work?"
    assert filled.json("search", question) == []
    assert "Vectors are off" in filled.kin("embed", "status").out
    outcome = filled.kin("embed")
    assert f"Downloading {DEFAULT_MODEL} (23 MB)" in outcome.err
    assert "Embedded 4 nodes" in outcome.out
    best = filled.json("search", question, "--explain")[0]
    assert (best["title"], best["grounding"]) == ("Login", "grounded")
    assert best["signals"]["meaning"] > 0
    assert filled.json("search", question, "--keywords-only") == []
    assert filled.titles("search", "which canine lives at work?")[0] == "Pets"
    assert all(hit["grounding"] == "ungrounded" for hit in filled.json("search", "the orbit of Neptune's moons"))
    assert filled.kin("ask", "how is the build cache configured?").out == "Not known.\n"
    assert "one-time link" in filled.kin("ask", question).out
    assert filled.process(KIN, "embed").err == ""
    assert "Login" in filled.process(KIN, "search", question).out
    assert os.listdir(home.root / ".cache") == ["kindex"], "no library may keep telemetry"
    filled.node("cn.md", "我们选择了订单数据库")
    filled.kin("embed")
    assert filled.json("search", "如何做红烧肉") == []

    for number in range(4):
        filled.node(f"n{number}.md", f"New {number}")
    assert filled.json("search", question)[0]["grounding"] == "uncalibrated"

    # The model is a setting, and may be a folder.
    folder = shutil.move(next((home.root / ".cache/kindex/models").iterdir()), home.root / "model")
    outcome = filled.kin("search", "orders")
    assert "Database" in outcome.out and "keywords only" in outcome.err
    configure(home, "embedding", model=str(folder))
    assert filled.json("embed")["embedded"] == 9
    assert filled.titles("search", question)[0] == "Login"


def test_a_model_that_is_not_there_turns_nothing_on(filled, home):
    configure(home, "embedding", model=str(home.root))
    assert "holds no model" in filled.kin("embed", status=1).err
    home.write("tokenizer.json", "{}")
    home.write("model.onnx", "rubbish")
    onnx_model.loaded.cache_clear()
    assert "cannot be run" in filled.kin("embed", status=1).err
    assert filled.kin("search", "orders").err == ""


def test_a_missing_extra_names_its_install_command(filled, monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlite_vec", None)
    assert "pip install '.[vectors]'" in filled.kin("embed", status=1).err


def test_nothing_is_sent_until_vectors_are_turned_on(filled, service):
    filled.kin("search", "orders")
    assert filled.json("embed", "plan")["chunks"] == 4
    for action in ("drain", "enqueue", "calibrate"):
        assert "kin embed" in filled.kin("embed", action, status=1).err
    assert service.requests == []


def test_nothing_is_embedded_twice(filled, service, home):
    filled.commit()
    filled.kin("embed")
    assert len(documents(service)) == 4
    filled.git("switch", "-qc", "other")
    filled.node("Pets.md", "A cat now.")
    filled.commit()
    filled.kin("embed")
    assert documents(service) == ["Pets\nA cat now."]

    filled.git("switch", "-q", "main")
    filled.git("worktree", "add", "-q", filled.root.parent / "second", "other")
    shutil.rmtree(home.root / ".kindex/cache")
    filled.kin("edit", "Login", "--add-tags", "auth")
    for place in (filled, Repository(filled.root.parent / "second")):
        assert place.json("embed")["coverage_complete"]
    assert documents(service) == []


def test_an_edit_embeds_only_the_passages_that_it_changed(repo, service):
    file = repo.node("long.md", "".join(f"Paragraph {number}. {'Words and words. ' * 10}\n\n" for number in range(40)))
    repo.kin("embed")
    assert len(documents(service)) == 20
    replace_in(file, "Paragraph 17.", "Paragraph seventeen.")
    repo.kin("embed")
    assert ["seventeen" in text for text in documents(service)] == [True]


def test_a_write_calls_no_model_and_its_node_is_found_by_keyword(filled, service):
    assert "Embedding Pets" in filled.kin("embed", "-v").err
    service.requests.clear()
    filled.add("Invoices are numbered by quarter, like orders.")
    filled.kin("edit", "Pets", "--append", "And a quokka.")
    filled.kin("prime", "--topic", "orders")
    assert service.requests == []
    assert filled.titles("search", "invoices numbered like orders")[0].startswith("Invoices")
    status = filled.json("embed", "status")
    assert (status["nodes"], status["indexed_nodes"], status["queue_pending"]) == (5, 3, 2)
    assert filled.json("embed", "drain", "--max-jobs", "1")["pending"] == 1
    assert filled.json("embed", "drain", "--time-budget", "0")["embedded"] == 0
    assert filled.json("embed", "drain")["coverage_complete"]


def test_a_run_that_fails_keeps_its_work_and_goes_on(repo, service, home):
    configure(home, "embedding", model="small", max_retries=0)
    for number in range(100):
        repo.node(f"n{number}.md", f"Note {number}.")
    answer = service.answer

    def failing(path, body):
        if len(service.texts) > 40:
            raise Response(500)
        return answer(path, body)

    service.answer = failing
    assert "next run goes on" in repo.kin("embed", status=1).err
    assert 0 < repo.json("embed", "status")["indexed_nodes"] < 100
    outcome = repo.kin("search", "note 7")
    assert "n7" in outcome.out and "keywords only" in outcome.err
    service.answer = answer
    assert repo.json("embed")["coverage_complete"]
    assert len(documents(service)) == 100


def test_a_selection_sends_only_itself(filled, notes, service):
    os.utime(notes.write("diary.md", "Private."), (0, 0))
    filled.node("Tagged.md", "---\ntags: ops\n---\nOn call.")
    assert filled.json("embed", "plan", "--target", filled.root)["nodes"] == 5
    assert filled.json("embed", "plan", "--kin", filled.root / ".kin/config", "--limit", "2")["nodes"] == 2
    assert filled.json("embed", "plan", "--since", "yesterday")["estimated_cost_usd"] > 0
    filled.kin("embed", "reindex", "--tags", "ops")
    filled.kin("embed", "drain")
    assert documents(service) == ["Tagged\nOn call."]
    assert filled.json("embed", "enqueue", "--stale", "--tags", "ops")["enqueued"] == 0
    assert filled.json("embed", "enqueue", "--target", filled.root, "--max-queue", "3")["enqueued"] == 3
    filled.kin("embed", "reindex", "--tags", "ops", "--enqueue")
    filled.kin("embed", "drain")
    sent = documents(service)
    assert "Tagged\nOn call." in sent and len(sent) in (3, 4) and not any("Private" in text for text in sent)


@pytest.mark.parametrize("provider", ["voyage", "gemini"])
def test_other_services_and_large_stores(repo, service, home, monkeypatch, provider):
    service.connect(home, monkeypatch, provider)
    for number in range(320):
        repo.node(f"n{number}.md", f"Word{number} filler.")
    repo.node("long.md", "---\ntype: decision\n---\n" + "Zebras graze here. " * 2000)
    assert repo.json("embed")["coverage_complete"]
    for query in ("zebras graze", "zebras type:decision"):
        best = repo.json("search", query, "--explain")[0]
        assert best["title"] == "long" and best["signals"]["meaning"] > 0


def test_calibration_is_versioned_and_noticed_when_stale(filled, service):
    assert filled.json("embed", "calibrate", "--show") == {"status": "uncalibrated", "record": None}
    filled.kin("embed")
    first = filled.json("embed", "calibrate", "--show")["record"]
    second = filled.json("embed", "calibrate", "--percentile", "50")["record"]
    assert (first["version"], second["version"], first["embedding_count"]) == (1, 2, 4)
    assert second["floor"] < first["floor"]
    stray = "volcanic orders monks brew beer"
    filled.kin("embed", "calibrate")
    assert filled.json("search", stray)[0]["grounding"] == "ungrounded"
    for number in range(4):
        filled.node(f"n{number}.md", f"New {number}")
    assert filled.json("embed", "calibrate", "--show")["status"] == "stale"
    assert filled.json("search", stray)[0]["grounding"] == "ungrounded"
    assert filled.json("embed", "drain")["calibration"] == "calibrated"


def test_corrupt_vectors_never_stop_a_search_and_clear_turns_them_off(filled, service, home):
    filled.kin("embed")
    file = next((home.root / ".kindex/vectors").glob("*.db"))
    file.write_bytes(file.read_bytes()[:4096] + b"x" * 50_000)
    outcome = filled.kin("search", "orders")
    assert "Database" in outcome.out and "kin embed" in outcome.err
    assert filled.json("embed")["embedded"] == 4
    filled.kin("embed", "clear")
    service.requests.clear()
    assert filled.kin("search", "orders").err == "" and service.requests == []


def write_reranker(place, liked):
    """A real ONNX model, whose odds are how often a pair holds one word."""
    vocabulary = tokenizers.models.WordLevel({"?": 0, liked: 1}, unk_token="?")
    tokenizer = tokenizers.Tokenizer(vocabulary)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    place.write("reranker/tokenizer.json", tokenizer.to_str())
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 11]>
        count (int64[1, N] input_ids) => (float[1, 1] logits) {
            ones = Cast<to = 1>(input_ids)
            logits = ReduceSum<axes = [1]>(ones)
        }""")
    return place.write("reranker/model.onnx", model.SerializeToString()).parent


def test_a_reranker_reorders_the_best_hits_and_no_project_can_choose_one(repo, service, home):
    repo.node("a.md", "Retry retry retry.")
    repo.node("b.md", "Retry, " + "gold " * 60)
    repo.kin("embed")
    folder = write_reranker(home, "gold")
    assert "--global" in repo.kin("config", "set", "ranking.reranker", folder, status=None).err
    assert repo.titles("search", "retry") == ["a", "b"]
    configure(home, "ranking", reranker="/absent")
    assert "no reranker" in repo.kin("search", "retry").err
    configure(home, "ranking", reranker=str(folder))
    assert repo.titles("search", "retry") == ["b", "a"]


def test_what_cannot_be_kept_or_is_being_done_is_refused(filled, service, home):
    filled.kin("embed")
    with runs.alone(Workspace()):
        for action in ("run", "drain", "clear"):
            assert "is running" in filled.process(KIN, "embed", action, status=1).err
    filled.node("new.md", "New.")
    filled.process("chmod", "-R", "a-w", home.root / ".kindex/vectors")
    assert "cannot write" in filled.process(*as_another_user([KIN, "embed"]), status=1).err
    assert filled.process(*as_another_user([KIN, "search", "orders"])).err == ""


def test_a_model_that_changes_its_size_does_not_stop_a_search(filled, service):
    filled.kin("embed")
    service.planned.append(Response(200, {"data": [{"index": 0, "embedding": [1.0] * 32}]}))
    outcome = filled.kin("search", "orders")
    assert "Database" in outcome.out and "32 dimensions" in outcome.err
