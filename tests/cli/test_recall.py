import json

import pytest


@pytest.fixture
def stored(cli):
    cli("memory", "add", "Use pnpm to install packages \x1b[2J", "--user", "ann")


def test_it_prints_only_the_guidance(cli, minilm, stored):
    result = cli("recall", "install", "a package", "--user", "ann")
    assert (result.code, result.err) == (0, "")
    assert "Use pnpm to install packages" in result.out and "\x1b" not in result.out
    assert cli("recall", "--user", "ann", stdin="install a package".encode("utf-16")).out == result.out


def test_verbose_explains_an_empty_result(cli, minilm, stored):
    quiet = cli("recall", "Who won the cup in 1998?", "--user", "ann")
    assert (quiet.code, quiet.out, quiet.err) == (0, "", "")
    assert "no_match: " in cli("recall", "Who won the cup in 1998?", "--user", "ann", "--verbose").err
    assert "empty: " in cli("recall", "install packages", "--verbose").err


def test_without_the_model_it_answers_and_says_so(cli, stored):
    result = cli("recall", "install lodash", "--user", "ann", "--json")
    data = json.loads(result.out)
    assert (result.code, data["status"], len(data["matches"])) == (0, "embedder_down", 1)
    assert result.err.count("embedder_down") == 1


def test_a_store_that_cannot_be_read_is_an_error(cli, tmp_path):
    (tmp_path / "bad.db").write_text("not a database " * 99)
    result = cli("recall", "anything", "--db", tmp_path / "bad.db")
    assert (result.code, result.out) == (2, "")
    assert "store_down" in result.err
