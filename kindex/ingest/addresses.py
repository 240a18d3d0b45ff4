"""Addresses on the web, in the form in which they may be kept."""

import re
from urllib.parse import unquote, urlsplit, urlunsplit

from git_hooks.leaks import find_leak
from vault import names
from vault.errors import UsageError

_CREDENTIAL = re.compile(
    r"(?i)(?:[^=]{0,40}(?:token|secret|passw(?:or)?d|signature|credential|api[-_]?key|access[-_]?key|sess(?:ion)?_?id)"
    r"|x-(?:amz|goog)-[^=]*|auth|authorization|sig|jwt|pwd|pass|session)=|(?:[^=]{0,40}key|code|ticket|sid)=.{16}"
)
_TRACKING = re.compile(r"(?i)(?:utm_\w+|fbclid|gclid|si)=")
_LONGEST = 2000


def checked(address: str) -> str:
    """As typed, if it is an address on the web. The message does not repeat it, as it may hold a password."""
    address = address.strip()
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and len(address) <= _LONGEST:
            return address
    except ValueError:
        pass
    raise UsageError(
        "That is no address on the web.", f"One starts with https://, and has at most {_LONGEST} characters."
    )


def public(address: str) -> str:
    """Without a user, password, token or tracking. A fragment stays only if it is an application's route."""
    parts = urlsplit(address)
    query = [it for it in parts.query.split("&") if not _CREDENTIAL.match(unquote(it)) and not _TRACKING.match(it)]
    path = re.sub(r"(?i);jsessionid=[^/;]*", "", parts.path) or "/"
    route = parts.fragment.partition("?")[0] if parts.fragment.startswith(("/", "!")) else ""
    plain = urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2].lower(), path, "&".join(query), route))
    if not find_leak(plain, only_secrets=True):
        return plain
    # The digest keeps two such addresses apart.
    return f"{parts.scheme}://{urlsplit(plain).netloc}/[secret]-{names.derived_id('address', plain)}"


def has_credentials(address: str) -> bool:
    parts = urlsplit(address)
    in_query = any(_CREDENTIAL.match(unquote(it)) for it in parts.query.split("&"))
    return "@" in parts.netloc or in_query or ";jsessionid=" in parts.path.lower() or "[secret]" in public(address)


def origin(address: str) -> tuple[str, str]:
    parts = urlsplit(address)
    return parts.scheme, parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
