"""A rubric as a Runnable, and as a LangSmith evaluator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

from langchain_core.runnables import Runnable, RunnableConfig

from sayso._options import show_keywords
from sayso._procedure import Procedure, arun, run
from sayso.errors import SaysoError
from sayso.models import ModelLike
from sayso.review._adapter import grade, grading_options, logger
from sayso.rubric import Assessment, RubricLike
from sayso.rubric._options import AssessSettings, EvaluatorOptions
from sayso_langchain._example import read_example


class RubricEvaluator(Runnable[Any, Assessment]):
    """Scores an answer on cited evidence.

    As a Runnable it takes text, a message, or a dict such as `{"question", "context", "answer"}` or an agent's
    result, and returns the `Assessment`. It can also be listed in LangSmith's `evaluate(evaluators=[...])`.

    Args:
        model: The judge.
        rubric: A bundled name, a dict, a file or an earlier result.
        key: The name of the overall score in LangSmith. Each dimension is reported as `key.dimension`.
        answer_key: Where the answer is in a dict. By default the usual names are tried.
        **options: Passed to `sayso.assess`, which describes them.

    Example:
        evaluator = RubricEvaluator(model=judge, rubric="rag-answer")
        result = evaluator.invoke({"question": "What is the toll?", "context": "It is $9.", "answer": "$9."})
    """

    @show_keywords(EvaluatorOptions, vars(AssessSettings))
    def __init__(
        self,
        *,
        model: ModelLike,
        rubric: RubricLike | None = None,
        key: str = "rubric",
        answer_key: str | None = None,
        **options: Unpack[EvaluatorOptions],
    ) -> None:
        self._options = grading_options(model, rubric, options)
        self._key, self._answer_key = key, answer_key
        self._reported: set[str] = set()
        self.name = self.__name__ = key

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Assessment:
        return self._call_with_config(self._assess, input, config)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Assessment:
        return await self._acall_with_config(self._assess_async, input, config)

    def __call__(
        self, inputs: Mapping[str, Any], outputs: Mapping[str, Any], reference_outputs: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """LangSmith's evaluator protocol. A judge that fails gives a row with no score, and the reason."""
        try:
            result = run(self._grade(outputs, inputs, reference_outputs))
        except SaysoError as error:
            return {"results": [{"key": self._key, "score": None, "comment": str(error)}]}
        detail = result.to_dict()
        # LangSmith uploads `evaluator_info` and the comment. `metadata` stays on this machine.
        overall = {
            "key": self._key,
            "score": result.aggregate,
            "comment": result.feedback().to_prompt(),
            "metadata": detail,
            "evaluator_info": {"coverage": detail["coverage"], "judge": result.receipt.model_id},
        }
        dimensions = [
            {
                "key": f"{self._key}.{score.dim_id}",
                "score": score.score,
                "comment": "\n".join(
                    [score.unscored_reason or score.score_rationale]
                    + [f'{each["stance"]}, {each["location"]}: "{each["quote"]}"' for each in evidence["citations"]]
                ),
                "evaluator_info": {"citations": evidence["citations"]},
            }
            for score, evidence in zip(result.per_dim_scores, detail["evidence_citations"], strict=True)
        ]
        return {"results": [overall, *dimensions]}

    def _assess(self, value: Any) -> Assessment:
        return run(self._grade(value))

    async def _assess_async(self, value: Any) -> Assessment:
        return await arun(self._grade(value))

    def _grade(self, output: Any, given: Any = None, expected: Any = None) -> Procedure[Assessment]:
        draft, reference, unread = read_example(output, self._answer_key, given, expected)
        if new := [key for key in unread if key not in self._reported]:
            self._reported.update(new)
            logger.warning("RubricEvaluator does not show the judge these keys: %s.", ", ".join(new))
        return grade(draft, self._options, reference)
