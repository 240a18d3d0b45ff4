"""Whether two statements say the same, judged from hashes, so that a receipt need not keep the words."""

import functools
import re
import zlib
from typing import NamedTuple

import apsw

from kindex.cache.keys import plain_words
from kindex.search.stop_words import STOP_WORDS

# How a statement is put, as against what it says.
_FRAMING = """
actually agree agreed already always anyway apparently basically choice choose chose chosen conclude constraint decide
decision definitely discover every finally forward found get go going gotcha happen hard important indeed instead later
learn learnt lesson let make need note now ok okay open opt pick question rather realise realize really remember require
rule settle simply since still sure team thing today turn use used using want went
"""
# Each line's words count as its first.
_SYNONYMS = """
keep kept retain store stored hold held
delete remove drop purge
run ran execute
fail break broke broken
allow permit
big large
start begin launch
finish complete
change modify alter edit
check verify validate
send sent
build built
write wrote written
repo repository
config configuration
db database
production prod
"""
# To swap one of these for another changes the claim, however long the sentence is.
_CONTRASTS = """
production staging development test local remote client server read write enable disable allow deny accept reject
include exclude add delete keep min minimum max maximum least first last old new public private sync async increase
decrease raise lower upper input output true false second minute hour day week month year hourly daily nightly weekly
monthly kb mb gb ms tab space frontend backend internal external required optional manual automatic fast slow
"""
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())}
_NUMBERS |= {word: f"{tens}0" for tens, word in enumerate(_TENS.split(), 2)} | {"twice": "2"}
_NEGATIONS = frozenset(
    ("not", "no", "never", "cannot", "t", "dont", "without", "against", "avoid", "nobody", "forbidden")
)
# The word after one of these has a part that it cannot trade with another: A before B is not B before A.
_SIDES = {"instead": "than", "than": "than", "over": "than", "before": "before", "after": "after", "from": "from"}
_DIRECTIONS = frozenset(("above", "below", "under", "more", "most", "less", "fewer", "off", "unless"))

# These weaken or narrow a claim.
_LIMITS = {"may": "may", "can": "may", "some": "some", "sometimes": "some", "only": "only", "except": "except"}


class Fingerprint(NamedTuple):
    # Two bytes for each word stem, in no order. Many words share each value.
    words: frozenset[int]
    # Those that are names, code or one side of a contrast, in their order.
    names: tuple[int, ...]
    # Of its numbers, its negations and which way round it is. Any difference here is another claim.
    pivot: int

    @classmethod
    def of(cls, text: str) -> Fingerprint:
        text = re.sub(r"(?i)(?<=\d),(?=\d{3})|\b(?:won|shan)(?=['’]t)", "", text)
        text = re.sub(r"(?i), not |\bin place of ", " instead of ", re.sub(r"(?i)\bno one\b", "nobody", text))
        text = re.sub(rf"(?ai)\b(?:{'|'.join(_NUMBERS)})\b", lambda found: _NUMBERS[found[0].casefold()], text)
        numbers = re.findall(r"(?:(?<!\S)-)?\d++(?:[.:]\d++)*+|(?<= )[<>≤≥!]=?(?= )", text)
        pivots = ["?"] * text.rstrip().endswith("?")
        framing, contrasts = _stems(_FRAMING), _stems(_CONTRASTS)
        stems, limits, side = [], set(), ""
        for word in plain_words(re.sub(r"\b\d++", " ", text)):
            if word in _NEGATIONS or word in _DIRECTIONS:
                pivots.append("not" if word in _NEGATIONS else word)
            elif word in _LIMITS:
                limits.add(_LIMITS[word])
            elif word in _SIDES:
                side = _SIDES[word]
            elif word not in STOP_WORDS and (stem := _root(word)) not in framing:
                stems.append(stem)
                pivots += [f"{side} {stem}"] * bool(side)
                side = ""
        marked = re.findall(r"`[^`\n]*+`|\b[A-Z]\w*+|\b\w[a-z]*+[A-Z_\d]\w*+|(?<=\w[./])\w++", text)
        telling = contrasts | set(map(_root, plain_words(" ".join(marked))))
        names = dict.fromkeys(_hash(stem) for stem in stems if stem in telling)
        # What may not be done must not be done.
        pivots += limits - {"may"} if "not" in pivots else limits
        pivots += [] if stems else plain_words(text)
        return cls(frozenset(map(_hash, stems)), tuple(names), _hash(" ".join(numbers + sorted(pivots))))

    def repeats(self, earlier: Fingerprint) -> bool:
        """In doubt it does not: a needless candidate costs a key press, and a swallowed one is lost unseen."""
        if self.pivot != earlier.pivot or self._reorders(earlier):
            return False
        shared, new, gone = len(self.words & earlier.words), self.words - earlier.words, earlier.words - self.words
        if not new:
            return len(gone) <= shared / 2 and gone.isdisjoint(earlier.names)
        # One word in another's place may be a synonym, but is as often the whole point.
        return not gone and len(new) <= min(shared / 5, 4) and new.isdisjoint(self.names)

    def _reorders(self, earlier: Fingerprint) -> bool:
        return [it for it in self.names if it in earlier.names] != [it for it in earlier.names if it in self.names]

    def disputes(self, earlier: Fingerprint) -> bool:
        """Much the same words, with another number or name, or the other way round."""
        shared = len(self.words & earlier.words)
        is_close = shared >= 2 and 2 * shared >= 0.75 * (len(self.words) + len(earlier.words))
        swaps_a_name = not (earlier.words.issuperset(self.names) or self.words.issuperset(earlier.names))
        return is_close and (self.pivot != earlier.pivot or swaps_a_name or self._reorders(earlier))


def _hash(text: str) -> int:
    return zlib.crc32(text.encode()) & 0xFFFF


@functools.cache
def _stemmer() -> apsw.FTS5Tokenizer:
    return apsw.Connection(":memory:").fts5_tokenizer("porter", ["ascii", "tokenchars", "+#"])


def _stem(word: str) -> str:
    tokens = _stemmer()(word.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None, include_offsets=False)
    return next((str(token[0]) for token in tokens if isinstance(token, tuple)), word)


@functools.cache
def _synonyms() -> dict[str, str]:
    return {_stem(word): _stem(line.split()[0]) for line in _SYNONYMS.splitlines() for word in line.split()}


@functools.lru_cache(50_000)
def _root(word: str) -> str:
    stem = _stem(word)
    return _synonyms().get(stem, stem)


@functools.cache
def _stems(words: str) -> frozenset[str]:
    return frozenset(map(_root, words.split()))
