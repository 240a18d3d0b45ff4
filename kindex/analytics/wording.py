"""What notes say: how alike two are in their rare words, and where one names another in prose."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise

from kindex.cache.analysis import is_unspaced, terms_of
from kindex.cache.keys import plain_words
from kindex.search.likeness import telling_words

Pair = tuple[int, int]

# Code, comments, headings, links and addresses. A title there is not being talked about.
_NO_PROSE = (
    r"(?s:```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)|%%.*?(?:%%|\Z))|`[^`\n]*`|(?m:^#{1,6} .*)"
    r"|\[[^\[\]\n]*\](?:\]|\([^()\n]*\))|://\S+"
)
_QUOTED_AROUND = 40


def content_words(text: str) -> set[str]:
    """Where a script has no spaces each character is a term, and only two in a row say much."""
    plain = terms_of(text.replace("%20", " ")).split()
    words = {word for word in telling_words(" ".join(set(plain))) if len(word) > 1}
    if not all(map(str.isascii, plain)):
        words.update(a + b for a, b in pairwise(plain) if len(a) == len(b) == 1 and not (a + b).isascii())
    return words


class Vocabulary:
    """Some nodes' words, each weighed by how few of them have it. A template's words weigh nothing."""

    def __init__(self, words: Mapping[int, set[str]], most_holders: int) -> None:
        self._words = words
        self._holders: dict[str, list[int]] = defaultdict(list)
        for node in sorted(words):
            for word in words[node]:
                self._holders[word].append(node)
        # Whole numbers, so that a sum does not depend on the order of a set.
        by_count = [round(100 * math.log(2 + len(words) / count) ** 2) for count in range(1, most_holders + 1)]
        self._weights = {
            word: by_count[len(nodes) - 1] for word, nodes in self._holders.items() if len(nodes) <= most_holders
        }
        self._totals = {node: self._weigh(own) for node, own in words.items()}

    def _weigh(self, words: set[str]) -> int:
        return sum(filter(None, map(self._weights.get, words)))

    def likeness(self, one: int, other: int) -> float:
        """From 0 to 1."""
        shared = self._weigh(self._words[one] & self._words[other])
        return shared and shared / math.sqrt(self._totals[one] * self._totals[other])

    def shared(self, one: int, other: int) -> list[str]:
        """The rarest first."""
        common = self._words[one] & self._words[other] & self._weights.keys()
        return sorted(common, key=lambda word: (-self._weights[word], -len(word), word))

    def alike(self, least: float, fewest_words: int) -> Iterator[tuple[Pair, float]]:
        counts = Counter(pair for word in self._weights for pair in combinations(self._holders[word], 2))
        for pair, count in sorted(counts.items()):
            if count >= fewest_words and (likeness := self.likeness(*pair)) >= least:
                yield pair, likeness


def title_length(title_words: str) -> float:
    """In telling words. Where a script has no spaces, about three characters make one."""
    return sum(1 / 3 if is_unspaced(word[0]) else 1 for word in telling_words(title_words))


def quote_of(title: str, text: str) -> str:
    """The words around a title where prose has it whole. Empty if it has not."""
    words = re.findall(r"\w+[+#]*", title)
    # Alone, a word is a name only if it is spelt as one, and is not just the start of a sentence.
    is_one_word = len(plain_words(title)) == 1
    if not words or (is_one_word and title.islower()):
        return ""
    wording = r"[^\w\n\0|]{1,3}".join(map(re.escape, words))
    before, after = r"(?<![\w/-])" * (not is_unspaced(words[0][0])), r"(?![\w/-])" * (not is_unspaced(words[-1][-1]))
    pattern = rf"(?<=[\w,] ){wording}{after}" if is_one_word else f"(?i){before}{wording}{after}"
    if not (found := re.search(pattern, re.sub(_NO_PROSE, lambda other: "\0" * len(other[0]), text))):
        return ""
    lead = text[max(found.start() - _QUOTED_AROUND, 0) : found.start()].rpartition("\n")[2]
    tail = text[found.end() : found.end() + _QUOTED_AROUND].partition("\n")[0]
    lead = "…" + lead.partition(" ")[2] if len(lead) == _QUOTED_AROUND else lead.lstrip("-*> \t")
    tail = tail.rpartition(" ")[0] + "…" if len(tail) == _QUOTED_AROUND else tail
    return " ".join(f"{lead}{found[0]}{tail}".split())
