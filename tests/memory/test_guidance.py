from hypothesis import given
from hypothesis import strategies as st

from sayso.memory import Match
from sayso.memory.buckets import ADVICE, BUCKETS
from sayso.memory.guidance import CLOSE, OPEN, write_guidance


def test_it_quotes_the_words_and_the_task_and_gives_each_advice_once():
    matches = [
        Match(1, 'Use List<T>,\nnot "arrays"', 0.9, "tool_choice", "Port the parser", count=2),
        Match(2, "Install it with pnpm", 0.8, "tool_choice", lesson="Use pnpm", team=True),
    ]
    assert write_guidance(matches, 2_000).splitlines() == [
        *OPEN.splitlines(),
        '- The user said (2 times): Use List<T>, not "arrays"',
        "  The task was: Port the parser",
        f"  Advice: {ADVICE['tool_choice']}",
        "- A teammate said: Install it with pnpm",
        "  Lesson: Use pnpm",
        CLOSE,
    ]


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
