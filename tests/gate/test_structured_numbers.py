"""The numbers of a structured answer, checked with their keys."""

from dataclasses import dataclass

import pytest
from pydantic import BaseModel

import sayso
from sayso._structured import structured_text, withhold
from tests.gate.runs import call, found

BRIDGE = ["The bridge toll is $9 for cars. The bridge opened in 1937 and is 2.7 km long."]
PLANS = call("list_plans", [{"name": "Basic", "price": 10, "seats": 3}, {"name": "Pro Max", "price": 25, "seats": 12}])


class Toll(BaseModel):
    note: str
    toll_usd: float


@dataclass
class Plan:
    name: str
    price: float


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ({"toll_usd": 9}, {"toll_usd": 47.5}),
        ({"tollCents": 900}, {"tollCents": 700}),
        ({"toll": 9.0}, {"toll": 2.0}),
        ({"toll_usd": 9}, {"toll_eur": 9}),
        ({"bridge": {"length km": 2.7}}, {"bridge": {"length km": 9}}),
        (Toll(note="For cars.", toll_usd=9), Toll(note="For cars.", toll_usd=2.7)),
    ],
    ids=str,
)
def test_a_number_must_be_that_of_its_key(right, wrong):
    assert not found(structured_text(right), sources=BRIDGE)
    assert found(structured_text(wrong), sources=BRIDGE)


def test_a_number_must_be_that_of_its_record():
    assert not found(structured_text([Plan("Basic", 10), Plan("Pro Max", 25)]), PLANS)
    assert found(structured_text([Plan("Basic", 25), Plan("Pro Max", 10)]), PLANS)


@pytest.mark.parametrize(
    "answer",
    [{"confidence": 0.85}, {"toll_score": 73}, {"rank": 14}, {"word_count": 1950}, {"sentiment": -0.4}, {"ok": True}],
    ids=str,
)
def test_a_number_that_the_evidence_does_not_measure_is_the_answers_own(answer):
    assert not found(structured_text(answer), sources=BRIDGE)
    assert sayso.verify(structured_text(answer), sources=BRIDGE).status == "PASS"


def test_a_wrong_number_puts_the_notice_in_every_string():
    answer = Toll(note="For cars.", toll_usd=47.5)
    spans = [(claim.start, claim.end) for claim in sayso.check(structured_text(answer), sources=BRIDGE).findings]
    assert spans
    assert withhold(answer, spans, "Withheld.") == Toll(note="Withheld.", toll_usd=47.5)
