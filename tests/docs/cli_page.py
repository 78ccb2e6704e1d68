"""The command-line reference, from the commands' own help."""

import argparse
from collections import Counter, defaultdict

from sayso.cli import COMMANDS, build_parser

INTRO = """# Command line

<!-- Generated from the commands' own help by `make docs`. -->

Bad input gives a one-line cause on standard error and exit code 2, unless a command's own page says otherwise.
Text files may be [in Unicode or a Windows code page](limits.md#encodings), with any line ends.
"""


def subcommands(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            helps = {choice.dest: choice.help for choice in action._choices_actions}
            yield from ((action.choices[name], text) for name, text in helps.items() if text != argparse.SUPPRESS)


def commands(parser):
    for child, summary in subcommands(parser):
        yield child, summary
        yield from commands(child)


def arguments(parser):
    """Each argument's name and help. argparse's own layout differs between Python versions and terminal widths."""
    for action in parser._actions:
        if isinstance(action, argparse._HelpAction | argparse._SubParsersAction) or action.help == argparse.SUPPRESS:
            continue
        value = action.metavar or (",".join(map(str, action.choices)) if action.choices else action.dest.upper())
        name = " ".join([", ".join(action.option_strings), *([] if action.nargs == 0 else [value])]).strip()
        yield name, (action.help or "") % vars(action)


def cli_page():
    parsers = [found for name in COMMANDS for found in commands(build_parser(name))]
    uses = Counter(argument for parser, _ in parsers for argument in arguments(parser))
    shared = [argument for argument, count in uses.items() if count > 2 and argument[0].startswith("--")]
    page, homes = [INTRO], dict.fromkeys(shared, "[shared](#shared-options)")
    for parser, summary in parsers:
        about, listed, elsewhere = f"{parser.description or summary} {parser.epilog or ''}", [], defaultdict(list)
        for name, text in arguments(parser):
            if (name, text) in homes:
                elsewhere[homes[name, text]].append(f"`{name.split()[0].rstrip(',')}`")
                continue
            listed.append(f"- `{name}`: {text}")
            if name.startswith("--"):
                homes[name, text] = f"as in [`{parser.prog}`](#{parser.prog.replace(' ', '-')})"
        if elsewhere:
            groups = (f"{', '.join(names)} ({home})" for home, names in elsewhere.items())
            about += f" It takes {' and '.join(groups)}{', and these:' if listed else '.'}"
        page += [f"{'#' * len(parser.prog.split())} {parser.prog}", "", " ".join(about.split()), ""]
        page += [*listed, ""] if listed else []
    return "\n".join([*page, "## Shared options", "", *(f"- `{name}`: {text}" for name, text in shared), ""])
