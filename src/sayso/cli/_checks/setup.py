"""Check the installed packages, the settings file, the hooks and telemetry."""

from __future__ import annotations

import argparse
import os
import platform
from collections.abc import Iterator
from importlib import metadata

from packaging.requirements import Requirement

from sayso import _telemetry as telemetry
from sayso._hosts.locations import HOSTS, project_root
from sayso._hosts.status import survey
from sayso._lazy import pip_install, requirements
from sayso._version import __version__
from sayso.cli._checks import Check, why_unwritable

_EXTRAS = ("langchain", "llamaindex", "postgres", "openai")


def check_packages(args: argparse.Namespace) -> Iterator[Check]:
    """Hold the installed versions against sayso's own requirements. Nothing is imported."""
    running = f"{__version__} on Python {platform.python_version()}."
    yield _unmet("sayso", requirements()) or Check("sayso", "ok", running)
    for extra in _EXTRAS:
        own = requirements(extra)
        found = [f"{need.name} {version}" for need in own if (version := _version(need))]
        if len(found) < len(own):
            yield Check(extra, "absent", "Not installed.", f"Run: {pip_install(own)}")
        else:
            yield _unmet(extra, own) or Check(extra, "ok", f"{', '.join(found)}.")


def check_settings(args: argparse.Namespace) -> Iterator[Check]:
    """Build the gate from the file that a command would find here."""
    from sayso.gate import Gate
    from sayso.gate._config import find_config

    if (file := find_config()) is None:
        yield Check("settings", "absent", "No sayso.toml and no [tool.sayso], so the default rules apply.")
    else:
        Gate.from_config(file)
        yield Check("settings", "ok", f"Read from {file}.")


def check_hooks(args: argparse.Namespace) -> Iterator[Check]:
    """Read each host's settings for this user and project."""
    for host in HOSTS.values():
        statuses = survey(host, project_root())
        used = [f"{each.place.scope}: {each.summary}" for each in statuses if each.hooks or each.plugin]
        faults = [Check(host.name, "fault", text) for each in statuses for text in each.faults]
        if used and not faults:
            yield Check(host.name, "ok", f"Hooks for {'; '.join(used)}.")
        elif not faults:
            yield Check(host.name, "absent", "No hooks are installed.", f"Run: sayso hooks install {host.name}")
        yield from faults
        yield from (Check(host.name, "warning", text) for each in statuses for text in each.warnings)


def check_telemetry(args: argparse.Namespace) -> Iterator[Check]:
    """Telemetry never raises, so this is where its faults show."""
    mode, to_file = telemetry.text_mode(), f"Set {telemetry.PATH_VARIABLE} to a file that can be written."
    if (path := telemetry.destination()) is None:
        mistaken = os.environ.get(telemetry.PATH_VARIABLE, "").strip().lower() in telemetry.NOT_A_FILE
        yield Check("telemetry", "fault" if mistaken else "absent", "Off: no file is named.", to_file)
    elif cause := why_unwritable(path):
        yield Check("telemetry", "fault", f"Nothing is recorded: {cause}.", to_file)
    elif mode not in telemetry.TEXT_MODES:
        fix = f"Set it to one of: {', '.join(telemetry.TEXT_MODES)}."
        yield Check("telemetry", "fault", f"{telemetry.TEXT_VARIABLE} is {mode!r}, so text is left out.", fix)
    elif not os.path.isabs(path):
        yield Check("telemetry", "warning", f"{path} is made anew in each working folder.", "Give an absolute path.")
    else:
        yield Check("telemetry", "ok", f"Recording to {path} (text: {mode}).")


def _version(need: Requirement) -> str | None:
    try:
        return metadata.version(need.name)
    except metadata.PackageNotFoundError:
        return None


def _unmet(name: str, needs: list[Requirement]) -> Check | None:
    versions = {need: _version(need) for need in needs}
    bad = [need for need, found in versions.items() if not (found and need.specifier.contains(found, prereleases=True))]
    if not bad:
        return None
    detail = "; ".join(
        f"{need.name} is {versions[need] or 'missing'}, and sayso needs {need.specifier}" for need in bad
    )
    return Check(name, "fault", f"{detail}.", f"Run: {pip_install(bad)}")
