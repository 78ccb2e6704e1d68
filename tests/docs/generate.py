"""Write the generated pages: `make docs`."""

import argparse
import runpy
from pathlib import Path

from sayso.cli import COMMANDS, build_parser

_INTRO = """# Command line

<!-- Generated from the commands' own help by `make docs`. -->

Bad input gives a one-line cause on standard error and exit code 2, unless a command's own page says otherwise.
Text files may be [in Unicode or a Windows code page](limits.md#encodings), with any line ends.
"""


def subcommands(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            helps = {choice.dest: choice.help for choice in action._choices_actions}
            yield from ((action.choices[name], text) for name, text in helps.items() if text != argparse.SUPPRESS)


def section(parser, summary, level):
    """Tables, not argparse's own layout, which differs between Python versions and terminal widths."""
    lines = [f"{'#' * level} {parser.prog}", "", " ".join((parser.description or summary).split()), ""]
    rows = []
    for action in parser._actions:
        if isinstance(action, argparse._HelpAction | argparse._SubParsersAction) or action.help == argparse.SUPPRESS:
            continue
        value = action.metavar or (",".join(map(str, action.choices)) if action.choices else action.dest.upper())
        name = " ".join([", ".join(action.option_strings), *([] if action.nargs == 0 else [value])]).strip()
        text = (action.help or "") % vars(action)
        rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in (f"`{name}`", text)) + " |")
    if rows:
        lines += ["| Argument | Meaning |", "|---|---|", *rows, ""]
    if parser.epilog:
        lines += [" ".join(parser.epilog.split()), ""]
    return lines + [line for child, text in subcommands(parser) for line in section(child, text, level + 1)]


def cli_page():
    parsers = [found for name in COMMANDS for found in subcommands(build_parser(name))]
    return "\n".join([_INTRO, *(line for parser, summary in parsers for line in section(parser, summary, 2))])


if __name__ == "__main__":
    from tests.conformance.matrix import support_page

    for name, text in {"cli.md": cli_page(), "support.md": support_page()}.items():
        (Path(__file__).parents[2] / "docs" / name).write_text(text, encoding="utf-8")
    runpy.run_module("tests.gate.test_rules_page", run_name="__main__")
