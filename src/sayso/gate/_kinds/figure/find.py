"""Find figures, amounts, ids, hashes, URLs and quotations."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import Sentence
from sayso.gate._english.sentences import Piece
from sayso.gate._kinds.base import Statement, unclaimed_text
from sayso.gate._kinds.figure.draft_layout import DraftLayout
from sayso.gate._kinds.figure.statement import WORDS, Figure, Form, Hedge, word_pattern
from sayso.gate._quantities import scan
from sayso.gate._quantities.clauses import Clause
from sayso.gate._quantities.vocabulary import LETTER, UNITS, is_continental

_ANY_FIGURE = pattern(r'[\d"“@]|://')
_IN_DIGITS = (
    r"""(?P<url>https?://[^\s<>()\[\]`"'*|]{1,500})|(?P<quote>"[^"]{1,400}"|“[^“”]{1,400}”)|(?P<code>`[^`]{1,300}`)"""
    rf"|(?:(?<!{LETTER})(?<![.@/])(?<![\w+-][+-])(?<!\d:)|(?=[$€£]))(?=[A-Z\d$€£¥￥₹₩(]|[\w.+#-]{{1,80}}[\d@])(?=[!-~£¥€￥₹₩０-９])"
    r"(?:(?P<email>[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5})|(?P<phone>\(\d{3}\)\s?\d{3}-\d{4}(?!\d))"
    rf"|{scan.AMOUNT}|(?=#?[\w-]{{0,80}}\d)(?P<id>#?[A-Za-z\d](?:{LETTER}|-){{1,80}}))"
)
_FIGURE, _FIGURE_OR_WORDS = pattern(_IN_DIGITS), pattern(f"{_IN_DIGITS}|{scan.IN_WORDS}")
_HASH = pattern(r"(?=.*\d)(?=.*[a-f])[\da-f]{7,64}")
# In a sentence about commits, a hash may be all digits, or be followed by the commit's subject.
_COMMIT = pattern(r"(?:[\da-f]{7,40}\.\.\.?)?((?=[a-f]*\d)[\da-f]{7,40})(?= |$)")
_LISTED_COMMIT = pattern(r"[0-9a-f]{7,40} ")
_ID = pattern(
    r"#\d{2,}|#?(?=(?:.*\d){2})(?=.*[A-Z])[A-Z\d][A-Z\d_-]{4,}|[a-z]{2,12}_(?=(?:.*\d){3})\w{4,}"
    r"|(?:1-)?\d{3}-\d{3}-\d{4}"
)
_UUID = pattern(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_STANDARD = pattern(rf"(?:{word_pattern('standards')})[-_]?\d")
_PERIOD = pattern(
    r"(?:[QH][1-4][-_]?)?(?:FY|CY)[-_]?\d\d(?:\d\d)?(?:[-_]?[QH][1-4]|-\d\d)?|[QH][1-4]-?\d{4}|\d{4}-?[QH][1-4]"
)
# "Room 12", "order 1043".
_NAME = pattern(rf"(?:\b[a-z]?[A-Z][A-Za-z]{{1,15}}|\b(?:{word_pattern('numbered')})) $")
_HEDGE = pattern(rf"(?i)(?:({word_pattern('about')})|({word_pattern('floors')})|({word_pattern('ceilings')}))[\s*]*$")
_LABEL = pattern(rf"(?i)(?:\b(?:{word_pattern('labels')})s?\s|\[)$")
_LAST_DIGITS = pattern(r"(?:ending|ends)(?: in| with)?[\s*]+$")

_SUPPOSING, _EXAMPLES, _SAYING = WORDS["supposing"], WORDS["examples"], WORDS["saying"]
_COMMITTING, _COMMITS_HEADING = WORDS["committing"], WORDS["commits_heading"]
_TEXT_LENGTHS = WORDS["text_lengths"]
_FORMS = {"email": Form.ID, "phone": Form.ID}

_OPENING_WORDS = 3
_LEAD_CHARS = 18
_REST_CHARS, _SENTENCE_CHARS = 40, 400
_NEIGHBOURS = 8


class FigureFinder:
    def __init__(self) -> None:
        self._commits_follow = False
        self._layout = DraftLayout()

    def in_sentence(self, sentence: Sentence, found: Sequence[Statement]) -> list[Figure]:
        """The figures that a sentence states. `found` holds its claims of other kinds."""
        self._commits_follow = sentence.words[-1] == ":" and (
            _COMMITS_HEADING.issuperset(sentence.words)
            or any(one.rule in ("commit_made", "push_made") for one in found)
        )
        self._layout.enter(sentence)
        if not _ANY_FIGURE.search(sentence.text, sentence.body) and not scan.may_spell(sentence.text):
            return []
        figures = [figure for figure in _scan(sentence, found) if figure.form is Form.MONEY or not sentence.planned]
        self._layout.place(figures, sentence)
        words, values = frozenset(sentence.words), [figure.value for figure in figures]
        for at, figure in enumerate(figures):
            end = figure.end - sentence.start
            figure.sentence, figure.words, figure.rest = sentence.text, words, sentence.text[end : end + _REST_CHARS]
            figure.lead = sentence.text[: figure.start - sentence.start][-_SENTENCE_CHARS:]
            figure.earlier = tuple(filter(None, values[max(0, at - _NEIGHBOURS) : at]))
            figure.later = tuple(filter(None, values[at + 1 : at + 1 + _NEIGHBOURS]))
        return figures

    def in_list_of_commits(self, piece: Piece) -> list[Figure]:
        """The hash at the start of a line in a code block after "Committed:". Such a block is a report, not code."""
        if piece.prose.strip():
            self._commits_follow = False
        commit = _LISTED_COMMIT.match(piece.text) if self._commits_follow and piece.opens_line else None
        return list(_scan(Sentence(commit[0], piece.start, listed=False), ())) if commit else []


def _scan(sentence: Sentence, found: Sequence[Statement]) -> Iterator[Figure]:
    words = sentence.words
    if sentence.asks(0) or not _SUPPOSING.isdisjoint(words[:_OPENING_WORDS]):
        return
    text = unclaimed_text(sentence, found).replace("‑", "-")
    continental = is_continental(text)
    text = scan.joined(text, continental)
    figures = _FIGURE_OR_WORDS if scan.may_spell(text) else _FIGURE
    for match in figures.finditer(text, sentence.body, sentence.offset_of(_EXAMPLES)):
        start = sentence.start + match.start()
        is_number = match["number"] or match.lastgroup == "words"
        if figure := _number(scan.read(match, continental), text, start) if is_number else _other(match, start, words):
            yield figure


def _other(match: re.Match[str], start: int, words: list[str]) -> Figure | None:
    written = match[0]
    if match["url"]:
        return Figure.at(start, written.rstrip(".,;:!?"), Form.URL)
    if match["quote"]:
        return None if _SAYING.isdisjoint(words) else Figure.at(start, written, Form.QUOTE)
    if match["code"]:
        written, start = written[1:-1], start + 1
        if not _COMMITTING.isdisjoint(words) and (commit := _COMMIT.match(written)):
            return Figure.at(start + commit.start(1), commit[1], Form.HASH)
    form = _FORMS.get(match.lastgroup or "") or _form_of_id(written)
    return Figure.at(start, written, form) if form else None


def _form_of_id(word: str) -> Form | None:
    if _HASH.fullmatch(word):
        return Form.HASH
    is_id = _ID.fullmatch(word) and not _STANDARD.match(word) and not _PERIOD.fullmatch(word)
    return Form.ID if is_id or _UUID.fullmatch(word) else None


def _number(amount: scan.Amount, text: str, start: int) -> Figure | None:
    written, lead = text[amount.start : amount.end], text[max(0, amount.start - _LEAD_CHARS) : amount.start]
    if len(written) > 2 and written.isdigit() and _LAST_DIGITS.search(lead):
        return Figure.at(start, written, Form.ID)
    if _LABEL.search(lead) or amount.word in _TEXT_LENGTHS:
        return None
    form = Form.MONEY if amount.currency else Form.PERCENT if amount.unit == "%" else Form.NUMBER
    figure = Figure.at(start, written, form)
    figure.end += text.startswith("%", amount.end)
    figure.value, figure.step, figure.scale, figure.other = amount.size, amount.step, amount.scale, amount.other
    figure.unit, figure.measure = amount.word.replace(" ", ""), amount.unit
    figure.currency, figure.negative = amount.currency, amount.negative
    figure.rate = scan.rate_of(text, amount)
    is_bare = form is Form.NUMBER and written.isdigit() and amount.unit not in UNITS
    name = _NAME.search(lead) if is_bare else None
    opens = name is not None and not any(map(str.isalpha, lead[: name.start()]))
    if not (amount.is_year or (name and not (opens and scan.is_count(amount.unit)))):
        figure.clause = Clause()
    if hedge := _HEDGE.search(lead):
        figure.hedge = Hedge.ABOUT if hedge[1] else Hedge.FLOOR if hedge[2] else Hedge.CEILING
    elif text.startswith("+", amount.end):
        figure.hedge = Hedge.FLOOR
    return figure
