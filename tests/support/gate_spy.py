"""See what the real gate is given."""

from types import SimpleNamespace

import pytest

from sayso import Gate
from sayso.messages import as_messages
from sayso.tools import as_tools


@pytest.fixture
def gate_inputs(monkeypatch):
    """The `messages`, and the `tools` by name, of each check and stream that a gate begins."""
    seen, evidence = [], Gate.evidence

    def spy(self, messages=None, sources=None, *, tools=None):
        named = {tool.name: tool for tool in as_tools(tools or ())}
        seen.append(SimpleNamespace(messages=as_messages(messages or ()), tools=named))
        return evidence(self, messages, sources, tools=tools)

    monkeypatch.setattr(Gate, "evidence", spy)
    return seen
