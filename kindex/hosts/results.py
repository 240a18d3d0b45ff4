"""What set-up and its checks report. Help loads these, and should not load the parsers."""

from typing import Literal, TypedDict

State = Literal["works", "broken", "not started"]


class Change(TypedDict):
    file: str
    action: Literal["create", "update", "delete"]
    hosts: list[str]
    parts: list[str]
    # Of our own entries only.
    diff: str


class Refusal(TypedDict):
    host: str
    part: str
    message: str


class Check(TypedDict):
    host: str
    scope: Literal["user", "project"]
    # `server`, `hooks`, or a hook's event.
    what: str
    file: str
    state: State
    reason: str
    # The command that mends it.
    remedy: str
