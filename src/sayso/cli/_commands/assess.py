"""`sayso assess`: score a text or a folder against a rubric.

Exit 0: finished. 1: bad input, or no judge. 2: bad usage or rubric. 3: the search for evidence failed. 4: scoring
failed. 5: below `--minimum-score` or a `--floor`.
"""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from sayso._files import read_text, write_text
from sayso._version import __version__
from sayso.blind import SCOPE_CLASSES, VARIANTS
from sayso.cli._assessment_output import check_out, show, write_json
from sayso.cli._floors import add_floor_option, read_floors
from sayso.cli._io import check_page, print_json, read_input, warn
from sayso.cli._model import add_model_options, open_model
from sayso.errors import InputError, SaysoError
from sayso.evaluation._floors import Floors, low_scores
from sayso.messages import Source
from sayso.rubric import (
    TEMPLATES,
    Assessment,
    AssessmentError,
    FeedbackPolicy,
    Progress,
    assess,
    assess_path,
    load_rubric,
)
from sayso.rubric._options import WINDOW_BYTES, AssessOptions

_STAGE_CODES = {"input": 1, "backend": 1, "rubric": 2, "evidence": 3, "score": 4, "receipt": 4}
_BELOW_MINIMUM = 5
_STAGE_NAMES = {"rubric": "Writing the rubric", "evidence": "Collecting evidence", "score": "Scoring"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", nargs="?", metavar="TARGET", help="the file or folder to assess, or - for standard input")
    add("--target", metavar="PATH", help="the same as TARGET")
    add("--target-type", metavar="TEXT", help="what kind of thing the target is")
    add("--context", metavar="PATH", help="background for the judge: a file, a folder or a glob")
    add("--question", metavar="TEXT", help="what the target answers")
    add("--reference", metavar="FILE", help="an answer that is known to be right")
    add("--source", metavar="FILE", action="append", default=[], help="a text it should rest on; may be repeated")

    add = parser.add_argument_group("rubric").add_argument
    add("--rubric", "--pin-rubric", metavar="NAME|FILE", help="a bundled rubric, a JSON or YAML file, or a result")
    add("--artifact-class", choices=TEMPLATES, metavar="NAME", help=f"a bundled rubric: {', '.join(TEMPLATES)}")
    add("--intent", metavar="TEXT", help="what the assessment is for; without a rubric, the model writes one from it")
    add("--scope-class", choices=SCOPE_CLASSES, help="tell the judge what scope of work the target has")
    add("--intent-debias", action="store_true", help="ask for a rubric that favours no outcome")

    add_model_options(parser)
    add = parser.add_argument_group("calls").add_argument
    add("--mask", metavar="NAME", action="append", help="a name to hide from the judge; may be repeated")
    add("--variant", choices=VARIANTS, help="the blind block before each prompt (default: null)")
    add("--batch", action=argparse.BooleanOptionalAction, default=True, help="ask about all dimensions in one call")
    for part in ("target", "context"):
        add(
            f"--{part}-window-bytes",
            type=int,
            metavar="N",
            help=f"the most {part} in one call (default: {WINDOW_BYTES})",
        )
    add("--budget-bytes", type=int, metavar="N", help="read only this much of the target, and of its references")
    add("--cache-dir", "--cache", metavar="DIR", help="keep replies here, so that a rerun makes no call")

    group = parser.add_argument_group("output")
    add_floor_option(group)
    add = group.add_argument
    add("--minimum-score", type=float, metavar="N", help="exit 5 if the aggregate is below this")
    add("--out", metavar="FILE", help="write the result as JSON to this file")
    add("--html", type=Path, metavar="FILE", help="write a page that shows the target with its citations highlighted")
    add("--json", action="store_true", help="print the result as JSON instead of a table")
    add("--verbose", action="store_true", help="show every citation, and progress even without a terminal")
    add("--version", action="version", version=f"sayso {__version__}", help="show the version and exit")


def run(args: argparse.Namespace) -> int:
    if (args.path is None) == (args.target is None):
        raise InputError("name one target: a file, a folder, or - for standard input.")
    FeedbackPolicy(args.minimum_score)
    floors = read_floors(args)
    if args.floor and (spec := args.rubric or args.artifact_class):
        floors.by_dimension(load_rubric(spec))
    try:
        result = _assess(args.target if args.path is None else args.path, args)
    except SaysoError as error:
        return _fail(_STAGE_CODES[error.stage] if isinstance(error, AssessmentError) else 1, str(error))
    unsaved = None
    try:
        if args.out:
            write_json(args.out, result.to_dict())
        if args.html:
            from sayso._audit.assessment import assessment_page

            write_text(args.html, assessment_page(result))
    except InputError as error:
        unsaved = error
    # A result that could not be saved is printed whole, since its calls are paid for.
    if args.json or unsaved:
        print_json(result.to_dict())
    else:
        show(result, verbose=args.verbose)
    return _fail(_STAGE_CODES["receipt"], str(unsaved)) if unsaved else _verdict(result, floors)


def _assess(target: str, args: argparse.Namespace) -> Assessment:
    if args.out:
        check_out(args.out, [target, args.context, args.rubric, args.reference, *args.source])
    if args.html:
        _check_html(args.html, [target, args.context, args.rubric, args.reference, args.out, *args.source])
    options = AssessOptions(
        rubric=args.rubric,
        artifact_class=args.artifact_class,
        intent=args.intent,
        context_path=args.context,
        question=args.question,
        reference=args.reference and read_text(args.reference),
        sources=[Source(read_text(path), path) for path in args.source],
        target_type=args.target_type,
        scope_class=args.scope_class,
        intent_debias=args.intent_debias,
        variant=args.variant,
        mask=args.mask,
        batch=args.batch,
        target_window_bytes=args.target_window_bytes,
        context_window_bytes=args.context_window_bytes,
        budget_bytes=args.budget_bytes,
        cache_dir=args.cache_dir,
        progress=_progress if args.verbose or sys.stderr.isatty() else None,
        model=open_model(args),
    )
    return assess(read_input("-"), **options) if target == "-" else assess_path(target, **options)


def _check_html(page: Path, others: list[str | None]) -> None:
    """Refuse before any call is made. The target may itself be a page."""
    if os.path.realpath(page) in {os.path.realpath(path) for path in others if path}:
        raise InputError(f"--html would overwrite {page}, which is an input or the --out file.")
    check_page(page)


def _progress(progress: Progress) -> None:
    print(f"{_STAGE_NAMES[progress.stage]}: {progress.done} of {progress.total}", file=sys.stderr, flush=True)


def _verdict(result: Assessment, floors: Floors) -> int:
    """The exit code. Under a minimum, a judge's failure is never a pass: what it missed might have been the worst."""
    unscored = [score for score in result.per_dim_scores if score.score is None]
    if unscored and (result.aggregate is None or floors.needs_scores):
        first = unscored[0]
        return _fail(
            _STAGE_CODES[first.unscored_stage or "score"], f"{first.dim_name} has no score: {first.unscored_reason}"
        )
    if not floors.needs_scores:
        return 0
    if failed := [gap for gap in result.coverage.uninspected if gap.cause == "failure"]:
        return _fail(_STAGE_CODES["evidence"], f"some text was not inspected, because {failed[0].reason}")
    if low := low_scores(result, Floors(floors.floor)):
        return _fail(_BELOW_MINIMUM, " ".join(reason.partition("\n")[0] for reason in low))
    minimum = floors.minimum_score or 0
    if result.aggregate is None or result.aggregate < minimum:
        return _fail(_BELOW_MINIMUM, f"the aggregate, {result.aggregate}, is below the minimum of {minimum:g}.")
    return 0


def _fail(code: int, cause: str) -> int:
    warn(cause)
    return code
