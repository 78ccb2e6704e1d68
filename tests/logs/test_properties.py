"""Whatever a file holds, the result is well-formed conversations or a `LogError`."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from sayso import read_log
from sayso.logs import LogError
from tests.logs.samples import ONE_OF_EACH, jsonl

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "user", "text", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "id"]), inner),
    max_leaves=4,
)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def check(path, data, tools):
    path.write_bytes(data)
    try:
        conversations = list(read_log(path, tools=tools))
    except LogError as error:
        assert error.cause
        return
    assert conversations
    for message in (message for conversation in conversations for message in conversation.messages):
        assert message.content.encode() or message.role in ("assistant", "tool")
        assert message.line >= 1
        assert all(isinstance(field, str | None) for field in (message.id, message.timestamp, message.name))
        assert all(isinstance(call.name, str) and isinstance(call.arguments, dict) for call in message.tool_calls)


@settings(max_examples=400)
@given(st.sampled_from(sorted(ONE_OF_EACH)), st.data(), st.booleans())
def test_any_field_may_hold_any_value(tmp_path_factory, format, data, tools):
    records = copy.deepcopy(ONE_OF_EACH[format])
    for _ in range(2):
        places = list(slots(records))
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = data.draw(VALUES)
    check(tmp_path_factory.getbasetemp() / "fields.jsonl", "\n".join(map(json.dumps, records)).encode(), tools)


@settings(max_examples=300)
@given(st.sampled_from(sorted(ONE_OF_EACH)), st.booleans(), st.integers(0), st.integers(0, 40), st.binary(max_size=4))
def test_any_bytes_may_be_damaged(tmp_path_factory, format, pretty, at, length, junk):
    data = (json.dumps(ONE_OF_EACH[format], indent=1) if pretty else jsonl(ONE_OF_EACH[format])).encode()
    at %= len(data)
    check(tmp_path_factory.getbasetemp() / "bytes.jsonl", data[:at] + junk + data[at + length :], True)
