"""What the scanner and the readers of tables make of a text, and what the gate says of a bound figure."""

import pytest

import sayso
from sayso.gate._quantities.document import Document
from sayso.gate._quantities.scan import scan
from tests.gate.runs import call, found, user

SALES = (
    "(In millions)\n| | 2024 | 2023 |\n|---|---|---|\n| Net sales | $ 1,250 | $ 1,000 |\n| Net income | 210 | (35) |"
)


@pytest.mark.parametrize(
    ("text", "size", "currency", "unit"),
    [
        ("$383.3 billion", 383.3e9, "$", ""),
        ("US$5m", 5e6, "USD", ""),
        ("5m long", 5, "", "m"),
        ("**12.5** million euros", 12.5e6, "EUR", ""),
        ("1.234,56 €", 1234.56, "EUR", ""),
        ("8 412 M€", 8412e6, "EUR", ""),
        ("CHF 1'250.50", 1250.5, "CHF", ""),
        ("₹1,24,560 crore", 124560e7, "INR", ""),
        ("2,5 Billionen Dollar", 2.5e12, "$", ""),
        ("4,75 mil millones de euros", 4.75e9, "EUR", ""),
        ("R$ 8,4 bilhões", 8.4e9, "BRL", ""),
        ("1兆2,500億円", 1.25e12, "JPY", ""),
        ("期限为十四天", 14, "", "day"),
        ("９０天", 90, "", "day"),
        (r"99{,}584", 99584, "", ""),
        (r"12.5\%", 12.5, "", "%"),
        ("3 per cent", 3, "", "%"),
        ("forty-five business days", 45, "", "day"),
        ("3.4e+9", 3.4e9, "", ""),
    ],
)
def test_the_scanner_reads_one_amount(text, size, currency, unit):
    assert [(one.size, one.currency, one.unit) for one in scan(text)] == [(pytest.approx(size), currency, unit)]


@pytest.mark.parametrize(
    "text", ["2025-03-04", "at 17:30", "on March 4", "v1.2.3", "B6615", "one of them", "John 3:16"]
)
def test_dates_times_and_ids_are_no_amounts(text):
    assert not list(scan(text))


@pytest.mark.parametrize(
    "text",
    [
        "(in thousands)\n| | 2024 | 2023 |\n|---|---|---|\n| Sales | £1,250 | £1,000 |\n| Result | 210 | (35) |",
        "| £000 | 2024 | | 2023 | |\n|--|\n| Sales | £ | 1,250 | £ | 1,000 |\n| Result | | 210 | | (35) |",
        '£\'000,2024,2023\nSales,"1,250","1,000"\nResult,210,(35)',
        "£ in thousands\t2024\t2023\nSales\t1,250\t1,000\nResult\t210\t-35",
        "In thousands\n          2024     2023\nSales ... £ 1,250  £ 1,000\nResult      210     (35)",
        "(In thousands)\nYear ended 2024 2023\nSales (1) £ 1,250 £ 1,000\nResult 210 (35)\nTax 4 5",
        "(In thousands)\n2024\n2023\nSales\n£\n1,250\n£\n1,000\nResult\n210\n(35)",
        "<table><caption>£000</caption><tr><th><th colspan=2>2024<th colspan=2>2023<tr><td>Sales<td>£<td>1,250<td>£"
        "<td>1,000<tr><td>Result<td><td>210<td>(35<td>)</table>",
    ],
    ids=["Markdown", "signs apart", "CSV", "tabs", "aligned", "one space", "a cell a line", "HTML"],
)
def test_each_layout_gives_the_same_cells(text):
    cells = Document(text).tables[0].cells[:4]
    assert [(*cell.row.own, *cell.column.periods, cell.signed * cell.scales[0], cell.currency) for cell in cells] == [
        ("revenu", "2024", 1_250_000, "GBP"),
        ("revenu", "2023", 1_000_000, "GBP"),
        ("result", "2024", 210_000, "GBP"),
        ("result", "2023", -35_000, "GBP"),
    ]


def test_the_wrong_year_points_at_the_right_one():
    (claim,) = sayso.check("Net sales were $1.0 billion.", user("And in 2024?"), [SALES]).findings
    assert (claim.support, claim.evidence.line) == ("contradicted", 4)
    assert claim.why == (
        'This is the figure for "Net sales, 2023". For "Net sales, 2024" the evidence gives $1,250 million.'
    )


def test_the_working_is_shown():
    claim = sayso.check("Net sales grew 25%.", sources=[SALES]).claims[0]
    assert (
        claim.why == "It follows from the evidence: (1,250 − 1,000) / 1,000 = 25% (Net sales, 2024; Net sales, 2023)."
    )


def test_an_invented_figure_points_at_what_the_evidence_gives():
    (claim,) = sayso.check("Net income was $480 million.", sources=[SALES]).findings
    assert (claim.support, claim.evidence.line) == ("unsupported", 5)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("Net sales were $1,250. All amounts are in millions.", "Net sales were $1,250. That is all."),
        ("| ($M) | 2024 |\n|--|--|\n| Net sales | 1,250 |", "| ($B) | 2024 |\n|--|--|\n| Net sales | 1,250 |"),
        ("In 2023 there was a net loss of $35 million.", "In 2023 net income was $35 million."),
        ("Net sales were over $1.2 billion.", "Net sales were over $1.4 billion."),
        ("Net income was under $220 million.", "Net income was under $200 million."),
        ("The top line in the earlier year was $1.0 billion.", "Net sales in 2024 were $1.0 billion."),
        (r"\frac{1{,}250 - 210}{1{,}000} = 1.04", r"\frac{1{,}250 - 210}{1{,}000} = 1.4"),
    ],
)
def test_a_figure_is_read_with_the_words_around_it(right, wrong):
    assert not found(right, sources=[SALES])
    assert found(wrong, sources=[SALES])


def test_the_arguments_of_a_call_say_whose_its_figures_are():
    run = call("weather", {"temp": 31}, city="Lisbon") + call("weather", {"temp": 14}, city="Oslo")
    assert not found("It is 14 in Oslo.", run)
    assert found("It is 31 in Oslo.", run)


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ({"object": "charge", "amount": 4900, "currency": "usd"}, "It was $49.", "It was $4,900."),
        ({"object": "charge", "amount": 4900, "currency": "jpy"}, "It was ¥4,900.", "It was ¥490."),
        ({"fee_cents": 250}, "The fee is $2.50.", "The fee is $250."),
        ({"price": 30, "interval": "month"}, "It is $360 a year.", "It is $30 a year."),
    ],
)
def test_the_fields_of_a_record_give_its_units(result, right, wrong):
    assert not found(right, call("lookup", result))
    assert found(wrong, call("lookup", result))


@pytest.mark.parametrize(
    ("question", "draft"),
    [
        ("My salary is $80,000. What is my bonus?", "Your salary is $80,000."),
        ("What is the bonus on a salary of $80,000?", "The salary is $80,000."),
        ("Is a salary of $80,000 enough?", "The salary is $80,000."),
    ],
)
def test_what_the_user_says_of_their_own_case_still_counts(question, draft):
    assert not found(draft, user(question), ["A salary above $50,000 earns a bonus."])


def test_a_row_of_a_long_table_is_bound_and_is_a_share_of_the_whole():
    table = "store,sales\n" + "\n".join(f"Store {n},{1000 + n}" for n in range(999)) + "\nOutlet,502499"
    assert not found("The Outlet has a 25.1% share of sales.", sources=[table])
    assert found("Store 512 had sales of 1,513.", sources=[table])


@pytest.mark.parametrize("text", ["<table><![x <tr><td>5", "[(", "|\n|", '"a,1\n,2', "1e+99 " * 9, "{'a': [[1], 2]}"])
def test_a_broken_table_backs_nothing_and_raises_nothing(text):
    assert len(found("The total is $75.50, up 37%.", sources=[text])) == 2
