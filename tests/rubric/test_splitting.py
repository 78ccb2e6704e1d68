import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.rubric._texts.documents import classify
from sayso.rubric._texts.splitting import MAX_UNIT_CHARS, split


def pieces(text, prose=True):
    return [text[start:end] for start, end in split(text, prose=prose)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee paid $3.50, e.g. for tea.", "It was v1.2.3!", "Really?"],
        ['He said "Stop."', "Then J. R. Smith left."],
        ["It opened on Oct. 4.", "Acme Inc. Labs ran it."],
        ["We ran 14.", "All passed."],
        ["It took 120 ms.", "Load rose to 1.5.", "Nobody minded."],
        ["We chose plan B.", "It worked."],
        ["See no. 5 and Fig. 2.", "The answer is no.", "Go."],
        ["the build is broken.", "nobody knows why."],
        ["¿Está listo?", "Sí, el Sr. Pérez lo probó."],
        ["Das gilt z.B. für uns.", "Am 3. Mai ist Schluss."],
        ["Это работает.", "Тесты прошли!"],
        ["هل انتهى العمل؟", "نعم انتهى."],
        ["काम पूरा हुआ।", "परीक्षण सफल रहे।"],
        ["테스트가 통과했습니다.", "배포가 끝났습니다."],
    ],
)
def test_prose_is_cut_into_sentences(sentences):
    assert pieces(" ".join(sentences)) == sentences


def test_sentences_without_spaces_between_them():
    sentences = ["测试通过了。", "他说：「完成了！」", "デプロイは終わりましたか？"]
    assert pieces("".join(sentences)) == sentences


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_wrapped_sentence_stays_whole_and_markdown_blocks_stay_apart(newline):
    units = ["# Notes", "The patch does not\nfix the leak.", "- one item", "1. First step.", "```", "a. B", "c", "```"]
    units = [unit.replace("\n", newline) for unit in units]
    assert pieces(newline.join(units)) == units


def test_code_is_cut_into_lines():
    assert pieces("def f():\n    # One. Two.\n\n    return 1\n", prose=False) == ["def f():", "# One. Two.", "return 1"]


def test_a_letter_keeps_its_accent_when_a_run_is_cut():
    assert all(piece[0] == "e" for piece in pieces("e" + "e\u0301" * 900))


@given(st.text('ab É.!?。\n\r\t`#-"1\u0301\u2028', max_size=80), st.sampled_from([1, 1, 30, 400]), st.booleans())
def test_units_are_ordered_bounded_and_lose_nothing(text, times, prose):
    text *= times
    spans = split(text, prose=prose)
    assert all(0 < end - start <= MAX_UNIT_CHARS for start, end in spans)
    assert [offset for span in spans for offset in span] == sorted(offset for span in spans for offset in span)
    assert "".join("".join(pieces(text, prose)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("src/app.js", "code"),
        ("src/contest.py", "code"),
        ("src/readme.py", "code"),
        ("tests/helpers.py", "test"),
        ("app.spec.ts", "test"),
        ("store_test.go", "test"),
        ("StoreTest.java", "test"),
        ("tests/NOTES.md", "doc"),
        ("Dockerfile", "config"),
        ("requirements-dev.txt", "config"),
        ("requirements.md", "doc"),
        ("docs/makefile.md", "doc"),
        ("README.MD", "readme"),
        ("LICENSE", "other"),
    ],
)
def test_the_class_of_a_source_comes_from_its_file_name(name, expected):
    assert classify(name) == expected
