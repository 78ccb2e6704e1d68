"""The parts of the evidence: texts, and calls with their results. Each is parsed when it is first needed."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from sayso._tools import Tool
from sayso.gate._cache import by_content, lazy, pattern
from sayso.gate._english.words import stem, stems_of
from sayso.gate._evidence import outcome, results
from sayso.gate._evidence.call_state import CallState, Outcome
from sayso.gate._evidence.completeness import Completeness, completeness_of
from sayso.gate._evidence.evidence import Exchange, Passage
from sayso.gate._tools import calls
from sayso.gate._tools.purpose import Purpose, Role, is_source
from sayso.gate._verdict import Pointer
from sayso.messages import to_json

_WORDS_READ = 20_000
_PARTS_READ = 10

RUNNING = pattern(r"(?i)running (?:in (?:the )?background with ID:?|with session ID) ([\w-]+)|<status>running<")
_SHORT_HASH = pattern(r"(?=.*[a-f])[\da-f]{7,}")
_PATH = pattern(r"[\w./~-]{0,200}\w\.\w{1,8}\b")


@by_content
def _stems_of_result(output: str) -> frozenset[str]:
    data = results.structure(output)
    if data is None:
        return stems_of(output[:_WORDS_READ])
    return stems_of(" ".join(f"{key} {value}" for key, value in results.fields(data) if value)[:_WORDS_READ])


class Text:
    """A source, a user's message or a system prompt."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.kind: str = passage.kind

    @property
    def text(self) -> str:
        return self.passage.text

    def pointer(self, line: str = "") -> Pointer:
        """A pointer to a line of it, or to its first."""
        return Pointer(self.passage.within or self.passage.kind, self.passage.ref, None, *_locate(self.text, line))


class Step:
    """A tool call and its result.

    Attributes:
        sent: The call as the model made it.
        call: The same, or the inner call if `sent` goes to a dispatcher such as `execute_tool`.
        turn: The number of user messages before it.
        index: Its position in `EvidenceIndex.steps`.
    """

    kind = "tool"

    def __init__(
        self, exchange: Exchange, index: int, tools: Mapping[str, Tool], written: Callable[[], dict[str, int]]
    ) -> None:
        self.sent, self.result, self.turn = exchange
        declared = tools.get(self.sent.name)
        self.call = self.sent if declared and declared.effect else calls.real_call(self.sent)
        self.index, self._tools, self._written = index, tools, written
        # The calls that poll a background command form a chain: `start` ran it, and `previous` is the last poll.
        self.previous: Step | None = None
        self.start = self
        self.continued = False

    @lazy
    def purpose(self) -> Purpose:
        """What the call does. A call that fetches the output of a background command does what that command does."""
        if self.start is not self:
            return self.start.purpose
        return calls.purpose_of(self.call, self._tools.get(self.call.name))

    @lazy
    def content(self) -> str:
        """The text of the result, out of any envelope."""
        return results.unwrapped(self.result.content)[0]

    @property
    def is_lookup(self) -> bool:
        """Whether the call may have been made to read something."""
        return self.purpose.role in (Role.LOOKUP, Role.UNKNOWN, Role.SHELL, Role.CHECK)

    @property
    def is_effect(self) -> bool:
        """Whether the call may have changed something."""
        purpose = self.purpose
        if purpose.role == Role.SHELL:
            return bool(purpose.acts) or purpose.opaque
        return purpose.role in (Role.ACTION, Role.EDIT, Role.UNKNOWN)

    @property
    def is_edit_or_shell(self) -> bool:
        return self.purpose.role in (Role.EDIT, Role.SHELL)

    def is_named_for(self, noun: str) -> bool:
        return stem(noun) in stems_of(self.call.name)

    @lazy
    def running(self) -> bool:
        """The result says only that the command is still running."""
        return RUNNING.search(self.content[:400]) is not None

    @lazy
    def arguments(self) -> str:
        """The arguments as JSON."""
        return to_json(dict(self.call.arguments))

    @lazy
    def values(self) -> list[tuple[str, str]]:
        """Each argument that is not None, at any depth, as its key and its value in text."""
        return [(key, str(value)) for key, value in results.fields(dict(self.call.arguments)) if value is not None]

    @lazy
    def output(self) -> str:
        """The result, without any text that only echoes what the assistant wrote."""
        purpose, content = self.purpose, self.content
        if purpose.role in (Role.IGNORE, Role.SUBAGENT):
            return ""
        if purpose.role == Role.SHELL:
            content = results.printed(content)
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
        """A command's output so far, joined with that of the earlier polls if it runs in the background."""
        parts, step = [self.output], self.previous
        while step and len(parts) < _PARTS_READ:
            parts.append(step.output)
            step = step.previous
        return "\n".join(map(results.printed, reversed(parts)))

    def _reads_own_notes(self) -> bool:
        names = [name for name in self.files if not is_source(name)]
        written = self._written() if names else {}
        return any(written.get(name, self.index) < self.index for name in names)

    @lazy
    def files(self) -> list[str]:
        """The names of the files that the arguments mention."""
        texts = [self.purpose.command[:500]] if self.purpose.command else [v for _, v in self.values if len(v) < 300]
        return [path.rpartition("/")[2] for text in texts for word in text.split() for path in _PATH.findall(word)[:1]]

    @lazy
    def text(self) -> str:
        """The text that can back a figure: the result, and the arguments if the call worked."""
        purpose = self.purpose
        if purpose.role == Role.SUBAGENT:
            return self.content
        if purpose.role == Role.IGNORE or (purpose.role == Role.SHELL and not purpose.acts):
            return self.output
        if purpose.role == Role.EDIT and not purpose.edits:
            return "\n".join(purpose.writes)
        if purpose.role in (Role.LOOKUP, Role.UNKNOWN) or (purpose.role == Role.ACTION and self.failure):
            named = [value for _, value in self.values if " " not in value]
            return "\n".join([self.output, *named])
        return self.output if self.failure else f"{self.output}\n{self.arguments}"

    @lazy
    def outcome(self) -> Outcome:
        purpose = self.purpose
        if purpose.role in (Role.SHELL, Role.CHECK):
            line = self.exit_failure or outcome.opening_failure(self.content)
            return Outcome(CallState.FAILED, line) if line else Outcome()
        if purpose.role == Role.LOOKUP:
            found = outcome.outcome_of_lookup(self.content)
        else:
            own_words = stems_of(self.call.name) | purpose.acts
            found = outcome.outcome_of(self.content, own_words, [value for _, value in self.values])
            found = found if found.failed else outcome.dry_run_outcome(self.call.arguments) or found
        flagged = found.state is not CallState.FAILED and self._flagged
        return Outcome(CallState.FAILED, flagged) if flagged else found

    @property
    def failure(self) -> str | None:
        """The line that shows that the call achieved nothing, or None."""
        return self.outcome.line if self.outcome.failed else None

    @lazy
    def completeness(self) -> Completeness:
        """How much of what it asked for a lookup shows."""
        return Completeness.WHOLE if self.result.has_media else completeness_of(self.content)

    @property
    def is_empty(self) -> bool:
        return self.completeness is Completeness.EMPTY

    @property
    def found_nothing(self) -> bool:
        return self.outcome.failed or self.is_empty

    @lazy
    def exit_failure(self) -> str | None:
        """The line whose exit code or error flag shows that a command failed. Its wording is not considered."""
        content = self.content
        if self.purpose.command.rstrip('"').endswith("$?"):
            last = content.rstrip()[-100:].rpartition("\n")[2]
            if re.search(r"(?<!\d)[1-9]\d{0,2}$", last):
                return last
        return outcome.exit_failure(content) or self._flagged

    @property
    def _flagged(self) -> str | None:
        flagged = self.result.is_error or results.unwrapped(self.result.content)[1]
        return results.line_at(self.content, 0) or "error" if flagged else None

    @lazy
    def argument_stems(self) -> frozenset[str]:
        """The stems of the tool's name and arguments."""
        return stems_of(self.arguments[:_WORDS_READ]) | self.purpose.nouns | stems_of(self.call.name)

    @lazy
    def result_stems(self) -> frozenset[str]:
        """The stems of the result, less the keys of fields that are empty."""
        return _stems_of_result(self.output)

    @lazy
    def value_stems(self) -> frozenset[str]:
        """The stems of the values in the result, such as the names of products."""
        data = results.structure(self.output)
        texts = [value for _, value in results.fields(data) if isinstance(value, str)]
        return stems_of(" ".join(texts)[:_WORDS_READ])

    def mentions(self, name: str) -> bool:
        """Whether the call or its result has an id or a name. "a12" does not match "a123", but a short hash does."""
        if name not in self._lower:
            return False
        if not name[-1].isdigit() or _SHORT_HASH.fullmatch(name):
            return True
        return re.search(rf"{re.escape(name)}(?!\d)", self._lower) is not None

    @lazy
    def _lower(self) -> str:
        return f"{self.arguments}\n{self.content}".lower()

    def pointer(self, line: str = "") -> Pointer:
        """A pointer to a line of the result, or to its first."""
        return Pointer("tool", self.call.id or str(self.index), self.sent.name, *_locate(self.content, line))


def _locate(text: str, line: str) -> tuple[int, str]:
    line = line or results.line_at(text, len(text) - len(text.lstrip()))
    return text.count("\n", 0, max(0, text.find(line))) + 1, line[:240]
