"""`sayso agreement`: Cohen's kappa over two sets of results. Exit 1 if they cannot be read or compared."""

from __future__ import annotations

import argparse
from typing import Any

from sayso.cli._assessment import check_out, write_json
from sayso.cli._io import print_json, printable, warn
from sayso.errors import InputError
from sayso.rubric.agreement import compare, read_scores

_FEW_SCORES = 30


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the options."""
    parser.add_argument("runs", nargs="*", metavar="RUN", help="two result files, JSON-lines files, folders or globs")
    parser.add_argument("--run1", metavar="PATH", help="the first set, in place of the first RUN")
    parser.add_argument("--run2", metavar="PATH", help="the second set, in place of the second RUN")
    parser.add_argument("--out", metavar="FILE", help="write the report as JSON to this file")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> int:
    """Compare the two sets and print the report."""
    runs = [path for path in (args.run1, *args.runs, args.run2) if path is not None]
    if len(runs) != 2:
        raise InputError(f"give two sets of results, not {len(runs)}. A glob needs quotes around it.")
    try:
        report = compare(read_scores(runs[0]), read_scores(runs[1]))
        if args.out:
            check_out(args.out, runs)
            write_json(args.out, report)
    except InputError as error:
        warn(str(error))
        return 1
    if args.json:
        print_json(report)
    else:
        _show(report)
    return 0


def _show(report: dict[str, Any]) -> None:
    print(f"Pairs of scores   {report['matched_dims']}, from {report['matched_results']} of the targets")
    print(f"Same score        {report['exact_agreement']:.0%}")
    print(f"Kappa, plain      {report['mean_kappa']:.2f}")
    print(f"Kappa, linear     {report['linear_kappa']:.2f}")
    print(f"Kappa, quadratic  {report['quadratic_kappa']:.2f}")
    for number, word in ((1, "first"), (2, "second")):
        for key, kind in ((f"unmatched_run{number}", "Dimensions"), (f"unpaired_results_run{number}", "Results")):
            if report[key]:
                print(printable(f"{kind} only in the {word} set: {', '.join(report[key])}"))
    if report["unscored_dims"]:
        print(f"Left out as unscored on one side or both: {report['unscored_dims']}")
    if report["matched_dims"] < _FEW_SCORES:
        print(f"Kappa is unsteady on fewer than {_FEW_SCORES} pairs of scores.")
