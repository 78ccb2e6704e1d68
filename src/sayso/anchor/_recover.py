"""Find a conversation's first request, and the rules that later turns added."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sayso.anchor import _cues
from sayso.anchor._anchor import MODES, Anchor, NoRequestError, RequestOrigin
from sayso.anchor._goals import first_goal, first_sentence, goals_of, substantive
from sayso.anchor._segments import MAX_SEGMENT, Segment, cut, segments_of
from sayso.errors import InputError
from sayso.messages import Message, MessagesLike, as_messages

MAX_SENTENCE = 240
MAX_FULL = 4000
MAX_CONSTRAINTS = 12

# The log readers remove a host's text. Messages from memory may still start with some.
_HOST_BLOCK = re.compile(
    r"\s*(?:# AGENTS\.md instructions[^\n]*\s*<(INSTRUCTIONS)>|<(ide_\w{1,30}|local-command-\w{1,20}|turn_aborted"
    r"|command-(?:name|message)|(?:system|environment|session|task|subagent)[-_](?:reminder|instructions?|context"
    r"|notification)|user_instructions)>)"
)
_HOST_TEXT = re.compile(
    r"\[Request interrupted by user|# AGENTS\.md instructions|Caveat: The messages below|/[\w:-]+$"
    r"|(?P<summary>This session is being continued from a previous|Here is a summary of the conversation to date)"
)
_PLAN_OPENING = re.compile(r"Implement the following plan:|PLEASE IMPLEMENT THIS PLAN:|A previous agent produced.*")
_PLAN_CLOSING = "If you need specific details from before exiting plan mode"


def recovery_anchor(conversation_or_messages: MessagesLike, mode: str = "goals") -> Anchor:
    """Recover what the person first asked for, to restate it to a model that has drifted.

    Args:
        conversation_or_messages: A conversation from `read_log`, or a list of messages or OpenAI-style dicts.
        mode: `goals` (up to 12), `first-sentence` (up to 240 characters) or `full` (up to 4,000).

    Raises:
        NoRequestError: No message is a person's.

    Example:
        anchor = sayso.recovery_anchor(messages)
        messages.append({"role": "user", "content": anchor.to_prompt()})
    """
    if mode not in MODES:
        raise InputError(f"unknown anchor mode {mode!r}; expected {', '.join(MODES)}.")
    turns = list(_turns(as_messages(conversation_or_messages)))
    if not turns:
        raise NoRequestError("this conversation has no request from a person, so there is nothing to anchor on.")
    index, segments = _first_request([text for text, _, _ in turns])
    text, origin, line = turns[index]

    goals, omitted = goals_of(segments, is_plan=origin == "plan")
    opening = first_sentence(segments)
    if mode == "full":
        whole, limit = text, MAX_FULL
    elif mode == "first-sentence" or origin == "plan":
        whole, limit = opening.text, MAX_SENTENCE
    else:
        whole, limit = text[_statement(segments)], MAX_SEGMENT
    stated = cut(whole, limit).rstrip()
    texts = (stated,) if mode == "first-sentence" else tuple(goal.text for goal in goals)
    later = [text for text, origin, _ in turns[index + 1 :] if origin != "plan"]
    return Anchor(
        stated_goal=stated,
        goals=texts,
        constraints=_constraints(later, known=texts),
        mode=mode,
        origin=origin,
        omitted=0 if mode == "first-sentence" else omitted,
        truncated=len(whole) > limit,
        line=line,
    )


def _statement(segments: list[Segment]) -> slice:
    """The first thing asked for, with what leads up to it if that is short, or if it is needed to make sense."""
    opening, goal = first_sentence(segments), first_goal(segments)
    start = opening.start if 0 < goal.end - opening.start <= MAX_SENTENCE else goal.start
    if not _cues.BARE.fullmatch(goal.text):
        return slice(start, goal.end)
    index = segments.index(goal)
    near = [segment for segment in segments[max(0, index - 1) : index + 2] if goal.end - segment.start <= MAX_SEGMENT]
    return slice(min(start, near[0].start), near[-1].end)


def _turns(messages: list[Message]) -> Iterator[tuple[str, RequestOrigin, int | None]]:
    """The text of each user turn and each approved plan."""
    summarised = False
    for message in messages:
        summarised = summarised or message.kind == "summary"
        if message.role != "user" and message.kind != "plan":
            continue
        text = _after_host_blocks(message.content)
        opening = _PLAN_OPENING.match(text)
        if opening or message.kind == "plan":
            if plan := text[opening.end() if opening else 0 :].partition(_PLAN_CLOSING)[0].strip():
                yield plan, "plan", message.line
        elif host := _HOST_TEXT.match(text):
            summarised = summarised or bool(host["summary"])
        elif text:
            yield text, "later" if summarised else "request", message.line


def _after_host_blocks(text: str) -> str:
    start = 0
    while block := _HOST_BLOCK.match(text, start):
        closing = f"</{block[1] or block[2]}>"
        end = text.find(closing, block.end())
        if end < 0:
            break
        start = end + len(closing)
    text = text[start:].strip()
    if text.startswith("<command-args>"):
        return text.removeprefix("<command-args>").partition("</command-args>")[0].strip()
    return text.partition("\n<system-reminder>")[0].rstrip()


def _first_request(texts: list[str]) -> tuple[int, list[Segment]]:
    """The first turn that is more than a greeting, or else the very first."""
    for index, text in enumerate(texts):
        segments = segments_of(text)
        if said := substantive(segments):
            return index, said
        if len(text) > 80 and not segments:  # Nothing but a paste, which is then the request.
            break
    else:
        index = 0
    return index, [Segment(cut(texts[index], MAX_SEGMENT).rstrip(), 0, "sentence")]


def _constraints(turns: list[str], known: tuple[str, ...]) -> tuple[str, ...]:
    """The latest standing rules, each once."""
    said = {_key(text) for text in known}
    found: list[str] = []
    for text in reversed(turns):
        for segment in reversed(segments_of(text)):
            key = _key(segment.text)
            if segment.shape in ("sentence", "item") and key not in said and _cues.is_standing(segment.text):
                said.add(key)
                found.append(segment.text)
        if len(found) >= MAX_CONSTRAINTS:
            break
    return tuple(reversed(found[:MAX_CONSTRAINTS]))


def _key(text: str) -> str:
    return text.casefold().rstrip(".! ")
