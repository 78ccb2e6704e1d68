import pytest

from sayso import InputError
from sayso.evaluation import compare
from sayso.evaluation._comparison import t_quantile
from tests.evaluation.conftest import evaluated, plans
from tests.support.judges import rubric_of, scripted_judge


@pytest.mark.parametrize(
    ("confidence", "freedom", "t"),
    [(0.95, 1, 12.706), (0.95, 2, 4.303), (0.95, 9, 2.262), (0.99, 30, 2.750), (0.95, 1000, 1.962)],
)
def test_quantiles_match_the_printed_tables(confidence, freedom, t):
    assert t_quantile(confidence, freedom) == pytest.approx(t, abs=0.001)


def test_rows_pair_by_id_in_any_order():
    result = compare(evaluated(plans(30)), evaluated(plans(30, wrong=range(10))[::-1]))
    clarity, depth, _, _ = result.changes
    # The mean is -7/3, its standard error 0.6128, and t for 1 - 0.05/4 on 29 degrees of freedom 2.663.
    assert (clarity.change, *clarity.interval) == pytest.approx((-2.333, -3.965, -0.701), abs=0.002)
    assert depth.interval == (0, 0) and not result.warnings and len(result.worse) == 10
    assert result.worse["q3"] == {"Clarity": (9, 2), "Aggregate": (8.5, 5), "Gate": (10, 0)}
    assert len(result.regressions()) == 3 and not result.regressions(margin=1.5)


def test_a_row_that_lost_its_result_fails_the_run():
    rows = plans(4)[:3]
    rows[0]["answer"] = ""
    result = compare(evaluated(plans(4)), evaluated(rows))
    assert result.lost == ("q0", "q3") and "2 rows (q0, q3)" in result.regressions()[0]


def test_what_muddies_a_comparison_is_said():
    unnamed = [{key: value for key, value in row.items() if key != "id"} for row in plans(3)]
    other = evaluated(unnamed[::-1], rubric=rubric_of("clarity"), model=lambda prompt: scripted_judge()(prompt))
    text = compare(evaluated(unnamed[:2]), other).summary()
    for words in "Only the second run", "question differs", "rubrics differ", "judges differ", "fewer than 20":
        assert words in text


def test_one_row_has_no_interval_and_no_shared_row_is_an_error():
    assert compare(evaluated(plans(1)), evaluated(plans(1, wrong=[0]))).changes[0].interval is None
    with pytest.raises(InputError, match="no row id in common"):
        compare(evaluated(plans(1)), evaluated(plans(2)[1:]))
