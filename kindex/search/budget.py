"""Fitting text to a number of tokens, with no model's tokenizer at hand."""

import re
from bisect import bisect_right

# Generous on purpose: a short word, a pair of digits, a mark or a line break is a token each.
_PIECE = re.compile(r"[A-Za-z]{1,6}|\d\d?|[!-~\n]")


def tokens_in(text: str) -> int:
    """An estimate that errs high. The count of joined texts is at most the sum of their counts."""
    other_bytes = len(text.encode()) - len(text.encode("ascii", "ignore"))
    return max(len(_PIECE.findall(text)) + (other_bytes + 1) // 2, (len(text) + 3) // 4)


def shortened(text: str, tokens: int) -> str:
    """As much of `text` as fits, ending in an ellipsis if it is not all."""
    if len(text) <= 4 * tokens and tokens_in(text) <= tokens:
        return text
    fitting = bisect_right(range(1, 4 * tokens), tokens, key=lambda length: tokens_in(text[:length] + "…"))
    cut = text[:fitting]
    whole_words = cut.rpartition(" ")[0]
    return cut and (whole_words if len(whole_words) > max(len(cut) - 20, len(cut) / 2) else cut).rstrip() + "…"
