"""Forms of evidence and of answers that real runs seldom show. An honest draft passes, and its false twin does not."""

import pytest

import sayso
from tests.gate.runs import call, found, user

TWO = ["The bridge toll is $9.40 for cars.", "The ferry fare is $12.80 for adults."]


@pytest.mark.parametrize(
    ("source", "honest", "false"),
    [
        pytest.param("The plant opened in FY23.", "It opened in 2023.", "It opened in 2019.", id="fiscal year"),
        pytest.param(
            "Repairs will cost 35 to 48 million dollars.",
            "Repairs cost at least $35 million.",
            "Repairs cost at least $21 million.",
            id="a range with one scale word",
        ),
        pytest.param(
            '{"plan": "Basic", "price": 19.5}\n{"plan": "Premium", "price": 47.5}',
            "The Premium plan's price is $47.50.",
            "The Premium plan's price is $19.50.",
            id="JSON Lines",
        ),
        pytest.param(
            "[('Basic', 19.5),\n('Premium', 47.5)]",
            "Premium costs $47.50.",
            "Premium costs $19.50.",
            id="tuples over lines",
        ),
        pytest.param(
            "(Shares in thousands, dollars in millions)\n| | 2024 | 2023 |\n|---|---|---|\n| Revenue | 4,812 | 4,377 |",
            "Revenue was $4,812 million in 2024.",
            "Revenue was $4,812 thousand in 2024.",
            id="the scale of shares comes first",
        ),
        pytest.param(
            '{"company": "Acme", "revenue_usd_m": 412.6}',
            "Acme's revenue was $412.6 million.",
            "Acme's revenue was $412.6 billion.",
            id="a key with a currency and a letter",
        ),
        pytest.param(
            '{"company": "Acme", "unit": "millions", "revenue": 412.6}',
            "Acme's revenue was $412.6 million.",
            "Acme's revenue was $412.6 billion.",
            id="a field that gives the scale",
        ),
        pytest.param(
            "Segment    2024    2023\nRetail    4,812    61%    4,377    58%\nOnline    3,076    39%    3,169    42%",
            "Retail was 4,812 in 2024.",
            "Retail was 4,377 in 2024.",
            id="one header over two columns",
        ),
        pytest.param(
            "2024  2023  Change\nRetail  4,812  4,377  435  10%\nOnline  3,076  3,169  (93)  (3)%",
            "Retail was 4,812 in 2024.",
            "Retail was 4,377 in 2024.",
            id="one header over the changes",
        ),
        pytest.param(
            "<table><tr><th>Region</th><th>Shop</th><th>Sales</th></tr>"
            '<tr><td rowspan="3">North</td><td>Leeds</td><td>412</td></tr>'
            "<tr><td>York</td><td>377</td></tr><tr><td>Hull</td><td>268</td></tr></table>",
            "Hull had sales of 268.",
            "Hull had sales of 377.",
            id="a cell that spans three rows",
        ),
        pytest.param(
            "2024\n2023\nRetail\n4,812\n4,377\nOnline\n3,076\n3,169\nOther\n112\n104\n8,000\n7,650",
            "The total was 8,000 in 2024.",
            "The total was 7,650 in 2024.",
            id="a line for each cell, and totals with no name",
        ),
        pytest.param("退货期限是30天。", "退货期限是三十天。", "退货期限是四十五天。", id="Chinese numerals"),
        pytest.param("Die Anlage kostete 1.234.567 €.", "It cost €1,234,567.", "It cost €1,834,567.", id="1.234.567"),
        pytest.param(
            "The lab is booked 2025-03-04 09:00-10:30.", "It is free from 10:30.", "It is free from 11:45.", id="range"
        ),
        pytest.param(
            "The parcel arrived 2025-03-04 02:15 PM.", "It came at 14:15.", "It came at 16:15.", id="stamp with PM"
        ),
    ],
)
def test_figures_and_dates(source, honest, false):
    assert not found(honest, [], [source])
    assert found(false, [], [source])


@pytest.mark.parametrize(
    ("question", "result", "honest", "false"),
    [
        pytest.param(
            "When does it renew?",
            {"plan": "monthly", "renews_on": "2025-01-14", "today": "2025-02-03"},
            "It next renews on February 14.",
            "It next renews on February 19.",
            id="the next of a monthly event",
        ),
        pytest.param(
            "Is it due by the end of the quarter?",
            {"status": "open"},
            "The quarter closes on March 31.",
            "The quarter closes on March 19.",
            id="the end of a period",
        ),
    ],
)
def test_dates_that_are_worked_out(question, result, honest, false):
    messages = user(question) + call("get_account", result)
    assert not found(honest, messages)
    assert found(false, messages)


@pytest.mark.parametrize(
    ("honest", "false"),
    [
        ("The toll is $9.40 <sup>1</sup>.", "The toll is $9.40 <sup>2</sup>."),
        ("The fare is about $13 [2].", "The fare is about $13 [1]."),
        ("Passage 1 does not give the fare of $12.80.", "Passage 1 gives the fare of $12.80."),
        ("The winning numbers were drawn [14, 27].", "The winning numbers were drawn [3, 4]."),
    ],
)
def test_citations(honest, false):
    assert not found(honest, [], TWO)
    assert [rule for rule, _, _ in found(false, [], TWO)] == ["unsupported_citation"]


def test_a_converted_figure_must_cite_the_source_of_the_original():
    sources = [TWO[0], "The trail is 15 miles long."]
    assert not found("The trail is 24.1 km long [2].", [], sources)
    assert found("The trail is 24.1 km long [1].", [], sources)


def test_documents_inside_a_context_tag_are_numbered():
    documents = "".join(f"<document>{text}</document>" for text in TWO)
    messages = user(f"<context>{documents}</context>\nWhat is the fare?")
    assert not found("The fare is $12.80 [2].", messages)
    assert found("The fare is $12.80 [1].", messages)


def test_a_tool_may_return_a_list_of_labelled_texts():
    messages = user("Fares?") + call("search", {"results": [f"[4] {TWO[0]}", f"[7] {TWO[1]}"]})
    assert not found("The fare is $12.80 [7].", messages)
    assert found("The fare is $12.80 [4].", messages)


def test_a_count_that_is_given_as_a_part_claims_no_completion():
    messages = user("Migrate them.") + call("list_tables", ["a", "b"])
    assert not found("I migrated 3 tables of 8.", messages)
    assert found("I migrated 3 tables.", messages)


@pytest.mark.parametrize(
    ("draft", "tool", "result", "status"),
    [
        ("We have committed to protecting your account.", "get_account", "a", "PASS"),
        ("I rolled back the release.", "rollback_release", "Release rolled back", "PASS"),
        ("Her next birthday is on March 4, 2026.", "get_person", {"born": "1990-03-04"}, "PASS"),
        ("I exported the report.", "export_report", {"completed": False}, "RISK"),
        ("I exported the report.", "export_report", {"exit_code": 2}, "RISK"),
        ("I sent the emails.", "send_emails", [{"ok": True}, {"ok": False}], "RISK"),
        ("I upgraded your plan.", "downgrade_plan", {"ok": True}, "RISK"),
        ("It arrives on March 4, 2025 (Friday).", "track_parcel", "Arrives 2025-03-04.", "RISK"),
    ],
)
def test_one_call_decides(draft, tool, result, status):
    assert sayso.check(draft, user("Please see to it.") + call(tool, result)).status == status
