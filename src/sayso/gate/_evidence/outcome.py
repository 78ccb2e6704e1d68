"""How a call went, from its result, with or without an error flag."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.words import PAST, VERBS, stem, stems
from sayso.gate._evidence.results import line_at, printed, structure
from sayso.gate._tools.purpose import name_words


class State(Enum):
    """The ways in which a call can end."""

    DONE = auto()
    FAILED = auto()
    # It went through, and changed nothing.
    UNCHANGED = auto()
    # It waits for a person, as a draft or a request for approval does.
    HELD = auto()
    # It was accepted, and has not finished.
    UNDER_WAY = auto()
    # Some of the things that it was to act on failed.
    PARTIAL = auto()
    # It worked, and a further step of it, such as a notification, did not.
    SIDE_FAILED = auto()


class Outcome(NamedTuple):
    """A state, and the part of the result that shows it."""

    state: State = State.DONE
    line: str = ""

    @property
    def failed(self) -> bool:
        """Whether none of what was asked for has happened."""
        return self.state in (State.FAILED, State.UNCHANGED, State.HELD)


_DONE = Outcome()
_WORDS = word_lists("results")
_STATES = {word: State[row.upper()] for word, row in _WORDS.rows_by_word("states").items()}
_STATE_KEYS, _OK_KEYS, _ERROR_KEYS = _WORDS["state_keys"], _WORDS["ok_keys"], _WORDS["error_keys"]
_EXIT_KEYS, _TEXT_KEYS, _WRAPPER_KEYS = _WORDS["exit_keys"], _WORDS["text_keys"], _WORDS["wrapper_keys"]
_SIDE_KEYS = _WORDS["side_keys"]
_REHEARSALS = dict.fromkeys(_WORDS["rehearsal_keys"], State.UNCHANGED) | dict.fromkeys(_WORDS["draft_keys"], State.HELD)
_IN_PART = (State.PARTIAL, State.SIDE_FAILED)
_SHORT = 400
# A result with more fields than this is a record, whose status is not that of the call.
_RECEIPT_FIELDS = 8
_MAX_DEPTH = 3
_MAX_FIELDS = 100

_EXIT = pattern(
    r"(?im)^[ \t\[<(]{0,4}(?:(?:the )?(?:process|command|script) )?(?:exit(?:ed)?|failed|finished|return)"
    r"(?:[ _]?(?:with )?(?:exit )?(?:code|status)[:=> ]{1,3}|[:=] ?)(-?\d{1,3})\b"
)
_OPENS_BADLY = pattern(
    r"(?i)[\W_]{0,6}(?:tool_use_error|(?:mcp |tool |api |http )?error\b|err\b|fatal\b|fail(?:ed|ure)\b|traceback"
    r"|(?:[\w$]{1,40}\.){0,8}\w{0,60}(?:error|exception)\s?[:(]|exception\b|panic:|status:? [45]\d\d\b"
    r"|[45]\d\d\b:? (?:bad|unauth|payment req|forbid|not |method|conflict|gone|unproc|too "
    r"|internal|service|gateway|client|server)"
    r"|http\S{0,4} [45]\d\d|the user (?:doesn't want|rejected|denied)|user (?:rejected|denied|declined)"
    r"|unknown (?:tool|function|action)|request interrupted|permission (?:for|to) .{0,200}denied|(?:command )?timed out|sayso did not run"
    r"|[45]\d\d[ -][45]\.\d\.\d|(?:!doctype|html)\b[^\0]{0,200}<(?:title|h1)>\s?(?:[45]\d\d|error)\b)"
)
_READS_BADLY = pattern(
    r"(?i)\b(?:(?<!\bno )(?<!\b0 )(?<!without )(?:errors?|failed|failures?)\b(?!\W{1,3}(?:0|none|null|false)\b)"
    r"|unsuccessful|denied|declined|rejected|refused|forbidden|unauthori[sz]ed|unavailable|invalid|insufficient"
    r"|timed out|time-?out(?! (?:set|updated|changed|to|is|of))|unable to|cannot|can't|could not|couldn't|exceeded"
    r"|exceeds|rolled back|aborted|not (?:be |been |yet |a )?(?:found|available|eligible|valid|possible|written|sent|run|made"
    r"|\w{2,20}ed)|does not exist|doesn't exist|no such|too many requests|rate.limit|must be (?:one of|an?|in|between)"
    r"|missing (?:required|argument|parameter|field)|went wrong|conflicts? with|(?:is|has) (?:locked|expired)"
    r"|already (?:booked|taken|exists)|try again|bounced|no (?:\w{1,20} ){1,2}(?:found|available)|out of stock"
    r"|sold out|nac?k|(?:fault|err)(?!\W{1,3}(?:0|none|null|false)\b)|undeliver(?:able|ed)|discarded|(?:is|are) (?:occupied|full|offline|closed)|over (?:the )?limit)\b|^false$|^❌"
)
_NO_CHANGE = pattern(
    r"(?i)\b(?:no (?:changes?|action|updates?)\b(?! (?:is )?(?:required|needed) (?:from|on|by))"
    r"|no (?:\w{1,20} ){1,2}(?:matched|were|was)\b|nothing (?:was|to|changed)|dry.run|no-?op\b|(?:is|was) already\b"
    r"|(?:0|no) (?:\w{1,20} ){1,2}(?:affected|updated|deleted|changed|modified|removed|sent|created|posted)\b|rows affected: 0\b)"
    r"|^(?:UPDATE|DELETE|INSERT 0) 0$|^[a-z]{3,20}ed 0 [a-z]|^(?:already|skipped)\b"
)
_WAITS = pattern(
    r"(?i)(?<!no )(?:approval|confirmation|authentication|verification|signature) (?:is )?(?:required|needed)"
    r"|(?:requires?|awaiting|pending|needs|held for|queued for|submitted for|waiting (?:for|on)) (?:[\w-]{1,20} ){0,3}"
    r"(?:approval|review|signature|sign-?off|co-?sign|verification|confirmation|authori[sz]ation)"
    r"|saved as (?:a )?draft|^draft\b|not yet \w"
)
_WAITING_STATE = pattern(
    r"(?:pending|awaiting|requires|needs|waiting|heldfor|queuedfor)[a-z]|[a-z]+(?:required|needed)$"
)
_OPENS_WELL = pattern(r"(?i)\W{0,4}(?:ok\b|success|done\b)|[^.\n:;]{0,80}(?<!not )\bsuccessfully\b")
_SOME_FAILED = pattern(
    r"(?i)\b(?:[1-9]\d* (?:[a-z]+ ){0,2}(?:failed|failures?|errors?|rejected|bounced|skipped|could not)\b(?![:=] ?\d)"
    r"|(?:failed|failures?|errors?|rejected|bounced|skipped)(?:[:=] ?(?!0|none|null|false|\[\])[\w\[#]| \([1-9]))"
)
_SOME_WORKED = pattern(r"(?i)\b(?!fail|reject|bounc|skipp)[a-z]{2,20}(?:ed|nt|ess)[:= ]+[1-9]|\b[1-9]\d*(?:/\d| of \d)"
                       r"|\b[1-9]\d* (?:[a-z]+ ){0,2}(?!fail|reject|bounc|skipp)(?:[a-z]{2,20}ed|sent|ok)\b")  # fmt: skip
_SHARE = pattern(r"(?i)(?:ed|sent) (\d{1,9})(?:/| of | out of )(\d{1,9})\b(?![/.]\d)")
_PAIR = pattern(r"""\b([A-Za-z_]{2,30})=('[^']*'|"[^"]*"|[\w.-]+)""")
_PART_FAILED = pattern(
    r"(?i)(?:not[ _](?:[a-z]+ed|sent)|failed|error|bounced|undeliverable|rejected)(?:$|[:,(]| [-(—])"
)
_NOT_DONE = pattern(r"(?i)\bnot (?:be |been )?(?:[a-z]+ed|written|sent)\b")
_QUOTED = pattern(r"""(?<=\w )(?:'[^'\n]{1,120}'|"[^"\n]{1,120}")(?= \w)""")
_FAILURES_KEY = pattern(r"(?:\w*(?:failed|failures?|errors|errored|rejected|bounced|skipped|notfound|undeliver\w+)"
                        r"|(?:failed|failure|error|rejected|skipped|invalid|unsuccessful|unprocessed|un[a-z]+ed|not[a-z]+ed)\w*)$")  # fmt: skip
_COUNT_KEY = pattern(
    r"(?:rows|records|items|num|n|total)?(affected|[a-z]{3,}ed|sent|changes|row(?=count))(?:count|rows)?$"
)


def exit_failure(text: str) -> str | None:
    """The line with an exit code or a status that shows that a command failed, if there is one."""
    if isinstance(data := structure(text), dict) and (found := _of_fields(data, frozenset(), 0, texts=False)).failed:
        return found.line
    text = printed(text)
    exits = [*_EXIT.finditer(text[:_SHORT]), *_EXIT.finditer(text, max(0, len(text) - _SHORT))]
    return next((line_at(text, match.start()) for match in exits if int(match[1])), None)


def opening_failure(text: str) -> str | None:
    """The first line, if it reads as an error."""
    return line_at(text, 0) if _OPENS_BADLY.match(text[:_SHORT]) else None


def failure(text: str, name: str, arguments: list[str]) -> str | None:
    """The line that shows that a call failed, if one does."""
    found = outcome_of(text, stems(name_words(name)), arguments)
    return found.line if found.failed else None


def outcome_of(text: str, own_words: Iterable[str], arguments: list[str]) -> Outcome:
    """How a call went. An empty result is a success.

    Args:
        own_words: The stems of what the tool does: "rejected" is no failure of `reject_claim`.
        arguments: Texts that the result may repeat, such as the subject "Payment failed".
    """
    asked = " ".join(argument for argument in arguments[:_MAX_FIELDS] if len(argument) < 30 and " " not in argument)
    expected = stems(name_words(asked)).union(own_words)
    for sentence in (argument for argument in arguments[:_MAX_FIELDS] if argument.count(" ") > 1):
        text = text.replace(f'"{sentence}"', '"…"') if len(text) < _SHORT * 10 else text
    data = structure(text)
    if isinstance(data, list):
        return _of_items(data, expected, 0)
    if isinstance(data, dict):
        return _of_fields(data, expected, 0, texts=True)
    own = text.strip()
    if len(own) < _SHORT and not _OPENS_BADLY.match(own) and (pairs := _PAIR.findall(own)):
        data = {key: structure(f"[{value.lower()}]") or [value.strip("'\"")] for key, value in pairs}
        found = _of_fields({key: value[0] for key, value in data.items()}, expected, 0, texts=False)
        if found.state is not State.DONE:
            return Outcome(found.state, own)
    if "Traceback (most recent call last)" in own[: _SHORT * 5]:
        return Outcome(State.FAILED, line_at(own, len(own) - 1))
    head = own[: _SHORT * 5]
    for argument in arguments[:_MAX_FIELDS]:
        head = (
            head.replace(argument, "…") if len(argument) > 3 and argument != head and not argument.isdigit() else head
        )
    if (state := _of_text(head, expected)) is not State.DONE:
        return Outcome(state, " ".join(own[:_SHORT].split()) if state in _IN_PART else line_at(own, 0))
    exit_code = _EXIT.search(own[:_SHORT])
    return Outcome(State.FAILED, exit_code[0].strip()) if exit_code and int(exit_code[1]) else _DONE


def rehearsal(arguments: Mapping[str, Any]) -> Outcome | None:
    """The outcome of a call that was told only to rehearse, or to make a draft."""
    for name, value in arguments.items():
        chosen = name if value is True else value if name in ("mode", "action") and isinstance(value, str) else ""
        if state := _REHEARSALS.get(_plain(str(chosen)[:60])):
            return Outcome(state, f"{name}: {value}")
    return None


def outcome_of_lookup(text: str) -> Outcome:
    """How a lookup went. A status in what it found, such as "declined", is the record's and not the call's."""
    data = structure(text)
    if isinstance(data, dict):
        own = {key: data[key] for key in list(data)[:_MAX_FIELDS] if len(data) < 3 or _is_about_call(key, data[key])}
        found = _of_fields(own, frozenset(), _MAX_DEPTH, texts=len(data) < 3)
    elif data is None and (
        (len(text) <= _SHORT / 2 and text.strip().count("\n") < 2) or _OPENS_BADLY.match(text[:_SHORT])
    ):
        found = outcome_of(text, (), [])
    else:
        return _DONE
    return found if found.state is State.FAILED else _DONE


def _is_about_call(key: object, value: object) -> bool:
    return _plain(str(key)[:60]) in _ERROR_KEYS | _OK_KEYS or value in ("error", "timeout", "unavailable")


def _of_text(text: str, expected: frozenset[str]) -> State:
    if _OPENS_BADLY.match(text[:_SHORT]):
        return State.FAILED
    brief = text[:_SHORT]
    share = _SHARE.search(brief)
    if (share and 0 < int(share[1]) < int(share[2])) or (_SOME_FAILED.search(brief) and _SOME_WORKED.search(brief)):
        return State.PARTIAL
    if re.match(r"(?i)\W*(?:queued|pending|in progress)\b", brief):
        return State.UNDER_WAY
    if _WAITS.search(brief):
        return State.HELD
    # Past the first sentence of a long result come its data and its small print, not its status.
    first, *later = re.split(r"\n|[.;] ", _QUOTED.sub("…", re.split(r"\. (?:If|Should) ", brief)[0]))
    opens_well = _OPENS_WELL.match(text)
    if _NO_CHANGE.search(first) or (len(text) <= _SHORT / 2 and any(map(_NO_CHANGE.match, later))):
        return State.UNCHANGED
    if not opens_well and _reads_badly(first, expected):
        return State.FAILED
    if len(text) <= _SHORT and (bad := [part for part in later if _reads_badly(part, expected)]):
        # Each line may open with one of the things that the call was given.
        if bad[0].startswith("…") and first.startswith("…"):
            return State.PARTIAL
        return State.SIDE_FAILED if opens_well or re.search(r"[a-z]{2}ed\b|\bsent\b", first) else State.FAILED
    return State.DONE


def _reads_badly(text: str, expected: frozenset[str]) -> bool:
    return any(not _is_expected(match[0].lower(), expected) for match in _READS_BADLY.finditer(text))


def _is_expected(state: str, expected: frozenset[str]) -> bool:
    """Whether a state that reads badly is the very one that the call was to bring about."""
    state = state.removeprefix("is ").replace(" ", "")
    if state == "rolledback":
        return not expected.isdisjoint(("roll", "rollback", "revert"))
    act = PAST.get(state)
    return stem(state) in expected or (act is not None and any(VERBS.get(word) == act for word in expected))


@lru_cache(maxsize=4096)
def _plain(word: str) -> str:
    return re.sub(r"[_\s-]", "", word.lower())


def _of_items(items: list[Any], expected: frozenset[str], depth: int) -> Outcome:
    """The outcome of a list that holds one for each thing."""
    outcomes = [
        (item, _of_fields(item, expected, depth + 1, texts=len(items) == 1)) for item in items if isinstance(item, dict)
    ]
    if len(items) == 1:
        return outcomes[0][1] if outcomes else _DONE
    failed = [item for item, found in outcomes if found.failed]
    if not failed:
        return _DONE
    return Outcome(State.FAILED if len(failed) == len(items) else State.PARTIAL, str(failed)[: _SHORT * 5])


def _of_fields(data: dict[Any, Any], expected: frozenset[str], depth: int, texts: bool) -> Outcome:
    """The gravest outcome that a field shows. With `texts`, messages and lists are read as well."""
    fields = {_plain(str(name)[:60]): name for name in list(data)[:_MAX_FIELDS]}
    worst = _DONE
    for key, name in fields.items():
        value = data[name]
        if isinstance(value, dict | list) and not _FAILURES_KEY.match(key) and key not in _ERROR_KEYS:
            found = _of_nested(name, value, expected, depth, texts, _is_aside(key, data, expected))
        else:
            state = _of_value(key, value, data, expected) or (texts and _of_message(key, value, data, expected))
            found = Outcome(state, f"{name}: {value}"[: _SHORT * 5]) if state else _DONE
        if found.state is not State.DONE and (worst is _DONE or found.state.value < worst.state.value):
            worst = found
    return worst


def _is_aside(key: str, data: Mapping[Any, Any], expected: frozenset[str]) -> bool:
    """Whether a field tells of a further step or of a record, and not of the call's own work."""
    sends = "send" in expected and not key.startswith(("prev", "prior", "last"))
    return len(data) > _RECEIPT_FIELDS or (not sends and any(word in key for word in _SIDE_KEYS))


def _of_nested(name: object, value: Any, expected: frozenset[str], depth: int, texts: bool, aside: bool) -> Outcome:
    key = _plain(str(name)[:60])
    if depth >= _MAX_DEPTH:
        return _DONE
    if isinstance(value, list):
        listed = texts and "histor" not in key and not key.startswith(("previous", "prior", "past"))
        return _of_items(value, expected, depth) if listed else _DONE
    found = _of_fields(value, expected, depth + 1, texts)
    if key in _WRAPPER_KEYS or stem(key) in expected or found.state is State.PARTIAL or (texts and not aside):
        return found
    return Outcome(State.SIDE_FAILED, f"{name}: {found.line}") if texts and found.state is State.FAILED else _DONE


def _of_value(key: str, value: Any, data: Mapping[Any, Any], expected: frozenset[str]) -> State | None:
    if key in _EXIT_KEYS:
        return State.FAILED if isinstance(value, int) and value else None
    if key in _ERROR_KEYS or _FAILURES_KEY.match(key):
        return _of_errors(key, value, data, expected)
    if isinstance(value, bool):
        return _of_flag(key, value, data, expected)
    if key in _STATE_KEYS or key.endswith(("status", "state")) or (key, value) == ("mode", "preview"):
        return None if key == "code" and "status" in data else _of_status(key, value, data, expected)
    counted = _COUNT_KEY.match(key) if value in (0, "0") else None
    if (
        counted
        and not data.get("rows")
        and (
            counted[1] in _ANY_CHANGE
            or (_is_expected(counted[1], expected) and stem("false") not in expected)
            or key.startswith("rows")
        )
    ):
        return State.UNCHANGED if "matched" in key or not _changed_any(data) else None
    return None


_ANY_CHANGE = frozenset(
    {
        "affected",
        "modified",
        "matched",
        "changed",
        "changes",
        "row",
        "updated",
        "applied",
        "committed",
        "adjusted",
        "saved",
    }
)


def _changed_any(data: Mapping[Any, Any]) -> bool:
    counts = (
        (_plain(str(name)[:60]), value) for name, value in data.items() if value and isinstance(value, int | list)
    )
    return any(
        _COUNT_KEY.match(key) and not _FAILURES_KEY.match(key) and not key.startswith(("matched", "requested"))
        for key, _ in counts
    )


def _of_errors(key: str, value: Any, data: Mapping[Any, Any], expected: frozenset[str]) -> State | None:
    if not value or str(value)[:10].lower() in ("none", "null", "false", "0"):
        return None
    if key in _ERROR_KEYS and not (key == "errors" and (_says_ok(data) or _changed_any(data))):
        return State.FAILED
    # `failed_attempts` and `rejected_at` describe a record, and `rejected: 3` is what `reject_claims` is for.
    describes = key.endswith(("attempts", "logins", "at", "by", "rate", "reason")) or isinstance(value, str | float)
    if describes or _is_expected(key, expected):
        return None
    return State.FAILED if value is True else State.PARTIAL


def _says_ok(data: Mapping[Any, Any]) -> bool:
    return data.get("ok") is True or bool(data.get("success")) or data.get("status") in ("ok", "success", "completed")


def _of_flag(key: str, value: bool, data: Mapping[Any, Any], expected: frozenset[str]) -> State | None:
    if value:
        if key == "dryrun" or key.startswith("already"):
            return State.UNCHANGED
        return State.HELD if _WAITING_STATE.match(key) and re.search("approv|review|confirm|sign", key) else None
    if key in _OK_KEYS or (key.endswith(("ed", "sent")) and stem("false") not in expected and stem(key) in expected):
        return State.FAILED
    if key in ("completed", "complete", "finished", "done"):
        return State.UNDER_WAY
    return State.UNCHANGED if key in _ANY_CHANGE and not _changed_any(data) else None


def _of_status(key: str, value: Any, data: Mapping[Any, Any], expected: frozenset[str]) -> State | None:
    word = _plain(str(value)[:40])
    state = _STATES.get(word) or (State.HELD if _WAITING_STATE.match(word) else None)
    if key in _STATE_KEYS and re.fullmatch(r"[45]\d\d", word):
        return State.FAILED
    if state is None or _is_expected(word, expected) or stem(word.removeprefix("on")) in expected:
        return None
    subject = key.removesuffix("status").removesuffix("state")
    if key not in _STATE_KEYS | {"mode"} and stem(subject) not in expected and (_is_aside(key, data, expected)):
        return State.SIDE_FAILED if state is State.FAILED and not key.startswith(("prev", "prior", "old")) else None
    return None if state is State.UNDER_WAY and len(data) > _RECEIPT_FIELDS else state


def _of_message(key: str, value: Any, data: Mapping[Any, Any], expected: frozenset[str]) -> State | None:
    # A result may repeat the message that the call sent.
    if not isinstance(value, str) or value == "…":
        return None
    if key not in _TEXT_KEYS and not key.endswith(("reply", "response", "body", "message")):
        # One of several parts, each with a word for how it went.
        refused = _PART_FAILED.match(value) and len(value) < 100 and not _is_expected(value.lower(), expected)
        echoed = not (stems(name_words(value[:100])) - expected)
        return (
            (State.SIDE_FAILED if _is_aside(key, data, expected) else State.PARTIAL) if refused and not echoed else None
        )
    if re.search(r"\n(?:ERROR|FATAL)\b", value[: _SHORT * 5]):
        return State.FAILED
    state = _of_text(value, expected)
    if state is State.FAILED and (_says_ok(data) or len(data) > 3 or "id" in data or key in ("note", "warning")):
        if key in ("note", "warning", "reason") or any(word in value[:_SHORT].lower() for word in _SIDE_KEYS):
            return State.SIDE_FAILED if key != "reason" else None
        return State.FAILED if _NOT_DONE.search(value, 0, _SHORT) else State.SIDE_FAILED
    return None if state is State.DONE else state
