"""Prior corrections, as nodes and as a block of chat memory."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemoryBlock
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from pydantic import ConfigDict, Field, PrivateAttr

from sayso._procedure import arun
from sayso.errors import InputError
from sayso.memory import Memory
from sayso.review._loop import Loop
from sayso.review._memory import User, check_user, find_user, retrieve
from sayso.review._reviewer import logger, whole_number
from sayso_llamaindex._context import current_context
from sayso_llamaindex._convert import to_neutral

_MAX_SESSIONS = 1000


class CorrectionRetriever(BaseRetriever):
    """Returns the user's past corrections that bear on a query, and nothing when none does.

    Each node holds the correction as it was given. The wrappers do not take these nodes for evidence.

    Args:
        user: Whose corrections: a fixed id, or a function of the `context=` of the wrapper that is running. If that
            gives no id, nothing is returned.
        k: The most corrections to return.
        **kwargs: Passed to `BaseRetriever`.
    """

    def __init__(self, *, memory: Memory, user: User = "default", k: int = 5, **kwargs: Any) -> None:
        if not hasattr(memory, "recall"):
            raise InputError(f"memory must be a sayso.Memory, not {type(memory).__name__}.")
        super().__init__(**kwargs)
        self._memory, self._user, self._k = memory, check_user(user), whole_number("k", k, least=1)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        try:
            user = find_user(self._user, current_context())
        except InputError as error:
            logger.warning("No corrections were retrieved: %s", error)
            return []
        nodes = []
        for text, metadata in retrieve(self._memory, query_bundle.query_str, user, self._k):
            node = TextNode(id_=f"sayso-correction-{metadata['id']}", text=text)
            node.metadata = metadata
            node.excluded_llm_metadata_keys, node.excluded_embed_metadata_keys = list(metadata), list(metadata)
            nodes.append(NodeWithScore(node=node, score=metadata["score"]))
        return nodes

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


class CorrectionMemoryBlock(BaseMemoryBlock[str]):
    """Puts the corrections that bear on the latest request into the prompt, and records new ones as they are made.

    Attributes:
        user: Whose corrections: a fixed id, or a function of the chat memory's `session_id`.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    name: str = "corrections"
    memory: Memory = Field(exclude=True)
    user: str | Callable[[Any], str | None] = Field(exclude=True)
    _loop: Loop = PrivateAttr()
    _recent: dict[object, tuple[object, str]] = PrivateAttr(default_factory=dict)

    def __init__(self, *, memory: Memory, user: User | None = None, **fields: Any) -> None:
        # Built first, so that a bad option raises sayso's error and not pydantic's.
        loop = Loop("llamaindex.memory", {"memory": memory, "user": user})
        fields.update(memory=memory, user=user)
        super().__init__(**fields)
        self._loop = loop

    async def _aget(self, messages: list[ChatMessage] | None = None, **block_kwargs: Any) -> str:
        history = to_neutral(messages or ())
        asked = [index for index, message in enumerate(history) if message.role == "user"]
        # After each tool call, an agent passes the request once more.
        if len(asked) > 1 and asked[-2:] == [len(history) - 2, len(history) - 1] and history[-1] == history[-2]:
            asked.pop()
        if not asked:
            return ""
        session = block_kwargs.get("session_id")
        try:
            user = find_user(self.user, session)
        except InputError as error:
            logger.warning("No corrections were recalled or stored: %s", error)
            return ""
        # Chat memory asks several times in a turn.
        request = (user, len(asked), history[asked[-1]].content)
        known, guidance = self._recent.pop(session, (None, ""))
        if known != request:
            guidance = (await arun(self._loop.begin(history[: asked[-1] + 1], session))).guidance
        if len(self._recent) >= _MAX_SESSIONS:
            self._recent.clear()
        self._recent[session] = request, guidance
        return guidance

    async def _aput(self, messages: list[ChatMessage]) -> None:
        """Nothing: this is called only when chat memory overflows, long after `_aget` has recorded a correction."""
