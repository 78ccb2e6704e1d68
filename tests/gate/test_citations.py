"""Citations. More conversations are in cases/citations.jsonl."""

import pytest

import sayso
from sayso import Source
from tests.gate.runs import call, found, sh, system, user

TOLL, FERRY = "The toll is $9.", "The ferry costs $14."
PLAIN = [TOLL, FERRY]
LABELLED = [f"Source 1:\n{TOLL}", f"Source 2:\n{FERRY}"]


def citations(draft, messages=None, sources=None):
    claims = sayso.check(draft, messages, sources).claims
    return [(claim.text, claim.support) for claim in claims if claim.rule_id == "unsupported_citation"]


@pytest.mark.parametrize("sources", [PLAIN, LABELLED, ["\n\n".join(LABELLED)]], ids=["position", "label", "one text"])
@pytest.mark.parametrize(
    "style",
    [
        "[{}]",
        "[^{}]",
        "[[{}]]",
        "(Source {})",
        "[Source {}]",
        "[doc{}]",
        "[S{}]",
        "【{}†source】",
        "[{}, p. 14]",
        "(see passage {})",
    ],
)
def test_a_marker_must_name_the_source_that_holds_the_figure(style, sources):
    for number, support in ((1, "supported"), (2, "contradicted"), (7, "unsupported")):
        marker = style.format(number)
        assert citations(f"The toll is $9 {marker}.", None, sources) == [(marker, support)]
        assert len(found(f"The toll is $9 {marker}.", None, sources)) == (support != "supported")


def test_a_finding_says_where_the_figure_is():
    (finding,) = sayso.check("The toll is $9 [2].", sources=[Source(LABELLED[0], "tolls"), LABELLED[1]]).findings
    assert finding.why == "The cited source does not hold $9. That is in source 1."
    assert finding.evidence == sayso.gate.Pointer("source", "tolls", None, 2, TOLL)


def test_an_invented_figure_is_one_finding():
    assert [rule for rule, _, _ in found("The toll is $47 [1].", None, PLAIN)] == ["unsupported_figure"]


@pytest.mark.parametrize(
    "draft",
    [
        "Use `rows[7]` or self.rows[7], and rows[7] + 1.",
        "The toll is $9, see [7](https://example.com) or [the page][7].",
        "- [x] The toll is $9\n- [ ] The ferry",
        "```\nThe toll is $9 [7].\n```",
        "The toll is $9[^7].\n\n[^7]: Southbound only.",
        "The toll is $9 [7].\n\n[7]: https://example.com",
        "The toll is $9 [2].\n\nReferences:\n1. Ferries\n2. Tolls",
        'It reads "toll [7]".',
    ],
)
def test_other_brackets_are_no_citations(draft):
    assert citations(draft, None, [*PLAIN, "https://example.com"]) == []


@pytest.mark.parametrize(
    ("messages", "sources"),
    [
        (None, [f"{FERRY}\n\n{TOLL}"]),
        (None, [f"Source 1: {FERRY}", f"Source 1: {TOLL}"]),
        (call("search", f"[1] {FERRY}") + call("search", f"[1] {TOLL}"), None),
        (call("search", "Found one.") + call("search", "Found one."), [FERRY, TOLL]),
        (call("get_prices", {"ferry": "$14", "toll": "$9"}), None),
        (user(f"Context:\n{FERRY}\n\n{TOLL}\n\nQuestion: How much?"), None),
        (sh("cat notes", f"[1] {FERRY}\n[2] {TOLL}"), None),
    ],
)
def test_unclear_numbering_raises_no_alarm(messages, sources):
    assert citations("The toll is $9 [1]. So it is [7].", messages, sources) == []


def test_the_prompts_numbers_win_over_the_order_of_the_sources():
    prompt = system(f"Sources:\n[1] {FERRY}\n[2] {TOLL}")
    assert not found("The toll is $9 [2].", prompt, PLAIN)
    assert found("The toll is $9 [1].", prompt, PLAIN)


def test_a_source_is_cited_by_its_id():
    sources = [Source(TOLL, "KB-1042"), Source(FERRY, "KB-2077")]
    assert not found("The toll is $9 [KB-1042].", None, sources)
    assert citations("The toll is $9 [KB-2077].", None, sources) == [("[KB-2077]", "contradicted")]
    assert citations("The toll is $9 [KB-3000].", None, sources) == [("[KB-3000]", "unsupported")]


@pytest.mark.parametrize(
    ("ids", "right", "wrong"),
    [(("2", "1"), [2], [1, 3]), (("17", "42"), [1, 17], [2, 42, 3]), (("0", "1"), [0, 1], [2])],
)
def test_an_id_that_is_a_number_may_be_cited_as_well_as_a_position(ids, right, wrong):
    sources = [Source(text, id) for text, id in zip(PLAIN, ids, strict=True)]
    assert [number for number in right + wrong if found(f"The toll is $9 [{number}].", None, sources)] == wrong


def test_metadata_does_not_number_a_source():
    assert not found("The toll is $9 [1].", None, [f"{TOLL}\nchunk: 2", f"{FERRY}\nchunk: 1"])
    records = [{"index": 5, "text": TOLL}, {"index": 0, "text": FERRY}]
    assert citations("The toll is $9 [1].", call("search", records)) == [("[1]", "supported")]


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("draft", "sent"),
    [
        ("The toll is $9. [1] The ferry is $14. [2]", None),
        ("The toll is $9 [2]. [1] Bye.", None),
        ("The toll is $9 [7].\n\n[7]: a note", None),
        ("The toll is $9. [2] Bye.", "The toll is $9. "),
        ("Hello. The toll is $9.[2] Bye.", "Hello. "),
        ("Hello. The toll is $9 [7]. Bye.", "Hello. "),
    ],
)
def test_a_stream_agrees_with_the_whole_and_holds_back_a_wrong_marker(draft, sent, size):
    stream = sayso.Gate().stream(sources=LABELLED)
    text = "".join(stream.feed(draft[at : at + size]) for at in range(0, len(draft), size)) + stream.close()
    assert text == (draft if sent is None else sent)
    assert stream.verdict == sayso.check(draft, sources=LABELLED)


def test_a_right_citation_does_not_hold_a_stream():
    assert sayso.Gate().stream(sources=LABELLED).feed("The toll is $9 [1]. The") == "The toll is $9 [1]. "


def test_the_rule_can_be_switched_off():
    assert (
        sayso.Gate(disable=["unsupported_citation"]).check("It is $9 (Source 12, 14).", sources=PLAIN).status == "PASS"
    )
