"""The caller's pass marks, and what falls short of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from sayso._options import check_number
from sayso.errors import InputError
from sayso.evaluation._results import Row
from sayso.gate import Verdict
from sayso.gate._verdict import is_risk
from sayso.rubric._definition.rubric import Rubric, plain_key
from sayso.rubric._results.assessment import Assessment

EVERY = "*"

_QUOTES_SHOWN = 3


@dataclass(frozen=True)
class Floors:
    """What an answer must reach to pass. Scores are from 0 to 10.

    Attributes:
        floor: The least score in every dimension, or in each one by id or name, where `*` stands for the others.
        minimum_score: The least aggregate.
        fail_on_risk: Whether the gate's RISK fails an answer.
    """

    floor: float | Mapping[str, float] | None = None
    minimum_score: float | None = None
    fail_on_risk: bool = False

    def __post_init__(self) -> None:
        for value in (*self._given().values(), self.minimum_score or 0):
            check_number("a floor or minimum score", value, 0, 10)

    @property
    def needs_scores(self) -> bool:
        """Whether it asks anything of a judge's scores."""
        return bool(self._given()) or self.minimum_score is not None

    def by_dimension(self, rubric: Rubric) -> dict[str, float]:
        """The floors by dimension id. A name that the rubric lacks is an error, since it would check nothing."""
        given = self._given()
        floors = {each.id: given[EVERY] for each in rubric.dimensions} if EVERY in given else {}
        for name in (name for name in given if name != EVERY):
            ids = [each.id for each in rubric.dimensions if name == each.id]
            ids += (each.id for each in rubric.dimensions if plain_key(name) in map(plain_key, (each.id, each.name)))
            if not ids:
                known = ", ".join(each.id for each in rubric.dimensions)
                raise InputError(f"the rubric has no dimension called {name!r}. It has: {known}.")
            floors[ids[0]] = given[name]
        return floors

    def failures(self, row: Row) -> list[str]:
        """What a row falls short in. Each has a line that says so, and then indented lines of evidence."""
        found = low_scores(row.assessment, self) if row.assessment else []
        found += risks(row.verdict) if self.fail_on_risk and row.verdict else []
        return list(map(row._masked, found))

    def _given(self) -> Mapping[str, float]:
        return {} if self.floor is None else self.floor if isinstance(self.floor, Mapping) else {EVERY: self.floor}


def low_scores(result: Assessment, floors: Floors) -> list[str]:
    """The scores that are below their floors, each with the judge's reason and what it cited against the answer."""
    least, found = floors.by_dimension(result.rubric), []
    for score, evidence in zip(result.per_dim_scores, result.evidence_citations, strict=True):
        if score.score is not None and score.score < least.get(score.dim_id, 0):
            against = [cited for cited in evidence.citations if cited.stance == "against"][:_QUOTES_SHOWN]
            lines = [f"{score.dim_name} is {score.score:g}, below the floor of {least[score.dim_id]:g}."]
            lines += filter(None, [score.score_rationale])
            lines += (f'against, {cited.location}: "{" ".join(cited.quote.split())}"' for cited in against)
            found.append("\n  ".join(lines))
    is_whole = None not in result.scores.values()
    if is_whole and result.aggregate is not None and result.aggregate < (floors.minimum_score or 0):
        found.append(f"The aggregate is {result.aggregate:g}, below the minimum of {floors.minimum_score:g}.")
    return found


def risks(verdict: Verdict) -> list[str]:
    """The findings that make a verdict RISK, each with its reason and the evidence."""
    found = []
    for claim in filter(is_risk, verdict.claims):
        lines = [f'"{claim.text}" is {claim.support} ({claim.rule_id}).', claim.why]
        lines += [f'evidence: "{claim.evidence.text}"'] if claim.evidence and claim.evidence.text else []
        found.append("\n  ".join(" ".join(line.split()) for line in lines))
    return found
