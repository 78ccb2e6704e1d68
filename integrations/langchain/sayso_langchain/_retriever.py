"""Prior corrections as documents."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, ensure_config
from pydantic import ConfigDict, Field

from sayso.memory import Memory
from sayso.review._adapter import UserMemory


class CorrectionRetriever(BaseRetriever):
    """Returns the user's past corrections that bear on a query, and nothing when none does.

    Each document holds the correction as it was given. `guard` does not take these documents for evidence.

    Args:
        memory: Where the corrections are stored.
        user: Whose corrections: a fixed id, or a function of the run's config. If that gives none, nothing is found.
        k: The most corrections to return.

    Example:
        documents = CorrectionRetriever(memory=memory, user="ann").invoke("Install the packages.")
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    # A declared field, because `configurable_fields` rebuilds the object and drops private attributes.
    memory: Memory
    user: str | Callable[[RunnableConfig], str | None] = "default"
    k: int = Field(default=5, ge=1)

    def invoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        return super().invoke(input, config, **self._with_user(config, kwargs))

    async def ainvoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        return await super().ainvoke(input, config, **self._with_user(config, kwargs))

    def _with_user(self, config: RunnableConfig | None, kwargs: dict[str, Any]) -> dict[str, Any]:
        """The user is settled here, because the methods below are never shown the config."""
        if "user" in kwargs:
            return kwargs
        return {"user": UserMemory(self.memory, self.user).user_for(ensure_config(config)), **kwargs}

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        found = UserMemory(self.memory, self.user).retrieve(query, kwargs.get("user"), kwargs.get("k", self.k))
        return [Document(text, id=str(metadata["id"]), metadata=metadata) for text, metadata in found]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        return await asyncio.to_thread(
            self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **kwargs
        )
