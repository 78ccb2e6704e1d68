"""A format is added with one new file and one line in the registry. This does just that, to a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import sayso
from tests.logs.samples import write

READER = '''"""The chats of a helpdesk: `{"speaker": "customer", "says": "..."}` on each line."""

from sayso.logs._transcript import Place, Transcript


def read(records, tools, skip):
    chat = Transcript(tools)
    for line, record in records:
        if not isinstance(text := record.get("says"), str):
            skip(line, "not a helpdesk message")
        elif record.get("speaker") == "customer":
            chat.user(text, Place(line))
        else:
            chat.say(text, Place(line))
    yield chat
'''
LINE = """    Format("helpdesk", "helpdesk", lambda record: "speaker" in record and "says" in record),\n"""


def test_one_file_and_one_line_add_a_format(tmp_path):
    formats = shutil.copytree(Path(sayso.__file__).parent, tmp_path / "src/sayso") / "logs/_formats"
    (formats / "helpdesk.py").write_text(READER)
    registry = formats / "__init__.py"
    registry.write_text(registry.read_text().replace("REGISTRY = (\n", "REGISTRY = (\n" + LINE))
    chat = [{"speaker": "customer", "says": "Fix it."}, {"says": 7}, {"speaker": "bot", "says": "All 14 tests pass."}]
    write(tmp_path / "logs/chat.jsonl", chat)

    for options in ([], ["--format", "helpdesk"]):
        command = [sys.executable, "-m", "sayso", "audit", tmp_path / "logs", "--json", *options]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
        summary = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
        assert (summary["conversations"], summary["answers"]) == (1, 1)
        assert list(summary["files"]["skipped_lines"].values()) == [1]
