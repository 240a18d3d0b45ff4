"""Vectors from Voyage, OpenAI or a compatible server, and Gemini."""

import math
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Protocol

from kindex.models.embedding_apis import Limits, Request, api_of, is_contextual_model
from kindex.models.errors import CallFailed
from kindex.models.prices import most_tokens
from kindex.models.service import Patience, Purpose, Service
from kindex.state.spend import Usage
from kindex.workspace import Workspace
from vault.errors import KinError

DEFAULT_MODELS = {"voyage": "voyage-context-4", "openai": "text-embedding-3-small", "gemini": "gemini-embedding-001"}

# Someone is waiting for a search.
_FOR_A_QUERY = Patience(seconds=5, retries=1, longest_wait=1)
# What a service adds to each text: an instruction, and marks for its ends.
_FRAMING_TOKENS = 16
_TYPICAL_PASSAGE_TOKENS = 500


class Embedder(Protocol):
    # Vectors with the same key can be compared.
    key: str
    # Whether a passage's vector depends on the rest of its document.
    is_contextual: bool
    # A good number of passages to hand over in one call.
    batch_passages: int

    def embed_documents(self, documents: list[list[str]]) -> list[list[Sequence[float]]]:
        """One vector for each passage of each document."""

    def embed_query(self, query: str) -> Sequence[float]: ...

    def cost_of(self, tokens: int) -> float:
        """In US dollars."""


def remote_embedder(workspace: Workspace) -> Embedder:
    """It needs neither the key nor the network until it embeds. Its vectors have length 1."""
    provider = workspace.config["embedding.provider"].lower()
    if provider not in DEFAULT_MODELS:
        raise KinError(
            f"'embedding.provider' cannot be '{provider[:60]}'.",
            "Use local, voyage, gemini, or openai, which with 'embedding.base_url' is any compatible server.",
        )
    model = workspace.config["embedding.model"] or DEFAULT_MODELS[provider]
    return _Remote(Service(workspace, "embedding", provider, model))


class _Remote:
    def __init__(self, service: Service) -> None:
        config, endpoint = service.workspace.config, service.endpoint
        self._service = service
        self._api = api_of(service)
        self._asked_dimensions: int = config["embedding.dimensions"]
        self._dimensions = self._asked_dimensions
        strategy = config["embedding.strategy"].lower()
        if strategy not in ("", "auto", "contextual", "single"):
            raise KinError(f"'embedding.strategy' cannot be '{strategy[:60]}'.", "Use auto, contextual or single.")
        if self._dimensions < 0 or config["embedding.max_group_chunks"] < 1:
            raise KinError("'embedding.dimensions' must be from 0 up, and 'embedding.max_group_chunks' from 1 up.")
        self.is_contextual = is_contextual_model(service) and strategy != "single"
        self._group_size: int = config["embedding.max_group_chunks"] if self.is_contextual else 1
        limits = self._api.limits
        self.batch_passages = min(limits.texts, limits.tokens // _TYPICAL_PASSAGE_TOKENS, 256)
        self.key = f"{endpoint.provider}:{service.model}"
        self.key += f":{self._dimensions}d" * bool(self._dimensions)
        self.key += f":groups-of-{self._group_size}" * self.is_contextual
        # Two servers may give one name to different models.
        self.key += "" if endpoint.is_home else f"@{endpoint.url.partition('://')[2]}"

    def cost_of(self, tokens: int) -> float:
        return self._service.price.of(Usage(tokens))

    def embed_query(self, query: str) -> Sequence[float]:
        patience = _FOR_A_QUERY._replace(seconds=min(_FOR_A_QUERY.seconds, self._service.patience.seconds))
        request = Request([[_fitted(query, self._api.limits)]], True, self._asked_dimensions)
        return self._embed(request, Purpose("search"), patience)[0]

    def embed_documents(self, documents: list[list[str]]) -> list[list[Sequence[float]]]:
        limits = self._api.limits
        # A document is cut by itself, so that its vectors do not depend on what it is sent with.
        groups = [
            [text for (text,) in run]
            for document in documents
            for run in _runs([[_fitted(text, limits)] for text in document], self._group_size, limits.tokens)
        ]
        vectors = (
            vector
            for batch in _runs(groups, limits.texts, limits.tokens)
            for vector in self._embed(Request(batch, False, self._asked_dimensions), Purpose("embed"))
        )
        return [list(islice(vectors, len(document))) for document in documents]

    def _embed(self, request: Request, purpose: Purpose, patience: Patience | None = None) -> list[Sequence[float]]:
        endpoint = self._service.endpoint
        path, body = self._api.write(self._service.model, request)

        def send(seconds: float) -> tuple[list[Sequence[float]], Usage | None]:
            reply = endpoint.post(f"{endpoint.url}/{path}", body, seconds)
            with endpoint.reading():
                told = (reply.get("usage") or {}).get("total_tokens")
                told = told or (reply.get("usageMetadata") or {}).get("promptTokenCount")
                return [_of_unit_length(vector) for vector in self._api.read(reply)], Usage(int(told or 0))

        vectors, _ = self._service.call(send, Usage(_tokens(request.texts)), purpose, patience)
        if len(vectors) != len(request.texts):
            cause = f"{endpoint.host} sent {len(vectors)} vectors for {len(request.texts)} texts."
            raise CallFailed(cause, "Check 'embedding.model' and 'embedding.base_url'.")
        self._dimensions = self._dimensions or len(vectors[0])
        if odd := {len(vector) for vector in vectors} - {self._dimensions}:
            cause = f"{endpoint.host} sent vectors of {min(odd)} dimensions in place of {self._dimensions}."
            raise CallFailed(cause, "Check 'embedding.model' and 'embedding.dimensions'.")
        return vectors


def _tokens(texts: list[str]) -> int:
    return sum(most_tokens(text) + _FRAMING_TOKENS for text in texts)


def _runs(groups: list[list[str]], most_texts: int, tokens: int) -> Iterator[list[list[str]]]:
    """Neighbouring groups, as many at a time as both limits allow."""
    run: list[list[str]] = []
    texts = used = 0
    for group in groups:
        size = _tokens(group)
        if run and (texts + len(group) > most_texts or used + size > tokens):
            yield run
            run, texts, used = [], 0, 0
        run.append(group)
        texts, used = texts + len(group), used + size
    if run:
        yield run


def _fitted(text: str, limits: Limits) -> str:
    """As much of its start as the model reads. Some services refuse a blank text."""
    if len(text.encode()) > limits.tokens_each:
        fitting = bisect_right(range(1, len(text) + 1), limits.tokens_each, key=lambda end: most_tokens(text[:end]))
        text = text[: max(fitting, limits.characters_each)]
    return text if text.strip() else "."


def _of_unit_length(values: Any) -> Sequence[float]:
    """Gemini's shortened vectors, and some servers' whole ones, come in any length."""
    length = math.hypot(*values)
    if not 0 < length < math.inf:
        raise ValueError(length)
    return array("f", [value / length for value in values])
