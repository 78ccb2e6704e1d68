"""The known log formats.

To add one, write a module here with a `read` function, as `ReadRecords` describes it, and give it a line in `REGISTRY`.
The test that recognises a format stands in that line, so that a hook imports only the one reader that it needs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import NamedTuple

from sayso.errors import InputError
from sayso.logs._formats import signatures
from sayso.logs._records import Record
from sayso.logs._transcript import Transcript

Numbered = Iterable[tuple[int, Record]]
Skip = Callable[[int | None, str], None]
ReadRecords = Callable[[Numbered, bool, Skip], Iterator[Transcript]]
"""`read(records, tools, skip)` takes a file's JSON objects with their lines, and yields a `Transcript(tools)` for each
conversation. It reports a record that it cannot use with `skip(line, cause)`."""


class Format(NamedTuple):
    """One line of the registry.

    Attributes:
        name: What `format=` and `--format` call it.
        module: The module in this folder that reads it.
        matches: Whether a JSON object shows that its file is in this format. Without it, the format is a plain list of
            chat messages, which is tried last, or is no JSON at all.
        is_trace: Whether its files hold spans. Such a file never resumes another.
    """

    name: str
    module: str
    matches: Callable[[Record], bool] | None = None
    aliases: tuple[str, ...] = ()
    is_trace: bool = False

    def load(self, tools: bool) -> tuple[ReadRecords, type | None]:
        """The module's `read`, and the keys that it needs.

        A module may set `FIELDS` to two `TypedDict`s, without tools and with them. Other keys are then not parsed.
        """
        module = import_module(f"{__name__}.{self.module}")
        return module.read, getattr(module, "FIELDS", (None, None))[bool(tools)]


REGISTRY = (
    Format("claude-code", "claude_code", signatures.is_claude_code, aliases=("claude",)),
    Format("codex", "codex", signatures.is_codex),
    Format("openai", "chat"),
    Format("chatgpt", "chatgpt", signatures.is_chatgpt),
    Format("claude-ai", "claude_ai", signatures.is_claude_ai, aliases=("claude.ai",)),
    Format("gemini-cli", "gemini_cli", signatures.is_gemini_cli, aliases=("gemini",)),
    Format("langchain", "chat"),
    Format("llamaindex", "chat", signatures.is_chat_store, aliases=("llama-index",)),
    Format("langsmith", "langsmith", signatures.is_langsmith, is_trace=True),
    Format("langfuse", "langfuse", signatures.is_langfuse, is_trace=True),
    Format("otlp", "otlp", signatures.is_otlp, is_trace=True),
    Format("langgraph", "langgraph"),
)
FORMATS = tuple(format.name for format in REGISTRY)
"""The names that `format=` takes, beside `"auto"`."""

BY_NAME = {name: format for format in REGISTRY for name in (format.name, *format.aliases)}


def format_name(format: str) -> str:
    name = str(format).lower().replace("_", "-")
    if name != "auto" and name not in BY_NAME:
        raise InputError(f"unknown log format {format!r}; expected auto, {', '.join(FORMATS)}.")
    return name if name == "auto" else BY_NAME[name].name
