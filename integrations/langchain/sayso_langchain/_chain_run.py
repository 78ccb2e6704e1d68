"""One run of a guarded chain: prepare its input, then review and repair its output."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain_core.callbacks import adispatch_custom_event, dispatch_custom_event
from langchain_core.language_models import BaseLLM
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig

from sayso.errors import SaysoError
from sayso.gate import GateStream
from sayso.messages import Message
from sayso.review import Draft
from sayso.review.loop import Decision, Loop, raise_risk
from sayso.review.options import KEY
from sayso.review.reviewer import is_large
from sayso.review.steps import Call, Steps
from sayso.review.toolbox import read_tools
from sayso.review.turn import Turn
from sayso_langchain._anatomy import Writer
from sayso_langchain._convert import offered_call, repair_messages, text_of
from sayso_langchain._guidance import GuidedChain
from sayso_langchain._recorder import ModelCall, Recorder
from sayso_langchain._shapes import Answer, attach, conversation_in, documents_in, value_text, with_words


class ChainRun:
    """Call `begin`, run the chain on `input` with `config`, and pass its output to `conclude`."""

    def __init__(
        self,
        loop: Loop,
        given: Any,
        config: RunnableConfig,
        *,
        writers: Sequence[Writer],
        guided: GuidedChain | None,
        answer_key: str | None,
    ) -> None:
        self._loop, self._given, self._outer = loop, given, config
        self._writers, self._guided, self._answer_key = writers, guided, answer_key
        self._recorder = Recorder()
        self._recorder.add_documents(documents_in(given))
        self._conversation = conversation_in(given)
        self._turn = Turn()
        self.input, self.config = given, self._recorder.attached(config, mute=loop.holds)

    def begin(self) -> Steps[None]:
        self._turn = yield from self._loop.begin(self._conversation, self._outer)
        if self._guided:
            self._recorder.not_evidence.append(self._turn.preamble)
            self.input, self.config = self._guided.apply(self._given, self.config, self._turn.preamble)

    def strip(self, output: Any) -> Any:
        return self._guided.strip(output, self._given, self.input) if self._guided else output

    def open_gate(self) -> GateStream:
        return self._loop.stream(self._turn, self._draft("", self._recorder.author_of("")))

    def gate_is_slow(self) -> bool:
        """Whether the evidence is too much to weigh sentences against on an event loop."""
        return self._loop.streams_sentences and is_large(self._draft("", self._recorder.author_of("")))

    def last_reply(self) -> BaseMessage | None:
        call = self._recorder.author_of("")
        return call.reply if call else None

    def conclude(self, output: Any) -> Steps[tuple[Decision, Any]]:
        """Returns the decision, and the output to deliver."""
        loop, turn = self._loop, self._turn
        answer = Answer.locate(output, self._given, self._answer_key)
        if isinstance(output, dict):
            # Only real documents: text under `sources` in an output may be the model's own invention.
            self._recorder.add_documents(documents_in(dict(enumerate(output.values()))))
        call = self._recorder.author_of(answer.text)
        yield from self._capture_from(call)
        first = answer.text

        def rewrite() -> Steps[Draft]:
            nonlocal answer
            answer = yield from self._rewrite(answer, self._call_to_repair(answer) or call)
            return self._draft(answer.text, call)

        decision = yield from loop.settle(turn, self._draft(first, call), rewrite)
        yield from announce(loop, turn, decision, self._outer)
        if not decision.delivers_draft:
            answer = answer.withheld(decision.review, loop.notice)
        if answer.text != first:
            answer = answer.without(first, self._given)
        return decision, attach(answer.output, decision.report)

    def _draft(self, text: str, call: ModelCall | None) -> Draft:
        recorder = self._recorder
        # Parallel models each wrote a part of the answer, from a prompt of their own.
        beside = [
            part for other in recorder.authors_of(text) if other is not call for part in recorder.prompt_of(other)
        ]
        told = [Message("system", part.content) for part in beside if part.role in ("system", "user") and not part.kind]
        messages = [*told, *recorder.evidence(call, self._conversation)]
        writers = self._writers_of(call)
        author = writers[-1].bare if writers else None
        tools = read_tools(recorder.tools(), self._turn)
        return Draft(text, self._turn.question, messages, recorder.sources(call), author=author, tools=tools)

    def _call_to_repair(self, answer: Answer) -> ModelCall | None:
        """Among the calls that wrote an answer, one whose own words are disputed."""
        authors = self._recorder.authors_of(answer.text)
        return next((call for call in authors if any(words in call.text for words in self._turn.disputed)), None)

    def _writers_of(self, call: ModelCall | None) -> Sequence[Writer]:
        return [writer for writer in self._writers if call and writer.described_by(call.serialized)] or self._writers

    def _capture_from(self, call: ModelCall | None) -> Steps[None]:
        """A chain that loads its own history shows the reply being corrected only in its prompt."""
        if self._loop.memory is None or call is None or any(part.role == "assistant" for part in self._conversation):
            return
        prompt = self._recorder.prompt_of(call)
        replies = [index for index, part in enumerate(prompt) if part.role == "assistant"]
        if replies and self._turn.question:
            history = [*prompt[: replies[-1] + 1], Message("user", self._turn.question)]
            yield from self._loop.capture_late(self._turn, history, self._outer)

    def _rewrite(self, answer: Answer, call: ModelCall | None) -> Steps[Answer]:
        """Call the model alone, and put its reply where the first one ended up."""
        if call is None or call.reply is None:
            raise SaysoError("the chain made no model call that could be repeated.")
        writer, old = self._fitting_writer(answer, call, call.reply)
        if acting := [tool.name for tool in map(offered_call, writer.provider_tools) if not self._loop.may_run(tool)]:
            raise SaysoError(f"the provider could run {', '.join(acting)} again. Pass a repair_model without it.")
        # The model is shown its own reply, since it must answer in the form that the parsers expect.
        prompt = [*call.prompt, *repair_messages(call.text or self._turn.draft, self._turn.instruction)]
        model, config = writer.model, Recorder().attached(self._outer, mute=True)
        reply = yield Call(partial(model.invoke, prompt, config), partial(model.ainvoke, prompt, config))
        new = writer.parse(reply)
        if getattr(new, "tool_calls", None):
            raise SaysoError("the model asked for a tool instead of restating, and the call was dropped.")
        if not value_text(new).strip():
            raise SaysoError("the model gave no text.")
        call.replies.append(reply if isinstance(reply, BaseMessage) else AIMessage(reply))
        if _same(old, answer.output) and not isinstance(old, str):
            return Answer.locate(new, self._given, self._answer_key)
        if _same(old, answer.value):
            return answer.replaced(new)
        return answer.replaced(with_words(answer.value, value_text(old).strip(), value_text(new).strip()))

    def _fitting_writer(self, answer: Answer, call: ModelCall, reply: BaseMessage) -> tuple[Writer, Any]:
        """The writer whose parsed reply is the answer, or can be found in it, and that parsed reply."""
        if getattr(answer.value, "tool_calls", None):
            raise SaysoError("the reply asks for tools, so it is not yet an answer to restate.")
        for writer in reversed(self._writers_of(call)):
            try:
                old = writer.parse(text_of(reply) if isinstance(writer.bare, BaseLLM) else reply)
            except Exception:
                continue
            text = value_text(old).strip()
            in_text = text and value_text(with_words(answer.value, text, "")) != answer.text
            if in_text or _same(old, answer.output) or _same(old, answer.value):
                return writer, old
        raise SaysoError("steps after the model changed its text, and only parsers are safe to run again.")


def announce(loop: Loop, turn: Turn, decision: Decision, config: RunnableConfig | None) -> Steps[None]:
    """Report a final verdict to `on_verdict` and as a custom event, and raise if that was the decision."""
    report = decision.report
    yield from loop.finish(turn, report, decision.review.answer)
    if config and getattr(config.get("callbacks"), "parent_run_id", None):
        event = (KEY, report)
        yield Call(
            partial(dispatch_custom_event, *event, config=config),
            partial(adispatch_custom_event, *event, config=config),
        )
    if decision.action == "raise":
        raise_risk(report)


def _same(parsed: object, value: object) -> bool:
    if isinstance(parsed, BaseMessage) and isinstance(value, BaseMessage):
        return text_of(parsed) == text_of(value)
    return bool(parsed == value)
