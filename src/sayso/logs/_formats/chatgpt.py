"""ChatGPT's data export."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sayso.logs._formats import Numbered, Skip
from sayso.logs._formats.exports import branch, read_export
from sayso.logs._records import Record
from sayso.logs._transcript import Place, Transcript, role_named
from sayso.messages import NOT_RECORDED

# Citations and widgets are written between private-use characters.
_MARKUP = re.compile("\ue200([^\ue200\ue201]*)\ue201|[\ue200-\ue206]")
_ENTITY = re.compile('entity\ue202\\["[^"]*", ?"([^"]*)"')
_SPOKEN = ("text", "multimodal_text")


def read(records: Numbered, tools: bool, skip: Skip) -> Iterator[Transcript]:
    return read_export(records, tools, skip, _nodes, _add)


def _nodes(conversation: Record) -> list[Record]:
    nodes, leaf = conversation["mapping"], conversation.get("current_node")
    if leaf not in nodes:
        parents = {node.get("parent") for node in nodes.values()}
        leaves = [key for key in reversed(nodes) if key not in parents]
        leaf = max(leaves, key=lambda key: (nodes[key].get("message") or {}).get("create_time") or 0)
    return [node for node in branch(nodes, leaf, "parent") if node.get("message")]


def _add(out: Transcript, node: Record, line: int) -> None:
    message = node["message"]
    role, content, metadata = role_named(message["author"]["role"]), message["content"], message.get("metadata") or {}
    place = Place(line, message.get("id"), message.get("create_time"))
    text, recipient = _text(content), message.get("recipient") or "all"
    if role == "tool":
        status = (metadata.get("aggregate_result") or {}).get("status")
        failed = content.get("content_type") == "system_error" or "fail" in str(status)
        name = message["author"].get("name")
        if not text.strip() and not failed and str(name).partition(".")[0] == "web":
            text = NOT_RECORDED
        out.result(name, text, place, failed if failed or status else None, name)
    elif metadata.get("is_visually_hidden_from_conversation"):
        return
    elif role == "assistant" and recipient != "all":
        # Results name the tool and not the call, so the tool's name serves as the id.
        out.call(recipient, recipient, text, place, place.id)
    elif content.get("content_type", "text") not in _SPOKEN:
        return
    elif role == "assistant":
        out.say(_MARKUP.sub(_shown, text), place)
        if (metadata.get("finish_details") or {}).get("type") == "interrupted":
            out.interrupted = True
    elif role == "user":
        out.user(text, place)
    else:
        out.system(text, place)


def _text(content: Record) -> str:
    parts = content.get("parts") or [content.get("text") or content.get("result") or ""]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str) and text)


def _shown(markup: re.Match[str]) -> str:
    """An entity's name is part of the sentence. Other markup shows no text."""
    entity = _ENTITY.match(markup[1] or "")
    return entity[1] if entity else ""
