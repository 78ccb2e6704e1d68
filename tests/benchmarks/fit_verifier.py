"""Refit the local verifier: `python -m tests.benchmarks.fit_verifier --data DIR`.

The model is a logistic regression over sentences, whose weights keep the sign that `_features.SIGNS` gives them. It is
fitted on RAGTruth (ParticleMedia/RAGTruth, MIT), whose annotators marked the unsupported spans. It never sees a
verdict of the gate's.
"""

import argparse
import json
import zlib
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import sayso
from sayso._verifier.features import SIGNS
from sayso._verifier.local import WEIGHTS, LocalVerifier, Weights
from sayso.gate._english.sentences import Splitter
from tests.benchmarks.common import read_rows
from tests.gate.runs import user

FOLDS = 5
PENALTY = 1.0
# The share of clean answers that the default threshold flags. The gate's own alarms come on top.
FALSE_ALARMS = 0.035
# A word can be mild only if it was new beside this many sources, and in this many tasks. That keeps out the words of
# one subject and of one schema.
MILD_SOURCES, MILD_TASKS = 4, 2
# A word's own record is weighed against this many sightings of an ordinary word.
MILD_PRIOR = 4


@dataclass
class Answer:
    """A labelled answer. Each sentence is its comparison, and the parts of its text that were marked."""

    task: str
    source: int
    hallucinated: bool
    sentences: list

    @property
    def fold(self):
        return self.source % FOLDS


def rag_case(row):
    return row["answer"], user(row["question"]) if row["question"] else None, row["sources"]


def read_answer(row):
    draft, messages, sources = rag_case(row)
    spans = [(draft.index(span), draft.index(span) + len(span)) for span in row["unsupported"]]
    splitter, sentences = Splitter(), []
    verifier = LocalVerifier(sayso.Gate().evidence(messages, sources))
    for statement, comparison in filter(None, map(verifier.compare, splitter.feed(draft) + splitter.close())):
        first, last = statement.start, statement.start + len(statement.text)
        marked = " ".join(draft[max(start, first) : min(end, last)] for start, end in spans)
        sentences.append((comparison, marked.strip(" .,")))
    return Answer(row["task"], zlib.crc32("".join(sources).encode()), bool(spans), sentences)


def mild_words(answers):
    """The words that are marked less often than others when they are new, such as "offers", and by how much."""
    sightings = defaultdict(list)
    for answer in answers:
        for comparison, marked in answer.sentences:
            for word in comparison.words:
                if word.is_new:
                    sightings[word.key].append((answer.source, answer.task, word.text in marked))
    common, rare = {}, []
    for key, seen in sorted(sightings.items()):
        sources, tasks, marks = zip(*seen, strict=True)
        if len(set(sources)) < MILD_SOURCES:
            rare += marks
        elif len(set(tasks)) >= MILD_TASKS:
            common[key] = marks
    usual = sum(rare) / len(rare)
    counts = {key: (sum(marks) / usual + MILD_PRIOR) / (len(marks) + MILD_PRIOR) for key, marks in common.items()}
    return {key: round(count, 2) for key, count in counts.items() if count < 0.9}


def fit(answers):
    """Weights with no threshold yet."""
    x, y = [], []
    for fold in {answer.fold for answer in answers}:
        # A sentence is measured with mild words that were learned without it, as a user's will be.
        mild = mild_words([answer for answer in answers if answer.fold != fold])
        for comparison, marked in (pair for answer in answers if answer.fold == fold for pair in answer.sentences):
            features = comparison.features(mild)
            x.append([*(features[name] for name in SIGNS), 1.0])
            y.append(bool(marked))
    x, y, signs = np.array(x), np.array(y), np.array([*SIGNS.values(), 0])

    def loss(weights):
        scores, size = x @ weights, weights * abs(signs)
        value = (np.logaddexp(0, scores) - y * scores).sum() + PENALTY * size @ size / 2
        return value, x.T @ (expit(scores) - y) + PENALTY * size

    bounds = [{1: (0, None), -1: (None, 0), 0: (None, None)}[sign] for sign in signs]
    *weights, bias = minimize(loss, 0.0 * signs, jac=True, bounds=bounds, method="L-BFGS-B").x.round(3).tolist()
    return Weights(bias, 1.0, dict(zip(SIGNS, weights, strict=True)), mild_words(answers))


def fit_without(fold, answers, threshold=1.0):
    return replace(fit([answer for answer in answers if answer.fold != fold]), threshold=threshold)


def held_out_scores(answers):
    """The highest score in each answer, by weights that were fitted without any answer to its sources."""
    fitted = [fit_without(fold, answers) for fold in range(FOLDS)]
    scores = ([fitted[answer.fold].score(comparison) for comparison, _ in answer.sentences] for answer in answers)
    return np.array([max(found, default=0.0) for found in scores])


def main():
    parser = argparse.ArgumentParser(description="Refit the local verifier, and write its weights.")
    parser.add_argument("--data", type=Path, required=True, help="the folder of evaluation data")
    answers = list(map(read_answer, read_rows(parser.parse_args().data / "rag_dev.jsonl")))
    clean = held_out_scores(answers)[[not answer.hallucinated for answer in answers]]
    weights = replace(fit(answers), threshold=round(float(np.quantile(clean, 1 - FALSE_ALARMS)), 2))
    WEIGHTS.write_text(json.dumps(asdict(weights), indent=1) + "\n", encoding="utf-8")
    print(f"Wrote {WEIGHTS.name}.")


if __name__ == "__main__":
    main()
