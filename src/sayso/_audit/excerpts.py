"""Excerpt findings and their evidence from a conversation, masked and of bounded size."""

from __future__ import annotations

from collections.abc import Sequence

from sayso._audit.cases import AuditFinding, DecidingLine
from sayso._audit.masking import MARGIN, MaskedText, Span, clipped, masked, without_fragments
from sayso.gate import Claim, Pointer
from sayso.messages import Message, ToolCall, to_json

WHOLE_ANSWER = 6_000
_AROUND_A_CLAIM = 400
_CALL_CHARS = 200
_CUT = " […] "


def excerpt(text: str, spans: Sequence[Span]) -> tuple[str, list[Span]]:
    """A long text cut to the parts around these spans, and where the spans then are."""
    if len(text) <= WHOLE_ANSWER:
        return text, list(spans)
    parts: list[str] = []
    moved: dict[Span, Span] = {}
    kept_until = shift = 0
    for start, end in sorted(spans):
        resume = start - _AROUND_A_CLAIM
        if resume > kept_until:
            parts.append(_CUT)
            shift += len(_CUT) - (resume - kept_until)
            kept_until = resume
        parts.append(text[kept_until : end + _AROUND_A_CLAIM])
        kept_until += len(parts[-1])
        moved[start, end] = (start + shift, end + shift)
    return "".join(parts) + (_CUT if kept_until < len(text) else ""), [moved[span] for span in spans]


class Excerpter:
    """The messages so far, by the names that the gate's pointers give them."""

    def __init__(self) -> None:
        self._messages: list[Message] = []
        self._calls: dict[str, ToolCall] = {}
        self._results: dict[str, tuple[ToolCall | None, Message]] = {}
        self._quoted: dict[Pointer, tuple[DecidingLine, list[str]]] = {}

    def add(self, message: Message) -> None:
        self._messages.append(message)
        for call in message.tool_calls:
            self._calls[call.id] = call
        if id := message.tool_call_id:
            self._results[id] = (self._calls.get(id), message)

    def findings(self, answer: str, claims: Sequence[Claim]) -> tuple[str, list[AuditFinding]]:
        """The answer as it is shown, and these claims as findings in it."""
        self._quoted.clear()
        whole = MaskedText(answer)
        shown, spans = excerpt(whole.text, [whole.span(claim.start, claim.end) for claim in claims])
        findings = []
        for claim, (start, end) in zip(claims, spans, strict=True):
            deciding, secrets = self._quote(claim.evidence) if claim.evidence else (None, [])
            findings.append(
                AuditFinding(
                    rule_id=claim.rule_id,
                    severity=claim.severity,
                    support=claim.support,
                    text=shown[start:end],
                    start=start,
                    end=end,
                    why=without_fragments(masked(claim.why), [*secrets, *whole.secrets(claim.start, claim.end)]),
                    evidence=deciding,
                )
            )
            if claim.excepted:
                findings[-1]["excepted"] = masked(claim.excepted)
        return shown, findings

    def _quote(self, pointer: Pointer) -> tuple[DecidingLine, list[str]]:
        if pointer not in self._quoted:
            call, message = self._find(pointer)
            text, secrets = _in_its_setting(pointer.text, message.content if message else "")
            deciding = DecidingLine(
                kind=pointer.kind,
                tool=pointer.tool and clipped(pointer.tool, _CALL_CHARS),
                call=clipped(_arguments(call), _CALL_CHARS) if call else "",
                line=pointer.line,
                log_line=message.line if message else None,
                text=text,
            )
            self._quoted[pointer] = (deciding, secrets)
        return self._quoted[pointer]

    def _find(self, pointer: Pointer) -> tuple[ToolCall | None, Message | None]:
        if pointer.kind == "tool":
            return self._results.get(pointer.ref, (None, None))
        known = pointer.ref.isdecimal() and int(pointer.ref) < len(self._messages)
        return None, self._messages[int(pointer.ref)] if known else None


def _in_its_setting(line: str, text: str) -> tuple[str, list[str]]:
    """Mask a line together with the text around it. Alone, it may start past a secret's label, or stop inside a key."""
    at = text.find(line)
    if at < 0:
        return masked(line), []
    first = max(0, at - MARGIN)
    around = MaskedText(text[first : at + len(line) + MARGIN])
    span = (at - first, at - first + len(line))
    return around.text[slice(*around.span(*span))], around.secrets(*span)


def _arguments(call: ToolCall) -> str:
    """A call's arguments as text. A command or a path is shown without its key."""
    values = (call.arguments.get(key) for key in ("command", "cmd", "file_path", "path", "input"))
    plain = next((value for value in values if isinstance(value, str)), None)
    return plain or (to_json(dict(call.arguments)) if call.arguments else "")
