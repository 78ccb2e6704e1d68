"""Read the numbers of nested data. Each record is a row, and each key a column."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from sayso.gate._cache import pattern
from sayso.gate._quantities.notes import UnitNote, label_note
from sayso.gate._quantities.quantity import Label, Layout, Quantity, Table
from sayso.gate._quantities.scan import Amount, rate_of, scan
from sayso.gate._quantities.vocabulary import CURRENCIES, DIGIT, LISTS, MEASURES, RATES, SCALES

_LABEL_KEYS, _NAMING_KEYS = LISTS["label_keys"], LISTS["naming_keys"]
_WHOLE_CURRENCIES = LISTS["whole_currencies"]
_HEADER_KEYS = ("columns", "headers", "fields")
_RATE_KEYS = frozenset({"interval", "period", "billing", "cycle", "frequency", "per"})
_LAST_WORD = pattern(r"(?:[A-Z]?[a-z]+|[A-Z]+)$")
_CHANGE = pattern(r"(?i)(?<!ex)change|growth|delta")
# A number with no more than its unit: "$25 per user", and not "12 Main Street" or "9:00-17:00".
_VALUE = pattern(
    r"(?:(?i:up to|from|about) )?(?:[^\w#]{0,3}|[A-Z]{1,3}\$|[A-Z]{3} ?)(?!0\d)\d[\d,.'\u00a0\u202f]{0,24}"
    r"(?:[-–]\d{1,3})?(?! [A-Z][a-z]+ [A-Z])[^\s\d:]{0,20}(?: [^\s\d:]{1,20}){0,5}"
)
_LARGEST, _LONGEST_NAME, _DEEPEST, _AROUND_CHARS = 1e15, 80, 30, 400


@lru_cache(maxsize=2048)
def _last_word(key: str) -> str:
    word = _LAST_WORD.search(key[-40:])
    return word[0].lower() if word else ""


class RecordReader:
    """Reads the records of one text into one table.

    Attributes:
        texts: The strings that are too long to be names. They may hold prose or tables.
        names: The shorter strings that have digits.
    """

    def __init__(self, note: UnitNote, continental: bool) -> None:
        self.table = Table(Layout.RECORDS)
        self.texts: list[str] = []
        self.names: list[str] = []
        self._note, self._continental = note, continental
        self._columns: dict[str, Label] = {}

    def read(self, data: Any, key: str = "") -> None:
        """Take in some data, which stands under a key or a heading."""
        self._walk(data, key, Label(), self._note, 0)

    def _walk(self, data: Any, key: str, parent: Label, note: UnitNote, depth: int) -> None:
        if depth > _DEEPEST:
            return
        if isinstance(data, dict):
            self._record(_by_rows({str(name): item for name, item in data.items()}), key, parent, note, depth)
        elif isinstance(data, list | tuple):
            for item in data:
                is_row = isinstance(item, list | tuple)
                self._walk(dict(enumerate(item, 1)) if is_row else item, key, parent, note, depth + 1)
        else:
            self._value(data, key, Label(parent.names, parent.around), note)

    def _record(self, record: dict[str, Any], key: str, parent: Label, note: UnitNote, depth: int) -> None:
        words = {name: str(item) for name, item in record.items() if _is_name(name, item)}
        names = [word for name, word in words.items() if _last_word(name) in _NAMING_KEYS or _is_proper(word)]
        names = names or [*words.values()][:1]
        inner = (word for item in record.values() if isinstance(item, dict) for word in item.values())
        around = " ".join([key, *words.values(), *(word for word in inner if isinstance(word, str)), *parent.names])
        row = Label(names or [*parent.names, key], f"{around[:_AROUND_CHARS]} {parent.around[:_AROUND_CHARS]}")
        note = _with_fields(note, words, label_note(key))
        for name, item in record.items():
            if name in words:
                self.names += [words[name]] if DIGIT.search(words[name]) else []
            elif isinstance(item, dict | list | tuple):
                self._walk(item, name, row, note, depth + 1)
            else:
                self._value(item, name, row, _in_minor_units(record, name, note))

    def _value(self, value: Any, key: str, row: Label, outer: UnitNote) -> None:
        if isinstance(value, str) and (len(value) > _LONGEST_NAME or not _VALUE.fullmatch(value)):
            self.texts += [value] if value else []
            return
        if not isinstance(value, str) and (type(value) not in (int, float) or not abs(value) < _LARGEST):
            return
        column = self._columns.get(key) or self._columns.setdefault(
            key, Label([] if key.isdigit() and len(key) < 3 else [key])
        )
        note = label_note(key)
        scales = note.scales or (outer.scales + (1.0,) * note.unscaled if outer.scales else (1.0,))
        scales += (note.may_scale,) if note.may_scale else ()
        written = str(value)
        plain = [] if isinstance(value, str) else [Amount(0, len(written), abs(value), negative=value < 0)]
        for amount in plain or scan(written, self._continental):
            cell = Quantity(amount.size, self.table, row, column, written, negative=amount.negative, other=amount.other)
            cell.unit = amount.unit or ("" if amount.currency else note.unit)
            cell.rate = ("" if plain else rate_of(written, amount)) or note.rate or outer.rate
            if amount.scale == 1 and not cell.unit:
                cell.scales = scales
            if not cell.unit:
                cell.currency, cell.likely_currency = amount.currency or note.currency, outer.currency
            if _CHANGE.search(key):
                cell.direction = "down" if cell.negative else "up"
            self.table.add(cell)


def _is_name(key: str, value: Any) -> bool:
    if isinstance(value, str):
        is_label = _last_word(key) in _LABEL_KEYS or _last_word(key) in _NAMING_KEYS or value[4:5] == "-"
        return 0 < len(value) <= _LONGEST_NAME and (is_label or not _VALUE.fullmatch(value))
    return type(value) is int and abs(value) < _LARGEST and _last_word(key) in _LABEL_KEYS and "per" not in key.lower()


def _is_proper(word: str) -> bool:
    return word[0].isupper() and not word.isupper() and word.count(" ") < 3


def _by_rows(record: dict[str, Any]) -> dict[str, Any]:
    """A record with its table rewritten as a list of records, from headers and rows or from a list per column."""
    lists = {key: item for key, item in record.items() if isinstance(item, list) and item}
    if len(lists) < 2:
        return record
    header = next((lists[key] for key in _HEADER_KEYS if key in lists), [])
    names = [str(name.get("name") if isinstance(name, dict) else name) for name in header]
    for key, rows in lists.items():
        if names and all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return record | {key: [dict(zip(names, row, strict=True)) for row in rows]}
    if len(set(map(len, lists.values()))) > 1 or any(isinstance(item[0], dict | list) for item in lists.values()):
        return record
    rest = {key: item for key, item in record.items() if key not in lists}
    return rest | {"": [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]}


def _with_fields(outer: UnitNote, words: dict[str, str], own: UnitNote) -> UnitNote:
    """What a record's key and its fields, such as "currency" and "interval", say of its numbers."""
    scales, currency, rate = own.scales or outer.scales, own.currency or outer.currency, own.rate or outer.rate
    for key, word in words.items():
        last = _last_word(key)
        if "currency" in key.lower():
            currency = CURRENCIES.get(word.lower(), "") if key.lower().startswith("currency") else ""
        elif last in _RATE_KEYS:
            rate = RATES.get(word.lower()) or MEASURES.get(word.lower(), rate)
        elif last in ("unit", "units", "scale"):
            named = label_note(word).scales or tuple(SCALES[part] for part in word.lower().split() if part in SCALES)
            scales, currency = named or scales, label_note(word).currency or currency
    return UnitNote(scales, currency, rate=rate)


def _in_minor_units(record: dict[str, Any], key: str, note: UnitNote) -> UnitNote:
    """The note for an amount that may be in cents. Stripe's always are, and any integer beside a currency may be."""
    if type(record[key]) is not int or not note.currency or note.scales or note.currency in _WHOLE_CURRENCIES:
        return note
    is_stripe = str(record.get("currency")).islower() and ("object" in record or "unit_amount" in record)
    return note._replace(scales=(0.01,) if is_stripe and "amount" in key else (1.0, 0.01))
