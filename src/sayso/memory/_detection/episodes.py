"""Cut a conversation into episodes: a task, the reply to it, the user's correction, and the repair."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sayso.memory._detection.buckets import bucket_of
from sayso.memory._detection.detector import CORRECTION_CONFIDENCE, confidence_of
from sayso.memory._detection.features import is_request
from sayso.memory._wording.phrase_matcher import words_of
from sayso.memory._wording.statements import is_partly_one_off, own_words, statements_in
from sayso.messages import Conversation, Message, MessagesLike, as_messages

# How far `last_episodes` looks back: in messages for each user turn, and in user turns for the task.
_REACH, _TURNS = 1000, 12
_STATED_CONFIDENCE = 0.9


@dataclass(frozen=True, slots=True)
class Episode:
    """One correction, or one stated preference, in its setting.

    Attributes:
        correction: The user's words.
        prompt: The task: the last substantive request before the correction, or nothing if there was none.
        reply: The assistant's last words before the correction.
        repair: The assistant's last words after it and before the user's next turn, if there are any yet.
        source, line, timestamp: Where and when a log recorded the correction.
    """

    correction: str
    prompt: str
    reply: str
    repair: str
    bucket: str = "other"
    confidence: float = 1.0
    source: str = ""
    line: int | None = None
    timestamp: str | None = None


@dataclass(slots=True)
class _UserTurn:
    """A user's message, with what the assistant said before and after it. `reply` is None until it has acted."""

    message: Message
    index: int
    reply: str | None
    repair: str = ""

    def sets_task(self) -> bool:
        """An opening turn of nothing but pasted code sets a task. A later one is more often a result."""
        text = self.message.content
        return is_request(text, self.reply or "") or (self.reply is None and not words_of(text))

    def episodes(self, source: str, *, preferences: bool) -> list[Episode]:
        """The turn as a correction, or else each preference in it. Their task is the rest of the turn."""
        said, reply = self.message, self.reply or ""
        text = own_words(said.content)
        confidence = 0.0 if self.reply is None else confidence_of(text, reply, said.interrupted, said.rejected_tool)
        corrects = confidence >= CORRECTION_CONFIDENCE
        # A "no" with no reply before it answers something that we were not shown.
        is_unseen = self.reply is None and text[:3].lower() in ("no,", "no.", "no!")
        stated = statements_in(text) if preferences and not is_unseen else []
        found = {one.text: _STATED_CONFIDENCE if one.sure else CORRECTION_CONFIDENCE for one in stated}
        if corrects and len(found) < 2 and not (found and is_partly_one_off(text)):
            found = {text: max([confidence, *found.values()])}
        origin = (source, said.line, said.timestamp)
        return [
            Episode(words, "" if words == text else text, reply, self.repair, bucket_of(words, reply), sure, *origin)
            for words, sure in found.items()
        ]


def find_episodes(conversation: MessagesLike, *, preferences: bool = True) -> Iterator[Episode]:
    """Yield every correction and preference in order, except those in the replayed part of a resumed or forked log."""
    source, replayed = _origin(conversation)
    task = ""
    since: list[_UserTurn] = []
    for turn in _turns(as_messages(conversation)):
        episodes = turn.episodes(source, preferences=preferences)
        if episodes:
            task = _first_request(reversed(since)) or task
            since.clear()
        if turn.index >= replayed:
            yield from (replace(episode, prompt=task or episode.prompt) for episode in episodes)
        if _may_set_task(turn, episodes):
            since.append(turn)


def last_episodes(messages: MessagesLike) -> list[Episode]:
    """The episodes of the last user turn. The time does not grow with the history."""
    tail, cut = _tail(messages)
    turns = list(_turns(tail, under_way=cut))
    episodes = turns[-1].episodes(_origin(messages)[0], preferences=True) if turns else []
    earlier = (turn for turn in turns[-2::-1] if _may_set_task(turn, turn.episodes("", preferences=True)))
    task = _first_request(earlier) if episodes else ""
    return [replace(episode, prompt=task or episode.prompt) for episode in episodes]


def last_turn(messages: MessagesLike) -> Episode | None:
    """The user's own words in the last turn with the reply before them, whatever they say."""
    turns = list(_turns(_tail(messages)[0]))
    said = own_words(turns[-1].message.content) if turns else ""
    return Episode(said, "", turns[-1].reply or "", "", confidence=_STATED_CONFIDENCE) if said else None


def _may_set_task(turn: _UserTurn, episodes: list[Episode]) -> bool:
    """A request that states a preference in passing is still a request, and so is any opening turn."""
    said = turn.message.content
    return turn.reply is None or not any(episode.correction == own_words(said) for episode in episodes)


def _first_request(turns: Iterable[_UserTurn]) -> str:
    return next((turn.message.content for turn in turns if turn.sets_task()), "")


def _origin(messages: MessagesLike) -> tuple[str, int]:
    return (messages.path, messages.replayed) if isinstance(messages, Conversation) else ("", 0)


def _is_turn(message: Message) -> bool:
    return message.role == "user" and bool(message.content) and not message.content.isspace()


def _turns(messages: Iterable[Message], *, under_way: bool = False) -> Iterator[_UserTurn]:
    # Turns typed one after another share the reply before them and the repair after them.
    waiting: list[_UserTurn] = []
    reply: str | None = None
    acted = False
    for index, message in enumerate(messages):
        # A session that opens with an approved plan, a summary or a command has work to correct before any turn.
        under_way = under_way or message.kind in ("plan", "summary") or bool(message.tool_calls)
        if message.role == "assistant" and (waiting or under_way):
            if not acted:
                reply, acted = "", True
            if message.content and not message.content.isspace():
                reply = message.content
        elif _is_turn(message):
            if acted:
                yield from (replace(turn, repair=reply or "") for turn in waiting)
                waiting, acted = [], False
            if reply is None and waiting and (message.interrupted or message.rejected_tool):
                reply = ""
            waiting.append(_UserTurn(message, index, reply))
    yield from (replace(turn, repair=reply or "") if acted else turn for turn in waiting)


def _tail(messages: MessagesLike) -> tuple[list[Message], bool]:
    """The last few turns, which alone are converted, and whether the conversation began before them."""
    history = messages.messages if isinstance(messages, Conversation) else messages
    if not isinstance(history, Sequence) or isinstance(history, str | bytes):
        history = as_messages(messages)
    tail: list[Message] = []
    turns = gap = 0
    for raw in reversed(history):
        converted = [raw] if isinstance(raw, Message) else as_messages([raw])
        tail += reversed(converted)
        turns, gap = (turns + 1, 0) if any(map(_is_turn, converted)) else (turns, gap + 1)
        if turns > _TURNS or gap > _REACH:
            return tail[::-1], True
    return tail[::-1], False
