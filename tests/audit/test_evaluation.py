from sayso.evaluation import Floors
from tests.evaluation.conftest import evaluated, plans
from tests.evaluation.test_reports import KEY, ODD


def test_the_page_shows_the_spread_and_each_rows_citations(visit, tmp_path):
    result = evaluated([*plans(3), {**plans(1)[0], "id": ODD, "question": ODD, "answer": ODD}, {"id": "blank"}])
    (tmp_path / "page.html").write_text(html := result.to_html(Floors(floor=5)), "utf-8")
    page = visit(tmp_path / "page.html", viewport={"width": 320, "height": 640})
    assert page.locator("h1").text_content() == "5 rows: 3 passed, 1 failed, 1 not evaluated"
    assert page.locator(".spread").first.locator(".count").all_text_contents() == ["1", "3"]
    worst = page.locator("details").nth(1)
    worst.locator("summary").click()
    assert "<script>alert(1)</script>" in worst.locator(".quote.red").last.text_content() and KEY not in html
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
