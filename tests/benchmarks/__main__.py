"""Run the benchmarks and print their tables: `python -m tests.benchmarks [NAME...] --data DIR [--write]`.

A benchmark is a module `bench_NAME.py` whose `run(data)` returns Markdown tables by title. With `--write`, each
table replaces the text between `<!-- table: TITLE -->` and `<!-- end -->` in the docs.
"""

import argparse
import re
import signal
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"


def write(title, table):
    block = re.compile(rf"(<!-- table: {re.escape(title)} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in DOCS.rglob("*.md"):
        text, found = block.subn(lambda match: f"{match[1]}{table}\n{match[2]}", page.read_text(encoding="utf-8"))
        if found:
            page.write_text(text, encoding="utf-8")
            return
    print(f"No page has a place for the table {title!r}.", file=sys.stderr)


def main():
    known = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description="Run the benchmarks and print their tables.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(known)} (default: all)")
    parser.add_argument("--data", type=Path, required=True, help="the folder of evaluation data")
    parser.add_argument("--write", action="store_true", help="put the tables into the docs")
    parser.add_argument("--model", help="for verifier: measure its model tier too, with this model")
    parser.add_argument("--sample", type=int, metavar="N", help="for verifier: N answers of each set and label")
    args = parser.parse_args()
    options = {name: value for name in ("model", "sample") if (value := getattr(args, name)) is not None}
    if options and args.names != ["verifier"]:
        parser.error("--model and --sample go with the benchmark verifier alone")
    if unknown := set(args.names) - set(known):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}")
    if not args.data.is_dir():
        parser.error(f"{args.data} is not a folder")
    # An exit, unlike the default action, lets a benchmark stop the servers that it started.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    for name in args.names or known:
        benchmark = import_module(f"tests.benchmarks.bench_{name}")
        for title, table in benchmark.run(args.data.resolve(), **options).items():
            print(f"\n## {title}\n\n{table}", flush=True)
            if args.write:
                write(title, table)


if __name__ == "__main__":
    main()
