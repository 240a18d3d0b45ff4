"""Reading a query's operators as conditions, and whatever only looks like one as words."""

import re
from typing import Any

from whoosh import query as tree
from whoosh.qparser import QueryParser, plugins, syntax

from kindex.cache.keys import plain_words
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search import filters
from kindex.search.filters import HOLDS, Bound, Clause
from kindex.search.phrases import phrase_expression
from kindex.search.stop_words import STOP_WORDS, is_vague
from vault.errors import UsageError, did_you_mean

_TEXT = " "  # The field of words, which no key can be.
_OPENS = r"(?<![^\s(])"
_KEY = rf"(?:{_OPENS}|(?<={_OPENS}-))(?P<text>[^\W\d][\w-]*):(?=[^\s:])(?!//)"
_QUOTED = r'"(?P<text>[^"]*\w[^"]*)"(?P<slop>(?!))?(?!\w)'
_RANGE = r"(?<=:)(?P<open>[\[{])(?P<start>[^\s\]}]+ )? ?(?i:TO)(?P<end> [^\s\]}]+)? ?(?P<close>[\]}])"
_MOST_GROUPS = 20


class Reading:
    def __init__(self, graph: Graph, query: str, selection: Selection) -> None:
        self.graph = graph
        # Narrowed by each condition that is read.
        self.selection = self._given = selection
        self.query = query = re.sub(r':([<>]=?)"', r':"\1', query.replace("“", '"').replace("”", '"'))
        self.words: list[str] = []
        self.remarks: list[str] = []
        parsed = self._parser().parse(query, normalize=False)
        parts = list(parsed) if type(parsed) is tree.And else [parsed]
        self._loose = plain_words(" ".join(part.text for part in parts if _is_word(part)))
        self._is_sentence = not STOP_WORDS.isdisjoint(self._loose)
        self._asks_for_retired = False
        # Filters first, since a phrase gives way if no node that passes them has it.
        conditions = [it for it in sorted(parts, key=_is_phrase) if not _is_word(it) and self._required(it)]
        self.is_narrowed = bool(conditions)
        # As in `what should I know about path:src/`.
        is_chatter = self._is_sentence and all(word in STOP_WORDS or is_vague(word) for word in self._loose)
        self.conditions_suffice = not self._loose or (is_chatter and not all(type(it) is tree.Not for it in conditions))
        self.words[:0] = [_text_of(part) for part in parts if _is_word(part) or _is_phrase(part)]

    def _parser(self) -> Any:
        """Each operator counts only where a person would mean it."""
        query = self.query
        keys = {key for key in re.findall(_KEY, query) if filters.is_key(self.graph, key)}
        field = _KEY.replace(r"[^\W\d][\w-]*", "|".join(map(re.escape, keys)) or "(?!)")
        literal = "".join(f"(?!{re.escape(word)}(?![\\w-]))" for word in self._options_in_notes())
        minus = plugins.OperatorsPlugin.OpTagger(
            rf'{_OPENS}-{literal}(?=["(]|[^\W\d][\w-]*:\S|[^\W\d]\w)', syntax.NotGroup, syntax.PrefixOperator
        )
        either = plugins.OperatorsPlugin.OpTagger(r"(?<=\S\s)OR(?=\s+\S)", syntax.OrGroup)
        quote_opens = "|".join([r"(?<![^\s(-])", *(f"(?<={re.escape(key)}:)" for key in keys)])
        chosen = [
            plugins.PhrasePlugin(f"(?:{quote_opens}){_QUOTED}"),
            plugins.FieldsPlugin(field, remove_unknown=False),
            plugins.RangePlugin(re.compile(_RANGE)),
            plugins.OperatorsPlugin([(minus, 0), (either, 0)], clean=True),
        ]
        if 0 < query.count("(") == query.count(")") <= _MOST_GROUPS and " OR " in query:
            chosen.append(plugins.GroupPlugin())
        return QueryParser(_TEXT, None, chosen)

    def _options_in_notes(self) -> list[str]:
        """In `rm -rf`, `-rf` is what is sought. It shows in notes that have it as typed, with the word before it."""
        found = []
        text = "title || ' ' || (SELECT CAST(body AS TEXT) FROM details WHERE node = number)"
        as_typed = f"instr(replace({text}, '`', ' '), ?)"
        for option in list(re.finditer(r"(?<!\S)-([^\W\d][\w-]+)(?![\w:-])", self.query))[:20]:
            before = [word for word in self.query[: option.start()].split() if not word.startswith("-")][-1:]
            terms = " AND ".join(f'"{term}"' for term in plain_words(" ".join([*before, option[1]])))
            if terms and self.graph.select(self.selection.where(f"{HOLDS} AND {as_typed}", terms, f" {option[0]}"), 1):
                self.remarks.append(
                    f'Notes have {option[0]} as typed, so it is searched for. -"{option[1]}" leaves the word out.'
                )
                found.append(option[1])
        return found

    def _required(self, part: Any) -> bool:
        """Whether it became a condition. Among words, quotes may be punctuation, and in a sentence a colon too."""
        key, text = getattr(part, "fieldname", _TEXT), _text_of(part)
        may_be_words = bool(text and (self._loose if key == _TEXT else self._is_sentence))
        try:
            clause = self._clause(part, is_wanted=key != _TEXT or not text)
        except UsageError:
            if not may_be_words:
                raise
            clause = "0", []
        if not clause:
            return False
        narrowed = self.selection.where(clause[0], *clause[1])
        narrowed = narrowed._replace(retired=narrowed.retired or self._asks_for_retired)
        # A filter that some node passes stands, whatever the others leave of it.
        alone = narrowed if key == _TEXT else narrowed._replace(clauses=narrowed.clauses[-1:])
        if text and not self.graph.select(alone, 1):
            typed = f'the phrase "{text}"' if key == _TEXT else f"{key}:{text}"
            if may_be_words:
                self._asks_for_retired = False
                self.words += [key, text] * (key != _TEXT)
                self.remarks.append(f"No node here has {typed}, so it is read as words.")
                return False
            known = filters.known_values(self.graph, self._given, key) if key != _TEXT else []
            self.remarks.append(f"No node here has {typed}. {did_you_mean(text.lower(), known)}".strip())
        self.selection = narrowed
        return True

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
            return (HOLDS, [expression]) if (expression := phrase_expression(self.graph, text)) else None
        if is_wanted and filters.key_of(part.fieldname) in ("status", "expires", "id"):
            self._asks_for_retired = True
        sql, values = filters.equal_to(self.graph, part.fieldname, text)
        return f"({sql})", values


def _is_phrase(part: Any) -> bool:
    return isinstance(part, tree.Phrase) and part.fieldname == _TEXT


def _is_word(part: Any) -> bool:
    return isinstance(part, tree.Term) and part.fieldname == _TEXT


def _text_of(part: Any) -> str:
    return " ".join(part.words) if isinstance(part, tree.Phrase) else part.text if isinstance(part, tree.Term) else ""
