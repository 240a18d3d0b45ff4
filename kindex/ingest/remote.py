"""Asking a server: within limits of size and time, again after a passing failure, and with a key for it alone."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from time import monotonic, sleep, time
from types import TracebackType
from typing import Self
from urllib.parse import urljoin, urlsplit

import httpx2

from kindex import __version__
from kindex.ingest.addresses import origin
from kindex.models.endpoint import complaint_in, is_loopback, retry_after
from kindex.workspace import Workspace
from vault import dates
from vault.errors import KinError

MOST_BYTES = 32 * 2**20
SECONDS = 30.0
_RETRIES, _MOST_REDIRECTS, _LONGEST_WAIT, _FIRST_WAIT = 3, 10, 60, 0.5


class Unreachable(KinError):
    """An exchange that ended without a reply. Another try may succeed."""


def client_for(address: str) -> httpx2.Client:
    """Nothing that is meant for this machine goes through a proxy."""
    headers = {"User-Agent": f"kindex/{__version__}"}
    return httpx2.Client(timeout=SECONDS, trust_env=not is_loopback(address), headers=headers)


def exchange(
    client: httpx2.Client, address: str, headers: Mapping[str, str], body: object = None, most: int = MOST_BYTES
) -> httpx2.Response:
    """It follows no redirect. Messages name the host alone, as the rest may be secret."""
    host, deadline, data = urlsplit(address).netloc.rpartition("@")[2], monotonic() + SECONDS, bytearray()
    try:
        with client.stream("GET" if body is None else "POST", address, headers=headers, json=body) as response:
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > most:
                    raise KinError(f"What {host} sent is over the limit of {most >> 20} MB.", "Choose a smaller page.")
                if monotonic() > deadline:
                    raise httpx2.ReadTimeout("")
    except httpx2.TimeoutException:
        raise KinError(f"{host} did not answer within {SECONDS:g} seconds.", "Try again later.") from None
    except (httpx2.ConnectError, httpx2.ProxyError) as error:
        raise KinError(f"{host} cannot be reached: {error}.", "Check the address and the network.") from None
    except httpx2.InvalidURL, UnicodeError:
        raise KinError(f"The address at {host} is malformed.", "Check it.") from None
    except httpx2.HTTPError:
        raise Unreachable(f"The connection to {host} broke.", "Try again.") from None
    kept = [(name, value) for name, value in response.headers.raw if name.lower() != b"content-encoding"]
    return httpx2.Response(response.status_code, headers=kept, content=bytes(data), request=response.request)


def follow(ask: Callable[[str], httpx2.Response], address: str) -> tuple[httpx2.Response, str]:
    """The answer at the end of the redirects, and its address."""
    for _ in range(_MOST_REDIRECTS + 1):
        response = ask(address)
        if not response.has_redirect_location:
            return response, address
        address = urljoin(address, response.headers["location"])
    raise KinError(f"The address redirects more than {_MOST_REDIRECTS} times.", "Open it in a browser to see why.")


def base_url(workspace: Workspace, section: str) -> str:
    """Only the user's own config can set it."""
    address: str = workspace.config[f"{section}.base_url"].strip().rstrip("/")
    is_plain = re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", address, re.ASCII)
    if address and not (is_plain and (address.startswith("https:") or is_loopback(address))):
        raise KinError(f"'{section}.base_url' must be a plain https:// address.", "A key is sent there.")
    return address


class Api:
    """Use it in a `with`. `pause_for` gives the seconds until a reply's rate limit ends, or None if it hit none."""

    def __init__(
        self,
        workspace: Workspace,
        base: str,
        headers: dict[str, str],
        key_hint: str,
        pause_for: Callable[[httpx2.Response], float | None],
    ) -> None:
        self.base, self.host = base, urlsplit(base).netloc
        self._workspace, self._headers, self._key_hint, self._pause_for = workspace, headers, key_hint, pause_for
        self._key = headers.get("Authorization", "").removeprefix("Bearer ")
        if re.search(r"[^!-~]", self._key):
            raise KinError(f"The key for {self.host} holds characters that no key has.", key_hint)
        self._client = client_for(base)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, _: TracebackType | None) -> None:
        self._client.close()

    def ask(self, address: str, body: object = None) -> httpx2.Response:
        if origin(address) != origin(self.base):
            raise KinError(f"{self.host} points to another server, where kin does not follow it.", "Check 'base_url'.")
        for retries in range(_RETRIES + 1):
            wait = _FIRST_WAIT * 2**retries
            try:
                response = exchange(self._client, address, self._headers, body)
            except Unreachable as error:
                failure: KinError = error
            else:
                asked = retry_after(response.headers.get("retry-after", ""))
                if (pause := self._pause_for(response)) is not None:
                    wait = asked or pause or wait
                    until = dates.local_stamp(time() + min(wait, 10**6) + 59)
                    hint = f"Run this again from {until}, and it goes on." + f" {self._key_hint}" * (not self._key)
                    failure = KinError(f"The rate limit of {self.host} is used up.", hint)
                elif response.status_code >= 500:
                    wait, failure = asked or wait, self.refusal(response, "Try again later.")
                elif response.status_code == 401:
                    raise KinError(f"{self.host} {'refused the' if self._key else 'wants a'} key.", self._key_hint)
                else:
                    return response
            if retries == _RETRIES or wait > _LONGEST_WAIT:
                break
            if wait >= 5:
                self._workspace.announce(f"{self.host} asks for a pause of {wait:.0f} seconds.")
            sleep(wait)
        raise failure

    def refusal(self, response: httpx2.Response, hint: str, complaint: str = "") -> KinError:
        complaint = complaint or complaint_in(response)
        complaint = " ".join((complaint.replace(self._key, "[key]") if self._key else complaint).split())
        return KinError(f"{self.host} answered {response.status_code}: {complaint[:300].rstrip('.')}.", hint)

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Take replies apart inside this."""
        try:
            yield
        except LookupError, TypeError, ValueError, AttributeError, RecursionError:
            raise KinError(f"{self.host} sent a reply that kin cannot read.", "Check 'base_url'.") from None


def seconds_until(response: httpx2.Response, header: str, per_second: int = 1) -> float:
    """The header holds a time since 1970. One more second allows for the clocks."""
    moment: str = response.headers.get(header, "")
    return max(0, int(moment) / per_second - time() + 1) if re.fullmatch(r"[0-9]{1,15}", moment) else 0
