"""Score a batch of answers against a rubric, on cited evidence."""

from _models import judge
from sayso_langchain import RubricEvaluator

RUBRIC = {
    "rubric_intent": "Judge an answer to a customer.",
    "dimensions": [{"id": "grounded", "name": "Grounded", "description": "It states only what the sources say."}],
}
case = {"question": "What is the restocking fee?", "context": "The restocking fee is $12."}
answers = ["The fee is $12.", "It is probably free."]

results = RubricEvaluator(model=judge(), rubric=RUBRIC).batch([{**case, "answer": answer} for answer in answers])

for answer, result in zip(answers, results, strict=True):
    quotes = [citation.quote for evidence in result.evidence_citations for citation in evidence.citations]
    print(f"{answer} Score: {result.aggregate}. Cited: {quotes}")
