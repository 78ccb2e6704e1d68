import json
import os
import subprocess
import sys
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sayso._hosts.settings import SettingsChange, SettingsFile
from sayso.errors import InputError
from tests.hosts.machine import fake_program, files_in, project, records, stop  # noqa: F401
from tests.logs import samples as log

THEIRS = {
    "env": {"GREETING": "Grüße 中文"},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "make lint && sayso hooks run stop"}]}, {"hooks": []}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sayso gate"}]}],
        "SessionStart": [{"hooks": [{"type": "prompt", "prompt": "x"}, {"command": "echo 'sayso hooks run stop'"}]}],
    },
    "model": "opus",
}
TOML = '# Mine.\nmodel = "m"  # pinned\n\n# The servers.\n[mcp_servers.docs]\ncommand = "docs"\n'


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def command(path, event="Stop"):
    return json.loads(path.read_bytes())["hooks"][event][-1]["hooks"][0]["command"]


def shell(line, sent):
    return subprocess.run(["/bin/sh", "-c", line], input=json.dumps(sent), capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(("host", "name"), [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json")])
@pytest.mark.parametrize(
    ("indent", "newline", "encoding"), [(2, "\n", "utf-8"), ("\t", "\r\n", "utf-8-sig"), (4, "\r\n", "utf-16")]
)
def test_install_keeps_the_rest_and_uninstall_restores_every_byte(cli, home, host, name, indent, newline, encoding):
    original = (json.dumps(THEIRS, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline).encode(encoding)
    path = put(home / name, original)
    assert cli("hooks", "install", host).code == 0
    installed = json.loads(path.read_bytes())
    assert installed["hooks"]["Stop"][:-1] == THEIRS["hooks"]["Stop"]
    assert installed["hooks"]["SessionStart"][-1]["matcher"] == "compact"
    assert command(path, "UserPromptSubmit").endswith("hooks run prompt || exit 0")

    before = path.stat()
    assert "already installed" in cli("hooks", "install", host).out
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert cli("hooks", "uninstall").code == 0
    assert files_in(home) == {path: original}


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(other=JSON, groups=st.lists(JSON, min_size=1, max_size=3))
def test_any_other_settings_survive(cli, home, other, groups):
    theirs = {"other": other, "half a pair": "\ud83d", "hooks": {"Stop": groups}}
    path = put(home / ".claude/settings.json", json.dumps(theirs))
    assert cli("hooks", "install", "--no-memory").code == cli("hooks", "uninstall").code == 0
    assert json.loads(path.read_bytes()) == theirs


def test_installing_again_replaces_ours_where_it_stands(cli, home):
    path = home / ".codex/hooks.json"
    cli("hooks", "install", "codex")
    edited = json.loads(path.read_bytes())
    edited["hooks"]["Stop"].append(later := {"hooks": [{"type": "command", "command": "chime"}]})
    edited["hooks"]["UserPromptSubmit"][0]["hooks"].append(beside := {"type": "command", "command": "log"})
    path.write_text(json.dumps(edited))
    cli("hooks", "install", "codex", "--send-back", "--no-memory")
    hooks = json.loads(path.read_bytes())["hooks"]
    assert "--send-back" in hooks["Stop"][0]["hooks"][0]["command"]
    assert hooks["Stop"][1:] == [later]
    assert hooks["UserPromptSubmit"] == [{"hooks": [beside]}]


def test_the_command_runs_from_an_odd_path_and_ignores_the_projects_modules(cli, home, project, monkeypatch):  # noqa: F811
    (odd := home / "it's my $env").symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(odd / os.path.relpath(sys.executable, sys.prefix)))
    put(project / "json.py", "raise SystemExit(2)")
    cli("hooks", "install", "claude-code", "--user", "a; b")
    path, sent = (
        home / ".claude/settings.json",
        stop("claude-code", log.write(home / "l.jsonl", records("claude-code"))),
    )
    assert "systemMessage" in json.loads(shell(command(path), sent).stdout)
    assert cli("hooks", "status").code == 0

    odd.unlink()
    done = shell(command(path), sent)
    assert (done.returncode, done.stdout) == (0, "")
    status = cli("hooks", "status")
    assert status.code == 1
    assert "which is gone. Run: sayso hooks install claude-code --scope user" in status.out
    cli("hooks", "uninstall")
    assert json.loads(path.read_bytes()) == {}


def test_a_projects_file_names_nothing_of_this_machine(cli, home, project, monkeypatch):  # noqa: F811
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    assert "not on the PATH" in cli("hooks", "install", "claude", "codex", "--scope", "project").out
    for path in (project / ".claude/settings.json", project / ".codex/hooks.json"):
        assert command(path) == "sayso hooks run stop || exit 0"
    assert not files_in(home)
    fake_program(home, "sayso", "exit 2")
    assert shell(command(path), {}).returncode == 0
    cli("hooks", "install", "--scope", "local", "--db", "my memory.db")
    assert f"--db={project}/src/my memory.db" in command(project / ".claude/settings.local.json", "UserPromptSubmit")


def test_the_hosts_folder_variables_are_followed(cli, home, monkeypatch):
    assert "Name the host" in cli("hooks", "install").err
    monkeypatch.setenv("CODEX_HOME", str(home / "else where"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    (home / "else where").mkdir()
    cli("hooks", "install")
    assert list(files_in(home)) == [home / "else where/hooks.json"]
    cli("hooks", "install", "claude-code")
    assert (home / ".claude/settings.json").stat().st_mode & 0o777 == 0o600


def test_a_link_and_a_mode_are_kept(cli, home):
    real = put(home / "dotfiles/claude.json", "")
    real.chmod(0o640)
    (home / ".claude").mkdir()
    (link := home / ".claude/settings.json").symlink_to("../dotfiles/claude.json")
    cli("hooks", "install")
    assert link.is_symlink()
    assert "hooks run stop" in command(real)
    assert real.stat().st_mode & 0o777 == 0o640
    real.chmod(0o444)
    assert "read-only" in cli("hooks", "uninstall").err


@pytest.mark.parametrize(
    "content",
    ["{", '{"a": 1,}', "// note\n{}", "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', '{"a": 1, "a": 2}', b"\xe9{}"],
)
@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_a_file_that_cannot_be_parsed_stops_every_change(cli, home, action, content):
    path = put(home / ".codex/hooks.json", content)
    before = files_in(home)
    done = cli("hooks", action, "claude-code", "codex")
    assert done.code == 2
    assert str(path) in done.err
    assert files_in(home) == before


def test_a_failed_or_overtaken_write_leaves_the_file_whole(cli, home, monkeypatch):
    path = put(home / ".claude/settings.json", '{"a": 1}')
    change = SettingsChange(SettingsFile(path), "{}", private=True)
    path.write_text('{"a": 2}')
    with pytest.raises(InputError, match="another program"):
        change.apply()

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in cli("hooks", "install").err
    assert files_in(home) == {path: b'{"a": 2}'}


def test_a_dry_run_shows_the_change_and_writes_nothing(cli, home):
    put(home / ".claude/settings.json", '{"env": {"API_KEY": "sk-ant-api03-' + "a1B2" * 10 + '"}}')
    before = files_in(home)
    out = cli("hooks", "install", "claude-code", "codex", "--notify", "--dry-run").out
    assert "hooks run stop" in out
    assert "+notify = [" in out
    assert "a1B2a1B2" not in out
    assert files_in(home) == before
    assert not (home / ".codex").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cursor"], "unknown host"),
        (["codex", "--scope", "local"], "no local scope"),
        (["codex", "--project", "nowhere"], "not a folder"),
        (["codex", "--project", "~"], "the user's own"),
        (["codex", "--disable", "no_rule"], "no rule named"),
        (["codex", "--embedder", "nonsense"], "unknown embedder"),
        (["codex", "--db", "postgresql://me:secret@db/app"], "SAYSO_DB"),
        (["codex", "--scope", "project", "--db", "m.db"], "other machines"),
        (["codex", "--scope", "project", "--notify"], "ignores notify"),
        (["codex", "--notify", "--send-back"], "Choose one"),
        (["codex", "--chain"], "--notify"),
    ],
)
def test_bad_options_are_refused_at_install(cli, home, project, arguments, cause):  # noqa: F811
    done = cli("hooks", "install", *arguments)
    assert done.code == 2
    assert cause in done.err
    assert not files_in(home) | files_in(project)


@pytest.mark.parametrize("original", [TOML, TOML.replace("\n", "\r\n"), "#:schema x\n[a]\nb = 1", "\ufeff# é\n[a]\n"])
def test_notify_goes_at_the_top_level_and_comes_out_again(cli, home, original):
    path = put(home / ".codex/config.toml", original)
    cli("hooks", "install", "codex", "--notify")
    assert tomllib.loads(path.read_text("utf-8-sig"))["notify"][-3:] == ["hooks", "run", "notify"]
    assert "Stop" not in json.loads((home / ".codex/hooks.json").read_bytes())["hooks"]
    assert "already installed" in cli("hooks", "install", "codex", "--notify").out
    cli("hooks", "uninstall", "codex")
    assert path.read_bytes() == original.encode()


@pytest.mark.parametrize(
    "taken", ['notify = ["chime", "-q"]  # ding\n', "notify = [\n  'chime',  # ding\n  '-q',\n]\n"]
)
def test_a_notify_that_is_taken_is_refused_or_chained(cli, home, taken):
    path = put(home / ".codex/config.toml", taken + TOML)
    assert "--chain" in cli("hooks", "install", "codex", "--notify").err
    assert files_in(home) == {path: (taken + TOML).encode()}
    cli("hooks", "install", "codex", "--notify", "--chain")
    cli("hooks", "install", "codex", "--notify", "--disable", "tests_pass")
    assert tomllib.loads(path.read_text())["notify"][-5:] == ["notify", "--disable=tests_pass", "--then", "chime", "-q"]
    cli("hooks", "uninstall")
    assert path.read_text() == taken + TOML


@pytest.mark.parametrize("content", ["notify = [", 'notify = "chime"'])
def test_a_bad_config_is_refused_only_when_it_has_to_change(cli, home, content):
    path = put(home / ".codex/config.toml", content)
    assert cli("hooks", "install", "codex", "--notify").code == 2
    assert cli("hooks", "install", "codex").code == 0
    assert path.read_text() == content


def test_status_names_what_keeps_hooks_from_running(cli, home, project):  # noqa: F811
    def status(host):
        return json.loads(cli("hooks", "status", host, "--json").out)

    assert not any(each["installed"] or each["faults"] for each in status("codex"))
    cli("hooks", "install", "claude-code", "codex", "--send-back")
    assert status("codex")[0]["hooks"] == {"prompt": [], "stop": ["--send-back"], "compact": []}
    fake_program(home, "sayso")
    put(home / ".codex/config.toml", "[features]\nhooks = false\n")
    put(project / ".claude/settings.local.json", '{"disableAllHooks": true, "enabledPlugins": {"sayso@sayso": true}}')
    assert "features.hooks" in status("codex")[0]["faults"][0]
    user, _, local = status("claude-code")
    assert "disableAllHooks" in user["faults"][0]
    assert "more than once" in local["warnings"][0]


def test_what_stood_on_one_line_stays_so(cli, home):
    path = home / ".claude" / "settings.json"
    path.parent.mkdir(exist_ok=True)
    allow, hook = r""""allow": ["Bash(ls [a}\")", "\u00e9"]""", '{ "hooks": [{ "type": "command", "command": "x" }] }'
    text = f'{{\n  "permissions": {{\n    {allow}\n  }},\n  "hooks": {{\n    "Stop": [\n      {hook}\n    ]\n  }}\n}}\n'
    path.write_text(text)
    assert cli("hooks", "install", "claude-code").code == 0
    assert allow in path.read_text() and hook in path.read_text()
    assert len(json.loads(path.read_text())["hooks"]["Stop"]) == 2
    cli("hooks", "uninstall", "claude-code")
    assert path.read_text() == text
