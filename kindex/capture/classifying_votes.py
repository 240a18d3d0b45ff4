"""Labels for a text, from the texts that are most like it."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

_VOTERS = 10
# From this share of the texts on, a word is quicker to add up as a whole row than by its holders.
_COMMON = 0.1
# The weight of a voter that is against every label. It outvotes a few that are only faintly alike.
_DOUBT = 0.02


class Examples:
    """Texts, each as its words. The first ones have labels, and the others show what is commonplace."""

    def __init__(self, words: Sequence[set[str]], labels: Sequence[Sequence[str]]) -> None:
        self._labels = labels
        holders: dict[str, list[int]] = defaultdict(list)
        for number, own in enumerate(words):
            for word in own:
                holders[word].append(number)
        self._unseen = math.log(2 + len(words)) ** 2
        self._weights = {word: math.log(1 + len(words) / len(numbers)) ** 2 for word, numbers in holders.items()}
        self._holders = {word: np.array(numbers) for word, numbers in holders.items()}
        self._rows = {
            word: (np.bincount(numbers, minlength=len(words)) * self._weights[word]).astype(np.float32)
            for word, numbers in self._holders.items()
            if len(numbers) > _COMMON * len(words)
        }
        self._lengths = np.array([self._length(own) for own in words])

    def _length(self, words: set[str]) -> float:
        return math.sqrt(math.fsum(self._weights.get(word, self._unseen) for word in words)) or 1.0

    def poll(self, words: set[str], itself: int | None = None) -> tuple[list[int], dict[str, float]]:
        """The labelled texts that are most like it, and each label's share of their vote. The best come first."""
        if not self._labels or not (known := sorted(words & self._holders.keys())):
            return [], {}
        shared = np.zeros(len(self._lengths), np.float32)
        for word in known:
            if word in self._rows:
                shared += self._rows[word]
            else:
                shared[self._holders[word]] += self._weights[word]
        votes = (shared / (self._lengths * self._length(words))) ** 2
        if itself is not None:
            votes[itself] = 0
        labelled, others = votes[: len(self._labels)], votes[len(self._labels) :]
        best = np.argpartition(-labelled, min(_VOTERS, len(labelled)) - 1)[:_VOTERS].tolist()
        voters = sorted((it for it in best if votes[it]), key=lambda it: (-votes[it], it))
        # The likest text without labels votes against: sharing a language or a template is no reason for a label.
        total = _DOUBT + others.max(initial=0) + votes[voters].sum()
        shares: dict[str, list[float]] = defaultdict(list)
        for voter in voters:
            for label in self._labels[voter]:
                shares[label].append(float(votes[voter] / total))
        # One example makes no habit, however alike, so a label's first voter counts only as much as its second.
        counted = {label: (sum(own) - own[0] + own[1], own[0] - own[1]) for label, own in shares.items() if own[1:]}
        return voters, dict(
            Counter({label: cast / (1 - void) for label, (cast, void) in counted.items()}).most_common()
        )
