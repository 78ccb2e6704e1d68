"""`sayso eval`: score each answer of a dataset, and check it with the gate.

Exit 0: finished. 2: bad input or usage, or no judge. 3: some rows were not evaluated. 5: some rows failed.
"""

from __future__ import annotations

import argparse
import os
from contextlib import closing
from pathlib import Path
from typing import Any

from sayso._files import check_writable, write_text
from sayso._terminal import counted
from sayso.blind import VARIANTS
from sayso.cli._commands.gate import read_tools
from sayso.cli._floors import add_floor_option, read_floors
from sayso.cli._io import check_page, warn
from sayso.cli._model import add_model_options, open_model
from sayso.cli._progress import ProgressLine
from sayso.cli._verify import add_config_options, open_gate
from sayso.errors import InputError
from sayso.evaluation import Floors, evaluate
from sayso.evaluation._fields import NAMES
from sayso.evaluation._summary import check_pass_rate, passes
from sayso.rubric import TEMPLATES, load_rubric

_NOT_EVALUATED, _FAILED = 3, 5
_JUDGE_OPTIONS = ("rubric", "intent", "context", "mask", "variant", "cache_dir", "model", "backend", "concurrency")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", metavar="DATASET", help="a CSV, JSON or JSONL file")
    add(
        "--column",
        metavar="FIELD=NAME",
        action="append",
        default=[],
        help=f"the column of {', '.join(NAMES)}; may be repeated",
    )
    add("--dry-run", action="store_true", help="count the calls and tokens, and make no call")

    add = parser.add_argument_group("rubric").add_argument
    add("--rubric", metavar="NAME|FILE", help=f"a JSON or YAML file, a result, or one of {', '.join(TEMPLATES)}")
    add("--intent", metavar="TEXT", help="what the scores are for; without a rubric, the model writes one from it")
    add("--context", metavar="PATH", help="background for the judge: a file, a folder or a glob")
    add("--mask", metavar="NAME", action="append", help="a name to hide from the judge; may be repeated")
    add("--variant", choices=VARIANTS, help="the blind block before each prompt (default: null)")

    add_model_options(parser)
    add = parser.add_argument_group("calls").add_argument
    add("--concurrency", type=int, metavar="N", help="calls under way at once (default: the backend's limit)")
    add("--cache-dir", "--cache", metavar="DIR", help="keep replies here, so that a rerun makes no call")

    add = parser.add_argument_group("gate").add_argument
    add("--gate-only", action="store_true", help="use no judge")
    add(
        "--verify", nargs="?", const="local", choices=["local"], help="check every sentence with the local verifier too"
    )
    add("--tools", metavar="FILE", help="a JSON file that declares the agent's tools")
    add("--disable", metavar="RULE", action="append", default=[], help="switch a rule off; may be repeated")
    add_config_options(parser)
    parser.set_defaults(verify_when=None, verify_threshold=None)

    group = parser.add_argument_group("passing")
    add_floor_option(group)
    add = group.add_argument
    add("--minimum-score", type=float, metavar="N", help="exit 5 if a row's aggregate is below this")
    add("--fail-on-risk", action="store_true", help="exit 5 if the gate's verdict on a row is RISK")
    add(
        "--pass-rate", type=float, default=1, metavar="SHARE", help="exit 0 if this share of the rows pass (default: 1)"
    )

    add = parser.add_argument_group("output").add_argument
    add("--out", type=Path, metavar="FILE", help="write each row as a line of JSON; a rerun resumes from this file")
    add("--resume", action=argparse.BooleanOptionalAction, default=True, help="keep the unchanged rows of --out")
    add("--html", type=Path, metavar="FILE", help="write a page with the scores' spread and each row's citations")
    add("--junit", type=Path, metavar="FILE", help="write JUnit XML, with a test for each row")
    add("--csv", type=Path, metavar="FILE", help="write the scores for a spreadsheet")


def run(args: argparse.Namespace) -> int:
    floors = read_floors(args)
    check_pass_rate(args.pass_rate)
    _check_outputs(args)
    with closing(ProgressLine("Evaluating", "row")) as line:
        evaluation = evaluate(
            args.dataset,
            columns=_columns(args.column),
            gate=open_gate(args, tools=None if args.tools is None else read_tools(args.tools)),
            out=args.out,
            resume=args.resume,
            dry_run=args.dry_run,
            progress=None if args.dry_run else lambda progress: line(progress.done, progress.total),
            **_judge(args, floors),
        )
    print(evaluation.summary(floors))
    if args.dry_run:
        return 0
    if args.html:
        write_text(args.html, [evaluation.to_html(floors)])
    if args.junit:
        write_text(args.junit, [evaluation.to_junit(floors)])
    if args.csv:
        write_text(args.csv, [evaluation.to_csv()])
    if passes(evaluation, floors, args.pass_rate):
        return 0
    failed = sum(bool(floors.failures(row)) for row in evaluation.rows)
    count = failed or sum(bool(row.error) for row in evaluation.rows)
    warn(f"{count:,} of {counted(len(evaluation.rows), 'row')} {'failed' if failed else 'not evaluated'}.")
    return _FAILED if failed else _NOT_EVALUATED


def _judge(args: argparse.Namespace, floors: Floors) -> dict[str, Any]:
    """The options for the judge, with the floors checked before any call is paid for."""
    if args.gate_only:
        given = [name for name in _JUDGE_OPTIONS if getattr(args, name) is not None] + ["floor"] * bool(args.floor)
        for name in given + ["minimum_score"] * floors.needs_scores:
            raise InputError(f"--{name.replace('_', '-')} needs a judge, and --gate-only has none.")
        return {"model": None}
    if args.rubric is None and args.intent is None:
        raise InputError(f"give --rubric, as a file or one of {', '.join(TEMPLATES)}; or --intent; or --gate-only.")
    rubric = None if args.rubric is None else load_rubric(args.rubric)
    if rubric:
        floors.by_dimension(rubric)
    elif any("=" in floor for floor in args.floor):
        raise InputError("a --floor for one dimension needs a --rubric that names it.")
    passed = {name: getattr(args, name) for name in ("intent", "mask", "variant", "cache_dir", "concurrency")}
    return {**passed, "rubric": rubric, "context_path": args.context, "model": open_model(args)}


def _columns(options: list[str]) -> dict[str, str]:
    for option in (option for option in options if "=" not in option):
        raise InputError(f"--column takes FIELD=NAME, such as answer=Reply, not {option!r}.")
    return {field.strip().lower(): name.strip() for field, _, name in (option.partition("=") for option in options)}


def _check_outputs(args: argparse.Namespace) -> None:
    taken = {os.path.realpath(path) for path in (args.dataset, args.rubric, args.context, args.tools) if path}
    for name in ("out", "html", "junit", "csv"):
        if path := getattr(args, name):
            if os.path.realpath(path) in taken:
                raise InputError(f"--{name} would overwrite {path}, which is an input or another output.")
            taken.add(os.path.realpath(path))
            (check_page if name == "html" else check_writable)(path)
