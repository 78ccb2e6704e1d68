"""Refit the correction detector: `python -m tests.benchmarks.fit_detector --data DIR`.

The model is a logistic regression whose weights keep the sign that `features.SIGNS` gives them.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from sayso.memory import detect
from sayso.memory.features import SIGNS, features_of, is_about_the_assistant
from tests.benchmarks.common import read_rows

WRITTEN = Path(__file__).parents[1] / "memory" / "detection" / "written_turns.txt"
NAMES = sorted(SIGNS)
# Weights are drawn towards this size and not towards zero, so that a cue too rare for the data still counts.
PRIOR, PENALTY = 0.7, 1.0
# Above the promised 0.85, since an estimate from a few dozen turns is loose.
ACTIVE_PRECISION = 0.9
CUTS = np.linspace(0.15, 0.85, 15)


@dataclass
class Turns:
    x: np.ndarray
    y: np.ndarray
    developer: np.ndarray
    may_be_active: np.ndarray

    def __getitem__(self, rows):
        return Turns(self.x[rows], self.y[rows], self.developer[rows], self.may_be_active[rows])


def turns(features, labels, developers):
    x = np.array([[found.get(name, 0.0) for name in NAMES] + [1.0] for found in features])
    return Turns(
        x, np.array(labels, dtype=bool), np.array(developers), np.array([*map(is_about_the_assistant, features)])
    )


def arguments(row):
    return row["turn"], row["assistant"], row["after_interrupt"], row["channel"] == "tool_rejection"


def real_turns(rows):
    features = [features_of(*arguments(row)) for row in rows]
    return turns(features, [row["is_correction"] for row in rows], [row["user_key"] for row in rows])


def written_turns():
    lines = [line for line in WRITTEN.read_text(encoding="utf-8").splitlines() if line[:1] in ("+", "-")]
    parts = [line[2:].rpartition(" >> ") for line in lines]
    return turns(
        [features_of(text, reply) for reply, _, text in parts], [line[0] == "+" for line in lines], [""] * len(lines)
    )


def fit(real, written):
    """The weights, with the bias last."""
    x, y = np.vstack([real.x, written.x]), np.concatenate([real.y, written.y])
    signs = np.array([SIGNS[name] for name in NAMES] + [0])

    def loss(weights):
        scores, drift = x @ weights, (weights - PRIOR * signs) * abs(signs)
        value = (np.logaddexp(0, scores) - y * scores).sum() + PENALTY * drift @ drift / 2
        return value, x.T @ (expit(scores) - y) + PENALTY * drift

    bounds = [{1: (0, None), -1: (None, 0), 0: (None, None)}[sign] for sign in signs]
    return minimize(loss, PRIOR * signs, jac=True, bounds=bounds, method="L-BFGS-B").x


def held_out_scores(real, written):
    """Each turn's probability under a model that saw no turn of its developer's."""
    scores = np.zeros(len(real.y))
    for developer in set(real.developer):
        own = real.developer == developer
        scores[own] = expit(real.x[own] @ fit(real[~own], written))
    return scores


def measures(found, truth):
    """Precision, recall and F1."""
    hits = (found & truth).sum()
    return hits / max(found.sum(), 1), hits / max(truth.sum(), 1), 2 * hits / max(found.sum() + truth.sum(), 1)


def thresholds(real, written):
    """The probabilities at which a turn is a correction, and at which it is active, chosen on held-out scores."""
    scores = held_out_scores(real, written)
    f1 = [measures(scores >= cut, real.y)[2] for cut in CUTS]
    # Averaging with the neighbours picks the middle of a plateau and not a lucky spike.
    detected = CUTS[np.argmax(np.convolve(f1, np.ones(5), "same"))]
    higher = CUTS[detected < CUTS]
    precise = (cut for cut in higher if measures((scores >= cut) & real.may_be_active, real.y)[0] >= ACTIVE_PRECISION)
    return detected, next(precise, CUTS[-1])


def held_out_decisions(real, written):
    """For each turn, whether it is detected and whether it is active. Its developer had no part in either choice."""
    detected, active = np.zeros((2, len(real.y)), dtype=bool)
    for developer in set(real.developer):
        own = real.developer == developer
        scores = expit(real.x[own] @ fit(real[~own], written))
        low, high = thresholds(real[~own], written)
        detected[own], active[own] = scores >= low, (scores >= high) & real.may_be_active[own]
    return detected, active


def main():
    parser = argparse.ArgumentParser(description="Refit the correction detector, and write its weights.")
    parser.add_argument("--data", type=Path, required=True, help="the folder of evaluation data")
    real, written = real_turns(read_rows(parser.parse_args().data / "corrections_dev.jsonl")), written_turns()
    *weights, bias = fit(real, written).round(3).tolist()
    detected, active = logit(thresholds(real, written)).round(3).tolist()
    model = {
        "bias": bias,
        "detected_at": detected,
        "active_at": active,
        "weights": dict(zip(NAMES, weights, strict=True)),
    }
    detect.WEIGHTS.write_text(json.dumps(model, indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {detect.WEIGHTS.name}: detected at {expit(detected):.2f}, active at {expit(active):.2f}.")


if __name__ == "__main__":
    main()
