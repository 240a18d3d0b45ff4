"""What vectors add to a question's ranking, and to its grounding."""

from kindex.cache.cache import Record
from kindex.config.settings import default_of
from kindex.graph.selection import Selection
from kindex.search.agreement import VOTERS, votes_of
from kindex.search.grounding import Verdict
from kindex.search.hits import Hit, best_first
from kindex.vectors import calibration
from kindex.vectors.nearest import Match, Nearness
from kindex.vectors.reranker import reranked
from kindex.vectors.space import Space
from kindex.vectors.store import unit_rows
from kindex.workspace import Workspace
from vault.errors import KinError

# For each spread of chance similarities.
MEANING_WEIGHT = 0.22
KINSHIP_WEIGHT = 0.16
# A node without a word of the question must be this many spreads nearer than chance, and not far behind the best.
_BEYOND_CHANCE, _BEHIND_THE_BEST = 2.5, 3
# In spreads. Among a handful of passages the measured floor is so low that any question on software would pass it.
_LEAST_FLOOR = 3.5
_MOST_KINSHIP = 0.8
# Until it is measured.
_USUAL_MEAN, _USUAL_SPREAD, _USUAL_FLOOR = 0.02, 0.07, 0.35
# Below this share of the question's words, the passage to show is the one that means the most.
_FEW_WORDS = 0.34


class VectorMeaning:
    def __init__(self, workspace: Workspace, space: Space, query: str) -> None:
        self._workspace = workspace
        self._space = space
        self._query = query
        vector = unit_rows(space.store.query_vector(query, space.embedder.embed_query))
        self._nearness = Nearness(workspace.graph, space.store, vector)
        self._calibration = known = calibration.latest(workspace, space)
        self._mean, self._spread = (known["mean"], known["spread"]) if known else (_USUAL_MEAN, _USUAL_SPREAD)
        # Of the nodes that were scored.
        self.matches: dict[Record, Match] = {}

    def nearest(self, selection: Selection, wanted: int) -> list[Record]:
        found = self._nearness.nearest(selection, wanted)
        least = max(_BEYOND_CHANCE, self._spreads(found[0][1]) - _BEHIND_THE_BEST) if found else 0
        return [record for record, similarity in found if self._spreads(similarity) > least]

    def blended(self, hits: list[Hit], unit: float) -> list[Hit]:
        self.matches = matches = self._nearness.matches(hit.record for hit in hits)
        if not matches:
            return hits
        unit *= max(0, self._workspace.config["ranking.vector_weight"] / default_of("ranking.vector_weight"))
        hits = best_first(hits)
        meanings = _filled(hits, {record: self._spreads(match.similarity) for record, match in matches.items()})
        hits = best_first(
            self._with_passage(hit).plus("meaning", MEANING_WEIGHT * unit * max(0, meaning - _BEYOND_CHANCE / 2))
            for hit, meaning in zip(hits, meanings, strict=True)
        )
        kinships = _filled(hits, self._kinships(hits))
        least = min(kinships)
        return [
            hit.plus("kinship", KINSHIP_WEIGHT * unit * (it - least)) for hit, it in zip(hits, kinships, strict=True)
        ]

    def reranked(self, hits: list[Hit]) -> list[Hit]:
        try:
            name = self._workspace.config["ranking.reranker"]
            return reranked(name, self._query, hits, self.matches) if name else hits
        except KinError as error:
            self._workspace.notify(f"This search used no reranker. {error}")
            return hits

    def verdict(self, hits: list[Hit]) -> Verdict:
        """A floor that is stale or only guessed can rule a hit out, as the words did, but cannot vouch for one."""
        known = self._calibration
        best = max((self.matches[hit.record].similarity for hit in hits if hit.record in self.matches), default=-1)
        floor = max(known["floor"], self._mean + _LEAST_FLOOR * self._spread) if known else _USUAL_FLOOR
        if best < floor:
            return "ungrounded"
        if not known or calibration.is_stale(self._workspace, self._space, known):
            return "uncalibrated"
        # Some models put all texts close together, so the margin is measured from chance and not from zero.
        margin = self._workspace.config["grounding.weak_margin"]
        return "weak" if best - self._mean < margin * (floor - self._mean) else "grounded"

    def _spreads(self, similarity: float) -> float:
        return (similarity - self._mean) / self._spread

    def _with_passage(self, hit: Hit) -> Hit:
        match = self.matches.get(hit.record)
        return hit._replace(passage=match.passage) if match and hit.coverage < _FEW_WORDS else hit

    def _kinships(self, hits: list[Hit]) -> dict[Record, float]:
        """Feedback, as for words: how like the best hits each node is as a whole, in spreads."""
        embedded = [hit for hit in hits if hit.record in self.matches]
        wholes = unit_rows([self.matches[hit.record].whole for hit in embedded])
        most = self._mean + _MOST_KINSHIP * (1 - self._mean)
        likeness = (wholes @ wholes[:VOTERS].T).clip(max=most) @ votes_of(embedded[:VOTERS])
        return {hit.record: it / self._spread for hit, it in zip(embedded, likeness.tolist(), strict=True)}


def _filled(hits: list[Hit], values: dict[Record, float]) -> list[float]:
    """A node without vectors gets the value that its place would predict, so that being new neither helps nor harms."""
    ranked = sorted(values.values(), reverse=True)
    return [values.get(hit.record, ranked[min(place, len(ranked) - 1)]) for place, hit in enumerate(hits)]
