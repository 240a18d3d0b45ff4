"""Where a service is, which key goes there, and one exchange with it. No message from here holds the key."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from kindex.config.config import Config
from kindex.models.errors import CallFailed
from vault.errors import KinError
from vault.names import split_commas

if TYPE_CHECKING:
    import httpx2

Section = Literal["llm", "embedding"]

# Each provider's own address, and the variables that hold its key.
_HOMES = {
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "voyage": ("https://api.voyageai.com/v1", "VOYAGE_API_KEY"),
    "gemini": ("https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY,GOOGLE_API_KEY"),
}
# The providers' own SDKs send their key wherever these say.
_ADDRESS_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}
_VOYAGE_AT_MONGODB = "https://ai.mongodb.com/v1"
_CONNECT_SECONDS = 10


def variables_for(config: Config, section: Section) -> list[str]:
    """Those that a process needs to reach the service. A key must not travel without its address."""
    provider = config[f"{section}.provider"]
    keys = config[f"{section}.api_key_env"] or _HOMES.get(provider, ("", ""))[1]
    address = _ADDRESS_VARIABLES.get(provider, "")
    return split_commas(keys) + [address] * (address in os.environ)


class Endpoint:
    def __init__(self, config: Config, section: Section, provider: str) -> None:
        self.section = section
        self.provider = provider
        home, usual_variables = _HOMES[provider]
        chosen = config[f"{section}.base_url"].strip().rstrip("/")
        usual = os.environ.get(_ADDRESS_VARIABLES.get(provider, ""), "").rstrip("/") or home
        self._url = chosen or usual
        self.is_home = self._url == home
        # One provider's key never goes to another's server just because it is in the environment.
        self._variables = split_commas(config[f"{section}.api_key_env"] or usual_variables * (self._url == usual))
        self._require_an_address()

    def _require_an_address(self) -> None:
        with contextlib.suppress(ValueError):
            parts = urlsplit(self._url)
            is_plain = not re.search(r"[^!-~]|[?#]", self._url) and "@" not in parts.netloc
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
                return
        raise KinError(
            f"'{self.section}.base_url' must be a plain address, such as http://localhost:11434/v1.",
            f"A key belongs in a variable that '{self.section}.api_key_env' names.",
        )

    @property
    def url(self) -> str:
        at_mongodb = self.provider == "voyage" and self.is_home and self.key.startswith("al-")
        return _VOYAGE_AT_MONGODB if at_mongodb else self._url

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self._url)

    @cached_property
    def key(self) -> str:
        """From the first variable that is set. Empty if none is."""
        return next(filter(None, (os.environ.get(name, "").strip() for name in self._variables)), "")

    def require_key(self) -> None:
        if self._variables and not self.key and not self.is_loopback:
            raise KinError(f"There is no key for {self.host}.", self._key_hint())
        if re.search(r"[^!-~]", self.key):
            raise KinError(f"The key for {self.host} holds characters that no key has.", self._key_hint())

    def _key_hint(self) -> str:
        # People paste the key itself into this setting, so only what looks like a variable is repeated.
        if self._variables and all(re.fullmatch(r"[A-Z_][A-Z0-9_]{0,40}", name) for name in self._variables):
            return f"Put a valid one in the environment variable {' or '.join(self._variables)}."
        return f"Set '{self.section}.api_key_env' to the name of the environment variable that holds the key."

    def http_client(self, seconds: float) -> httpx2.Client:
        """It follows no redirect, and takes nothing that is meant for this machine through a proxy."""
        import httpx2

        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        return httpx2.Client(timeout=timeout, trust_env=not self.is_loopback)

    def exchange(self, url: str, body: object, seconds: float) -> httpx2.Response:
        import httpx2

        header = {"x-goog-api-key": self.key} if self.provider == "gemini" else {"Authorization": f"Bearer {self.key}"}
        try:
            with self.http_client(seconds) as client:
                return client.post(url, json=body, headers=header if self.key else {})
        except httpx2.HTTPError as error:
            raise self.broken(error) from None

    def post(self, url: str, body: object, seconds: float) -> Any:
        response = self.exchange(url, body, seconds)
        if not response.is_success:
            raise self.refused(response)
        with self.reading():
            return response.json()

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Take a reply apart inside this."""
        try:
            yield
        except LookupError, TypeError, ValueError, AttributeError, OverflowError:
            hint = f"Check '{self.section}.provider' and '{self.section}.base_url'."
            raise CallFailed(f"{self.host} sent a reply that kin cannot read.", hint, may_be_billed=True) from None

    def broken(self, error: BaseException | None) -> CallFailed:
        """For an exchange that ended without a reply."""
        import httpx2

        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            hint = f"Check {'that the server runs' if self.is_loopback else 'the network'}"
            hint += "." if self.is_home else f", and '{self.section}.base_url'."
            cause = f"{self.host} cannot be reached: {self._harmless(str(error))}."
            return CallFailed(cause, hint, is_passing=not self.is_loopback)
        if isinstance(error, httpx2.TimeoutException):
            hint = f"Try again, or raise '{self.section}.timeout_seconds'."
            return CallFailed(f"{self.host} did not answer in time.", hint, may_be_billed=True)
        return CallFailed(f"The connection to {self.host} broke.", "Try again.", is_passing=True, may_be_billed=True)

    def refused(self, response: httpx2.Response) -> CallFailed:
        status = response.status_code
        if status == 401:  # Its text often quotes a part of the key.
            return CallFailed(f"{self.host} {'refused the' if self.key else 'wants a'} key.", self._key_hint())
        cause = f"{self.host} answered {status}: {self._harmless(complaint_in(response))}."
        if status in (408, 429) or status >= 500:
            wait = retry_after(response.headers.get("retry-after", ""))
            hint = f"Try again in {wait:,.0f} seconds." if wait >= 2 else "Try again later."
            # A gateway that gave up waiting says nothing of the model behind it.
            return CallFailed(cause, hint, is_passing=True, may_be_billed=status == 504, wait=wait)
        return CallFailed(cause, f"Check '{self.section}.model' and the other settings under '{self.section}'.")

    def _harmless(self, text: str) -> str:
        text = text.replace(self.key, "[key]") if self.key else text
        return " ".join(text.split())[:300].rstrip(".")


def is_loopback(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0", urlsplit(url).hostname or ""))


def complaint_in(response: httpx2.Response) -> str:
    with contextlib.suppress(ValueError):
        found = response.json()
        for name in ("error", "detail", "message"):
            found = found.get(name, found) if isinstance(found, dict) else found
        if isinstance(found, str):
            return found
    return response.reason_phrase or "no reason given"


def retry_after(header: str) -> float:
    """It holds seconds or a date."""
    from email.utils import parsedate_to_datetime

    if re.fullmatch(r"\d{1,9}(\.\d+)?", header):
        return float(header)
    with contextlib.suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0
