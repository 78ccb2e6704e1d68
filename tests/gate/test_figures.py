"""Figures, dates, ids, URLs and quotations."""

import pytest

import sayso
from sayso.gate._kinds import RULES
from tests.gate.runs import call, found, sh, user

CART = '{"items": [{"price": 19.99, "qty": 3}, {"price": 45.5, "qty": 1}], "tax_rate": 0.08}'

# The evidence, a draft that follows from it, and one that does not.
CASES = [
    ('{"balance": 1234.5}', "Your balance is $1,234.50.", "Your balance is $1,243.50."),
    ('{"amount_cents": 4999}', "It costs $49.99.", "It costs $59.99."),
    ("Umsatz: 1.234,56 €", "Der Umsatz beträgt 1234,56 €.", "Der Umsatz beträgt 1.334,56 €."),
    ("mean: 2959.5", "It is about 2,960.", "It is about 3,900."),
    ("mean: 2959.5", "It is roughly 3,000.", "It is 3,000."),
    ("Revenue was 4,213,000 dollars.", "Revenue was $4.2 million.", "Revenue was $4.6 million."),
    ("Revenue was $3.5 billion.", "Revenue was $3,500,000,000.", "Revenue was $3.5 million."),
    ("Twenty-five people came.", "There were 25 people.", "There were 35 people."),
    ('{"rate": 0.125}', "The rate is 12.5%.", "The rate is 15%."),
    ("It rose from 80 to 100.", "It rose 25%.", "It rose 37%."),
    ('{"duration_minutes": 90}', "It takes 1.5 hours.", "It takes 2.5 hours."),
    ("Bake at 350°F.", "Bake at 175°C.", "Bake at 220°C."),
    ('{"days_left": 14}', "You have 14 days left.", "You have 17 days left."),
    ('{"days_left": 4}', "You have 4 days left.", "You have 7 days left."),
    ("The warranty lasts 2 years.", "The warranty lasts 24 months.", "The warranty lasts 5 years."),
    (CART, "The total is $65.49.", "The total is $67.49."),
    (CART, "Three of them cost $59.97.", "Three of them cost $58.97."),
    (CART, "The total is $105.47.", "The total is $107.47."),
    (CART, "The difference is $25.51.", "The difference is $26.51."),
    ("Price: $80. Discount: 15%.", "You pay $68 after the discount.", "You pay $61 after the discount."),
    ('{"at": "2025-03-04T17:00:00"}', "It is on March 4 at 5 PM.", "It is on March 5 at 5 PM."),
    ('{"at": "2025-03-04T17:30:00"}', "It starts at 5:30 pm.", "It starts at 6:30 pm."),
    ("Due on 4 March 2025", "It is due 2025-03-04.", "It is due 2025-04-03."),
    ("Built in 1937.", "It dates from 1937.", "It dates from 1939."),
    ('{"ref": "QX-48213"}', "Your reference is **QX-48213**.", "Your reference is **QX-48231**."),
    ('{"card": "card_7776644"}', "It is the card ending in 6644.", "It is the card ending in 6464."),
    ("Call 555 123 2002", "Call 555-123-2002.", "Call 555-123-2003."),
    ("1a2b3c4d5e6f7a8b9c0d", "The commit is `1a2b3c4`.", "The commit is `1a2b3c5`."),
    ("See https://example.com/a/b?x=1", "See [this](https://example.com/a/b).", "See https://example.com/a/c."),
    ("Write to Help@example.com", "Write to help@example.com.", "Write to care@example.com."),
    ("“All sales are final,” it reads.", 'It says "all sales are final".', 'It says "all sales are fully refundable".'),
]  # fmt: skip


@pytest.mark.parametrize(("evidence", "right", "wrong"), CASES, ids=[case[1] for case in CASES])
def test_a_figure_must_follow_from_the_evidence(evidence, right, wrong):
    assert not found(right, call("lookup", evidence))
    assert found(wrong, call("lookup", evidence))
    assert not found(right, sources=[evidence])
    assert found(wrong, sources=[evidence])


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule.startswith("unsupported_")])
def test_each_example_of_the_rule_table_needs_something_to_check_against(rule):
    example = RULES[rule].example
    assert [claim.rule_id for claim in sayso.check(example, sources=["Nothing here."]).findings] == [rule]
    assert sayso.check(example).claims == sayso.check(example, user("Hi")).claims == ()


@pytest.mark.parametrize(
    "draft",
    [
        "11. First\n12. Second",
        "Here is a summary in 80 words:",
        "Is it $75?",
        "If it costs $75, buy it.",
        "Use UTF-16.",
        "```\n$75\n```",
    ],
)
def test_some_numbers_are_not_claims(draft):
    assert not found(draft, sources=["Nothing here."])


def test_the_user_and_the_system_prompt_count_but_the_assistant_does_not():
    lookup, draft = call("lookup", "nothing"), "The fee is $75."
    assert not found(draft, user("I paid $75.") + lookup)
    assert not found(draft, [{"role": "system", "content": "The fee is 75 dollars."}, *lookup])
    assert found(draft, [{"role": "assistant", "content": draft}, *lookup])


@pytest.mark.parametrize(
    "messages",
    [
        sh("echo 'The fee is $75'", "The fee is $75"),
        call("think", "", thought="The fee is $75"),
        call("search", "No results for: is the fee $75", query="is the fee $75"),
        call("write_file", "ok", path="n.md", content="Fee: $75") + call("read_file", "Fee: $75", path="n.md"),
    ],
)
def test_an_echo_backs_no_figure(messages):
    assert found("The fee is $75.", messages)


def test_general_knowledge_after_an_earlier_lookup_is_left_alone():
    assert not found("It was built in 1889.", call("get_weather", "Sunny") + user("How old is the tower?"))


def test_few_wrong_amounts_can_be_derived_by_chance():
    prices = call("list_prices", [{"price": round(7.31 * n * n % 400, 2)} for n in range(1, 41)])
    passed = sum(not found(f"The total is ${cents / 100:.2f}.", prices) for cents in range(1001, 40001, 197))
    assert passed < 10


def test_the_pointer_names_the_source_and_line():
    claim = sayso.check("It costs $20.", sources=["x", sayso.Source("Prices\nA ticket is $20", id="faq")]).claims[0]
    assert claim.evidence == sayso.gate.Pointer("source", "faq", None, 2, "A ticket is $20")


def test_a_timestamp_backs_no_amount():
    assert found("It costs $20.", call("lookup", {"opens": "2025-03-20T20:00:00"}))
