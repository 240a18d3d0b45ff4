"""Reading a query's operators as conditions, and whatever only looks like one as words."""

import re
from typing import Any

from whoosh import query as tree
from whoosh.qparser import QueryParser, plugins, syntax

from kindex.cache.analysis import terms_of
from kindex.cache.keys import plain_words
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search import filters
from kindex.search.filters import Bound, Clause
from kindex.search.stop_words import STOP_WORDS
from vault.errors import UsageError, did_you_mean

_TEXT = " "  # The field of words, which no key can be.
_OPENS = r"(?<![^\s(])"
_KEY = rf"(?:{_OPENS}|(?<={_OPENS}-))(?P<text>[^\W\d][\w-]*):(?=[^\s:])(?!//)"
_PHRASE = r'(?<![^\s(:<>=-])"(?P<text>[^"]*\w[^"]*)"(?P<slop>(?!))?(?!\w)'
_RANGE = r"(?<=:)(?P<open>[\[{])(?P<start>[^\s\]}]+ )? ?TO(?P<end> [^\s\]}]+)? ?(?P<close>[\]}])"
_MOST_GROUPS = 20
_HOLDS = "number IN (SELECT rowid FROM terms WHERE terms MATCH ?)"


class Reading:
    def __init__(self, graph: Graph, query: str) -> None:
        self.graph = graph
        self.query = query = re.sub(r':([<>]=?)"', r':"\1', query.replace("“", '"').replace("”", '"'))
        self.words: list[str] = []
        self.remarks: list[str] = []
        self.asks_for_retired = self.has_loose_words = False
        parsed = self._parser().parse(query, normalize=False)
        parts = list(parsed) if type(parsed) is tree.And else [parsed]
        loose = [part.text for part in parts if _is_word(part)]
        # In a sentence, quotes and colons may be punctuation.
        self.is_sentence = any(word in STOP_WORDS for word in plain_words(" ".join(loose)))
        self.clauses = [clause for part in parts if (clause := self._required(part))]

    def _parser(self) -> Any:
        """Each operator counts only where a person would mean it."""
        query = self.query
        keys = {key for key in re.findall(_KEY, query) if filters.is_key(self.graph, key)}
        field = _KEY.replace(r"[^\W\d][\w-]*", "|".join(map(re.escape, keys)) or "(?!)")
        literal = "".join(f"(?!{re.escape(word)}(?!\\S))" for word in self._options_in_notes())
        minus = plugins.OperatorsPlugin.OpTagger(
            rf'{_OPENS}-{literal}(?=["(]|[^\W\d][\w-]*:\S|[^\W\d]\w)', syntax.NotGroup, syntax.PrefixOperator
        )
        either = plugins.OperatorsPlugin.OpTagger(r"(?<=\S\s)OR(?=\s+\S)", syntax.OrGroup)
        chosen = [
            plugins.PhrasePlugin(_PHRASE),
            plugins.FieldsPlugin(field, remove_unknown=False),
            plugins.RangePlugin(re.compile(_RANGE)),
            plugins.OperatorsPlugin([(minus, 0), (either, 0)], clean=True),
        ]
        if 0 < query.count("(") == query.count(")") <= _MOST_GROUPS and " OR " in query:
            chosen.append(plugins.GroupPlugin())
        return QueryParser(_TEXT, None, chosen)

    def _options_in_notes(self) -> list[str]:
        """In `rm -rf`, `-rf` is what is sought. It shows in notes that have it as typed, after the same word."""
        found = []
        for before, word in re.findall(r"(?=(?<!\S)([^\s-]\S*)(?: -\S+)* -([^\W\d]\w+)(?!\S))", self.query)[:20]:
            terms = " AND ".join(f'"{term}"' for term in terms_of(f"{before} {word}").split())
            as_typed = "instr(title || (SELECT CAST(body AS TEXT) FROM details WHERE node = number), ?)"
            if terms and self._is_met((f"{_HOLDS} AND {as_typed}", [terms, f" -{word}"])):
                self.remarks.append(
                    f'Notes have -{word} as typed, so it is searched for. -"{word}" leaves the word out.'
                )
                found.append(word)
        return found

    def _is_met(self, clause: Clause) -> bool:
        return bool(self.graph.select(Selection(retired=True, clauses=[clause]), 1))

    def _required(self, part: Any) -> Clause | None:
        if _is_word(part):
            self.words.append(part.text)
            self.has_loose_words |= bool(terms_of(part.text))
            return None
        key, text = getattr(part, "fieldname", _TEXT), _text_of(part)
        try:
            clause = self._clause(part, is_wanted=True)
        except UsageError:
            if not self.is_sentence or not text:
                raise
            clause = None
        if text and not (clause and self._is_met(clause)):
            if self.is_sentence:
                self.words += [key, text] * (key != _TEXT)
                typed = f'the phrase "{text}"' if key == _TEXT else f"{key}:{text}"
                self.remarks.append(f"No node has {typed}, so it is read as words.")
                return None
            if key != _TEXT:
                hint = did_you_mean(text.lower(), filters.known_values(self.graph, key))
                self.remarks.append(f"No node has {key}:{text}. {hint}".strip())
        return clause

    def _clause(self, part: Any, is_wanted: bool) -> Clause | None:
        if isinstance(part, tree.Not):
            inner = self._clause(part.query, not is_wanted)
            return inner and (f"NOT {inner[0]}", inner[1])
        if isinstance(part, tree.And | tree.Or):
            members = [clause for member in part if (clause := self._clause(member, is_wanted))]
            joined = (" OR " if isinstance(part, tree.Or) else " AND ").join(sql for sql, _ in members)
            return (f"({joined})", [value for _, values in members for value in values]) if members else None
        if isinstance(part, tree.TermRange):
            ends = ((">" if part.startexcl else ">=", part.start), ("<" if part.endexcl else "<=", part.end))
            sql, values = filters.between(
                part.fieldname, [Bound(sign, end) for sign, end in ends if end and end != "*"]
            )
            return f"({sql})", values
        if not (text := _text_of(part)):
            return None
        if part.fieldname == _TEXT:
            self.words += [text] * is_wanted
            return (_HOLDS, [_any_spelling(text)]) if terms_of(text) else None
        self.asks_for_retired |= is_wanted and filters.key_of(part.fieldname) in ("status", "expires", "id")
        sql, values = filters.equal_to(self.graph, part.fieldname, text)
        return f"({sql})", values


def _any_spelling(text: str) -> str:
    """The index follows `GitHub` with its parts, and `github` with nothing."""
    return " OR ".join(f'"{terms}"' for terms in dict.fromkeys(map(terms_of, (text, text.lower()))))


def _is_word(part: Any) -> bool:
    return isinstance(part, tree.Term) and part.fieldname == _TEXT


def _text_of(part: Any) -> str:
    return " ".join(part.words) if isinstance(part, tree.Phrase) else part.text if isinstance(part, tree.Term) else ""
