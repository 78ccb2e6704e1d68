import pytest

from tests.logs.samples import REFUSED, TIME, assistant, claude, outline, queue, read, result, said, use, user


def test_narration_joins_its_call_and_the_answer_stands_alone(tmp_path):
    log = claude(
        {"type": "file-history-snapshot"},
        user("Run the tests"),
        assistant({"type": "thinking", "thinking": "hm"}),
        assistant("Running them."),
        assistant(use("t1", command="pytest")),
        result("t1", "Exit code 1\n2 failed", is_error=True),
        assistant("Two fail.", "r2"),
        assistant("Shall I fix them?", "r2"),
    )
    conversation = read(tmp_path, log)
    assert outline(conversation) == [
        ("user", "Run the tests"),
        ("assistant", "Running them.", "Bash"),
        ("tool", "Exit code 1\n2 failed"),
        ("assistant", "Two fail.\n\nShall I fix them?"),
    ]
    _, narration, failure, _ = conversation.messages
    assert narration.tool_calls[0].arguments == {"command": "pytest"}
    assert (failure.tool_call_id, failure.name, failure.is_error) == ("t1", "Bash", True)
    assert [(m.line, m.timestamp) for m in conversation.messages] == [(2, TIME), (4, TIME), (6, TIME), (7, TIME)]
    assert (conversation.id, conversation.format) == ("s", "claude-code")
    assert outline(read(tmp_path, log, tools=False)) == [row for row in outline(conversation) if row[0] != "tool"]


@pytest.mark.parametrize(
    ("record", "kind"),
    [
        (user("A skill's manual", isMeta=True), "notice"),
        (user("Search the repo", isSidechain=True), "notice"),
        (user("Wake up", promptSource="system"), "notice"),
        (user("Finished", origin={"kind": "task-notification"}), "notice"),
        (user("<command-name>/clear</command-name>\n<command-args></command-args>"), "notice"),
        (user("<command-name>/model</command-name>\n<command-args>large</command-args>"), "notice"),
        (user("<local-command-stdout>Bye</local-command-stdout>"), "notice"),
        (user("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>"), "notice"),
        (user("<task-notification>\ndone\n</task-notification>\nRead the output file."), "notice"),
        (user("<some-new-block>x</some-new-block>"), "notice"),
        (user("Operation stopped by hook: no"), "notice"),
        (user("Stop hook feedback:\nrun the tests"), "notice"),
        (user("[Request interrupted by user]"), "notice"),
        (user("Implement the following plan:\n\n# Cache"), "plan"),
        (user("# Cache", planContent="# Cache"), "plan"),
        (user("Earlier we...", isCompactSummary=True), "summary"),
        (user("This session is being continued from a previous conversation."), "summary"),
        ({"type": "assistant", "message": {"model": "<synthetic>", "content": "API Error"}}, "notice"),
    ],
)
def test_the_hosts_text_is_no_turn(tmp_path, record, kind):
    assert [(m.role, m.kind) for m in read(tmp_path, claude(record)).messages] == [("system", kind)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<system_instruction>\nYou are in an app.\n</system_instruction>\n\nFix it", "Fix it"),
        ([{"type": "text", "text": "<ide_selection>x</ide_selection>"}, {"type": "text", "text": "Why?"}], "Why?"),
        ("Fix it\n<system-reminder>Be brief</system-reminder>", "Fix it"),
        (
            "<command-message>do</command-message><command-name>/do</command-name><command-args>x y</command-args>",
            "x y",
        ),
        ("Why is `<system-reminder>x</system-reminder>` shown?", None),
        ("<div>broken</div>", None),
        ("<user_story>Export a list</user_story>", None),
    ],
)
def test_the_persons_words_survive(tmp_path, content, words):
    assert said(read(tmp_path, claude(user(content)))) == [words or content]


@pytest.mark.parametrize("tools", [True, False])
def test_rejections_and_interrupts(tmp_path, tools):
    words = f"{REFUSED} To tell you how to proceed, the user said:\n"
    log = claude(
        user("Tidy up"),
        assistant(use("1")),
        result("1", f"{words}Keep the cache", is_error=True),
        assistant(use("2"), "r2"),
        result("2", f"{words}The user wants to clarify these questions.", is_error=True),
        assistant(use("3"), "r3"),
        result("3", f"{REFUSED} STOP and wait.", is_error=True),
        user([{"type": "text", "text": "[Request interrupted by user for tool use]"}]),
        user("Wrong folder"),
        assistant("Sorry.", "r4"),
        user("Thanks"),
    )
    turns = [m for m in read(tmp_path, log, tools=tools).messages if m.role == "user"]
    assert [(m.content, m.rejected_tool, m.interrupted) for m in turns] == [
        ("Tidy up", False, False),
        ("Keep the cache", True, False),
        ("Wrong folder", False, True),
        ("Thanks", False, False),
    ]


def test_a_typed_answer_is_a_turn_and_a_picked_option_is_not(tmp_path):
    ask = use("q", "AskUserQuestion", questions=[{"options": [{"label": "Redis"}, {"label": "Disk"}]}])
    answers = 'User has answered your questions: "Store?"="Redis", "Expiry?"="one hour, please". You can now continue.'
    assert said(read(tmp_path, claude(assistant(ask), result("q", answers)))) == ["one hour, please"]


ATTACHED = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Lint too"}}


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([queue("remove")], ["Lint too"]),
        ([queue("dequeue"), user("Lint too")], ["Lint too"]),
        ([queue("remove"), ATTACHED], ["Lint too"]),
        ([assistant("Done.", "r2"), queue("dequeue"), user("Lint too")], ["Lint too"]),
        ([queue("enqueue", "Push"), queue("dequeue"), user("Lint too\nPush")], ["Lint too\nPush"]),
        ([queue("remove"), assistant("Done.", "r2"), user("Lint too")], ["Lint too", "Lint too"]),
        ([queue("popAll", "Lint too")], []),
        ([queue("popAll")], []),
        ([queue("remove", "Lint too", reason="pulled_back")], []),
        ([queue("enqueue", "/help"), queue("enqueue", '{"task_id":"a"}'), queue("enqueue")], ["Lint too"]),
    ],
)
def test_a_queued_prompt_counts_once(tmp_path, after, expected):
    log = claude(user("Build"), assistant("Building."), queue("enqueue", "Lint too"), *after)
    assert said(read(tmp_path, log)) == ["Build", *expected]


def test_a_queued_prompt_does_not_turn_narration_into_an_answer(tmp_path):
    log = claude(assistant("Testing."), queue("enqueue", "Hurry"), assistant(use("1")))
    assert outline(read(tmp_path, log)) == [("assistant", "Testing.", "Bash"), ("user", "Hurry")]


def test_calls_with_the_same_redacted_id_get_their_own_results(tmp_path):
    log = claude(assistant(use("X", "Read")), assistant(use("X", "Bash")), result("X", "text"), result("X", "ok"))
    calls, *results = read(tmp_path, log).messages
    assert [(m.tool_call_id, m.name) for m in results] == [(call.id, call.name) for call in calls.tool_calls]
    assert len({m.tool_call_id for m in results}) == 2


def test_records_written_twice_count_once(tmp_path):
    log = claude(user("Build"), assistant(use("1")), result("1", "ok"), assistant("Built.", "r2"))
    assert outline(read(tmp_path, log + log)) == outline(read(tmp_path, log))


def test_a_subagents_turns_are_left_out_of_its_parents_log(tmp_path):
    side = [user("Search", isSidechain=True), assistant("Found it.", "side", isSidechain=True)]
    assert outline(read(tmp_path, claude(user("Go"), *side))) == [("user", "Go")]
    assert outline(read(tmp_path, claude(*side))) == [("notice", "Search"), ("assistant", "Found it.")]


def test_a_message_of_an_unknown_type_is_counted_and_other_unknown_records_are_not(tmp_path):
    log = claude(user("Go"), {**user("Lost"), "type": "User"}, {"type": "pr-link"})
    assert read(tmp_path, log).skipped_lines == 1
