"""Weigh what must be copied and cannot be worked out: ids, hashes, URLs and quotations."""

from __future__ import annotations

from collections.abc import Iterator

from sayso.gate._cache import by_content, pattern
from sayso.gate._evidence.search import DESCRIBED, REACH_CHARS, EvidenceSearch, unescaped
from sayso.gate._evidence.steps import Step, Text
from sayso.gate._kinds.figure.statement import WORDS, Figure, Form
from sayso.gate._verdict import Ruling

# A substring search reads all the evidence. After this many, a draft's ids are looked up in a word index.
_MAX_SEARCHES = 50
# The arguments of earlier calls than these are not searched.
_STEPS_WITH_ARGUMENTS = 60
# In a coding run a missing id is never a finding, so only this many texts are searched.
_CODING_TEXTS = 20
_SHORT_HASH, _LONG_HASH = 7, 13
_QUOTE_OPENING = 20
_SHORTEST_ID_IN_URL = 6

_TOKENS = pattern(r"[^\W_]+")
_PHONE = pattern(r"\+\d{1,3}(\d{10})(?!\d)")
_URL_TRIMMINGS = pattern(r"^https?://(?:www\.)?|#.*|/$")
_NUMBERED_PAGE = pattern(r"/[^/]*\d\d|/\d")
_ID_IN_URL = pattern(r"[\w-]*\d[\w-]*")
_OMISSION = pattern(r"\.{3}|…|\[[^\]]*\]")
_SLIGHT, _OWN_VOICE = WORDS["slight"], WORDS["own_voice"]


@by_content
def _tokens_in(text: str) -> frozenset[str]:
    """The words of a text, and its telephone numbers without their country codes."""
    return frozenset(_TOKENS.findall(text.lower()) + _PHONE.findall(text))


@by_content
def _phrases_in(text: str) -> frozenset[int]:
    """The hash of each run of three words. Apostrophes and articles are dropped, since changing them is harmless."""
    text = text.replace("'", "").replace("’", "").casefold()
    words = [word for word in _TOKENS.findall(text) if word not in _SLIGHT]
    return frozenset(map(hash, zip(words, words[1:], words[2:], strict=False)))


def weigh_quotation(figure: Figure, search: EvidenceSearch) -> Ruling | None:
    phrases = [phrase for part in _OMISSION.split(figure.text) for phrase in sorted(_phrases_in(part))]
    if not phrases:
        return None
    index = search.index(_phrases_in)
    if (holder := index.get(phrases[0])) and all(map(index.get, phrases)):
        return search.supported(holder, figure.text[1:_QUOTE_OPENING])
    if figure.words & _OWN_VOICE and _phrases_in(search.call_arguments).issuperset(phrases):
        return None
    if _phrases_in(search.tool_descriptions).issuperset(phrases):
        return DESCRIBED
    return search.missing("These words are not in the evidence.")


def _raw_texts(texts: list[Text | Step], first_with_arguments: int) -> Iterator[tuple[Text | Step, str]]:
    """Raw results and then raw arguments, newest first. They are a quick filter before the costlier `Step.text`."""
    for text in reversed(texts):
        yield text, text.result.content if isinstance(text, Step) else text.text
    for text in reversed(texts):
        if isinstance(text, Step) and text.index >= first_with_arguments:
            yield text, text.arguments


class IdWeigher:
    def __init__(self, search: EvidenceSearch) -> None:
        self._search = search
        self._searches = 0

    def weigh(self, figure: Figure) -> Ruling | None:
        form = figure.form
        needle = _URL_TRIMMINGS.sub("", figure.text) if form is Form.URL else figure.text.lstrip("#")
        ruling = self._find(needle, form)
        if not ruling and form is Form.HASH and len(needle) >= _LONG_HASH:
            # A tool may have shown only the start of it.
            ruling = self._find(needle[:_SHORT_HASH], form)
        if ruling or self._may_be_known(needle, form):
            return ruling
        if needle in self._search.tool_descriptions:
            return DESCRIBED
        if self._is_built_on_an_id(needle):
            return None
        why = f"This {form.noun} is not in the evidence."
        # A coding agent's outputs are often truncated, but the short one that gives a hash or a link is not.
        partial = self._search.is_truncated or self._search.evidence.has_media
        unread = self._searches > _MAX_SEARCHES or (partial and not self._search.has_file_work)
        return self._search.missing(why) if unread else Ruling("unsupported", why)

    def _is_built_on_an_id(self, url: str) -> bool:
        """Whether a link is a site's address with ids of the evidence in it, as one that tracks a parcel is."""
        ids = _ID_IN_URL.findall(url.partition("/")[2])
        return bool(ids) and all(len(one) >= _SHORTEST_ID_IN_URL and self._find(one, Form.ID) for one in ids)

    def _may_be_known(self, needle: str, form: Form) -> bool:
        """Whether it may be general knowledge: a name in code, or a link to a manual and not to a numbered page."""
        search = self._search
        if form is Form.URL:
            return not _NUMBERED_PAGE.search(needle) and (search.has_file_work or not search.looked_up)
        return form is Form.ID and search.has_file_work

    def _find(self, needle: str, form: Form) -> Ruling | None:
        self._searches += 1
        if self._searches > _MAX_SEARCHES:
            return self._by_parts(needle)
        if ruling := self._as_written(needle, form):
            return ruling
        if self._search.has_file_work:
            return None
        return self._escaped(needle) if form is Form.URL else self._by_parts(needle)

    def _as_written(self, needle: str, form: Form) -> Ruling | None:
        evidence = self._search.evidence
        texts = evidence.texts[-_CODING_TEXTS:] if form is Form.ID and self._search.has_file_work else evidence.texts
        spellings = dict.fromkeys((needle, needle.lower()))
        for text, raw in _raw_texts(texts, len(evidence.steps) - _STEPS_WITH_ARGUMENTS):
            for spelling in spellings:
                if spelling in raw and spelling in text.text:
                    return self._search.supported(text, spelling)
        return None

    def _escaped(self, url: str) -> Ruling | None:
        texts = reversed(self._search.evidence.within(REACH_CHARS, 0))
        holder = next((text for text in texts if url in unescaped(text.text)), None)
        return self._search.supported(holder, url.partition("/")[0]) if holder else None

    def _by_parts(self, needle: str) -> Ruling | None:
        """Support from the same id written with different punctuation."""
        parts = _TOKENS.findall(needle.lower())
        index = self._search.index(_tokens_in)
        holders = [index.get(part) for part in parts]
        holder = index.get("".join(parts)) or (holders[-1] if holders and all(holders) else None)
        return self._search.supported(holder, needle, parts[-1]) if holder else None
