"""Each embedding service's limits, requests and replies."""

from collections.abc import Callable
from typing import Any, NamedTuple

from kindex.models.service import Service


class Limits(NamedTuple):
    """What one request may hold."""

    texts: int
    tokens: int
    tokens_each: int
    # A text of this many characters fits, whatever its estimate.
    characters_each: int = 0


class Request(NamedTuple):
    # The passages of a group are read together, where the model can do that.
    groups: list[list[str]]
    is_query: bool
    dimensions: int

    @property
    def texts(self) -> list[str]:
        return [text for group in self.groups for text in group]


class Api(NamedTuple):
    limits: Limits
    # The path and body of a request.
    write: Callable[[str, Request], tuple[str, dict[str, Any]]]
    # A reply's vectors, in the order of the request's texts.
    read: Callable[[Any], list[Any]]


def is_contextual_model(service: Service) -> bool:
    return service.endpoint.provider == "voyage" and service.model.startswith("voyage-context-")


def api_of(service: Service) -> Api:
    model, provider = service.model, service.endpoint.provider
    if is_contextual_model(service):
        return Api(Limits(1000, 32_000, 8000), _write_contextual, _read_contextual)
    if provider == "voyage":
        tokens = 320_000 if model in ("voyage-4", "voyage-3.5") or model.endswith("-lite") else 120_000
        return Api(Limits(1000, tokens, 8000), _write_voyage, _read_data)
    if provider == "gemini":
        each = 8192 if _is_gemini_2(model) else 2048
        # Its vocabulary has a token for nearly every character. The margin is for what we put before a text.
        return Api(Limits(100, 100 * each, each - 32, each - 32), _write_gemini, _read_gemini)
    # Other servers state no limits. Hugging Face's takes 32 texts.
    texts = 2048 if service.endpoint.is_home or model.startswith("text-embedding-3") else 32
    return Api(Limits(texts, 300_000, 8192), _write_openai, _read_data)


def _write_openai(model: str, request: Request) -> tuple[str, dict[str, Any]]:
    return "embeddings", {"model": model, "input": request.texts, **_size("dimensions", request)}


def _write_voyage(model: str, request: Request) -> tuple[str, dict[str, Any]]:
    return "embeddings", {"input": request.texts, **_voyage_options(model, request)}


def _write_contextual(model: str, request: Request) -> tuple[str, dict[str, Any]]:
    return "contextualizedembeddings", {"inputs": request.groups, **_voyage_options(model, request)}


def _voyage_options(model: str, request: Request) -> dict[str, Any]:
    kind = "query" if request.is_query else "document"
    return {"model": model, "input_type": kind, **_size("output_dimension", request)}


def _write_gemini(model: str, request: Request) -> tuple[str, dict[str, Any]]:
    name = "models/" + model.removeprefix("models/")
    options: dict[str, Any] = {"model": name, **_size("outputDimensionality", request)}
    opening = ""
    if _is_gemini_2(model):  # It takes its task in the text.
        opening = "task: search result | query: " if request.is_query else "title: none | text: "
    else:
        options["taskType"] = "RETRIEVAL_QUERY" if request.is_query else "RETRIEVAL_DOCUMENT"
    requests = [{**options, "content": {"parts": [{"text": opening + text}]}} for text in request.texts]
    return f"{name}:batchEmbedContents", {"requests": requests}


def _is_gemini_2(model: str) -> bool:
    return "gemini-embedding-2" in model


def _size(name: str, request: Request) -> dict[str, int]:
    return {name: request.dimensions} if request.dimensions else {}


def _read_data(reply: Any) -> list[Any]:
    return [item["embedding"] for item in _in_order(reply["data"])]


def _read_contextual(reply: Any) -> list[Any]:
    return [vector for group in _in_order(reply["data"]) for vector in _read_data(group)]


def _read_gemini(reply: Any) -> list[Any]:
    return [item["values"] for item in reply["embeddings"]]


def _in_order(items: list[Any]) -> list[Any]:
    by_index = {item.get("index", place): item for place, item in enumerate(items)}
    return [by_index[index] for index in range(len(items))]
