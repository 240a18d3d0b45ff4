"""Where a node names people, and which of its keys hold what is personal."""

import functools
import re
from collections.abc import Iterator

from vault.names import split_commas
from vault.node import Value, texts_in

_PEOPLE = re.compile(
    r"(?i)(.*[_ -])?(who|people|b?cc|(person|author|owner|assignee|reviewer|approver|attendee|participant|creator"
    r"|reporter|actor|maintainer|contributor|signer|decider|decision[_ -]?maker)s?)|by|agent|user(name)?|consulted"
    r"|informed|(creat|verifi|review|approv|invalidat|updat|sign|report|edit|decid|claim|own|modifi|request)ed[_ -]?by"
)
_CONTACT_OR_CREDENTIAL = re.compile(
    r"(?i)(.*[_ -])?(e-?mails?|phones?|phone[_ -]?numbers?|mobile|tel|telephone|fax|address(es)?|contacts?"
    r"|passwords?|passwd|passphrase|pwd|secrets?|token|credentials?|authorization|(api|access|private|secret)[_ -]?key)"
    r"|pass|cookie"
)
# How kindex 0.49 signed an addendum and a supersession, and `Signed-off-by:`. Each has a word to tell it by.
_SIGNATURES = (
    ("[addendum ", re.compile(r"\[addendum [\d-]++ [\d:]++ ([^\]\n]{1,100})\]")),
    ("superseded by ", re.compile(r"superseded by ([\w.-]++@[\w.-]*\w)")),
    ("@", re.compile(r": ((?:[^\W\da-z_][\w'.-]{0,30}+ ){2,3})<[^\s<>@]{1,100}+@")),
)


@functools.cache
def holds_people(key: str) -> bool:
    return bool(_PEOPLE.fullmatch(key[-40:]))


@functools.cache
def holds_secrets(key: str) -> bool:
    """Ways to reach someone, or to pass for them."""
    return bool(_CONTACT_OR_CREDENTIAL.fullmatch(key[-40:]))


def people_in(value: Value, key: str = "") -> Iterator[str]:
    if holds_people(key):
        texts = (text for text in texts_in(value) if len(text) < 200)
        yield from (name.strip("[] ") for text in texts for name in split_commas(text))
    elif isinstance(value, str):
        for sign, pattern in _SIGNATURES:
            lines = (line for line in value.split("\n") if sign in line) if sign in value else ()
            yield from (name.strip() for line in lines for name in pattern.findall(line))
    else:
        for name, inner in value.items() if isinstance(value, dict) else (("", member) for member in value):
            yield from people_in(inner, name)


def has_personal_keys(evidence: Value) -> bool:
    """Evidence is JSON, which may hold JSON as text."""
    keys = (key for text in texts_in(evidence) for key in re.findall(r'(\w{1,40})\\*+": ?', text))
    return any(holds_people(key) or holds_secrets(key) for key in keys)
