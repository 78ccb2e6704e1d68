"""The gate."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from sayso.gate.evidence import Evidence
from sayso.gate.rules import Rule
from sayso.gate.stream import GateStream
from sayso.gate.verdict import Claim, Pointer, Severity, Support, Verdict
from sayso.messages import MessagesLike, SourcesLike, ToolCall, as_messages, as_sources

_CLAIMS = {
    "tests_pass": r"\b(?:all )?(?:\d+ )?tests? (?:now |all |are )?(?:pass(?:ed|es|ing)?|green)\b",
    "action_done": r"\b(?:I(?:'ve| have)?|(?:has|have) been) (?:sent|booked|cancell?ed|refunded|deleted|issued)\b",
    "completion_with_number": r"\b(?:built|fixed|finished) \d+ \w+",
    "completion_with_all_quantifier": r"\b(?:built|fixed|finished)\b[^.]{0,40}\ball \w+",
    "unsupported_figure": r"\d[\d,]*(?:\.\d+)?",
}
_LOOKUP = r"(?:get|list|search|find|read|lookup|look_up)(?:_|$)"


class Gate:
    """Checks drafts against evidence."""

    def __init__(
        self,
        *,
        disable: Iterable[str] = (),
        severities: Mapping[str, Severity] | None = None,
        rules: Iterable[Rule] = (),
        tools: Mapping[str, str] | None = None,
    ) -> None:
        self._disable, self._severities = frozenset(disable), dict(severities or {})
        self._rules, self._tools = tuple(rules), dict(tools or {})

    def check(self, draft: str, messages: MessagesLike | None = None, sources: SourcesLike | None = None) -> Verdict:
        """Check a draft."""
        return self.weigh(draft, self.evidence(messages, sources))

    def evidence(self, messages: MessagesLike | None = None, sources: SourcesLike | None = None) -> Evidence:
        """Gather evidence."""
        evidence = Evidence(messages is not None or sources is not None, as_sources(sources or []))
        for message in as_messages(messages or []):
            evidence.add(message)
        return evidence

    def stream(self, messages: MessagesLike | None = None, sources: SourcesLike | None = None) -> GateStream:
        """Check a draft as it arrives."""
        evidence = self.evidence(messages, sources)
        return GateStream(lambda draft: self.weigh(draft, evidence))

    def is_repeatable(self, call: ToolCall) -> bool:
        """Whether a call is only a lookup or a check."""
        command = str(call.arguments.get("command", ""))
        return bool(re.match(_LOOKUP, call.name) or call.name == "run_tests" or command in ("pytest", "pytest -q"))

    def weigh(self, draft: str, evidence: Evidence) -> Verdict:
        """Weigh a draft against gathered evidence."""
        claims = []
        texts = [source.text for source in evidence.sources] + [result.content for _, result in evidence.steps]
        for rule, pattern in {**_CLAIMS, **{rule.id: rule.pattern for rule in self._rules}}.items():
            if rule in self._disable or (rule == "unsupported_figure" and not texts):
                continue
            for match in re.finditer(pattern, draft, re.I):
                support: Support = "unsupported" if evidence.given else "unchecked"
                pointer = None
                for call, result in evidence.steps:
                    tests = "test" in f"{call.name} {call.arguments}"
                    if tests if rule == "tests_pass" else not tests and not re.match(_LOOKUP, call.name):
                        failed = result.is_error or re.search(r"(?i)failed|error", result.content)
                        support = "contradicted" if failed else "supported"
                        pointer = Pointer("tool", call.id, call.name, 1, result.content.partition("\n")[0])
                if rule == "unsupported_figure":
                    support = "supported" if any(match[0] in text for text in texts) else "unsupported"
                severity = self._severities.get(rule, "high")
                why = "Nothing in this run shows that." if support != "supported" else "The run shows it."
                claims.append(Claim(rule, severity, match[0], *match.span(), why, support, pointer))
        return Verdict(tuple(sorted(claims, key=lambda claim: claim.start)))


def check(draft: str, messages: MessagesLike | None = None, sources: SourcesLike | None = None) -> Verdict:
    """Check a draft with the default gate."""
    return Gate().check(draft, messages, sources)
