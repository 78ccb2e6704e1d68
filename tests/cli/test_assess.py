import json

import pytest

from sayso.cli._commands import assess as command
from sayso.models import CallableModel
from sayso.rubric import load_result
from tests.support.judges import rubric_of, scripted_judge, stage_of, with_replies
from tests.support.servers import closed_url


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "160")
    (tmp_path / "report.md").write_text("The build works.\nIt is [bold]slow\x1b[2J.\n")
    (tmp_path / "notes.md").write_text("Ada wrote it.")
    (tmp_path / "rubric.json").write_text(json.dumps(rubric_of("clarity", "depth")))
    return tmp_path


@pytest.fixture
def assess(cli, monkeypatch):
    def run(*args, judge=None, **options):
        monkeypatch.setattr(command, "open_model", lambda args: CallableModel(judge or scripted_judge(), id="scripted"))
        return cli("assess", *args, **options)

    return run


def test_the_table_shows_scores_citations_clamps_and_rejections(assess):
    judge = scripted_judge(9, cite=[1, "it never fails at all"], against=[2], confidence="low")
    done = assess("report.md", "--rubric", "rubric.json", judge=judge)
    assert (done.code, done.err) == (0, "") and "\x1b" not in done.out
    for words in ('for report.md:1 "The build works."', 'against report.md:2 "It is [bold]slow', "Moved from 9 to 7"):
        assert words in done.out
    assert 'rejected "it never fails at all"' in done.out and "Aggregate: 7 of 10 (2 of 2" in done.out


def test_the_flags_of_hermes_rubric_work(assess):
    assert assess("--version").out.startswith("sayso ")
    judge = scripted_judge()
    done = assess(
        *("--target", "report.md", "--intent", "Is it solid?", "--context", "notes.md", "--target-type", "memo"),
        *("--out", "result.json", "--verbose", "--batch", "--scope-class", "gate-plan", "--intent-debias"),
        *("--target-window-bytes", 8000, "--context-window-bytes", 8000, "--backend", "ollama-local"),
        judge=judge,
    )
    assert done.code == 0 and "Collecting evidence: 1 of 1" in done.err and "Loaded words" in done.out
    assert all(words in judge.prompts[0] for words in ("Ada wrote it.", "memo", "go or no-go", "opposite"))
    assert load_result("result.json").aggregate == 8
    again = json.loads(assess("report.md", "--rubric", "result.json", "--json", "--no-batch").out)
    assert (len(again["per_dim_scores"]), again["receipt"]["calls"]) == (3, 6)


def test_standard_input_sources_masks_and_the_cache(assess):
    judge = scripted_judge(cite=[1, "S1"])
    args = "-", "--artifact-class", "rag-answer", "--question", "Who?", "--source", "notes.md", "--mask", "Ada"
    first, second = (assess(*args, "--json", "--cache-dir", "cache", judge=judge, stdin="Ada did.") for _ in range(2))
    assert first.out == second.out and len(judge.prompts) == 2 and "Ada" not in "".join(judge.prompts)
    cited = json.loads(first.out)["evidence_citations"][0]["citations"]
    assert [(each["location"], each["quote"]) for each in cited] == [
        ("target:1", "Ada did."),
        ("notes.md:1", "Ada wrote it."),
    ]


def test_a_folder_lists_what_it_skipped(assess, files):
    (files / ".env").write_text("TOKEN=1")
    assert "Skipped .env (secret)" in assess(".", "--rubric", "repo-readme").out


HALF = ['{"clarity": 9}', "no"]


@pytest.mark.parametrize(
    ("args", "replies", "code", "cause"),
    [
        (["--minimum-score", 8], {}, 0, ""),
        (["--minimum-score", 8.1], {}, 5, "below the minimum of 8.1"),
        (["--minimum-score", 11], {}, 2, "from 0 to 10"),
        (["--context", "gone.md"], {}, 1, "gone.md"),
        (["--source", "gone.md"], {}, 1, "gone.md"),
        (["--out", "report.md"], {}, 1, "overwrite"),
        (["--out", "rubric.json"], {}, 1, "overwrite"),
        (["--out", "gone/result.json"], {}, 1, "folder that exists"),
        (["--target", "notes.md"], {}, 2, "one target"),
        (["--rubric", "notes.md"], {}, 2, "not a rubric"),
        ([], {"evidence": [ConnectionError("refused")]}, 1, "cannot reach"),
        ([], {"evidence": ["no", "no"]}, 3, "no JSON"),
        ([], {"score": ["no", "no"]}, 4, "no JSON"),
        ([], {"score": HALF}, 0, ""),
        (["--minimum-score", 5], {"score": HALF}, 4, "Depth has no score"),
        (["--minimum-score", 5, "--budget-bytes", 20], {}, 0, ""),
    ],
)
def test_exit_codes(assess, args, replies, code, cause):
    done = assess("report.md", "--rubric", "rubric.json", *args, judge=with_replies(**replies))
    assert done.code == code and cause in done.err and done.err.count("\n") == bool(code)


def test_a_failed_chunk_never_passes_a_minimum(assess):
    def judge(prompt):
        return "no" if "Line 30 " in prompt and stage_of(prompt) == "evidence" else scripted_judge(10)(prompt)

    text = "".join(f"Line {number} is fine.\n" for number in range(40))
    done = assess(
        "-", "--rubric", "rubric.json", "--target-window-bytes", 300, "--minimum-score", 5, judge=judge, stdin=text
    )
    assert done.code == 3 and "Coverage: partial" in done.out and "Not inspected: target:" in done.out


def test_a_result_that_cannot_be_saved_is_printed(assess, files):
    def judge(prompt):
        (files / "result.json").mkdir(exist_ok=True)
        return scripted_judge()(prompt)

    done = assess("report.md", "--rubric", "rubric.json", "--out", "result.json", judge=judge)
    assert (done.code, json.loads(done.out)["aggregate"]) == (4, 8) and "cannot write" in done.err


@pytest.mark.allow_hosts(["127.0.0.1"])
def test_an_ollama_that_is_down_gives_one_line_with_the_fix(cli, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", closed_url())
    done = cli("assess", "report.md", "--rubric", "rubric.json", "--model", "qwen3")
    assert (done.code, done.out, done.err.count("\n")) == (1, "", 1) and "ollama serve" in done.err


def test_html_writes_a_page_and_never_over_an_input(assess, files):
    done = assess("report.md", "--rubric", "rubric.json", "--html", "page.html", judge=scripted_judge(cite=[1]))
    page = (files / "page.html").read_text(encoding="utf-8")
    assert done.code == 0 and '<mark class="green">The build works.</mark>' in page
    judge = scripted_judge()
    for target, out in (("page.html", "page.html"), ("report.md", "notes.md"), ("report.md", "no/page.html")):
        assert assess(target, "--rubric", "rubric.json", "--html", out, judge=judge).code == 1
    assert not judge.prompts and (files / "page.html").read_text(encoding="utf-8") == page
