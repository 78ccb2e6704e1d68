import pytest

from sayso import assess, assess_path
from sayso._audit.assessment import assessment_page
from sayso._files import write_text
from tests.audit.test_report import texts
from tests.support.judges import rubric_of, scripted_judge, with_replies

KEY = "ghp_" + "a1B2c3D4e5" * 4
RUBRIC = rubric_of("clarity", "depth")


@pytest.fixture
def show(visit, tmp_path):
    def page_of(result, **options):
        write_text(tmp_path / "page.html", assessment_page(result))
        return visit(tmp_path / "page.html", **options)

    return page_of


def test_citations_are_highlighted_in_the_masked_text(show):
    target = (
        f"😀 Log in with {KEY} first.\n\nThe build works.\n\nIt is </div><script>alert(1)</script> slow \u202e here."
    )
    judge = scripted_judge(9, cite=[1, 2, f"it never fails {KEY}"], against=[2, 3], confidence="low")
    page = show(assess(target, rubric=RUBRIC, model=judge), viewport={"width": 320, "height": 640})
    assert texts(page, ".sheet mark.green") == ["😀 Log in with [secret] first."]
    assert texts(page, ".sheet mark")[1:] == [
        "The build works.",
        "It is </div><script>alert(1)</script> slow ⟨U+202E⟩ here.",
    ]
    assert "Moved from 9 to 7" in texts(page, ".dimension")[0] and texts(page, "s")[0] == "it never fails [secret]"
    assert "7 of 10" in texts(page, "h1")[0] and "a1B2" not in page.content() and page.locator("script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.locator(".dimension a").first.press("Enter")
    assert page.locator(".sheet :target").count() == 1


def test_a_folder_shows_its_files_and_what_was_not_inspected(show, tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "README.md").write_text("It parses dates.\n")
    (folder / "dates.py").write_text("".join(f"DAY_{number} = {number}\n" for number in range(400)))
    (folder / "logo.png").write_bytes(b"\x89PNG\0\0")
    result = assess_path(folder, rubric=RUBRIC, model=scripted_judge(), budget_bytes=1_000, sources=["Dates are hard."])
    page = show(result)
    assert page.locator(".sheet").count() == 3 and "DAY_399" in "".join(texts(page, ".sheet .unread"))
    assert all(name in texts(page, "#uninspected")[0] for name in ("dates.py, lines", "logo.png"))
    shown = page.evaluate(
        "() => { document.querySelectorAll('sup').forEach((number) => number.remove());"
        " return [...document.querySelectorAll('.sheet .text')].map((sheet) => sheet.textContent); }"
    )
    assert sorted(shown) == sorted(result.texts.values())


def test_no_score_is_shown_as_none_and_not_as_zero(show):
    page = show(assess("The build works.", rubric=RUBRIC, model=with_replies(score=["no JSON"] * 20)))
    assert texts(page, "h1")[0].startswith("No score") and texts(page, ".dimension h2 b") == ["no score"] * 2
