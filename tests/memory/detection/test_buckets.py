import pytest

from sayso.memory._detection.buckets import ADVICE, BUCKETS, bucket_of
from sayso.memory._wording.statements import has_content

EXAMPLES = {
    "over_completion": "You said the tests pass but you never ran them.",
    "missed_constraint": "You ignored my budget.",
    "over_confirmation": "Stop asking me for confirmation, just do it.",
    "wrong_target": "That's the wrong branch.",
    "scope_creep": "I didn't ask you to refactor anything.",
    "tone_format": "Don't use emojis. I told you that already.",
    "fabrication": "There is no such flag, you made it up.",
    "tool_choice": "No, use pnpm, not npm.",
    "wrong_result": "The total is wrong.",
    "other": "No, we meet on Thursdays.",
}


@pytest.mark.parametrize("bucket", BUCKETS)
def test_every_bucket_is_reached_and_has_one_line_of_advice(bucket):
    assert bucket_of(EXAMPLES[bucket]) == bucket
    assert len(ADVICE[bucket].splitlines()) == 1


@pytest.mark.parametrize(
    ("text", "bucket"),
    [
        ("The second lookup is redundant.", "scope_creep"),
        ("It should not be in the sidebar.", "wrong_target"),
        ("You did not push the tag.", "over_completion"),
        ("It does not clear the cache.", "wrong_result"),
    ],
)
def test_objections_to_reported_work(text, bucket):
    assert bucket_of(text, "Updated `main.py`.") == bucket


def test_a_bare_failure_after_a_claim_of_success_faults_the_claim():
    assert bucket_of("still broken", "I changed the import.") == "wrong_result"
    assert bucket_of("still broken", "All tests pass.") == "over_completion"


@pytest.mark.parametrize(
    "text",
    ["still broken", "No.", "That's not what I asked for!", "it doesn't work, try again", "Don't do that", "?!", ""],
)
def test_a_bare_complaint_has_no_content(text):
    assert not has_content(text)


@pytest.mark.parametrize(
    "text",
    [
        "No, use pnpm.",
        "Too long.",
        "No, 42.",
        "Still broken on Safari",
        "No, `ls`",
        "不要用表情",
        "```\nmake test\n```",
    ],
)
def test_one_specific_word_is_content(text):
    assert has_content(text)
