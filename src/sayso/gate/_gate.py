"""The gate: a fixed set of rules, applied to drafts."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any, Self, TypeVar, TypeVarTuple

from sayso._options import check_choice, check_type
from sayso._tools import Tool, ToolsLike, as_tools
from sayso.errors import InputError
from sayso.gate._evidence.evidence import Evidence
from sayso.gate._exceptions import Exemption, read_exception
from sayso.gate._kinds import RULES
from sayso.gate._rules import SEVERITIES, Rule
from sayso.gate._stream import GateStream
from sayso.gate._verdict import VERIFIER_RULE, RepairAccess, Severity, Verdict
from sayso.messages import Conversation, MessagesLike, SourcesLike, ToolCall, as_messages, as_sources

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")

_run_tools: ContextVar[tuple[Tool, ...]] = ContextVar("sayso_run_tools", default=())


def with_tools(tools: ToolsLike | None, method: Callable[[*_Arguments], _T], *arguments: *_Arguments) -> _T:
    """Call a gate's `check`, `evidence`, `stream` or `is_repeatable` with a run's tools in effect.

    The tools travel in a context variable. A subclass may override these methods without `tools=`, and may keep state,
    so neither passing the argument nor copying the gate is safe.
    """
    if tools is None:
        return method(*arguments)
    token = _run_tools.set((*_run_tools.get(), *as_tools(tools)))
    try:
        return method(*arguments)
    finally:
        _run_tools.reset(token)


class Gate:
    """Checks what a draft claims against what the run did. It never changes, so threads can share one.

    Args:
        disable: Ids of rules to switch off.
        severities: A new severity, `low`, `med` or `high`, by rule id. A `low` finding does not make a verdict RISK.
        rules: Rules of your own.
        tools: Tools in any form that `check` takes, or a mapping from a tool's name to its effect (see `Tool`).
            They win over the tools that are given with a draft.
        exceptions: Findings to lower to `low`. Each is a dict with a `rule`, a `pattern` or a `tool` or both, and
            optionally a `reason`.

    Raises:
        InputError: An id is unknown or used twice, or a severity, tool or exception cannot be used.

    Example:
        >>> gate = Gate(severities={"tests_pass": "low"})
        >>> gate.check("All tests pass.", []).status
        'PASS'
    """

    __slots__ = ("_exceptions", "_rules", "_severities", "_tools")

    def __init__(
        self,
        *,
        disable: Iterable[str] = (),
        severities: Mapping[str, Severity] | None = None,
        rules: Iterable[Rule] = (),
        tools: ToolsLike | None = None,
        exceptions: Iterable[Mapping[str, Any]] = (),
    ) -> None:
        levels: dict[str, Severity] = {name: rule.severity for name, rule in RULES.items()}
        own = tuple(rules)
        for rule in own:
            check_type("rules", rule, Rule, "sayso.Rule objects")
            if rule.id in levels:
                raise InputError(f"there is already a rule named {rule.id!r}.")
            levels[rule.id] = rule.severity
        off = [disable] if isinstance(disable, str) else list(disable)
        for name in [*off, *(severities or {})]:
            if name not in levels:
                raise InputError(f"there is no rule named {name!r}. The rules are: {', '.join(levels)}.")
        for name, level in (severities or {}).items():
            levels[name] = check_choice(f"the severity of {name}", level, SEVERITIES)
        self._severities = {name: level for name, level in levels.items() if name not in off}
        self._rules = own
        self._tools = {tool.name: tool for tool in as_tools(tools or ())}
        self._exceptions: list[Exemption] = []
        for number, entry in enumerate([exceptions] if isinstance(exceptions, Mapping) else exceptions, 1):
            try:
                self._exceptions.append(read_exception(entry, [*levels, VERIFIER_RULE]))
            except InputError as error:
                raise InputError(f"exception {number}: {error}") from None

    @classmethod
    def from_config(cls, path: str | os.PathLike[str] = ".") -> Self:
        """The gate that a `sayso.toml`, or `[tool.sayso]` in a `pyproject.toml`, describes.

        Args:
            path: The file, or a folder from which to search upwards, as far as the root of its repository.

        Raises:
            InputError: There is no such file, or it cannot be used.
        """
        from sayso.gate._config import configured, find_config

        given = os.path.expanduser(path)
        if (file := find_config(given) if os.path.isdir(given) else given) is None:
            raise InputError(f"found no sayso.toml and no [tool.sayso] in {os.path.abspath(given)} or above it.")
        return configured(cls, file, [])

    def check(
        self,
        draft: str,
        messages: MessagesLike | None = None,
        sources: SourcesLike | None = None,
        *,
        tools: ToolsLike | None = None,
    ) -> Verdict:
        """Check a draft against the messages before it and the sources retrieved for it.

        The arguments are those of `sayso.check`.
        """
        return self.weigh(draft, with_tools(tools, self.evidence, messages, sources))

    def evidence(
        self,
        messages: MessagesLike | None = None,
        sources: SourcesLike | None = None,
        *,
        tools: ToolsLike | None = None,
    ) -> Evidence:
        """Gather evidence once, to extend with `add` and to weigh many drafts against."""
        logged = messages.tools if isinstance(messages, Conversation) else ()
        known = [*logged, *_run_tools.get(), *(() if tools is None else as_tools(tools)), *self._tools.values()]
        evidence = Evidence(known, None if sources is None else as_sources(sources), messages is not None)
        evidence.exceptions = self._exceptions
        for message in () if messages is None else as_messages(messages):
            evidence.add(message)
        return evidence

    def weigh(self, draft: str, evidence: Evidence) -> Verdict:
        """Check a draft against evidence that was already gathered."""
        stream = GateStream(evidence, self._severities, self._rules)
        stream.feed(draft)
        stream.close()
        return stream.verdict

    def stream(
        self,
        messages: MessagesLike | None = None,
        sources: SourcesLike | None = None,
        *,
        tools: ToolsLike | None = None,
    ) -> GateStream:
        """Check a draft while it arrives, against evidence in the forms that `sayso.check` takes.

        Example:
            >>> stream = Gate().stream([])
            >>> stream.feed("Hello. All tests ") + stream.feed("pass.") + stream.close()
            'Hello. '
            >>> stream.verdict.status
            'RISK'
        """
        return GateStream(with_tools(tools, self.evidence, messages, sources), self._severities, self._rules)

    def is_repeatable(self, call: ToolCall, *, tools: ToolsLike | None = None) -> bool:
        """Whether a call is surely no more than a lookup or a check. A call that is not understood is not."""
        from sayso.gate._tools.safety.decision import is_repeatable

        return bool(call.name) and is_repeatable(call, self._known_tools(tools).get(call.name) or Tool(call.name))

    def repair_access(self, tools: ToolsLike | None = None) -> list[RepairAccess]:
        """For each of these tools and the gate's own, when a repair may call it and why."""
        from sayso.gate._tools.safety.decision import access_to

        return [access_to(tool) for tool in self._known_tools(tools).values()]

    def _known_tools(self, tools: ToolsLike | None) -> dict[str, Tool]:
        """The run's tools merged with the gate's own. Each field that the gate's tool sets wins."""
        known: dict[str, Tool] = {}
        for tool in (*_run_tools.get(), *as_tools(tools or ()), *self._tools.values()):
            under = known.get(tool.name, tool)
            known[tool.name] = Tool(
                tool.name,
                tool.description or under.description,
                tool.parameters or under.parameters,
                tool.effect or under.effect,
                annotations=tool.annotations or under.annotations,
            )
        return known


DEFAULT_GATE = Gate()


def check(
    draft: str,
    messages: MessagesLike | None = None,
    sources: SourcesLike | None = None,
    *,
    tools: ToolsLike | None = None,
) -> Verdict:
    """Check a draft against the messages before it and the sources retrieved for it, with the default rules.

    Args:
        draft: The answer to check.
        messages: The conversation before it, with its tool calls and results, as `Message`s or message dicts.
            An empty list means that nothing was run. With this and `sources` both None, only the wording is read,
            and each claim is `unchecked`.
        sources: The retrieved texts, as strings or `Source`s.
        tools: The tools that the model was given. Their names and descriptions tell what each call does.

    Raises:
        InputError: The draft is not text, or a message, source or tool cannot be read.

    Example:
        >>> verdict = check("I refunded your order.", [{"role": "user", "content": "Refund order 17."}])
        >>> verdict.status, verdict.findings[0].why
        ('RISK', 'No successful call in this run does that.')
    """
    return DEFAULT_GATE.check(draft, messages, sources, tools=tools)
