import sayso


def test_a_row_may_have_its_sources_under_another_usual_name_and_rows_with_none_are_counted():
    rows = [
        {"question": "Toll?", "answer": "It is $9.", "contexts": ["The toll is $9."]},
        {"question": "Toll?", "answer": "It is $12.", "context": "The toll is $9."},
        {"question": "Toll?", "answer": "It is $12.", "contexts": []},
    ]
    evaluation = sayso.evaluate(rows, model=None)
    assert [row.verdict.status for row in evaluation.rows] == ["PASS", "RISK", "PASS"]
    assert evaluation.notes[-1].endswith("cannot check: 1.") and "not read" not in str(evaluation.notes)
