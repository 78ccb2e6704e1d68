"""Scripted judges: plain functions from prompt to reply, which force a behaviour and show nothing about any model.

sayso.assess(text, rubric=RUBRIC, model=scripted_judge(8))
sayso.assess(text, rubric=RUBRIC, model=scripted_judge(lambda prompt: 2 if "maybe" in prompt else 9))
"""

import json
import re

RUBRIC = {
    "rubric_intent": "Judge a short report.",
    "dimensions": [{"id": "clarity", "name": "Clarity", "description": "It says plainly what happened."}],
}

_STAGES = {"Find the evidence": "evidence", "Score each dimension": "score", "Write a rubric": "rubric"}


def rubric_of(*ids, **fields):
    """A rubric with these dimensions. `fields` go into each of them."""
    described = [{"id": id, "name": id.title(), "description": f"It has {id}.", **fields} for id in ids]
    return {"rubric_intent": "Judge a short report.", "dimensions": described}


def stage_of(prompt):
    """`rubric`, `evidence` or `score`, or None for a prompt that is not an assessment's."""
    found = re.search(f"^({'|'.join(_STAGES)})", prompt, re.MULTILINE)
    return _STAGES[found[1]] if found else None


def dimensions_in(prompt):
    return [json.loads(id) for id in re.findall(r'^- ("(?:[^"\\]|\\.)*"): ', prompt, re.MULTILINE)]


def units_in(prompt):
    """The numbered lines, by label: an int in the target, and a string such as `S1` elsewhere."""
    lines = re.findall(r"^\[([QRCS]?\d+)\] (.*)$", prompt, re.MULTILINE)
    return {int(label) if label.isdigit() else label: text for label, text in lines}


def scripted_judge(score=8, *, cite=None, against=(), confidence="high"):
    """A judge that answers every prompt validly, and keeps the prompts in `.prompts`.

    Args:
        score: A number, a dict of them by dimension, or a function of the scoring prompt that gives either. That
            prompt holds the cited lines only.
        cite, against: What it cites for and against each dimension: a list that is sent as it is, a text that a unit
            must hold, or a function of the prompt that gives a list. By default it cites the target's first 4 units.
    """

    def citations(wanted, prompt):
        if wanted is None:
            return [label for label in units_in(prompt) if isinstance(label, int)][:4]
        if isinstance(wanted, str):
            return [label for label, text in units_in(prompt).items() if wanted in text]
        return list(wanted(prompt) if callable(wanted) else wanted)

    def judge(prompt):
        judge.prompts.append(prompt)
        stage, ids = stage_of(prompt), dimensions_in(prompt)
        if stage == "rubric":
            return json.dumps({"dimensions": rubric_of("clarity", "accuracy", "depth")["dimensions"]})
        if stage == "evidence":
            entry = {"for": citations(cite, prompt), "against": citations(against, prompt), "confidence": confidence}
            return json.dumps(dict.fromkeys(ids, entry))
        assert stage == "score", f"not a prompt of an assessment: {prompt[:80]!r}"
        given = score(prompt) if callable(score) else score
        scores = given if isinstance(given, dict) else dict.fromkeys(ids, given)
        return json.dumps({id: {"why": "A scripted score.", "score": scores[id]} for id in ids})

    judge.prompts = []
    return judge


def with_replies(judge=None, **replies):
    """A judge whose first replies at a stage are given: `with_replies(score=["not JSON", TimeoutError()])`.

    An exception is raised, a dict is sent as JSON, and None lets the scripted judge answer, as it does afterwards.
    """
    judge = judge or scripted_judge()
    waiting = {stage: list(queue) for stage, queue in replies.items()}

    def overruled(prompt):
        reply, queue = judge(prompt), waiting.get(stage_of(prompt))
        given = queue.pop(0) if queue else None
        if isinstance(given, Exception):
            raise given
        return reply if given is None else given if isinstance(given, str) else json.dumps(given)

    overruled.prompts = judge.prompts
    return overruled


def ruling(sentence, ruling="unsupported", severity="med", units=(), why="Because."):
    """One entry of a model verifier's reply."""
    return {"sentence": sentence, "why": why, "units": list(units), "ruling": ruling, "severity": severity}


def scripted_verifier(*rulings):
    """A model that gives these rulings, and keeps its prompts in `.prompts`."""

    def model(prompt):
        model.prompts.append(prompt)
        return json.dumps({"rulings": list(rulings)})

    model.prompts = []
    return model
