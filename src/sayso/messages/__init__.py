"""The neutral conversation that every engine takes and every log reader yields, and how other shapes become it."""

# ruff: noqa: F401
# mypy: implicit-reexport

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
    RETRIEVED,
    SOURCE_KEYS,
    UNREAD,
    Conversation,
    Kind,
    Message,
    Role,
    Source,
    ToolCall,
    unread_in,
)
from sayso.messages._values import MALFORMED, parse_arguments, to_json
