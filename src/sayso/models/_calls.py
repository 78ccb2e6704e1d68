"""Send a procedure's requests to a model, several at a time.

A `ModelProcedure` is a generator. It yields a list of requests, and is sent the outcome of each, in the same order: a
`Reply`, or the `ModelError` that took its place. `ask` turns it into a procedure for `run` or `arun`.
"""

from __future__ import annotations

import asyncio
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import closing
from typing import TypeAlias, TypeVar

from sayso._procedure import Call, Procedure
from sayso._threads import in_thread
from sayso.models._backend import Backend, brief
from sayso.models._errors import ModelError, ModelTimeoutError, ModelUnavailableError
from sayso.models._protocol import Model, Reply, Request

T = TypeVar("T")

Outcome: TypeAlias = Reply | ModelError
ModelProcedure: TypeAlias = Generator[list[Request], list[Outcome], T]

# After this many calls in a row found the model down or stalled, the rest of a list is not sent.
_GIVE_UP_AFTER = 3


class _Batch:
    """One list of requests, which several workers take from."""

    def __init__(self, requests: Sequence[Request], model: Model) -> None:
        self._model = model
        self._waiting = iter(list(enumerate(requests)))
        self._outcomes: dict[int, Outcome] = {}
        self._outages: list[ModelError] = []
        self._workers = min(len(requests), max(1, model.concurrency))

    def complete(self) -> list[Outcome]:
        try:
            if self._workers == 1:
                self._work()
            else:
                for worker in as_completed([in_thread(self._work) for _ in range(self._workers)]):
                    worker.result()
        finally:
            # After Ctrl-C, the workers must not go on to send the rest.
            self._abandon()
        return [outcome for _, outcome in sorted(self._outcomes.items())]

    async def acomplete(self) -> list[Outcome]:
        workers = [asyncio.create_task(self._awork()) for _ in range(self._workers)]
        try:
            await asyncio.gather(*workers)
        except BaseException:
            self._abandon()
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            raise
        return [outcome for _, outcome in sorted(self._outcomes.items())]

    def _abandon(self) -> None:
        for _ in self._waiting:
            pass

    def _work(self) -> None:
        for index, request in self._requests():
            try:
                self._record(index, self._model.complete(request))
            except Exception as error:
                self._record(index, error)

    async def _awork(self) -> None:
        for index, request in self._requests():
            try:
                self._record(index, await self._model.acomplete(request))
            except Exception as error:
                self._record(index, error)

    def _requests(self) -> Iterator[tuple[int, Request]]:
        for index, request in self._waiting:
            if len(outages := self._outages) >= _GIVE_UP_AFTER:
                self._outcomes[index] = outages[-1]
            else:
                yield index, request

    def _record(self, index: int, result: object) -> None:
        if not isinstance(result, Reply | ModelError):
            # A caller's own backend may break the protocol, and that must not lose the other replies.
            fault = ModelError(f"{self._model.id} gave {type(result).__name__} instead of a Reply: {brief(result)}")
            fault.__cause__ = result if isinstance(result, Exception) else None
            result = fault
        self._outcomes[index] = result
        if isinstance(result, ModelUnavailableError | ModelTimeoutError):
            self._outages.append(result)
        else:
            self._outages = []


def ask(procedure: ModelProcedure[T], model: Model) -> Procedure[T]:
    """Answer each list of requests from the model. Cancelling an async run cancels the calls under way."""
    with closing(procedure):
        if isinstance(model, Backend):
            # The procedure may read the model's context window, which must not be fetched on the event loop.
            yield Call(lambda: None, model.aprepare)
        try:
            requests = next(procedure)
            while True:
                batch = _Batch(requests, model)
                requests = procedure.send((yield Call(batch.complete, batch.acomplete)))
        except StopIteration as end:
            value: T = end.value
            return value


def reply_text(outcome: Outcome) -> str:
    if isinstance(outcome, ModelError):
        raise outcome
    return outcome.text
