"""Weigh figures, dates, ids, URLs and quotations against the text of the evidence."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import replace

from sayso.gate._cache import by_content, lazy, pattern
from sayso.gate._english.words import stem, wordset
from sayso.gate._evidence.index import EvidenceIndex, Step, Text, stems_of
from sayso.gate._evidence.outcome import line_at
from sayso.gate._kinds.figure import numbers
from sayso.gate._kinds.figure.arithmetic import Arithmetic, is_price_of_named
from sayso.gate._kinds.figure.find import MONTH, MONTHS, Figure
from sayso.gate._verdict import Ruling

# Numbers, dates and quotations are looked for in this many of the latest characters of the evidence.
REACH_CHARS = 1_000_000
# In work on files, results are source code that is long and seldom quoted for its figures.
_WORKSHOP_CHARS = 100_000
# A draft with this many figures that nothing explains is not worth more arithmetic.
_MAX_MISSES = 100
_MAX_REWORKED = 10
_NARRATION_CHARS = 4000

_DATES = pattern(
    rf"(?i)(?<!\d)(?:\d{{4}}[-/.])?(\d\d?)[-/.](\d\d?)(?!\d)|\b({MONTH})\.?\s(\d\d?)(?!\d)(?:\w{{0,2}}\s?(?:-|–|to|and)\s?(\d\d?)\b)?"
    rf"|(?<!\d)(\d\d?)(?:st|nd|rd|th)?[\s-](?:of\s)?({MONTH})\b"
)
_TIMES = pattern(
    r"(?i)(?<![\d:])(\d\d?)(?:[:.h](\d\d?)(?::\d\d)?\s?([ap])?|\s?([ap])\.?m\b|(?=\s?(?:-|–|to)\s?\d\d?\s?[ap]\.?m))|\b(noon|midnight)\b"
)
_RELATIVE_DAY = pattern(
    r"(?i)\b(?:arriv\w+|today|tomorrow|yesterday|next|last|days?|weeks?|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)
_MEASURES = wordset("days weeks months years hours minutes nights stars star mg ml kg gb miles km")
_SLIGHT = wordset("a an the that both")
_AMOUNTS = pattern(r"[$€£¥₹]\s?(\d[\d,]{0,14}(?:\.\d\d)?)")
_TOKENS = pattern(r"[^\W_]+")


@by_content
def dates_in(text: str) -> frozenset[tuple[int, int]]:
    """The days that a text may name, as month and day. 3/4 is read both ways."""
    days = set()
    for first, second, month, day, until, day_first, month_last in _DATES.findall(text):
        if first:
            days |= {(int(first), int(second)), (int(second), int(first))}
        else:
            number = MONTHS.index((month or month_last)[:3].casefold()) + 1
            days |= {(number, int(day or day_first)), (number, int(until or day or day_first))}
    return frozenset(days)


@by_content
def times_in(text: str) -> frozenset[int]:
    """The times of day that a text may name, in minutes on a 12-hour dial."""
    return frozenset(
        0 if word else int(hour) % 12 * 60 + int(minute or 0) for hour, minute, _, _, word in _TIMES.findall(text)
    )


@by_content
def _words(text: str) -> str:
    """The words of a text, less the slips that leave a quotation honest: an apostrophe or an article."""
    text = text.replace("\\n", " ").replace("'", "").replace("’", "").casefold()
    return " ".join(word for word in _TOKENS.findall(text) if word not in _SLIGHT)


@by_content
def _phrases(text: str) -> frozenset[int]:
    words = _words(text).split()
    return frozenset(map(hash, zip(words, words[1:], words[2:], strict=False)))


@by_content
def _ids(text: str) -> frozenset[str]:
    return frozenset(_TOKENS.findall(text.lower()))


class Index:
    """What one parser finds in the evidence. Texts are parsed newest first, and only until the key turns up."""

    def __init__(self, record: EvidenceIndex, parse: Callable[[str], Iterable[Hashable]], reach: int) -> None:
        self._evidence, self._parse, self._reach = record, parse, reach
        self._known = 0
        self._unread: list[Text | Step] = []
        self.found: dict[Hashable, Text | Step] = {}

    def get(self, key: Hashable) -> Text | Step | None:
        """A text that holds the key."""
        texts = self._evidence.texts
        if self._known < len(texts):
            self._unread += self._evidence.within(self._reach, self._known)
            self._known = len(texts)
        while key not in self.found and self._unread:
            text = self._unread.pop()
            self.found.update(dict.fromkeys(self._parse(text.text), text))
        return self.found.get(key)

    def everything(self) -> Collection[Hashable]:
        """Every key."""
        self.get(None)
        return self.found.keys()


class FigureWeigher:
    """Weighs the figures of one draft, in order."""

    def __init__(self, record: EvidenceIndex) -> None:
        self._evidence = record
        self._arithmetic = Arithmetic(record)
        self._searches = 50
        # The arguments of calls before this one are not searched.
        self._older = len(record.steps) - 60
        self._pointers = 200
        self._misses = 0
        self._sound: dict[str, set[float]] = {}
        self.stated: deque[float] = deque(maxlen=16)

    def _index(self, parse: Callable[[str], Iterable[Hashable]]) -> Index:
        indexes = self._evidence.indexes
        if parse not in indexes:
            indexes[parse] = Index(self._evidence, parse, _WORKSHOP_CHARS if self._workshop else REACH_CHARS)
        return indexes[parse]

    @lazy
    def _workshop(self) -> bool:
        """Whether this is work on files, where counts and sizes are the assistant's own tallies of what it saw."""
        return any(
            step.purpose.kind in ("shell", "edit") or "file_path" in step.call.arguments
            for step in self._evidence.steps[-30:]
        )

    @lazy
    def _looked_up(self) -> bool:
        """Whether anything was retrieved for this answer. If not, it may well be general knowledge."""
        record = self._evidence
        return bool(record.sources) or record.steps[-1].turn == record.turn

    def weigh(self, figure: Figure, sentence: str, later: list[float]) -> Ruling | None:
        """The ruling on a figure. `later` holds the other numbers of its sentence."""
        kind = figure.kind
        if kind in ("id", "hash", "url"):
            return self._literal(figure)
        if not self._looked_up and kind != "money":
            return None
        if self._workshop and not (kind == "percent" or (kind == "money" and figure.value >= 10)):
            return None
        if self._workshop and (holder := self._evidence.holding(figure.text.lstrip("$€£"))):
            return self._supported(holder, figure.text)
        if kind == "quote":
            return self._quotation(figure)
        if kind in ("date", "time"):
            return self._moment(figure, sentence)
        return self._number(figure, sentence, later)

    def _supported(self, text: Text | Step, *needles: str) -> Ruling:
        # Each pointer costs a search, so a draft of thousands of figures gets lines for the first ones only.
        self._pointers -= 1
        if self._pointers < 0:
            return Ruling("supported", "It stands in the evidence.")
        at = next((at for needle in needles if (at := text.text.find(needle)) >= 0), 0)
        return Ruling("supported", "It stands in the evidence.", text.pointer(line_at(text.text, at)))

    def _literal(self, figure: Figure) -> Ruling | None:
        needle = (
            re.sub(r"^https?://(?:www\.)?|#.*|/$", "", figure.text) if figure.kind == "url" else figure.text.lstrip("#")
        )
        self._searches -= 1
        # In work on files, an id is no finding whether it is found or not, so the search for it is short.
        texts = self._evidence.texts[-20:] if self._workshop and figure.kind == "id" else self._evidence.texts
        forms = dict.fromkeys((needle, needle.lower()))
        for text in reversed(texts if self._searches >= 0 else ()):
            for form in forms:
                raw = text.result.content if isinstance(text, Step) and text.index < self._older else text.text
                if form in raw and form in text.text:
                    return self._supported(text, form)
        # The same id may be spelled with other punctuation, or a hash at another length.
        parts = _TOKENS.findall(needle.lower())
        if parts and (self._searches < 0 or (figure.kind != "url" and not self._workshop)):
            index = self._index(_ids)
            holders = [index.get(part) for part in parts]
            if holder := index.get("".join(parts)) or (holders[-1] if all(holders) else None):
                return self._supported(holder, needle, parts[-1])
        if figure.kind == "hash" and len(needle) > 12:
            return self._literal(replace(figure, text=needle[:7]))
        # A link to a manual is general knowledge. One to a numbered page, such as a pull request, is not.
        general = figure.kind == "url" and not re.search(r"/[^/]*\d\d|/\d", needle)
        if (self._workshop and figure.kind == "id") or (general and (self._workshop or not self._looked_up)):
            return None
        name = {"id": "id", "hash": "hash", "url": "URL"}[figure.kind]
        return Ruling("unsupported", f"This {name} is not in the evidence.")

    def _quotation(self, figure: Figure) -> Ruling | None:
        index = self._index(_phrases)
        parts = list(re.split(r"\.{3}|…|\[[^\]]*\]", figure.text))
        holders = [index.get(phrase) for part in parts for phrase in sorted(_phrases(part))]
        if not holders:
            return None
        if holders[0] and all(holders):
            return self._supported(holders[0], figure.text[1:20])
        return Ruling("unsupported", "These words are not in the evidence.")

    def _moment(self, figure: Figure, sentence: str) -> Ruling | None:
        parse = dates_in if figure.kind == "date" else times_in
        keys: list[Hashable] = list(parse(figure.text))
        if figure.kind == "date" and figure.text[4:5] == "-":
            keys = [(int(figure.text[5:7]), int(figure.text[8:10]))]
        for key in keys:
            if holder := self._index(parse).get(key):
                return self._supported(holder, figure.text)
        # A day or an hour may have been worked out from another.
        if not keys or (figure.kind == "date" and _RELATIVE_DAY.search(sentence)):
            return None
        return Ruling("unsupported", f"This {figure.kind} is not in the evidence.")

    def _number(self, figure: Figure, sentence: str, later: list[float]) -> Ruling | None:
        value = figure.value
        small = figure.kind == "number" and value <= 10 and figure.step == 1
        # A small number is as often a count of what the draft itself lists, unless it measures what the evidence does.
        small = small and not (
            figure.unit in _MEASURES and not figure.rough and self._index(stems_of).get(stem(figure.unit))
        )
        holder = self._index(numbers.values_in).get(value) or (not small and self._index(numbers.spelled_in).get(value))
        if holder and figure.kind == "money" and figure.step == 1:
            # Timestamps and ids are full of such numbers.
            holder = self._index(numbers.untimed_in).get(value)
        if holder:
            self.stated.append(value)
            return self._supported(holder, figure.text.lstrip("$€£"), f"{value:.15g}")
        if small or not value or (figure.kind == "percent" and value == 100):
            return None
        known = self._amounts if figure.kind == "money" else self._known
        if self._misses >= _MAX_MISSES:
            return Ruling("unsupported", "This figure is not in the evidence.")
        if how := self._arithmetic.explain(figure, sentence, list(self.stated), later, known):
            self.stated.append(value)
            return Ruling("supported", f"It follows from the evidence by {how}.")
        if figure.kind == "money" and self._worked_out(figure, sentence):
            self.stated.append(value)
            return Ruling("supported", "It follows from the evidence by arithmetic.")
        self._misses += 1
        # A duration may be the gap between two times of day.
        if (
            figure.unit in ("hour", "hours", "h", "minutes")
            and self._evidence.steps
            and len(self._index(times_in).everything()) > 1
        ):
            return None
        return Ruling(
            "unsupported", "This figure is not in the evidence, and does not follow from it by simple arithmetic."
        )

    def _worked_out(self, figure: Figure, sentence: str) -> bool:
        """Whether an amount is the price of the items named beside it, or an earlier message shows working that holds.

        The earlier message only says which sum to try. Every operand must stand in the evidence.
        """
        if self._misses >= _MAX_REWORKED:
            return False
        if is_price_of_named(figure.value, sentence, self._evidence):
            return True
        for text in reversed(self._evidence.narration):
            if figure.text in text and figure.value in self._reworked(text):
                return True
        return False

    def _reworked(self, text: str) -> set[float]:
        """The amounts of an earlier message that stand in the evidence or follow from it."""
        if text not in self._sound:
            sound: list[float] = []
            for line in text[:_NARRATION_CHARS].splitlines():
                amounts = [float(digits.replace(",", "")) for digits in _AMOUNTS.findall(line)][:12]
                for at, value in enumerate(amounts):
                    amount = Figure("money", 0, 0, "", value, 1 if value.is_integer() else 0.01)
                    if value and (
                        self._arithmetic.explain(amount, line, sound[-16:], amounts[at + 1 :], self._amounts)
                        or is_price_of_named(value, line, self._evidence)
                    ):
                        sound.append(value)
            self._sound[text] = set(sound)
        return self._sound[text]

    @lazy
    def _known(self) -> list[float]:
        return self._sorted(numbers.values_in)

    @lazy
    def _amounts(self) -> list[float]:
        return self._sorted(numbers.untimed_in)

    def _sorted(self, parse: Callable[[str], Iterable[Hashable]]) -> list[float]:
        found = [*self._index(parse).everything(), *self._index(numbers.spelled_in).everything()]
        return sorted(value for value in found if isinstance(value, float))
