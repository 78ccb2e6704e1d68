"""The neutral conversation that every engine takes and every log reader yields, and how other shapes become it."""

from sayso.messages._hosted import unshown
from sayso.messages._read import (
    MessagesLike,
    SourcesLike,
    as_messages,
    as_sources,
    from_dict,
    prose,
    provider_part,
    read_message,
    read_or_mark,
)
from sayso.messages._results import has_media, result_text, text_of, tool_message
from sayso.messages._types import (
    DOCUMENT,
    HIDDEN,
    NOT_RECORDED,
    REMEMBER,
    UNREAD,
    Conversation,
    Kind,
    Message,
    Role,
    Source,
    ToolCall,
    unread,
    unread_in,
)
from sayso.messages._values import parse_arguments, to_json

__all__ = [
    "DOCUMENT",
    "HIDDEN",
    "NOT_RECORDED",
    "REMEMBER",
    "UNREAD",
    "Conversation",
    "Kind",
    "Message",
    "MessagesLike",
    "Role",
    "Source",
    "SourcesLike",
    "ToolCall",
    "as_messages",
    "as_sources",
    "from_dict",
    "has_media",
    "parse_arguments",
    "prose",
    "provider_part",
    "read_message",
    "read_or_mark",
    "result_text",
    "text_of",
    "to_json",
    "tool_message",
    "unread",
    "unread_in",
    "unshown",
]
