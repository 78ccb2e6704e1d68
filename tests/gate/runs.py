"""Small builders for the conversations in the gate's tests."""

import itertools
import json

import sayso

_ids = itertools.count(1)


def call(tool, result="", /, **arguments):
    """A call and its result, as OpenAI-style messages."""
    call_id = f"call_{next(_ids)}"
    request = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    content = result if isinstance(result, str) else json.dumps(result)
    return [
        {"role": "assistant", "tool_calls": [request]},
        {"role": "tool", "tool_call_id": call_id, "content": content},
    ]


def sh(command, output=""):
    return call("Bash", output, command=command)


def edit(path):
    return call("Edit", "Saved.", file_path=path, old_string="a", new_string="b")


def user(text):
    return [{"role": "user", "content": text}]


def system(text):
    return [{"role": "system", "content": text}]


def assistant(text):
    return [{"role": "assistant", "content": text}]


def summary(text):
    """What a host puts in place of the messages that it dropped."""
    return [sayso.Message("user", text, kind="summary")]


def found(draft, messages=None, sources=None):
    """The findings that make a verdict RISK, for a failed assertion to show."""
    findings = sayso.check(draft, messages, sources).findings
    return [(claim.rule_id, claim.text, claim.why) for claim in findings if claim.severity != "low"]
