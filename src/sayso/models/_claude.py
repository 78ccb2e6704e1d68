"""A model reached through the Claude Code command."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sayso.errors import InputError
from sayso.models._backend import DEFAULT_TIMEOUT, Backend, brief, bytes_that_fit, off_loop, token_count
from sayso.models._errors import ModelError, ModelUnavailableError
from sayso.models._protocol import Reply, Request

# The judge reads text that others wrote, so it gets no tools. It fires no hooks, since sayso's own would judge it in
# turn, and leaves no log for `sayso mine` to find. `--bare` would do most of this, but ignores a subscription login.
_FLAGS = (
    *("--print", "--output-format", "json"),
    *("--tools", ""),
    "--strict-mcp-config",
    "--disable-slash-commands",
    *("--setting-sources", "user"),
    *("--settings", '{"disableAllHooks":true}'),
    "--no-session-persistence",
)
_ENVIRONMENT = {
    # Otherwise "@path" in the text under judgement would be replaced by that file.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
}
_WINDOW = 200_000
_RESERVED_TOKENS = 32_000
# A whole command line on Windows holds 32,767 characters.
_LONGEST_SCHEMA = 16_000
_NEEDS_SETUP = re.compile(r"/login|logged in|api key|authenticat|unknown option|credit balance|selected model", re.I)


class ClaudeCodeModel(Backend):
    """A model reached through the `claude` command and its login. The text is sent to Anthropic.

    Args:
        name: A model or alias, such as "sonnet". The default is the one that Claude Code is set to.
        executable: The command, by name or path.
        timeout: Seconds allowed for a call, after which the command is ended. It does its own retrying.
        concurrency: Commands running at once.

    Example:
        judge = ClaudeCodeModel("sonnet", timeout=300)
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        executable: str | os.PathLike[str] = "claude",
        timeout: float = DEFAULT_TIMEOUT,
        concurrency: int = 2,
    ) -> None:
        if name and (name.startswith("-") or not name.isprintable()):
            raise InputError(f"{name!r} is not the name of a model.")
        super().__init__(f"claude-cli:{name or 'default'}", timeout=timeout, retries=0, concurrency=concurrency)
        self._name, self._executable = name, os.fspath(executable)

    def prompt_budget(self, max_tokens: int) -> int:
        return bytes_that_fit(_WINDOW, max(max_tokens, _RESERVED_TOKENS))

    def _call(self, request: Request) -> Reply:
        with self._started(request) as (process, folder):
            try:
                return self._reply(process.wait(self.timeout), folder)
            except subprocess.TimeoutExpired:
                raise self._timed_out() from None

    def _call_in_time(self, request: Request) -> Reply:
        # On the caller's thread, so that the command has been ended by the time the error is raised.
        return self._call(request)

    async def _acall(self, request: Request) -> Reply:
        with self._started(request) as (process, folder):
            return self._reply(await off_loop(process.wait), folder)

    @contextmanager
    def _started(self, request: Request) -> Iterator[tuple[subprocess.Popen[bytes], Path]]:
        """The running command, in an empty private folder, where it finds no project's settings."""
        executable = shutil.which(self._executable)
        if not executable:
            raise ModelUnavailableError(f"cannot find the {self._executable!r} command. Install Claude Code.")
        try:
            with tempfile.TemporaryDirectory(prefix="sayso-judge-", ignore_cleanup_errors=True) as name:
                process = self._start(os.path.abspath(executable), request, Path(name))
                try:
                    yield process, Path(name)
                finally:
                    process.kill()
                    process.wait()
        except OSError as error:
            raise ModelUnavailableError(f"cannot run {executable}: {error.strerror or error}.") from error

    def _start(self, executable: str, request: Request, folder: Path) -> subprocess.Popen[bytes]:
        # The text goes by file: arguments are limited in size, and visible to every user of the machine.
        (folder / "system").write_bytes((request.system or "Answer the request.").encode(errors="replace"))
        lead = "Request:\n" if request.prompt.lstrip().startswith("/") else ""
        (folder / "prompt").write_bytes((lead + request.prompt).encode(errors="replace"))
        command = [executable, *_FLAGS, "--system-prompt-file", str(folder / "system")]
        if self._name:
            command += "--model", self._name
        schema = "" if request.schema is None else json.dumps(dict(request.schema), separators=(",", ":"))
        # Windows passes a batch file's arguments through its shell, and a schema can hold a rubric's own words.
        if 0 < len(schema) <= _LONGEST_SCHEMA and not executable.lower().endswith((".cmd", ".bat")):
            command += "--json-schema", schema
        with (
            (folder / "prompt").open("rb") as stdin,
            (folder / "output").open("wb") as stdout,
            (folder / "errors").open("wb") as stderr,
        ):
            env = os.environ | _ENVIRONMENT
            return subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=folder, env=env)

    def _reply(self, code: int, folder: Path) -> Reply:
        output, errors = ((folder / name).read_text("utf-8-sig", "replace") for name in ("output", "errors"))
        result = _result(output)
        if result.get("stop_reason") == "max_tokens":
            raise self._cut_off()
        # A failed login has the subtype "success", so both fields are read.
        if code or not result or result.get("is_error") or result.get("subtype", "success") != "success":
            said = result.get("result") or result.get("errors") or result.get("subtype") or errors.strip() or output
            raise self._failure(code, brief(said))
        structured = result.get("structured_output")
        text = str(result.get("result") or "") if structured is None else json.dumps(structured, ensure_ascii=False)
        usage = result["usage"] if isinstance(result.get("usage"), dict) else {}
        read = [token_count(usage.get(f"{kind}input_tokens")) or 0 for kind in ("", "cache_creation_", "cache_read_")]
        return Reply(text, sum(read) or None, token_count(usage.get("output_tokens")))

    def _failure(self, code: int, said: str) -> ModelError:
        if "too long" in said.lower():
            return self._too_long()
        if _NEEDS_SETUP.search(said):
            return ModelUnavailableError(
                f"Claude Code cannot be used ({said}). Update it, run `claude` to log in, and check the model's name."
            )
        return ModelError(f"Claude Code gave no answer (exit code {code}: {said or 'no output'}).")


def _result(output: str) -> dict[str, Any]:
    """The result event, which comes alone or, with the verbose setting on, in a list of events."""
    try:
        value = json.loads(output)
    except (ValueError, RecursionError):
        return {}
    events = value if isinstance(value, list) else [value]
    return next((e for e in reversed(events) if isinstance(e, dict) and e.get("type", "result") == "result"), {})
