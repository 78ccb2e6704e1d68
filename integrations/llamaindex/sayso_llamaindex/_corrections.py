"""Prior corrections, as nodes and as a block of chat memory."""

from __future__ import annotations

import asyncio
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemoryBlock
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from pydantic import ConfigDict, Field, PrivateAttr

from sayso._options import check_int
from sayso._procedure import arun
from sayso.memory import Memory
from sayso.review._adapter import Loop, User, UserMemory
from sayso_llamaindex._context import current_context
from sayso_llamaindex._convert import to_sayso

_MAX_SESSIONS = 1000


class CorrectionRetriever(BaseRetriever):
    """Returns the user's past corrections that bear on a query, and nothing when none does.

    Each node holds the correction as it was given. The wrappers do not take these nodes for evidence.

    Args:
        memory: Where the corrections are stored.
        user: Whose corrections: a fixed id, or a function of the `context=` of the wrapper that is running. If that
            gives no id, nothing is returned.
        k: The most corrections to return.
        **kwargs: Passed to `BaseRetriever`.

    Example:
        nodes = CorrectionRetriever(memory=memory, user="ann").retrieve("Install the packages.")
    """

    def __init__(self, *, memory: Memory, user: User = "default", k: int = 5, **kwargs: Any) -> None:
        self._memory, self._k = UserMemory(memory, user), check_int("k", k, 1)
        super().__init__(**kwargs)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        user = self._memory.user_for(current_context())
        nodes = []
        for text, metadata in self._memory.retrieve(query_bundle.query_str, user, self._k):
            node = TextNode(id_=f"sayso-correction-{metadata['id']}", text=text)
            node.metadata = metadata
            node.excluded_llm_metadata_keys, node.excluded_embed_metadata_keys = list(metadata), list(metadata)
            nodes.append(NodeWithScore(node=node, score=metadata["score"]))
        return nodes

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


class CorrectionMemoryBlock(BaseMemoryBlock[str]):
    """Puts the corrections that bear on the latest request into the prompt, and records new ones as they are made.

    Args:
        memory: Where the corrections are stored.
        user: Whose corrections: a fixed id, or a function of the chat memory's `session_id`.

    Example:
        block = CorrectionMemoryBlock(memory=memory, user="ann")
        chat_memory = llama_index.core.memory.Memory.from_defaults(memory_blocks=[block])
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    name: str = "corrections"
    memory: Memory = Field(exclude=True)
    user: User = Field(exclude=True)
    _loop: Loop = PrivateAttr()
    _recent: dict[object, tuple[object, str]] = PrivateAttr(default_factory=dict)

    def __init__(self, *, memory: Memory, user: User | None = None, **fields: Any) -> None:
        # Built first, so that a bad option raises sayso's error and not pydantic's.
        loop = Loop("llamaindex.memory", {"memory": memory, "user": user})
        fields.update(memory=memory, user=user)
        super().__init__(**fields)
        self._loop = loop

    async def _aget(self, messages: list[ChatMessage] | None = None, **block_kwargs: Any) -> str:
        history = to_sayso(messages or ())
        asked = [index for index, message in enumerate(history) if message.role == "user"]
        # After each tool call, an agent passes the request once more.
        if len(asked) > 1 and asked[-2:] == [len(history) - 2, len(history) - 1] and history[-1] == history[-2]:
            asked.pop()
        if not asked:
            return ""
        session = block_kwargs.get("session_id")
        if (user := UserMemory(self.memory, self.user).user_for(session)) is None:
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
