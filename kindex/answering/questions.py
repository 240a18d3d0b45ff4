"""The kinds of question, and what each needs retrieved."""

import re
from typing import Literal, NamedTuple

Kind = Literal["fact", "how-to", "why", "exploration"]


class Plan(NamedTuple):
    nodes: int
    # How much of a node's text to give, around the passage that matched.
    passage_bytes: int
    tokens: int
    # A hit must score this share of the best one's score.
    floor: float
    # These are looked for by themselves too, and go before other nodes that match as well.
    favoured_types: tuple[str, ...] = ()
    hops: int = 0
    # Which links to name: those that give a reason or replace a node, or all.
    links: Literal["reasoned", "all", None] = None


PLANS: dict[Kind, Plan] = {
    "fact": Plan(5, 500, 1500, 0.5, ("fact",)),
    "how-to": Plan(6, 2400, 4000, 0.4, ("skill", "directive", "constraint", "checkpoint")),
    "why": Plan(6, 1000, 3000, 0.4, ("decision",), links="reasoned"),
    "exploration": Plan(14, 500, 4000, 0, hops=1, links="all"),
}

# The first to match decides. They are English, and any other question is explored, which retrieves the most widely.
_SIGNS: tuple[tuple[Kind, str], ...] = (
    ("why", r"\b(why|how come|rationale|reasons? (for|behind|that|we|to)|motivat\w+|what (led|made|caused))\b"),
    ("why", r"\b(the reasons?|trade-?offs?|because of what)\b"),
    ("how-to", r"\bhow (to|(do|can|could|should|would|shall|does|might) (i|we|you|one|someone))\b"),
    ("how-to", r"\b(steps?|way|procedure|process|instructions|checklist|guide) (to|for)\b|\bwalk (me|us) through\b"),
    ("how-to", r"\bwhat (should|must|do) (i|we) (do|need|have to|run|check)\b"),
    # A list, a count of events and an order all need every node that bears on them.
    ("exploration", r"^list\b|\b(all (the|our|my|of)|how many times|in (what|which) order|overview|everything)\b"),
    ("exploration", r"\b(know about|tell (me|us) about|related? to|compare|differ\w*|explain|summari[sz]e)\b"),
    ("fact", r"\b(what|which|who|whom|whose|when|where|how (many|much|long|often|old|big|large|far|fast))\b"),
    ("fact", r"^(is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|may|must)(n.?t)?\b"),
)


def classify(question: str) -> Kind:
    text = " ".join(question.lower().split())
    return next((kind for kind, sign in _SIGNS if re.search(sign, text)), "exploration")
