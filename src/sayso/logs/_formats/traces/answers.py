"""Rebuild a run's answer with its evidence: the prompt of the call that wrote it, tool runs and documents."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from sayso.logs._formats.traces import payloads
from sayso.logs._formats.traces.spans import Span, TraceRun
from sayso.logs._formats.traces.turns import is_answer, is_rewrite, last_turn, without_asides
from sayso.logs._transcript import Place, Transcript
from sayso.messages import MALFORMED, NOT_RECORDED, RETRIEVED, Message, ToolCall
from sayso.messages._handoffs import without_handoff_reasons
from sayso.messages._react import with_react_steps

_OPENING_CHARS = 60
_ECHO_CHARS = 10
# LangGraph pauses and hands over by raising these.
_CONTROL_FLOW = ("GraphInterrupt", "NodeInterrupt", "ParentCommand")
_TRACEBACK = re.compile(r"\s?Traceback \(most recent call last\)")


class NotRecorded(Exception):
    """A run gave an answer, and the trace holds too little of it."""

    def __init__(self, span: Span, part: str) -> None:
        super().__init__(
            f"a model call whose {part} was not recorded: the tracer does not capture content, "
            "or a long prompt went over OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"
        )
        self.line = span.line


class _Reply(NamedTuple):
    span: Span
    messages: list[Message]

    @property
    def answer(self) -> str:
        return self.messages[-1].content.strip() if self.messages and is_answer(self.messages[-1]) else ""


def answers_in(run: TraceRun, tools: bool) -> Iterator[Transcript]:
    """The run's answer, after any that it gave to earlier turns of the user's. What led up to each is `replayed`."""
    replies = [_Reply(span, with_react_steps(payloads.reply_of(span))) for span in _model_calls(run)]
    author = _author(run, replies) if replies else _agent_reply(run)
    found = []
    while author:
        replies = [reply for reply in replies if reply.span.start <= author.span.start and reply is not author]
        prompt, declared = _prompt(author, replies)
        messages = without_asides(with_react_steps([*prompt, *author.messages]))
        earlier = _earlier_author(messages, replies)
        steps = [span for span in run.spans if not earlier or span.start > earlier.span.start]
        steps = [span for span in steps if author.span.kind != "model" or span.start <= author.span.start]
        echoes = [reply.answer for reply in replies if len(reply.answer) > _ECHO_CHARS]
        messages = without_handoff_reasons(_with_tool_runs(_without(echoes, messages), steps, run))
        messages = _with_documents(messages, steps, run, echoes)
        described = [span.tools for span in steps if span.kind == "tool" and span.tools]
        found.append(_transcript(author.span, run, messages, [*described, *declared], tools))
        author = earlier
    return reversed(found)


def _model_calls(run: TraceRun) -> list[Span]:
    """The calls that may have written the answer. Of two instrumented layers, the inner one has the real prompt."""
    calls = [span for span in run.spans if span.kind == "model" and span.id not in run.in_tools]
    # A provider's own SDK may add a span for each call, with no content.
    calls = [span for span in calls if span.input or span.output] or calls
    outer = {span.parent for span in calls if span.output}
    calls = [span for span in calls if span.id not in outer]
    if calls and not (calls[-1].output or calls[-1].error):
        raise NotRecorded(calls[-1], "reply")
    return calls


def _author(run: TraceRun, replies: list[_Reply]) -> _Reply | None:
    """The reply that the run returned, or else its last. A router's or a judge's JSON is no answer."""
    answers = [reply for reply in reversed(replies) if reply.answer]
    try:
        returned = payloads.answer_of(run.root) if run.root else ""
    except MALFORMED:
        returned = ""
    # The longest counts, since a grader's "yes" may stand in the answer too.
    matches = [reply for reply in answers if reply.answer[:_OPENING_CHARS] in returned]
    matches.sort(key=lambda reply: -len(reply.answer[:_OPENING_CHARS]))
    last: _Reply | None = next(chain(matches, (one for one in reversed(replies) if not _is_json(one.answer))), None)
    return last if last and last.answer else None


def _prompt(author: _Reply, replies: list[_Reply]) -> tuple[list[Message], list[object]]:
    """What the author was sent. sayso's request for a rewrite quotes the draft, so the draft's own prompt counts."""
    for reply in (author, *(reply for reply in reversed(replies) if not _is_json(reply.answer))):
        prompt, declared = payloads.prompt_of(reply.span)
        if not is_rewrite(prompt):
            break
    if reply.span.kind == "model" and not prompt:
        raise NotRecorded(reply.span, "prompt")
    return prompt, declared


def _is_json(text: str) -> bool:
    return isinstance(payloads.loaded(text.removeprefix("```json").strip("`").strip()), dict)


def _agent_reply(run: TraceRun) -> _Reply | None:
    """Where the model's calls are not traced, an agent's own span may hold the messages."""
    if (root := run.root) is None or not root.output:
        return None
    if history := payloads.history_of(root):
        reply = _Reply(root._replace(input=None), history)
    elif root.tools or any(span.kind == "tool" for span in run.spans):
        reply = _Reply(root, [Message("assistant", payloads.answer_of(root))])
    else:
        return None
    return reply if reply.answer else None


def _earlier_author(messages: list[Message], replies: list[_Reply]) -> _Reply | None:
    """The call that wrote the previous answer, if the same run holds it."""
    previous = next(filter(is_answer, reversed(messages[: last_turn(messages)])), None)
    return next((reply for reply in reversed(replies) if previous and reply.answer == previous.content.strip()), None)


def _without(echoes: list[str], messages: list[Message]) -> list[Message]:
    """What another call of the run wrote is no evidence, though it is in the prompt."""
    for echo in echoes:
        messages = [
            replace(one, content=one.content.replace(echo, "").strip())
            if one.role in ("system", "user") and echo in one.content and echo != one.content.strip()
            else one
            for one in messages
        ]
    return messages


def _with_tool_runs(messages: list[Message], steps: list[Span], run: TraceRun) -> list[Message]:
    """Mark the results whose tool failed, which few prompts show, and add the runs that the prompt does not hold."""
    start = last_turn(messages)
    calls = {call.id: call for message in messages[start:] for call in message.tool_calls}
    places: dict[object, int] = {}
    for at, message in enumerate(messages):
        if at > start and (call := calls.get(message.tool_call_id or "")):
            places[call.id] = places[_call_key(call)] = at
    shown = {call.name for call in calls.values()}
    *before, answer = messages
    for span in steps:
        if span.kind != "tool" or span.error.startswith(_CONTROL_FLOW) or run.in_tools.get(span.id) == span.name:
            continue
        call = payloads.call_of(span)
        if place := places.get(call.id) or places.get(_call_key(call)):
            # Of several attempts, the last gave the result.
            before[place] = replace(messages[place], is_error=True) if span.error else messages[place]
        elif span.name not in shown or span.id in run.in_tools:
            result = replace(_result(span), tool_call_id=call.id, name=call.name, line=span.line)
            before += [Message("assistant", "", (call,)), result]
    return [*before, answer]


def _call_key(call: ToolCall) -> tuple[str, ...]:
    """A call by its tool and values, since some spans record neither its id nor its argument's name."""
    return call.name, *sorted(map(str, call.arguments.values()))


def _result(span: Span) -> Message:
    if span.error:
        return Message("tool", _TRACEBACK.split(span.error)[0] or span.error, is_error=True)
    return Message("tool", NOT_RECORDED) if span.output is None else payloads.result_of(span)


def _with_documents(messages: list[Message], steps: list[Span], run: TraceRun, echoes: list[str]) -> list[Message]:
    """Begin with what was retrieved, in the order in which the prompt shows it."""
    searches = [span for span in steps if span.kind == "retriever" and not span.error]
    found = {text: span.line for span in searches for text in payloads.documents_of(span.output)}
    if not any(found):
        # A plain function did the search, or the spans hold only ids.
        prompts = [span for span in steps if span.variables and span.id not in run.in_tools]
        given = {text: span.line for span in prompts for text in payloads.context_of(span)}
        if given := {text: line for text, line in given.items() if not any(echo in str(text) for echo in echoes)}:
            searches, found = prompts, given
    if not found:
        return messages
    documents = [Message("system", text, name=RETRIEVED, line=line) for text, line in found.items() if text]
    start = last_turn(messages)
    before, (asked, *after) = messages[:start], messages[start:]
    if asked.role != "user" or all(span.id in run.in_tools for span in searches):
        return [*documents, *messages]
    prompt = "\n\n".join([*(one.content for one in before if one.role == "system" and not one.kind), asked.content])
    documents.sort(key=lambda one: (_opening(one) not in prompt, prompt.find(_opening(one))))
    question = payloads.question_of(run.root).strip() if run.root else ""
    if question and any(_opening(one) in asked.content for one in documents):
        # The application wrote this message from a template, and only the question is the user's.
        before, asked = [*before, Message("system", asked.content)], replace(asked, content=question)
    if None in found and not documents:
        # The retrieved text was recorded nowhere but in the prompt.
        documents = [Message("system", prompt, name=RETRIEVED)]
    return [*documents, *before, asked, *after]


def _opening(document: Message) -> str:
    return document.content.strip()[:_OPENING_CHARS].partition("\n")[0]


def _transcript(
    author: Span, run: TraceRun, messages: list[Message], declared: list[object], tools: bool
) -> Transcript:
    thread = next((span.thread for span in (author, *run.spans) if span.thread), "")
    transcript = Transcript(tools, thread or author.trace)
    transcript.trace_id, transcript.thread_id = author.trace, thread
    transcript.declare(declared)
    start = last_turn(messages)
    transcript.extend(messages[:start], Place(author.line))
    transcript.mark_replayed()
    *turn, answer = messages[start:]
    for at, message in enumerate([*(one for one in turn if not is_answer(one)), answer]):
        transcript.extend([message], Place(author.line, f"{author.trace}:{author.id}:{at}", author.start))
    return transcript
