import os
import subprocess
import sys

import pytest

from sayso import wrap


def test_the_prompt_comes_from_an_option_a_file_or_standard_input(cli, tmp_path):
    path = tmp_path / "my prompt.txt"
    path.write_bytes("Rate [b]é[/b].\r\n".encode("utf-16"))
    expected = wrap("Rate [b]é[/b].\n")
    assert cli("wrap", "--prompt", "Rate [b]é[/b].\n").out == expected
    assert cli("wrap", path).out == expected
    assert cli("wrap", stdin="Rate [b]é[/b].\n").out == expected


@pytest.mark.parametrize("prompt", ["no newline", " two\n\n"])
def test_null_changes_nothing(cli, prompt):
    result = cli("wrap", "--variant", "null", stdin=prompt)
    assert (result.code, result.out) == (0, prompt)


def test_a_pipe_gets_utf8_in_any_locale():
    command = [sys.executable, "-m", "sayso", "wrap", "--variant", "null"]
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert subprocess.run(command, input="é 李".encode(), env=env, capture_output=True).stdout == "é 李".encode()


def test_a_terminal_gets_no_escapes(cli, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert cli("wrap", "--variant", "null", stdin="a\x1b[2Jb").out == "a\\x1b[2Jb\n"


def test_names_are_masked(cli):
    result = cli("wrap", "--variant", "micro", "--mask", "Acme", "--mask", "Zoë", "--prompt", "Zoe of ACME")
    assert result.out == wrap("[NAME2] of [NAME1]", "micro")


@pytest.mark.parametrize(
    ("args", "cause"), [((), "empty"), (("--variant", "v9"), "invalid choice"), (("absent.txt",), "cannot read")]
)
def test_bad_input(cli, args, cause):
    result = cli("wrap", *args, stdin=" \n")
    assert (result.code, result.out) == (2, "")
    assert cause in result.err
