"""One recall, from the prompt to the matches and the status."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from itertools import chain

from sayso.memory._embedding.embedders import Embedder, same_space
from sayso.memory._recall import ranking
from sayso.memory._recall.index import IndexCache, ScopeIndex, Scores, quantize
from sayso.memory._recall.indexer import Indexer
from sayso.memory._recall.ranking import ScoredRow
from sayso.memory._recall.thresholds import Cutoffs, can_read, cutoffs_for
from sayso.memory._records import Correction, EmbedderError, Match, Recall, Status, User
from sayso.memory._stores import reads
from sayso.memory._stores.base import Session, Store
from sayso.memory._stores.entries import TEAM_SCOPE, both_ends, scope_of, text_key
from sayso.memory._times import has_expired, moment_of
from sayso.memory._wording import keywords
from sayso.memory._wording.relation import echoes

_BY_KEYWORDS = "Keywords are used meanwhile."
_UNREAD = "The embedder cannot read this script, so keywords were used. Name a multilingual one for recall by meaning."
_NEIGHBOURS = 8
MAX_STANDING = 12
_STANDING_READ = 60


def index_fault(census: Mapping[str | None, int], tag: str) -> tuple[Status, str, int]:
    """What is wrong with vectors counted by tag, for this embedder; and how many of them are another's."""
    others = {each: count for each, count in census.items() if each and count and not same_space(each, tag)}
    if foreign := sum(others.values()):
        names = ", ".join(sorted({each.split(":", 2)[2] for each in others}))
        reason = f"Another embedder ({names}) made the vectors of {foreign} of the corrections."
        return "wrong_index", f"{reason} Go back to it, or run `sayso memory reindex`. {_BY_KEYWORDS}", foreign
    if missing := census.get(None):
        return "indexing", f"{missing} of the corrections have no vectors yet. {_BY_KEYWORDS}", 0
    return "ok", "", 0


class Search:
    def __init__(
        self, store: Store, embedder: Embedder, indexer: Indexer, cache: IndexCache, threshold: float | None
    ) -> None:
        self._store, self._embedder, self._indexer, self._cache = store, embedder, indexer, cache
        self._threshold = threshold

    def run(self, prompt: str, users: list[User], k: int, *, wait: bool) -> Recall:
        """The matches from these users' scopes, without guidance. Raises `StoreError`."""
        scopes = {scope_of(user): user for user in users}
        versions = self._versions(list(scopes))
        censuses = {}
        for scope, version in versions.items():
            with self._cache.current(scope, version) as index:
                censuses[scope] = index.census()
        if not any(censuses.values()):
            return Recall("empty", reason=self._why_empty(scope_of(users[0])))
        if not (prompt := both_ends(prompt)).strip():
            return Recall("no_match", reason="The prompt is empty.", standing=self._matches([], list(versions), k)[1])

        query, outage = None, ""
        try:
            query = self._embedder.embed([prompt], query=True, wait=wait)[0]
        except EmbedderError as error:
            outage = f"{error} {_BY_KEYWORDS}"
        behind = {scope: census[None] for scope, census in censuses.items() if None in census}
        if behind and query is not None:
            for scope, missing in behind.items():
                self._indexer.catch_up(scopes[scope], missing, wait=wait)
            versions = self._versions(list(scopes))

        terms, tag = keywords.query_terms(prompt), self._embedder.tag
        unread = query is not None and not can_read(tag, prompt)
        query = None if unread else query
        cutoffs = cutoffs_for(
            tag, query, sum(sum(census.values()) for census in censuses.values()), self._threshold, prompt
        )
        near, worded, total = self._candidates(versions, query, terms, cutoffs, k)
        matches, standing = self._matches(ranking.relevant(near, cutoffs) + worded, list(versions), k)
        if outage:
            return Recall("embedder_down", matches, reason=outage, standing=standing)
        status, reason, _ = index_fault(total, tag)
        if status == "ok" and unread:
            return Recall("ok" if matches else "no_match", matches, "", _UNREAD, standing, by_keywords=True)
        if status == "ok" and not matches:
            best = f"the nearest scores {max(each.score for each in near):.3f}" if near else "none comes near"
            reason = (
                f"No correction is relevant: of {total.total()}, {best}, and the threshold is {cutoffs.threshold:.3f}."
            )
            return Recall("no_match", reason=reason, standing=standing)
        return Recall(status, matches, reason=reason, standing=standing)

    def neighbours(self, scope: str, entries: list[Correction]) -> dict[int, dict[int, float]]:
        """For each stored correction, the ids of the rows that are most like it, with how alike they are."""
        if not (version := self._versions([scope]).get(scope)):
            return {}
        with self._cache.current(scope, version) as index:
            return {entry.id: ranking.neighbours(index, entry.id, _NEIGHBOURS) for entry in entries}

    def _candidates(
        self, versions: dict[str, reads.ScopeVersion], query: Scores | None, terms: list[int], cutoffs: Cutoffs, k: int
    ) -> tuple[list[ScoredRow], list[ScoredRow], Counter[str | None]]:
        """The rows near the prompt; those without usable vectors that share its words; and all rows, by embedder."""
        near, worded, total = [], [], Counter[str | None]()
        for scope, version in versions.items():
            with self._cache.current(scope, version) as index:
                total.update(census := index.census())
                own = [tag for tag in census if tag and query is not None and same_space(tag, self._embedder.tag)]
                if len(own) < len(census):
                    worded += ranking.by_keywords(scope, index, own, terms, k)
                if own and query is not None:
                    searched = index if index.with_vectors else self._shortlist(scope, own, query, k)
                    near += ranking.by_meaning(scope, searched, query, own, terms, cutoffs, k)
        return near, worded, total

    def _versions(self, scopes: list[str]) -> dict[str, reads.ScopeVersion]:
        versions = reads.versions(self._store, scopes)
        for scope in set(scopes) - set(versions):
            self._cache.drop(scope)
        return versions

    def _why_empty(self, scope: str) -> str:
        waiting = sum(count for state, _, count in reads.tally(self._store, "bucket", scope) if state == "pending")
        hint = f" Waiting for `sayso memory review`: {waiting}." if waiting else ""
        return f"This user has no active corrections.{hint}"

    def _shortlist(self, scope: str, tags: list[str], query: Scores, k: int) -> ScopeIndex:
        """Let the server search a scope whose vectors are too many for the cache."""
        index = ScopeIndex()
        index.apply(self._store, reads.nearest(self._store, scope, tags, quantize(query), 100 + k))
        return index

    def _matches(
        self, candidates: list[ScoredRow], scopes: list[str], k: int
    ) -> tuple[tuple[Match, ...], tuple[Match, ...]]:
        # Text comes from the store and never from the cache, so what was forgotten a moment ago is not shown.
        ranked = dict.fromkeys([*ranking.choose(candidates, k), *ranking.choose(candidates, k + ranking.SPARE)])
        with self._store.read() as db:
            return tuple(_best_matches(db, list(ranked), k)), _standing(db, scopes)


def _best_matches(db: Session, ranked: list[ScoredRow], k: int) -> list[Match]:
    """The best `k`. A later statement goes before the one that it may conflict with, so it is never the one cut."""
    rows: dict[int, list[Correction]] = {}
    for scope in {each.scope for each in ranked}:
        rows |= reads.in_force(db, scope, [each.id for each in ranked if each.scope == scope])
    groups = [
        [_match(row, each.scope, each.score) for row in reversed(rows[each.id]) if _holds(row)] for each in ranked
    ]
    found = _distinct(list(chain.from_iterable(groups)))
    if len(found) <= k:
        return found
    # If there are more than `k`, a match that repeats the point of two earlier ones is dropped first.
    crowding = [sum(echoes(match.text, other.text) for other in found[:at]) > 1 for at, match in enumerate(found)]
    kept = set(sorted(range(len(found)), key=crowding.__getitem__)[:k])
    return [match for at, match in enumerate(found) if at in kept]


def _standing(db: Session, scopes: list[str]) -> tuple[Match, ...]:
    """The user's standing corrections and then the team's, the latest first."""
    found = [
        _match(row, scope, 1.0)
        for scope in sorted(scopes, key=TEAM_SCOPE.__eq__)
        for row in sorted(reads.standing(db, scope, _STANDING_READ), key=lambda row: moment_of(row.timestamp))[::-1]
        if _holds(row)
    ]
    return tuple(_distinct(found)[:MAX_STANDING])


def _holds(row: Correction) -> bool:
    return row.kind != "one_off" and not has_expired(row.expires)


def _distinct(matches: list[Match]) -> list[Match]:
    first: dict[int, Match] = {}
    for match in matches:
        first.setdefault(text_key(match.text), match)
    return list(first.values())


def _match(row: Correction, scope: str, score: float) -> Match:
    words = (row.bucket, row.prompt, row.lesson, row.count, scope == TEAM_SCOPE)
    return Match(row.id, row.text, score, *words, row.kind, row.timestamp, row.expires)
