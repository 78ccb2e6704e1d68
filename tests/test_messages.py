import pytest

from sayso import InputError
from sayso._files import decode, read_text
from sayso.messages import as_messages, as_sources


@pytest.mark.parametrize(
    ("content", "text"), [({"ok": "é"}, '{"ok": "é"}'), ([{"id": 1}], '[{"id": 1}]'), ([], "[]"), (None, "")]
)
def test_structured_results_keep_their_fields(content, text):
    assert as_messages([{"role": "tool", "content": content}])[0].content == text


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("hi", "not str"),
        ([1], r"messages\[0\]"),
        ([{"content": "x"}], "role is None"),
        ([{"role": "ai", "tool_calls": [{}]}], "no name"),
    ],
)
def test_bad_messages_name_the_cause(messages, cause):
    with pytest.raises(InputError, match=cause):
        as_messages(messages)


def test_one_text_is_one_source():
    assert [source.text for source in as_sources("abc")] == ["abc"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    assert decode("Café au lait, 日本\r\nok".encode(encoding), "draft") == "Café au lait, 日本\nok"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id;answer\n1;Der Käse kostet 5 € – für Müller.\n", "cp1252"),
        ("id,answer\n1,A informação está disponível.\n", "cp1252"),
        ("id,answer\n1,José is the naïve owner.\n", "cp1252"),
        ("id;answer\n1;Доставка стоит 300 рублей и занимает два дня.\n", "cp1251"),
        ("id,answer\n1,送料は五百円です。\n", "cp932"),
        ("\x1b[32m...\x1b[0m ✓", "utf-8"),
        ("✅ ✓ ✔ ☑ [x]", "utf-8"),
        ('<meta charset="windows-1252"> café', "utf-8"),
        ("", "utf-8-sig"),
    ],
)
def test_a_code_page_opens_and_utf8_is_not_taken_for_one(text, encoding):
    assert decode(text.encode(encoding), "draft") == text


def test_binary_data_is_refused():
    with pytest.raises(InputError, match="not text"):
        decode(b"\x89PNG\r\n\0\0\0\rIHDR", "draft")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.txt: No such file"):
        read_text(tmp_path / "gone.txt")
