"""The engine that also knows decisions, constraints, lessons and open questions by their wording. It reads English."""

import re
from collections.abc import Iterator

from kindex.capture.keyword import found_in
from kindex.capture.passing import is_narration, is_settled, is_small_talk
from kindex.capture.proposal import Proposal
from kindex.capture.prose import Passage
from kindex.capture.standalone import is_anchored, leaves_unnamed, names_something
from kindex.workspace import Workspace

_WE = r"\b(?:we|i|the (?:\w+ )?team)(?:['’]ve| have| has)?(?: (?:all|finally|just|deliberately|explicitly))?"
_WORDINGS = {
    "question": (
        r"\b(?:(?:is|remains|['’]s) (?:still )?(?:an open question|undecided)|(?:is|['’]s) still unclear"
        r"|(?:still need|have yet|haven['’]t yet|have not yet) (?:to )?(?:decided?|figured? out|work out)"
        r"|(?:haven['’]t|have not|hasn['’]t) decided|(?:the|an|one) open question is"
        r"|we (?:still don['’]t|don['’]t yet) know) (?:whether|if|how|which|what|why|who|where|when)\b"
    ),
    "decision": (
        rf"{_WE} (?:decided (?:to|on|against|not to|that)|chose|chosen|opted (?:to|for)|agreed (?:to|on|that)"
        r"|settled on|went with|standardi[sz]ed on|ruled out|(?:switched|migrated|moved|picked)(?= .{1,150} because))\b"
        r"|\bwe(?:['’]re| are) (?:going|sticking|staying) with\b|\b(?:let['’]s|we['’]ll|we will) (?:go|stick) with\b"
        r"|\b(?:let['’]s|we['’]ll|we will|we) (?:use|keep|store)\b.{1,150} (?:instead of|rather than|because)\b"
        r"|^(?:decided (?:to|against|not to)|chose|opted (?:to|for)|going with)\b"
        r"|\b(?:the|our) decision (?:is|was) to\b"
        r"|\bwas chosen (?:over|because|instead of)\b|^(?:from now on|going forward),? \w"
        r"|^[^:;,]{3,80} (?:deliberately|intentionally) (?:do(?:es)?(?: not|n['’]t)|has no|omits|ignores|skips)\b"
    ),
    "concept": (
        r"^(?:it )?turn(?:s|ed) out\b(?: \S++){6}|\bwe (?:learn(?:ed|t)|discovered|found out) (?:the hard way )?that\b"
        r"|\b(?:root )?cause of .{5,120} (?:is|was)\b|\b(?:was|were) caused by\b|^the (?:lesson|gotcha|trick) is\b"
        r"|^the root cause (?:is|was)(?: \S++){10}"
        r"|\b(?:fail(?:s|ed|ing)|crash(?:es|ed|ing)|hangs|hung|breaks|broke|flaky|timed out|times out|timing out"
        r"|deadlock(?:s|ed)|leak(?:s|ed))\b[^,;]{0,60} because\b"
        r"|\bsilently (?:ignores|drops|truncates|swallows|skips)\b"
    ),
    "constraint": (
        r"\bmust(?:n['’]t)?\b(?! (?:have (?:been|\w+ed)|admit|say|be (?:missing|wrong|some\w++|joking|kidding))|-)"
        r"|^(?:please,? )?(?:never|always) "
        r"(?!mind|the |a |saw|seen|been|had|heard|thought|happy|good|\w+(?:ing|ed|s)\b)"
        r"|\b(?:should|may|can) never be\b|\bshould (?:never|always)\b"
        r"|\b(?:is|are) (?:forbidden|not (?:allowed|permitted)) (?:in|to|on)\b"
        r"|\bwe (?:never|always) (?!\w+ed\b|had|got|get|saw|see|have)|^(?:please )?(?:don['’]t|do not) ever\b"
        r"|^(?:please )?(?:don['’]t|do not) (?!worry|know|forget|think|be ).{5,150} (?:because|unless|without)\b"
    ),
}
# One of these is in whatever the patterns above match, and most sentences have none.
_SIGNS = re.compile(
    r"decid|decis|open q|unclear|figure|work out|know|chos|opted|agreed|settled|with|standardi|ruled|cause|instead of"
    r"|rather than|now on|going f|turn|learn|discover|found out|lesson|gotcha|trick|silently|must|never|always|ever"
    r"|forbid|allowed|permitted|unless|deliberately|intentionally"
)
_PATTERNS = {kind: re.compile(wording) for kind, wording in _WORDINGS.items()}
_UNSURE = re.compile(
    r"^(?:if|unless|suppose|imagine|say|assuming|had|wait)\b|\b(?:hmm+|maybe|perhaps|probably|possibly|might|would"
    r"|could|i think|i guess|not sure|hopefully|if (?:we|i|you)|once we|currently"
    r"|today|at present|originally|initially)\b"
)
_OPENS_WITH_BEARER = re.compile(
    r"(?!The |Existing |Final )(?:[^\s,;:]++ ){1,7}(?:must|should never|(?:is|are) not)\b(?!-)"
)
_DEFINITION = re.compile(
    r"An? [\w\"-]++(?: [\w\"-]++){0,2} is an? (?!\w+ (?:idea|way|thing|option|choice|bit|lot))\w.{30}"
)
_NAME_OF_A_SETTING = re.compile(r"(?:Always|Never) [A-Z]\w+ [A-Z]")
# An agent that says what it does next decides nothing.
_NEXT_STEP = re.compile(r"\bto (?:first |just )?(?:look|check|read|start|try|see|take a|have a|go ahead|investigate)\b")


def propose(workspace: Workspace, text: str) -> Iterator[Proposal]:
    return found_in(text, _kind_by_wording)


def _kind_by_wording(said: str, passage: Passage, place: int) -> str:
    if _DEFINITION.match(said) and passage.headings and not passage.is_aside:
        return "concept" * said.endswith(".")
    lowered = said.lower()
    if not _SIGNS.search(lowered):
        return ""
    # Words in code, in brackets or in quotation marks are not the writer's claim.
    claim = re.sub(r"`[^`]*+`|\([^()]*+\)|[\"“][^\"“”]*+[\"”]", lambda found: "x" * len(found[0]), lowered)
    kind, found = next(((kind, it) for kind, pattern in _PATTERNS.items() if (it := pattern.search(claim))), ("", None))
    if not found or said.endswith("?") or passage.is_aside or _NAME_OF_A_SETTING.match(said):
        return ""
    if kind != "question" and (_UNSURE.search(claim) or _NEXT_STEP.search(claim)):
        return ""
    if is_small_talk(kind, said, claim) or (passage.is_an_agents and is_narration(kind, said, claim)):
        return ""
    if passage.has_setting and is_settled(claim):
        return kind * (not leaves_unnamed(said))
    if passage.has_setting:
        if not said.endswith(".") or said[0].islower() or not is_anchored(said):
            return ""
        # In the midst of an argument, a duty holds only in the case at hand, unless its bearer opens the sentence.
        if kind == "constraint" and (place or passage.lead_in) and not _OPENS_WITH_BEARER.match(said):
            return ""
    return kind if kind != "constraint" or _is_a_rule(said[: found.start()], passage.has_setting) else ""


def _is_a_rule(subject: str, is_in_document: bool) -> bool:
    """The duty is the sentence's own point, and it is clear whose it is."""
    if re.search(
        r"(?i)\b(?:which|because|since|so|why|means|there|where|who)\b|(?:\bthat|\band|\bbut) $|[:;]", subject
    ):
        return False
    if not is_in_document:
        return True
    bearer = subject.rpartition(", ")[2]
    is_definite = bearer.lower().startswith("the ") and not names_something(bearer)
    return not is_definite and len(subject) < 100 and not re.search(r"(?i)\b(?:we|you|one|it|they|new)\b", bearer)
