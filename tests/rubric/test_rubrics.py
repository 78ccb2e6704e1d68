import json
import pickle
import pydoc

import pytest
import yaml

import sayso
from sayso.rubric import TEMPLATES, load_rubric
from tests.support.judges import RUBRIC, rubric_of, scripted_judge, with_replies

MERGE = "k{1}: &k{1} {{<<: [*k{0}, *k{0}, *k{0}]}}\n"
YAML = """
Rubric Intent: Judge a café's menu.
Dimensions:
  - Name: Prices shown
    Description: Each dish has a price.
    evidenceInstructions:
    Weight: "2"
    Bands: {0-4: Few do., 10: All do.}
  - id: short
    check: {Count: Words, max: 200}
"""


@pytest.mark.parametrize("name", TEMPLATES)
def test_each_bundled_rubric_is_scored_in_two_calls(name):
    result = sayso.assess("It works. " * 40, artifact_class=name, reference="It works.", model=scripted_judge(10))
    assert (result.aggregate, result.receipt.calls) == (10, 2)
    assert result.rubric == load_rubric(name) and result.receipt.pipeline.stage_1_rubric_source == "class-template"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_rubric_file_is_read_as_people_write_it(tmp_path, encoding):
    (tmp_path / "my rubric.yml").write_text(YAML, encoding, newline="\r\n")
    (tmp_path / "rubric.json").write_text(json.dumps(yaml.safe_load(YAML), indent="\t"), encoding)
    rubric = load_rubric(tmp_path / "my rubric.yml")
    assert rubric == load_rubric(str(tmp_path / "rubric.json")) == load_rubric(rubric.model_dump())
    assert rubric.rubric_intent == "Judge a café's menu."
    assert [(each.id, each.weight, len(each.bands)) for each in rubric.dimensions] == [
        ("prices_shown", 2, 2),
        ("short", 1, 0),
    ]


def test_dimensions_may_be_keyed_by_id():
    tone = {"evidence_instructions": ["Cite greetings.", "Cite thanks."], "score_bands": {"0-4": "Rude."}}
    clear, tone = load_rubric({"dimensions": {"clear": "It is clear.", "tone": tone}}).dimensions
    assert (clear.id, clear.description) == ("clear", "It is clear.")
    assert (tone.id, tone.evidence_instructions, tone.bands[0].max) == ("tone", "Cite greetings.\nCite thanks.", 4)


@pytest.mark.parametrize("names", [["कला", "काला", "किला"], ["ข้าว", "ขาว"], ["c", "c++", "c#"]])
def test_names_that_differ_by_a_vowel_sign_or_a_symbol_stay_apart(names):
    rubric = {"dimensions": [{"name": name, "description": "x"} for name in names]}
    scores = {name: score for score, name in enumerate(names)}
    assert sayso.assess("It works.", rubric=rubric, model=scripted_judge(scores)).scores == scores


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("rag-anwser", "neither a file nor a bundled one.*rag-answer"),
        (5, "not int"),
        ({}, "dimensions: field required"),
        ({"dimensions": []}, "at least 1"),
        ({"dimensions": [{"id": "a"}]}, r"dimensions\[0\]: it needs a description"),
        (rubric_of("a", "A"), "two dimensions have the id"),
        (rubric_of("a", weight=1, Weight=3), "'weight' is given twice"),
        ({"dimensions": {"id": "a", "description": "x"}}, "expected a list of dimensions"),
        (rubric_of("a", weight=0), "every weight is 0"),
        (rubric_of("a", weight=-1), r"dimensions\[0\].weight"),
        (rubric_of("a", weight="heavy"), r"dimensions\[0\].weight: input should be a valid number"),
        (rubric_of("a", weight=float("nan")), "weight"),
        (rubric_of("a", wieght=3), "did you mean 'weight'"),
        (rubric_of("a", bands={"low": "x"}), "not a score or a range"),
        (rubric_of("a", bands={"5-11": "x"}), "outside its scale of 0 to 10"),
        (rubric_of("a", check={"count": "words"}), "give a min"),
        (rubric_of("a", check="os.system"), "expected a count"),
        (rubric_of("a", check={"function": "os.system"}), "a file cannot hold"),
        (rubric_of(*(f"d{index}" for index in range(101))), "at most 100"),
    ],
)
def test_a_bad_rubric_is_refused_with_its_cause(spec, cause):
    with pytest.raises(sayso.InputError, match=cause) as caught:
        load_rubric(spec)
    assert pickle.loads(pickle.dumps(caught.value)).stage == "rubric"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{"dimensions": [', "not valid JSON.*line 1"),
        ("a.yaml", "dimensions:\n  - a: [\n", "not valid YAML.*line 3"),
        ("a.yaml", "", "not a rubric"),
        ("a.yaml", "a: !!python/name:os.getcwd", "not valid YAML"),
        ("a.yaml", "[" * 5000, "nested too deeply"),
        ("a.yaml", "dimensions:\n  - {id: a, description: x}\ndimensions:\n  - {id: b, description: x}", "twice"),
        (
            "a.yaml",
            "k0: &k0 {a: 1}\n" + "".join(MERGE.format(n, n + 1) for n in range(30)),
            "too many|dimensions: field required",
        ),
        ("a.json", "[" * 5000, "nested too deeply"),
        ("a.yaml", "a: !!timestamp soon", "does not fit its tag"),
        ("a.yaml", "a: !!bool maybe", "does not fit its tag"),
        ("a.yaml", 'a: "\\U99999999"', "bad escape"),
        ("a.yaml", "a: *" + "b" * 5000, r"undefined alias 'b{1,200} \(line 1"),
        ("a.json", '{"dimensions": [{"id": "a", "weight": 1, "weight": 3}]}', "'weight' is given twice"),
        ("a.json", "\n", "is empty"),
    ],
    ids=range(14),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(sayso.AssessmentError, match=cause):
        load_rubric(tmp_path / name)


@pytest.mark.parametrize("function", [sayso.assess, sayso.assess_path_async, sayso.evaluate])
def test_help_names_and_types_each_option(function):
    assert "batch: 'bool' = True" in pydoc.render_doc(function)


def test_a_rubric_is_written_from_the_intent_and_context_without_the_target():
    judge = scripted_judge()
    result = sayso.assess("UNSEEN.", intent="Is this robust?", context="For nurses.", intent_debias=True, model=judge)
    assert all(words in judge.prompts[0] for words in ("Is this robust?", "For nurses.", "opposite"))
    assert "UNSEEN" not in judge.prompts[0]
    assert list(result.scores) == ["clarity", "accuracy", "depth"] and result.receipt.inputs.loaded_words == ["robust"]

    again = sayso.assess("Other.", rubric=result, model=judge).receipt
    assert (result.receipt.pipeline.stage_1_rubric_source, again.pipeline.stage_1_rubric_source) == (
        "synthesized",
        "provided",
    )
    assert (again.calls, again.pipeline.stage_1_rubric_hash_sha256) == (
        2,
        result.receipt.pipeline.stage_1_rubric_hash_sha256,
    )


def test_a_model_cannot_write_a_check_and_an_unusable_rubric_is_an_error():
    sly = rubric_of("a", "a", check={"count": "words", "min": 1})
    result = sayso.assess("Text.", intent="Judge it.", model=with_replies(rubric=["no", sly]))
    assert [(each.id, each.check) for each in result.rubric.dimensions] == [("a", None)]
    with pytest.raises(sayso.AssessmentError, match="no usable rubric") as caught:
        sayso.assess("Text.", intent="Judge it.", model=with_replies(rubric=[{"dimensions": []}] * 2))
    assert caught.value.stage == "rubric"


@pytest.mark.parametrize(
    ("options", "stage", "cause"),
    [
        ({"rubric": None}, "rubric", "give a rubric"),
        ({"artifact_class": "rag-answer"}, "rubric", "not both"),
        ({"rubric": None, "artifact_class": "poem"}, "rubric", "Choose from"),
        ({"model": None}, "backend", "give one model"),
        ({"model": 5}, "backend", "int"),
        ({"target": b"bytes"}, "input", "must be text"),
        ({"source": ["a"]}, "input", "Did you mean sources"),
        ({"sources": [5]}, "input", r"sources\[0\]"),
        ({"context": ["a"]}, "input", "context must be text"),
        ({"budget_bytes": 0}, "input", "budget_bytes"),
        ({"scope_class": "x"}, "input", "scope class"),
        ({"variant": "x"}, "input", "variant"),
        ({"mask": [""]}, "input", "name to mask"),
    ],
)
def test_bad_options_are_refused_before_any_call(options, stage, cause):
    judge = scripted_judge()
    with pytest.raises(sayso.AssessmentError, match=cause) as caught:
        sayso.assess(**{"target": "Text.", "rubric": RUBRIC, "model": judge, **options})
    assert caught.value.stage == stage and isinstance(caught.value, ValueError) and not judge.prompts
