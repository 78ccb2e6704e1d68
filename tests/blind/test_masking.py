import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import InputError
from sayso.blind import mask


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("Ann, ANN and ann; not Anna or Joann.", ["Ann"], "[NAME1], [NAME1] and [NAME1]; not Anna or Joann."),
        ("Ann's, Ann’s and Annʼs", "Ann", "[NAME1]'s, [NAME1]’s and [NAME1]ʼs"),
        ("José, Jose\u0301, JOSE; not Joséphine", ["Jose"], "[NAME1], [NAME1], [NAME1]; not Joséphine"),
        ("Lukasz STRAUSS, Søren", ["Łukasz Strauß", "soren"], "[NAME1], [NAME2]"),
        ("İPEK ΟΔΥΣΣΕΥΣ ИВАН", ["ipek", "Οδυσσεύς", "Иван"], "[NAME1] [NAME2] [NAME3]"),
        ("O’Brien and OBrien", ["O'Brien"], "[NAME1] and OBrien"),
        ("Ada Lovelace, Ada Byron", ["Ada", "Ada Lovelace"], "[NAME2], [NAME1] Byron"),
        ("Ada\nLovelace wrote", ["Ada Lovelace"], "[NAME1]\n wrote"),
        ("Ada\n\nLovelace\n- Ada\n- Lovelace", ["Ada Lovelace"], "Ada\n\nLovelace\n- Ada\n- Lovelace"),
        ("ada_lovelace AdaLovelace ada.lovelace@x", ["Ada Lovelace"], "[NAME1] [NAME1] [NAME1]@x"),
        ("GPT-4, gpt4, GPT‑4, GPT-4o; not GPT-40", ["GPT-4"], "[NAME1], [NAME1], [NAME1], [NAME1]o; not GPT-40"),
        ("ACME_KEY at acme.io by _Acme_", ["Acme"], "[NAME1]_KEY at [NAME1].io by _[NAME1]_"),
        ("C++ and C, a.b and axb", ["C++", "a.b"], "[NAME1] and C, [NAME2] and axb"),
        ("Ac\u00adme Ａｃｍｅ", ["Acme"], "[NAME1] [NAME1]"),
        ("这是阿里巴巴的Qwen模型", ["阿里巴巴", "qwen"], "这是[NAME1]的[NAME2]模型"),
        ("राम और रामायण", ["राम"], "[NAME1] और रामायण"),
        ("Ann Lee Wong", ["Ann Lee", "Lee Wong", "Wong"], "[NAME1] [NAME3]"),
        ("Qwen3 and qwen2.5", ["Qwen"], "[NAME1]3 and [NAME1]2.5"),
        ("Ann met NAME1", ["Ann", "NAME1"], "[NAME1] met [NAME2]"),
        ("\x1b[1;32mAnn\x1b[0m", ["Ann"], "\x1b[1;32m[NAME1]\x1b[0m"),
        ("Ann", [], "Ann"),
    ],
)
def test_names_are_hidden(text, names, expected):
    assert mask(text, names).text == expected


def test_a_citation_maps_back():
    text = "By Ada Lovelace. Al agreed."
    masked = mask(text, ["Ada Lovelace", "Al"])
    assert masked.text == "By [NAME1]. [NAME2] agreed."
    assert text[slice(*masked.original_span(12, 27))] == "Al agreed."
    assert text[slice(*masked.original_span(5, 7))] == "Ada Lovelace"
    assert masked.original_span(0, 3) == (0, 3)
    with pytest.raises(InputError, match="not within"):
        masked.original_span(0, 99)


def test_a_wrapped_name_keeps_each_lines_number():
    text = "By Ada\nLovelace, who\nwrote."
    masked = mask(text, ["Ada Lovelace"])
    for line, match in enumerate(re.finditer(".+", masked.text)):
        assert text.count("\n", 0, masked.original_span(*match.span())[0]) == line


@pytest.mark.parametrize("name", ["", " - ", None, "x" * 201])
def test_a_name_that_is_none_is_refused(name):
    with pytest.raises(InputError, match="a name to mask"):
        mask("text", [name])


@given(st.lists(st.sampled_from(["Zoë", "zoe", "Li", "Wu", "ß", "İ", "e\u0301", *" \n.'-4李"])).map("".join), st.data())
def test_any_span_maps_to_the_text_that_it_came_from(text, data):
    masked = mask(text, ["Zoe", "Li Wu", "李"])
    assert masked.original_span(0, len(masked.text)) == (0, len(text))
    assert masked.text.count("\n") == text.count("\n")
    assert not re.search(r"(?<!\u0301)\bzo[eë]\b(?!\u0301)|李", masked.text, re.IGNORECASE)
    start = data.draw(st.integers(0, len(masked.text)))
    end = data.draw(st.integers(start, len(masked.text)))
    first, last = masked.original_span(start, end)
    assert 0 <= first <= last <= len(text)
    for plain in re.finditer(r"[^\[\]NAME123\n]+", masked.text):
        assert text[slice(*masked.original_span(*plain.span()))] == plain[0]


def test_a_name_is_hidden_inside_a_camel_case_word():
    text = "AsyncOpenAIClient, ChatGPT, myAnn; not Annual, ANNUAL or HannAh."
    masked = mask(text, ["openai", "GPT", "Ann"])
    assert masked.text == "Async[NAME1]Client, Chat[NAME2], my[NAME3]; not Annual, ANNUAL or HannAh."
    assert text[slice(*masked.original_span(5, 12))] == "OpenAI"
