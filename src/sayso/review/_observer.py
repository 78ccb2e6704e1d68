"""The gate as a handler of a framework's events, which reports on each reply and changes nothing."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from sayso._procedure import run
from sayso._telemetry import rule_ids
from sayso.errors import InputError
from sayso.review._loop import Loop
from sayso.review._options import Options
from sayso.review._results import Draft, Report, logger
from sayso.review._tools import read_tools
from sayso.review._turn import TurnState


class Observer:
    """Without `on_verdict`, it logs each risk. `unit` is the framework's word for a model call: `run` or `span`."""

    def __init__(self, origin: str, unit: str, options: Options) -> None:
        # A handler runs inline, and would be told of a verifier's own model calls.
        if options.get("verify") not in (None, False, "local"):
            raise InputError('a handler takes only verify="local". To verify with a model, use a wrapper.')
        self._unit = unit
        self._loop = Loop(origin, {**options, "on_verdict": options.get("on_verdict") or self._log})

    def check(self, draft: Draft, tools: Iterable[object], call_id: str | None) -> None:
        turn = TurnState()
        decision = run(self._loop.judge(turn, replace(draft, tools=read_tools(tools, turn))))
        run(self._loop.finish(turn, {**decision.report, f"{self._unit}_id": call_id}, draft.text))

    def _log(self, report: Report) -> None:
        if report["status"] == "RISK":
            call_id, rules = report[f"{self._unit}_id"], ", ".join(rule_ids(report))
            logger.warning("%s %s made claims that nothing in it shows: %s", self._unit.title(), call_id, rules)
