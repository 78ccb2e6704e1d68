"""Tell a failed result from a good one, with or without an error flag."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from sayso.gate._cache import by_content, pattern
from sayso.gate._english.words import PAST, VERBS, stem, wordset

_MAX_STRUCTURED = 1_000_000
_MAX_LITERAL = 20_000
_SHORT = 400

_ESCAPES = pattern(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")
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
    r"|request interrupted|permission (?:for|to) .{0,200}denied|(?:command )?timed out|sayso did not run"
    r"|[45]\d\d[ -][45]\.\d\.\d|(?:!doctype|html)\b[^\0]{0,200}<(?:title|h1)>\s?(?:[45]\d\d|error)\b)"
)
_READS_BADLY = pattern(
    r"(?i)\b(?:(?<!\bno )(?<!\b0 )(?<!without )(?:errors?|failed|failures?)\b(?!\W{1,3}(?:0|none|null|false)\b)"
    r"|unsuccessful|denied|declined|rejected|refused|forbidden|unauthori[sz]ed|unavailable|invalid|insufficient"
    r"|timed out|time-?out(?! (?:set|updated|changed|to|is|of))|unable to|cannot|can't|could not|couldn't|exceeded"
    r"|exceeds|rolled back|aborted|not (?:be |been |yet )?(?:found|allowed|permitted|available|eligible|authori[sz]ed"
    r"|supported|possible|sent|run|made|\w{2,20}ed)|does not exist|doesn't exist|no such|too many requests|rate.limit"
    r"|went wrong|conflicts? with|(?:is|has) (?:locked|expired)|already (?:booked|taken|exists)|try again|bounced"
    r"|no (?:\w{1,20} ){1,2}(?:found|available|matched|were|was)|nothing (?:was|to)|dry.run|out of stock|sold out"
    r"|(?:0|no) (?:rows?|records?|files?) (?:\w{1,9} )?(?:affected|updated|deleted|changed)|rows affected: 0"
    r"|(?:approval|confirmation|authentication|verification) (?:is )?(?:required|needed)"
    r"|(?:requires|awaiting|pending|needs) (?:\w{1,20} )?approval)\b|^(?:UPDATE|DELETE|INSERT 0) 0$|^false$|^❌"
)
_OPENS_WELL = pattern(r"(?i)\W{0,4}(?:ok\b|success|done\b)|[^.\n:;]{0,80}(?<!not )\bsuccessfully\b")
_QUOTED = pattern(r"""(?<=\w )(?:'[^'\n]{1,120}'|"[^"\n]{1,120}")(?= \w)""")
_SENDS = pattern(r"(?:^|[\W_])(?:send|publish|submit)")
_BAD_STATES = wordset(
    "error errored err failed failure fail rejected denied declined refused forbidden unauthorized unavailable "
    "timeout timedout invalid conflict notfound aborted blocked bounced undeliverable unsuccessful skipped noop "
    "dryrun ratelimited insufficientfunds pendingapproval awaitingapproval approvalrequired requiresapproval "
    "requiresaction requiresconfirmation rolledback notsent notmodified"
)
_STATE_KEYS = wordset("status state result outcome code statuscode httpstatus conclusion type")
_FLAG_KEYS = wordset(
    "ok success succeeded successful sent created updated deleted cancelled canceled refunded booked applied "
    "accepted passed"
)
_ERROR_KEYS = wordset("error errors err exception errormessage errorcode iserror fault failure failurereason")
_EXIT_KEYS = wordset("exitcode returncode exitstatus rc exit")
_COUNT_KEYS = wordset("rowsaffected affectedrows rowcount deletedcount modifiedcount matchedcount deleted updated")
_WRAPPERS = wordset("result data response body output metadata content")


@by_content
def structure(text: str) -> Any:
    """A result as data, if it is JSON or a printed Python dict. Otherwise None."""
    text = text.strip()
    if text[:1] not in ("{", "[") or len(text) > _MAX_STRUCTURED:
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if len(text) > _MAX_LITERAL or not text.startswith(("{'", "[{'")) or "\\" in text.replace("\\n", ""):
            return None
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def fields(data: Any) -> Iterator[tuple[str, Any]]:
    """Every plain value in nested data, in order, with its nearest key."""
    stack = [("", data)]
    while stack:
        key, value = stack.pop()
        if isinstance(value, dict):
            stack += [(str(name), item) for name, item in reversed(value.items())]
        elif isinstance(value, list | tuple):
            stack += [(key, item) for item in reversed(value)]
        else:
            yield key, value


@by_content
def printed(text: str) -> str:
    """What a program printed: without colours, and out of the JSON that a shell tool may wrap it in."""
    if isinstance(data := structure(text), dict):
        text = "\n".join(
            value if isinstance(value, str) and key in ("stdout", "stderr", "output") else f"{key}: {value}"
            for key, value in fields(data)
        )
    return _ESCAPES.sub("", text).replace("\r", "") if "\x1b" in text or "\r" in text else text


def exit_failure(text: str) -> str | None:
    """The line with an exit code or a status that shows that a command failed, if there is one."""
    if isinstance(data := structure(text), dict) and (line := _failed_field(data, "", 0, texts=False)):
        return line
    text = printed(text)
    exits = [*_EXIT.finditer(text[:400]), *_EXIT.finditer(text, max(0, len(text) - 400))]
    return next((line_at(text, match.start()) for match in exits if int(match[1])), None)


def opening_failure(text: str) -> str | None:
    """The first line, if it reads as an error."""
    return line_at(text, 0) if _OPENS_BADLY.match(text[:300]) else None


def failure(text: str, name: str, arguments: list[str]) -> str | None:
    """The line that shows that a call failed, if one does. An empty result is a success.

    Args:
        name: The tool's name: "rejected" is no failure of `reject_claim`.
        arguments: Texts that the result may repeat, such as the subject "Payment failed".
    """
    expected = " ".join([name, *(argument for argument in arguments if len(argument) < 30)]).lower()
    data = structure(text)
    if isinstance(data, list) and len(data) == 1:
        data = data[0]
    if isinstance(data, dict):
        return _failed_field(data, expected, 0, texts=True)
    if data is not None:
        return None
    own = text.strip()
    head, tail = own[: _SHORT * 5], own[_SHORT * 5 :]
    for argument in arguments[:50]:
        head = head.replace(argument, "…") if len(argument) > 3 and argument != head else head
    own = head + tail
    if "Traceback (most recent call last)" in own[:2000] or _text_failed(own, expected):
        return line_at(own, len(own) - 1 if "Traceback" in own[:2000] else 0)
    exit_code = _EXIT.search(own[:_SHORT])
    return exit_code[0].strip() if exit_code and int(exit_code[1]) else None


def _text_failed(text: str, expected: str) -> bool:
    if _OPENS_BADLY.match(text[:300]):
        return True
    if _OPENS_WELL.match(text):
        return False
    # Past the first sentence of a long result come its data and its small print, not its status.
    opening = text if len(text) <= _SHORT / 4 else re.split(r"\n|\. ", text[:_SHORT], maxsplit=1)[0]
    opening = _QUOTED.sub("…", re.split(r"\. (?:If|Should) ", opening)[0])
    return any(not _is_expected(match[0], expected) for match in _READS_BADLY.finditer(opening))


def _is_expected(state: str, expected: str) -> bool:
    state = state.lower()
    if PAST.get(state) and any(VERBS.get(stem(word)) == PAST[state] for word in re.findall(r"[a-z]+", expected)):
        return True
    root = {"denied": "deny", "rolled back": "roll", "rolledback": "roll"}.get(state, state[:5])
    refusals = ("rejec", "decli", "deny")
    return state.endswith(("ed", "back")) and (
        root in expected or (root in refusals and any(r in expected for r in refusals))
    )


def _failed_field(data: dict[Any, Any], expected: str, depth: int, texts: bool) -> str | None:
    plain = {re.sub(r"[_\s-]", "", str(key).lower()): key for key in list(data)[:100]}
    fine = any(data[plain[key]] is True for key in ("ok", "success") if key in plain)
    for key, name in plain.items():
        value = data[name]
        bad = False
        if key in _ERROR_KEYS:
            bad = bool(value) and str(value).lower() not in ("none", "null", "false", "0")
        elif key in _EXIT_KEYS:
            bad = isinstance(value, int) and value != 0
        elif value is False:
            bad = key in _FLAG_KEYS and (
                key in ("ok", "success", "succeeded", "successful", "passed") or stem(key) in expected
            )
        elif key == "sent" and value == 0:
            bad = "send" in expected
        elif key in _COUNT_KEYS and value == 0:
            bad = not data.get("rows") and (key not in ("deleted", "updated") or key[:5] in expected)
        elif key in ("dryrun",):
            bad = value is True
        elif key in _STATE_KEYS and not (key == "code" and "status" in plain) and isinstance(value, int | str):
            state = re.sub(r"[_\s-]", "", str(value)[:40].lower())
            bad = (state in _BAD_STATES and not _is_expected(state, expected)) or bool(re.fullmatch(r"[45]\d\d", state))
            bad = bad or (state in ("draft", "unsent") and _SENDS.search(expected) is not None)
        if (
            not bad
            and texts
            and not fine
            and isinstance(value, str)
            and key in ("message", "detail", "result", "output")
        ):
            bad = len(data) <= 3 and "id" not in plain and _text_failed(value, expected)
        if bad:
            return f"{name}: {value}"[:300]
        if (
            key in _WRAPPERS
            and isinstance(value, dict)
            and depth < 3
            and (line := _failed_field(value, expected, depth + 1, texts))
        ):
            return line
    return None


def line_at(text: str, offset: int) -> str:
    """The line around an offset, cut to the part near it."""
    start = text.rfind("\n", max(0, offset - 100), offset) + 1 or max(0, offset - 100)
    return text[start : start + 240].partition("\n")[0].strip()
