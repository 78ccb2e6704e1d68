"""One run of a guarded chain: prepare its input, then review and repair its output.

In a node of a graph, a chain that ends in a chat model is one step of an agent. Its calls go back to the graph with no
verdict, and the turn travels on that message to the next step.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import is_
from typing import Any

from langchain_core.callbacks import adispatch_custom_event, dispatch_custom_event
from langchain_core.messages import AIMessage, BaseMessage, messages_from_dict, messages_to_dict
from langchain_core.runnables import RunnableConfig

from sayso._procedure import Call, Procedure
from sayso._tools import Tool
from sayso.errors import SaysoError
from sayso.gate import GateStream
from sayso.messages import Message, ToolCall
from sayso.review._adapter import KEY, Decision, Draft, Loop, RepairLoop, Report, read_tools
from sayso_langchain._approval import Pause
from sayso_langchain._chain_io import ChainAnswer, attach, conversation_in, documents_in
from sayso_langchain._chain_repair import Rewriter, check_restated, with_answer_text
from sayso_langchain._convert import text_of, tool_calls, without_thinking
from sayso_langchain._evidence import subagent_verdicts
from sayso_langchain._graph_run import remember_calls, restore_records, trimmed_away, without_reminders
from sayso_langchain._guidance import GuidedChain
from sayso_langchain._inspect_chain import ChainModel
from sayso_langchain._internals import node_of
from sayso_langchain._recorder import ModelCall, Recorder
from sayso_langchain._replay import turn_in
from sayso_langchain._sentences import SentenceStream, send_rest
from sayso_langchain._turn import GraphTurn


@dataclass(frozen=True)
class ChainGuard:
    """A guard's options, and what it knows of its chain.

    Attributes:
        gives_reply: The chain ends in a chat model. With `is_model`, there is nothing else in it.
        tools: Those given to `bind_tools`, kept because the model's own copy of them lacks MCP's annotations.
    """

    loop: Loop
    chain: GuidedChain
    models: Sequence[ChainModel]
    answer_key: str | None
    gives_reply: bool
    is_model: bool
    tools: Sequence[object] = ()


class ChainRun(RepairLoop):
    """Call `begin`, and then `whole`. To stream, run the chain on `input` with `config`, and `conclude` its output."""

    _turn: GraphTurn
    _answer: ChainAnswer

    def __init__(self, guard: ChainGuard, given: Any, config: RunnableConfig, settings: Mapping[str, Any]) -> None:
        self._guard, self._loop, self._given, self._outer, self._settings = guard, guard.loop, given, config, settings
        self._rewriter = Rewriter(guard.loop, guard.models, config, settings if guard.is_model else {})
        self._recorder = Recorder()
        self._recorder.add_documents(documents_in(given))
        self._messages = guard.chain.messages_in(given)
        self._is_step = guard.gives_reply and node_of(config) is not None
        self._earlier: list[Message] = []
        self._so_far: Sequence[BaseMessage] = self._messages or ()
        if self._is_step and self._messages:
            self._so_far = without_reminders(self._messages, config)
            restore_records(self._messages, config)
            self._earlier = trimmed_away(self._messages, config)
        self._conversation = conversation_in(given)
        self._rejected: ChainAnswer | None = None
        self._keeps_hidden = guard.gives_reply and self._messages is not None
        self._pause = Pause(guard.loop, config, self._conversation) if guard.loop.interrupts else None

    @property
    def can_stream(self) -> bool:
        """False during a repair, which shows the user nothing, and where a pause would make the node run again."""
        return not self._turn.repairing and self._pause is None

    def begin(self) -> Procedure[None]:
        loop, chain = self._loop, self._guard.chain
        turn = (yield from self._pause.resumed()) if self._pause else None
        turn = turn or turn_in(self._so_far)
        self._turn = turn = turn or GraphTurn(**vars((yield from loop.begin(self._conversation, self._outer))))
        turn.read_question(self._conversation)
        turn.subagents = subagent_verdicts(self._messages or ())
        self._replay = chain.replay(self._messages, turn)
        self._recorder.not_evidence += [*self._replay.notes, turn.preamble]
        relay, has_one_model = None, self._is_step and len(self._guard.models) == 1
        if has_one_model and loop.by_sentence and loop.streams_sentences and not turn.repairing:
            inline = not loop.stream_is_slow(Draft("", messages=self._conversation))
            relay = SentenceStream(loop, turn, self.open_gate, self._outer, inline=inline).stream_for_muted
        self._watched = self._recorder.attached(self._outer, mute=loop.holds, relay=relay)
        self._prepare()

    def recovers_from(self, error: Exception) -> bool:
        """Whether to run the chain again, which is safe only if it is just a model."""
        if recovers := self._guard.is_model and self._replay.recovers_from(error):
            self._prepare()
        return recovers

    def whole(self) -> Procedure[Any]:
        if self._pause and self._pause.report:
            return (yield from self._ruled(self._pause, self._pause.report))
        chain = self._guard.chain.runnable
        try:
            twins = (chain.invoke, chain.ainvoke)
            output = yield Call(*(partial(call, self.input, self.config, **self._settings) for call in twins))
            if self._turn.repairing and not output.tool_calls:
                check_restated(output)
        except Exception as error:
            if self.recovers_from(error):
                return (yield from self.whole())
            if not self._turn.repairing:
                raise
            self._turn.degrade("repair", error)
            return (yield from self._review(None))[1]
        return (yield from self.conclude(self.strip(output)))[1]

    def strip(self, output: Any) -> Any:
        """The output without what was added to the input, and that a pass-through step or a graph copied into it."""
        output = self._guard.chain.strip(output)
        listed = output.get("messages") if isinstance(output, dict) else None
        if not self._sent or not isinstance(listed, list) or listed[:1] != self._sent[:1]:
            return output
        messages = [*(self._messages or ()), *self._replay.stamp(listed[len(self._sent) :])]
        return type(output)({**output, "messages": messages})

    def open_gate(self) -> GateStream:
        return self._loop.stream(self._turn, self._draft("", self._recorder.author_of("")))

    def gate_is_slow(self) -> bool:
        """Whether the evidence is too much to weigh sentences against on an event loop."""
        return self._loop.stream_is_slow(self._draft("", self._recorder.author_of("")))

    def last_reply(self) -> BaseMessage | None:
        call = self._recorder.author_of("")
        return call.reply if call else None

    def conclude(self, output: Any, released: str | None = None) -> Procedure[tuple[Decision | None, Any]]:
        """Returns the decision, which is None for a step that calls tools, and the output to deliver.

        Args:
            released: The text that the caller has been sent, if it has been sent any chunk of a held answer.
        """
        if released is not None:
            self._turn.shown, self._keeps_hidden = released or self._turn.shown, False
        if isinstance(output, dict):
            # Without its keys, only `Document`s count: text under `sources` may be the model's own invention.
            self._recorder.add_documents(documents_in(dict(enumerate(output.values()))))
        answer = self._locate(output)
        yield from self._capture_from(self._recorder.author_of(answer.text))
        if self._turn.repairing and not output.tool_calls:
            answer = self._continued(output)
        return (yield from self._review(answer))

    def _prepare(self) -> None:
        given, sent = self._given, self._replay.messages
        self._base = len(sent)
        changed = self._messages is not None and (
            len(sent) != len(self._messages) or not all(map(is_, sent, self._messages))
        )
        self._sent = list(sent) if changed else []
        if changed:
            given = {**given, "messages": self._sent} if isinstance(given, Mapping) else self._sent
        self.input, self.config = self._guard.chain.apply(given, self._watched, self._turn.preamble)

    def _review(self, answer: ChainAnswer | None) -> Procedure[tuple[Decision | None, Any]]:
        """With no answer, the model failed in the middle of a repair that an earlier step began."""
        if answer is None:
            self._restore_draft()
        else:
            self._answer = answer
        first = self._answer.text
        self._call = self._recorder.author_of(first)
        if not self._keeps_hidden:
            # Nothing could carry the repair over a lookup to the next step, so the model is asked to restate.
            self._max_lookup_rounds = 0
        decision = yield from self._judge(can_repair=False) if answer is None else self._settle(has_reply=True)
        if decision is None:
            remember_calls(reply := self._pass_on_calls(self._answer.output), self._outer)
            return None, reply
        return decision, (yield from self._deliver(decision, first))

    def _pending_calls(self) -> Sequence[ToolCall] | None:
        return (tool_calls(self._answer.output) or None) if self._is_step else None

    def _offered_tools(self) -> Sequence[Tool]:
        return read_tools([*self._recorder.tools(), *self._guard.tools], self._turn)

    def _judge(self, *, can_repair: bool) -> Procedure[Decision]:
        return self._loop.judge(self._turn, self._draft(self._answer.text, self._call), can_repair=can_repair)

    def _send_back(self) -> None:
        self._rejected = self._answer
        self._turn.held = messages_to_dict([self._answer.output]) if self._is_step else []

    def _refuse(self) -> None:
        self._replay.refuse(self._answer.output)

    def _restore_draft(self) -> None:
        # If an earlier step of the graph rejected the draft, only the turn has it.
        self._answer = self._rejected or self._locate(messages_from_dict(self._turn.held)[0])
        if self._keeps_hidden and (self._rejected is None or self._replay.hidden.before):
            self._replay.give_up([self._answer.output])

    def _ask(self) -> Procedure[None]:
        """Call again the model that wrote the disputed words, and no other step of the chain."""
        turn, replay, answer = self._turn, self._replay, self._answer
        authors = self._recorder.authors_of(answer.text)
        call = next((one for one in authors if any(words in one.text for words in turn.disputed)), self._call)
        if call is None or call.reply is None:
            raise SaysoError("the chain made no model call that could be repeated.")
        if not getattr(answer.value, "tool_calls", None):
            # The model is shown its own reply, since it must answer in the form that the parsers expect.
            self._base = self._base if self._guard.gives_reply else len(replay.messages)
            replay.send_back(call.reply)
        elif not self._is_step:
            raise SaysoError("the reply asks for tools, so it is not yet an answer to restate.")
        added = replay.messages[self._base :]
        if not self._guard.gives_reply:
            new = yield from self._rewriter.rewrite(answer, call, added, turn)
            self._answer = new if isinstance(new, ChainAnswer) else self._locate(new)
            return
        reply = yield from self._rewriter.ask(self._rewriter.models_of(call)[-1], [*call.prompt, *added])
        reply = AIMessage(reply) if isinstance(reply, str) else reply
        if not (self._is_step and reply.tool_calls):
            check_restated(reply)
        call.replies.append(reply)
        reply = reply if self._keeps_hidden else without_thinking(reply)
        self._answer = self._locate(reply) if reply.tool_calls else self._continued(reply)

    def _pass_on_calls(self, reply: AIMessage) -> BaseMessage:
        turn = self._turn
        if turn.repairing:
            # Words beside the call would tell the user about a draft that they never saw.
            return self._stamped(with_answer_text(reply, ""))
        words = self._loop.clear_narration(turn, self._draft(turn.continued(text_of(reply)), self._call))
        sent = send_rest(turn, with_answer_text(reply, words), self._outer)
        turn.shown = ""
        return self._stamped(sent)

    def _deliver(self, decision: Decision, first: str) -> Procedure[Any]:
        loop, turn, answer, draft = self._loop, self._turn, self._answer, decision.review.answer
        if decision.action == "interrupt" and self._pause:
            turn.held = messages_to_dict([self._stamped(answer.output)])
            return (yield from self._ruled(self._pause, decision.report))
        event = verdict_event(decision.report, self._outer)
        yield from loop.finish(turn, decision.report, draft, lambda: self._draft(draft, self._call), event)
        if not decision.delivers_draft:
            answer = answer.withheld(decision, turn.continued(loop.notice))
        if answer.text != first:
            answer = answer.without(first, self._given)
        output = answer.output
        if isinstance(output, AIMessage):
            output = self._stamped(send_rest(turn, output, self._outer))
        return attach(output, decision.report)

    def _ruled(self, pause: Pause, report: Report) -> Procedure[Any]:
        reply, report = yield from pause.ask(self._turn, report)
        event = verdict_event(report, self._outer)
        yield from self._loop.finish(self._turn, report, report["draft"], lambda: self._draft("", None), event)
        return attach(send_rest(self._turn, reply, self._outer), report)

    def _stamped(self, reply: BaseMessage) -> BaseMessage:
        hidden, turn = self._replay.hidden, self._turn
        if self._messages is None:
            return reply
        if not self._keeps_hidden:
            hidden.before = []
        if getattr(reply, "tool_calls", None) and (self._loop.guides or turn.repairing or turn.beside_calls):
            hidden.turn = turn.to_keep()
        return self._replay.stamp([reply])[0]

    def _locate(self, output: Any) -> ChainAnswer:
        return ChainAnswer.locate(output, self._given, self._guard.answer_key)

    def _continued(self, reply: BaseMessage) -> ChainAnswer:
        return self._locate(with_answer_text(reply, self._turn.continued(text_of(reply))))

    def _draft(self, text: str, call: ModelCall | None) -> Draft:
        recorder = self._recorder
        # Parallel models each wrote a part of the answer, from a prompt of their own.
        beside = [
            part for other in recorder.authors_of(text) if other is not call for part in recorder.prompt_of(other)
        ]
        told = [Message("system", part.content) for part in beside if part.role in ("system", "user") and not part.kind]
        messages = [*told, *self._earlier, *recorder.evidence(call, self._conversation)]
        models = self._rewriter.models_of(call)
        author = models[-1].bare if models else None
        tools = self._offered_tools()
        return Draft(text, self._turn.question, messages, recorder.sources(call), author=author, tools=tools)

    def _capture_from(self, call: ModelCall | None) -> Procedure[None]:
        """A chain that loads its own history shows the reply being corrected only in its prompt."""
        if self._loop.memory is None or call is None or any(part.role == "assistant" for part in self._conversation):
            return
        prompt = self._recorder.prompt_of(call)
        replies = [index for index, part in enumerate(prompt) if part.role == "assistant"]
        if replies and self._turn.question:
            history = [*prompt[: replies[-1] + 1], Message("user", self._turn.question)]
            yield from self._loop.memory.capture_late(self._turn, history, self._outer)


def verdict_event(report: Report, config: RunnableConfig) -> Call | None:
    """The call that sends a verdict as a custom event. Outside a run there is nowhere to send it."""
    if not getattr(config.get("callbacks"), "parent_run_id", None):
        return None
    senders: list[Callable[..., Any]] = [dispatch_custom_event, adispatch_custom_event]
    return Call(*(partial(send, KEY, report, config=config) for send in senders))
