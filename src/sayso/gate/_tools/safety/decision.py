"""Decide whether a repair may make a call: by the declared effect, then annotations, then the tool's name."""

from __future__ import annotations

from sayso._tools import Tool
from sayso.gate._data import word_lists
from sayso.gate._tools import calls
from sayso.gate._tools.safety.safe_arguments import acting_parameters, are_harmless
from sayso.gate._tools.safety.safe_commands import command_is_safe
from sayso.gate._tools.safety.safe_descriptions import admitted_effect
from sayso.gate._tools.safety.safe_names import ToolKind, kind_of
from sayso.gate._verdict import RepairAccess
from sayso.messages import ToolCall

_WORDS = word_lists("safety")
# Verbs that are expected in these tools' descriptions, and so do not count against them. Their input is checked.
_EXPECTED_VERBS = {
    ToolKind.CHECK: _WORDS["verbs_of_checks"],
    ToolKind.CALCULATOR: frozenset({"add"}),
    **dict.fromkeys((ToolKind.SHELL, ToolKind.DATABASE, ToolKind.HTTP), _WORDS["verbs_of_generic_tools"]),
}


def is_repeatable(call: ToolCall, tool: Tool) -> bool:
    """Whether a call is positively known to be harmless."""
    when = access_to(tool).when
    if when != "depends":
        return when == "always"
    kind = ToolKind.SHELL if tool.effect else kind_of(tool.name)
    if kind is None or (not tool.effect and _leaves_on(call, tool)):
        return False
    return _runs_safe_command(call) if kind is ToolKind.SHELL else are_harmless(kind, tool.name, call.arguments)


def access_to(tool: Tool) -> RepairAccess:
    if tool.effect == "shell":
        return RepairAccess(tool.name, "depends", "is declared as a shell, and runs commands that only read or check")
    if tool.effect:
        harmless = tool.effect == "lookup" or tool.effect in calls.CHECK_KINDS
        return RepairAccess(tool.name, "always" if harmless else "never", f"is declared as {tool.effect!r}")
    hints = tool.annotations or {}
    if hints.get("destructiveHint") not in (None, False):
        return RepairAccess(tool.name, "never", "is annotated as destructive")
    if (read_only := hints.get("readOnlyHint")) is True:
        return RepairAccess(tool.name, "always", "is annotated as read-only")
    if read_only is not None:
        return RepairAccess(tool.name, "never", "is annotated as not read-only")
    if (kind := kind_of(tool.name)) is None:
        return RepairAccess(tool.name, "never", "has a name that does not show it to be harmless")
    # After its first sentence, a shell's description lists example commands.
    description = tool.description.partition(". ")[0] if kind is ToolKind.SHELL else tool.description
    if word := admitted_effect(description, _EXPECTED_VERBS.get(kind, frozenset())):
        return RepairAccess(tool.name, "never", f"has a description that says {word!r}")
    switches = acting_parameters(tool)
    if setting := next((name for name, value in switches.items() if value is None), None):
        return RepairAccess(tool.name, "never", f"has the parameter {setting!r}, which belongs to an action")
    needs = " and ".join(f"{name}={value}" for name, value in switches.items())
    return RepairAccess(tool.name, "depends", kind.value + (f"; a call must also give {needs}" if needs else ""))


def _leaves_on(call: ToolCall, tool: Tool) -> bool:
    return any(call.arguments.get(name) is not value for name, value in acting_parameters(tool).items())


def _runs_safe_command(call: ToolCall) -> bool:
    """Whether a call to a shell gives one harmless command, and beside it only such things as a folder or a timeout."""
    given = [value for key, value in call.arguments.items() if value and key not in _WORDS["beside_a_command"]]
    if len(given) != 1:
        return False
    return command_is_safe(calls.command_of(call) or (given[0] if isinstance(given[0], str) else ""))
