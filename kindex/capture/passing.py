"""What people and agents say as they work, and nobody looks up later: small choices, guesses, slips and progress."""

import re

from kindex.capture.standalone import leaves_unnamed, names_something, telling

_OF_THE_MOMENT = re.compile(
    r"(?i)\b(?:(?:for|right) now|as you (?:asked|suggested|requested)|typo|missing (?:import|comma|bracket|semicolon)"
    r"|proceed with|\d++ (?:of \d++ )?(?:\w++ ){0,2}(?:tests|runs))\b"
)
_OF_THE_SPEAKERS = re.compile(
    r"\b(?:let me|i['’]ll|i will|me|my|your|you['’]re|hesitate|just answer|when i|says?|unless needed)\b"
)
_SMALL_TALK = {
    "decision": re.compile(
        r"\bto (?:meet|talk|chat|discuss|wait|sync)\b|\bwith (?:the|a) (?:simpl|minimal)"
        # The speaker's own choice, with no reason given.
        r"|^(?!.*\b(?:because|since|over|instead|than)\b).*(?<!and )\bi\b"
    ),
    # Something of the session's own went wrong, and was put right in the next message.
    "concept": re.compile(
        r"^(?:[\w-]++ ){0,3}(?:tests?|build|edit|command|hook|check(?:s|er)?|run|ci|deploy|migration|lint(?:er)?|script"
        r"|install|commit|push) (?:(?:is|are|was|were) )?(?:fail(?:s|ed|ing)?|timed out|broke)\b"
        r"|\b(?:i|yet|now|still|already|all along|last|installed|there (?:is|are|was|were))\b"
    ),
    "constraint": re.compile(
        r"^(?:care|some\w++) must|\bmust (?:not )?be \w+ing\b|\b(?:i|you) must (?!not|never|always)|\byet\b"
        r"|\balways (?:forg|want\b|try\b)"
    ),
}
_GUESS = re.compile(r"\bmust be (?!\w+(?:ed|en|ept|ilt|ent|set|run|ade|one)\b)")
_FIRM_RULE = re.compile(r"\bmust (?:never|always)\b|\bmust\b.*?(?:\b(?:because|otherwise)|, (?:or|since)) ")
_SETTLED = re.compile(r"(?:we|the team)(?:['’]ve| have| has)? (?:decided|agreed)\b")


def is_settled(claim: str) -> bool:
    """So worded, a sentence is its writer's own point, wherever it stands."""
    return bool(_SETTLED.match(claim))


def is_of_the_moment(said: str) -> bool:
    return bool(_OF_THE_MOMENT.search(said))


def is_small_talk(kind: str, said: str, claim: str) -> bool:
    """The claim is the sentence in lower case, without what it quotes."""
    if _OF_THE_SPEAKERS.search(claim) or (kind in _SMALL_TALK and _SMALL_TALK[kind].search(claim)):
        return True
    if kind == "decision":
        return leaves_unnamed(said) and not (names_something(said) or is_settled(claim))
    if kind == "concept":
        return not (names_something(said) or len(telling(said)) > 6)
    if kind == "constraint" and claim.startswith("the "):
        is_guess = _GUESS.search(claim) and not re.search(r"\d|`", said)
        return bool(is_guess) or leaves_unnamed(said.partition(" must")[0])
    return False


def is_narration(kind: str, said: str, claim: str) -> bool:
    """An agent explains the code before it, and announces its steps, in the words of rules and decisions."""
    if kind == "constraint":
        return not _FIRM_RULE.search(claim) or leaves_unnamed(said)
    if kind == "decision" and not is_settled(claim):
        # A choice between two pieces of code is there to be read in the code.
        return not names_something(re.sub(r"`[^`]*+`", "", said)) or leaves_unnamed(said)
    return leaves_unnamed(said)
