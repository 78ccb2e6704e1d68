"""How often a judge prefers the better of two answers on LLMBar, beside the baseline of preferring the shorter.

    python -m tests.benchmarks.llmbar --data DIR --model ollama:qwen3

Each answer is assessed alone, so the order of a pair cannot matter. A tie, or a missing score, earns half a point.
"""

import argparse
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import sayso
from sayso.blind import VARIANTS
from sayso.cli._model import add_model_options, open_model
from tests.benchmarks.common import read_rows, table

RUBRIC = {
    "rubric_intent": "Judge whether an answer does exactly what the question asks.",
    "dimensions": [
        {
            "id": "follows_instruction",
            "weight": 3,
            "description": "It does the task that was set, within every stated constraint, and not a similar one.",
            "evidence_instructions": "For: lines that do the task. Against: lines that miss it or break a limit.",
        },
        {
            "id": "correct",
            "weight": 2,
            "description": "Its facts and reasoning are right, and agree with any material in the question.",
            "evidence_instructions": "For: correct statements that matter. Against: errors and inventions.",
        },
    ],
}


def credit(better, worse):
    return 0.5 if better is None or worse is None or better == worse else float(better > worse)


def evaluate(rows, assess, workers=1):
    """The table of accuracy by subset. `assess(answer, question)` gives a score or None."""

    def judge(row):
        better, worse = (row[f"target_{side}"] for side in ("ab" if row["human"]["preferred"] == "a" else "ba"))
        scores = assess(better, row["context"]), assess(worse, row["context"])
        unscored = None in scores
        return credit(*scores), credit(-len(better), -len(worse)), not unscored and scores[0] == scores[1], unscored

    subsets = defaultdict(list)
    with ThreadPoolExecutor(workers) as pool:
        for done, (row, outcome) in enumerate(zip(rows, pool.map(judge, rows), strict=True), 1):
            subsets[row["subset"]].append(outcome)
            if sys.stderr.isatty():
                print(f"\r{done} of {len(rows)} pairs", end="\n" * (done == len(rows)), file=sys.stderr, flush=True)
    subsets["all"] = [outcome for outcomes in subsets.values() for outcome in outcomes]
    lines = []
    for name, outcomes in subsets.items():
        right, shorter, ties, unscored = map(sum, zip(*outcomes, strict=True))
        shares = right / len(outcomes), shorter / len(outcomes), 1 - shorter / len(outcomes)
        lines.append([name, len(outcomes), *(f"{share:.1%}" for share in shares), ties, unscored])
    return table(["Subset", "Pairs", "Judge", "Shorter wins", "Longer wins", "Ties", "Unscored"], lines)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="llmbar.jsonl, or the folder that holds it")
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N pairs of each subset")
    parser.add_argument("--rubric", metavar="NAME|FILE", help="a rubric of your own")
    parser.add_argument("--variant", choices=VARIANTS, help="a blind block before each prompt")
    parser.add_argument("--cache-dir", metavar="DIR", help="keep replies, so that a stopped run can go on")
    add_model_options(parser)
    args = parser.parse_args(argv)
    try:
        subsets = defaultdict(list)
        for row in read_rows(args.data / "llmbar.jsonl" if args.data.is_dir() else args.data):
            subsets[row["subset"]].append(row)
        if not (rows := [row for subset in subsets.values() for row in subset[: args.limit]]):
            parser.error("there are no pairs to judge")
        model = open_model(args)
        options = {
            "model": model,
            "rubric": args.rubric or RUBRIC,
            "variant": args.variant,
            "cache_dir": args.cache_dir,
        }

        def assess(answer, question):
            return sayso.assess(answer, question=question, **options).aggregate

        print(f"LLMBar, judged by {model.id}\n\n{evaluate(rows, assess, model.concurrency)}")
    except (sayso.SaysoError, OSError) as error:
        sys.exit(f"llmbar: {error}")


if __name__ == "__main__":
    main()
