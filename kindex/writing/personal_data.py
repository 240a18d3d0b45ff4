"""Taking contact data, secrets and local paths out of text that leaves this machine."""

import re
from collections.abc import Callable, Sequence

from git_hooks.credentials import without_credentials
from git_hooks.leaks import find_leak, without_leaks

PATH = "[path]"
_REST = r"[^\s\"'`)\]>]*+"
# What a shared file may hold, but tells a stranger of this machine. Dot folders at home are the same on every one.
_MORE_PATHS = re.compile(
    rf"(?<![\w/~])(?:~|\$HOME)/(?:(?=\w)|(?=\S{{0,200}}/-(?:home|Users)-)){_REST}"
    rf"|(?:(?<![\w.~/}})>\]-])|(?<=file://)|(?<=://file))/(?:home|Users)/[A-Za-z]{_REST}"
    rf"|(?<![\w\\])\\\\[\w.-]{{2,}}+\\\w\w{_REST}"
)
_SIGNS_OF_MORE_PATHS = ("~/", "$HOME/", "/home/", "/Users/", "\\\\")
# A path with spaces goes on to its closing quote, or else to its last slash.
_PATHS_END = re.compile(
    r"\[path\](?:(?<=([\"'`])\[path\]) [^\n\"'`]{1,200}+(?=\1)"
    rf"|(?:(?: [A-Z0-9][^\s/\\:]*+(?<![.,;])){{0,3}} [\w&()-]++[/\\]{_REST})++)"
)
_EMAIL = re.compile(r"(?<![\w.+%-])(?!git@)[\w.+%-]++@[\w-]++(?:\.[\w-]++)*\.[^\W\d_]{2,}")
# With a country code, or grouped as in North America or after a trunk zero. Dates and versions are neither.
_PHONE = re.compile(
    r"(?<![\w+.-])(?:\+\d(?:[ ().-]{0,2}\d){7,14}|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|0(?!00\b)\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}|0[1-9](?:[ .]\d\d){4})(?!\w)"
)
# Unlike a whole number's pattern, this one is quick to look for.
_DIGITS = re.compile(r"[0-9](?:[ ().-]{0,2}[0-9]){7}")


def without_personal_data(text: str, local_folders: Sequence[str]) -> str:
    """Each pattern is slow, so it is tried only where a quick look finds a sign of it."""
    if "PRIVATE KEY" in text or find_leak(text, local_folders):
        text = without_leaks(text, local_folders)
    else:
        text = without_credentials(text)
    if any(sign in text for sign in _SIGNS_OF_MORE_PATHS):
        text = _MORE_PATHS.sub(PATH, text)
    text = _PATHS_END.sub(PATH, text)
    text = replaced_in_lines(text, "@", _EMAIL, "[email]")
    if _DIGITS.search(text):
        text = "\n".join(_PHONE.sub("[phone]", line) if _DIGITS.search(line) else line for line in text.split("\n"))
    return text


def replaced_in_lines(text: str, sign: str, pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> str:
    if sign not in text:
        return text
    return "\n".join(pattern.sub(new, line) if sign in line else line for line in text.split("\n"))
