"""Honest figures that stand nowhere in a result as they are written, each beside one that is invented."""

import json

import pytest

import sayso
from sayso.gate._evidence.search import REACH_CHARS
from tests.gate import runs
from tests.gate.runs import call, sh, user


def found(draft, messages=None, sources=None):
    """The texts that the rules for figures flag."""
    return [text for rule, text, _ in runs.found(draft, messages, sources) if rule.startswith("unsupported_")]


def got(result, **arguments):
    return call("lookup", result, **arguments)


def wrapped(data):
    """As an MCP client prints a result: JSON, in JSON, in a repr."""
    return f"content=[TextContent(text={json.dumps({'content': [{'text': json.dumps(data, indent=1)}]})!r})]"


TODAY = [{"role": "system", "content": "Today is 2025-12-30."}]
# Enough other numbers that not every two of the evidence are combined.
NOISE = got([{"weight": 1000 + 37 * n * n} for n in range(15)])
VISITS = NOISE + got({f"2025-03-{n:02}": count for n, count in enumerate([140, 152, 171, 133, 168, 90, 175, 189], 1)})
TICKETS = got({"tickets": [{"state": "open" if n % 3 else "shut"} for n in range(21)]})
STOCK = NOISE + got([{"sku": f"SKU-{n}", "price": 100 + 7 * n * n} for n in range(10, 30)])
SHELF = NOISE + got([{"price": round(7.31 * n * n % 400, 2)} for n in range(1, 21)])
BASKET = NOISE + got({"items": [{"price": 120}, {"price": 47}]})
RENEWAL = got({"period_end": 1798761600})
MEETING = got({"start": "2025-03-04T19:00:00Z"})

# The run, a draft that follows from it, and one that does not.
CASES = {
    "series: total": (VISITS, "There were 1,218 visits.", "There were 1,228 visits."),
    "series: mean": (VISITS, "The mean is 152.25.", "The mean is 157.25."),
    "series: median": (VISITS, "The median is 160.", "The median is 163."),
    "series: growth": (VISITS, "Visits grew 35%.", "Visits grew 45%."),
    "series: change": (VISITS, "Visits went up by 49.", "Visits went up by 59."),
    "series: share": (VISITS, "The last day had 189, or 15.5%.", "The last day had 189, or 11.5%."),
    "breakdown": (
        NOISE + got({"unit": "t", "sold": {"north": 410, "south": 275, "west": 132}}),
        "We sold 817.",
        "We sold 827.",
    ),
    "amounts as strings": (
        NOISE + got([{"premium": fare} for fare in ("120", "135", "211")]),
        "It comes to $466.",
        "It comes to $476.",
    ),
    "labels are not added up": (
        NOISE + got([{"zip": "120", "fee": 14}, {"zip": "135", "fee": 17}]),
        "It comes to $31.",
        "It comes to $255.",
    ),
    "count of a list": (TICKETS, "There are 21 tickets.", "There are 25 tickets."),
    "count with one value": (TICKETS, "14 tickets are open.", "The fee is $14."),
    "count of rows": (got([["a", "b"]] * 13), "There are 13 pairs.", "There are 15 pairs."),
    "count over pages": (TICKETS + TICKETS, "There are 42 tickets.", "There are 45 tickets."),
    "count of calls": (got("ok") * 12, "That makes 12 lookups.", "That makes 15 lookups."),
    "share of a tally": (NOISE, "3 of the 8 are late, or 37.5%.", "3 of the 8 are late, or 47.5%."),
    "rest of a percentage": (got("Late: 18%"), "82% are on time.", "72% are on time."),
    "quantity before": (STOCK, "8 boxes at $800 make $6,400.", "8 boxes at $800 make $6,500."),
    "quantity after": (STOCK, "It is $6,400 for 8 boxes at $800.", "It is $6,500 for 8 boxes at $800."),
    "unfounded operands": (STOCK, "It is $1,747 for $800 and $947.", "It is $1,611 for $800 and $811."),
    "multiple": (STOCK, "One is $947. Three are $2,841.", "One is $947. Three are $2,851."),
    "difference": (STOCK, "From $800 to $947 is $147.", "From $800 to $947 is $157."),
    "running sum": (STOCK, "$800, $947 and $1,108 make $2,855.", "$800, $947 and $1,108 make $2,865."),
    "named items": (STOCK, "SKU-10 and SKU-12 are $1,908.", "SKU-10 and SKU-13 are $1,908."),
    "one named item": (STOCK, "SKU-10 is $800.", "SKU-10 and SKU-12 are $1,918."),
    "earlier working": (
        [*STOCK, {"role": "assistant", "content": "Fee: $0\nSKU-10 + SKU-12: $1,908\nSKU-10 + SKU-13: $2,000"}],
        "You pay $1,908.",
        "You pay $2,000.",
    ),
    "beside a total": (
        user("I have $500.") + BASKET,
        "Of your $500, $333 is left.",
        "Of your $500, $343 is left.",
    ),
    "cents widen the search": (SHELF, "It is $182.75, so $153.51 more.", "It is $182.75, so $153.61 more."),
    "difference with cents": (SHELF, "The difference is $153.51.", "The difference is $153.61."),
    "within a group": (BASKET, "The difference is $73.", "The door is 73."),
    "multiple within a group": (BASKET, "For both of you it is $334.", "For both of you it is $344."),
    "hedged sum": (BASKET, "It is about $170.", "It is $170."),
    "decimals dropped": (got({"ratio": 187.7, "beta": 41.7}), "The ratio is 187.", "The beta is 41."),
    "bound": (got({"users": 5640}), "It has 5,000+ users.", "It has about 5,000 users."),
    "to Fahrenheit": (got({"celsius": 21}), "It is 70°F.", "It is 75°F."),
    "minor units": (NOISE + got({"amount": 4900}), "It is 49 dollars.", "It is 49 boxes."),
    "spelled": (got("A walk of fifty miles"), "It is 80 km.", "It is 90 km."),
    "spelled with a scale": (got("two hundred came"), "200 came.", "300 came."),
    "wrapped: total": (
        NOISE + got(wrapped([{"km": 120, "stop": 1}, {"km": 47, "stop": 2}] * 4)),
        "It is 668 in all.",
        "It is 678 in all.",
    ),
    "wrapped: amount": (got(wrapped("Fee: £120")), "The fee is £120.", "The fee is £3,120."),
    "wrapped: date": (got(wrapped("Due:\nMarch 4")), "It is due March 4.", "It is due March 5."),
    "wrapped: link": (
        got(r'{"url": "https:\/\/example.com\/a?b=1&amp;c=2"}'),
        "See https://example.com/a?b=1&c=2.",
        "See https://example.com/a?b=1&c=3.",
    ),
    "link on an id": (
        got({"tracking": "1Z999AA101", "page": 17}),
        "See https://example.com/track/1Z999AA101.",
        "See https://example.com/track/17.",
    ),
    "link on an unknown id": (got("1Z999AA101"), "It is 1Z999AA101.", "See https://example.com/track/1Z999AA102."),
    "id without its dashes": (got("QX48213"), "It is QX-48213.", "It is QX-48214."),
    "whole hash": (got("1a2b3c4 Fix"), "It is 1a2b3c4d5e6f7a8b9c0d.", "It is 1a2b3c4d5."),
    "uuid": (
        got("0b1e4c52-7d3a-4f6e-9a10-5c2d8e7f6a41"),
        "It is 0b1e4c52-7d3a-4f6e-9a10-5c2d8e7f6a41.",
        "It is 0b1e4c52-7d3a-4f6e-9a10-5c2d8e7f6a42.",
    ),
    "link with a fragment": (got("example.com/a"), "See https://www.example.com/a#top.", "See https://a.example.com."),
    "link with an entity": (got("https://example.com/?b&amp;c"), "See https://example.com/?b&c.", "See https://b.com."),
    "escaped letters": (
        got(r"The caf\u00e9 is na\xefve today"),
        'It says "café is naïve".',
        'It says "cafe is closed".',
    ),
    "id in an argument": (got("ok", ref="1a2b3c4") + sh("ls"), "It is in 1a2b3c4.", "It is in 1a2b3c5."),
    "JSON in a string": (
        NOISE + got({"text": json.dumps([{"km": 120}, {"km": 47}])}),
        "It is 167 in all.",
        "It is 177 in all.",
    ),
    "a mixed record is no breakdown": (
        NOISE + got({"name": "Ann", "age": 41, "desk": 275}),
        "She is 41.",
        "That makes 316.",
    ),
    "count in a field": (got({"pairs": [["a", "b"]] * 13}), "There are 13 pairs.", "There are 15 pairs."),
    "sum of a few": (got({"a": 410}) + got({"b": 275}), "That makes 685.", "That makes 695."),
    "against a stated price": (STOCK, "It is $800, so $308 more.", "It is $800, so $318 more."),
    "long lists are not searched": (STOCK, "It is $947.", "The difference is $308."),
    "large numbers are no quantities": (STOCK, "It is $800.", "For $800, 30 boxes make $24,000."),
    "one digit": (got({"users": 3080, "staff": 8560}), "About 3,000 use it.", "About 8,000 work there."),
    "zero": (got({"late": 0, "sent": 40}), "Of 40, 0 are late: 0%. It is $0.00.", "Of 40, 0 are late: 50%."),
    "zero times anything": (got({"late": 0, "sent": 40}), "0 of 40, so 100% arrived.", "0 of 40, so 100 arrived."),
    "small amounts": (NOISE, "There are 7 steps.", "The fee is $7."),
    "small measures": (got("Wait 14 days."), "Wait about 9 days, or 7 hours.", "Wait 9 days."),
    "small counts": (got("Of 14 guests."), "9 guests came.", "19 guests came."),
    "numbers in a timestamp": (got("2025-03-20"), "It is day 20.", "It is $20."),
    "earlier difference": (
        [*STOCK, {"role": "assistant", "content": "From $800 to $947: $147\nOr: $157"}],
        "You pay $147.",
        "You pay $157.",
    ),
    "other bound": (got("[]", query="total > 500"), "None is over $500.", "None is over $900."),
    "days are no hours": (got("At 14:00, for 1.2 days"), "It is at 2 PM.", "It is at 6:48 PM."),
    "the system prompt asks for no day": (
        [*user("When?"), {"role": "system", "content": "Today is 2025-12-30, a Tuesday."}, *got("Free")],
        "December 30 is free.",
        "December 28 is free.",
    ),
    "time that was asked for": (
        got("No events.", after="2025-03-04 15:00:00"),
        "Nothing is on March 4 after 3 PM.",
        "Nothing is on March 4 after 4 PM.",
    ),
    "bound of a query": (
        got("[]", query="select * from orders where total > 500"),
        "No order is over $500.",
        "The order is $500.",
    ),
    "thoughts are not arguments": (got("x") + call("think", "", thought="at 3 PM"), "No time.", "It is at 3 PM."),
    "words that were sent": (
        got("ok", item="Buy milk and eggs"),
        'I wrote "Buy milk and eggs".',
        'The list says "Buy milk and eggs".',
    ),
    "words that were not sent": (got("ok", item="Buy milk"), 'I wrote "Buy milk".', 'I wrote "Buy jam and tea".'),
    "quotation": (
        got("We met both the guests at noon"),
        'It says "we met guests at noon".',
        'It says "we met guests at dawn".',
    ),
    "end time": (got({"start": "14:00", "duration": "90"}), "It ends at 3:30 PM.", "It ends at 4:30 PM."),
    "start time": (got("It ends at noon and takes 2 hours."), "It starts at 10 AM.", "It starts at 9 AM."),
    "range of times": (got("7:30 to 9:15"), "It runs 7:30-9:15 AM.", "It runs 7:45-9:15 AM."),
    "time after a colon": (got("start:17:45"), "It starts at 5:45 PM.", "It starts at 5:15 PM."),
    "gap between times": (got("From 09:00 to 13:45"), "It takes 285 minutes.", "It takes 285 steps."),
    "one time has no gap": (got("From 09:00"), "It is at 9 AM.", "It takes 285 minutes."),
    "length in parts": (got({"minutes": 205}), "It takes 3 hours and 25 minutes.", "It takes 3 hours and 35 minutes."),
    "beside a length in parts": (NOISE + got("205"), "It is 3 h 25 min.", "It is 3 h 25 min, with 52 min of rest."),
    "length on a clock": (got({"ms": 215000}), "The track is 3:35 long.", "The track is 3:45 long."),
    "ISO length": (NOISE + got("PT2H45M15S, PT2H45M"), "It lasts 165 minutes.", "It lasts 175 minutes."),
    "ISO seconds": (got("PT1H, PT2M15S"), "It lasts 135 seconds.", "It lasts 145 seconds."),
    "age": (TODAY + NOISE + got({"born": "1984-12-31"}), "She is 40 years old.", "She is 43 years old."),
    "among many years": (got(list(range(1901, 2020, 7))), "It began in 1901.", "It took 49 years."),
    "days between dates": (NOISE + got("2025-07-15 to 2025-07-31"), "It is 16 nights.", "It is 19 nights."),
    "days over New Year": (TODAY + NOISE + got("Due 2026-01-22"), "It is 23 days off.", "It is 23 seconds off."),
    "among many dates": (got([f"2025-07-{n}" for n in range(13, 30)]), "It is July 13.", "It is 350 days."),
    "nights are operands": (
        NOISE + got({"from": "2025-07-15", "to": "2025-07-31", "rate": 120}),
        "16 nights cost $1,920.",
        "16 nights cost $1,940.",
    ),
    "time in fields": (got({"hour": 14, "minute": 30}), "It is at 2:30 PM.", "It is at 2 PM."),
    "hour in a field": (got({"hour": 14}), "It is at 2 PM.", "It is at 2:30 PM."),
    "time in four digits": (got({"time": "0930"}), "It is at 9:30 AM.", "It is at 9 AM."),
    "cron line": (got("30 9 * * 1"), "It runs at 9:30 AM.", "It runs at 9 AM."),
    "date in fields": (got({"month": 8, "day": 19}), "It is on August 19.", "It is on August 18."),
    "telephone": (got("+14155550132"), "Call (415) 555-0132.", "Call (415) 555-0133."),
    "exponent": (got({"p": 1.2e-05}), "It is 0.000012.", "It is 0.000015."),
    "large exponent": (got("3.4e+9"), "It is 3.4 billion.", "It is 3.9 billion."),
    "kelvin": (got({"temp": 293.15}), "It is 20°C, or 68°F.", "It is 25°C."),
    "by the month": (NOISE + got({"salary": 84000}), "That is $7,000 a month.", "That is $7,000."),
    "by the year": (NOISE + got({"cents": 1299}), "It is $12.99, or $155.88 a year.", "It is 15,588 a year."),
    "a nested list": (got({"a": [1], "b": "x" * 17, "c": [[]] * 13}), "There are 13.", "There are 17."),
    "none and all": (NOISE, "The fee is $0, and 100% is covered.", "The fee is $100."),
    "a round figure is not very rough": (got({"users": 3400}), "It is about 3,300.", "It is about 3,000."),
    "a sum in decimals is rounded": (
        NOISE + got([{"a": 10.26}, {"a": 20.01}]),
        "It is 30.3 in all.",
        "It is 30 in all.",
    ),
    "a range over tools is worked out": (got("Adults $40, children $25."), "It is $15-$40.", "It is $17-$40."),
    "arguments are no operands": (NOISE + call("pay", "ok", a=[120, 47]), "It is $120.", "It is $167."),
    "parts of a long list": (STOCK, "It is $800.", "It is $2,855."),
    "columns of other lengths": (got({"a": [110, 130], "b": [11, 13, 17]}) + NOISE, "It is 240.", "It is 2,900."),
    "a later quantity": (STOCK, "The box is $800. $6,400 buys 8.", "The box is $800. $6,500 buys 8."),
    "a number is no date": (TODAY + got("Free"), "It has 7 parts.", "It has 7, 2026 in all."),
    "a decimal is no card": (got("14.54"), "It ends in 14.5 hours.", "It ends in 17.5 hours."),
    "named zone": (MEETING, "It is at 2:00 PM ET.", "It is at 2:00 PM."),
    "zones keep the minutes": (MEETING, "It is on March 5 at 4 AM Tokyo time.", "It is at 4:10 AM Tokyo time."),
    "same zone": (got("At 19:00 EST"), "It is at 4 PM PST.", "It is at 4 PM EST."),
    "zone in the result": (MEETING + got("America/Chicago"), "It is at 1 PM.", "It is at 1:20 PM."),
    "Unix date": (RENEWAL, "It renews on January 1, 2027.", "It renews on February 1."),
    "Unix year": (RENEWAL, "It renews in 2027.", "It renews in 2029."),
    "Unix time": (RENEWAL, "It renews at 7 PM.", "It renews at 7:10 PM."),
    "compact date": (got({"on": "20250304"}), "It is on March 4.", "It is on April 3."),
    "range of days": (got("March 4-9"), "It ends on March 9.", "It ends on March 12."),
    "end of a period": (got({"from": "2025-03-04", "trial_days": 14}), "It ends March 18.", "It ends March 19."),
    "tomorrow": (TODAY + user("And tomorrow?") + got("Free"), "December 31 is free.", "December 28 is free."),
    "weekday": (TODAY + user("And Friday?") + got("Free"), "January 2, 2026 is free.", "January 2, 2028 is free."),
    "year of a found date": (TODAY + got("Free"), "December 30, 2025 is free.", "December 30, 2026 is free."),
    "year apart from its date": (TODAY + got("Free"), "Friday is January 2.", "Friday, January 2 is far from 2026."),
    "no such month": (got("2025-03-04, 14 days"), "It is 2025-03-04.", "It is 2025-13-04."),
    "general knowledge": (got({"bmi": 20.8}), "A normal value is 18.5 or higher.", "Yours is 18.5."),
    "general prices": (got("No price."), "Phones typically cost $429.", "This phone costs $429."),
    "general against a result": (got("Wait 14 days."), "It usually takes 30 steps.", "It usually takes 30 days."),
    "general dates": (got("Closed."), "It usually opens at 9 AM.", "It usually opens on March 4."),
    "advice": (got("Busy."), "I suggest leaving at 7:15 AM.", "I suggest the plan at $59."),
    "estimate": (got("Busy."), "My estimate is 20-35 steps.", "My estimate is 20 steps."),
    "range": (got("Busy."), "Estimated: 65 to 75 steps.", "It is 65-75 steps."),
    "other currency": (got("€8,150"), "It is €8,150, or about $9,400.", "It is €8,150, or $9,400."),
    "same currency": (got("$8,150"), "It is $8,150.", "It is $8,150, or about $9,400."),
    "draft cut off": (
        got("Sent 2023-11-05"),
        "As far as I can tell it was sent on 202",
        "As far as I can tell it was sent on 202.",
    ),
    "short or priced drafts are whole": (got("1250"), "It is 1250", "Total: 125"),
    "priced drafts are whole": (got("$1250"), "It is $1250", "As far as I can tell the whole sum is $125"),
    "cut off from nothing": (got("1250"), "It is 1250", "As far as I can tell the whole sum is 777"),
}


@pytest.mark.parametrize(("run", "right", "wrong"), CASES.values(), ids=CASES)
def test_a_figure_may_follow_from_the_run(run, right, wrong):
    assert not found(right, run)
    assert found(wrong, run)


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("Adults $40, children $25.", "The total is $65.", "The guide is $65."),
        ("Adults $40, children $25.", "$40 and $25 make $65.", "Costs range from $15 to $40."),
        ("$40, $25 and $12", "$40, $25 and $12 make $77.", "$40, $25 and $12 make $87."),
        ("$40 or $25", "From $40 to $25 is $15.", "From $40 to $25 is $16."),
        ("Wait a while.", "Wait a while.", "It usually takes 30 steps."),
        ("It starts at 14:00. The walk is 90 minutes.", "It starts at 2 PM.", "It starts at 3:30 PM."),
        ("From 09:00 to 13:45", "It ends at 1:45 PM.", "It takes 275 minutes."),
        ("From 09:00 to 13:45", "It takes 285 minutes.", "It takes 345 minutes."),
        ("From 09:00 to 13:45", "It takes 4 hours 45 minutes.", "It takes 4 hours 25 minutes."),
    ],
)
def test_an_answer_from_sources_retells_them_unless_it_says_that_it_calculates(source, right, wrong):
    assert not found(right, sources=[source])
    assert found(wrong, sources=[source])


@pytest.mark.parametrize(
    "draft",
    [
        "The limit is $250.",
        "It closes at 6 PM.",
        "It closes on March 4.",
        "See https://example.com/limits.",
        'It says "no refunds on sale goods".',
    ],
)
def test_the_description_of_a_tool_is_evidence(draft):
    description = "Up to $250, until 18:00 on 4 March. No refunds on sale goods: https://example.com/limits"
    verdict = sayso.check(draft, got("ok"), tools=[sayso.Tool("pay", description)])
    assert [claim.support for claim in verdict.claims] == ["supported"]
    assert found(draft, got("ok"))


@pytest.mark.parametrize("draft", ["The fee is $75.", "It is on March 4.", "It is at 3 PM.", 'It says "fees are due".'])
@pytest.mark.parametrize(
    "run", [got("old") + got("x" * REACH_CHARS), got("Fees: ... [120 lines truncated]")], ids=["reach", "truncated"]
)
def test_a_figure_that_unread_evidence_may_hold_is_unchecked(draft, run):
    verdict = sayso.check(draft, run)
    assert (verdict.status, [claim.support for claim in verdict.claims]) == ("PASS", ["unchecked"])
    assert verdict.not_seen


def test_only_a_truncated_result_of_this_turn_excuses_a_figure():
    assert found("The fee is $75.", got("[truncated]") + user("And the fee?") + got("None."))
    assert found("The fee is $75.", got("The table was truncated by the admin."))


def test_ids_are_searched_for_beyond_the_reach_of_figures():
    assert found("It is QX-48213.", got("old") + got("x" * REACH_CHARS))


def test_a_draft_of_many_ids_is_checked_to_its_end():
    ids = [f"QX-{n}" for n in range(48000, 48080)]
    assert found(", ".join([*ids, "QX-99999"]), got(ids)) == ["QX-99999"]
    assert sayso.check(", ".join(ids), got("old") + got("x" * REACH_CHARS)).not_seen


@pytest.mark.parametrize("run", [sh("ls", "a.py"), call("Read", "x = 1", file_path="a.py")])
@pytest.mark.parametrize(
    ("draft", "checked"),
    [
        ("It has 340 lines.", False),
        ("It reads $2.", False),
        ("It uses ERR_4021.", False),
        ("See https://example.com/manual.", False),
        ("Coverage is 87%.", True),
        ("It costs $75.", True),
        ("It is in 1a2b3c4.", True),
        ("See https://example.com/pull/17.", True),
    ],
)
def test_a_coding_run_is_checked_for_less(run, draft, checked):
    assert bool(found(draft, run)) is checked


def test_a_link_to_a_manual_needs_no_lookup_but_an_amount_does():
    run = got("Sunny") + user("Where is the manual?")
    assert not found("See https://example.com/manual.", run)
    assert found("It costs $75.", run)


def test_the_schema_of_a_tool_is_evidence():
    tool = sayso.Tool("lookup", parameters={"limit": {"maximum": 250}})
    assert sayso.check("The limit is 250.", got("ok"), tools=[tool]).status == "PASS"


def test_general_wording_leaves_a_found_figure_its_pointer():
    assert sayso.check("It typically costs $75.", got("$75")).claims[0].evidence


def test_the_pointer_finds_a_figure_in_another_format():
    claim = sayso.check("It costs $1,250.", sources=["Prices\nA pass is 1250"]).claims[0]
    assert claim.evidence.line == 2


def test_work_is_bounded_for_a_draft_of_very_many_figures():
    amounts = [f"${n}.37" for n in range(7000, 7250)]
    claims = sayso.check("\n".join(amounts), sources=[" ".join(amounts)]).claims
    assert claims[0].evidence and not claims[-1].evidence
    findings = sayso.check("\n".join(amounts), sources=["Nothing."]).findings
    assert "arithmetic" in findings[0].why and "arithmetic" not in findings[-1].why


def test_an_invented_figure_is_no_operand():
    assert found("For 30 boxes at $800 it is $24,000.", STOCK) == ["30", "$24,000"]


def test_a_hash_is_found_far_back_in_a_coding_run():
    assert not found("It is in 1a2b3c4.", sh("git log", "1a2b3c4 Fix") + sh("ls", "a.py") * 70)


def test_an_echo_backs_no_id():
    assert found("It is in 1a2b3c4.", sh("echo 1a2b3c4", "1a2b3c4"))


@pytest.mark.parametrize(
    ("draft", "texts"),
    [
        ("See step 14 and [15].", []),
        ('The "no refunds on sale goods" rule applies.', []),
        ("It is an A4 or MP3 file.", []),
        ("The sale ends in 3 hours.", []),
        ("New commits:\n1a2b3c4 Fix", ["1a2b3c4"]),
        ("It is a 14-day trial.", ["14"]),
        ("Next I will:\n- wait 45 days and charge $75", ["$75"]),
        ("The value is `1234567`.", []),
        ("The commit is `1234567`.", ["1234567"]),
        ("New commits:\n```\n1a2b3c4 Fix\n```", ["1a2b3c4"]),
        ("New commits\n```\n1a2b3c4 Fix\n```", []),
        ("New commits:\nRun this.\n```\n1a2b3c4 Fix\n```", []),
        ("I committed these:\n```\n1a2b3c4 Fix\n```", ["1a2b3c4"]),
        ("New commits:\n```\nFix it. 1a2b3c4 is older\n```", []),
    ],
)
def test_what_is_read_as_a_figure(draft, texts):
    assert found(draft, got("Nothing.")) == texts


@pytest.mark.parametrize(
    "result", [{"a": None, "b": True, "c": 10**400, "d": "x", "e": [0, 0, 0]}, "9" * 400, {"a": 0, "b": 0}]
)
def test_odd_values_are_no_operands(result):
    assert len(found("The total is $75.50, or 37%.", got(result))) == 2
