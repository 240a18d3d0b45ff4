"""A cross-encoder's second opinion of the best hits. It reads the question and a passage together."""

from collections.abc import Mapping

from kindex.cache.cache import Record
from kindex.search.hits import Hit, best_first
from kindex.vectors.local import model_named
from kindex.vectors.nearest import Match
from vault.errors import KinError

RERANKED = 12
# A share of the best score, for each unit of the model's log odds. Alone, the model measured worse than the blend.
WEIGHT = 0.03
_QUESTION_CHARACTERS = 600
_PASSAGE_BYTES = 2000


def reranked(name: str, question: str, hits: list[Hit], matches: Mapping[Record, Match]) -> list[Hit]:
    """Each is judged by the better of two passages: the best by words, and the nearest in meaning."""
    best = hits[:RERANKED]
    if len(best) < 2:
        return hits
    passages = list(
        dict.fromkeys(
            (hit.record, span)
            for hit in best
            for span in (hit.passage, matches[hit.record].passage if hit.record in matches else hit.passage)
        )
    )
    pairs = [
        (question[:_QUESTION_CHARACTERS], f"{record.title}\n{record.excerpt(start, min(end, start + _PASSAGE_BYTES))}")
        for record, (start, end) in passages
    ]
    outputs = model_named(name).run(pairs)
    if outputs[0].size > 2:
        raise KinError(f"{name} gives vectors, and so is no cross-encoder.", "Check 'ranking.reranker'.")
    odds = [float(output.flat[-1]) for output in outputs]
    judged = {
        record: (it, span) for it, (record, span) in sorted(zip(odds, passages, strict=True), key=lambda it: it[0])
    }
    least = min(it for it, _ in judged.values())
    # A node that is asked for by name stays first.
    most = max(it for it, _ in judged.values())
    gains = [most - least if "name" in hit.signals else judged[hit.record][0] - least for hit in best]
    lifted = (
        hit._replace(passage=judged[hit.record][1]).plus("reranker", WEIGHT * best[0].score * gain)
        for hit, gain in zip(best, gains, strict=True)
    )
    return best_first(lifted) + hits[RERANKED:]
