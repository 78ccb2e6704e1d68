import pytest

import sayso
from tests.support.judges import rubric_of, scripted_judge

RUBRIC = rubric_of("clarity", "depth")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plans(count, wrong=()):
    """Rows about prices. Those in `wrong` give one that their source does not."""
    return [
        {
            "id": f"q{number}",
            "question": f"What does plan {number} cost?",
            "answer": f"It costs ${number + 20}." if number not in wrong else f"Perhaps it costs ${number + 777}.",
            "contexts": [f"The price is ${number + 20}."],
        }
        for number in range(count)
    ]


def judge():
    """It marks the clarity of a wrong answer down."""
    return scripted_judge(
        lambda prompt: {"clarity": 2 if "Perhaps" in prompt else 9, "depth": 8}, cite=[1, "S1"], against="Perhaps"
    )


def evaluated(rows, **options):
    return sayso.evaluate(rows, **{"model": judge(), "rubric": RUBRIC, **options})
