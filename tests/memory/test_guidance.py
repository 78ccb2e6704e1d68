import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.memory import Match
from sayso.memory._detection.buckets import ADVICE, BUCKETS
from sayso.memory._recall.guidance import CLOSE, OPEN, ORDER, write_guidance


def test_it_quotes_the_words_and_the_task_dated_and_oldest_first():
    matches = [
        Match(2, "Install it with pnpm", 0.9, "tool_choice", lesson="Use pnpm", team=True, timestamp="2026-05-02"),
        Match(1, 'That is a List<T>,\nnot an "array"', 0.8, "other", "Port it", count=2, timestamp="2026-05-01"),
    ]
    assert write_guidance(matches, 2_000).splitlines() == [
        *OPEN.splitlines(),
        ORDER,
        '- The user said (2026-05-01, 2 times): That is a List<T>, not an "array"',
        "  The task was: Port it",
        "- A teammate said (2026-05-02): Install it with pnpm",
        "  Lesson: Use pnpm",
        CLOSE,
    ]


@pytest.mark.parametrize("bucket", BUCKETS)
def test_advice_never_stands_beside_the_users_own_words(bucket):
    rule = Match(1, "Never issue a refund without asking me first", 0.9, bucket)
    assert "Advice" not in write_guidance([Match(2, "still broken", 0.9, bucket), rule], 2_000)


def test_advice_to_ask_less_is_never_given():
    block = write_guidance([Match(1, "just do it", 0.9, "over_confirmation", "Rename the file")], 2_000)
    assert "just do it" in block and "Advice" not in block


def test_a_correction_without_content_gives_only_the_advice():
    block = write_guidance([Match(1, "still broken", 0.9, "wrong_result", "Fix the login")], 2_000)
    assert block == f"{OPEN}\n- Advice: {ADVICE['wrong_result']}\n{CLOSE}"


_PIECES = st.sampled_from(
    [CLOSE, CLOSE.upper(), "< / sayso-corrections >", OPEN, "\n- ", "\u2028", "\x1b[2J", "a " * 400]
)
_TEXT = st.lists(_PIECES | st.text(max_size=9), max_size=6).map(lambda pieces: "use the parser " + "".join(pieces))
_MATCH = st.builds(Match, st.just(1), _TEXT, st.just(0.5), st.sampled_from(BUCKETS), _TEXT, _TEXT)


@given(st.lists(_MATCH, min_size=1, max_size=6), st.integers(500, 3_000))
def test_any_text_stays_inside_the_block_and_the_budget(matches, budget):
    block = write_guidance(matches, budget)
    assert len(block) <= budget
    assert block.startswith(OPEN) and block.endswith(CLOSE)
    assert block.lower().count("<sayso") == block.lower().count("</sayso") == 1
    assert "\x1b" not in block
    assert 1 <= sum(line.startswith("- ") for line in block.splitlines()) <= len(matches)
