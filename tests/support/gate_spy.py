"""See what the real gate is given."""

from types import SimpleNamespace

import pytest

from sayso import Gate
from sayso.messages import as_messages


class Counting(Gate):
    """A user's subclass, which keeps state and whose methods take no `tools`."""

    def __init__(self):
        super().__init__()
        self.gathered = 0

    def check(self, draft, messages=None, sources=None):
        return super().check(draft, messages, sources)

    def stream(self, messages=None, sources=None):
        return super().stream(messages, sources)

    def evidence(self, messages=None, sources=None):
        self.gathered += 1
        return super().evidence(messages, sources)


@pytest.fixture
def gate_inputs(monkeypatch):
    """The `messages`, and the `tools` by name, of each check and stream that a gate begins."""
    seen, evidence = [], Gate.evidence

    def spy(self, messages=None, sources=None, *, tools=None):
        gathered = evidence(self, messages, sources, tools=tools)
        seen.append(SimpleNamespace(messages=as_messages(messages or ()), tools=gathered.tools))
        return gathered

    monkeypatch.setattr(Gate, "evidence", spy)
    return seen
