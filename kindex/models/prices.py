"""List prices, in US dollars for a million tokens, as of January 2027."""

import re
from typing import NamedTuple

from kindex.search.budget import tokens_in
from kindex.state.spend import Usage

# For the prompt cache that lasts five minutes.
_CACHE_WRITE = 1.25


class Price(NamedTuple):
    input: float
    output: float = 0
    # What a token from the prompt cache costs, as a share of `input`.
    cache_read: float = 1
    # Anthropic caches no shorter prefix than this many tokens.
    shortest_cached: int = 1024

    def of(self, usage: Usage) -> float:
        cached = usage.cache_write_tokens * _CACHE_WRITE + usage.cache_read_tokens * self.cache_read
        return ((usage.input_tokens + cached) * self.input + usage.output_tokens * self.output) / 1e6


FREE = Price(0)
# For a model that is not listed: as much as the dearest that is.
CAUTIOUS = {"llm": Price(15, 75), "embedding": Price(0.2)}

_LISTED = {
    "claude-fable-5-1": Price(10, 50, 0.025, 512),
    "claude-fable-5": Price(10, 50, 0.1, 512),
    "claude-opus-5-5": Price(4, 20, 0.05, 512),
    "claude-opus-5": Price(5, 25, 0.1, 512),
    "claude-opus-4-8": Price(5, 25, 0.1),
    "claude-opus-4-7": Price(5, 25, 0.1, 2048),
    "claude-opus-4-6": Price(5, 25, 0.1, 4096),
    "claude-opus-4-5": Price(5, 25, 0.1, 4096),
    "claude-opus-4-1": Price(15, 75, 0.1),
    "claude-sonnet-5-5": Price(2, 10, 0.1, 512),  # Sources differ on its cache reads. This is the higher figure.
    "claude-sonnet-5": Price(2, 10, 0.1),
    "claude-sonnet-4-6": Price(3, 15, 0.1),
    "claude-sonnet-4-5": Price(3, 15, 0.1),
    "claude-haiku-5-5": Price(0.1, 0.5, 0.1, 512),  # For prompts of up to 100,000 tokens.
    "claude-haiku-4-5": Price(1, 5, 0.1, 4096),
    "gpt-5.4": Price(2.5, 15, 0.1),
    "gpt-5.4-mini": Price(0.75, 4.5, 0.1),
    "gpt-5.2": Price(1.75, 14, 0.1),
    "gpt-5.1": Price(1.25, 10, 0.1),
    "gpt-5": Price(1.25, 10, 0.1),
    "gpt-5-mini": Price(0.25, 2, 0.1),
    "gpt-4.1": Price(2, 8, 0.25),
    "gpt-4o": Price(2.5, 10, 0.5),
    "gpt-4o-mini": Price(0.15, 0.6, 0.5),
    "voyage-context-4": Price(0.12),
    "voyage-context-3": Price(0.18),
    "voyage-4-large": Price(0.12),
    "voyage-4": Price(0.06),
    "voyage-4-lite": Price(0.02),
    "voyage-3-large": Price(0.18),
    "voyage-3.5": Price(0.06),
    "voyage-3.5-lite": Price(0.02),
    "voyage-code-3": Price(0.18),
    "text-embedding-3-large": Price(0.13),
    "text-embedding-3-small": Price(0.02),
    "gemini-embedding-001": Price(0.15),
    "gemini-embedding-2": Price(0.2),
}


def listed_price(model: str) -> Price | None:
    """A gateway's prefix and a snapshot's date make no difference. Any other ending may: `gpt-5-pro` is not `gpt-5`."""
    return _LISTED.get(re.sub(r"-(\d{8}|\d{4}-\d\d-\d\d|latest|preview)$", "", model.lower().rpartition("/")[2]))


def most_tokens(text: str) -> int:
    """For caps and limits, so it allows for what tokenizes worst: digests, base64 and rare scripts."""
    return min(len(text.encode()), 2 * tokens_in(text))
