"""One prompt and its reply, in each API's form."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from kindex.extras import needing
from kindex.models.prices import most_tokens
from kindex.models.service import Service
from kindex.state.spend import Usage

if TYPE_CHECKING:
    from anthropic.types import TextBlockParam

# What an API adds around the texts.
_FRAMING_TOKENS = 50
# Ollama loads a model again whenever its window changes, so that grows in large steps.
_WINDOW_STEP = 8192


class Prompt(NamedTuple):
    instructions: str
    request: str
    max_tokens: int
    # What comes before the request and may be the same next time, the most lasting first. Four at most.
    reusable: Sequence[str] = ()

    def most_tokens(self) -> int:
        return sum(map(most_tokens, (self.instructions, *self.reusable, self.request))) + _FRAMING_TOKENS


class Said(NamedTuple):
    text: str
    is_cut_short: bool


def load_anthropic() -> None:
    with needing("llm", "Calling Anthropic's models"):
        import anthropic  # noqa: F401


def by_anthropic(service: Service, prompt: Prompt, seconds: float, cache: bool) -> tuple[Said, Usage | None]:
    import anthropic

    endpoint = service.endpoint
    blocks: list[TextBlockParam] = [{"type": "text", "text": text} for text in prompt.reusable if text]
    for block in blocks if cache else []:
        block["cache_control"] = {"type": "ephemeral"}
    http = endpoint.http_client(seconds)
    # Without a key of ours the SDK would look for others. Its own retries would escape the caps.
    sdk = anthropic.Anthropic(
        api_key=endpoint.key or "none", base_url=endpoint.url.removesuffix("/v1"), max_retries=0, http_client=http
    )
    with sdk, endpoint.reading():
        try:
            message = sdk.messages.create(
                model=service.model,
                max_tokens=prompt.max_tokens,
                system=prompt.instructions,
                messages=[{"role": "user", "content": [*blocks, {"type": "text", "text": prompt.request}]}],
                timeout=http.timeout,
            )
        except anthropic.APIStatusError as error:
            raise endpoint.refused(error.response) from None
        except anthropic.APIError as error:
            raise endpoint.broken(error.__cause__) from None
        text = "".join(block.text for block in message.content if block.type == "text")
        fields = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        usage = Usage(*(int(getattr(message.usage, field, 0) or 0) for field in fields))
        return Said(text, message.stop_reason == "max_tokens"), usage


def by_openai(service: Service, prompt: Prompt, seconds: float) -> tuple[Said, Usage | None]:
    endpoint = service.endpoint
    # OpenAI's reasoning models refuse the older name, and many other servers know only that.
    is_openai = endpoint.is_home or service.model.startswith(("gpt-5", "gpt-6", "o1", "o3", "o4"))
    limit = {"max_completion_tokens" if is_openai else "max_tokens": prompt.max_tokens}
    body = {"model": service.model, "messages": _messages(prompt), **limit}
    reply = endpoint.post(f"{endpoint.url}/chat/completions", body, seconds)
    with endpoint.reading():
        choice, counts = reply["choices"][0], reply.get("usage") or {}
        cached = int((counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
        usage = Usage(int(counts.get("prompt_tokens", 0)) - cached, int(counts.get("completion_tokens", 0)), 0, cached)
        return Said(_spoken(choice["message"]["content"]), choice.get("finish_reason") == "length"), usage


def by_ollama(service: Service, prompt: Prompt, seconds: float) -> tuple[Said, Usage | None]:
    """Its OpenAI form cannot widen the window, and silently drops what does not fit the default 4,096 tokens."""
    window = -(-(prompt.most_tokens() + prompt.max_tokens) // _WINDOW_STEP) * _WINDOW_STEP
    options = {"num_ctx": window, "num_predict": prompt.max_tokens}
    body = {"model": service.model, "messages": _messages(prompt), "stream": False, "options": options}
    reply = service.endpoint.post(f"{service.ollama_url}/chat", body, seconds)
    with service.endpoint.reading():
        usage = Usage(int(reply.get("prompt_eval_count", 0)), int(reply.get("eval_count", 0)))
        return Said(_spoken(reply["message"]["content"]), reply.get("done_reason") == "length"), usage


def _messages(prompt: Prompt) -> list[dict[str, str]]:
    """These servers reuse a repeated prefix unasked."""
    request = "\n\n".join(filter(None, (*prompt.reusable, prompt.request)))
    return [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": request}]


def _spoken(content: str | None) -> str:
    """Without the reasoning that open models put first."""
    text = (content or "").strip()
    return text.partition("</think>")[2] if text.startswith("<think>") else text
