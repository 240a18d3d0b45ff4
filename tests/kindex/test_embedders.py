import math
import sys

import pytest

from kindex.models.embedders import remote_embedder
from kindex.models.endpoint import Endpoint
from kindex.models.errors import CapReached
from kindex.workspace import Workspace
from services import KEY, Embeddings, Response, configure, tokens, vector
from vault.errors import KinError

MODELS = [
    ("voyage", "voyage-context-4"),
    ("voyage", "voyage-4-large"),
    ("openai", "text-embedding-3-small"),
    ("openai", "bge-small"),
    ("gemini", "gemini-embedding-001"),
    ("gemini", "gemini-embedding-2"),
]


@pytest.fixture
def server():
    with Embeddings() as running:
        yield running


@pytest.fixture
def embedder(server, home, monkeypatch):
    workspace = Workspace()

    def make(provider, **settings):
        server.connect(home, monkeypatch, provider, **settings)
        workspace.forget()
        return remote_embedder(workspace)

    with workspace.session():
        yield make


def unit(values):
    return pytest.approx([value / math.hypot(*values) for value in values], abs=1e-6)


@pytest.mark.parametrize(("provider", "model"), MODELS)
def test_much_work_stays_within_the_limits_and_in_order(embedder, server, provider, model):
    documents = [[f"note {number}", f"part two of {number}"] for number in range(1030)]
    documents += [[f"{number} " + "漢字" * 995 for number in range(80)], ["last"]]
    vectors = embedder(provider, model=model, dimensions=8).embed_documents(documents)
    assert [len(found) for found in vectors] == [len(document) for document in documents]
    passages = [passage for document in documents for passage in document]
    assert all(sent.endswith(passage) for sent, passage in zip(server.texts, passages, strict=True))
    found = [list(one) for document in vectors for one in document]
    assert found[::37] == [unit(vector(text, 8)) for text in server.texts[::37]]
    assert len(server.requests) > 1


@pytest.mark.parametrize(("provider", "model"), MODELS)
def test_a_query_of_any_size_fits(embedder, server, provider, model):
    model = embedder(provider, model=model)
    assert list(model.embed_query("where do orders live")) == unit(vector(server.texts[0]))
    assert "query" in str(server.requests[0].body).lower() or provider == "openai"
    for query in ("漢" * 21_000, "word " * 13_000, " "):
        assert len(model.embed_query(query)) == 64


def test_voyage_reads_a_documents_passages_together(embedder, server):
    documents = [["a", "b", "c"], ["d"]]
    grouped, single = embedder("voyage", max_group_chunks=2), embedder("voyage", strategy="single")
    grouped.embed_documents(documents)
    single.embed_documents(documents)
    assert [request.body["inputs"] for request in server.requests] == [
        [["a", "b"], ["c"], ["d"]],
        [["a"], ["b"], ["c"], ["d"]],
    ]
    assert (grouped.is_contextual, single.is_contextual) == (True, False)
    assert not embedder("voyage", model="voyage-4", strategy="contextual").is_contextual
    assert len({grouped.key, single.key, embedder("voyage", model="voyage-context-4", dimensions=256).key}) == 3


def test_making_one_needs_no_key_and_no_http_library(home, monkeypatch):
    monkeypatch.delenv("VOYAGE_API_KEY", raising=False)
    configure(home, "embedding", provider="voyage")
    program = (
        "import sys; from kindex.workspace import Workspace; from kindex.models.embedders import remote_embedder\n"
        "it = remote_embedder(Workspace()); print(it.key, it.cost_of(10**6), 'httpx2' in sys.modules)"
    )
    assert home.process(sys.executable, "-c", program).out == "voyage:voyage-context-4:groups-of-20 0.12 False\n"


def test_a_mongodb_key_goes_to_mongodb(monkeypatch):
    for key, host in (("al-123", "ai.mongodb.com"), ("pa-123", "api.voyageai.com")):
        monkeypatch.setenv("VOYAGE_API_KEY", key)
        assert Endpoint(Workspace().config, "embedding", "voyage").host == host


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ([{"index": 0, "embedding": [1, 2]}], "1 vectors for 2 texts"),
        ([{"index": 0, "embedding": [1, 2]}] * 2, "cannot read"),
        ([{"embedding": [1, 2]}, {"embedding": [1, 2, 3]}], "3 dimensions in place of 2"),
        ([{"embedding": [1, 2]}, {"embedding": [1, math.nan]}], "cannot read"),
        ([{"embedding": [1, 2]}, {"embedding": "AAAA"}], "cannot read"),
        (None, "cannot read"),
    ],
)
def test_a_wrong_reply_is_refused(embedder, server, data, complaint):
    server.planned.append(Response(200, {"data": data}))
    with pytest.raises(KinError, match=complaint):
        embedder("openai").embed_documents([["a", "b"]])


def test_a_query_is_tried_twice_at_most_and_never_waits_long(embedder, server):
    model = embedder("openai")
    server.planned += [Response(503, headers={"retry-after": "0.01"})] * 2
    server.planned += [Response(429, headers={"retry-after": "30"})]
    for complaint, requests in (("503", 2), ("30 seconds", 3)):
        with pytest.raises(KinError, match=complaint):
            model.embed_query("orders")
        assert len(server.requests) == requests


def test_embedding_is_counted_and_capped(embedder, server, home):
    passage = "orders live in postgres " * 80
    embedder("voyage").embed_documents([[passage]])
    assert home.json("budget")["today"]["spent"] == pytest.approx(tokens(passage) * 0.12e-6)
    configure(home, "budget", daily=0.0001)
    with pytest.raises(CapReached, match=r"budget\.daily") as refusal:
        embedder("voyage").embed_documents([[passage]])
    assert len(server.requests) == 1 and KEY not in str(refusal.value)


def test_a_cloud_model_behind_ollama_gets_no_text(embedder, server):
    server.ollama = {"details": {}, "remote_host": "https://ollama.example"}
    with pytest.raises(KinError, match=r"embedding\.allow_cloud"):
        embedder("openai", model="innocent").embed_documents([["a secret"]])
    assert not server.requests
