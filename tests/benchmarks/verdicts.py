"""Record the gate's verdicts on the evaluation data, or list those that differ from a record.

python -m tests.benchmarks.verdicts record before.json --data DIR
python -m tests.benchmarks.verdicts compare before.json --data DIR
"""

import argparse
import json
from pathlib import Path

import sayso
from tests.benchmarks.common import read_rows
from tests.gate.runs import user


def inputs(data):
    """Each check as its name, its arguments and its tools."""
    for name in ("wild_dev", "wild_pool", "cases_dev"):
        for row in read_rows(data / f"{name}.jsonl"):
            yield f"{name} {row['id']}", (row["draft"], row["messages"], row.get("sources")), row.get("tools")
    for name in ("gate_dev", "traffic_dev"):
        for row in read_rows(data / f"{name}.jsonl"):
            yield f"{name} {row['id']} wording", (row["draft"],), None
            for variant in row["variants"]:
                draft = variant.get("draft") or row["draft"]
                yield f"{name} {row['id']} {variant['kind']}", (draft, variant["messages"]), None
    for row in read_rows(data / "rag_dev.jsonl"):
        yield f"rag_dev {row['id']}", (row["answer"], user(row["question"] or ""), row["sources"]), None


def verdicts(data):
    return {
        name: sorted(
            [claim.rule_id, claim.start, claim.support, claim.text, claim.why]
            for claim in sayso.check(*arguments, tools=tools).claims
        )
        for name, arguments, tools in inputs(data)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["record", "compare"])
    parser.add_argument("record", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    now = verdicts(options.data)
    if options.job == "record":
        options.record.write_text(json.dumps(now), encoding="utf-8")
        return
    before = json.loads(options.record.read_text(encoding="utf-8"))
    changed = [name for name in now if now[name] != before[name]]
    for name in changed:
        print(name)
        for sign, side, other in (("-", before, now), ("+", now, before)):
            print(*(f"  {sign} {claim}\n" for claim in side[name] if claim not in other[name]), sep="", end="")
    print(f"{len(changed)} of {len(now)} verdicts differ")


if __name__ == "__main__":
    main()
