import pytest

from sayso._terminal import one_line, printable
from sayso.cli._io import warn


def test_nothing_is_left_that_a_terminal_obeys(capsys):
    warn("a\t\r\n\x85\u2028b\x00\x1b\x7f\x9b\u202e\u2066")
    assert capsys.readouterr().err == r"sayso: a     b\x00\x1b\x7f\x9b\u202e\u2066" + "\n"


@pytest.mark.parametrize("text", ["نمی\u200cخواهم", "👩\u200d💻", "ක්\u200dෂ", "10\u202f000", "日本\u3000語"])
def test_other_scripts_keep_their_joiners_and_spaces(text):
    assert printable(text) == text


def test_a_line_that_was_cut_says_so():
    assert one_line(" a \n b ", 3) == "a b"
    assert one_line("abcd", 3) == "ab…"
    assert one_line("a" + " " * 99 + "b", 3) == "a…"


def test_an_error_that_quotes_a_name_cannot_drive_the_terminal(cli):
    done = cli("audit", "a\x1b]0;title\x07")
    assert done.code == 2 and done.err == "sayso: a\\x1b]0;title\\x07: no such file or folder.\n"
