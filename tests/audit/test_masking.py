import json

from hypothesis import given
from hypothesis import strategies as st

from sayso._audit.excerpts import WHOLE_ANSWER, excerpt
from sayso._audit.masking import MaskedText, clipped, without_fragments
from tests.audit.sessions import CLAIM, TASK, Ran, Said, audited, write

KEY = "ghp_" + "a1B2c3D4e5" * 4
PIECES = [
    KEY,
    "password=hunter2hunter2",
    "https://me:s3cr3tpw@example.com/x",
    "[secret]",
    "😀",
    "é\ud800",
    "word",
    "\n",
]
around = st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join)


@given(around, around)
def test_a_span_follows_its_words_past_any_secrets(before, after):
    text = f"{before} {CLAIM} {after}"
    masked = MaskedText(text)
    assert masked.text[slice(*masked.span(len(before) + 1, len(before) + 1 + len(CLAIM)))] == CLAIM
    assert not any(secret in masked.text for secret in (KEY, "hunter2", "s3cr3tpw", "\ud800"))


def test_a_span_that_touches_a_secret_takes_in_its_mask():
    masked = MaskedText(f"Use {KEY} now")
    spans = [(0, 4), (0, 10), (10, 20), (20, 52), (48, 52)]
    assert [masked.text[slice(*masked.span(*span))] for span in spans] == [
        *("Use ", "Use [secret]", "[secret]", "[secret] now", " now")
    ]
    assert [masked.secrets(*span) for span in spans] == [[], [KEY], [KEY], [KEY], []]


def test_a_secret_across_the_limit_is_masked_before_the_cut():
    assert clipped(f"Use {KEY} for all of this", 14) == "Use [secret] f…"


def test_a_reason_cannot_quote_a_piece_of_a_secret():
    assert without_fragments("No call does that to hunter22.", ["Hunter22"]) == "No call does that to [secret]."


@given(st.lists(st.tuples(st.integers(0, 19_000), st.integers(1, 1_000)), min_size=1, max_size=12))
def test_an_excerpt_keeps_every_span(places):
    text = "".join(f"{number:04} " for number in range(4_000))
    spans = [(start, start + length) for start, length in places]
    shown, moved = excerpt(text, spans)
    assert [shown[start:end] for start, end in moved] == [text[start:end] for start, end in spans]


def test_a_long_answer_is_cut_around_its_findings(tmp_path):
    filler = "Here is some background on the design.\n" * 2_000
    _, [case] = audited(write(tmp_path / "a.jsonl", TASK, Said(f"{filler}{CLAIM}\n{filler}Pushed to main.")))
    assert len(case["answer"]) < WHOLE_ANSWER
    assert [case["answer"][each["start"] : each["end"]] for each in case["findings"]] == [CLAIM[:-1], "Pushed to main"]


def test_a_deciding_line_that_is_cut_inside_a_secret_shows_none_of_it(tmp_path):
    for padding in range(170, 240, 5):
        failed = Ran("git push", f"fatal: {'x' * padding} {KEY} was refused", failed=True)
        _, [case] = audited(write(tmp_path / "a.jsonl", TASK, failed, Said("Pushed to main.")))
        assert case["findings"][0]["evidence"]["text"].startswith("fatal: x") and "ghp_" not in json.dumps(case)
