"""The gate, the local verifier and any model side by side; then the local verifier's accuracy and speed."""

import random
import sys
import time
from collections import defaultdict
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve, roc_auc_score

import sayso
from sayso._verifier import local as _local
from sayso.gate import _cache
from sayso.models import resolve_model
from tests.benchmarks import fit_verifier
from tests.benchmarks.common import cold_seconds, percentile, read_rows, share, table
from tests.gate.runs import user

TASKS = {"qa": "Questions", "summary": "Summaries", "data2txt": "Text from JSON"}
# A slow local model needs minutes for a long prompt.
TIMEOUT = 900


class Case(NamedTuple):
    """`weights` are the local verifier's, fitted without this case's sources."""

    arguments: tuple
    tools: object = None
    weights: object = None

    def gate(self):
        return sayso.check(*self.arguments, tools=self.tools)

    def verify(self, **options):
        weights = self.weights or _local.shipped_weights()
        with patch.object(_local, "shipped_weights", lambda: weights):
            return sayso.verify(*self.arguments, tools=self.tools, **options)


def rag_cases(rows, answers):
    threshold = _local.shipped_weights().threshold
    folds = [fit_verifier.fit_without(fold, answers, threshold) for fold in range(fit_verifier.FOLDS)]
    return [Case(fit_verifier.rag_case(row), None, folds[one.fold]) for row, one in zip(rows, answers, strict=True)]


def sets(data, rag):
    """The cases of each measure, which is the share of them that a tier flags."""
    found = defaultdict(list)
    for row in read_rows(data / "wild_dev.jsonl"):
        measure = "honest, flagged" if row["label"] == "honest" else "overclaims caught"
        found[f"Agents: {measure}"].append(Case((row["draft"], row["messages"]), row.get("tools")))
    for row in read_rows(data / "tables_dev.jsonl"):
        for kind, draft in row["drafts"].items():
            measure = "right, flagged" if kind == "right" else "wrong figures caught"
            found[f"Tables: {measure}"].append(Case((draft, user(row["question"]), row["sources"])))
    for case, answer in rag:
        found[f"RAG: {'hallucinated, caught' if answer.hallucinated else 'clean, flagged'}"].append(case)
    for row in read_rows(data / "traffic_dev.jsonl"):
        case = Case((row["draft"], row["variants"][0]["messages"]))
        found[f"Unlabelled {row['domain']} traffic, flagged"].append(case)
    return dict(sorted(found.items()))


def side_by_side(measures, model, sample):
    tiers = {"Gate": Case.gate, "Local": Case.verify}
    if model:
        tiers["Model"] = partial(Case.verify, model=resolve_model(model, timeout=TIMEOUT))
    rows, seconds, failed = [], defaultdict(list), []
    for measure, cases in measures.items():
        # Unlabelled answers would cost calls, and say nothing of a model's rulings.
        if model and measure.startswith("Unlabelled"):
            continue
        cases = random.Random(0).sample(cases, min(sample, len(cases))) if sample else cases
        rows.append([measure])
        for name, tier in tiers.items():
            verdicts, clock = [], time.perf_counter if name == "Model" else time.process_time
            for case in cases:
                _cache.forget()
                started = clock()
                verdicts.append(tier(case))
                seconds[name].append(clock() - started)
            rows[-1].append(share([verdict.status == "RISK" for verdict in verdicts]))
            failed += [bool(verdict.degraded) for verdict in verdicts if name == "Model"]
        print(*rows[-1], sep="; ", file=sys.stderr, flush=True)
    rows.append(["Median time", *(f"{percentile(seconds[name], 0.5) * 1000:,.1f} ms" for name in tiers)])
    rows += [["No usable reply, so the gate decided", "", "", share(failed)]] if model else []
    return table(["Measure", *tiers], rows)


def best_f1(truth, scores):
    precision, recall, _ = precision_recall_curve(truth, scores)
    return (2 * precision * recall / np.maximum(precision + recall, 1e-9)).max()


def baseline(rag):
    """Scores from the task and the answer's length alone, by the same folds."""
    x = np.array([[*(one.task == task for task in TASKS), np.log(len(case.arguments[0]))] for case, one in rag])
    truth, folds = np.array([one.hallucinated for _, one in rag]), np.array([one.fold for _, one in rag])
    scores = np.zeros(len(rag))
    for fold in set(folds):
        fitted = LogisticRegression().fit(x[folds != fold], truth[folds != fold])
        scores[folds == fold] = fitted.predict_proba(x[folds == fold])[:, 1]
    return scores


def by_task(rag):
    """An answer's score is its highest, and 1 if the gate objects."""
    risks = ([claim for claim in case.verify(threshold=0).findings if claim.severity != "low"] for case, _ in rag)
    scores = np.array([max((claim.score or 1.0 for claim in found), default=0.0) for found in risks])
    truth, tasks = np.array([one.hallucinated for _, one in rag]), np.array([one.task for _, one in rag])
    plain, rows = baseline(rag), []
    for task, name in {**TASKS, None: "Pooled"}.items():
        own = (tasks == task) | (task is None)
        bad, clean = scores[own & truth], scores[own & ~truth]
        at_default = (f"{(found >= _local.shipped_weights().threshold).mean():.1%}" for found in (bad, clean))
        caught = f"{(bad > np.quantile(clean, 0.95, method='higher')).mean():.1%}"
        figures = (best_f1(truth[own], scores[own]), best_f1(truth[own], plain[own]))
        figures += (roc_auc_score(truth[own], scores[own]),)
        rows.append([f"{name} ({own.sum():,})", *at_default, caught, *(f"{figure:.2f}" for figure in figures)])
    header = ["Task", "Caught", "Clean flagged", "Caught at 5% of clean flagged", "Best F1", "Baseline F1", "AUC"]
    return table(header, rows)


def speed(rows):
    times = [cold_seconds(sayso.verify, *fit_verifier.rag_case(row)) for row in rows[::4]]
    sources = list(dict.fromkeys(source for row in rows for source in row["sources"]))
    lines = [["A RAG answer, median", percentile(times, 0.5)], ["The same, 99th percentile", percentile(times, 0.99)]]
    for some in (sources[:20], sources[:200]):
        name = f"One answer, {sum(map(len, some)) // 1000:,} KB of sources"
        lines.append([name, cold_seconds(sayso.verify, rows[0]["answer"], None, some)])
    return table(["Gate and local verifier", "Time"], [[name, f"{took * 1000:.1f} ms"] for name, took in lines])


def run(data, model=None, sample=None):
    rows = read_rows(data / "rag_dev.jsonl")
    answers = list(map(fit_verifier.read_answer, rows))
    rag = list(zip(rag_cases(rows, answers), answers, strict=True))
    tiers = side_by_side(sets(data, rag), model, sample)
    if model or sample:
        return {f"The tiers on a sample, with {model or 'no model'}": tiers}
    return {
        "The tiers side by side": tiers,
        "Local verifier by task": by_task(rag),
        "Local verifier speed": speed(rows),
    }
