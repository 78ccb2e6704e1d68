"""Explain a length of time: one that is given in parts, or the gap between two times, days or years."""

from __future__ import annotations

from datetime import date
from itertools import combinations, permutations

from sayso.gate._cache import pattern
from sayso.gate._evidence.search import EvidenceSearch
from sayso.gate._kinds.date.parsing import DIAL, WORDS, dates_in, instants_in, times_in, unix_years_in
from sayso.gate._quantities.numbers import values_in

_SECONDS = {unit: int(seconds) for unit, seconds in WORDS.rows_by_word("seconds").items()}
_MINUTE, _HOUR, _DAY = _SECONDS["minute"], _SECONDS["hour"], _SECONDS["day"]
# With more dates, years or times than this, some pair would match any length by chance.
_FEW, _FEW_TIMES = 12, 6
_COMMON_YEAR, _YEAR_DAYS, _MONTHS = 2025, 365, range(1, 13)

_PART = rf"(\d{{1,4}}) ?({'|'.join(_SECONDS)})\b"
_PARTS = pattern(_PART)
_IN_PARTS = pattern(rf"\b{_PART}(?:(?:,| and)? {_PART}){{1,3}}")
_ON_A_CLOCK = pattern(r"(\d\d?):(\d\d)(?::(\d\d))?")
_ISO = pattern(r"\bPT(?=\d)(?:(\d{1,4})H)?(?:(\d{1,4})M)?(?:(\d{1,4})S)?\b")
_YEAR = pattern(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def is_worked_out(value: float, unit_word: str, sentence: str, search: EvidenceSearch) -> bool:
    """Whether a length of time, or the year of a Unix time, follows from the evidence.

    In a run with sources but no calls, the only gaps that count are exact ones between two times.
    """
    if search.index(unix_years_in).get(value):
        return True
    unit = _SECONDS.get(unit_word)
    if unit and (_is_a_part(value, unit_word, sentence, search) or _is_span(round(value * unit), search)):
        return True
    if not search.evidence.steps:
        return False
    if unit and any(
        int(count) * _SECONDS[sent] == value * unit for count, sent in _PARTS.findall(search.call_arguments)
    ):
        return True
    if unit_word in ("year", "years"):
        return _is_gap_in_years(value, search)
    if unit in (_MINUTE, _HOUR):
        return len(search.index(times_in).everything()) > 1
    return unit is not None and _is_gap_in_days(value * unit / _DAY, search)


def is_on_a_clock(text: str, search: EvidenceSearch) -> bool:
    """Whether "3:35" is a length of time that the evidence gives as one number."""
    clock = _ON_A_CLOCK.fullmatch(text)
    parts = [int(part) for part in clock.groups() if part] if clock else []
    return bool(parts) and _is_known(sum(part * _MINUTE**place for place, part in enumerate(reversed(parts))), search)


def _is_a_part(value: float, unit_word: str, sentence: str, search: EvidenceSearch) -> bool:
    """Whether it is part of "3 hours 25 minutes", and the evidence gives the whole."""
    for match in _IN_PARTS.finditer(sentence):
        parts = _PARTS.findall(match[0])
        if (f"{value:g}", unit_word) in parts:
            seconds = sum(int(count) * _SECONDS[unit] for count, unit in parts)
            return _is_known(seconds, search) or _is_span(seconds, search)
    return False


def _is_known(seconds: int, search: EvidenceSearch) -> bool:
    return any(map(search.index(values_in).get, (seconds * 1000, seconds, seconds / _MINUTE, seconds / _HOUR)))


def _is_span(seconds: int, search: EvidenceSearch) -> bool:
    """Whether the evidence writes it as PT2H45M, or has a few times of which two are that far apart."""
    if search.index(_iso_seconds_in).get(seconds):
        return True
    instants = {one.at.timestamp() for one in search.index(instants_in).everything() if one.dated}
    times = search.index(times_in).everything()
    gaps = [abs(one - other) for one, other in combinations(instants, 2)] if len(instants) <= _FEW_TIMES else []
    if len(times) <= _FEW_TIMES:
        gaps += [(one - other) % DIAL * _MINUTE for one, other in permutations(times, 2)]
    return any(abs(gap - seconds) < min(_MINUTE, seconds / 20) for gap in gaps)


def _iso_seconds_in(text: str) -> set[int]:
    return {int(h or 0) * _HOUR + int(m or 0) * _MINUTE + int(s or 0) for h, m, s in _ISO.findall(text)}


def _is_gap_in_years(years: float, search: EvidenceSearch) -> bool:
    """Whether two years of the evidence are this far apart, or one more, as an age is before the birthday."""
    found = search.index(_YEAR.findall).everything()
    pairs = combinations(map(int, found), 2) if len(found) <= _FEW else ()
    return any(abs(one - other) - years in (0, 1) for one, other in pairs)


def _is_gap_in_days(days: float, search: EvidenceSearch) -> bool:
    """Whether two dates of the evidence are this far apart. One day more allows for inclusive ends or a leap year."""
    found = search.index(dates_in).everything()
    ordinals = [date(_COMMON_YEAR, month, 1).toordinal() + day for month, day in found if month in _MONTHS]
    gaps = (abs(one - other) for one, other in combinations(ordinals, 2)) if len(ordinals) <= _FEW else ()
    return any(days - gap in (0, 1) or days - (_YEAR_DAYS - gap) in (0, 1) for gap in gaps)
