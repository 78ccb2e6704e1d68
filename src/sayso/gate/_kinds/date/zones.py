"""Time zones, by the names that people and programs give them."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, timedelta, timezone, tzinfo
from functools import lru_cache

from sayso.gate._cache import by_content, pattern
from sayso.gate._data import word_lists

_WORDS = word_lists("date")
_REGIONS, _OFFSETS = _WORDS.table("zones"), _WORDS.rows_by_word("offsets")
_AREAS = ("America", "Europe", "Asia", "Australia", "Africa", "Pacific")
_SHORT = "|".join(sorted({name for names in _REGIONS.values() for name in names if name.isupper()} - {"Z", "LA"}))
_PLACE = r"[A-Z][a-z]{1,14}(?: [A-Z][a-z]{1,14}){0,2}"
_OFFSET = r"(?:UTC|GMT) ?[+−-]\d\d?(?::?[0-5]\d)?"
_IANA = rf"(?:{'|'.join(_AREAS)})/[A-Z][A-Za-z_]{{1,24}}"
_REGION = r"(?:Eastern|Central|Mountain|Pacific)(?: European)?"
NAMED = rf"(?:{_OFFSET}|{_IANA}|{_SHORT}|{_REGION}(?! [A-Z](?!ime|tandard|aylight)))\b"

_AFTER_TIME = pattern(
    rf"[\s.*(,]{{0,4}}(?:({NAMED}|Z\b|(?<= )[+-][01]\d:?[03]0\b)"
    rf"|(?:in )?({_PLACE}|local|your|their)(?: local)? [Tt]ime\b|in ({_PLACE}))"
)
_CASUAL = pattern(r"\.? (?:(eastern|central|mountain|pacific)|([ecmp][sd]t|utc|gmt|cet))\b")
_NAMED = pattern(rf"\b{NAMED}")
_SIGNED = pattern(r"([+−-])(\d\d?):?(\d\d)?$")
_IN_STAMP = pattern(r":\d\d(?:\.\d{1,9})?([+-]\d\d:?\d\d)(?![\d:])")
_WHERE = pattern(rf"\b(?:in|from|to|for) ({_PLACE})|({_PLACE}) time")
_ANY_PLACE = pattern(rf"\b{_PLACE}")
_SUFFIX = pattern(r"(?: Standard| Daylight)?(?: Time)?$")
_MOST_PLACES = 20

Zones = tuple[tzinfo, ...]


@lru_cache(maxsize=1024)
def named(name: str) -> Zones:
    """The zones that an abbreviation, an offset, a place or an IANA name may stand for."""
    if signed := _SIGNED.search(name):
        offset = timedelta(hours=int(signed[2]), minutes=int(signed[3] or 0))
        return (timezone(offset if signed[1] == "+" else -offset),) if offset.days == 0 else ()
    key = _SUFFIX.sub("", name, count=1).replace(" ", "_")
    regions = [region for region, names in _REGIONS.items() if key in names]
    keys = regions or ([key] if "/" in key else [f"{area}/{key}" for area in _AREAS])
    fixed = (timezone(timedelta(hours=int(_OFFSETS[key]))),) if key in _OFFSETS else ()
    return (*filter(None, map(_load, keys)), *fixed)


def _load(key: str) -> tzinfo | None:
    if key == "UTC":
        return UTC
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return ZoneInfo(key)
    except (ZoneInfoNotFoundError, OSError, ValueError):
        return None


def name_after(text: str, offset: int) -> str:
    """The name of the zone after a time, or "". "Local time" gives "local", for which `named` finds no zone."""
    if casual := _CASUAL.match(text, offset):
        return casual[1].title() if casual[1] else casual[2].upper()
    match = _AFTER_TIME.match(text, offset)
    return (match[1] or match[2] or (match[3] if named(match[3]) else "")) if match else ""


@by_content
def zones_in(text: str) -> frozenset[tzinfo]:
    """The zones that a text names, or gives as the offset of a timestamp, other than UTC."""
    names = {*_NAMED.findall(text), *_IN_STAMP.findall(text)}
    return frozenset(zone for name in names for zone in named(name)) - {UTC}


def places_in(text: str) -> Iterator[tzinfo]:
    """The zones of the places that someone speaks of."""
    for place, before_time in _WHERE.findall(text)[:_MOST_PLACES]:
        yield from named(place or before_time)


def mentioned_in(sentence: str) -> Iterator[tzinfo]:
    """The zones that a sentence names, directly or by a place."""
    yield from sorted(zones_in(sentence), key=str)
    for place in _ANY_PLACE.findall(sentence)[:_MOST_PLACES]:
        yield from named(place) or named(place.partition(" ")[2] or place)
