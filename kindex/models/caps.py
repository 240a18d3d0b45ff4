"""The spending caps, and holding a call to them."""

import time
from collections.abc import Sequence

from kindex.models.errors import CapReached
from kindex.sqlite import UNWRITABLE
from kindex.state import spend
from kindex.state.spend import Cap, Span
from kindex.workspace import Workspace
from vault.errors import KinError


def standing_caps(workspace: Workspace) -> dict[str, Cap]:
    """By the local calendar. A week starts on Monday."""
    now = time.localtime()
    periods = {
        "today": ("budget.daily", now.tm_mday),
        "week": ("budget.weekly", now.tm_mday - now.tm_wday),
        "month": ("budget.monthly", 1),
    }
    return {
        name: Cap(key, _sound(workspace, key), Span(time.mktime((now.tm_year, now.tm_mon, day, 0, 0, 0, 0, 0, -1))))
        for name, (key, day) in periods.items()
    }


def _sound(workspace: Workspace, key: str) -> float:
    amount: float = workspace.config[key]
    if not 0 <= amount < float("inf"):
        raise KinError(f"'{key}' must be an amount from 0 up.", f"Set it with `kin config set --global {key} DOLLARS`.")
    return amount


def reserve(
    workspace: Workspace, feature: str, conversation: str, model: str, cost: float, own_caps: Sequence[Cap]
) -> int:
    """Enter a call's worst-case cost, if every cap has room for it."""
    caps = [*standing_caps(workspace).values(), *own_caps]
    try:
        number = spend.reserve(workspace.state, caps, feature, conversation, model, cost)
    except UNWRITABLE:
        raise KinError(
            "kin cannot write to its data folder, and makes no paid call that it cannot record.",
            "Check the folder's permissions and the free space.",
        ) from None
    if number is not None:
        return number
    left, cap = min((cap.dollars - spend.spent(workspace.state, cap.span), cap) for cap in caps)
    raise CapReached(
        f"A call to {model} could cost {dollars(cost)}, and {cap.setting} leaves {dollars(max(left, 0))} "
        f"of {dollars(cap.dollars)}.",
        f"See `kin budget`, or raise the cap with `kin config set --global {cap.setting} DOLLARS`.",
    )


def dollars(amount: float) -> str:
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:,.2f}" if round(amount, 2) == round(amount, 4) else f"${amount:,.4f}"
