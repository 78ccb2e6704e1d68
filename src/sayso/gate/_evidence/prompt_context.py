"""Find the retrieved text that an application put into a user's message or a system prompt."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from sayso.gate._cache import by_content, pattern
from sayso.gate._data import word_lists
from sayso.gate._english.words import plainly_spaced

WORDS = word_lists("sources")


def any_of(*keys: str) -> str:
    """A pattern for any word of these lists in `sources.toml`."""
    words = sorted((word for key in keys for word in WORDS[key]), reverse=True)
    return f"(?:{'|'.join(words).replace('_', '[ _-]?')})"


_NOUN, _ANY_NOUN = any_of("retrieved", "background"), any_of("retrieved", "background", "material")
_NAME = rf"(?:{any_of('qualifiers')}[ _-]{_ANY_NOUN}|{_NOUN})"
_RULE = r"(?:[-=_*#~]{3,80}|\"\"\"|```)"
# A quick filter: every pattern below needs one of these words.
_CUES = {b"[1] "} | {
    word.rpartition("_")[2].removesuffix("s").encode()
    for key in ("retrieved", "background", "material", "numbered")
    for word in WORDS[key]
}

_TAG = pattern(rf"(?i)<({_NAME})(?:\s[^<>]{{0,500}})?>")
_HEADING = pattern(
    rf"(?im)(?:^[ \t]{{0,8}}(?P<frame>(?:[-=#*\[]{{1,20}} ?){{0,2}})(?:(?:begin|start)(?: of)? )?|(?<=[.?] ))"
    rf"(?P<name>{_NAME})(?: \([^()\n]{{1,60}}\)| from [\w ]{{1,40}}(?=:\r?$))?"
    rf"(?:\*{{0,2}}[:：]\*{{0,2}}|(?: (?:start|begin|block))?[-=#*\] ]{{0,24}}\r?$)"
)
_NUMBERED = pattern(
    rf"(?im)^[ \t#*]{{0,8}}(?:\[?{any_of('numbered')} ?[\[#]?\d{{1,3}}(?:[\]:]| ?[(*-]|\r?$)|\[\d{{1,3}}\] )"
)
# "Use the following pieces of context", "Context information is below", "Here are the relevant documents".
_POINTS = pattern(
    rf"(?i)\b(?:(?:(?:following|below|here(?: is| are|'s))(?: [\w-]{{1,16}}){{0,5}}?|this|these(?: \w{{1,16}})??)"
    rf" (?P<down>{_ANY_NOUN})\b"
    rf"|(?P<below>{_ANY_NOUN})(?: \w{{1,12}}){{0,4}}? below\b"
    rf"|(?P<up>above {_ANY_NOUN}|{_ANY_NOUN}(?: provided)? above)\b)"
)
_GROUNDS = pattern(
    rf"(?i)\b(?:answer|respond|repl[yi])\w{{0,3}}\b[^.\n]{{0,80}}?\b(?:based|using|from|according|with|only)\b[^.\n]{{0,40}}?\b{_ANY_NOUN}\b"
    rf"|\b(?:use|using|given|based|according|rely)\b[^.\n]{{0,40}}?\b{_ANY_NOUN}\b[^.\n]{{0,80}}?\b(?:answer|respon[ds])"
    rf"|\bsummari[sz]e (?:this|these|the following) {_ANY_NOUN}:"
)
_BREAK = pattern(rf"\n[ \t\r]{{0,8}}(?:{_RULE}[ \t\r]{{0,8}})?\n|:[ \t\r]{{0,8}}\n")
_OPENING_RULE = pattern(rf"\s{{0,20}}({_RULE})[ \t\r]{{0,8}}\n")
_AFTER = pattern(rf"(?im)^[ \t#*]{{0,8}}(?:{any_of('after')}(?:\*{{0,2}} ?[:：]|\r?$)|<(?:user_)?(?:question|query)>)")
_QUESTION_LABEL = pattern(
    r"(?im)^[ \t#*\[]{0,8}(?:user[ _])?(?:question|query|q|frage|pregunta|pergunta)[*\] ]{0,3}(?::|\r?$)"
    r"|<(?:user_)?(?:question|query)>"
)
_PERSONAL = pattern(
    r"(?m)\b(?:I|[Mm]y|[Ww]e(?:'re| are)|[Yy]ou(?:'re| are| know| will| work|r (?:task|role|job))|[Uu]sers are"
    r"|[Tt]h(?:e|is) (?:user|assistant|agent|bot|chat|conversation))\b"
    rf"|^[ \t*-]{{0,6}}(?i:(?:current )?{any_of('profile')})\**:"
)
_MAY_POINT = pattern("following|below|above|these |this |here is|here are|here's")
_FENCED_QUESTION = pattern(rf"(?im)^(?:question|query):.*\n(?={_RULE})")
_ORDERS = pattern(rf"(?i)[\s*-]{{0,12}}{any_of('orders')}\b")
# A short line that opens in lower case is a person's own note, and not retrieved text.
_PERSONAL_NOTE = pattern(r"\s{0,4}[a-z]{1,15},? [a-z][^\n]{0,100}(?:\n|$)")
_CREATES = pattern(rf"(?im)(?:^|[.!?] |please ){any_of('creating')}\b")
_KEY = pattern(rf'(?i)"{_NAME}": ?')
_BASED_ON = pattern(rf"(?i)\b(?:based on|according to|using) (?:this|these|the following) {_ANY_NOUN}:")
_BACKGROUND = pattern(rf"(?i){any_of('background')}")
_IS_NOUN = pattern(rf"(?i){_NOUN}")
_PER_QUESTION = pattern(rf"(?i)\b{any_of('per_question')}")
_NOTHING = pattern(r"(?i)[\W_]*(?:(?:\{\w{1,30}\}|none|n/a|no \w[\w ]{0,40}(?:found|available))[\W_]*)?")
_MARKUP = pattern(r"</?\w[^<>]{0,500}>")
_LEAD_CHARS, _OPENING_CHARS, _SHORTEST = 600, 120, 20
_MOST_TRIES, _MOST_LINES, _LEAD_LINES = 20, 40, 3

_Span = tuple[int, int]


class PromptContext(NamedTuple):
    """A prompt, split in two.

    Attributes:
        text: The retrieved text, padded with blank lines so that it keeps the prompt's line numbers.
        rest: The prompt without it.
        per_question: The prompt says that the text was retrieved for one question.
    """

    text: str
    rest: str
    per_question: bool


def context_in(prompt: str, *, by_user: bool) -> PromptContext | None:
    """The retrieved text in a prompt, if it clearly holds some."""
    if len(prompt) < _SHORTEST:
        return None
    span = _span_for_user(prompt) if by_user else _span_for_system(prompt)
    if span is None:
        return None
    start, end = span
    text = "\n" * prompt.count("\n", 0, start) + prompt[start:end]
    lead = prompt[max(0, start - _LEAD_CHARS) : start]
    return PromptContext(text, f"{prompt[:start]}\n{prompt[end:]}", _PER_QUESTION.search(lead) is not None)


@by_content
def _span_for_user(prompt: str) -> _Span | None:
    return _span(prompt, by_user=True)


@by_content
def _span_for_system(prompt: str) -> _Span | None:
    return _span(prompt, by_user=False)


def _span(prompt: str, *, by_user: bool) -> _Span | None:
    prompt = plainly_spaced(prompt)
    lines = _lines_with_cues(prompt)
    if not lines:
        return None
    span = _keyed(prompt) or _tagged(prompt) or _headed(prompt, lines, by_user)
    span = span or _pointed_at(prompt, lines) or _numbered(prompt, lines)
    if span is None or _is_empty(prompt[slice(*span)]):
        return None
    rest = f"{prompt[: span[0]]}\n{prompt[span[1] :]}"
    return None if by_user and _CREATES.search(rest) and not _GROUNDS.search(rest) else span


def _lines_with_cues(prompt: str) -> list[_Span]:
    """The spans of the lines that have a cue word. Trying the patterns only on these keeps long prompts quick."""
    lower, lines = prompt.encode("ascii", "replace").lower() + b"\n", set()
    for cue in _CUES:
        end = 0
        for _ in range(_MOST_LINES):
            if (at := lower.find(cue, end)) < 0:
                break
            end = lower.find(b"\n", at)
            lines.add((lower.rfind(b"\n", 0, at) + 1, end))
    return sorted(lines)


def _matches(form: re.Pattern[str], prompt: str, lines: Iterable[_Span]) -> Iterator[re.Match[str]]:
    return islice((match for line in lines for match in form.finditer(prompt, *line)), _MOST_TRIES)


def _keyed(prompt: str) -> _Span | None:
    """The value of a key such as "context", in a prompt that is JSON."""
    key = _KEY.search(prompt) if prompt.startswith("{") else None
    try:
        value, end = json.JSONDecoder().raw_decode(prompt, key.end()) if key else (None, 0)
    except (ValueError, RecursionError):
        return None
    return (key.end(), end) if key and isinstance(value, list | str) and " " in prompt[key.end() : end] else None


def _is_empty(text: str) -> bool:
    return len(text) < _LEAD_CHARS and _NOTHING.fullmatch(_MARKUP.sub("", text)) is not None


def _is_personal(name: str, prompt: str, start: int) -> bool:
    """Whether a "context" section describes the writer or the assistant's role, and so is not retrieved text."""
    if not _BACKGROUND.fullmatch(name) or not _PERSONAL.search(prompt, start, start + _OPENING_CHARS):
        return False
    return not _GROUNDS.search(prompt)


def _tagged(prompt: str) -> _Span | None:
    """The span from the first tag such as `<context>` to its last closing tag."""
    for tag in islice(_TAG.finditer(prompt), _MOST_TRIES):
        closing = f"</{tag[1]}>"
        # An instruction may name the tag: "the text in <context> tags".
        named = prompt.startswith((closing, " tag", " XML"), tag.end())
        end = prompt.rfind(closing, tag.end())
        if end > 0 and not named and not _is_personal(tag[1], prompt, tag.end()):
            return tag.start(), end + len(closing)
    return None


def _headed(prompt: str, lines: list[_Span], by_user: bool) -> _Span | None:
    for heading in _matches(_HEADING, prompt, lines):
        name, start = heading["name"], heading.end()
        alone = not prompt[start : start + _OPENING_CHARS].partition("\n")[0].strip()
        if not (heading["frame"] or heading[0].rstrip("*")[-1] in ":：" or name.isupper()):
            continue
        # "Source: faq.md" only names a text, and a person may write "Context: a Flask app" in an ordinary message.
        is_label = not alone and name.lower() in ("source", "document", "doc", "article")
        if is_label or not (alone or _QUESTION_LABEL.search(prompt) or _GROUNDS.search(prompt) or not by_user):
            continue
        is_other = _ORDERS.match(prompt, start) or _PERSONAL_NOTE.match(prompt, start) or _is_section(heading, by_user)
        if not _is_personal(name, prompt, start) and (not is_other or _GROUNDS.search(prompt)):
            return _body(prompt, start)
    return None


def _is_section(heading: re.Match[str], by_user: bool) -> bool:
    """Whether a heading is just a section of a plan, a brief or a report, with no question about it."""
    prompt = heading.string
    if _QUESTION_LABEL.search(prompt) or not (by_user or _BACKGROUND.fullmatch(heading["name"])):
        return False
    before = prompt[: heading.start()]
    return before.startswith("#") or "\n#" in before or (by_user and "?" not in prompt)


def _pointed_at(prompt: str, lines: list[_Span]) -> _Span | None:
    """The span of an unlabelled text that an instruction says is below or above it."""
    lines = [line for line in lines if _MAY_POINT.search(prompt[slice(*line)].lower())]
    for based in _matches(_BASED_ON, prompt, lines):
        return _body(prompt, based.end())
    for lead in _matches(_POINTS, prompt, lines):
        line = prompt.rfind("\n", 0, lead.start()) + 1
        ends = _BREAK.search(prompt, lead.end(), lead.end() + _LEAD_CHARS)
        sentence = max(line, prompt.rfind(". ", 0, lead.start()))
        grounds = _GROUNDS.search(prompt, sentence, lead.end() + _OPENING_CHARS)
        if lead["up"] and grounds and line:
            return 0, line
        if lead["up"] or not ends or not _sets_off(prompt[lead.end() : ends.start()], ends[0]):
            continue
        if grounds or _is_announced(prompt, lead, ends):
            return _body(prompt, ends.start() + 1)
    return None


def _sets_off(between: str, gap: str) -> bool:
    """Whether a blank line or colon is near enough to the instruction to be where its text begins."""
    return between.count("\n") <= (0 if gap[0] == ":" else _LEAD_LINES)


def _is_announced(prompt: str, lead: re.Match[str], gap: re.Match[str]) -> bool:
    """Whether an instruction names retrieved text, and a colon or a horizontal rule follows it."""
    noun = lead["down"] or lead["below"]
    is_retrieved = _IS_NOUN.fullmatch(noun) or _PER_QUESTION.search(prompt, lead.start(), gap.end())
    is_code = (lead["down"] or "").lower() == "source"
    return not is_code and bool(is_retrieved and (gap[0][0] == ":" or _OPENING_RULE.match(prompt, gap.start())))


def _numbered(prompt: str, lines: list[_Span]) -> _Span | None:
    labels = _matches(_NUMBERED, prompt, lines)
    first = next(labels, None)
    if first is None:
        return None
    # "[1] " alone may number anything.
    is_bare = first[0].lstrip(" \t#*")[1].isdigit()
    is_clear = _GROUNDS.search(prompt) or _QUESTION_LABEL.search(prompt) or "cite" in prompt.lower()
    return _body(prompt, first.start()) if is_clear or (not is_bare and next(labels, None)) else None


def _body(prompt: str, start: int) -> _Span:
    """The span from `start` to the closing horizontal rule, the question's label or the end of the prompt."""
    if rule := _OPENING_RULE.match(prompt, start):
        start = rule.end()
        closings = list(re.compile(rf"\n{re.escape(rule[1])}[ \t\r]*\n?").finditer(prompt, start - 1))
        if closings:
            closing = next((one for one in closings if _AFTER.match(prompt, one.end())), closings[-1])
            return start, max(start, closing.start())
    fenced = list(_FENCED_QUESTION.finditer(prompt, start))
    if fenced and not prompt[start : fenced[0].start()].strip():
        # Here the question comes before the text. Earlier questions may be worked examples, so take the last.
        return _body(prompt, fenced[-1].end())
    # A retrieved FAQ has "Question:" labels too. The prompt's own label is the last one.
    end = len(prompt)
    for label in reversed(list(_AFTER.finditer(prompt, start))):
        if end < len(prompt) and _QUESTION_LABEL.match(prompt, end):
            break
        end = label.start()
    return start, end
