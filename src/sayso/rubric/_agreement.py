"""How far two sets of results agree: Cohen's kappa over their scores."""

from __future__ import annotations

import glob
import math
import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

from sayso._files import read_text
from sayso._jsonl import BadLine, parse_lines
from sayso._options import check_number
from sayso.errors import InputError
from sayso.rubric._definition.parsing import parse_json
from sayso.rubric._definition.rubric import plain_key
from sayso.rubric._definition.scale import TEN, Scale
from sayso.rubric._judging.replies import pick
from sayso.rubric._loading import require_known_version
from sayso.rubric._texts.documents import IN_MEMORY

Weights = Literal["plain", "linear", "quadratic"]

_POWERS = {"plain": 0, "linear": 1, "quadratic": 2}
# hermes-rubric keeps this many digits of a hash.
_HASH_DIGITS = 16
_USE_COMPARE = "To compare two versions of your answers, use `sayso compare`."


@dataclass(frozen=True, eq=False)
class ResultScores:
    """What agreement needs of one result: its scores by dimension name, and what identifies its target.

    Attributes:
        case: For a row of an evaluation, a hash of its question and answer.
        names: Each dimension's name, by its id and by that name.
        scales: What each dimension was marked on, by name.
    """

    name: str
    target_hash: str | None
    target_path: str | None
    by_dimension: Mapping[str, float | None]
    aggregate: float | None = None
    case: str | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    scales: Mapping[str, Scale] = field(default_factory=dict)


def kappa(pairs: Sequence[tuple[int, int]], weights: Weights = "plain") -> float:
    """Cohen's kappa. Two raters who give one and the same score throughout get 1, where the formula gives 0/0."""

    def distance(first: int, second: int) -> int:
        return int(abs(first - second) ** _POWERS[weights]) if first != second else 0

    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    expected = sum(distance(a, b) * firsts[a] * seconds[b] for a in firsts for b in seconds)
    return 1 - len(pairs) * sum(distance(*pair) for pair in pairs) / expected if expected else 1.0


def read_scores(path: str) -> list[ResultScores]:
    """The results in a JSON or JSON-lines file, or in all such files of a folder or a glob."""
    files = [Path(path)]
    if os.path.isdir(path):
        files = sorted(file for file in Path(path).iterdir() if file.suffix.lower() in (".json", ".jsonl"))
    elif not os.path.exists(path):
        files = sorted(map(Path, glob.glob(path, recursive=True))) or files
    found = [scores_of(result, name, file) for file in files for name, result in _results(file)]
    if not found:
        raise InputError(f"{path} holds no result.")
    return found


def agreement_between(first: Sequence[ResultScores], second: Sequence[ResultScores]) -> dict[str, Any]:
    """The agreement of two sets of results, as plain JSON data. Results pair by target, and dimensions by name."""
    paired, lone_first, lone_second = _pair(first, second)
    if not paired:
        raise InputError(f"no target was assessed in both sets. {_USE_COMPARE}")
    report = agreement_report(paired, lone_first, lone_second)
    warnings = []
    if lone_first or lone_second:
        warnings.append(
            f"{len(lone_first):,} of {len(first):,} results in the first set and {len(lone_second):,} of "
            f"{len(second):,} in the second are LEFT OUT: their text differs, or the other set lacks it. "
            f"Kappa says nothing about them. {_USE_COMPARE}"
        )
    if changed := sum(bool(a.target_hash and b.target_hash) and a.target_hash != b.target_hash for a, b in paired):
        warnings.append(f"The text differs in {changed:,} of {len(paired):,} pairs, so kappa is not the judges' alone.")
    return {**report, "warnings": warnings}


def agreement_report(
    paired: Sequence[tuple[ResultScores, ResultScores]],
    lone_first: Sequence[ResultScores],
    lone_second: Sequence[ResultScores],
) -> dict[str, Any]:
    rows: list[dict[str, Any]] = []
    only_first: dict[str, None] = {}
    only_second: dict[str, None] = {}
    unscored = 0
    for one, other in paired:
        others = {plain_key(name): name for name in other.by_dimension}
        for name, score in one.by_dimension.items():
            if (twin := others.pop(plain_key(name), None)) is None:
                only_first[name] = None
            elif score is None or other.by_dimension[twin] is None:
                unscored += 1
            else:
                scores = {"score_run1": score, "score_run2": other.by_dimension[twin]}
                rows.append({"dim_name": name, **scores, "target": one.target_path or one.name})
        only_second |= dict.fromkeys(others.values())
    if not rows:
        raise InputError("the two sets have no scored dimension in common. Assess both with one frozen rubric.")
    pairs = [(math.floor(row["score_run1"] + 0.5), math.floor(row["score_run2"] + 0.5)) for row in rows]
    return {
        "mean_kappa": round(kappa(pairs), 4),
        "linear_kappa": round(kappa(pairs, "linear"), 4),
        "quadratic_kappa": round(kappa(pairs, "quadratic"), 4),
        "exact_agreement": round(sum(one == other for one, other in pairs) / len(pairs), 4),
        "matched_results": len(paired),
        "matched_dims": len(rows),
        "unscored_dims": unscored,
        "unmatched_run1": list(only_first),
        "unmatched_run2": list(only_second),
        "unpaired_results_run1": [result.name for result in lone_first],
        "unpaired_results_run2": [result.name for result in lone_second],
        "per_dimension": rows,
        "categories": 11,
    }


def _pair(
    first: Sequence[ResultScores], second: Sequence[ResultScores]
) -> tuple[list[tuple[ResultScores, ResultScores]], list[ResultScores], list[ResultScores]]:
    """Pairs of results for one target, and those left over on each side. Two single results are a pair."""
    if len(first) == len(second) == 1:
        return [(first[0], second[0])], [], []
    keys: list[Callable[[ResultScores], str | None]] = [
        lambda result: result.target_hash,
        lambda result: result.target_path,
        lambda result: None if result.target_hash or result.target_path else result.name,
    ]
    if all(result.case for result in (*first, *second)):
        # Two rows may give one answer to different questions.
        keys = [lambda result: f"{result.case} {result.name}", lambda result: result.case]
    twins: dict[ResultScores, ResultScores] = {}
    for key in keys:
        taken = set(twins.values())
        waiting: dict[str | None, deque[ResultScores]] = defaultdict(deque)
        for result in second:
            if result not in taken and key(result):
                waiting[key(result)].append(result)
        for result in first:
            if result not in twins and waiting[key(result)]:
                twins[result] = waiting[key(result)].popleft()
    taken = set(twins.values())
    pairs = [(result, twins[result]) for result in first if result in twins]
    return pairs, [result for result in first if result not in twins], [each for each in second if each not in taken]


def _results(file: Path) -> Iterator[tuple[str, object]]:
    text = read_text(file)
    try:
        data = parse_json(text, str(file))
    except InputError:
        if not text.lstrip().partition("\n")[0].rstrip().endswith("}"):
            raise
        data = []
        for number, value in parse_lines(text.encode().split(b"\n"), partial(parse_json, name="it")):
            if isinstance(value, BadLine):
                raise InputError(f"line {number} of {file}: {value}") from None
            data.append(value)
    if isinstance(data, list):
        yield from ((f"result {number}", result) for number, result in enumerate(data, 1))
    else:
        yield file.name, data


def scores_of(result: Any, name: str, file: str | Path) -> ResultScores:
    where = str(file) if name == Path(file).name else f"{name} of {file}"
    require_known_version(result, where)
    entries = pick(result, "per_dim_scores") if isinstance(result, Mapping) else None
    if not isinstance(entries, list) or not all(isinstance(entry, Mapping) for entry in entries):
        raise InputError(
            f"{where} is not a result: it has no list of per_dim_scores. Give a file of labels as --labels."
        )
    scores: dict[str, float | None] = {}
    names: dict[str, str] = {}
    scales: dict[str, Scale] = {}
    stated = _stated_scales(result)
    for entry in entries:
        dimension, score = pick(entry, "dim_name", "dim_id"), pick(entry, "score")
        if not isinstance(dimension, str):
            raise InputError(f"{where} has a score without a dim_name.")
        if score is not None:
            check_number(f"{where}: the score of {dimension!r}", score, 0, 10)
        key = str(pick(entry, "dim_id") or dimension)
        dimension = f"{dimension} ({key})" if dimension in scores else dimension
        scores[dimension], scales[dimension] = score, stated.get(key, TEN)
        names[key] = names[dimension] = dimension
    digits, path = _receipt_input(result, "target_hash_sha256"), _receipt_input(result, "target_path")
    aggregate = pick(result, "aggregate")
    aggregate = aggregate if isinstance(aggregate, int | float) and None not in scores.values() else None
    path = None if path == IN_MEMORY else path
    return ResultScores(name, digits and digits[:_HASH_DIGITS], path, scores, aggregate, names=names, scales=scales)


def _stated_scales(result: Mapping[str, Any]) -> dict[str, Scale]:
    """Each dimension's scale by id. Another tool's result may have no rubric that can be read."""
    try:
        return {each["id"]: Scale(**each["scale"]) for each in result["rubric"]["dimensions"] if "scale" in each}
    except (LookupError, TypeError, ValueError):
        return {}


def _receipt_input(value: object, key: str) -> str | None:
    for step in ("receipt", "inputs", key):
        value = pick(value, step) if isinstance(value, Mapping) else None
    return value if isinstance(value, str) else None
