"""`sayso hooks install`, `uninstall` and `status`. They are kept apart from `run`, which has to start fast."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from sayso._hosts.install import Wanted, plan
from sayso._hosts.locations import CLAUDE_CODE, CODEX, HOSTS, HooksFile, Host, hooks_files, project_root
from sayso._hosts.status import HookStatus, survey
from sayso._secrets import mask_secrets
from sayso._terminal import one_line
from sayso.cli._io import print_json
from sayso.cli._store import open_memory
from sayso.cli._verify import open_gate
from sayso.errors import InputError


def status(args: argparse.Namespace) -> int:
    """Print every scope of every host. The exit code is 1 if installed hooks cannot run."""
    project = _project(args)
    statuses = [each for host in _named(args) or HOSTS.values() for each in survey(host, project)]
    if args.json:
        print_json([each.to_dict() for each in statuses])
    else:
        for each in statuses:
            _say(f"{each.place.host.name}, {each.place.scope}: {each.summary} ({each.place.path})")
            _print_problems(each)
    return int(any(each.faults for each in statuses))


def change(args: argparse.Namespace) -> int:
    """Install or uninstall. Every file is read and checked before the first is written."""
    installing, project = args.action == "install", _project(args)
    targets = _targets(args, project, installing)
    if installing:
        _check_options(args, targets)
    plans = [
        plan(place, _wanted(args, place), chain=args.chain) if installing else plan(place, {}) for place in targets
    ]
    for each in (each for changes in plans for each in changes if not args.dry_run):
        each.check()
    for place, changes in zip(targets, plans, strict=True):
        label = f"{place.host.name}, {place.scope}"
        if not changes:
            _say(f"{label}: {'already installed' if installing else 'nothing to remove'} in {place.path}")
        for each in changes:
            if args.dry_run:
                _say(f"{label}: would change {each.old.path}")
                print(*(mask_secrets(line) for line in each.diff()), sep="\n")
            else:
                each.apply()
                _say(f"{label}: {'installed in' if installing else 'removed from'} {each.old.path}")
        if not args.dry_run:
            _print_next_steps(place, project, changed=bool(changes), installing=installing)
    if installing and not args.no_memory and not args.dry_run:
        _print_download_hint(args)
    return 0


def _project(args: argparse.Namespace) -> Path:
    if args.project is None:
        return project_root()
    if not os.path.isdir(folder := os.path.abspath(os.path.expanduser(args.project))):
        raise InputError(f"the project {folder} is not a folder.")
    return Path(folder)


def _named(args: argparse.Namespace) -> list[Host]:
    names = dict.fromkeys("claude-code" if name.lower() == "claude" else name.lower() for name in args.hosts)
    if unknown := [name for name in names if name not in HOSTS]:
        raise InputError(f"unknown host {unknown[0]!r}. Choose from: {', '.join(HOSTS)}.")
    return [HOSTS[name] for name in names]


def _targets(args: argparse.Namespace, project: Path, installing: bool) -> list[HooksFile]:
    scope = args.scope or ("user" if args.project is None else "project")
    able = [host for host in HOSTS.values() if scope in host.files]
    in_use = [host for host in able if os.path.isdir(host.home()) or os.path.isdir(project / host.folder)]
    hosts = _named(args) or (in_use if installing else able)
    if not hosts:
        raise InputError(f"found no host's settings here. Name the host: {' or '.join(host.name for host in able)}.")
    targets = []
    for host in hosts:
        if host not in able:
            raise InputError(f"{host.name} has no {scope} scope. Choose from: {', '.join(host.files)}.")
        found = [place for place in hooks_files(host, project) if place.scope == scope]
        if not found:
            raise InputError(f"the settings in {project} are the user's own. Use --scope user, or --project DIR.")
        targets += found
    return targets


def _check_options(args: argparse.Namespace, targets: list[HooksFile]) -> None:
    """A hook keeps quiet about a bad option, so it has to be refused now."""
    open_gate(args, folder=str(_project(args)))
    if args.config and targets[0].is_shared:
        raise InputError("a project's settings are used on other machines. Leave out --config: hooks find sayso.toml.")
    if args.chain and not args.notify:
        raise InputError("--chain goes with --notify.")
    if args.notify and not any(place.host is CODEX and place.scope == "user" for place in targets):
        raise InputError("--notify is for codex with --scope user: Codex ignores notify in a project's settings.")
    if args.notify and args.send_back:
        raise InputError("notify runs after the turn has ended, so it cannot send an answer back. Choose one.")
    if args.db and "://" in args.db and ("password=" in args.db or ":" in args.db.split("://")[1].rpartition("@")[0]):
        raise InputError("--db would write the password into the settings. Put the URL in SAYSO_DB instead.")
    if targets[0].is_shared and any(map(os.path.isabs, _store_options(args).values())):
        raise InputError(
            "a project's settings are used on other machines, so they can hold no path. "
            "Set SAYSO_DB or SAYSO_EMBEDDER instead, or choose another --scope."
        )
    if args.db or args.embedder:
        open_memory(args, download=False).close()


def _store_options(args: argparse.Namespace) -> dict[str, str]:
    """The options that differ from the defaults. A path is made absolute, since hooks run in many folders."""
    options = {} if args.user == "default" else {"--user": args.user}
    if args.db:
        options["--db"] = args.db if "://" in args.db else os.path.abspath(os.path.expanduser(args.db))
    if args.embedder:
        folder = os.path.abspath(os.path.expanduser(args.embedder))
        options["--embedder"] = folder if os.path.isdir(folder) else args.embedder
    if not all(value.isprintable() for value in options.values()):
        raise InputError("--user, --db and --embedder can hold no control character.")
    return options


def _wanted(args: argparse.Namespace, place: HooksFile) -> Wanted:
    gate = [f"--disable={rule}" for rule in args.disable] + ["--send-back"] * args.send_back
    verify = {"--verify": args.verify, "--verify-when": args.verify_when, "--verify-threshold": args.verify_threshold}
    gate += [f"{name}={value}" for name, value in verify.items() if value is not None]
    if args.config:
        gate.append(f"--config={os.path.abspath(os.path.expanduser(args.config))}")
    gate += ["--no-config"] * args.no_config
    wanted = {"notify" if args.notify and place.host is CODEX else "stop": gate, "compact": []}
    if not args.no_memory:
        wanted["prompt"] = [f"{name}={value}" for name, value in _store_options(args).items()]
    return wanted


def _print_next_steps(place: HooksFile, project: Path, *, changed: bool, installing: bool) -> None:
    for each in survey(place.host, project):
        if installing:
            _print_problems(each)
        elif each.hooks or each.plugin:
            _say(f"Still in the {each.place.scope} scope: {each.summary}", indent=2)
    if installing and changed:
        trust = "" if place.host is CLAUDE_CODE else ", and trust them there: Codex skips a new or changed hook"
        _say(f"Start a new session, see the hooks with /hooks{trust}.", indent=2)


def _print_download_hint(args: argparse.Namespace) -> None:
    from sayso.cli._checks.memory import minilm_is_present

    if not (args.embedder or os.environ.get("SAYSO_EMBEDDER") or minilm_is_present()):
        _say("Hooks never download the embedding model, and recall by keywords until you run: sayso memory reindex")


def _print_problems(status: HookStatus) -> None:
    for label, texts in (("Fault", status.faults), ("Warning", status.warnings)):
        for text in texts:
            _say(f"{label}: {text}", indent=2)


def _say(text: str, indent: int = 0) -> None:
    print(" " * indent + one_line(text, 2_000))
