import pytest

from sayso.memory._wording.phrase_matcher import Matcher, words_of


def test_spellings_are_made_alike():
    assert " ".join(words_of("Don’t!! u cant, it's `x = 1`?")) == "do not . you can not , it is literal [?]"


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        ("a|b c", "b c", "a b"),
        ("a b? c", "a c", "a b b c"),
        ("a * c", "a x y z c", "a w x y z c"),
        ("a _ c", "a b c", "a, c"),
        ("^ stop", "fine, but please stop", "do not stop"),
        ("^^ no", "Hmm, no", "Fine. No"),
        ("you -ed", "you moved it", "you need it"),
        ("really [?]", "really?", "really."),
    ],
)
def test_pattern_syntax(pattern, hit, miss):
    matcher = Matcher({"cue": [pattern]})
    assert "cue" in matcher.find(words_of(hit))
    assert not matcher.find(words_of(miss))


def test_the_work_is_bounded_however_long_the_turn():
    assert len(words_of("a " * 5_000_000)) < 500
