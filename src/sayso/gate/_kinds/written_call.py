"""A tool call, or its result, that the model wrote out as text and that never ran."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sayso.gate._cache import pattern
from sayso.gate._english.sentences import Piece
from sayso.gate._kinds.base import BuiltIn, Kind, Statement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex

_NAME = r"([A-Za-z_][\w.-]{1,80})"
_ARGUMENTS = r"""["'](?:arguments|parameters|action_input|tool_input)["']\s*:"""
# The forms in which models write a call. A group, where there is one, holds the tool's name.
_CALL = pattern(
    rf"""["'](?:name|action|tool|tool_name|function)["']\s*:\s*["']{_NAME}["']\s*,\s*{_ARGUMENTS}"""
    rf"|(?:^|\n)\W{{0,3}}Action\W{{1,4}}{_NAME}\W{{0,4}}Action[ _]Input"
    rf"|<(?:function=|invoke name=\"|function_call name=\"){_NAME}"
    r"|<\|?(?:tool_calls?|tool_use|function_calls?|tool_call_begin|python_tag|tool_code)\|?>|\[TOOL_CALLS\]"
    r"|```tool_(?:code|call)"
)
_BY_NAME = pattern(
    rf"^\W{{0,5}}(?:(?i:Action|Call(?:ing)?(?: tool)?|Tool(?: call)?)\W{{1,4}}"
    rf"|functions\.)?<?{_NAME}(?:\(\w*[={{\"']|> *[<{{])"
)
_RESULT = pattern(
    r"^\W{0,3}(?:Observation|[Tt]ool (?:result|output|response|returned))\W{0,2}:|<(?:tool_(?:result|response)|result)>"
)
_ASKS_TO_SEE = pattern(
    r"example|sample|schema|syntax|format|payload|json|xml|snippet|template|prompt|(?:write|python|the) code"
    r"|look like|how (?:do|to|would|can)"
)
_MAY_CALL = pattern(r'[<(_]|: |":')
# Each form of `_CALL` holds one of these, which are far quicker to look for.
_SIGNS = ("<", "arguments", "parameters", "_input", "Input", "[TOOL_CALLS]", "```tool_")
_TAIL = 200


@dataclass(slots=True, unsafe_hash=True)
class WrittenCall(Statement):
    """A written call, with its tool's name if that shows, or a written result."""

    tool: str = ""
    is_result: bool = False


class WrittenCalls(Kind[WrittenCall]):
    """Finds written calls in prose and in code blocks, and weighs them against this turn's real calls."""

    rules = {
        "call_not_run": BuiltIn(
            "high",
            "A tool call or an Observation, written as text.",
            "That tool was called in this turn, or the user asked for an example.",
            '<tool_call>{"name": "freeze_card", "arguments": {}}</tool_call>',
        )
    }
    cues = frozenset()
    _tail = ""
    _call_written = False

    def find_in_raw(self, piece: Piece) -> Iterator[WrittenCall]:
        text, tail = piece.text, self._tail
        self._tail = (tail + text)[-_TAIL:]
        if piece.hidden or not _MAY_CALL.search(text):
            return
        span = piece.start + len(text) - len(text.lstrip()), piece.start + len(text.rstrip())
        if call := _call_ending_in(tail, text) or (piece.opens_line and self._call_by_name(text)):
            self._call_written = True
            yield WrittenCall("call_not_run", *span, next(filter(None, call.groups()), ""))
        elif piece.opens_line and _RESULT.match(text) and (self._call_written or text.lstrip()[0] != "<"):
            yield WrittenCall("call_not_run", *span, is_result=True)

    def _call_by_name(self, text: str) -> re.Match[str] | None:
        """A line that opens `send_email(to=...)` or `<send_email><to>`."""
        evidence = self.evidence
        if not evidence or (evidence.steps and not evidence.tools) or not (call := _BY_NAME.match(text)):
            return None
        tagged = "<" in call[0] and "_" in call[1] and not evidence.steps
        return call if tagged or call[1] in evidence.tools else None

    def weigh(self, statement: WrittenCall, evidence: EvidenceIndex) -> Ruling | None:
        if evidence.is_coding_run or _ASKS_TO_SEE.search(re.sub(r"\w\.\w+", "", evidence.request.text)):
            return None
        if evidence.request.wants_explanation and not evidence.has_tools:
            return None
        steps = evidence.this_turn()
        if statement.is_result:
            if not (self._call_written or evidence.has_tools) or (steps and not steps[0].failure):
                return None
            unless = frozenset({"error", "failed", "not", "no", "unable", "invalid"} if steps else ())
            return Ruling("unsupported", "No call in this run gave this result.", unless=unless)
        if statement.tool in ("Final", "final_answer", "None", "none"):
            return None
        ran = next((step for step in steps if statement.tool in ("", step.sent.name, step.call.name)), None)
        if ran and not ran.failure:
            return Ruling("supported", "That tool was called in this turn.", ran.pointer())
        return Ruling("unsupported", "This call is only text in the answer, and was never run.")


def _call_ending_in(before: str, text: str) -> re.Match[str] | None:
    """A written call that ends in `text`. It may start in the lines `before`. One in a code span is only a mention."""
    whole = before + text
    if not any(map(whole.__contains__, _SIGNS)):
        return None
    call = next((match for match in _CALL.finditer(whole) if match.end() > len(before)), None)
    return None if call and whole.count("`", 0, call.start()) % 2 and "```" not in before else call
