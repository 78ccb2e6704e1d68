import json

from sayso.models import CallableModel
from tests.benchmarks import llmbar
from tests.support.judges import scripted_judge


def test_the_judge_is_scored_beside_the_length_baselines(tmp_path, monkeypatch, capsys):
    pairs = [("Right.", "A long miss.", "a"), ("Miss.", "Right, at length.", "b"), ("One.", "Another.", "a")]
    rows = [
        {"subset": "natural", "context": "Say.", "target_a": a, "target_b": b, "human": {"preferred": best}}
        for a, b, best in pairs
    ]
    (tmp_path / "llmbar.jsonl").write_text("\n".join(map(json.dumps, rows)))
    judge = scripted_judge(lambda prompt: 9 if "Right" in prompt else 2)
    monkeypatch.setattr(llmbar, "open_model", lambda args: CallableModel(judge))
    llmbar.main(["--data", str(tmp_path)])
    assert "| natural | 3 | 83.3% | 66.7% | 33.3% | 1 | 0 |" in capsys.readouterr().out
