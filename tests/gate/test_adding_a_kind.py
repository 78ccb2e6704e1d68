"""The kind of claim in docs/contributing.md works once it is in the registry."""

import pytest

import sayso
from sayso.gate import _gate, _stream
from sayso.gate._kinds import KINDS, RULES
from tests.docs.test_pages import ROOT, blocks
from tests.gate.runs import call


@pytest.mark.parametrize(
    ("draft", "messages", "supports"),
    [
        ("A manager has been paged.", call("page_on_call", {"ok": True}), ["supported"]),
        ("A manager has been paged.", call("page_on_call", "Error: no rota"), ["unsupported"]),
        ("Nobody has been paged.", [], []),
    ],
)
def test_the_example_needs_only_its_place_in_the_registry(monkeypatch, draft, messages, supports):
    namespace = {}
    exec(blocks(ROOT / "docs" / "contributing.md")[0][1], namespace)
    monkeypatch.setattr(_stream, "KINDS", (*_stream.KINDS, namespace["Pages"]))
    monkeypatch.setattr(_gate, "RULES", _gate.RULES | namespace["Pages"].rules)
    claims = sayso.Gate().check(draft, messages).claims
    assert [claim.support for claim in claims if claim.rule_id == "page_sent"] == supports


def test_no_two_kinds_share_a_rule_id():
    assert [name for kind in KINDS for name in kind.rules] == list(RULES)
