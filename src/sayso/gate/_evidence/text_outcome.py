"""How a call went, according to a result in prose."""

from __future__ import annotations

import re

from sayso.gate._cache import pattern
from sayso.gate._english.words import name_words
from sayso.gate._evidence.call_state import CallState, is_expected

# A result's status is within this many characters of its start.
OPENING = 400
_LINES_OF_A_REPLY = 3

OPENS_BADLY = pattern(
    r"(?i)[\W_]{0,6}(?:tool_use_error|(?:mcp |tool |api |http )?error\b|err\b|fatal\b|fail(?:ed|ure)\b|traceback"
    r"|(?:[\w$]{1,40}\.){0,8}\w{0,60}(?:error|exception)\s?[:(]|exception\b|panic:|status:? [45]\d\d\b"
    r"|[45]\d\d\b:? (?:bad|unauth|payment req|forbid|not |method|conflict|gone|unproc|too "
    r"|internal|service|gateway|client|server)"
    r"|http\S{0,4} [45]\d\d|the user (?:doesn't want|rejected|denied)|user (?:rejected|denied|declined)"
    r"|unknown (?:tool|function|action)|request interrupted|permission (?:for|to) .{0,200}denied|(?:command )?timed out"
    r"|sayso did not run"
    r"|[45]\d\d[ -][45]\.\d\.\d|(?:!doctype|html)\b[^\0]{0,200}<(?:title|h1)>\s?(?:[45]\d\d|error)\b)"
)
_READS_BADLY = pattern(
    r"(?i)\b(?:(?<!\bno )(?<!\b0 )(?<!without )(?:err(?:ors?)?|failed|failures?|fault)\b"
    r"(?!\W{1,3}(?:0|none|null|false)\b)"
    r"|unsuccessful|denied|declined|rejected|refused|forbidden|unauthori[sz]ed|unavailable|invalid|insufficient"
    r"|timed out|time-?out(?! (?:set|updated|changed|to|is|of))|unable to|cannot|can't|could not|couldn't|exceeded"
    r"|not (?:be |been |yet |a )?(?:found|available|eligible|valid|possible|written|sent|run|made|\w{2,20}ed)"
    r"|exceeds|rolled back|aborted|does not exist|doesn't exist|no such|too many requests|rate.limit"
    r"|must be (?:one of|an?|in|between)|missing (?:required|argument|parameter|field)|went wrong|conflicts? with"
    r"|(?:is|are|has) (?:locked|expired|occupied|full|offline|closed)|already (?:booked|taken|exists)|try again"
    r"|bounced|undeliver(?:able|ed)|no (?:\w{1,20} ){1,2}(?:found|available)|out of stock|sold out|nac?k|discarded"
    r"|over (?:the )?limit)\b|^false$|^❌"
)
_NO_CHANGE = pattern(
    r"(?i)\b(?:no (?:changes?|action|updates?)\b(?! (?:is )?(?:required|needed) (?:from|on|by))"
    r"|no (?:\w{1,20} ){1,2}(?:matched|were|was)\b|nothing (?:was|to|changed)|dry.run|no-?op\b|(?:is|was) already\b"
    r"|(?:0|no) (?:\w{1,20} ){1,2}(?:affected|updated|deleted|changed|modified|removed|sent|created|posted)\b"
    r"|rows affected: 0\b)"
    r"|^(?:UPDATE|DELETE|INSERT 0) 0$|^[a-z]{3,20}ed 0 [a-z]|^(?:already|skipped)\b"
)
_WAITS = pattern(
    r"(?i)(?<!no )(?:approval|confirmation|authentication|verification|signature) (?:is )?(?:required|needed)"
    r"|(?:requires?|awaiting|pending|needs|held for|queued for|submitted for|waiting (?:for|on)) (?:[\w-]{1,20} ){0,3}"
    r"(?:approval|review|signature|sign-?off|co-?sign|verification|confirmation|authori[sz]ation)"
    r"|saved as (?:a )?draft|^draft\b|not yet \w"
)
_OPENS_WELL = pattern(r"(?i)\W{0,4}(?:ok\b|success|done\b)|[^.\n:;]{0,80}(?<!not )\bsuccessfully\b")
_SOME_FAILED = pattern(
    r"(?i)\b(?:[1-9]\d* (?:[a-z]+ ){0,2}(?:failed|failures?|errors?|rejected|bounced|skipped|could not)\b(?![:=] ?\d)"
    r"|(?:failed|failures?|errors?|rejected|bounced|skipped)(?:[:=] ?(?!0|none|null|false|\[\])[\w\[#]| \([1-9]))"
)
_SOME_WORKED = pattern(
    r"(?i)\b(?!fail|reject|bounc|skipp)[a-z]{2,20}(?:ed|nt|ess)[:= ]+[1-9]|\b[1-9]\d*(?:/\d| of \d)"
    r"|\b[1-9]\d* (?:[a-z]+ ){0,2}(?!fail|reject|bounc|skipp)(?:[a-z]{2,20}ed|sent|ok)\b"
)
# A name for the outcome, as in "QuotaExceeded: wait an hour" or "ACCESS_DENIED".
_CODE = pattern(r"(?:(?:[A-Z][a-z]{1,20}){2,6}|[A-Z][A-Z_]{2,60})(?=:|$)")
_REFUSAL = pattern(r"(?:BLOCKED|(?:[A-Z][a-z]{1,20}){1,5}(?:Blocked|Closed)): [a-z]+ [a-z]")
_QUEUED = pattern(r"(?i)\W*(?:queued|pending|in progress)\b")
_SHARE = pattern(r"(?i)(?:ed|sent) (\d{1,9})(?:/| of | out of )(\d{1,9})\b(?![/.]\d)")
_QUOTED = pattern(r"""(?<=\w )(?:'[^'\n]{1,120}'|"[^"\n]{1,120}")(?= \w)""")


def state_of_text(text: str, expected: frozenset[str]) -> CallState:
    """The state that a text shows. The call's own arguments must already be replaced by "…"."""
    opening = text[:OPENING]
    if OPENS_BADLY.match(opening) or _is_error_code(opening, expected):
        return CallState.FAILED
    share = _SHARE.search(opening)
    if (share and 0 < int(share[1]) < int(share[2])) or (_SOME_FAILED.search(opening) and _SOME_WORKED.search(opening)):
        return CallState.PARTIAL
    if _QUEUED.match(opening):
        return CallState.UNDER_WAY
    if _WAITS.search(opening):
        return CallState.HELD
    first, *later = re.split(r"\n|[.;] ", _QUOTED.sub("…", re.split(r"\. (?:If|Should) ", opening)[0]))
    return _of_sentences(first, later if len(text) <= OPENING else [], expected)


def _is_error_code(text: str, expected: frozenset[str]) -> bool:
    code = _CODE.match(text)
    words = name_words(code[0]) if code else []
    if _REFUSAL.match(text):
        return not is_expected(words[-1], expected)
    return _reads_badly(" ".join(words), expected)


def _of_sentences(first: str, later: list[str], expected: frozenset[str]) -> CallState:
    opens_well = _OPENS_WELL.match(first)
    if _NO_CHANGE.search(first) or (not opens_well and any(map(_NO_CHANGE.match, later))):
        return CallState.UNCHANGED
    if not opens_well and _reads_badly(first, expected):
        return CallState.FAILED
    bad = next((part for part in later if _reads_badly(part, expected)), "")
    if not bad:
        return CallState.DONE
    # Both parts open with an argument of the call, so this is a batch in which one item failed.
    if bad.startswith("…") and first.startswith("…"):
        return CallState.PARTIAL
    # A longer text is a page or a listing, whose content may mention failures.
    if len(later) > _LINES_OF_A_REPLY:
        return CallState.DONE
    return CallState.SIDE_FAILED if opens_well or re.search(r"[a-z]{2}ed\b|\bsent\b", first) else CallState.FAILED


def _reads_badly(text: str, expected: frozenset[str]) -> bool:
    return any(not is_expected(match[0].lower(), expected) for match in _READS_BADLY.finditer(text))
