"""Follow the tutorial as its reader does: save each block that begins with a file's name, and run each command."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.docs.test_pages import ROOT

BLOCK = re.compile(r"^```(python|toml|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def test_each_command_prints_what_the_tutorial_shows(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for language, text in BLOCK.findall((ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")):
        if language != "console":
            (tmp_path / text.splitlines()[0].removeprefix("# ")).write_text(text, encoding="utf-8")
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            printed = [line.rstrip() for line in done.stdout.splitlines()]
            assert [line for line in shown.splitlines() if line not in [*printed, "..."]] == [], done.stdout
    assert (tmp_path / "report.html").exists()
