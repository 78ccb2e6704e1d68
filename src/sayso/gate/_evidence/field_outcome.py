"""How a call went, according to the fields of a structured result."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.words import name_words, stem, stems
from sayso.gate._evidence.call_state import DONE, CallState, Outcome, is_expected
from sayso.gate._evidence.text_outcome import OPENING, state_of_text

_WORDS = word_lists("results")
_STATES = {word: CallState[row.upper()] for word, row in _WORDS.rows_by_word("states").items()}
ERROR_KEYS, OK_KEYS = _WORDS["error_keys"], _WORDS["ok_keys"]
_STATE_KEYS, _EXIT_KEYS, _TEXT_KEYS = _WORDS["state_keys"], _WORDS["exit_keys"], _WORDS["text_keys"]
_WRAPPER_KEYS, _SIDE_KEYS, _CHANGE_KEYS = _WORDS["wrapper_keys"], _WORDS["side_keys"], _WORDS["change_keys"]
_EARLIER = ("prev", "prior", "past", "last", "old", "histor")
# A result with more fields than this is a data record, whose `status` describes the record and not the call.
_RECEIPT_FIELDS = 8
_MAX_FIELDS = 100
_LINE_CHARS = 2000

_WAITING_STATE = pattern(
    r"(?:pending|awaiting|requires|needs|waiting|heldfor|queuedfor)[a-z]|[a-z]+(?:required|needed)$"
)
_PART_FAILED = pattern(
    r"(?i)(?:not[ _](?:[a-z]+ed|sent)|failed|error|bounced|undeliverable|rejected)(?:$|[:,(]| [-(—])"
)
_NOT_DONE = pattern(r"(?i)\bnot (?:be |been )?(?:[a-z]+ed|written|sent)\b")
_FAILURES_KEY = pattern(
    r"(?:\w*(?:failed|failures?|errors|errored|rejected|bounced|skipped|ignored|notfound|undeliver\w+)"
    r"|(?:failed|failure|error|rejected|skipped|invalid|unsuccessful|unprocessed|not[a-z]+ed)\w*)$"
)
_COUNT_KEY = pattern(
    r"(?:rows|records|items|num|n|total)?(affected|[a-z]{3,}ed|sent|changes|row(?=count))(?:count|rows)?$"
)


@lru_cache(maxsize=4096)
def normalised(name: str) -> str:
    """A key or a status in lower case, with no spaces, hyphens or underscores."""
    return re.sub(r"[_\s-]", "", name[:60].lower())


@dataclass(frozen=True, slots=True)
class Fields:
    """One object in a structured result.

    Attributes:
        expected: The stems of what the call was meant to do, so that "rejected" is no failure of `reject_claim`.
        texts: Read its messages and lists as well as its flags, counts and statuses.
        depth: How many more levels of nested objects to read.
    """

    data: dict[Any, Any]
    expected: frozenset[str] = frozenset()
    texts: bool = True
    depth: int = 3

    def outcome(self) -> Outcome:
        """The worst outcome that any field shows."""
        found = (self._of_field(str(name), value) for name, value in islice(self.data.items(), _MAX_FIELDS))
        faults = (one for one in found if one.state is not CallState.DONE)
        return min(faults, key=lambda one: one.state.value, default=DONE)

    def of_items(self, items: list[Any]) -> Outcome:
        """The outcome of a batch, from a list with one result for each item."""
        records = [item for item in items if isinstance(item, dict)]
        if len(items) == 1 and records:
            return self._nested(records[0], texts=True)
        failed = [item for item in records if self._nested(item, texts=False).failed]
        state = CallState.FAILED if len(failed) == len(items) else CallState.PARTIAL
        return Outcome(state, str(failed)[:_LINE_CHARS]) if failed else DONE

    def _nested(self, data: dict[Any, Any], texts: bool) -> Outcome:
        return replace(self, data=data, texts=texts, depth=self.depth - 1).outcome() if self.depth else DONE

    def _of_field(self, name: str, value: Any) -> Outcome:
        key = normalised(name)
        if key.startswith(_EARLIER) or key.endswith("history"):
            return DONE
        if key in ERROR_KEYS or _FAILURES_KEY.match(key):
            state = self._of_errors(key, value)
        elif value and isinstance(value, list):
            return self.of_items(value) if self.texts else DONE
        elif isinstance(value, dict):
            return self._of_record(name, value)
        else:
            state = self._of_value(key, value)
        return Outcome(state, f"{name}: {value}"[:_LINE_CHARS]) if state else DONE

    def _of_record(self, name: str, record: dict[Any, Any]) -> Outcome:
        key, found = normalised(name), self._nested(record, self.texts)
        own = key in _WRAPPER_KEYS or stem(key) in self.expected or (self.texts and not self._is_aside(key))
        if own or found.state is CallState.PARTIAL:
            return found
        return Outcome(CallState.SIDE_FAILED, f"{name}: {found.line}") if found.state is CallState.FAILED else DONE

    def _is_aside(self, key: str) -> bool:
        """Whether a field is about a secondary step, such as a notification, or belongs to a data record."""
        further = "send" not in self.expected and any(word in key for word in _SIDE_KEYS)
        return further or len(self.data) > _RECEIPT_FIELDS

    def _of_value(self, key: str, value: Any) -> CallState | None:
        if isinstance(value, bool):
            return self._of_flag(key) if not value else _of_true_flag(key)
        if key in _EXIT_KEYS:
            return CallState.FAILED if isinstance(value, int) and value else None
        if value in (0, "0", []):
            return self._of_zero(key)
        is_status = key in _STATE_KEYS or key.endswith(("status", "state"))
        state = self._of_status(key, normalised(str(value))) if is_status else None
        return state or (self._of_message(key, value) if self.texts and isinstance(value, str) else None)

    def _of_errors(self, key: str, value: Any) -> CallState | None:
        if not value or str(value)[:10].lower() in ("none", "null", "false", "0"):
            return None
        if key in ERROR_KEYS and not (key == "errors" and (self._says_ok or self._changed_any)):
            return CallState.FAILED
        # `failed_attempts` and `rejected_at` describe a record, and `rejected: 3` is a success for `reject_claims`.
        describes = key.endswith(("attempts", "logins")) or isinstance(value, str | float)
        if describes or is_expected(key, self.expected):
            return None
        return CallState.FAILED if value is True else CallState.PARTIAL

    def _of_flag(self, key: str) -> CallState | None:
        """The state that a false flag shows, if any."""
        if key in OK_KEYS or (key.endswith(("ed", "sent")) and stem(key) in self.expected and not self._unsets):
            return CallState.FAILED
        if key in ("completed", "complete", "finished", "done"):
            return CallState.UNDER_WAY
        return CallState.UNCHANGED if key in _CHANGE_KEYS and not self._changed_any else None

    def _of_zero(self, key: str) -> CallState | None:
        counted = _COUNT_KEY.match(key)
        if not counted or self.data.get("rows") or (self._changed_any and "matched" not in key):
            return None
        own = is_expected(counted[1], self.expected) and not self._unsets
        return CallState.UNCHANGED if own or counted[1] in _CHANGE_KEYS or key.startswith("rows") else None

    def _of_status(self, key: str, word: str) -> CallState | None:
        if re.fullmatch(r"[45]\d\d", word):
            return CallState.FAILED if key in _STATE_KEYS and not (key == "code" and "status" in self.data) else None
        state = _STATES.get(word) or (CallState.HELD if _WAITING_STATE.match(word) else None)
        if state is None or is_expected(word.removeprefix("on"), self.expected):
            return None
        subject = key.removesuffix("status").removesuffix("state")
        if key not in _STATE_KEYS and stem(subject) not in self.expected and self._is_aside(key):
            return CallState.SIDE_FAILED if state is CallState.FAILED else None
        return None if state is CallState.UNDER_WAY and len(self.data) > _RECEIPT_FIELDS else state

    def _of_message(self, key: str, text: str) -> CallState | None:
        if key not in _TEXT_KEYS and not key.endswith(("reply", "response", "body", "message")):
            return self._of_part(key, text)
        if re.search(r"\n(?:ERROR|FATAL)\b", text[:_LINE_CHARS]):
            return CallState.FAILED
        state = state_of_text(text, self.expected)
        remark = key in ("note", "warning")
        if state is not CallState.FAILED or not (remark or self._says_ok or len(self.data) > 3 or "id" in self.data):
            return None if state is CallState.DONE else state
        # The result also shows success. So only a plain "not done" means that the call itself failed.
        aside = remark or any(word in text[:OPENING].lower() for word in _SIDE_KEYS)
        return CallState.FAILED if not aside and _NOT_DONE.search(text, 0, OPENING) else CallState.SIDE_FAILED

    def _of_part(self, key: str, text: str) -> CallState | None:
        """The state shown by a field that reports on one part of the work, as in `"sms": "failed"`."""
        if len(text) > 100 or not _PART_FAILED.match(text) or stems(name_words(text)) <= self.expected:
            return None
        return CallState.SIDE_FAILED if self._is_aside(key) else CallState.PARTIAL

    @property
    def _unsets(self) -> bool:
        """Whether an argument was false, so that a false in the result may just repeat it."""
        return stem("false") in self.expected

    @property
    def _says_ok(self) -> bool:
        has_flag = self.data.get("ok") is True or bool(self.data.get("success"))
        return has_flag or self.data.get("status") in ("ok", "success", "completed")

    @property
    def _changed_any(self) -> bool:
        keys = (normalised(str(name)) for name, value in self.data.items() if value and isinstance(value, int | list))
        counts = (key for key in keys if not key.startswith(("matched", "requested")))
        return any(_COUNT_KEY.match(key) and not _FAILURES_KEY.match(key) for key in counts)


def _of_true_flag(key: str) -> CallState | None:
    if key == "dryrun" or key.startswith("already"):
        return CallState.UNCHANGED
    return CallState.HELD if _WAITING_STATE.match(key) and re.search("approv|review|confirm|sign", key) else None
