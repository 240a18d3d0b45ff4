"""kin budget."""

from typing import Annotated, NotRequired, TypedDict

from kindex.models.caps import dollars, standing_caps
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.state import spend
from kindex.state.spend import Cap, Span
from kindex.workspace import Workspace

_DECIMALS = 8


class Period(TypedDict):
    spent: float
    limit: float
    remaining: float


class Use(TypedDict):
    feature: str
    model: str
    calls: int
    # Calls that count at their worst case, because their real cost is not known.
    unsettled: int
    spent: float
    tokens: dict[str, int]


class Conversation(TypedDict):
    id: str
    spent: float
    spent_today: float


class Budget(TypedDict):
    today: Period
    week: Period
    month: Period
    can_spend: bool
    uses_this_month: list[Use]
    conversation: NotRequired[Conversation]


def _render(result: Budget, _: ShowPath) -> str:
    periods = {"Today": result["today"], "This week": result["week"], "This month": result["month"]}
    lines = [f"{name:<11} {dollars(it['spent'])} of {dollars(it['limit'])}" for name, it in periods.items()]
    for use in result["uses_this_month"]:
        line = f"  {use['feature']}, {use['model']}: {dollars(use['spent'])} in {counted(use['calls'], 'call')}"
        lines.append(line + f", {use['unsettled']:,} counted at worst-case cost" * bool(use["unsettled"]))
    if talk := result.get("conversation"):
        lines.append(f"Conversation {talk['id']}: {dollars(talk['spent'])}, {dollars(talk['spent_today'])} today")
    if not result["can_spend"]:
        lines.append("A cap is reached, so no paid call is made. The caps are the settings under 'budget'.")
    return "\n".join(lines)


@operation(_render)
def budget(
    workspace: Workspace, *, conversation_id: Annotated[str, Param("Also what this conversation has cost.")] = ""
) -> Budget:
    """See what calls to models and embedding services have cost, against the daily, weekly and monthly caps."""
    state, caps = workspace.state, standing_caps(workspace)

    def spent(span: Span) -> float:
        return round(spend.spent(state, span), _DECIMALS)

    def period(cap: Cap) -> Period:
        used = spent(cap.span)
        return {"spent": used, "limit": cap.dollars, "remaining": round(max(0, cap.dollars - used), _DECIMALS)}

    today, week, month = (period(caps[name]) for name in ("today", "week", "month"))
    result: Budget = {
        "today": today,
        "week": week,
        "month": month,
        "can_spend": all(it["remaining"] > 0 for it in (today, week, month)),
        "uses_this_month": [
            {
                "feature": tally.feature,
                "model": tally.model,
                "calls": tally.calls,
                "unsettled": tally.unsettled,
                "spent": round(tally.cost, _DECIMALS),
                "tokens": {name.removesuffix("_tokens"): count for name, count in tally.usage._asdict().items()},
            }
            for tally in spend.tallies(state, caps["month"].span)
        ],
    }
    if conversation_id:
        result["conversation"] = {
            "id": conversation_id,
            "spent": spent(Span(conversation=conversation_id)),
            "spent_today": spent(Span(caps["today"].span.since, conversation_id)),
        }
    return result
