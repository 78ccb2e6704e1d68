"""Count the calls of an assessment, or those that it would make."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from sayso.models import ModelError, ModelTimeoutError, ModelUnavailableError, Reply, Request
from sayso.models._calls import ModelProcedure, Outcome
from sayso.rubric._pipeline import advance
from sayso.rubric._results.assessment import Assessment
from sayso.rubric._texts.documents import size

BYTES_PER_TOKEN = 4

_REASON = "A reason of about the length that a judge gives for a score, in one short sentence."


@dataclass(frozen=True)
class Usage:
    """What a run cost.

    Attributes:
        calls: Requests sent to the judge, failed ones too.
        cache_hits: Replies taken from `cache_dir` instead.
        input_tokens, output_tokens: Those of `calls`, where the judge reports them.
        resumed_rows: Rows whose assessment was kept from `out`.
        is_estimate: Whether it was a dry run, which makes no call.
    """

    calls: int = 0
    cache_hits: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    resumed_rows: int = 0
    is_estimate: bool = False

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.calls + other.calls,
            self.cache_hits + other.cache_hits,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.resumed_rows + other.resumed_rows,
            self.is_estimate or other.is_estimate,
        )


class UsageMeter:
    """Counts the calls and tokens of one assessment. `outage` is the judge's error, if it answered no call."""

    def __init__(self) -> None:
        self.usage = Usage()
        self.outage: ModelError | None = None
        self._has_replied = False

    def watch(self, steps: ModelProcedure[Assessment]) -> ModelProcedure[Assessment]:
        """The same steps, with each call counted."""
        with closing(steps):
            step = advance(steps)
            while isinstance(step, list):
                outcomes = yield step
                for outcome in outcomes:
                    self._count(outcome)
                step = advance(steps, outcomes)
        self.usage += Usage(cache_hits=max(0, step.receipt.calls - self.usage.calls))
        return step

    def dry_run(self, steps: ModelProcedure[Assessment]) -> Assessment:
        """Drive steps that have no cache with made-up replies."""
        watched = self.watch(steps)
        step = advance(watched)
        while isinstance(step, list):
            step = advance(watched, [_made_up_reply(request) for request in step])
        return step

    def from_cache(self, steps: ModelProcedure[Assessment]) -> Assessment | None:
        """The result, if the steps need no call."""
        with closing(self.watch(steps)) as watched:
            step = advance(watched)
        return None if isinstance(step, list) else step

    def _count(self, outcome: Outcome) -> None:
        reply = outcome if isinstance(outcome, Reply) else Reply("")
        self.usage += Usage(1, 0, reply.input_tokens or 0, reply.output_tokens or 0)
        is_down = isinstance(outcome, ModelUnavailableError | ModelTimeoutError)
        self._has_replied |= not is_down
        self.outage = outcome if isinstance(outcome, ModelError) and not self._has_replied else None


def _made_up_reply(request: Request) -> Reply:
    text = json.dumps(_filled(request.schema or {}))
    return Reply(text, size(request.text) // BYTES_PER_TOKEN, size(text) // BYTES_PER_TOKEN)


def _filled(schema: Mapping[str, Any], index: int = 0) -> Any:
    """A value of the schema. `index` makes the items of a list differ."""
    if "anyOf" in schema:
        return _filled(schema["anyOf"][index % 2], index)
    if "enum" in schema:
        return schema["enum"][-1 if index else 0]
    match schema.get("type"):
        case "object":
            return {key: _filled(inner, index) for key, inner in schema["properties"].items()}
        case "array":
            return [_filled(schema["items"], number) for number in range(min(4, schema["maxItems"]))]
        case "integer":
            return min(schema["minimum"] + index, schema["maximum"])
        case "boolean":
            return False
    return f"{index} {_REASON}"[: schema.get("maxLength")]
