"""The engine that takes only what its writer marked: with a label such as "Decision:", or with a heading."""

import re
from collections.abc import Callable, Iterator

from kindex.capture.passing import is_of_the_moment
from kindex.capture.proposal import Proposal
from kindex.capture.prose import Passage, passages, plain, without_speaker
from kindex.capture.standalone import is_anchored, is_whole_question, leaves_unnamed, stands_alone
from kindex.search.stop_words import STOP_WORDS
from kindex.workspace import Workspace
from kindex.writing.new_node import title_from

_KEYWORDS = {
    "decision": "decision|decided|chosen option",
    "constraint": "constraint|invariant|(?:hard |house |ground )?rule",
    "question": "(?:open|unresolved|outstanding) question|unresolved",
    "concept": "lessons? learn(?:ed|t)|lesson|gotcha|pitfall|takeaway|til|root cause",
}
_KIND = "(?:{})s?".format("|".join(f"(?P<{kind}>{words})" for kind, words in _KEYWORDS.items()))
_QUALIFIER = "(?:(?:key|final|design|technical|architectur(?:e|al)|product|team|main|important) )?"
_LABEL = re.compile(rf"(?i){_QUALIFIER}{_KIND}(?: \([^()]{{1,40}}\))?(?::| [-–—]) (?P<said>.+)")
_HEADING = re.compile(rf"(?i)(?:[\d.]{{1,6}} )?{_QUALIFIER}{_KIND}(?: made| outcome)?:?")
_OPENER = re.compile(
    r"(?i)^(?:(?:ok(?:ay)?|so|yes|yeah|right|well|btw|fyi|also|and|heads up|(?:remember|note)(?: that)?)[,:]? )++"
)
# What was done, with nobody named who did it, is a report of progress.
_REPORT = re.compile(r"(?:Used|Added|Fixed|Implemented|Updated|Removed|Created|Changed|Rejected|Accepted|Approved)\b")
_LOG_LINE = re.compile(
    r"(?i:error|exception|fatal|panic)(?:\[\w++\])?: |^warning: |\b(?:WARN(?:ING)?|ERROR|ERR!|FAILED|INFO|DEBUG)\b"
)
_BINDS = re.compile(r"(?i)\b(?:must|shall|should|may|never|always|only|no|not|cannot|every|requires?)\b|n['’]t\b")
_LONGEST_SENTENCE = 500

# Gives the type of a sentence that nothing marks, or nothing. It also gets the passage and the sentence's place in it.
Judge = Callable[[str, Passage, int], str]


def propose(workspace: Workspace, text: str) -> Iterator[Proposal]:
    return found_in(text, lambda *_: "")


def found_in(text: str, judge: Judge) -> Iterator[Proposal]:
    for passage in passages(text):
        section = _kind(_HEADING.fullmatch(passage.headings[-1])) if passage.headings else ""
        for place, sentence in enumerate(passage.sentences):
            if len(sentence) > _LONGEST_SENTENCE or _LOG_LINE.search(sentence):
                continue
            said = plain(sentence)
            label = _LABEL.fullmatch(said) or _LABEL.fullmatch(without_speaker(said))
            if label:
                said, kind = _labelled(label), _kind(label)
                # A person who labels a sentence means it. Agents and task notes label every cause.
                is_routine = passage.is_an_agents or (passage.has_setting and kind == "concept")
                is_slight = is_routine and (leaves_unnamed(said) or is_of_the_moment(said))
            else:
                said = said if passage.has_setting else _OPENER.sub("", without_speaker(said))
                kind = section if _suits(section, said, passage, place) else judge(said, passage, place)
                is_slight = bool(kind) and is_of_the_moment(said)
            if kind and not is_slight and stands_alone(said, is_marked=bool(label)) and not _REPORT.match(said):
                said = _capitalised(said)
                yield Proposal(title_from(said), said, kind, quote=sentence)


def _kind(found: re.Match[str] | None) -> str:
    return next((kind for kind in _KEYWORDS if found and found[kind]), "")


def _labelled(label: re.Match[str]) -> str:
    """Without its label, a cause would read as how things are meant to be, and an option as nothing."""
    return label[0] if re.match(r"(?i)root cause|chosen option", label[0]) else label["said"]


def _suits(section: str, said: str, passage: Passage, place: int) -> bool:
    """Under a heading, each point is made by its first sentence."""
    if not section or place or passage.depth > 1 or passage.lead_in or not said.endswith((".", "?")):
        return False
    if passage.has_setting and not is_anchored(said):
        return False
    if section == "question":
        return is_whole_question(said)
    # A paragraph under "Rules" may only describe something of that name.
    return not said.endswith("?") and bool(section != "constraint" or passage.depth or _BINDS.search(said))


def _capitalised(said: str) -> str:
    """A name such as `pytest` is written as it was, so only a word that is surely none is changed."""
    first = re.split(r"[ ']", said, maxsplit=1)[0]
    return said[0].upper() + said[1:] if first in STOP_WORDS or first in ("use", "never", "always", "keep") else said
