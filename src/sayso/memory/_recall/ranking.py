"""Score an index against a prompt, and choose what to show. Nothing here does I/O."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sayso.memory._recall.index import OTHER, FieldIndex, ScopeIndex, Scores
from sayso.memory._recall.thresholds import Cutoffs

KEYWORD_THRESHOLD = 0.15
KEYWORD_BOOST = 0.05
CLOSE_TO_BEST = 0.15
# Two requests from one line of work resemble each other far more than a request resembles a correction.
TASK_MARGIN = 0.12
FREE_PER_BUCKET = 2
CROWDING = 0.85
# Rows past the first k that the keyword boost may lift.
SPARE = 5
# Word overlap runs lower than cosine similarity for texts on one topic, so it is scaled up.
_OVERLAP_TO_COSINE = 1.5


class ScoredRow(NamedTuple):
    scope: str
    id: int
    key: int
    bucket: int
    score: float


def _leaders(index: ScopeIndex, scores: Scores, rows: NDArray[np.intp], count: int) -> list[int]:
    """The best of these rows, one for each distinct text; of equals, the latest."""
    rows = rows[::-1]
    left, keys = scores[rows], index.keys.values[rows]
    chosen: list[int] = []
    while len(chosen) < min(count, len(rows)) and left[at := left.argmax()] > -np.inf:
        chosen.append(int(rows[at]))
        left[keys == keys[at]] = -np.inf
    return chosen


def _best(index: ScopeIndex, scores: Scores, floor: float, k: int) -> set[int]:
    """The positions of the rows above the floor that `choose` could pick: the leaders overall, and of each bucket."""
    rows = np.flatnonzero((scores >= floor) & index.alive.values)
    overall = _leaders(index, scores, rows, k + SPARE)
    chosen = set(overall)
    if len(overall) == k + SPARE:
        rows = rows[scores[rows] >= CROWDING * scores[overall[-1]]]
        buckets = index.buckets.values[rows]
        for bucket in np.flatnonzero(np.bincount(buckets)):
            chosen.update(_leaders(index, scores, rows[buckets == bucket], k if bucket == OTHER else FREE_PER_BUCKET))
    return chosen


def _candidate(scope: str, index: ScopeIndex, row: int, score: float) -> ScoredRow:
    id, key, bucket = index.ids.values.item(row), index.keys.values.item(row), index.buckets.values.item(row)
    return ScoredRow(scope, id, key, bucket, round(min(1.0, score), 4))


def by_meaning(
    scope: str, index: ScopeIndex, query: Scores, tags: Collection[str], terms: list[int], cutoffs: Cutoffs, k: int
) -> list[ScoredRow]:
    """The rows near the prompt, relevant or nearly so, by their words or by their task."""
    by_task = 1 - (1 - index.task.cosines(query, tags)) / np.float32(1 - TASK_MARGIN)
    scores = np.maximum(index.text.cosines(query, tags), by_task)
    scores[~index.made_by(tags)] = -np.inf
    wanted, found = set(terms), []
    for row in _best(index, scores, cutoffs.threshold / 2, k):
        shared = len(wanted.intersection(index.text.terms_of(row)))
        score = max(0.0, scores.item(row) - (0 if shared else cutoffs.discount))
        found.append(_candidate(scope, index, row, score + (1 - score) * KEYWORD_BOOST * min(shared, 2)))
    return found


def _overlap(field: FieldIndex, alive: NDArray[np.bool_], terms: list[int]) -> Scores:
    """Like the cosine of two sets of words, with less weight on words that many of the scope's rows hold."""
    shared = np.zeros(len(alive), np.float32)
    total = int(np.count_nonzero(alive)) + 10
    for term in terms:
        rows = field.rows_with(term)
        holders = max(1, int(np.count_nonzero(alive[rows])))
        shared[rows] += 0.4 + 0.6 * math.log(total / holders) / math.log(total)
    lengths = np.clip(np.diff(field.ends.values, prepend=0), 1, 12) * min(max(1, len(terms)), 24)
    shared /= np.sqrt(lengths)
    return shared


def by_keywords(scope: str, index: ScopeIndex, skip_tags: Collection[str], terms: list[int], k: int) -> list[ScoredRow]:
    """The rows that share enough words with the prompt, among those that have no usable vector."""
    alive = index.alive.values
    scores = np.maximum(_overlap(index.text, alive, terms), 0.8 * _overlap(index.task, alive, terms))
    scores[index.made_by(skip_tags)] = 0
    return [_candidate(scope, index, row, float(scores[row])) for row in _best(index, scores, KEYWORD_THRESHOLD, k)]


def neighbours(index: ScopeIndex, id: int, count: int) -> dict[int, float]:
    """The rows whose own words are most like those of one row: by meaning, or with no vectors by shared words."""
    if not len(rows := np.flatnonzero((index.ids.values == id) & index.alive.values)):
        return {}
    scores = index.text.cosines_to(row := int(rows[0]))
    if scores is None:
        scores = np.minimum(1, _OVERLAP_TO_COSINE * _overlap(index.text, index.alive.values, index.text.terms_of(row)))
    others = np.flatnonzero(index.alive.values & (index.keys.values != index.keys.values[row]))
    return {index.ids.values.item(at): scores.item(at) for at in _leaders(index, scores, others, count)}


def relevant(candidates: list[ScoredRow], cutoffs: Cutoffs) -> list[ScoredRow]:
    """Nothing unless the best reaches the threshold; then also those just under it that are close to the best."""
    best = max((each.score for each in candidates), default=-1.0)
    floor = min(cutoffs.threshold, max(cutoffs.floor, best - CLOSE_TO_BEST))
    return [each for each in candidates if each.score >= floor] if best >= cutoffs.threshold else []


def choose(candidates: list[ScoredRow], k: int) -> list[ScoredRow]:
    """The best `k` distinct texts, best first. A crowded bucket yields a place only to a match nearly as good."""
    distinct: dict[int, ScoredRow] = {}
    for each in sorted(candidates, key=lambda each: (-each.score, -each.id)):
        distinct.setdefault(each.key, each)
    seen: Counter[int] = Counter()
    worth = {}
    for each in distinct.values():
        seen[each.bucket] += each.bucket != OTHER
        worth[each] = each.score * (CROWDING if seen[each.bucket] > FREE_PER_BUCKET else 1)
    kept = set(sorted(worth, key=lambda each: -worth[each])[:k])
    return [each for each in distinct.values() if each in kept]
