"""Score a batch of answers against a rubric, on cited evidence, and gate them too."""

import asyncio

from _models import judge
from llama_index.core.evaluation import BatchEvalRunner
from sayso_llamaindex import GateEvaluator, RubricEvaluator

RUBRIC = {
    "rubric_intent": "Judge an answer to a customer.",
    "dimensions": [{"id": "grounded", "name": "Grounded", "description": "It states only what the sources say."}],
}
answers = ["The fee is $12.", "It is probably $25."]

runner = BatchEvalRunner({"rubric": RubricEvaluator(model=judge(), rubric=RUBRIC), "gate": GateEvaluator()})
results = asyncio.run(
    runner.aevaluate_response_strs(
        queries=["What is the restocking fee?"] * 2,
        response_strs=answers,
        contexts_list=[["The restocking fee is $12."]] * 2,
    )
)

for answer, rubric, gate in zip(answers, results["rubric"], results["gate"], strict=True):
    print(f"{answer} Score: {rubric.score}. Passes the gate: {gate.passing}")
