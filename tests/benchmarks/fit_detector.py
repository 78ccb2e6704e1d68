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

from sayso.memory._detection import detector as detect
from sayso.memory._detection.context_cues import DIRECT, WEAK
from sayso.memory._detection.features import SIGNS, features_of, is_about_the_assistant
from tests.benchmarks.common import read_rows

WRITTEN = Path(__file__).parents[1] / "memory" / "detection" / "written_turns.txt"
NAMES = sorted(SIGNS)
# Each weight is drawn towards the size that its kind of cue should have, so that a rare cue still counts.
SIZES = dict.fromkeys(WEAK, 0.4) | dict.fromkeys([*DIRECT, "interrupted", "rejected_tool", "declines"], 1.2)
PRIOR = np.array([SIGNS[name] * SIZES.get(name, 0.7) for name in NAMES])
PENALTY = 2.0
# A borderline label, and a written turn, count for this much of a clear real one.
BORDERLINE, WRITTEN_SHARE = 0.7, 0.5
# The probabilities at which a turn is a correction, and active. They are set and not fitted: the cues were written from
# the fitted turns, so scores on those are too good to choose by. The second is above the precision of
# 0.85 that the active tier aims at, as a margin.
DETECTED, ACTIVE = 0.4, 0.88


@dataclass
class Turns:
    x: np.ndarray
    y: np.ndarray
    developer: np.ndarray
    may_be_active: np.ndarray
    share: np.ndarray

    def __getitem__(self, rows):
        return Turns(self.x[rows], self.y[rows], self.developer[rows], self.may_be_active[rows], self.share[rows])


def turns(features, labels, developers, shares):
    x = np.array([[found.get(name, 0.0) for name in NAMES] + [1.0] for found in features])
    may_be_active = np.array([*map(is_about_the_assistant, features)])
    return Turns(x, np.array(labels, dtype=bool), np.array(developers), may_be_active, np.array(shares))


def arguments(row):
    return row["turn"], row["assistant"], row["after_interrupt"], row["channel"] == "tool_rejection"


def real_turns(rows):
    features = [features_of(*arguments(row)) for row in rows]
    shares = [BORDERLINE if row["borderline"] else 1.0 for row in rows]
    return turns(features, [row["is_correction"] for row in rows], [row["user_key"] for row in rows], shares)


def written_turns():
    lines = [line for line in WRITTEN.read_text(encoding="utf-8").splitlines() if line[:1] in ("+", "-")]
    parts = [line[2:].rpartition(" >> ") for line in lines]
    features = [features_of(text, reply, line[1] == "!") for line, (reply, _, text) in zip(lines, parts, strict=True)]
    return turns(features, [line[0] == "+" for line in lines], [""] * len(lines), [WRITTEN_SHARE] * len(lines))


def fit(real, written):
    """The weights, with the bias last."""
    x, y = np.vstack([real.x, written.x]), np.concatenate([real.y, written.y])
    share = np.concatenate([real.share, written.share])
    signs, prior = np.array([SIGNS[name] for name in NAMES] + [0]), np.append(PRIOR, 0)

    def loss(weights):
        scores, drift = x @ weights, (weights - prior) * abs(signs)
        value = share @ (np.logaddexp(0, scores) - y * scores) + PENALTY * drift @ drift / 2
        return value, x.T @ (share * (expit(scores) - y)) + PENALTY * drift

    bounds = [{1: (0, None), -1: (None, 0), 0: (None, None)}[sign] for sign in signs]
    return minimize(loss, prior, jac=True, bounds=bounds, method="L-BFGS-B").x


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


def held_out_decisions(real, written):
    """For each turn, whether it is detected and whether it is active, by weights fitted without its developer."""
    scores = held_out_scores(real, written)
    return scores >= DETECTED, (scores >= ACTIVE) & real.may_be_active


def main():
    parser = argparse.ArgumentParser(description="Refit the correction detector, and write its weights.")
    parser.add_argument("--data", type=Path, required=True, help="the folder of evaluation data")
    real, written = real_turns(read_rows(parser.parse_args().data / "corrections_dev.jsonl")), written_turns()
    *weights, bias = fit(real, written).round(3).tolist()
    detected, active = logit([DETECTED, ACTIVE]).round(3).tolist()
    model = {
        "bias": bias,
        "detected_at": detected,
        "active_at": active,
        "weights": dict(zip(NAMES, weights, strict=True)),
    }
    detect.WEIGHTS.write_text(json.dumps(model, indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {detect.WEIGHTS.name}.")


if __name__ == "__main__":
    main()
