"""`assess` and its variants for paths and for async code. All four run `assessment_steps`."""

from __future__ import annotations

import asyncio
import os
from typing import Unpack

from sayso._options import show_keywords
from sayso._procedure import arun, run
from sayso.errors import SaysoError
from sayso.models import Model, Request, resolve_model
from sayso.models._calls import ModelProcedure, Outcome, ask
from sayso.rubric._errors import JudgeUnavailableError, UnusableInputError
from sayso.rubric._options import AssessOptions, AssessSettings
from sayso.rubric._pipeline import advance, assessment_steps
from sayso.rubric._results.assessment import Assessment

_with_options = show_keywords(AssessOptions, vars(AssessSettings))


@_with_options
def assess(target: str, **options: Unpack[AssessOptions]) -> Assessment:
    """Score a text against a rubric, on evidence cited from it.

    Args:
        target: The text to judge.
        model: The judge: a name such as `"ollama:qwen3"`, a backend, a chat model, or a function from str to str.
        backend: Another name for `model`.
        rubric: A bundled name, a dict, a JSON or YAML file, or an earlier result.
        artifact_class: A bundled name, in place of `rubric`.
        intent: What the assessment is for. Without a rubric, the model writes one from this and the context.
        context: Background for the judge.
        context_path: A file, folder or glob to read the background from, in place of `context`.
        question: What the target answers.
        reference: An answer that is known to be right. The bundled rubric `correctness` judges against it.
        sources: What the target should rest on: retrieved texts, or an agent's tool calls and their results.
        target_type: What kind of thing the target is, in a few words.
        target_name: The target's name in citations. A file name also says whether it is code, a test or prose.
        context_name: The same for `context`.
        scope_class: One of `sayso.blind.SCOPE_CLASSES`, whose preamble goes before the intent.
        intent_debias: Tell the model that writes the rubric to ignore any outcome that the intent hopes for.
        variant: The blind block before each prompt; see `sayso.wrap`. There is none by default.
        mask: Names to hide from the judge. Citations still show the original text.
        batch: Ask about all dimensions in one call, which is the default, or about each in its own.
        target_window_bytes: The most of the target in one call. A longer one takes more calls.
        context_window_bytes: The same for the question, context and sources.
        budget_bytes: Read only this much of the target, and this much of the question, context and sources.
        cache_dir: A folder that keeps replies, so that a rerun makes no call and gives the same result.
        progress: Called with a `Progress` as each stage advances.

    Raises:
        AssessmentError: An input or the rubric cannot be used, or the judge cannot be reached at all.

    Example:
        result = sayso.assess(answer, rubric="rag-answer", question=question, sources=texts, model="ollama:qwen3")
        print(result.aggregate, result.scores)
    """
    model = _model(options)
    return run(ask(assessment_steps(target, model, options, is_path=False), model))


@_with_options
def assess_path(target_path: str | os.PathLike[str], **options: Unpack[AssessOptions]) -> Assessment:
    """Score a file, or the text files of a folder. The options are those of `assess`.

    Example:
        result = sayso.assess_path("README.md", rubric="repo-readme", model="ollama:qwen3")
    """
    model = _model(options)
    return run(ask(assessment_steps(target_path, model, options, is_path=True), model))


@_with_options
async def assess_async(target: str, **options: Unpack[AssessOptions]) -> Assessment:
    """`assess`, without blocking the event loop. Cancelling it cancels the calls under way."""
    return await _assess_async(target, options, is_path=False)


@_with_options
async def assess_path_async(target_path: str | os.PathLike[str], **options: Unpack[AssessOptions]) -> Assessment:
    """`assess_path`, without blocking the event loop."""
    return await _assess_async(target_path, options, is_path=True)


def _model(options: AssessOptions) -> Model:
    given = [spec for spec in (options.get("model"), options.get("backend")) if spec is not None]
    if len(given) != 1:
        raise UnusableInputError(
            "backend", 'give one model, such as model="ollama:qwen3" or a function from str to str.'
        )
    try:
        return resolve_model(given[0])
    except SaysoError as error:
        kind = UnusableInputError if isinstance(error, ValueError) else JudgeUnavailableError
        raise kind("backend", str(error)) from error


async def _assess_async(target: object, options: AssessOptions, *, is_path: bool) -> Assessment:
    """The work between calls reads files and may split megabytes, so it runs on a thread. The calls run on the loop."""
    model = await asyncio.to_thread(_model, options)
    if callable(progress := options.get("progress")):
        loop = asyncio.get_running_loop()
        options["progress"] = lambda update: loop.call_soon_threadsafe(progress, update)
    procedure = assessment_steps(target, model, options, is_path=is_path)
    step = await asyncio.to_thread(advance, procedure)
    while isinstance(step, list):
        step = await asyncio.to_thread(advance, procedure, await arun(ask(_once(step), model)))
    return step


def _once(requests: list[Request]) -> ModelProcedure[list[Outcome]]:
    return (yield requests)
