"""Codex's code mode, in which the model calls its tools from the JavaScript of an `exec` call.

A call in a script is one call in the transcript, at the place where it began. Its result is filled in from whatever
shows it: a completed item, what the script printed, or a later poll of its session.
"""

from __future__ import annotations

import json
import re
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from sayso.logs._formats.codex_tools import result_of, with_exit_code
from sayso.logs._formats.javascript import Calls, calls_in
from sayso.logs._records import Record
from sayso.logs._transcript import Place, Transcript
from sayso.messages import NOT_RECORDED, parse_arguments, result_text

_HEADER = re.compile(
    r"Script (?:(completed)|failed|terminated|running with cell ID (\S+))\s*(?:Wall time.*\s*)?(?:Output:\n?)?"
)
_REFUSED = re.compile(
    r"Script error:\s*(.*(?:Rejected\(|rejected|verification failed|failed (?:for|in sandbox))(?s:.*))"
)
_COMMANDS = ("exec_command", "shell_command", "write_stdin")
# These return nothing, and throw if they fail.
_SILENT = ("apply_patch", "update_plan")
_CALLS_KEPT = 200


@dataclass(eq=False)
class _Call:
    """A call from a script. Once it is `logged` as a completed item, its result is final."""

    id: str
    name: str
    command: str
    handle: int | None = None
    output: str = ""
    session: str = ""
    ended: bool = False
    logged: bool = False


@dataclass(eq=False)
class _Script:
    """A script. A poll stands in `calls` as the call that began its session, and is not among `own`."""

    id: str
    source: str
    read: Calls
    calls: list[_Call] = field(default_factory=list)
    own: list[_Call] = field(default_factory=list)
    printed: list[str] = field(default_factory=list)
    others_logged: bool = False
    handle: int | None = None


def is_script(name: object, arguments: object) -> bool:
    """Whether a call is one of code mode. A shell that is named `exec` takes JSON."""
    return name == "exec" and isinstance(arguments, str) and not arguments.lstrip().startswith('{"')


class Scripts:
    """Writes the calls that a rollout's scripts make to its transcript."""

    def __init__(self, out: Transcript) -> None:
        self._out = out
        self._by_call: dict[str, _Script] = {}
        self._by_cell: dict[str, _Script] = {}
        self._sessions: dict[str, _Call] = {}
        # The calls whose completed item has not been logged yet. A long command's item comes when it ends.
        self._unlogged: deque[_Call] = deque(maxlen=_CALLS_KEPT)

    def start(self, id: str, source: str, place: Place) -> None:
        script = self._by_call[id] = _Script(id, source, calls_in(source))
        for name, argument in script.read.listed:
            arguments = parse_arguments(argument)
            call = self._sessions.get(str(arguments.get("session_id"))) if name == "write_stdin" else None
            if call is None:
                command = str(arguments.get("cmd") or arguments.get("command") or "")
                call = _Call(f"{id}.{len(script.calls) + 1}", name, command)
                self._out.call(call.id, name, arguments, place)
                script.own.append(call)
            script.calls.append(call)
        running = [call for call in self._unlogged if call.session or (script.read.complete and not call.ended)]
        self._unlogged = deque([*running, *reversed(script.own)], _CALLS_KEPT)

    def resumes(self, id: str, name: object, arguments: object) -> bool:
        """Take in a call, if it waits for a script that is still running."""
        script = self._by_cell.pop(str(parse_arguments(arguments).get("cell_id")), None) if name == "wait" else None
        if script:
            self._by_call[id] = script
        return script is not None

    def logs(self, name: str, arguments: Any, text: str, failed: bool | None, place: Place) -> bool:
        """Take in a completed item, if it is that of a call in the transcript."""
        under_way = [*self._by_cell.values(), *self._by_call.values()]
        for script in under_way:
            self._reserve_results(script, place)
        call = next((call for call in reversed(self._unlogged) if _is_same(call, name, arguments)), None)
        if call is None:
            for script in under_way[-1:]:
                script.others_logged = True
            return False
        self._unlogged.remove(call)
        self._set(call, text, failed)
        call.logged = True
        return True

    def prints(self, id: object, output: Any, place: Place) -> bool:
        """Take in the output of a call, if it is a script's."""
        script = self._by_call.pop(str(id), None)
        if script is None:
            return False
        self._out.end_reply()
        self._reserve_results(script, place)
        first, *rest = [_text(part) for part in output] if output and isinstance(output, list) else [_text(output)]
        header = _HEADER.match(first)
        script.printed += filter(None, [first[header.end() if header else 0 :], *rest])
        if header and header[2]:
            self._by_cell[header[2]] = script
            for call in script.own if len(script.calls) == 1 else ():
                self._set(call, f"Process running with session ID cell-{header[2]}\nOutput:\n", None)
            return True
        told = self._completed(script) if header and header[1] else self._refused(script)
        all_logged = all(call.logged for call in script.calls) and bool(script.calls or script.others_logged)
        if not (told or all_logged) or not (script.read.complete or script.others_logged):
            self._add_script(script, place)
        return True

    def left_running(self, place: Place) -> None:
        """Call this when the model answers. A script that still runs may have made calls that cannot be read."""
        for script in self._by_cell.values():
            if not (script.read.complete or script.others_logged):
                self._add_script(script, place)

    def close(self, place: Place) -> None:
        """Call this at the log's end. A script with no output yet becomes a call without a result."""
        self.left_running(place)
        for script in self._by_call.values():
            if not script.own and script.handle is None:
                self._out.call(script.id, "exec", {"code": script.source}, place)

    def _reserve_results(self, script: _Script, place: Place) -> None:
        for call in script.own:
            if call.handle is None:
                call.handle = self._out.result(call.id, NOT_RECORDED, place)

    def _set(self, call: _Call, text: str, failed: bool | None) -> None:
        if not call.logged:
            self._out.amend(call.handle, text, failed)
            call.ended = failed is not None

    def _completed(self, script: _Script) -> bool:
        """Give results to the calls of a script that ran to its end. False: its text cannot be shared out."""
        for call in script.calls:
            if call.name in _SILENT:
                self._set(call, "", False)
        calls = [call for call in script.calls if call.name not in _SILENT]
        commands = [call for call in calls if call.name in _COMMANDS]
        texts = [text for text in _printed_results(script) if text != "{}"]
        results = [result for text in texts for result in _results_in(text)]
        ordered = script.read.complete and script.read.in_order
        if ordered and results and len(results) == len(commands):
            for call, result in zip(commands, results, strict=True):
                self._ran(call, result)
            calls, texts = [call for call in calls if call not in commands], [t for t in texts if not _results_in(t)]
        if len(calls) == 1 and texts:
            texts = ["\n".join(texts)]
        shared = ordered and len(texts) == len(calls)
        for at, call in enumerate(calls):
            if call.name in _COMMANDS:
                self._ran(call, {"output": texts[at] if shared else ""})
            elif shared:
                self._set(call, *result_of(texts[at]))
        return bool(script.calls or script.others_logged) and (shared or not calls or not texts)

    def _ran(self, call: _Call, result: Record) -> None:
        call.output += result["output"]
        code, session = result.get("exit_code"), result.get("session_id")
        if isinstance(code, int):
            call.session = ""
            self._set(call, with_exit_code(call.output, code), code != 0)
        elif session is not None:
            call.session = str(session)
            self._sessions[call.session] = call
            self._set(call, f"Process running with session ID {session}\nOutput:\n{call.output}", None)
        else:
            self._set(call, with_exit_code(call.output, "unknown"), None)

    def _refused(self, script: _Script) -> bool:
        """Fail a script's only call if the host refused it. Any other error may have come before or after the call."""
        refusal = _REFUSED.search("\n".join(script.printed))
        if refusal is None or len(script.own) != 1 or not script.read.complete:
            return False
        self._set(script.own[0], refusal[1], True)
        return True

    def _add_script(self, script: _Script, place: Place) -> None:
        """Add the script itself as a call, with what it printed."""
        if script.handle is None:
            self._out.call(script.id, "exec", {"code": script.source}, place)
            script.handle = self._out.result(script.id, "", place)
        lines = ["\n".join(one["output"] for one in _results_in(text)) or text for text in _printed_results(script)]
        calls_tools = script.calls or not script.read.complete
        self._out.amend(script.handle, "\n".join([NOT_RECORDED, *lines] if calls_tools else lines), None)


def _is_same(call: _Call, name: str, arguments: Any) -> bool:
    if name != "shell":
        return call.name == name.replace("-", "_")
    command = arguments["command"]
    return bool(call.command) and call.command == (command[-1] if isinstance(command, list) and command else command)


def _text(part: object) -> str:
    return result_text(part.get("text") if isinstance(part, dict) else part)


def _printed_results(script: _Script) -> list[str]:
    """What a script printed, without the literal texts of its own source."""
    return [text for text in script.printed if text.strip() not in script.source]


def _results_in(text: str) -> list[Record]:
    """The results of commands in a printed value, which may hold them in lists and objects."""
    results: list[Record] = []

    def note(value: Record) -> Record:
        if isinstance(value.get("output"), str) and not value.keys().isdisjoint(("exit_code", "session_id")):
            results.append(value)
        return value

    try:
        json.loads(text, object_hook=note)
    except (ValueError, RecursionError):
        return []
    return results
