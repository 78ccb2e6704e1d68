import pytest

import sayso
from sayso.models import CallableModel, PromptTooLongError
from tests.support.judges import RUBRIC, dimensions_in, rubric_of, scripted_judge, stage_of, units_in

FIVE = rubric_of(*"abcde")
FLAW = "The backups were never restored."


def filler(size, word="Step"):
    return "".join(f"{word} {index:06} of the migration went as it was planned.\n" for index in range(size // 53))


def prompts(judge, stage):
    return [prompt for prompt in judge.prompts if stage_of(prompt) == stage]


def test_five_dimensions_on_8_kb_take_two_calls():
    judge = scripted_judge()
    result = sayso.assess(filler(8000), rubric=FIVE, model=judge)
    assert len(judge.prompts) == result.receipt.calls == 2
    assert result.receipt.prompt_bytes == len("".join(judge.prompts).encode()) < 14_000


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_one_flaw_in_a_megabyte_of_praise_reaches_the_scorer(share):
    lines = filler(1_000_000).splitlines()
    lines.insert(int(share * len(lines)), FLAW)
    text = "\n".join(lines)
    judge = scripted_judge(
        lambda prompt: 2 if FLAW in prompt else 10, cite=lambda p: list(units_in(p))[:30], against=FLAW
    )
    result = sayso.assess(text, rubric=FIVE, model=judge)
    assert (result.aggregate, result.coverage.status, result.coverage.visible_bytes) == (2, "complete", len(text))
    [scoring] = prompts(judge, "score")
    assert len(scoring) <= 24_000 and "more not shown" in scoring
    assert result.receipt.prompt_bytes < 1.5 * len(text)


def test_a_flood_of_evidence_against_is_sampled_from_the_whole_target_and_counted():
    judge = scripted_judge(cite=[], against=lambda prompt: list(units_in(prompt)))
    sayso.assess(filler(200_000), rubric=RUBRIC, model=judge, target_window_bytes=4000)
    [scoring] = prompts(judge, "score")
    shown = list(units_in(scoring))
    assert len(scoring) <= 24_000 and f"{200_000 // 53 - len(shown)} more not shown" in scoring
    assert {number * 10 // (200_000 // 53) for number in shown} >= set(range(10))


@pytest.mark.parametrize("line", ["ok\n", "x = 1\n", "Yes. ", "好。", "a", "[1] ", "\n\n\nword"])
def test_the_numbers_cost_little_whatever_the_shape_of_the_text(line):
    text = line * (200_000 // len(line.encode()))
    result = sayso.assess(text, rubric=FIVE, model=scripted_judge())
    assert result.receipt.prompt_bytes < (1.7 if "[" in line else 1.5) * len(text.encode())


@pytest.mark.parametrize("window", [4096, 8192])
def test_every_prompt_fits_a_small_model_and_everything_is_still_read(window):
    judge, overflows = scripted_judge(cite=lambda prompt: list(units_in(prompt))), []

    class Small(CallableModel):
        def complete(self, request):
            overflows.append(len(request.text.encode()) > self.prompt_budget(request.max_tokens))
            return super().complete(request)

    texts = {"context": filler(2000, "Ré"), "sources": [filler(1500, "Source")] * 2, "question": "Why?"}
    result = sayso.assess(
        filler(5000, "步骤"), rubric="social-post", model=Small(judge, context_window=window), **texts
    )
    assert not any(overflows) and result.coverage.status == "complete" and result.aggregate == 8
    for id in result.scores:
        seen = "".join(prompt for prompt in prompts(judge, "evidence") if id in dimensions_in(prompt))
        assert all(line in seen for text in result.texts.values() for line in text.splitlines())


@pytest.mark.parametrize(("in_sources", "window"), [(False, None), (True, None), (False, 4000)])
def test_a_prompt_refused_for_its_length_is_halved(in_sources, window):
    judge = scripted_judge(cite=lambda prompt: list(units_in(prompt)))

    def narrow(prompt):
        if len(prompt) > 6000:
            raise PromptTooLongError("too long.")
        return judge(prompt)

    text = filler(40_000)
    target, sources = ("It went well.", [text]) if in_sources else (text, [])
    result = sayso.assess(target, rubric=RUBRIC, sources=sources, model=narrow, target_window_bytes=window)
    seen = "".join(judge.prompts)
    assert (result.aggregate, result.coverage.status) == (8, "complete")
    assert all(line in seen for line in text.splitlines())


def test_a_rubric_is_written_from_as_much_context_as_the_model_takes():
    judge = scripted_judge()

    def narrow(prompt):
        if len(prompt) > 5000:
            raise PromptTooLongError("too long.")
        return judge(prompt)

    result = sayso.assess("It went well.", intent="Judge a report.", context=filler(7000), model=narrow)
    assert result.aggregate == 8
    assert "Step 000000" in prompts(judge, "rubric")[0]


def test_long_sources_are_read_in_parts_each_with_the_question():
    judge = scripted_judge(against=FLAW)
    result = sayso.assess(
        "All is well.", rubric="rag-answer", question="Is it?", sources=[filler(100_000), FLAW], model=judge
    )
    assert len(prompts(judge, "evidence")) > 3 and all("Is it?" in prompt for prompt in judge.prompts)
    assert FLAW in prompts(judge, "score")[0] and result.coverage.status == "complete"


def test_cost_stays_linear_when_target_and_sources_are_both_long():
    judge = scripted_judge()
    windows = {"target_window_bytes": 1000, "context_window_bytes": 1000}
    result = sayso.assess(filler(20_000), rubric=RUBRIC, sources=[filler(30_000, "Fact")], model=judge, **windows)
    seen = "".join(judge.prompts)
    assert len(judge.prompts) < 50 and all(line in seen for text in result.texts.values() for line in text.splitlines())
    assert "not each part beside each other" in result.coverage.limitations[0]


def test_a_budget_names_what_it_left_out():
    judge, text = scripted_judge(), "One is here.\nTwo is here.\nThree is here.\nFour."
    result = sayso.assess(text, rubric=RUBRIC, sources=[text], model=judge, budget_bytes=25)
    coverage = result.coverage
    assert (coverage.status, coverage.visible_bytes, coverage.total_bytes) == ("partial", 26, len(text))
    assert [
        (gap.origin, text[gap.start : gap.end], gap.line, gap.end_line, gap.cause) for gap in coverage.uninspected
    ] == [(origin, "Three is here.\nFour.", 3, 4, "budget") for origin in ("source", "target")]
    assert "target:3-4" in coverage.limitations[1] and "Three" not in "".join(judge.prompts)
    assert sayso.assess(text, rubric=RUBRIC, model=judge, budget_bytes=len(text)).coverage.status == "complete"


@pytest.mark.parametrize("in_sources", [False, True])
def test_a_failed_call_names_its_range_and_keeps_the_rest(in_sources):
    lost = {}

    def judge(prompt):
        if "000100" in prompt and stage_of(prompt) == "evidence":
            lost.update(units_in(prompt))
            raise RuntimeError("boom")
        return scripted_judge()(prompt)

    text = filler(10_000)
    target, sources = ("It went well.", [text]) if in_sources else (text, [])
    result = sayso.assess(
        target, rubric=RUBRIC, sources=sources, model=judge, target_window_bytes=2000, context_window_bytes=2000
    )
    [gap] = result.coverage.uninspected
    assert text[gap.start : gap.end].splitlines() == [line for line in lost.values() if line in text]
    assert (result.coverage.status, result.aggregate, gap.cause) == ("partial", 8, "failure") and "boom" in gap.reason


@pytest.mark.parametrize("budget", [1, 500])
def test_text_that_was_not_inspected_is_not_absent(budget):
    result = sayso.assess(filler(5000) + FLAW, rubric=RUBRIC, model=scripted_judge(cite=FLAW), budget_bytes=budget)
    assert result.aggregate is None and "not inspected" in result.per_dim_scores[0].unscored_reason
    assert not result.feedback().needs_revision
