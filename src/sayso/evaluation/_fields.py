"""What ragas, deepeval, LangSmith and the frameworks call the parts of an example, and the shapes that they take."""

from __future__ import annotations

from collections.abc import Mapping

from sayso._structured import labelled_text
from sayso.messages import Source, to_json

NAMES = {
    "id": ("example_id", "id", "row_id", "sample_id", "question_id", "query_id", "case_id", "test_id", "qid", "uuid"),
    "question": ("question", "user_input", "query", "input", "prompt", "user_query", "user_question", "request"),
    "answer": (
        *("answer", "response", "actual_output", "output", "prediction", "generated_answer", "completion", "result"),
        *("model_answer", "model_output", "model_response", "predicted_answer", "generation"),
    ),
    "sources": (
        *("retrieved_contexts", "retrieval_context", "contexts", "context", "sources", "documents", "docs"),
        *("source_documents", "retrieved_context", "retrieved_documents", "retrieved_docs", "passages"),
    ),
    "reference": (
        *("reference", "ground_truth", "expected_output", "reference_answer", "ground_truths", "expected_answer"),
        *("expected", "expected_response", "reference_output", "gold_answer", "correct_answer", "ground_truth_answer"),
    ),
    "messages": ("messages", "conversation", "chat_history", "history", "trajectory"),
    "tools_called": ("tools_called",),
}
"""Each field's usual names, the most likely first."""


def passages(value: object) -> list[Source]:
    """The sources in a text, a framework's document or its dict, or a list of those. Other data is shown as JSON."""
    if isinstance(value, list | tuple):
        return [source for part in value for source in passages(part)]
    if isinstance(value, Source):
        return [value]
    if value is None or isinstance(value, str):
        return [Source(value)] if value and value.strip() else []
    for key in ("page_content", "text", "content"):
        if isinstance(text := value.get(key) if isinstance(value, Mapping) else getattr(value, key, None), str):
            return passages(text)
    return [Source(to_json(value))]


def reference_text(value: object) -> str:
    """A reference answer as text. A list of texts is its parts."""
    if isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
        return "\n\n".join(value)
    return "" if value is None else labelled_text(value)
