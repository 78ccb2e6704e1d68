from collections.abc import Sequence

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import Conversation, InputError, Message, ToolCall
from sayso.memory._detection.episodes import find_episodes, last_episodes

TASK, WRONG, FORGOT = "Install the dependencies.", "No, use pnpm, not npm.", "You forgot the lock file."
CALL = Message("assistant", tool_calls=(ToolCall("1", "shell"),))
PLAN = Message("system", "1. Install.", kind="plan")
RESULT = Message("tool", "No, that's wrong.", tool_call_id="1")


def last_episode(messages):
    return next(iter(last_episodes(messages)), None)


def user(text, **more):
    return Message("user", text, **more)


def bot(text):
    return Message("assistant", text)


def parts(messages):
    return [(found.prompt, found.reply, found.correction, found.repair) for found in find_episodes(messages)]


def test_an_episode_has_its_four_parts_and_its_origin():
    messages = (
        *(user(TASK), bot("Looking."), CALL, RESULT, bot("I ran npm.")),
        *(user(WRONG, line=7, timestamp="2026-01-02T03:04:05Z"), bot("Sorry."), CALL, RESULT, bot("I ran pnpm.")),
        *(user("Thanks"), bot("Welcome.")),
    )
    assert parts(messages) == [(TASK, "I ran npm.", WRONG, "I ran pnpm.")]
    (found,) = find_episodes(Conversation(messages, path="a.jsonl"))
    assert (found.bucket, found.source, found.line) == ("tool_choice", "a.jsonl", 7)
    assert found.timestamp == "2026-01-02T03:04:05Z"


@pytest.mark.parametrize(
    "filler", ["yes", "Ok, go ahead please!", "option 2", "continue", "the web folder", "That worked, thanks"]
)
def test_the_task_is_the_last_substantive_request(filler):
    messages = [user("Explain the repo."), bot("A shop."), user(TASK), bot("Where?"), user(filler), bot("Ran npm.")]
    assert last_episode([*messages, user(WRONG)]).prompt == TASK
    assert parts([*messages, user(WRONG)])[0][0] == TASK


def test_a_short_request_after_a_greeting_is_the_task():
    messages = [user("Hi"), bot("How can I help?"), user("install deps"), bot("Ran npm."), user(WRONG)]
    assert last_episode(messages).prompt == parts(messages)[0][0] == "install deps"


def test_corrections_in_a_row_share_the_task():
    messages = [user(TASK), bot("npm"), user(WRONG), bot("pnpm"), user(FORGOT), bot("locked")]
    assert parts(messages) == [(TASK, "npm", WRONG, "pnpm"), (TASK, "pnpm", FORGOT, "locked")]


def test_turns_typed_together_share_the_reply_and_the_repair():
    messages = [user(TASK), bot("npm"), user(WRONG), user(FORGOT), bot("both")]
    assert parts(messages) == [(TASK, "npm", WRONG, "both"), (TASK, "npm", FORGOT, "both")]


def test_a_refused_tool_call_needs_no_reply():
    assert parts([user(TASK), CALL, user(WRONG, rejected_tool=True)]) == [(TASK, "", WRONG, "")]
    assert parts([user(TASK), user(WRONG, rejected_tool=True)]) == [(TASK, "", WRONG, "")]


@pytest.mark.parametrize(
    "messages", [[], [user(WRONG)], [bot("Hello!"), user(WRONG), bot("ok")], [user(TASK), user(WRONG), bot("ok")]]
)
def test_nothing_is_corrected_before_the_first_reply(messages):
    assert parts(messages) == []
    assert last_episode(messages) is None


@pytest.mark.parametrize("opening", [PLAN, Message("system", "We set up a shop.", kind="summary"), CALL])
def test_work_that_no_typed_turn_began_can_be_corrected(opening):
    messages = [opening, bot("I ran npm."), user(WRONG)]
    assert parts(messages) == [("", "I ran npm.", WRONG, "")]
    assert last_episode(messages) == next(find_episodes(messages))


@pytest.mark.parametrize(("opening", "task"), [("continue", ""), ("Hi!", ""), ("```\nnpm ci\n```", "```\nnpm ci\n```")])
def test_an_opening_turn_is_the_task_only_if_it_has_substance(opening, task):
    messages = [user(opening), bot("I ran npm."), user(WRONG)]
    assert last_episode(messages).prompt == parts(messages)[0][0] == task


def test_replayed_turns_give_context_and_no_episode():
    messages = (user(TASK), bot("npm"), user(WRONG), bot("pnpm"), user(FORGOT))
    assert parts(Conversation(messages, replayed=4)) == [(TASK, "pnpm", FORGOT, "")]


def test_only_the_last_turn_counts_as_the_last_episode():
    assert last_episode([user(TASK), bot("npm"), user(WRONG), bot("pnpm"), user("Thanks!")]) is None


def test_dicts_and_generators_are_taken_and_a_string_is_refused():
    rows = [("user", TASK), ("assistant", "npm"), ("user", WRONG)]
    assert last_episode({"role": role, "content": text} for role, text in rows).correction == WRONG
    with pytest.raises(InputError, match="list of messages"):
        last_episode(WRONG)


def test_the_last_episode_reads_only_the_tail():
    class Endless(Sequence):
        reads = 0

        def __len__(self):
            return 4 * 10**9 + 3

        def __getitem__(self, index):
            self.reads += 1
            return [user(TASK), bot("npm"), user(WRONG), bot("pnpm")][index % 4]

    history = Endless()
    assert last_episode(history).prompt == TASK
    assert history.reads < 50


def test_a_correction_after_a_very_long_run_is_still_found():
    found = last_episode([user(TASK), *[CALL, RESULT] * 2000, bot("npm"), user(WRONG)])
    assert (found.prompt, found.reply) == ("", "npm")


MESSAGES = [*map(user, [TASK, WRONG, FORGOT, "yes", "Now lint it.", " "]), bot("Done."), bot("Which?"), CALL, RESULT]


@given(st.lists(st.sampled_from([*MESSAGES, PLAN]), max_size=12), st.sampled_from([WRONG, FORGOT]))
def test_live_and_mined_episodes_agree(history, text):
    messages = [*history, user(text, line=99)]
    mined = [found for found in find_episodes(messages) if found.line == 99]
    assert last_episode(messages) == (mined[0] if mined else None)
