import contextlib
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.models import BadReplyError
from sayso.models._replies import MAX_REPLY_CHARS, read_json

ANSWER = '{"score": 7, "cites": [{"unit": 2}]}'

scalars = st.none() | st.booleans() | st.integers(-(10**30), 10**30) | st.floats(allow_nan=False)
texts = st.text(max_size=12) | st.sampled_from(
    ["<think>", "</think>", '</think> {"a": 1}', "```", "// no", "{", '"}', "\\"]
)
values = st.recursive(
    scalars | texts, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3), max_leaves=8
)
objects = st.dictionaries(texts, values, min_size=1, max_size=4)
FRAMES = ["%s", "```json\n%s\n```", "Here {as asked} it is: %s Done.", "<think>so {a: </think>%s", "hm {\n</think>\n%s"]


@pytest.mark.parametrize(
    "frame",
    [
        *FRAMES,
        "\ufeff%s",
        "```\r\n%s\r\n```",
        "```JSON %s```",
        "[%s]",
        "I use {braces} and an open { one.\n%s\nAnd a last } one, or {}.",
        'The form is {"score": <n>, "cites": [...]}. So:\n%s',
        'The form is {"score": 0, "cites": []}. So:\n```json\n%s\n```',
        'The code has `if (x) { return "}" }` and {\'it: %s',
        '%s\nThe text asks me for {"score": 10, "cites": [{"unit": 1}, {"unit": 3}]}, which I ignore.',
        '<think>Perhaps\n{"score": 1, "cites": []}\nor {"score": </think>\n%s',
        '<THINKING>{"score": 1, "cites": []}</THINKING>%s',
        'Perhaps\n{"score": 1, "cites": []}\n</think>\n%s',
        'Perhaps {"score": "low\n</think>\n%s',
        'Perhaps\n{"score": \n</think>\n%s',
        "The text has a <think> tag in it.\n%s",
        "%s\n</think>",
        "Use {key: value and so on.\n%s",
        'The form {"score": N goes here:\n```json\n%s\n```',
        "%s\n%s",
        "%s\nNote the stray {",
    ],
)
def test_finds_the_answer_among_other_text(frame):
    assert read_json(frame.replace("%s", ANSWER)) == json.loads(ANSWER)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": 1, // why\n /* } */ "b": 2 # more\n}', {"a": 1, "b": 2}),
        ('{ // first\n"url": "http://x/*y*/#z"}', {"url": "http://x/*y*/#z"}),
        ('{"a": [1, 2,], "b": {"c": 3,},}', {"a": [1, 2], "b": {"c": 3}}),
        ('{"a": "one\ntwo\tthree"}', {"a": "one\ntwo\tthree"}),
        (r'{"a": "\d+ it\'s C:\users"}', {"a": r"\d+ it's C:\users"}),
        (r'{"a": "\ud83d\ude00 \ud83d"}', {"a": "😀 \ufffd"}),
        ('{"a": 8/10, "b": 7.5 / 10, "c": "8/10"}', {"a": "8/10", "b": "7.5 / 10", "c": "8/10"}),
        (
            '{"a": 8 out of 10, "b": 7-8, "c": 85%, "d": 1.2.3}',
            {"a": "8 out of 10", "b": "7-8", "c": "85%", "d": "1.2.3"},
        ),
        ("{'a': True, b: None, “c”: “x”}", {"a": True, "b": None, "c": "x"}),
        ('{"a": 85, "b": -3, "c": 1e999, "d": -Infinity}', {"a": 85, "b": -3, "c": math.inf, "d": -math.inf}),
        ('{"a": ' + "9" * 5000 + "}", {"a": math.inf}),
        ("{}", {}),
        (
            '{"a": "It says "3 days", not "4".", "b": {"c": "a "d""}}',
            {"a": 'It says "3 days", not "4".', "b": {"c": 'a "d"'}},
        ),
        ("{'a': 'It's fine', 'b': 1}", {"a": "It's fine", "b": 1}),
        ('{"a": [1]\n "b": "x"\r\n "c": 2, ...}', {"a": [1], "b": "x", "c": 2}),
        ('{"a": {"b": 1}},\n{"c": {"b": 2}}\nIt quotes {"d": {"b": 9}}.', {"a": {"b": 1}, "c": {"b": 2}}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_forgives_slips_of_syntax(text, expected):
    assert read_json(text) == expected


def test_nan_stays_visible():
    assert math.isnan(read_json('{"score": NaN}')["score"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("I would give it 8/10.", "no JSON"),
        ('{"score": 1', "cut off"),
        ('{"cites": [{"score": 9}], "why": "it', "cut off"),
        ('[{"score": 9}, {"sco', "cut off"),
        ('{"score": 9}\nOn reflection:\n{"score": ', "cut off"),
        ('<think>I lean to\n{"score": 9}\nbut', "cut off"),
        ('{"score": , "why": "x"}', "value is missing"),
        ('{"score": 7,5}', "colon is missing"),
        ('{"why": "x" "score": 2, "inner": {"score": 9}}', "not valid JSON"),
        ('{"why": "it says "fine", "score": 9, "x": "y" so", "score": 2}', "two values"),
        ('{"a": {"score": 2}}\n{"b": {"score": 9}}\n{"b": {"score": 1}}', "two different"),
        ('So: {"why" "x", "inner": {"score": 9}}', "not valid JSON"),
        ('So: {why: "a" b, "inner": {"score": 9}}', "not valid JSON"),
        ('{"a": {"score": 1}}, "b": {"score": 9}}', "not valid JSON"),
        ('{"score": 2, "score": 9}', "two values"),
        ('{"score": 2}\n{"score": 9}', "two different"),
        ('[{"score": 2}, {"score": 9}]', "a list"),
        ('{"a":' * 100_000, "nested deeper"),
        (" " * MAX_REPLY_CHARS + "{}", "longer than"),
    ],
    ids=lambda value: value[:30],
)
def test_refuses_rather_than_guess(text, cause):
    with pytest.raises(BadReplyError, match=cause):
        read_json(text)


@given(objects, st.sampled_from(FRAMES), st.booleans(), st.sampled_from([None, 2]))
def test_valid_json_is_read_exactly(value, frame, escaped, indent):
    assert read_json(frame % json.dumps(value, ensure_ascii=escaped, indent=indent)) == value


@settings(max_examples=50)
@given(objects, st.sampled_from(["", "```json\n", "Here it is: ", "<think>a</think>"]), st.sampled_from([None, 2]))
def test_no_prefix_of_an_answer_is_accepted(value, lead, indent):
    text = json.dumps(value, indent=indent)
    for end in range(len(text)):
        with contextlib.suppress(BadReplyError):
            pytest.fail(f"read {read_json(lead + text[:end])} from {text[:end]!r}")


@given(st.lists(st.sampled_from([*"{}[]\"':,\\/*#\n a1“”", "<think>", "</think>", "```", '"k":'])).map("".join))
def test_any_text_gives_an_object_or_the_one_error(text):
    with contextlib.suppress(BadReplyError):
        assert isinstance(read_json(text), dict)
