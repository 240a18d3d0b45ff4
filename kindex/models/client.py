"""The one client through which every feature calls a language model."""

from typing import NamedTuple

from kindex.models import chat
from kindex.models.chat import Prompt, Said
from kindex.models.errors import CallFailed
from kindex.models.prices import FREE, listed_price
from kindex.models.service import Purpose, Service
from kindex.state.spend import Usage
from kindex.workspace import Workspace
from vault.errors import KinError


class Reply(NamedTuple):
    text: str
    is_cut_short: bool
    model: str
    cost: float


def complete(workspace: Workspace, prompt: Prompt, purpose: Purpose) -> Reply:
    """Any failure is a KinError, and a cap that has no room for the call is a CapReached."""
    if not workspace.config["llm.enabled"]:
        raise KinError("No model is turned on.", "`kin config set --global llm.enabled true` allows calls to one.")
    service = _service(workspace)
    is_anthropic = service.endpoint.provider == "anthropic"
    cache = is_anthropic and workspace.config["llm.cache_control"] and any(prompt.reusable)
    if is_anthropic:
        service.endpoint.require_key()  # The SDK takes seconds to load.
        chat.load_anthropic()

    def send(seconds: float) -> tuple[Said, Usage | None]:
        if is_anthropic:
            return chat.by_anthropic(service, prompt, seconds, cache)
        return (chat.by_ollama if service.ollama_url else chat.by_openai)(service, prompt, seconds)

    tokens = prompt.most_tokens()
    worst = Usage(0 if cache else tokens, prompt.max_tokens, cache_write_tokens=tokens if cache else 0)
    said, cost = service.call(send, worst, purpose)
    # JSON can hold half of a surrogate pair, and no terminal can.
    if not (text := said.text.encode(errors="replace").decode().strip()):
        hint = "It ran out of tokens first: raise 'llm.max_output_tokens'." if said.is_cut_short else ""
        raise CallFailed(f"{service.model} gave no answer.", hint)
    return Reply(text, said.is_cut_short, service.model, cost)


def worst_cost(workspace: Workspace, prompt: Prompt) -> float:
    """Of a prompt that has nothing to cache. It calls nothing, so no model need be turned on."""
    return _service(workspace).price.of(Usage(prompt.most_tokens(), prompt.max_tokens))


def shortest_cached(workspace: Workspace) -> int:
    """How many tokens a prefix needs for the model's prompt cache to take it."""
    config = workspace.config
    is_cached = config["llm.cache_control"] and config["llm.provider"].lower() == "anthropic"
    price = listed_price(config["llm.model"]) if is_cached else None
    return (price or FREE).shortest_cached


def _service(workspace: Workspace) -> Service:
    config = workspace.config
    provider = config["llm.provider"].lower()
    if provider not in ("anthropic", "openai"):
        raise KinError(
            f"'llm.provider' cannot be '{provider[:60]}'.",
            "Use anthropic, or openai with 'llm.base_url' for any compatible server, Ollama among them.",
        )
    if provider == "openai" and "llm.model" not in config.values:
        raise KinError("The openai provider has no default model.", "Run `kin config set --global llm.model NAME`.")
    return Service(workspace, "llm", provider, config["llm.model"])
