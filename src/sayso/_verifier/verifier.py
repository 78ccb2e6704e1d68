"""The choice of a tier, and the functions that run it after the gate."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, get_args

from sayso._options import check_choice, check_number
from sayso._tools import ToolsLike
from sayso._verifier.local import verify_locally
from sayso.errors import InputError
from sayso.gate import Evidence, Gate, Verdict
from sayso.gate._gate import DEFAULT_GATE
from sayso.messages import MessagesLike, SourcesLike

if TYPE_CHECKING:
    from sayso._procedure import Procedure
    from sayso.models import Model, ModelLike

When = Literal["always", "risk"]

_NO_EVIDENCE = "No evidence was given, so no sentence was verified."


def check_options(when: object, threshold: object, *, is_local: bool, prefix: str = "") -> None:
    """Raise `InputError` for a bad option. `prefix` is what the caller's names for them start with."""
    check_choice(f"{prefix}when", when, get_args(When))
    if threshold is None:
        return
    if not is_local:
        raise InputError(f"{prefix}threshold applies to the local verifier, and a model was given.")
    check_number(f"{prefix}threshold", threshold, 0, 1)


class Verifier:
    """One tier with its options, which are those of `verify`. It never changes, so threads can share one."""

    def __init__(self, model: ModelLike | None = None, when: When = "always", threshold: float | None = None) -> None:
        check_options(when, threshold, is_local=model is None)
        self.when, self.threshold = when, threshold
        self.model: Model | None = None
        if model is not None:
            from sayso.models import resolve_model

            self.model = resolve_model(model)

    def verify(self, draft: str, evidence: Evidence, verdict: Verdict) -> Verdict:
        if self.when == "risk" and verdict.status == "PASS":
            return verdict
        if not evidence.given:
            return replace(verdict, not_seen=(*verdict.not_seen, _NO_EVIDENCE))
        if self.model is None:
            return verify_locally(draft, evidence, verdict, self.threshold)
        from sayso._procedure import run

        return run(self._ask(self.model, draft, evidence, verdict))

    async def verify_async(self, draft: str, evidence: Evidence, verdict: Verdict) -> Verdict:
        import asyncio

        from sayso._procedure import arun

        if self.model is None or not evidence.given:
            return await asyncio.to_thread(self.verify, draft, evidence, verdict)
        # `_ask` imports on first use, which would stall the event loop.
        return await arun(await asyncio.to_thread(self._ask, self.model, draft, evidence, verdict))

    def _ask(self, model: Model, draft: str, evidence: Evidence, verdict: Verdict) -> Procedure[Verdict]:
        from sayso._verifier.model_request import verify_by_model

        return verify_by_model(draft, evidence, verdict, model, alarms_only=self.when == "risk")


def verify(
    draft: str,
    messages: MessagesLike | None = None,
    sources: SourcesLike | None = None,
    *,
    tools: ToolsLike | None = None,
    model: ModelLike | None = None,
    when: When = "always",
    threshold: float | None = None,
) -> Verdict:
    """Run the gate, and then check each sentence of a draft against the evidence.

    Args:
        draft: The answer to check.
        messages: The conversation before it, as for `sayso.check`.
        sources: The retrieved texts.
        tools: The tools that the model was given.
        model: Rules on the sentences in one call. If that fails, the gate's verdict is returned with `degraded`.
            With None, the local verifier scores each sentence by how much it adds to the evidence.
        when: `always`, or `risk` to verify only a draft that the gate objects to.
        threshold: The local score, from 0 to 1, at which a sentence is a finding. None takes the fitted default.

    Raises:
        InputError: An option is out of range, or `threshold` is given with a model.

    Example:
        >>> draft = "The museum has a rooftop restaurant, a planetarium and free valet parking."
        >>> verify(draft, sources=["The museum shows Dutch paintings."]).findings[0].rule_id
        'unsupported_sentence'
    """
    verifier = Verifier(model, when, threshold)
    return verifier.verify(draft, *_gated(draft, messages, sources, tools))


async def verify_async(
    draft: str,
    messages: MessagesLike | None = None,
    sources: SourcesLike | None = None,
    *,
    tools: ToolsLike | None = None,
    model: ModelLike | None = None,
    when: When = "always",
    threshold: float | None = None,
) -> Verdict:
    """`verify`, without blocking the event loop."""
    import asyncio

    verifier = Verifier(model, when, threshold)
    return await verifier.verify_async(draft, *await asyncio.to_thread(_gated, draft, messages, sources, tools))


def _gated(
    draft: str, messages: MessagesLike | None, sources: SourcesLike | None, tools: ToolsLike | None
) -> tuple[Evidence, Verdict]:
    evidence = DEFAULT_GATE.evidence(messages, sources, tools=tools)
    return evidence, DEFAULT_GATE.weigh(draft, evidence)


class VerifyingGate(Gate):
    """A gate whose `check` and `weigh` pass their verdict on to a verifier.

    Attributes:
        failures: The reason for each draft on which the verifier gave no ruling.
        without_model: A gate with the same rules that calls no model.
    """

    def __init__(self, verifier: Verifier, **options: Any) -> None:
        super().__init__(**options)
        self._verifier = verifier
        self.without_model: Gate = self if verifier.model is None else Gate(**options)
        self.failures: list[str] = []

    def weigh(self, draft: str, evidence: Evidence) -> Verdict:
        verdict = self._verifier.verify(draft, evidence, super().weigh(draft, evidence))
        self.failures += verdict.degraded
        return verdict
