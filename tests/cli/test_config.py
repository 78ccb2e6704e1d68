"""One settings file for the commands, the hooks and `Gate.from_config`."""

import json
import re
from pathlib import Path

import pytest

import sayso
from tests.hosts.machine import hook, project, records, rows, stop  # noqa: F401
from tests.logs import samples as log

SETTINGS = r"""
disable = ["scope_expansion"]

[severities]
unsupported_id = "low"

[tools]
zx9 = "refund order"
kb = { description = "Search the help pages.", effect = "lookup" }

[[rules]]
id = "price_match"
pattern = "we will match"
backed_by = "approve"

[[exceptions]]
rule = "unsupported_url"
pattern = '^https://track\.example\.com/'
reason = "We add these <b>links</b>."
"""
AS_PROJECT = "[project]\nname = 'shop'\n[tool.sayso]" + re.sub(r"(?m)^(\[+)", r"\1tool.sayso.", SETTINGS)
RUN = [
    {"role": "assistant", "tool_calls": [{"id": "1", "name": "zx9", "args": {}}]},
    {"role": "tool", "tool_call_id": "1", "content": "ok"},
]
TRACKED = "Track it at https://track.example.com/p/81."


@pytest.mark.parametrize(("name", "text"), [("sayso.toml", SETTINGS), ("pyproject.toml", AS_PROJECT)])
def test_every_setting_is_read_from_a_folder_above(name, text, monkeypatch):
    Path(name).write_text(text, encoding="utf-16")
    Path("app").mkdir()
    Path("app/pyproject.toml").write_text("[project\nname = 'sayso'")
    monkeypatch.chdir("app")
    gate = sayso.Gate.from_config()
    assert gate.check(f"I refunded the order, as QX-48213. {TRACKED}", RUN).status == "PASS"
    assert [one.rule_id for one in gate.check("We will match it.", RUN).findings] == ["price_match"]
    assert {access.name: access.when for access in gate.repair_access()} == {"zx9": "never", "kb": "always"}


def test_a_library_call_reads_no_file_unless_asked():
    Path("sayso.toml").write_text(SETTINGS)
    assert sayso.check(TRACKED, RUN).status == sayso.Gate().check(TRACKED, RUN).status == "RISK"
    assert sayso.Reviewer().review(TRACKED, messages=RUN).status == "RISK"


def test_the_search_ends_at_the_repositorys_root():
    Path("../sayso.toml").write_text(SETTINGS)
    with pytest.raises(sayso.InputError, match="found no sayso"):
        sayso.Gate.from_config()
    assert sayso.Gate.from_config("../sayso.toml").check(TRACKED, RUN).status == "PASS"


def test_the_gate_command_shows_an_excepted_finding_and_options_add_to_the_file(cli, monkeypatch):
    monkeypatch.setenv("SAYSO_TELEMETRY", "telemetry.jsonl")
    Path("sayso.toml").write_text(SETTINGS)
    Path("run.json").write_text(json.dumps(RUN))
    done = cli("gate", "--messages", "run.json", "--disable", "price_match", stdin=f"We will match it. {TRACKED}")
    assert done.code == 0 and "excepted: We add these" in done.out
    assert [(row["rules"], row["excepted"]) for row in rows(Path("telemetry.jsonl"))] == [([], ["unsupported_url"])]
    assert cli("gate", "--messages", "run.json", "--no-config", stdin=TRACKED).code == 1
    assert cli("gate", "--messages", "run.json", "--verify", stdin=TRACKED).code == 0
    assert cli("gate", "--config", "missing.toml", stdin=TRACKED).code == 2
    Path("tools.json").write_text('{"zx9": "lookup"}')
    assert re.search(r"always +zx9.*\nalways +kb", cli("tools", "tools.json").out)
    Path("tools.json").write_text('[{"name": "zx9", "description": "Look up an order."}]')
    assert re.search(r"never +zx9", cli("tools", "tools.json").out)


def test_an_audit_counts_excepted_findings_apart(cli):
    Path("sayso.toml").write_text(SETTINGS)
    Path("log.json").write_text(json.dumps([*RUN, {"role": "assistant", "content": TRACKED}]))
    found = json.loads(cli("audit", "log.json", "--json").out)
    assert (found["flagged"], found["rules"], found["excepted"], found["worst"]) == (0, {}, {"unsupported_url": 1}, [])
    assert found["findings"][0]["excepted"] == "We add these <b>links</b>."
    done = cli("audit", "log.json", "--fail-on-risk", "--html", "report.html")
    assert done.code == 0 and "Excepted findings" in done.out and "Settings: " in done.out
    assert "1 finding excepted: unsupported_url" in (page := Path("report.html").read_text(encoding="utf-8"))
    assert "<b>links" not in page


def test_an_evaluation_follows_the_settings(cli):
    Path("sayso.toml").write_text(SETTINGS)
    Path("rows.jsonl").write_text(json.dumps({"question": "Where is it?", "answer": TRACKED, "contexts": ["It left."]}))
    command = ("eval", "rows.jsonl", "--gate-only", "--fail-on-risk")
    assert (cli(*command).code, cli(*command, "--no-config").code) == (0, 5)


def test_a_hook_follows_the_settings_where_the_agent_works_and_tells_of_broken_ones(cli, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    sent = stop("claude-code", log.write(tmp_path / "log.jsonl", records("claude-code"))) | {"cwd": str(elsewhere)}
    assert "14 tests" in hook(cli, "stop", sent)["systemMessage"]
    (elsewhere / "sayso.toml").write_text(
        '[[exceptions]]\nrule = ["tests_pass", "action_done"]\npattern = "14|retries"'
    )
    assert hook(cli, "stop", sent) == {}
    assert "14 tests" in hook(cli, "stop", sent, "--no-config")["systemMessage"]
    (elsewhere / "sayso.toml").write_text("disable = 3")
    assert re.search(r"not checked: .*sayso\.toml: disable", hook(cli, "stop", sent)["systemMessage"])


def test_installed_hooks_keep_a_named_file(cli, home):
    Path("mine.toml").write_text(SETTINGS)
    assert cli("hooks", "install", "claude-code", "--no-memory", "--config", "mine.toml").code == 0
    assert f"--config={Path('mine.toml').absolute()}" in (home / ".claude" / "settings.json").read_text()
    assert cli("hooks", "install", "claude-code", "--scope", "project", "--config", "mine.toml").code == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("disable = [", "is not TOML"),
        ('[[exceptions]]\npattern = "a\\.b"', "single quotes"),
        ("disabled = []", "no key 'disabled' in the settings"),
        ("disable = [1]", "must be a list of names"),
        ('disable = ["urls"]', "no rule named 'urls'"),
        ('[severities]\nunsupported_url = "none"', "must be one of 'low', 'med', 'high'"),
        ("[tools]\nzx9 = 3", "tools.zx9 must be a table"),
        ('[rules]\nid = "a"', "each under [[rules]]"),
        ('[[rules]]\nid = "a"', "rule 1 needs an id and a pattern"),
        ('[[exceptions]]\nrule = "unsupported_url"', "exception 1: it needs a pattern or a tool"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(cli, text, cause):
    Path("sayso.toml").write_text(text)
    done = cli("gate", stdin="Hello.")
    assert done.code == 2 and "sayso.toml" in done.err and cause in done.err
