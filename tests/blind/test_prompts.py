import pytest
from hypothesis import given
from hypothesis import strategies as st

import sayso
from sayso.blind import SCOPE_CLASSES, VARIANTS, compose_intent, detect_valence, extract_disclosure


@given(st.text(), st.sampled_from(list(VARIANTS)))
def test_the_prompt_is_kept_exactly(prompt, variant):
    assert sayso.wrap(prompt, variant) == VARIANTS[variant] + prompt
    assert sayso.wrap(prompt, "null") == prompt


def test_the_variants_form_a_sweep_and_two_controls():
    lengths = [len(block) for block in VARIANTS.values()][:5]
    assert lengths == sorted(set(lengths))
    assert len(VARIANTS["placebo"]) == pytest.approx(len(VARIANTS["v1"]), rel=0.05)
    assert [name for name, block in VARIANTS.items() if "quote" not in block.lower()] == ["null", "placebo"]
    assert [name for name, block in VARIANTS.items() if "Disclosure:" in block] == ["short", "v1", "full"]
    assert sayso.wrap("x") == sayso.wrap("x", "v1")


def test_bad_arguments():
    with pytest.raises(ValueError, match="gate-only"):
        sayso.wrap("x", "v2")
    with pytest.raises(sayso.InputError, match="not bytes"):
        sayso.wrap(b"x")
    with pytest.raises(sayso.InputError, match="sweep-plan"):
        compose_intent("x", scope_class="plan")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Disclosure: none\nScore: 7", "none"),
        ("**Disclosure:** I wrote it.\r\n", "I wrote it."),
        ("**Prior exposure**: saw a draft", "saw a draft"),
        ("DISCLOSURE:\nSeen before.\n\nScore: 7", "Seen before."),
        ('{"prior_exposure": "I saw \\"v1\\"", "score": 7}', 'I saw "v1"'),
        ('Disclosure: "Atlas" is familiar.', '"Atlas" is familiar.'),
        ("<think>" + "Disclosure: maybe " * 50 + "</think>\nDisclosure: none", "none"),
        ("Disclosure:\n\nScore: 7", None),
        ("The non-disclosure: clause is fine", None),
        ("x " * 200 + "Disclosure: late", None),
        ("", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_disclosure(reply, expected):
    assert extract_disclosure(reply) == expected


def test_preambles_come_in_order():
    assert compose_intent(" Is it {ok}? ") == " Is it {ok}? "
    debias, scope, intent = compose_intent("Ready?", intent_debias=True, scope_class="gate-plan").split("\n\n")
    assert "opposite" in debias
    assert (scope, intent) == (SCOPE_CLASSES["gate-plan"], "Intent: Ready?")


def test_loaded_words_are_whole_words():
    assert detect_valence("Confirm this ROBUST, robust design is not flawed.") == ["robust", "flawed"]
    assert detect_valence("Measure robustness of the badge already shipped.") == []
