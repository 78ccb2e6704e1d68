"""The gate as an output parser."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from llama_index.core.types import BaseOutputParser

from sayso._procedure import run
from sayso.gate import Gate
from sayso.review._adapter import NOTICE, Draft, Loop, Options, Report, TurnState


class GateOutputParser(BaseOutputParser):
    """Judges a text by its wording alone. Set it as an LLM's `output_parser`, since a template's is never called.

    A parser sees no tool results or nodes, so even a true "the tests pass" is a finding. The wrappers see them.

    Args:
        on_risk: `"annotate"` passes a text at risk on, `"block"` gives the notice, and `"raise"` raises `RiskError`.
        notice: The text given in place of a blocked one.
        on_verdict: Called with each verdict as plain JSON.
        gate: A configured `Gate`.

    Example:
        llm.output_parser = GateOutputParser(on_risk="block", notice="Not verified.")
    """

    def __init__(
        self,
        *,
        on_risk: Literal["annotate", "block", "raise"] = "annotate",
        notice: str = NOTICE,
        on_verdict: Callable[[Report], object] | None = None,
        gate: Gate | None = None,
    ) -> None:
        options: Options = {"on_risk": on_risk, "notice": notice, "on_verdict": on_verdict, "gate": gate}
        self._loop = Loop("llamaindex.parser", options, has_author=False, can_repair=False)

    def __deepcopy__(self, memo: object) -> GateOutputParser:
        # Templates are deep-copied whenever they are filled, and a copy of `on_verdict` would report to nobody.
        return self

    def parse(self, output: str) -> str:
        turn = TurnState()
        decision = run(self._loop.judge(turn, Draft(output)))
        run(self._loop.finish(turn, decision.report, output))
        return decision.text
