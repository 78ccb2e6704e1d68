"""A rubric as a Runnable, and as a LangSmith evaluator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig

from sayso.errors import InputError, SaysoError
from sayso.review import Draft
from sayso.review.grading import evaluator_options, grade
from sayso.review.steps import arun, run
from sayso.rubric import Assessment
from sayso_langchain._convert import to_source
from sayso_langchain._shapes import Answer, conversation_in, documents_in


class RubricEvaluator(Runnable[Any, Assessment]):
    """Scores an answer on cited evidence.

    As a Runnable it takes text, a message, or a dict such as `{"question", "context", "answer"}` or an agent's
    result, and returns the `Assessment`. It can also be listed in LangSmith's `evaluate(evaluators=[...])`.

    Args:
        model: The judge.
        rubric: A bundled name, a dict, a file or an earlier result.
        key: The name of the overall score in LangSmith. Each dimension is reported as `key.dimension`.
        answer_key: Where the answer is in a dict. By default the usual names are tried.
        **options: Passed to `sayso.assess`.
    """

    def __init__(
        self, *, model: object, rubric: Any = None, key: str = "rubric", answer_key: str | None = None, **options: Any
    ) -> None:
        self._options = evaluator_options(model, rubric, options)
        self._key, self._answer_key = key, answer_key
        self.name = self.__name__ = key

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Assessment:
        return self._call_with_config(self._assess, input, config)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Assessment:
        return await self._acall_with_config(self._assess_async, input, config)

    def __call__(self, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> dict[str, Any]:
        """LangSmith's evaluator protocol. A judge that fails gives a row with no score, and the reason."""
        try:
            result = run(grade(self._draft(outputs, inputs), self._options))
        except SaysoError as error:
            return {"results": [{"key": self._key, "score": None, "comment": str(error)}]}
        overall = {
            "key": self._key,
            "score": result.aggregate,
            "comment": result.feedback().to_prompt(),
            "metadata": result.to_dict(),
        }
        dimensions = [
            {
                "key": f"{self._key}.{score.dim_id}",
                "score": score.score,
                "comment": score.unscored_reason or score.score_rationale,
            }
            for score in result.per_dim_scores
        ]
        return {"results": [overall, *dimensions]}

    def _assess(self, value: Any) -> Assessment:
        return run(grade(self._draft(value), self._options))

    async def _assess_async(self, value: Any) -> Assessment:
        return await arun(grade(self._draft(value), self._options))

    def _draft(self, output: Any, given: Mapping[str, Any] | None = None) -> Draft:
        if not isinstance(output, Mapping):
            return Draft(Answer.locate(output, None, None).text)
        answer = Answer.locate(output, given, self._answer_key)
        if answer.key is None and given is None:
            raise InputError(f"no answer among the keys {list(output)}. Name it with answer_key=.")
        rest = {key: value for key, value in output.items() if key != answer.key or key == "messages"}
        around = {**(given or {}), **(rest if answer.key else {})}
        if answer.key == "messages":
            around["messages"] = around["messages"][:-1]
        messages = conversation_in(around)
        question = next((message.content for message in reversed(messages) if message.role == "user"), "")
        return Draft(answer.text, question, messages, [*map(to_source, documents_in(around))])
