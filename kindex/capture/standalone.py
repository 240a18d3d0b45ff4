"""Whether a sentence can be understood without the text around it."""

import re

from kindex.search.stop_words import STOP_WORDS

_CODE = re.compile(r"`[^`]*+`")
# For a sentence in lower case, with each piece of code as one word.
_LEANS_ON_ITS_SETTING = re.compile(
    r"""
    ^(?:and|but|or|then|thus|hence|therefore|however|otherwise|still|yet|again|now|next|finally|first|second|third
        |similarly|conversely|furthermore|moreover|additionally|alternatively|consequently|specifically|that|both
        |although|either|neither|another|others?|even|as\ a\ (?:result|compromise)|for\ (?:example|instance)|e\.g|i\.e
        |in\ (?:particular|addition|other|short|contrast|either|both|fact|terms)|if\ (?:so|not)|note|because)\b
    | \b(?:this|these|those|here|latter|former|aforementioned|he|she|him|his|her|likewise|respectively|also|anyway)\b
    | \b(?:above|below)\b(?!\ (?:\d|code)) | \bsuch\b(?!\ as) | \binstead\b(?!\ of)
    | \bas\ (?:well\b(?!\ as)|follows|described|mentioned|shown|discussed)
    | \bthe\ (?:following|previous|preceding|example|rest|other|proposal|proposed|rfc|section|listed|given|change\b
        |new\ (?:type|api|syntax|method|feature|trait|one)|(?:first|second|last|old|same)\ (?:one|option|approach))
    | \b(?:do|does|doing|did)\ (?:so|that|the\ same)\b | \b(?:of|for|in|into|to|with|on|about|like|at|from|by)\ that\b
    | \bmust\ still\b | \b(?:that|too|then)(?:[.,?!]|$) | \bboth(?:[.,]|$)
    | \b(?:option|alternative|approach|step|case|phase|variant|goal|assumption|line)\ (?:\#?\d|[a-d]\b)
    """,
    re.VERBOSE,
)
_PRONOUN = re.compile(r"\b(?:it|its|they|them|their)\b")
# An "it" that stands for nothing.
_EMPTY_SUBJECT = re.compile(
    r"\bit(?= turn(?:s|ed) out|(?: is|['’]s| remains) (?:still )?(?:unclear|undecided|an open))"
)
_COMPARISON = re.compile(r" [<>]=? (?=\d)")
_OWN_PROJECT = re.compile(r"\bthis (?=repo(?:sitory)?\b|project\b(?! group)|codebase\b)")
_NOT_PROSE = re.compile(r"[|{}<>\\�]|\[(?!secret\]|path\])|://|\.\.\.|…|\*\*|=>|->|^\w\)|\((?:see|cf)\b|TODO|TBD")
# One letter, or a made-up word, is a name from an example.
_EXAMPLE_NAME = re.compile(r"^`\W?(?:[A-Za-z]|[TXx]\d)`$|\b(?i:foo|bar|baz)\b")
_NAME = re.compile(r"`|(?<=[\w,] )(?!I\b|APIs?\b)[A-Z]\w|\b\w[a-z]++[A-Z_]\w|[a-z][./][a-z]{2}")
_LOOSE_END = re.compile(r"\b[Tt]he (?!same)[a-z-]++(?! (?:[a-z-]++ )?(?:of|for|that|in|`|[A-Z]))")
# These say only what sort of thing is meant. Which one it is, the reader is to know from the setting.
_SORTS = (
    "api|argument|attribute|behaviou?r|bug|call|caller|case|change|check|class|code|command|component|data|default"
    "|design|error|expression|feature|field|file|fix|flag|function|handler|header|helper|implementation|input|issue|item"
    "|keyword|lint|list|logic|macro|method|module|name|object|operation|option|output|parameter|problem|process"
    "|result|rule|script|string|syntax|target|task|test|tool|trait|type|value|variable|version"
)
_AFTER_A_NOUN = "|".join([*sorted(STOP_WORDS), r"[a-z]+(?:ed|s|ly)", "never", "always"])
_UNNAMED = re.compile(
    rf"\b[Tt]he (?:(?:new|old|current|existing|original|resulting|returned|corresponding|relevant|actual) )?"
    rf"(?i:(?:{_SORTS})(?:e?s\b|\b(?=[^\w -]|$| (?:{_AFTER_A_NOUN})\b)))"
    r"(?! (?:of|for|that|which|where|passed|named|called)\b)"
    rf"|^(?i:(?:(?:an?|each|every|all) )?(?:{_SORTS})(?:e?s)?) (?:must|is an?)\b"
    # A parameter, of no function in particular.
    r"|^(?:The |An? )?(?:optional )?`(?:[a-z]++`(?: and `\w++`)?(?: [a-z]++)?|\w++` (?:parameter|argument|field)) must"
)
_OPENS_A_QUESTION = re.compile(
    r"(?i)(?:^|, )(?:should|is|are|do|does|can|will|how (?!the)|what|which|when|where|who)\b"
)
_MOST_WORDS, _MOST_CHARACTERS, _CHARACTERS_PER_LOOSE_END = 45, 320, 80


def stands_alone(sentence: str, *, is_marked: bool = False) -> bool:
    """One that its writer marked as worth keeping may be terse."""
    if len(sentence) > _MOST_CHARACTERS or sentence.count("`") % 2 or sentence.endswith((":", ",", ";")):
        return False
    bare = _COMPARISON.sub(" ", _CODE.sub("CODE", sentence))
    words = bare.lower().split()
    if not 4 - is_marked <= len(words) <= _MOST_WORDS or bare.count("CODE") > len(words) / 3:
        return False
    if bare.count("(") != bare.count(")") or bare.count('"') % 2 or not bare[0].isalnum() or _NOT_PROSE.search(bare):
        return False
    lowered = _OWN_PROJECT.sub("our ", _EMPTY_SUBJECT.sub("", " ".join(words)))
    if _LEANS_ON_ITS_SETTING.search(lowered) or any(map(_EXAMPLE_NAME.search, _CODE.findall(sentence))):
        return False
    # A pronoun is taken to mean something in the sentence only if a few things were named before it.
    pronoun = _PRONOUN.search(lowered)
    before = _subject_words(lowered[: pronoun.start()] if pronoun else lowered)
    return len(before) >= 2 and len(telling(lowered)) >= 3 - (is_marked or "must" in words)


def telling(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS]


def _subject_words(text: str) -> list[str]:
    cues = (
        r"decided|agreed|chose|turn(s|ed)|never|always|root|cause[d]?|going|went|let|go|use|learned|still|need|ok(ay)?"
    )
    return [word for word in telling(text) if not re.fullmatch(cues, word)]


def names_something(text: str) -> bool:
    """A name or a piece of code, which ties a general sentence to one thing."""
    return bool(_NAME.search(text))


def leaves_unnamed(sentence: str) -> bool:
    """It speaks of "the function" or "the test" before it has shown any code that this could mean."""
    found = _UNNAMED.search(sentence)
    return bool(found and "`" not in sentence[: found.start()])


def is_anchored(sentence: str) -> bool:
    """It names something, and has hardly any "the X" that it does not tie down."""
    loose_ends = len(_LOOSE_END.findall(sentence))
    is_tied = loose_ends <= len(sentence) // _CHARACTERS_PER_LOOSE_END and not leaves_unnamed(sentence)
    return is_tied and names_something(sentence)


def is_whole_question(sentence: str) -> bool:
    """A short one seldom says what it is asked of."""
    is_specific = len(telling(sentence)) + sentence.count("`") // 2 >= 5
    is_vague = re.search(
        r"(?i)\b(?:other|enough|too|better|best|right|same|any more|else|exact(?:ly)?|precise(?:ly)?|bikeshed\w*"
        r"|we call|be (?:called|named)|(?:is|are) there)\b",
        sentence,
    )
    return sentence.endswith("?") and is_specific and not is_vague and bool(_OPENS_A_QUESTION.search(sentence))
