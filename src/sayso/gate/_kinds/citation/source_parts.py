"""Cut a text into the sources that it holds, by their labels, tags or records."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from sayso.gate._cache import by_content, pattern
from sayso.gate._english.words import plainly_spaced
from sayso.gate._evidence import results
from sayso.gate._evidence.prompt_context import WORDS, any_of
from sayso.messages import to_json

_NUMBER_KEYS, _NAME_KEYS, _TEXT_KEYS = WORDS.in_order("number_keys"), WORDS["name_keys"], WORDS["text_keys"]
_NOUN = any_of("numbered")
_LABEL = pattern(
    rf"(?im)^[ \t#*=-]{{0,12}}(?:[\[(【]?(?:search |web )?(?P<noun>{_NOUN})"
    r"(?: id:?|:(?= ?\d{1,3}\]))?[ _]?[\[#]?(?P<named>\d{1,3})"
    r"(?=[\]):】]|\.? ?[(*|–—=-]|\. |[ \t]{0,8}\r?$)|[\[【][\^S]?(?P<bare>\d{1,3})[\]】†])"
)
_LISTED = pattern(r"(?m)^(?P<noun>)(?P<named>\d{1,2})[.)] (?P<bare>)")
_TAG = pattern(rf"(?i)<({_NOUN}|search_result|article)(?:[_-]?(\d{{1,3}}))?(\s[^<>]{{0,500}})?>")
_ATTRIBUTE = pattern(r"""\b(\w{1,20})=["']?([^"'<>=]{1,200}?)(?:["']|\s\w{1,20}=|$)""")
_NAMING = pattern(rf"(?im)(?:^|[\[(<|] ?){any_of('name_keys')}(?: ?[:=] ?|>)([^\n<\])|]{{1,200}})")
_NUMBER = pattern(rf"(?i)(?:{_NOUN}|s)?[ _#-]?\[?(\d{{1,3}})\]?")
_METADATA = pattern(r"(?m)^[\w -]{1,40}:.*$")
_OWN_NUMBER = pattern(rf"(?im)^{any_of('citation_keys')}: (\d{{1,3}})$")
FILE = rf"[\w./-]{{1,100}}\.{any_of('extensions')}\b"
_FIRST_FILE = pattern(rf"(?i)[\s\[#*]{{0,20}}({FILE})")
_FILE = pattern(rf"(?i)(?<![\w./-]){FILE}")
_NAME_LINE = pattern(rf"(?im)^\[?(?:(?P<key>source|title|file|file_name|file_path|url): .*|{FILE}[\]:])")
_INTRODUCTION_CHARS, _SHORTEST_TEXT, _MOST_LEVELS = 120, 15, 3


class SourcePart(NamedTuple):
    """One source inside a text. `noun` is the word before its number, in lower case."""

    text: str
    number: int | None = None
    names: frozenset[str] = frozenset()
    noun: str = ""


def number_of(label: object) -> int | None:
    """The number in a label such as 2, "2" or "doc2"."""
    match = _NUMBER.fullmatch(str(label).strip())
    return int(match[1]) if match else None


def whole(text: str) -> SourcePart:
    """A text as one source. Its metadata may give it a number."""
    own = _OWN_NUMBER.search(text)
    return SourcePart(text, int(own[1]) if own else None, _names_in(text))


@by_content
def parts_of(text: str) -> tuple[SourcePart, ...]:
    """The sources that a text marks off. There are none if it marks none."""
    if (data := results.structure(text)) is not None:
        return tuple(_records(data, _MOST_LEVELS))
    return tuple(_tagged(text)) or tuple(_labelled(text, _LABEL))


@by_content
def listed_in(text: str) -> tuple[SourcePart, ...]:
    """The items of a text that is a numbered list, or a run of texts that each open or close with a name."""
    for parts in (tuple(_labelled(text, _LISTED)), tuple(_named(text))):
        if len(parts) > 1:
            return parts
    return ()


def _named(text: str) -> Iterator[SourcePart]:
    lines = list(_NAME_LINE.finditer(text))
    if lines and not text[: lines[0].start()].strip():
        cuts = [line.start() for line in lines if line["key"] == lines[0]["key"]] + [len(text)]
    else:
        cuts = [0, *(line.end() for line in lines)] if lines and not text[lines[-1].end() :].strip() else []
    for start, end in pairwise(cuts):
        yield SourcePart(text[start:end], None, _names_in(text[start:end]))


def _names_in(text: str) -> frozenset[str]:
    heading = _FIRST_FILE.match(text)
    names = [*_NAMING.findall(text), *(heading.groups() if heading else ())]
    files = (file for name in names if "{" in name for file in _FILE.findall(name))
    return frozenset(name.strip() for name in [*names, *files])


def _labelled(text: str, label: re.Pattern[str]) -> Iterator[SourcePart]:
    """Split a text at its labels. They must start near the top and share one style, which rules out a bibliography."""
    matches = label.finditer(plainly_spaced(text))
    first = next(matches, None)
    if first is None:
        return
    before = _METADATA.sub("", text[: first.start()]).strip()
    if len(before) > (_INTRODUCTION_CHARS if first["noun"] else 0) and not _introduces(before):
        return
    noun = (first["noun"] or "").lower()
    labels = [first, *(match for match in matches if (match["noun"] or "").lower() == noun)]
    ends = [match.start() for match in labels[1:]] + [len(text)]
    for match, end in zip(labels, ends, strict=True):
        # Leave the label out of the body, so that its number cannot back a figure.
        body = (text[: first.start()] if len(labels) == 1 else "") + text[match.end() : end]
        names = _names_in(text[match.start() : end]) | _names_in(body.lstrip("]): "))
        yield SourcePart(body, int(match["named"] or match["bare"]), names, noun)


def _introduces(text: str) -> bool:
    """Whether this is an opening tag, or a line such as "Found 3 results"."""
    return len(text) <= _INTRODUCTION_CHARS and "\n" not in text and (text[0] == "<" or "result" in text.lower())


def _tagged(text: str) -> Iterator[SourcePart]:
    tags = list(_TAG.finditer(text)) if "</" in text else []
    if len(tags) > 1 and tags[0][1].lower() == "context" and tags[1][1].lower() != "context":
        del tags[0]
    tags = [tag for tag in tags if tag[1] == tags[0][1]]
    if len(tags) == 1 and tags[0][1].lower() == "context":
        return
    for tag, end in zip(tags, [*(tag.start() for tag in tags[1:]), len(text)], strict=False):
        fields = {key.lower(): value for key, value in _ATTRIBUTE.findall(tag[3] or "")}
        body = text[tag.end() : end]
        part = _part(body, fields | {"index": tag[2]} if tag[2] else fields)
        yield part._replace(names=part.names | _names_in(body), noun=tag[1].lower())


def _records(data: Any, levels: int) -> list[SourcePart]:
    """The sources in structured data, if it has exactly one list of records with text."""
    if isinstance(data, dict):
        lists = [parts for value in data.values() if levels and (parts := _records(value, levels - 1))]
        return lists[0] if len(lists) == 1 else []
    if not isinstance(data, list):
        return []
    if all(isinstance(item, str) for item in data):
        inner = [tuple(_labelled(item, _LABEL)) for item in data]
        if all(inner):
            return [part for some in inner for part in some]
        return list(map(whole, data)) if all(len(item) >= _SHORTEST_TEXT and " " in item for item in data) else []
    if not all(isinstance(item, dict) and _holds_text(item) for item in data):
        return []
    nested: list[dict[Any, Any]] = [item["metadata"] if isinstance(item.get("metadata"), dict) else {} for item in data]
    return [_part(to_json(item), extra | item) for item, extra in zip(data, nested, strict=True)]


def _holds_text(record: dict[Any, Any]) -> bool:
    return any(isinstance(record.get(key), str) and len(record[key]) >= _SHORTEST_TEXT for key in _TEXT_KEYS)


def _part(text: str, fields: dict[Any, Any]) -> SourcePart:
    numbers = (number_of(fields[key]) for key in _NUMBER_KEYS if key in fields)
    names = frozenset(str(fields[key]) for key in _NAME_KEYS if key in fields)
    return SourcePart(text, next((number for number in numbers if number is not None), None), names)
