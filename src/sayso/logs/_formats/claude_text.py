"""The fixed texts that Claude Code writes around, or in place of, the person's words."""

from __future__ import annotations

import re

from sayso.logs._injected import inside, is_one_element, without_wrappers
from sayso.messages import Kind

INTERRUPT = re.compile(r"\[Request interrupted by user[^\]\n]{0,40}\]")

_PLAN = "Implement the following plan:"
_SUMMARY = "This session is being continued from a previous conversation"
_NOTICE = re.compile(
    r"Operation stopped by hook|\w+(?::\w+)? hook (?:feedback|blocking error)|Unknown (?:skill|slash command|command): "
    r"|Caveat: The messages below were generated|Base directory for this skill: |\{\"task_id\":"
    r"|\[Image: (?:source|original)|\[Request interrupted by user|<task-notification>|<local-command-|<bash-std"
)
# The arguments of these commands are settings, not something said to the assistant.
_SETTINGS = re.compile(
    r"/?(?:add-dir|agents|branch|clear|color|compact|config|context|copy|cost|effort|exit|export|fast|fork|help|hooks"
    r"|ide|login|logout|mcp|memory|model|output-style|permissions|plugins?|rename|resume|rewind|status|theme|usage)"
)
# How a tool's result begins when the person refused the call.
REJECTIONS = ("The user doesn't want to proceed", "The user doesn't want to take this action")
_REASON = re.compile(r"the user said:\s|The user provided the following reason for the rejection:\s")
_ANSWERED = ("User has answered your questions", "Your questions have been answered")
_ANSWER_END = re.compile(r'"(?:, "|\. You can now continue| user notes: | selected preview:|\.?$)')


def person_in(text: str) -> tuple[str, Kind]:
    """The person's words in a user record's text, and what kind of text it is if there are none."""
    words = without_wrappers(text)
    if words.startswith(("<command-name>", "<command-message>")):
        is_setting = _SETTINGS.fullmatch(inside(words, "command-name"))
        return "" if is_setting else inside(words, "command-args"), "notice"
    if words.startswith(_PLAN):
        return "", "plan"
    if words.startswith(_SUMMARY):
        return "", "summary"
    # What follows a task's notification is the host's too.
    if _NOTICE.match(words) or text.lstrip().startswith("<task-notification>"):
        return "", "notice"
    if is_one_element(words, "-"):
        return "", "notice"
    return words, "notice"


def rejection_words(result: str) -> str:
    reason = _REASON.search(result)
    words = without_wrappers(result[reason.end() :]) if reason else ""
    words = words.partition("\n\nNote: The user's next message may contain a correction")[0]
    return "" if words.startswith("The user wants to clarify") else words


def typed_answers(result: str, options: set[str]) -> str | None:
    """The answers to the assistant's questions that were typed. An option that was picked is the model's text."""
    if not result.startswith(_ANSWERED):
        return None
    typed = []
    for part in without_wrappers(result).split('"="')[1:]:
        end = _ANSWER_END.search(part)
        answer = part[: end.start()] if end else part
        if answer not in options and not set(answer.split(", ")) <= options:
            typed.append(answer)
    return "\n".join(typed)
