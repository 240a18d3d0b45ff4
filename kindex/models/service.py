"""One model at one endpoint. Every call goes through here, for its caps, its retries and its record."""

import contextlib
import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from kindex.models import caps
from kindex.models.endpoint import Endpoint, Section
from kindex.models.errors import CallFailed
from kindex.models.prices import CAUTIOUS, FREE, Price, listed_price
from kindex.state import spend
from kindex.state.spend import Cap, Usage
from kindex.workspace import Workspace
from vault.errors import KinError

_FIRST_WAIT = 0.5
_LONGEST_WAIT = 60
_PROBE_SECONDS = 5


class Patience(NamedTuple):
    seconds: float
    retries: int
    longest_wait: float


class Purpose(NamedTuple):
    """What a call is recorded under, and the caps that hold for it beside the daily, weekly and monthly ones."""

    feature: str
    conversation: str = ""
    caps: Sequence[Cap] = ()


class Service:
    def __init__(self, workspace: Workspace, section: Section, provider: str, model: str) -> None:
        config = workspace.config
        self.workspace = workspace
        self.section = section
        self.model = model
        self.endpoint = Endpoint(config, section, provider)
        self.patience = Patience(config[f"{section}.timeout_seconds"], config[f"{section}.max_retries"], _LONGEST_WAIT)
        if not 0 < self.patience.seconds <= 86_400:
            raise KinError(f"'{section}.timeout_seconds' must be above 0, and a day at most.")
        self._must_stay_here = self.endpoint.is_loopback and not config[f"{section}.allow_cloud"]
        self._stated = {
            side: amount
            for side in (("input", "output") if section == "llm" else ("input",))
            if 0 <= (amount := config[f"{section}.{side}_price"]) < float("inf")
        }

    @property
    def price(self) -> Price:
        return (self._known_price or CAUTIOUS[self.section])._replace(**self._stated)

    @property
    def _known_price(self) -> Price | None:
        # A server on this machine that takes a key, or serves a listed model, is likely a gateway to a paid one.
        return listed_price(self.model) or (FREE if self._must_stay_here and not self.endpoint.key else None)

    @cached_property
    def ollama_url(self) -> str:
        """The address of Ollama's own API, if that is what serves here. Raises if it would send the text on."""
        if not self._must_stay_here or self.endpoint.provider not in ("openai", "anthropic"):
            return ""
        url = self.endpoint.url.removesuffix("/v1") + "/api"
        facts = {}
        is_remote = bool(re.search(r"(?i):(.*-)?cloud$", self.model))
        if not is_remote:
            response = self.endpoint.exchange(f"{url}/show", {"model": self.model}, _PROBE_SECONDS)
            with contextlib.suppress(ValueError, TypeError):
                facts = dict(response.json()) if response.is_success else {}
        if is_remote or facts.get("remote_host") or facts.get("remote_model"):
            raise KinError(
                f"{self.endpoint.host} would send your notes on to a cloud service that runs {self.model}.",
                f"Choose a local model, or allow that with `kin config set --global {self.section}.allow_cloud true`.",
            )
        return url if "details" in facts else ""

    def call[T](
        self,
        send: Callable[[float], tuple[T, Usage | None]],
        worst: Usage,
        purpose: Purpose,
        patience: Patience | None = None,
    ) -> tuple[T, float]:
        """What `send` returns, and what that cost. It takes a time-out, and gives the usage if the service told it."""
        patience = patience or self.patience
        self.endpoint.require_key()
        _ = self.ollama_url  # Before any text leaves.
        if not self._known_price and not self._stated:
            self.workspace.notify(
                f"kin knows no price for {self.model}, and counts a high one. State it in '{self.section}.input_price'"
                + (" and 'llm.output_price'." if self.section == "llm" else ".")
            )
        retries = 0
        while True:
            try:
                return self._once(lambda: send(patience.seconds), worst, purpose)
            except CallFailed as failure:
                if not failure.is_passing or retries >= patience.retries or failure.wait > patience.longest_wait:
                    raise
                time.sleep(failure.wait or _backoff(retries, patience.longest_wait))
                retries += 1

    def _once[T](self, send: Callable[[], tuple[T, Usage | None]], worst: Usage, purpose: Purpose) -> tuple[T, float]:
        """Unless the outcome is known, as after a time-out or a crash, the worst case stays on record."""
        price = self.price
        if not (cost := price.of(worst)):
            return send()[0], 0
        entry = caps.reserve(self.workspace, purpose.feature, purpose.conversation, self.model, cost, purpose.caps)
        try:
            result, usage = send()
        except CallFailed as failure:
            if not failure.may_be_billed:
                spend.cancel(self.workspace.state, entry)
            raise
        # Some servers report zeros in place of a count.
        if usage and any(usage) and min(usage) >= 0:
            cost = price.of(usage)
            spend.settle(self.workspace.state, entry, usage, cost)
        return result, cost


def _backoff(retries: int, longest: float) -> float:
    """Uneven, so that processes which failed together do not return together."""
    import random

    return min(_FIRST_WAIT * 2.0**retries, longest) * random.uniform(0.75, 1)
