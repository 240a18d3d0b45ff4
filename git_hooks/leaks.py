"""What must not enter a shared file: secrets, and paths that exist on one machine only."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from git_hooks.credentials import without_credentials

# Each has words of which one must occur, so that most text compiles no pattern at all. No match spans lines.
_SECRETS = (
    ("a private key", ("private key",), r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?!-----`? [a-z]+ )"),
    ("an AWS access key", ("akia", "asia"), r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"),
    (
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"\b(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30})",
    ),
    ("a GitLab token", ("glpat-",), r"\bglpat-[\w-]{20}"),
    (
        "a Slack token",
        ("xox", "hooks.slack"),
        r"\bxox[abeprs]-\d[\w-]{9}|hooks\.slack\.com/services/T\w++/B\w++/\w{20}",
    ),
    ("an API key", ("sk-",), r"(?<![\w-])sk-(?:ant-|proj-|svcacct-)[\w-]{20}|(?<![\w-])sk-[A-Za-z0-9]{20}"),
    ("a Stripe key", ("k_live_", "whsec_"), r"\b(?:[sr]k_live_|whsec_)[A-Za-z0-9]{16}"),
    ("a Google API key", ("aiza",), r"\bAIza[\w-]{35}"),
    ("an access token", ("npm_", "hf_", "lin_api_"), r"\b(?:npm|hf|lin_api)_[A-Za-z0-9]{32}"),
    ("a PyPI token", ("pypi-",), r"\bpypi-AgE[\w-]{40}"),
    ("a SendGrid key", ("sg.",), r"\bSG\.[\w-]{22}\.[\w-]{43}"),
    ("a signed token (JWT)", ("eyj",), r"\beyJ[\w-]{10,2000}+\.eyJ[\w-]{10,8000}+\.[\w-]{10}"),
    ("a bearer token", ("bearer ",), r"(?i)\bbearer (?=[\w.~+/-]{0,200}\d)[\w.~+/-]{24}"),
    (
        "a password in an address",
        ("://",),
        r"(?i)://([^\s:/@]{0,100}+):(?![$<{%*\[]|(?:\1|password|passwd|pass|pwd|secret|x+|\.+)@)[^\s/@]{3,200}+@",
    ),
    (
        "a password or key",
        ("passw", "secret", "token", "key"),
        # A value with both letters and digits, and not a variable, a call or a placeholder.
        r"(?i)(?:password|passwd|secret(?!: [a-z-]+-v?\d\d?\b)|token|(?:api|access|private|secret)[_ -]?key)"
        r"[\"']? {0,3}[:=] {0,3}[\"']?"
        r"(?=[^\s\"']{0,200}\d)(?=[^\s\"']{0,200}[a-z])(?![$%])[\w+/=!@#$%^&*~-]{10,200}+(?![(\[]|\.\w)",
    ),
)
# Homes that are the same in every container or CI run.
_SERVICE_USERS = "node|runner|app|appuser|user|ubuntu|vscode|circleci|jenkins|git|nonroot|linuxbrew|ec2-user"
_LOCAL_PATH = (
    r"(?:(?<![\w.~/})>\]-])|(?<=file://))"
    rf"(?:/home/(?!(?:{_SERVICE_USERS})/)[\w.-]++/|/root/(?!\.)|/Users/[A-Za-z]|/Volumes/\w|/mnt/[a-z]/Users/"
    # A file left in a temporary folder, as against the folder that a program always uses.
    r"|(?:/private)?/var/folders/|(?:/private)?/tmp/(?=[^\s\"'`)\]]{0,200}\.(?!sock|pid|lock)\w))[^\s\"'`)\]]*+"
    r"|\b[A-Za-z]:(?:\\{1,2}|/)Users(?:\\{1,2}|/)\w[^\s\"'`)\]]*+"
)
_PATH_SIGNS = ("/home/", "/root/", "/users", "\\users", "/volumes/", "/var/folders/", "/tmp/")


class Leak(NamedTuple):
    kind: str
    # Enough to find it by. Of a secret, only its first characters.
    excerpt: str

    def __str__(self) -> str:
        return f"{self.kind} ({self.excerpt})"


def find_leak(text: str, local_folders: Iterable[str] = (), *, only_secrets: bool = False) -> Leak | None:
    """`local_folders` are further places on this machine, such as the home folder and the checkout."""
    sieve, folders = _Sieve(text), list(local_folders)
    for kind, signs, pattern in _SECRETS:
        if (lines := sieve.lines_with(signs)) and (found := re.search(pattern, lines)):
            return Leak(kind, found[0][:8] + "…")
    if not only_secrets and (lines := sieve.lines_with((*_PATH_SIGNS, *folders))):
        found = re.search(_local_paths(folders), lines)
        return found and Leak("a machine-local path", found[0][:120])
    return None


class _Sieve:
    """Looking for a word is a hundred times faster than trying a pattern at every character."""

    def __init__(self, text: str) -> None:
        self.data = text.encode(errors="surrogatepass")
        self.lowered = self.data.lower()

    def lines_with(self, signs: Iterable[str]) -> str:
        spans = set()
        for sign in signs:
            word, end = sign.encode(errors="surrogatepass").lower(), 0
            while word and (at := self.lowered.find(word, end)) >= 0:
                end = self.data.find(b"\n", at) + 1 or len(self.data)
                spans.add((self.data.rfind(b"\n", 0, at) + 1, end))
        if not spans:
            return ""
        return b"".join(self.data[start:end] for start, end in sorted(spans)).decode(errors="surrogatepass")


def without_leaks(text: str, local_folders: Iterable[str] = ()) -> str:
    """With `[secret]` or `[path]` in place of each."""
    return re.sub(_local_paths(local_folders), "[path]", without_secrets(text))


def without_secrets(text: str) -> str:
    """A secret's pattern knows only its start, so its whole word goes."""
    lowered = text.lower()
    text = re.sub(r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,50}-----|\Z)", "[secret]", text)
    for pattern in (pattern for _, signs, pattern in _SECRETS if any(sign in lowered for sign in signs)):
        flags = "(?i)" * pattern.startswith("(?i)")
        text = re.sub(rf"{flags}(?:{pattern.removeprefix(flags)})\S*+", "[secret]", text)
    return without_credentials(text)


def _local_paths(folders: Iterable[str]) -> str:
    # A folder such as `/app` is as likely a route or a place in a container.
    own = [rf"(?<![\w.~/-]){re.escape(folder)}(?![\w-])\S*+" for folder in folders if folder.count("/") > 1]
    return "|".join([_LOCAL_PATH, *own])
