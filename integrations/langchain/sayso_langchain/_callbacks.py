"""The gate as an observer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult

from sayso._options import check_choice
from sayso.gate import Gate
from sayso.review._adapter import Draft, Observer, Options, Report
from sayso_langchain._chain_io import documents_in
from sayso_langchain._convert import text_of
from sayso_langchain._internals import SOURCE
from sayso_langchain._recorder import Recorder


class GateCallbackHandler(BaseCallbackHandler):
    """Checks each model reply that asks for no tool, against the evidence of the run around it. It changes nothing.

    Pass it in the run's config. Given to a model's constructor, it sees that model's prompts but no retriever.
    One handler can serve any number of runs at once.

    Args:
        on_verdict: A plain function, called with each verdict as JSON, with the model call's `run_id` added.
            Without it, a risk is logged as a warning.
        on_risk: `annotate` only reports. `raise` raises `RiskError`, but in a stream only after the last token.
        gate: A configured `Gate`.
        verify: `"local"` runs the local verifier too.
        verify_threshold: The `threshold` of `sayso.verify`.

    Example:
        model.invoke("Did the tests pass?", {"callbacks": [GateCallbackHandler(print)]})
    """

    # A sync handler, run in order: an async one is swallowed in sync runs, whatever `raise_error` says.
    run_inline = True

    def __init__(
        self,
        on_verdict: Callable[[Report], object] | None = None,
        *,
        on_risk: Literal["annotate", "raise"] = "annotate",
        gate: Gate | None = None,
        verify: Literal["local"] | None = None,
        verify_threshold: float | None = None,
    ) -> None:
        self.raise_error = check_choice("on_risk", on_risk, ("annotate", "raise")) == "raise"
        options = Options(
            on_risk=on_risk, on_verdict=on_verdict, gate=gate, verify=verify, verify_threshold=verify_threshold
        )
        self._observer = Observer("langchain.callback", "run", options)
        # Each open run, with the recorder of the tree that it is in.
        self._recorders: dict[UUID, Recorder] = {}

    def _enter(self, run_id: UUID, parent_run_id: UUID | None) -> Recorder:
        inherited = self._recorders.get(parent_run_id) if parent_run_id else None
        return self._recorders.setdefault(run_id, inherited or Recorder())

    def _leave(self, run_id: UUID) -> Recorder:
        return self._recorders.pop(run_id, None) or Recorder()

    def on_chain_start(
        self, serialized: Any, inputs: Any, *, run_id: UUID, parent_run_id: UUID | None = None, **kwargs: Any
    ) -> None:
        recorder = self._enter(run_id, parent_run_id)
        recorder.on_chain_start(serialized, inputs, **kwargs)
        if parent_run_id is None:
            recorder.add_documents(documents_in(inputs))

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._leave(run_id)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._leave(run_id)

    def on_retriever_start(
        self, serialized: Any, query: str, *, run_id: UUID, parent_run_id: UUID | None = None, **kwargs: Any
    ) -> None:
        self._enter(run_id, parent_run_id)

    def on_retriever_end(self, documents: Sequence[Document], *, run_id: UUID, **kwargs: Any) -> None:
        self._leave(run_id).add_documents(documents)

    def on_retriever_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._leave(run_id)

    def on_tool_start(
        self, serialized: Any, input_str: str, *, run_id: UUID, parent_run_id: UUID | None = None, **kwargs: Any
    ) -> None:
        self._enter(run_id, parent_run_id).on_tool_start(serialized, input_str, run_id=run_id, **kwargs)

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._leave(run_id).on_tool_end(output, run_id=run_id)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._leave(run_id).on_tool_error(error, run_id=run_id)

    def on_chat_model_start(
        self,
        serialized: Any,
        messages: list[list[BaseMessage]],
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        **kwargs: Any,
    ) -> None:
        # Middleware marks its own calls, such as a summary, which are no answer to the user.
        if SOURCE not in (kwargs.get("metadata") or {}):
            self._enter(run_id, parent_run_id).on_chat_model_start(serialized, messages, run_id=run_id, **kwargs)

    def on_llm_start(
        self, serialized: Any, prompts: list[str], *, run_id: UUID, parent_run_id: UUID | None = None, **kwargs: Any
    ) -> None:
        self._enter(run_id, parent_run_id).on_llm_start(serialized, prompts, run_id=run_id)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._leave(run_id).on_llm_error(error, run_id=run_id)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        recorder = self._leave(run_id)
        recorder.on_llm_end(response, run_id=run_id)
        call = recorder.model_calls.get(run_id)
        if call is None or call.reply is None or getattr(call.reply, "tool_calls", None):
            return
        draft = Draft(text_of(call.reply), "", recorder.evidence(call), recorder.sources(call))
        self._observer.check(draft, recorder.tools(), str(run_id))
