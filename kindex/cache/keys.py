"""The forms in which the cache looks names up."""

from kindex.cache.analysis import chunks_in, words_in
from vault.names import fold, stem, without_extension

# How a name belongs to a node. A link tries them in this order.
BY_ID, BY_FILE, BY_TITLE, BY_ALIAS = range(4)


def names_of(node_id: str, path: str, title: str, aliases: list[str]) -> set[tuple[str, int]]:
    named = [(node_id, BY_ID), (stem(path), BY_FILE), (title, BY_TITLE), *((alias, BY_ALIAS) for alias in aliases)]
    return {(fold(name), kind) for name, kind in named}


def last_word(name: str) -> str:
    """What a link's target shares with every name that it may resolve by. It narrows a search for backlinks."""
    return fold(without_extension(name)).rpartition("/")[2].rpartition("-")[2].strip()


def filter_value(text: str) -> str:
    """A header's value, or a query's. Of a wiki link, its target. Only the start of a long one counts."""
    text = text.strip()
    is_link = text.startswith("[[") and text.endswith("]]")
    return fold((text[2:-2].partition("|")[0] if is_link else text)[:200])


def plain_words(text: str) -> list[str]:
    """A text's words without case, accents or punctuation."""
    return [word.lower() for chunk in chunks_in(text) for word in words_in(chunk)]
