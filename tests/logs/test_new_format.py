"""The recipe in docs/contributing.md adds a format with one file and one line. This follows it, on a copy of sayso."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import sayso
from tests.docs.test_pages import ROOT, blocks
from tests.logs.samples import write

RECIPE = ROOT / "docs" / "contributing.md"
READER = blocks(RECIPE)[1][1]
LINE = re.search(r"`(Format\(.*?)`", RECIPE.read_text(encoding="utf-8"))[1]


def test_one_file_and_one_line_add_a_format(tmp_path):
    formats = shutil.copytree(Path(sayso.__file__).parent, tmp_path / "src/sayso") / "logs/_formats"
    (formats / "helpdesk.py").write_text(READER)
    registry = formats / "__init__.py"
    registry.write_text(registry.read_text().replace("REGISTRY = (\n", "REGISTRY = (\n" + LINE))
    chat = [{"speaker": "customer", "says": "Fix it."}, {"says": 7}, {"speaker": "bot", "says": "All 14 tests pass."}]
    chat.insert(1, {"tool": "bash", "input": {"command": "pytest"}, "output": "14 passed"})
    write(tmp_path / "logs/chat.jsonl", chat)

    for options in ([], ["--format", "helpdesk"]):
        command = [sys.executable, "-m", "sayso", "audit", tmp_path / "logs", "--json", *options]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
        summary = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
        assert (summary["conversations"], summary["answers"], summary["claims"]["supported"]) == (1, 1, 1)
        assert list(summary["files"]["skipped_lines"].values()) == [1]
