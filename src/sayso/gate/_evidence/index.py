"""The view of a run's evidence that the kinds of claim use."""

from __future__ import annotations

from itertools import takewhile
from typing import Any

from sayso.gate._cache import lazy
from sayso.gate._english.words import THINGS
from sayso.gate._evidence.evidence import Evidence, Passage
from sayso.gate._evidence.request import Request
from sayso.gate._evidence.steps import RUNNING, Step, Text
from sayso.gate._rules import Rule
from sayso.gate._tools.calls import purpose_of_tool
from sayso.gate._tools.purpose import Purpose, Role
from sayso.gate._verdict import Ruling
from sayso.messages import NOT_RECORDED, REMEMBER

# Checks are looked for in this many of the latest calls.
REACH = 500
_LATELY = 30
_NO_ORDER = frozenset({"do", "run", "take", "make", "work", "confirm"})

_NO_EXIT_CODE = "Exit code: unknown"
_HANDLE_KEYS = ("task_id", "bash_id", "shell_id", "session_id", "shellId", "sessionId")


class EvidenceIndex:
    """The parsed view of one `Evidence`. It grows with it, and caches what the kinds of claim derive.

    Attributes:
        steps: The tool calls with their results, oldest first.
        sources: The retrieved texts that apply to this turn.
        prompts: The user's messages and the system prompts, oldest first.
        texts: All steps, sources and prompts, in the order in which they came.
        tools: The tools that the model was given, by name.
        turn: The number of user messages so far.
        narration: The assistant's latest messages.
        summarised: Earlier messages were replaced by a summary.
        has_media: A message has an image, a sound or a file that the gate cannot read.
        hidden_steps: The positions in `steps` of the results that a provider hid.
        unread_turns: The turns with a message that could not be read.
        indexes: A cache for anything that is derived from the texts, under a key of the deriver's choice.
    """

    def __init__(self, evidence: Evidence) -> None:
        self.tools, self.narration = evidence.tools, evidence.narration
        self.turn = 0
        self.summarised = self.has_media = False
        self.hidden_steps, self.unread_turns = evidence.hidden_steps, evidence.unread_turns
        self._coding_run = 0, False
        self._replies = evidence.replies
        self._requests: dict[int, Request] = {}
        self.steps: list[Step] = []
        self.texts: list[Text | Step] = []
        self.sources: list[Text] = []
        self.prompts: list[Text] = []
        self._running: dict[str, Step] = {}
        # The latest script whose calls the log does not show.
        self.unread_script: Step | None = None
        self.indexes: dict[object, Any] = {}
        self._written: dict[str, int] = {}
        self._written_upto = 0

    @classmethod
    def of(cls, evidence: Evidence) -> EvidenceIndex:
        """The index of this evidence, brought up to date."""
        index = evidence.index = evidence.index if isinstance(evidence.index, cls) else cls(evidence)
        index.turn, index.summarised, index.has_media = evidence.turn, evidence.summarised, evidence.has_media
        for entry in evidence.entries[len(index.texts) :]:
            if isinstance(entry, Passage):
                text = Text(entry)
                index.texts.append(text)
                (index.sources if entry.kind == "source" else index.prompts).append(text)
                continue
            step = Step(entry, len(index.steps), index.tools, index.written)
            index.steps.append(step)
            index.texts.append(step)
            index._link(step)
        if index.sources and index.sources[-1].passage.turn is not None:
            # An earlier turn's document is no source for this answer. It stays in `texts`, so it can back a figure.
            index.sources = [
                text for text in index.sources if text.passage.turn is None or text.passage.turn >= index.turn
            ]
        return index

    @property
    def has_material(self) -> bool:
        """Whether anything was retrieved or called. Only then must an answer's figures come from the evidence."""
        return bool(self.sources) or any(step.call.name != REMEMBER for step in self.steps)

    def _link(self, step: Step) -> None:
        """Link a step to the background command whose output it fetches, or note that it starts such a command."""
        arguments, head = step.call.arguments, step.result.content[:400]
        keys = _HANDLE_KEYS if self._running else ()
        handle = next((str(arguments[key]) for key in keys if key in arguments), "")
        if previous := self._running.get(handle):
            step.previous, step.start = previous, previous.start
            previous.continued = True
            self._running[handle] = step
            if "exited with code" in head:
                del self._running[handle]
        elif "unning " in head and (running := RUNNING.search(head)) and running[1]:
            self._running[running[1]] = step
        elif "code" in arguments and head.startswith(NOT_RECORDED):
            self.unread_script = step

    def rule_on_own(self, rule: Rule) -> Ruling:
        calls = (step for step in self.latest() if step.sent.name in rule.backed_by or step.call.name in rule.backed_by)
        step = next(calls, None)
        if step is None:
            return Ruling("unsupported", rule.why)
        if step.failure:
            return Ruling("contradicted", rule.why, step.pointer(step.failure))
        return Ruling("supported", "A successful call backs it.", step.pointer())

    def unless_unrecorded(self, ruling: Ruling | None, script: Step | None) -> Ruling | None:
        """The ruling, or `unchecked` if it rests on an unrecorded result or predates an unread script."""
        if ruling is None:
            return None
        line, supported = ruling.pointer.text if ruling.pointer else "", ruling.support == "supported"
        if line == NOT_RECORDED or (supported and line == _NO_EXIT_CODE):
            return Ruling("unchecked", "The log does not show how a call went.")
        if script is None or supported:
            return ruling
        ref = ruling.pointer.ref if ruling.pointer else None
        since = any(step.call.id == ref for step in self.steps[script.index :])
        return ruling if since else Ruling("unchecked", "The log does not show what a script did.")

    @property
    def request(self) -> Request:
        if self.turn not in self._requests:
            self._requests = {self.turn: Request(self.user_texts(6))}
        return self._requests[self.turn]

    @lazy
    def catalogue(self) -> list[tuple[str, Purpose]]:
        """The name and the purpose of each tool that the model was given."""
        return [(name, purpose_of_tool(tool)) for name, tool in self.tools.items()]

    @property
    def has_tools(self) -> bool:
        return bool(self.steps or self.tools)

    @property
    def is_coding_run(self) -> bool:
        """Whether the latest calls run commands or work on source files."""
        if self._coding_run[0] != len(self.steps):
            latest = self.steps[:-_LATELY:-1]
            by_path = any("file_path" in step.call.arguments for step in latest)
            on_code = by_path or any(step.purpose.role == Role.SHELL or step.purpose.edits for step in latest)
            self._coding_run = len(self.steps), on_code
        return self._coding_run[1]

    @property
    def orders_a_call(self) -> bool:
        """Whether the user has asked, unconditionally, for an action that one of the tools performs."""
        request = self.request
        if request.conditional or request.looks_back:
            return False
        purposes = [purpose for _, purpose in self.catalogue] + [step.purpose for step in self.steps[-_LATELY:]]
        ordered = (request.verbs | request.acts) - _NO_ORDER
        return any(
            purpose.role == Role.ACTION and ordered & (purpose.acts | purpose.nouns - THINGS.keys())
            for purpose in purposes
        )

    def this_turn(self) -> list[Step]:
        """The steps since the user last spoke, newest first."""
        return list(takewhile(lambda step: step.turn == self.turn, reversed(self.steps)))

    def user_texts(self, latest: int) -> list[str]:
        """The user's messages among the latest prompts, oldest first."""
        return [text.text for text in self.prompts[-latest:] if text.kind == "user"]

    @property
    def question(self) -> Text | None:
        """The user's latest message."""
        return next((text for text in reversed(self.prompts) if text.kind == "user"), None)

    def replies_before(self, turn: int) -> list[str]:
        """The assistant's messages before a turn. They are not evidence, but a host may have dropped their calls."""
        return [text for said_in, text in self._replies if said_in < turn]

    def latest(self) -> list[Step]:
        """The latest `REACH` steps, newest first."""
        return self.steps[: -REACH - 1 : -1]

    def within(self, chars: int, first: int) -> list[Text | Step]:
        """The texts from position `first` on. Of tool results, only the latest that fit in `chars` are kept."""
        kept: list[Text | Step] = []
        for text in reversed(self.texts[first:]):
            if isinstance(text, Text) or chars > 0:
                kept.append(text)
                chars -= len(text.result.content) if isinstance(text, Step) else 0
        return kept[::-1]

    def written(self) -> dict[str, int]:
        """The base names of the files that the assistant wrote whole, each with the index of the first such step."""
        for step in self.steps[max(self._written_upto, len(self.steps) - REACH) :]:
            arguments = step.call.arguments
            if "old_string" not in arguments and "old_str" not in arguments and not step.purpose.opaque:
                for path in step.purpose.writes:
                    self._written.setdefault(path.rpartition("/")[2], step.index)
        self._written_upto = len(self.steps)
        return self._written
