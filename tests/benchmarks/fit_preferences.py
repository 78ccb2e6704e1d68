"""Refit the classifier of lasting statements: `python -m tests.benchmarks.fit_preferences --data DIR`.

It learns from model-written sentences, and from real requests, which are taken to hold nothing that lasts.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from sayso.memory._wording import classifier
from sayso.memory._wording.statements import SURE, sentences_in
from tests.benchmarks.common import read_rows

WRITTEN = Path(__file__).parents[1] / "memory" / "detection" / "written_statements.txt"
PENALTY, LEAST_COUNT, LEAST_WEIGHT, FOLDS = 1.0, 3, 0.06, 6
REAL_PER_SET = 2_000


def real_turns(data):
    """By set: the turns to fit on, and a third that is kept aside."""
    groups = [row for name in ("gate_dev", "traffic_dev") for row in read_rows(data / f"{name}.jsonl")]
    runs = {
        "office and home": read_rows(data / "wild_pool.jsonl"),
        "customer service": [row["variants"][0] for row in groups if row["domain"] == "service"],
    }
    sets = {
        name: [turn["content"] for row in rows for turn in row["messages"] if turn["role"] == "user"]
        for name, rows in runs.items()
    }
    sets["coding"] = [row["turn"] for row in read_rows(data / "corrections_dev.jsonl") if not row["is_correction"]]
    sets["general"] = [row["context"] for row in read_rows(data / "llmbar.jsonl")]
    sets["search"] = [row["question"] for row in read_rows(data / "rag_dev.jsonl")]
    for name, turns in sets.items():
        found = sorted({turn for turn in turns if isinstance(turn, str) and turn})
        random.Random(0).shuffle(found)
        yield name, found[len(found) // 3 :], found[: len(found) // 3]


def fit(x, y):
    def loss(weights):
        margins = x @ weights
        value = np.sum(np.logaddexp(0, margins) - y * margins) + PENALTY * weights @ weights / 2
        return value, x.T @ (expit(margins) - y) + PENALTY * weights

    return minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B").x


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    lines = [line for line in WRITTEN.read_text(encoding="utf-8").splitlines() if line[:2] in ("s ", "t ", "n ")]
    turns = (turns for _, turns, _ in real_turns(parser.parse_args().data))
    by_set = (dict.fromkeys(one for turn in each for one in sentences_in(turn[:700])) for each in turns)
    fitted = [one for sentences in by_set for one in list(sentences)[:REAL_PER_SET]]
    labels = np.array([line[0] for line in lines] + ["r"] * len(fitted))
    features = [classifier.features_of(text) for text in [*(line[2:] for line in lines), *fitted]]
    counts = Counter(name for found in features for name in found)
    columns = {name: at for at, name in enumerate(sorted(name for name in counts if counts[name] >= LEAST_COUNT))}
    cells = [(row, columns[name]) for row, found in enumerate(features) for name in found if name in columns]
    x = sparse.csr_array((np.ones(len(cells)), tuple(zip(*cells, strict=True))))
    lasts = np.isin(labels, ["s", "t"])

    def both(rows):
        kinds = rows & lasts
        return fit(x[rows], lasts[rows]), fit(x[kinds], labels[kinds] == "s")

    # The written file runs from one group of fields to the next, so a fold holds fields that the others lack.
    folds = np.concatenate([np.arange(len(lines)) * FOLDS // len(lines), np.arange(len(fitted)) % FOLDS])
    scores = np.zeros((2, len(labels)))
    for fold in range(FOLDS):
        scores[:, folds == fold] = [expit(x[folds == fold] @ weights) for weights in both(folds != fold)]
    for name, rows in {"lasting": lasts, "written others": labels == "n", "real": labels == "r"}.items():
        print(f"Cross-validated, {name}: {np.mean(scores[0, rows] >= SURE):.1%} of {rows.sum()} are taken to last")
    print(f"The kind is right for {np.mean((scores[1, lasts] >= 0.5) == (labels[lasts] == 's')):.1%}")
    pairs = np.round(np.transpose(both(np.ones(len(labels), bool))), 2)
    kept = {
        name: pairs[at].tolist() for name, at in columns.items() if not name or abs(pairs[at]).max() >= LEAST_WEIGHT
    }
    path = Path(classifier.__file__).with_name(classifier.WEIGHTS)
    path.write_text(json.dumps(kept, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
