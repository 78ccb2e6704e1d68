"""What a tool call does, from its name in any style and from its arguments."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any

from sayso.gate._english.words import ACT_NOUNS, THINGS, VERBS, stem, wordset
from sayso.gate._tools import commands, protocols
from sayso.gate._tools.purpose import Purpose, is_source, name_words
from sayso.messages import ToolCall

CHECK_KINDS = wordset("tests build lint types checks")
LOOKUP_VERBS = wordset(
    "get list search find read lookup look fetch retrieve query describe show view inspect browse grep glob ls cat "
    "count calculate compute estimate check verify validate preview track select"
)
LOOKUP_NOUNS = wordset(
    "status info details detail history calculator retriever diff availability weather forecast policy faq eligibility"
)
# Verbs that are hardly ever nouns in a tool's name, unlike order, refund, email or schedule.
SURE_VERBS = wordset(
    "create delete remove add set update send cancel mark modify edit write replace insert upsert clear reset submit "
    "apply approve reject enable disable move rename save drop purge publish deploy assign revoke make put append "
    "close restart stop kill place reserve sync fix attach detach renew reinstate terminate activate deactivate "
    "suspend toggle amend adjust escalate"
)
_SHELLS = wordset("bash shell sh zsh terminal powershell cmd command exec execute run cli")
_IGNORED = wordset("think thought thinking reflect echo scratchpad todowrite todoread sequentialthinking")
_BOOKKEEPING = wordset(
    "taskcreate taskupdate tasklist updateplan writetodos exitplanmode enterplanmode toolsearch skill reportintent"
)
_SUBAGENTS = wordset("task agent subagent spawnagent runagent runsubagent delegate delegatetask waitagent")
_EDIT_VERBS = wordset("write edit replace patch create insert save append delete editor update modify overwrite")
_PATH_KEYS = ("file_path", "path", "filename", "file", "filepath", "filePath", "notebook_path", "target_file")
SELECTOR_KEYS = ("action", "operation", "op", "method", "command", "verb", "mode", "http_method", "function")
SQL_KEYS = ("sql", "query", "statement", "input", "q")
_URL_KEYS = ("url", "path", "endpoint", "uri")
_RUN_WORDS = wordset("run execute exec all unit integration project code the tool suite")


def own_name(name: str) -> str:
    """A tool's name without the server's prefix."""
    return name.split("__", 2)[-1] if name.startswith("mcp__") else name


def command_of(call: ToolCall) -> str | None:
    """The command line of a call to a shell."""
    is_shell = not _SHELLS.isdisjoint(name_words(own_name(call.name)))
    for key in ("command", "cmd", "commands", "script", "input", "__arg1"):
        value = call.arguments.get(key)
        if not value or not (is_shell or key == "cmd" or (key == "command" and " " in str(value))):
            continue
        if isinstance(value, list):
            return "\n".join(map(str, value)) if key == "commands" else shlex.join(map(str, value))
        if isinstance(value, str) and not protocols.is_sql(value):
            return value
    return None


def first_text(arguments: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    """The first of these arguments that is text."""
    return next((value for key in keys if isinstance(value := arguments.get(key), str)), "")


def purpose_of(call: ToolCall, declared: str | None) -> Purpose:
    """What a call does. A caller's declaration comes before its name."""
    arguments = call.arguments
    if declared in CHECK_KINDS:
        return Purpose("check", checks=[str(declared)])
    if declared in ("lookup", "subagent", "ignore"):
        return Purpose(str(declared), opaque=declared == "subagent")
    if declared == "shell":
        return commands.purpose_of(command_of(call) or first_text(arguments, tuple(arguments)))
    if declared == "edit":
        return _edit(arguments)
    if declared:
        return _named(declared, declared=True)
    name = own_name(call.name)
    words = name_words(name)
    joined = "".join(words)
    if joined in _IGNORED or joined in _BOOKKEEPING or (words and words[0] in ("think", "echo")):
        return Purpose("ignore")
    if joined in _SUBAGENTS or "subagent" in joined or "subagent_type" in arguments:
        return Purpose("subagent", opaque=True)
    if (command := command_of(call)) is not None:
        return commands.purpose_of(command)
    selector = first_text(arguments, SELECTOR_KEYS)[:60]
    if selector not in ("view", "read") and not _EDIT_VERBS.isdisjoint(words + name_words(selector)):
        path = first_text(arguments, _PATH_KEYS)
        if "patch" in words[1:] or (path and selector.lower() not in protocols.HTTP_ACTS) or "file" in words:
            return _edit(arguments)
    if protocols.is_sql(sql := first_text(arguments, SQL_KEYS)) and "search" not in words:
        acts = protocols.sql_acts(sql)
        return Purpose("action" if acts else "lookup", acts, {stem(word) for word in name_words(sql[:200])})
    url = first_text(arguments, _URL_KEYS)
    method = next((word for word in [selector.lower(), *words] if word in protocols.HTTP_ACTS or word == "get"), "")
    if "/" in url and (method or not {"http", "api", "request", "requests"}.isdisjoint(words)):
        acts = protocols.http_acts(method, url)
        return Purpose("action" if acts else "lookup", acts, set(map(stem, protocols.url_words(url))))
    if not {"repl", "interpreter"}.isdisjoint(words):
        return Purpose("shell", opaque=True, command=first_text(arguments, tuple(arguments)))
    if "code" in arguments and not {"python", "execute", "exec", "run"}.isdisjoint(words):
        return Purpose("shell", opaque=True, command=str(arguments["code"]))
    if selector and (chosen := _named(selector)).kind != "unknown":
        return Purpose(chosen.kind, chosen.acts, chosen.nouns | set(map(stem, words)), chosen.checks)
    return _named(name)


def _edit(arguments: Mapping[str, Any]) -> Purpose:
    path = first_text(arguments, _PATH_KEYS)
    paths = [path] if path else commands.PATCHED_FILE.findall(first_text(arguments, ("input", "patch", "diff")))
    paths = paths or [commands.SOME_FILE]
    return Purpose("edit", {"work"}, {stem("file")}, writes=paths, edits=list(filter(is_source, paths)))


def is_lookup(words: list[str]) -> bool:
    """Whether the words of a name say that it only looks."""
    looks = next((at for at, word in enumerate(words) if word in LOOKUP_VERBS or word in LOOKUP_NOUNS), None)
    if looks is None or not SURE_VERBS.isdisjoint(words[:looks]):
        return False
    if words[0] == "change" and words[-1] in ("status", "details", "info"):
        return False
    verb, after = words[looks], words[looks + 1 :]
    if verb == "check" and (after[:1] in (["in"], ["out"], ["off"]) or (looks and stem(words[looks - 1]) in VERBS)):
        return False
    joins = any(word in ("and", "or", "then") for word in after) and any(stem(word) in VERBS for word in after)
    return not joins and not (after and after[-1] in SURE_VERBS and verb != "get")


def checks_named(words: list[str]) -> list[str]:
    """The check that a name such as `run_tests` or `lintCode` asks for. `send_test_email` asks for none."""
    if any(stem(word) in THINGS and word != "file" for word in words) or not SURE_VERBS.isdisjoint(words):
        return []
    rest = [word for word in words if word not in _RUN_WORDS and word not in ("check", "runner")]
    if not rest:
        return ["checks"] if "check" in words and len(words) > 1 else []
    kinds = commands.named_checks("_".join(words if "type" in words else rest))
    return kinds if len(rest) == 1 or (kinds != ["checks"] and "run" in words) or "types" in kinds else []


@lru_cache(maxsize=2048)
def _named(name: str, declared: bool = False) -> Purpose:
    words = name_words(name)
    stems = [stem(word) for word in words]
    if not declared:
        if words[:1] not in (["get"], ["list"], ["read"]) and (checks := checks_named(words)):
            return Purpose("check", checks=checks)
        if is_lookup(words):
            return Purpose("lookup", nouns=set(stems))
    sure = [at for at, word in enumerate(words) if word in SURE_VERBS]
    known = [at for at, word in enumerate(stems) if word in VERBS]
    verbs = [at for at in known if words[at] == words[at].removesuffix("s") and stems[at] not in THINGS]
    chosen = sure or verbs[:1] or known[:1]
    chosen += [at for at in known if at and words[at - 1] in ("and", "or", "then")]
    chosen += [0] if 0 in known and words[1:2] == ["and"] else []
    acts = {VERBS.get(stems[at], "update") for at in chosen} | {stems[at] for at in chosen}
    if acts & {"do", "create", "send", "add", "book"} or not chosen:
        acts |= {ACT_NOUNS[word] for word in stems if word in ACT_NOUNS}
        acts |= {"pr"} if any(THINGS.get(word) == "pr" for word in stems) and "comment" not in words else set()
    if not chosen or declared:
        acts |= set(stems)
    if "human" in words or "handoff" in words:
        return Purpose("action", {"assign", "transfer"}, {*stems, "ticket"} - {"transfer"})
    if words[-1:] == ["approval"] and words[0] in ("request", "ask"):
        acts = {"send", "request"}
    nouns = {*stems, *(one + two for one, two in pairwise(words) if one + two in THINGS)}
    return Purpose("action" if chosen or declared else "unknown", acts, nouns)
