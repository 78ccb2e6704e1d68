"""Search the text of the evidence for figures, dates and ids, parsing only as much as is needed."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Generic, TypeVar

from sayso.gate._cache import by_content, lazy, pattern
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.results import line_at
from sayso.gate._evidence.steps import Step, Text
from sayso.gate._verdict import Ruling

_K = TypeVar("_K", bound=Hashable)

# Numbers, dates and quotations are looked for in this many of the latest characters of tool results.
REACH_CHARS = 1_000_000
_CODING_STEPS = 30
_FEWEST_WORDS_CUT_OFF = 6
# Each pointer costs a search, so only this many figures of a draft get one.
_MAX_POINTERS = 200
_RECENT_STEPS, _ARGUMENT_CHARS, _DESCRIPTION_CHARS = 60, 2000, 100_000

_ESCAPE = pattern(r"""\\{1,16}(?:u([0-9a-fA-F]{4})|x([0-9a-f]{2})|([nrt])|(["'/]))""")
_ELISION = pattern(r"[\[(<….] ?(?:\d[\d,]{0,12} (?:more )?\w{4,10} |output |result )?truncated ?[\])>….]")

DESCRIBED = Ruling("supported", "It stands in the description of a tool.")


@by_content
def unescaped(text: str) -> str:
    """A text without the escapes of the JSON strings and reprs that wrap it, however many there are."""
    return _ESCAPE.sub(_unescape, text).replace("&amp;", "&") if "\\" in text or "&amp;" in text else text


def _unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2]
    return chr(int(code, 16)) if code else match[4] or "\n"


class ParsedTexts(Generic[_K]):
    """What one parser finds in the evidence. Texts are parsed newest first, and only until the key turns up."""

    def __init__(self, evidence: EvidenceIndex, parse: Callable[[str], Iterable[_K]]) -> None:
        self._evidence, self._parse = evidence, parse
        self._known = 0
        self._unread: list[Text | Step] = []
        self._found: dict[_K, Text | Step] = {}

    def get(self, key: _K) -> Text | Step | None:
        """A text that holds the key."""
        self._catch_up()
        while key not in self._found and self._unread:
            self._read_one()
        return self._found.get(key)

    def everything(self) -> Collection[_K]:
        self._catch_up()
        while self._unread:
            self._read_one()
        return self._found.keys()

    def _catch_up(self) -> None:
        if self._known < len(self._evidence.texts):
            self._unread += self._evidence.within(REACH_CHARS, self._known)
            self._known = len(self._evidence.texts)

    def _read_one(self) -> None:
        text = self._unread.pop()
        self._found.update(dict.fromkeys(self._parse(unescaped(text.text)), text))


class EvidenceSearch:
    """Searches the evidence for the figures or dates of one draft."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        self.evidence = evidence
        self._pointers = 0

    @lazy
    def has_file_work(self) -> bool:
        """Whether the latest calls run commands or edit any file. Unlike `is_coding_run`, edits of prose count too."""
        latest = self.evidence.steps[-_CODING_STEPS:]
        return any(step.is_edit_or_shell or "file_path" in step.call.arguments for step in latest)

    @lazy
    def looked_up(self) -> bool:
        """Whether anything was retrieved for this answer. If not, a figure may well be general knowledge."""
        return bool(self.evidence.sources) or self.evidence.steps[-1].turn == self.evidence.turn

    def index(self, parse: Callable[[str], Iterable[_K]]) -> ParsedTexts[_K]:
        """The index of what a parser finds. It is cached with the evidence, for later drafts."""
        indexes = self.evidence.indexes
        if parse not in indexes:
            indexes[parse] = ParsedTexts(self.evidence, parse)
        index: ParsedTexts[_K] = indexes[parse]
        return index

    def supported(self, holder: Text | Step, *spellings: str) -> Ruling:
        """The ruling on a figure that a text holds. It points at the first of the spellings that the text has."""
        self._pointers += 1
        if self._pointers > _MAX_POINTERS:
            return Ruling("supported", "It stands in the evidence.")
        at = next((at for spelling in spellings if (at := holder.text.find(spelling)) >= 0), 0)
        return Ruling("supported", "It stands in the evidence.", holder.pointer(line_at(holder.text, at)))

    def missing(self, why: str) -> Ruling:
        """The ruling on a figure that was not found: `unsupported`, or `unchecked` if some evidence was not read."""
        if self._is_beyond_reach:
            return Ruling("unchecked", f"Only the latest {REACH_CHARS:,} characters of tool results were searched.")
        if self.is_truncated:
            return Ruling("unchecked", "A tool's result was truncated.")
        if self.evidence.has_media:
            return Ruling("unchecked", "An image, a sound or a file was not read.")
        return Ruling("unsupported", why)

    def is_cut_off(self, last: str, words: Collection[str]) -> bool:
        """Whether a draft's `last` figure or date is the start of a longer one, as when it ran out of tokens."""
        if len(words) < _FEWEST_WORDS_CUT_OFF:
            return False
        longer = re.compile(rf"(?<!\d){re.escape(last)}\d")
        return any(longer.search(text.text) for text in self.evidence.within(REACH_CHARS, 0))

    @lazy
    def _is_beyond_reach(self) -> bool:
        return len(self.evidence.within(REACH_CHARS, 0)) < len(self.evidence.texts)

    @lazy
    def is_truncated(self) -> bool:
        """Whether a result of this turn says that part of it is left out."""
        results = (step.result.content for step in self.evidence.steps if step.turn == self.evidence.turn)
        return any("truncated" in result and _ELISION.search(result) for result in results)

    @lazy
    def call_arguments(self) -> str:
        """The arguments of the latest calls. They show what was asked for, and not what is true."""
        steps = [step for step in self.evidence.steps[-_RECENT_STEPS:] if step.purpose.role != "ignore"]
        return "\n".join(value[:_ARGUMENT_CHARS] for step in steps for _, value in step.values)

    @lazy
    def tool_descriptions(self) -> str:
        """The tools' descriptions and schemas, which the model reads as it does the system prompt."""
        texts = (f"{tool.description}\n{tool.parameters or ''}" for tool in self.evidence.tools.values())
        return unescaped("\n".join(texts)[:_DESCRIPTION_CHARS])
