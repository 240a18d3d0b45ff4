"""The engine that knows decisions, constraints, lessons and open questions by their wording."""

import re
from collections.abc import Iterator

from kindex.capture.proposal import Proposal
from kindex.capture.prose import passages, plain, without_speaker
from kindex.workspace import Workspace
from kindex.writing.new_node import title_from

_WORDINGS = (
    ("decision", r"(?i)\bwe(?:'ve| have)? (?:decided|chose|agreed|settled on)\b"),
    ("constraint", r"(?i)^(?:never|always) |\bmust\b"),
    ("concept", r"(?i)\bturn(?:s|ed) out\b|\broot cause\b|\bwe learned\b"),
)


def propose(workspace: Workspace, text: str) -> Iterator[Proposal]:
    for passage in passages(text):
        for sentence in passage.sentences:
            said = plain(without_speaker(sentence))
            if kind := next((kind for kind, wording in _WORDINGS if re.search(wording, said)), ""):
                yield Proposal(title_from(said), said, kind, quote=sentence)
