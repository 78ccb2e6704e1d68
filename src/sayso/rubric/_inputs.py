"""Gather the texts that a caller gave."""

from __future__ import annotations

import os
from dataclasses import dataclass

from sayso._files import MAX_TEXT_BYTES
from sayso.errors import InputError
from sayso.messages import as_sources
from sayso.rubric._folders import PathContents, read_path
from sayso.rubric._options import AssessSettings
from sayso.rubric._results.records import Skipped
from sayso.rubric._texts.documents import IN_MEMORY, Document


@dataclass(frozen=True)
class Inputs:
    """The target, and the references beside it: question, reference answer, context and sources, in that order."""

    target_path: str
    target: list[Document]
    references: list[Document]
    skipped: list[Skipped]


def gather(target: object, settings: AssessSettings, *, is_path: bool) -> Inputs:
    """Read whatever is on disk, and refuse what cannot be assessed."""
    if is_path and isinstance(target, str | os.PathLike):
        name, contents = os.fspath(target), read_path(target)
    elif isinstance(target, str):
        name, contents = settings.target_name, PathContents([Document("target", settings.target_name, target)])
    else:
        hint = " Use assess_path for a file or a folder." * isinstance(target, os.PathLike)
        raise InputError(f"the target must be {'a path' if is_path else 'text'}, not {type(target).__name__}.{hint}")
    context = PathContents([Document("context", settings.context_name, settings.context)] if settings.context else [])
    if settings.context_path is not None:
        context = read_path(settings.context_path, "context")
    question = [Document("question", IN_MEMORY, settings.question)] if settings.question else []
    answer = [Document("reference", IN_MEMORY, settings.reference)] if settings.reference.strip() else []
    references = [*question, *answer, *context.documents, *_sources(settings)]
    if sum(len(document.text) for document in (*contents.documents, *references)) > MAX_TEXT_BYTES:
        raise InputError(f"the texts to assess are larger than the limit of {MAX_TEXT_BYTES >> 20} MB.")
    return Inputs(name, contents.documents, references, [*contents.skipped, *context.skipped])


def _sources(settings: AssessSettings) -> list[Document]:
    documents: dict[str, Document] = {}
    for index, source in enumerate(as_sources(settings.sources)):
        name = f"sources[{index}]" if source.id is None else str(source.id)
        # Chunks of one retrieved file often share its id, and an offset must point into one text.
        while name in documents:
            name = f"{name} #{index}"
        documents[name] = Document("source", name, source.text)
    return list(documents.values())
