"""The install command that a missing extra gives."""

import shlex
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from sayso._lazy import needs_extra
from sayso.errors import MissingExtraError

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def command_for(extra):
    with pytest.raises(MissingExtraError) as raised, needs_extra(extra, "This"):
        raise ModuleNotFoundError(name="absent")
    return str(raised.value).partition("Install it with: ")[2]


@pytest.mark.parametrize("extra", ["langchain", "llamaindex", "postgres", "openai"])
def test_the_command_names_what_the_extra_would_install(extra):
    pip, install, *named = shlex.split(command_for(extra))
    assert (pip, install) == ("pip", "install")
    assert set(map(Requirement, named)) == set(map(Requirement, PROJECT["optional-dependencies"][extra]))


def test_without_metadata_it_names_the_clone(monkeypatch):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "requires", absent)
    assert command_for("postgres") == 'pip install ".[postgres]" in its clone'
