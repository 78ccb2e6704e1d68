import json
from pathlib import Path

import pytest

import sayso

ROOT = Path(__file__).parents[2]


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("host", "marketplace", "manifest", "settings"),
    [
        ("claude-code", ".claude-plugin", ".claude-plugin", ".claude/settings.json"),
        ("codex", ".agents/plugins", ".codex-plugin", ".codex/hooks.json"),
    ],
)
def test_a_plugin_holds_the_hooks_of_a_project_install(cli, project, host, marketplace, manifest, settings):
    (entry,) = read(ROOT / marketplace / "marketplace.json")["plugins"]
    source = entry["source"]["path"] if host == "codex" else entry["source"]
    assert source == f"./integrations/{host}"
    plugin = read(ROOT / source / manifest / "plugin.json")
    assert (plugin["name"], plugin["version"]) == (entry["name"], sayso.__version__)
    cli("hooks", "install", host, "--scope", "project")
    assert read(ROOT / source / "hooks/hooks.json") == read(project / settings)
