"""`sayso tools`."""

import json

import pytest

TOOLS = [
    {"name": "customer_360", "annotations": {"readOnlyHint": True}},
    {"name": "get_ticket", "description": "Returns a ticket and assigns it to you."},
    {"name": "run_sql"},
    {"name": "calculate_refund", "parameters": ["dry_run"]},
    {"name": "pay\x1b[2J"},
]


def test_each_tool_is_listed_with_its_reason(cli, tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps({"tools": TOOLS}), encoding="utf-16")
    result = cli("tools", tmp_path / "tools.json")
    assert result.code == 0
    assert result.out.splitlines() == [
        "always   customer_360 is annotated as read-only.",
        "never    get_ticket has a description that says 'assigns'.",
        "depends  run_sql is named as a database, and runs queries that only read.",
        "depends  calculate_refund is named as a lookup, and runs unless an argument asks for more;"
        " a call must also give dry_run=True.",
        "never    pay\\x1b[2J has a name that does not show it to be harmless.",
    ]


def test_json(cli, tmp_path):
    (tmp_path / "tools.json").write_text('{"kb": "lookup"}')
    listed = json.loads(cli("tools", tmp_path / "tools.json", "--json").out)
    assert listed == [{"name": "kb", "when": "always", "why": "is declared as 'lookup'"}]


@pytest.mark.parametrize(("text", "cause"), [("{", "is not JSON"), ("[{}]", "needs a name"), ("null", "list of tools")])
def test_a_bad_file_is_named(cli, tmp_path, text, cause):
    (tmp_path / "tools.json").write_text(text)
    result = cli("tools", tmp_path / "tools.json")
    assert (result.code, "tools.json" in result.err, cause in result.err) == (2, True, True)
