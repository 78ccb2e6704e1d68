import csv
import io
import json
from pathlib import Path

import pytest

from sayso import InputError
from sayso.evaluation._dataset import read_dataset

Q, A, S, R = (
    "Wo ist das Café?",
    'Am Markt; es kostet 5 €, "sagt" man.\nSchön.',
    ["Es ist am Markt.", "It's 5 €."],
    "Markt",
)
ROW = {"id": 7, "question": Q, "answer": A, "contexts": S, "ground_truth": R}
READ = ("7", Q, A, S, R)


def read(rows, **columns):
    return [
        case.fault
        or (
            case.id,
            case.draft.question,
            case.draft.text,
            [each.text for each in case.draft.sources or ()],
            case.reference,
        )
        for case in read_dataset(rows, columns)[0]
    ]


def saved(text, name="rows.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def as_csv(rows, **dialect):
    writer = csv.DictWriter(text := io.StringIO(), rows[0], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


SHAPES = {
    "ragas": {
        "ID": 7,
        "User Input": Q,
        "RESPONSE": A,
        "retrievedContexts": S,
        "reference": R,
        "reference_contexts": ["x"],
    },
    "old ragas": {"id": 7.0, "question": Q, "answer": A, "contexts": S, "ground_truths": [R]},
    "deepeval": {
        "id": 7,
        "input": Q,
        "actual_output": A,
        "context": ["x"],
        "retrieval_context": S,
        "expected_output": R,
    },
    "langsmith": {
        "id": "a run's",
        "example_id": 7,
        "inputs": {"question": Q},
        "outputs": {"answer": A, "context": [{"page_content": text} for text in S]},
        "reference_outputs": {"answer": R},
    },
    "langsmith frame": {"id": 7, "inputs.question": Q, "outputs.output": A, "outputs.docs": S, "reference.answer": R},
    "prefixed": {"id": 7, "input_question": Q, "output_answer": A, "input_context": S, "reference_answer": R},
}


@pytest.mark.parametrize("row", SHAPES.values(), ids=SHAPES)
def test_the_usual_columns_in_any_container(row):
    for rows in [row], saved(json.dumps(row) + "\n", "rows.jsonl"), saved(as_csv([row]).replace("7.0", "7")):
        assert read(rows) == [READ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("top", ["", "Answers of May, by plan; draft\r\n\r\n", "sep=;\r\n"])
def test_a_csv_as_spreadsheets_save_it(encoding, delimiter, top):
    text = top + as_csv([ROW], delimiter=delimiter) + delimiter * 4 + "\r\n"
    assert read(saved(text, encoding=encoding)) == [READ]


@pytest.mark.parametrize(
    "document",
    [
        [ROW],
        ROW,
        {"id": "set-1", "test_cases": [ROW]},
        {key: [value] for key, value in ROW.items()},
        {key: {"0": value} for key, value in ROW.items()},
        {"7": {key: value for key, value in ROW.items() if key != "id"}},
    ],
)
def test_the_layouts_of_json(document):
    assert read(saved(json.dumps(document, indent=2), "rows.json")) == [READ]


@pytest.mark.parametrize(
    ("cell", "sources"),
    [
        ("['One.'\n \"It's two.\"]", ["One.", "It's two."]),
        ("[1] One. [2]", ["[1] One. [2]"]),
        ("[see 'a' and 'b']", ["[see 'a' and 'b']"]),
        ("[]", []),
        ("x" * 200_000, ["x" * 200_000]),
    ],
    ids=range(5),
)
def test_sources_in_a_cell(cell, sources):
    assert read(saved(as_csv([{**ROW, "contexts": cell}])))[0][3] == sources


def test_one_bad_row_loses_no_other():
    first, unclosed, wide, blank, last = read(saved('id,answer\n1,One\n2,"Two\n3,Three, or four\n4,\n5,"Five"\n'))
    assert (first[2], last[2]) == ("One", "Five")
    assert (
        unclosed.startswith("Line 3: a quotation") and "3 cells for 2" in wide and blank == "Line 5: it has no answer."
    )
    rows = read(saved(f'{{"answer": \n[1]\n{json.dumps(ROW)}\n{{"answer": "A", "messages": "hello"}}', "rows.jsonl"))
    assert rows[2] == READ and [row[:6] for row in rows[:2] + rows[3:]] == ["Line 1", "Line 2", "Line 4"]


def test_ids_are_kept_and_made_unique():
    cases, notes = read_dataset([{"id": id, "answer": "A"} for id in ("007", "a", "a", None, "a")], {})
    assert [case.id for case in cases] == ["007", "a", "a #2", "row 4", "a #3"] and "more than once" in notes[-1]
    assert [row[0] for row in read([{"answer": "A"}] * 2)] == ["1", "2"]


def test_other_columns_are_mapped_and_the_rest_are_named():
    row = {"meta": {"key": 7}, "Frage": Q, "response": A, "answer": R, "context": "x", "Owner": "Ann"}
    named = {"id": "meta.key", "question": "frage", "reference": "answer", "sources": None}
    assert read([row], **named) == [("7", Q, A, [], R)]
    assert read_dataset([row], named)[1][1] == "Columns not read: context, Owner."


def test_a_structured_answer_is_shown_whole():
    for row in {"outputs": {"city": "Turku", "open": False}}, {"outputs.city": "Turku", "outputs.open": False}:
        assert read([row])[0][2] == "city: Turku\n\nopen: false"


CALL = {"role": "assistant", "content": "", "tool_calls": [{"id": "1", "name": "refund", "args": {}}]}
TURNS = [{"role": "user", "content": Q}, CALL, {"role": "tool", "tool_call_id": "1", "content": "Declined"}]


@pytest.mark.parametrize(
    "row",
    [
        {"messages": [*TURNS, {"role": "assistant", "content": "Done."}]},
        {
            "user_input": [
                {"type": "human", "content": Q, "metadata": None},
                {"type": "ai", "content": "", "tool_calls": [{"name": "refund", "args": {}}]},
                {"type": "tool", "content": "Declined"},
                {"type": "ai", "content": "Done.", "tool_calls": None},
            ]
        },
        {
            "user_input": [
                TURNS[0],
                {"type": "ai", "content": {"text": "", "tool_calls": CALL["tool_calls"]}},
                {"type": "tool", "content": "Declined"},
                {"type": "ai", "content": "Done."},
            ]
        },
        {"question": Q, "messages": json.dumps(TURNS[1:]), "answer": "Done."},
        {"input": Q, "actual_output": "Done.", "tools_called": [{"name": "refund", "output": "Declined"}]},
    ],
)
def test_an_agents_run(row):
    [case], _ = read_dataset([row], {})
    assert (case.draft.question, case.draft.text) == (Q, "Done.")
    assert [(each.role, each.content) for each in case.draft.messages] == [
        ("user", Q),
        ("assistant", ""),
        ("tool", "Declined"),
    ]


@pytest.mark.parametrize(
    ("rows", "columns", "cause"),
    [
        ([{"answer": "A", "response": "B"}], {}, "either 'answer' or 'response'"),
        ([{"question": "Q", "Reply": "B"}], {}, "columns are: question, Reply"),
        ([ROW], {"answer": "Reply"}, "no column called 'Reply'"),
        ([ROW], {"reply": "answer"}, "no field called 'reply'"),
        (["A"], {}, "no row can be read"),
        ([], {}, "no rows"),
        (ROW, {}, "a list of dicts"),
        ("gone.csv", {}, "No such file"),
        ("rows.xlsx", {}, "Save it as"),
    ],
)
def test_what_cannot_be_read_at_all(rows, columns, cause):
    with pytest.raises(InputError, match=cause):
        read(rows, **columns)
