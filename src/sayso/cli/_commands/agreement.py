"""`sayso agreement`: Cohen's kappa over two sets of results. Exit 1 if they cannot be read or compared."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from sayso._options import check_number
from sayso._terminal import printable
from sayso.cli._assessment_output import check_out, write_json
from sayso.cli._io import print_json, warn
from sayso.errors import InputError
from sayso.evaluation._labels import against_labels, read_run
from sayso.rubric._agreement import agreement_between
from sayso.rubric._definition.scale import Scale

_FEW_SCORES = 30
_NAMED = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="*",
        metavar="RUN",
        help="two files of results or of `sayso eval`, JSON-lines files, folders or globs",
    )
    parser.add_argument("--run1", metavar="PATH", help="the first set, in place of the first RUN")
    parser.add_argument("--run2", metavar="PATH", help="the second set, in place of the second RUN")
    parser.add_argument("--labels", metavar="FILE", help="your own labels as the second set: CSV, JSON or JSONL")
    parser.add_argument("--label-scale", metavar="LOW-HIGH", help="the labels' scale (default: the rubric's)")
    parser.add_argument(
        "--pass-mark", type=float, metavar="N", help="for labels of pass and fail: the score that passes"
    )
    parser.add_argument("--out", metavar="FILE", help="write the report as JSON to this file")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> int:
    runs = [path for path in (args.run1, *args.runs, args.run2, args.labels) if path is not None]
    if len(runs) != 2:
        raise InputError(f"give two sets of results, not {len(runs)}. A glob needs quotes around it.")
    try:
        report = _report(runs, args)
        if args.out:
            check_out(args.out, runs)
            write_json(args.out, report)
    except InputError as error:
        warn(str(error))
        return 1
    for warning in report["warnings"] if args.json or not sys.stdout.isatty() else ():
        warn(warning)
    if args.json:
        print_json(report)
    else:
        _show(report)
    return 0


def _report(runs: list[str], args: argparse.Namespace) -> dict[str, Any]:
    labels = args.labels or next((path for path in runs if path.lower().endswith((".csv", ".tsv"))), None)
    if labels is None:
        if args.label_scale is not None or args.pass_mark is not None:
            raise InputError("--label-scale and --pass-mark go with --labels.")
        return agreement_between(read_run(runs[0]), read_run(runs[1]))
    try:
        scale = None if args.label_scale is None else Scale.model_validate(args.label_scale)
    except ValueError:
        raise InputError(f"--label-scale takes a range such as 1-5, not {args.label_scale!r}.") from None
    if args.pass_mark is not None:
        check_number("--pass-mark", args.pass_mark, 0, 10)
    return against_labels(read_run(runs[1] if runs[0] == labels else runs[0]), labels, scale, args.pass_mark)


def _show(report: dict[str, Any]) -> None:
    for warning in report["warnings"]:
        print(f"WARNING: {printable(warning)}\n")
    targets = report["matched_results"] + max(len(report[f"unpaired_results_run{number}"]) for number in (1, 2))
    print(f"Pairs of scores   {report['matched_dims']}, from {report['matched_results']} of {targets} targets")
    print(f"Same score        {report['exact_agreement']:.0%}")
    print(f"Kappa, plain      {report['mean_kappa']:.2f}")
    print(f"Kappa, linear     {report['linear_kappa']:.2f}")
    print(f"Kappa, quadratic  {report['quadratic_kappa']:.2f}")
    for number, word in ((1, "first"), (2, "second")):
        for key, kind in ((f"unmatched_run{number}", "Dimensions"), (f"unpaired_results_run{number}", "Results")):
            if report[key]:
                more = f" and {len(report[key]) - _NAMED} more" * (len(report[key]) > _NAMED)
                print(printable(f"{kind} only in the {word} set: {', '.join(report[key][:_NAMED])}{more}"))
    if report["unscored_dims"]:
        print(f"Left out as unscored on one side or both: {report['unscored_dims']}")
    if report["matched_dims"] < _FEW_SCORES:
        print(f"Kappa is unsteady on fewer than {_FEW_SCORES} pairs of scores.")
