"""How often a very small real model yields a valid result. This measures wiring and parsing, never judging."""

import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import ollama

import sayso
from sayso.models._ollama import OllamaModel
from tests.benchmarks import hermes
from tests.benchmarks.common import read_rows, table
from tests.support.ollama import OllamaServer

AT_ONCE = 4
RUBRIC = {
    "rubric_intent": "Judge a short answer.",
    "dimensions": [
        {"id": id, "name": id.title(), "description": description, "evidence_instructions": "Cite the sentences."}
        for id, description in [
            ("clarity", "It is easy to follow."),
            ("detail", "It gives concrete facts."),
            ("focus", "It keeps to one subject."),
        ]
    ],
}


def with_sayso(server, target):
    """Whether every dimension was scored, and whether every one has an accepted citation."""
    result = sayso.assess(target, rubric=RUBRIC, model=OllamaModel(server.chat_model, host=server.host, timeout=600))
    valid = None not in result.scores.values() and result.coverage.status == "complete"
    return valid, valid and all(evidence.evidence_found for evidence in result.evidence_citations)


def with_hermes(server, target):
    client = ollama.Client(server.host, timeout=3600, trust_env=False)

    def call(prompt, max_tokens):
        # The request of its own Ollama backend, whose address is fixed. Only the seed is added.
        reply = client.generate(server.chat_model, prompt, options={"num_predict": max_tokens, "seed": 1}).response
        if "}" not in reply:
            # It would go on, and put a default in this reply's place. The result is invalid either way.
            raise ValueError("the reply holds no JSON")
        return reply.strip()

    try:
        result = hermes.assess(target, rubric=RUBRIC, call=call)
    except hermes.hermes_rubric.AssessmentError as error:
        # A fault of the server is not the tool's.
        if isinstance(error.__cause__, ollama.ResponseError | ConnectionError | httpx.HTTPError):
            raise
        return False, False
    notes = [entry.get("evidence_summary") for entry in result["evidence_citations"]]
    notes += [entry.get("score_rationale") for entry in result["per_dim_scores"]]
    valid = not any("parse error" in str(note) for note in notes)
    return valid, valid and all(entry.get("citations") for entry in result["evidence_citations"])


def run(data, count=20):
    answers = (row["target_a"] for row in read_rows(data / "llmbar.jsonl") if row["subset"] == "natural")
    targets = [answer for answer in answers if 150 <= len(answer) <= 400][:count]
    rows = []
    with OllamaServer({"OLLAMA_NUM_PARALLEL": str(AT_ONCE)}) as server, ThreadPoolExecutor(AT_ONCE) as pool:
        for name, tool in (("sayso", with_sayso), (hermes.NAME, with_hermes)):
            outcomes = []
            for done in as_completed([pool.submit(tool, server, target) for target in targets]):
                outcomes.append(done.result())
                print(f"{name}, {len(outcomes)} of {len(targets)}: {outcomes[-1]}", file=sys.stderr, flush=True)
            rows.append([name, *(f"{sum(column)} of {len(targets)}" for column in zip(*outcomes, strict=True))])
    return {"Rubric on a 135M model": table(["Tool", "Valid results", "Valid, with every dimension cited"], rows)}
