"""Assess the rows of one run, with one judge and one rubric."""

from __future__ import annotations

import json
import threading
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, cast

from sayso._procedure import run
from sayso.errors import SaysoError
from sayso.evaluation._dataset import Case
from sayso.evaluation._results import Row
from sayso.evaluation._usage import Usage, UsageMeter
from sayso.models import Model, ModelError
from sayso.models._calls import ask
from sayso.models._fingerprint import fingerprint
from sayso.review._judge_input import evidence_texts
from sayso.rubric._definition.checks import Count
from sayso.rubric._definition.rubric import Rubric
from sayso.rubric._folders import read_path
from sayso.rubric._options import AssessOptions, AssessSettings
from sayso.rubric._pipeline import assessment_steps, given_rubric
from sayso.rubric._results.assessment import Assessment
from sayso.rubric._texts.documents import digest

GIVE_UP_AFTER = 8
"""After this many rows in a row found the judge down or silent, the rest are not sent."""


class Grader:
    """Assesses rows. Threads may share it.

    Args:
        judge: The model's fingerprint.
        earlier: The rows of an earlier run. Those that nothing has changed are not assessed again.

    Attributes:
        outage: The judge's last error, if no call has reached it.
    """

    def __init__(
        self, model: Model, judge: str, settings: AssessSettings, earlier: Sequence[Row], *, dry: bool
    ) -> None:
        self._model, self._is_dry = model, dry
        self._options: dict[str, Any] = {**vars(settings), "artifact_class": None}
        self._kept = {row.key: row.assessment for row in earlier if row.assessment and not row.error}
        self._lock = threading.Lock()
        self._rows_without_reply = 0
        self._has_replied = False
        self.usage = Usage(is_estimate=dry)
        self.outage: ModelError | None = None
        self.rubric = self._options["rubric"] = given_rubric(settings) or self._written(settings, earlier)
        context = read_path(settings.context_path, "context").documents if settings.context_path else ()
        plain = replace(settings, rubric=None, artifact_class=None, cache_dir=None, context_path=None)
        checks = [each.check for each in self.rubric.dimensions if not isinstance(each.check, Count | None)]
        parts = model.id, judge, self.rubric.sha256, fingerprint(checks), asdict(plain), [each.text for each in context]
        self._setup = json.dumps(parts)

    def kept(self, case: Case) -> Row | None:
        """The row, if an earlier run has assessed it."""
        row = self._blank(case)
        if row.key not in self._kept:
            return None
        self.usage += Usage(resumed_rows=1)
        return replace(row, assessment=self._kept[row.key])

    def assess(self, case: Case) -> Row:
        """The row with its assessment, or with the reason for none."""
        row, meter = self._blank(case), UsageMeter()
        if self._rows_without_reply >= GIVE_UP_AFTER:
            return replace(row, error=f"Not tried, since the judge gave no reply for {GIVE_UP_AFTER} rows in a row.")
        try:
            result = self._run(meter, case.draft.text, _inputs(case))
            row = row if self._is_dry else replace(row, assessment=result, error=shortfall(result))
        except SaysoError as error:
            row = replace(row, error=str(error))
        with self._lock:
            self.usage += meter.usage
            if meter.usage.calls:
                self._rows_without_reply = self._rows_without_reply + 1 if meter.outage else 0
                self._has_replied |= not meter.outage
                self.outage = None if self._has_replied else meter.outage
        return row

    def _blank(self, case: Case) -> Row:
        key = digest(json.dumps([self._setup, case.draft.text, _inputs(case)]))
        return Row(case.id, case.draft.question, case.draft.text, case.reference, key=key)

    def _run(self, meter: UsageMeter, text: str, inputs: dict[str, Any]) -> Assessment:
        options = cast(AssessOptions, self._options | inputs)
        procedure = assessment_steps(text, self._model, options, is_path=False)
        if not self._is_dry:
            return run(ask(meter.watch(procedure), self._model))
        cached = meter.from_cache(procedure) if options["cache_dir"] else None
        return cached or meter.dry_run(
            assessment_steps(text, self._model, {**options, "cache_dir": None}, is_path=False)
        )

    def _written(self, settings: AssessSettings, earlier: Sequence[Row]) -> Rubric:
        """One rubric for all rows: that of the run which is resumed, or else a new one."""
        for rubric in (row.assessment.rubric for row in earlier if row.assessment):
            if (rubric.rubric_source, rubric.rubric_intent) == ("synthesized", settings.intent.strip()):
                return rubric
        # An empty target takes no call but the one that writes the rubric.
        meter = UsageMeter()
        rubric = self._run(meter, "", {}).rubric
        self.usage += meter.usage
        return rubric


def shortfall(result: Assessment) -> str | None:
    """Why a result is incomplete, if it is: a dimension has no score, or a failed call left text unread."""
    for score in result.per_dim_scores:
        if score.score is None:
            return f"{score.dim_name} has no score: {score.unscored_reason}"
    gaps = (gap for gap in result.coverage.uninspected if gap.cause == "failure")
    return next((f"Some text was not inspected, because {gap.reason}" for gap in gaps), None)


def _inputs(case: Case) -> dict[str, Any]:
    return {"question": case.draft.question, "reference": case.reference, "sources": evidence_texts(case.draft)}
