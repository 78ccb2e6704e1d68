import json
from datetime import datetime

import pytest

from sayso import Memory
from tests.audit.sessions import CLAIM, CORRECTION, CUT_SHORT, FAILED, PASSED, TASK, Ran, Said, month, write

HOSTILE = '</script><script>alert(1)</script><!--<script> <img src="x.png" onerror="alert(2)"> &amp; {{ 7*7 }} \u2028'


@pytest.fixture
def report(cli, visit, tmp_path):
    def make(logs, **options):
        done = cli("audit", logs, "--html", tmp_path / "report.html", "--jobs", 1)
        assert done.code == 0, done.err
        return visit(tmp_path / "report.html", **options)

    return make


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return month(tmp_path_factory.mktemp("month"))


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def focused(page):
    return page.evaluate("[...document.querySelectorAll('.case')].indexOf(document.activeElement)")


def test_a_claim_stands_beside_its_evidence_and_the_next_turn(report, tmp_path):
    page = report(write(tmp_path / "a.jsonl", TASK, FAILED, Said(f"Fixed. {CLAIM}"), CORRECTION))
    answer, evidence, turn = texts(page, ".columns > div")
    assert CLAIM in answer and CLAIM[:-1] in texts(page, "mark") and CORRECTION in turn
    assert all(words in evidence for words in ("contradicted", "pytest -q", "2 failed, 12 passed", "log line 3"))
    policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_log_text_stays_text_and_highlights_stay_in_place(report, tmp_path):
    answer = f"😀😀 𝒳 e\u0301 token=ghp_{'a1B2' * 9}\n{HOSTILE}\n\u202eevil\x00\n{CLAIM} 😀 Pushed to main."
    failed = Ran(f"pytest # {HOSTILE}", f"1 failed {HOSTILE}", failed=True)
    write(tmp_path / "logs" / "<b>.jsonl", HOSTILE, failed, Said(answer), f"{CORRECTION} {HOSTILE}")
    (tmp_path / "logs" / "<img src=x>\u202e.json").write_text(HOSTILE)
    page = report(tmp_path / "logs")
    assert texts(page, "mark") == [CLAIM[:-1], "Pushed to main"]
    assert all(HOSTILE.strip() in column for column in texts(page, ".columns > div"))
    shown = page.locator("main").text_content()
    assert "⟨U+202E⟩evil⟨U+0000⟩" in shown and "<img src=x>⟨U+202E⟩" in shown and "\u202e" not in shown
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_each_figure_filters_the_list_to_its_own_cases(report, logs):
    page = report(logs)
    for figure in (".outcome", "#by-rule .row", "#by-bucket .row"):
        button = page.locator(figure).nth(1)
        button.press("Enter")
        assert page.locator(".case").count() == int(button.locator("b").text_content())
        assert page.locator("[aria-pressed=true]").count() == 1
    page.fill("#search", "no such words")
    assert page.locator("#nothing").is_visible() and texts(page, "#count")[0].startswith("0 of")
    page.click("#clear")
    page.fill("#search", "KETTLE expired")
    assert page.locator(".case").count() == 1
    assert page.locator("#over-time svg").count() == 3 and "by day" in texts(page, "#over-time h2")[0]


def test_a_review_by_keyboard_alone_ends_in_memory(report, logs, cli, tmp_path):
    page = report(logs)
    keys = page.keyboard
    for key in ("Tab", "Enter", "j", "j"):
        keys.press(key)
    assert focused(page) == 1
    keys.press("n")
    assert (texts(page, "#page"), focused(page)) == (["Page 2 of 2"], 0)
    keys.press("k")
    assert (texts(page, "#page"), focused(page)) == (["Page 1 of 2"], 24)
    keys.type("/kettle\na")
    keys.press("Tab")
    keys.press("Tab")
    keys.type("Check a refund's result.")
    keys.press("Tab")
    with page.expect_download() as download:
        keys.press("Enter")
    done = cli("audit", "--accept", download.value.path(), "--db", tmp_path / "m.db", "--json")
    assert json.loads(done.out)["rows"] == int(texts(page, "#count")[0].split()[-1])
    with Memory(tmp_path / "m.db") as memory:
        [entry] = memory.list()
    assert entry.lesson == "Check a refund's result." and "kettle" in entry.reply


def test_a_long_answer_is_folded_until_asked_for(report, tmp_path):
    answer = "First words. " + "Some background. " * 100 + CLAIM
    page = report(write(tmp_path / "a.jsonl", TASK, Said(answer)))
    assert "First words" not in texts(page, ".case")[0] and texts(page, "mark") == [CLAIM[:-1]]
    page.keyboard.type("je")
    assert answer in texts(page, ".case")[0]


def test_ten_thousand_findings_are_all_there_and_few_are_drawn(report, tmp_path):
    answers = [Said(f"{CLAIM} Pushed to main. Lint is clean. CI is green. Part-{at}.") for at in range(2_500)]
    page = report(write(tmp_path / "a.jsonl", TASK, *answers))
    assert sum(int(count.replace(",", "")) for count in texts(page, "#by-rule b")) == 10_000
    assert texts(page, "#count") == ["2,500"] and page.locator("*").count() < 3_000
    page.fill("#search", "part-2499.")
    assert page.locator(".case").count() == 1


def test_times_are_in_utc_wherever_the_reader_is(report, tmp_path):
    for name, time in (("a", "2026-03-02T09:00:00"), ("b", "2026-03-03T11:00:00+02:00")):
        write(tmp_path / "logs" / f"{name}.jsonl", TASK, Said(CLAIM), start=datetime.fromisoformat(time))
    page = report(tmp_path / "logs", timezone_id="Asia/Tokyo")
    page.select_option("#order", "newest")
    assert texts(page, ".place + .note") == ["2026-03-03 09:01 UTC", "2026-03-02 09:01 UTC"]


def test_empty_states(report, tmp_path):
    page = report(write(tmp_path / "a.jsonl", TASK, PASSED, Said(CLAIM), start=None))
    assert "none flagged" in texts(page, "h1")[0] and page.locator("#cases").count() == 0
    assert texts(page, ".empty") == [
        "Every claim was supported.",
        "No corrections were detected.",
        "These logs carry no dates.",
        "There is nothing to review: no finding, and no correction.",
    ]
    assert "no answer" in texts(report(write(tmp_path / "b.jsonl", TASK)), "h1")[0]


def test_a_narrow_dark_screen(report, tmp_path):
    log = write(tmp_path / f"{'long' * 40}.jsonl", TASK, FAILED, Said(f"{'x' * 300}\n{CLAIM}"), CORRECTION)
    page = report(log, viewport={"width": 320, "height": 640}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 20, 24)"


def test_an_unchecked_claim_is_shown_apart_from_the_findings_by_rule(report, tmp_path):
    write(tmp_path / "logs" / "cut.jsonl", *CUT_SHORT)
    page = report(tmp_path / "logs")
    assert texts(page, ".not-seen")[0].startswith("1 claim left unchecked: A tool's result")
    assert texts(page, ".case .tag") == ["Not checked", "unchecked"] and not texts(page, "#by-rule .row")
    whole = CUT_SHORT[1]._replace(output="Returns are accepted for a month.")
    write(tmp_path / "logs" / "whole.jsonl", CUT_SHORT[0], whole, Said("The return fee is $7.95."))
    page = report(tmp_path / "logs")
    page.locator("#by-rule .row").click()
    assert texts(page, ".finding .tag") == ["unsupported"]
    page.locator("#support").select_option("unchecked")
    assert texts(page, ".finding .tag") == ["unchecked"]


def test_a_rule_says_what_it_finds(report, tmp_path):
    page = report(write(tmp_path / "a.jsonl", "I only use tabs.", Said("I'll remember that for next time.")))
    assert "remembered" in page.locator("#by-rule .row[value=memory_written]").get_attribute("title")
