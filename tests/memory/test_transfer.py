import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import InputError
from sayso.memory import TEAM
from sayso.memory._transfer.jsonl import from_record
from tests.memory.helpers import assert_same_records

EXPORT = Path(__file__).parent / "fixtures" / "format-1.jsonl"
TRIPLES = [
    {
        "session": "s1",
        "timestamp": "2026-01-02T03:04:05Z",
        "orig_prompt": "Résume le rapport",
        "prior_assistant": "Voilà.",
        "user_correction": "Non, en 中文",
        "next_assistant": "好的",
    },
    {"session": "s0", "timestamp": None, "prior_assistant": "Done.", "user_correction": "no", "next_assistant": ""},
]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in TRIPLES)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "my triples.jsonl"


def test_an_export_comes_back_the_same_and_only_once(memory):
    first, second = memory.import_file(EXPORT), memory.import_file(EXPORT)
    assert (first.added, first.known, second.added, second.known) == (4, 0, 0, 4)
    assert_same_records(memory.export(None), EXPORT)


def test_odd_users_and_line_separators_survive_an_export(local, file):
    users = ["", "\0", "\ud800", "team"]
    for user in users:
        local.add("one\u2028two\x85three", user=user)
    file.write_text("".join(local.export(None)), encoding="utf-8")
    assert len(file.read_text(encoding="utf-8").splitlines()) == 4
    for user in users:
        local.forget_user(user)
    local.import_file(file)
    assert ([len(local.list(user)) for user in users], local.list(TEAM)) == ([1] * 4, [])


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        LINES.encode("utf-8-sig"),
        b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(keepends=True)),
        LINES.encode("utf-16"),
        LINES.encode("utf-16-le"),
        ("\n" + LINES).replace("\n", "\r\n\r\n").encode(),
        LINES.replace("user_correction", "UserCorrection").encode(),
        json.dumps(TRIPLES).encode(),
        json.dumps(TRIPLES, indent=2).encode(),
        "\n".join(json.dumps(each, indent=2) for each in TRIPLES).encode(),
    ],
)
def test_triples_are_read_however_they_were_saved(local, file, data):
    file.write_bytes(data)
    assert local.import_file(file, "ann").skipped == ()
    assert [(each.text, each.prompt, each.reply, each.repair, each.source) for each in local.list("ann")] == [
        ("Non, en 中文", "Résume le rapport", "Voilà.", "好的", "s1"),
        ("no", "", "Done.", "", "s0"),
    ]


def test_bad_lines_are_skipped_and_named(local, file):
    file.write_text(LINES + '{"cut\n7\n{"text": 7}\n{"text": "a", "count": -1}\n' + "[" * 100_000, encoding="utf-8")
    result = local.import_file(file)
    assert (result.added, [cause.partition(":")[0] for cause in result.skipped]) == (
        2,
        [f"line {n}" for n in range(3, 8)],
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"just some prose", "holds no corrections"),
        (b'{"role": "user"}', "holds no corrections"),
        ('{"text": "café"}'.encode("cp1252"), "not UTF-8"),
        (LINES.encode() + b'{"sayso_memory": 3, "text": "later"}', "newer sayso"),
        (EXPORT.read_bytes(), "several users"),
    ],
)
def test_a_file_that_cannot_be_used_changes_nothing(local, file, data, cause):
    file.write_bytes(data)
    with pytest.raises(InputError, match=cause):
        local.import_file(file, "ann")
    assert local.users() == []


def write(file, *owners):
    file.write_text("".join(json.dumps({"text": f"rule {n}", **owner}) + "\n" for n, owner in enumerate(owners)))
    return file


def stored(memory):
    return {user: [each.text for each in memory.list(user)] for user in memory.users()}


@pytest.mark.parametrize(
    "owner",
    [
        *(
            lambda id, key=key: {key: id}
            for key in ("user", "user_id", "userId", "User ID", "uid", "owner", "owner_id")
        ),
        lambda id: {"user_id": str(id)},
        lambda id: {"user_id": float(id)},
        lambda id: {"user": {"id": id, "name": "Ann"}},
        lambda id: {"metadata": {"user_id": id}},
        lambda id: {"user": str(id), "user_id": id, "owner": None},
        lambda id: {"user_id": id, "username": "ann", "tenant_id": id, "client": "web"},
    ],
)
def test_each_record_goes_to_its_owner_under_any_usual_key(local, file, owner):
    assert local.import_file(write(file, owner(0), owner(7), owner(0))).skipped == ()
    assert stored(local) == {"0": ["rule 0", "rule 2"], "7": ["rule 1"]}


@pytest.mark.parametrize(
    ("owners", "user", "cause"),
    [
        *(([{"user_id": 1}, {"user_id": blank}], None, "line 2 does not") for blank in (None, "", " ", float("nan"))),
        ([{}, {"user": "ann"}], None, "line 1 does not"),
        ([{"user_id": 1}, {"user_id": 2}], "ann", "several users"),
        ([{"user": "Ann", "user_id": 7}], None, "user and user_id name different owners"),
        ([{"user_id": 1, "userId": 2}], None, "different owners"),
        ([{"customer_id": 1}], None, "customer_id may be its owner"),
        ([{"user": {"name": "Ann"}}], None, "user may be its owner"),
        ([{"metadata": {"email": "a@x.example"}}], None, "metadata.email may be its owner"),
        ([{"username": "ann"}, {"username": "bob"}], "ann", "different values of username"),
        ([{"user_id": 1, "tenant_id": "a"}, {"user_id": 1, "tenant_id": "b"}], None, "different values of tenant_id"),
    ],
)
def test_a_file_whose_owners_are_unclear_is_refused_whole(local, file, owners, user, cause):
    with pytest.raises(InputError, match=cause):
        local.import_file(write(file, *owners), user)
    assert local.users() == []


def test_naming_a_user_settles_a_file_of_one_person(local, file):
    local.import_file(write(file, {"customer_id": 1}, {"customer_id": 1}, {}), "ann")
    assert stored(local) == {"ann": ["rule 0", "rule 1", "rule 2"]}


@pytest.mark.parametrize("id", [True, 1.5, 1e20, [1]])
def test_a_record_whose_owner_is_no_id_is_skipped_and_named(local, file, id):
    result = local.import_file(write(file, {"user_id": 1}, {"user_id": id}))
    assert (result.skipped, stored(local)) == (
        ("line 2: user_id must be a string or a whole number.",),
        {"1": ["rule 0"]},
    )


_KEYS = st.sampled_from(["user", "team", "sayso_memory", "count", "line", "confidence", "state", "bucket", "prompt"])
_VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.integers(), max_size=1)


@given(st.dictionaries(_KEYS, _VALUES, max_size=3))
def test_any_record_is_a_storable_correction_or_a_clear_error(fields):
    try:
        _, entry = from_record({"text": "words", **fields})
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert entry.count >= 1 and 0 <= entry.confidence <= 1 and isinstance(entry.prompt, str)


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", "[]"])
def test_an_empty_file_is_refused_since_a_failed_export_leaves_one(local, tmp_path, text):
    (tmp_path / "export.jsonl").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match="it is empty"):
        local.import_file(tmp_path / "export.jsonl")
