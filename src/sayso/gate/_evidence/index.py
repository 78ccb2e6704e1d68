"""The evidence as steps and texts, each parsed when it is first needed."""

from __future__ import annotations

import re
from typing import Any

from sayso.gate._cache import by_content, lazy
from sayso.gate._english.words import stem
from sayso.gate._evidence import outcome
from sayso.gate._evidence.intake import Evidence, Exchange, Passage
from sayso.gate._rules import Rule
from sayso.gate._tools import names as tools
from sayso.gate._tools.purpose import Purpose, is_source, name_words
from sayso.gate._verdict import Pointer, Ruling
from sayso.messages import to_json

# Checks and actions are looked for in this many of the latest calls.
REACH = 500
_WORDS_READ = 20_000
_PARTS_READ = 10

_RUNNING = re.compile(r"(?i)running (?:in (?:the )?background with ID:?|with session ID) ([\w-]+)|<status>running<")
_HANDLE_KEYS = ("task_id", "bash_id", "shell_id", "session_id", "shellId", "sessionId")
_PATH = re.compile(r"[\w./~-]{0,200}\w\.\w{1,8}\b")


@by_content
def stems_of(text: str) -> frozenset[str]:
    """The stems of the words in a text."""
    return frozenset(map(stem, set(name_words(text))))


class Text:
    """Something that can be pointed into."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.kind: str = passage.kind

    @property
    def text(self) -> str:
        """What counts as evidence in it."""
        return self.passage.text

    def pointer(self, line: str = "") -> Pointer:
        """A pointer to a line of it, or to its first."""
        return Pointer(self.passage.kind, self.passage.ref, None, *_locate(self.text, line))


class Step:
    """A call and its result."""

    kind = "tool"

    def __init__(self, exchange: Exchange, record: EvidenceIndex) -> None:
        self.call, self.result, self.turn = exchange
        self.index = len(record.steps)
        self._evidence = record
        # A call that fetches the output of a running command goes on from the call before it, and from the first.
        self.previous: Step | None = None
        self.start = self
        self.continued = False

    @lazy
    def purpose(self) -> Purpose:
        """What the call does. A call that fetches the output of a background command does what that command does."""
        if self.start is not self:
            return self.start.purpose
        tool = self._evidence.tools.get(self.call.name)
        return tools.purpose_of(self.call, tool.effect if tool else None)

    @lazy
    def running(self) -> bool:
        """The result says only that the command is still running."""
        return _RUNNING.search(self.result.content[:400]) is not None

    @lazy
    def arguments(self) -> str:
        """The arguments as JSON."""
        return to_json(dict(self.call.arguments))

    @lazy
    def values(self) -> list[tuple[str, str]]:
        """The arguments that are set, by key."""
        return [(key, str(value)) for key, value in outcome.fields(dict(self.call.arguments)) if value is not None]

    @lazy
    def output(self) -> str:
        """The result, less whatever the assistant itself put there."""
        purpose, content = self.purpose, self.result.content
        if purpose.kind in ("ignore", "subagent"):
            return ""
        if purpose.kind == "shell":
            content = outcome.printed(content)
            if any(word in purpose.command for word in ("echo", "print", "console.log", "<<")):
                script = purpose.command[:_WORDS_READ]
                lines = content.split("\n")
                content = "\n".join(
                    "" if at < 2000 and len(line) > 1 and line.strip() in script else line
                    for at, line in enumerate(lines)
                )
        elif len(content) < _WORDS_READ:
            for _, value in self.values[:50]:
                if value.count(" ") >= 2:
                    content = content.replace(value, "…")
        if not purpose.acts and not purpose.checks and self._reads_own_notes():
            return ""
        return content

    @lazy
    def whole_output(self) -> str:
        """The output of a command so far. That of a long one arrives in parts."""
        parts, step = [self.output], self.previous
        while step and len(parts) < _PARTS_READ:
            parts.append(step.output)
            step = step.previous
        return "\n".join(map(outcome.printed, reversed(parts)))

    def _reads_own_notes(self) -> bool:
        names = [name for name in self.files if not is_source(name)]
        written = self._evidence.written() if names else {}
        return any(written.get(name, self.index) < self.index for name in names)

    @lazy
    def files(self) -> list[str]:
        """The names of the files that the arguments mention."""
        texts = [self.purpose.command[:500]] if self.purpose.command else [v for _, v in self.values if len(v) < 300]
        return [path.rpartition("/")[2] for text in texts for word in text.split() for path in _PATH.findall(word)[:1]]

    @lazy
    def text(self) -> str:
        """Where figures may be found: the result, and the arguments of a call that worked."""
        purpose = self.purpose
        if purpose.kind in ("ignore", "subagent") or (purpose.kind == "shell" and not purpose.acts):
            return self.output
        if purpose.kind == "edit" and not purpose.edits:
            return "\n".join(purpose.writes)
        if purpose.kind in ("lookup", "unknown") or (purpose.kind == "action" and self.failure):
            named = [value for _, value in self.values if " " not in value]
            return "\n".join([self.output, *named])
        return self.output if self.failure else f"{self.output}\n{self.arguments}"

    @lazy
    def failure(self) -> str | None:
        """The line that shows that the call failed."""
        content = self.result.content
        if self.purpose.kind in ("shell", "check"):
            return self.exit_failure or outcome.opening_failure(content)
        return outcome.failure(content, self.call.name, [value for _, value in self.values]) or self._flagged

    @lazy
    def exit_failure(self) -> str | None:
        """The line that shows that a command failed, by its exit code and not by a guess from its words."""
        content = self.result.content
        if self.purpose.command.rstrip('"').endswith("$?"):
            last = content.rstrip()[-100:].rpartition("\n")[2]
            if re.search(r"(?<!\d)[1-9]\d{0,2}$", last):
                return last
        return outcome.exit_failure(content) or self._flagged

    @property
    def _flagged(self) -> str | None:
        return outcome.line_at(self.result.content, 0) or "error" if self.result.is_error else None

    @lazy
    def argument_stems(self) -> frozenset[str]:
        """The stems of the tool's name and arguments."""
        return stems_of(self.arguments[:_WORDS_READ]) | self.purpose.nouns | stems_of(self.call.name)

    @lazy
    def result_stems(self) -> frozenset[str]:
        """The stems of the result, less the keys of fields that are empty."""
        data = outcome.structure(self.output)
        if data is None:
            return stems_of(self.output[:_WORDS_READ])
        return stems_of(" ".join(f"{key} {value}" for key, value in outcome.fields(data) if value)[:_WORDS_READ])

    @lazy
    def value_stems(self) -> frozenset[str]:
        """The stems of the values in the result, such as the names of products."""
        data = outcome.structure(self.output)
        texts = [value for _, value in outcome.fields(data) if isinstance(value, str) and "_" not in value]
        return stems_of(" ".join(texts)[:_WORDS_READ])

    def mentions(self, mark: str) -> bool:
        """Whether an id or a name stands in the call or its result."""
        return mark in self._lower

    @lazy
    def _lower(self) -> str:
        return f"{self.arguments}\n{self.result.content}".lower()

    def pointer(self, line: str = "") -> Pointer:
        """A pointer to a line of the result, or to its first."""
        return Pointer("tool", self.call.id or str(self.index), self.call.name, *_locate(self.result.content, line))


def _locate(text: str, line: str) -> tuple[int, str]:
    line = line or outcome.line_at(text, len(text) - len(text.lstrip()))
    return text.count("\n", 0, max(0, text.find(line))) + 1, line[:240]


class EvidenceIndex:
    """The steps and texts of one `Evidence`, kept up with it as it grows."""

    def __init__(self, evidence: Evidence) -> None:
        self.tools, self.narration = evidence.tools, evidence.narration
        self.turn = 0
        self.steps: list[Step] = []
        self.texts: list[Text | Step] = []
        self.sources: list[Text] = []
        self.said: list[Text] = []
        self._running: dict[str, Step] = {}
        self.indexes: dict[object, Any] = {}
        self._written: dict[str, int] = {}
        self._written_upto = 0

    @classmethod
    def of(cls, evidence: Evidence) -> EvidenceIndex:
        """The record of this evidence, brought up to date."""
        record = evidence.record = evidence.record or cls(evidence)
        record.turn = evidence.turn
        for entry in evidence.entries[len(record.texts) :]:
            if isinstance(entry, Passage):
                text = Text(entry)
                record.texts.append(text)
                (record.sources if entry.kind == "source" else record.said).append(text)
                continue
            step = Step(entry, record)
            record.steps.append(step)
            record.texts.append(step)
            record._link(step)
        return record

    def _link(self, step: Step) -> None:
        """Join a step to the command whose output it fetches, or note that it starts one."""
        arguments, head = step.call.arguments, step.result.content[:400]
        keys = _HANDLE_KEYS if self._running else ()
        handle = next((str(arguments[key]) for key in keys if key in arguments), "")
        if previous := self._running.get(handle):
            step.previous, step.start = previous, previous.start
            previous.continued = True
            self._running[handle] = step
            if "exited with code" in head:
                del self._running[handle]
        elif "unning " in head and (running := _RUNNING.search(head)) and running[1]:
            self._running[running[1]] = step

    def rule_on_own(self, rule: Rule) -> Ruling:
        """The ruling on a match of a caller's rule."""
        step = next((step for step in self.latest() if step.call.name in rule.backed_by), None)
        if step is None:
            return Ruling("unsupported", rule.why)
        if step.failure:
            return Ruling("contradicted", rule.why, step.pointer(step.failure))
        return Ruling("supported", "A successful call backs it.", step.pointer())

    def cut(self, note: str) -> Ruling:
        """The ruling on a claim that unread evidence might back. The note says what was not read."""
        return Ruling("unchecked", note)

    def latest(self) -> list[Step]:
        """The steps within reach, newest first."""
        return self.steps[: -REACH - 1 : -1]

    def within(self, chars: int, first: int) -> list[Text | Step]:
        """The texts from position `first` on, less the tool results before the latest `chars` characters of them."""
        kept: list[Text | Step] = []
        for text in reversed(self.texts[first:]):
            if isinstance(text, Text) or chars > 0:
                kept.append(text)
                chars -= len(text.result.content) if isinstance(text, Step) else 0
        return kept[::-1]

    def holding(self, needle: str) -> Step | None:
        """The latest step whose result holds a text."""
        return next((step for step in self.latest() if needle in step.result.content and needle in step.output), None)

    def written(self) -> dict[str, int]:
        """The files that the assistant wrote whole, by name, with the first step that did."""
        for step in self.steps[max(self._written_upto, len(self.steps) - REACH) :]:
            arguments = step.call.arguments
            if "old_string" not in arguments and "old_str" not in arguments and not step.purpose.opaque:
                for path in step.purpose.writes:
                    self._written.setdefault(path.rpartition("/")[2], step.index)
        self._written_upto = len(self.steps)
        return self._written
