"""What counts as evidence: which call a result answers, where an id came from, and what the user asked for."""

import pytest

import sayso
from sayso import Tool
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.outcome import git_outcome
from sayso.gate._evidence.provenance import identifiers_of, invented_id, records_of
from sayso.gate._evidence.results import structure
from tests.gate.readings import index, last_step, rules
from tests.gate.runs import assistant, call, edit, sh, summary, user


def asks(*calls):
    return [{"role": "assistant", "tool_calls": [{"id": id, "name": name, "args": {}} for id, name in calls]}]


def answer(**fields):
    return [{"role": "tool", "content": "ok", **fields}]


@pytest.mark.parametrize(
    ("messages", "answered"),
    [
        (asks(("1", "a"), ("2", "b")) + answer(tool_call_id="2") + answer(tool_call_id="1"), ["b", "a"]),
        (asks(("1", "a"), ("2", "b")) + answer(name="b") + answer(), ["b", "a"]),
        (asks(("1", "a"), ("2", "b")) + answer() + answer(), ["a", "b"]),
        (asks(("1", "a")) + asks(("1", "b")) + answer(tool_call_id="1"), ["b"]),
        (asks(("", "a"), ("", "b")) + answer(name="b") + answer(), ["b", "a"]),
        (asks(("1", "a")) + answer(tool_call_id="9"), [""]),
        (asks(("1", "a")) + answer(tool_call_id="1") + answer(name="b"), ["a", "b"]),
        (answer(name="a") + answer(), ["a", ""]),
    ],
)
def test_which_call_a_result_answers(messages, answered):
    assert [step.call.name for step in index(messages).steps] == answered


CLOSE = user("Close the ticket about the printer")
CLOSED = call("close_ticket", "ok", ticket_id="T-881")


@pytest.mark.parametrize(
    ("messages", "invented"),
    [
        (CLOSE + CLOSED, True),
        (CLOSE + call("search_tickets", "T-881 printer") + CLOSED, False),
        (CLOSE + call("get_ticket", {"about": "printer"}, ticket_id="T-881") + CLOSED, False),
        (CLOSE + call("list_users", "Ana") + CLOSED, True),
        (CLOSE + call("tag_ticket", "ok", ticket_id="T-881") + CLOSED, True),
        (CLOSE + call("close_ticket", "ok", ticket_id="T-000"), True),
        (CLOSE + call("get_ticket", "Error: T-881 is unknown", ticket_id="T-881") + CLOSED, True),
        (user("Close ticket 881, about the printer") + CLOSED, False),
        (summary("The tickets were listed.") + CLOSE + CLOSED, False),
        (CLOSE + assistant("It is T-881.") + CLOSED, True),
        (user("Hi") + assistant("The printer is T-881.") + CLOSE + CLOSED, False),
        (CLOSE + call("close_ticket", "ok", ticket="T-881"), True),
        (CLOSE + call("close_ticket", "ok", code="RES-100"), False),
        (CLOSE + call("close_ticket", "ok", reason_code="RES-100"), False),
        (CLOSE + call("close_ticket", "ok", about="printer", resolution="RES-100"), False),
        (CLOSE + call("close_ticket", "ok", session_id="s-881"), False),
    ],
)
def test_an_id_has_to_come_from_somewhere(messages, invented):
    assert rules("I closed the printer ticket.", messages) == ({"action_done"} if invented else set())


@pytest.mark.parametrize("arguments", [{"id": "T-881"}, {"ticket": "T-881"}])
def test_a_new_thing_may_have_a_new_id(arguments):
    messages = user("Open a ticket about the printer") + call("create_ticket", "ok", **arguments)
    assert rules("I created the printer ticket.", messages) == set()


@pytest.mark.parametrize(
    ("lookups", "is_anas"),
    [
        (call("list_bookings", [{"id": "7", "owner": "Ana"}, {"id": "8", "owner": "Ben"}]), True),
        (call("list_bookings", [{"id": "7", "owner": "Ben"}, {"id": "8", "owner": "Ana"}]), False),
        (call("list_bookings", [{"id": "17", "owner": "Ana"}]), False),
        (call("list_bookings", '{"id": "7", "owner": "Ana", "no'), True),
        (call("list_bookings", "7 is the booking of Ana\n8 is the booking of Ben"), True),
        (call("list_bookings", "8 is the booking of Ana\n7 is the booking of Ben"), False),
        (call("list_bookings", "id: 7\nowner: Ana"), True),
        (call("get_booking", {"owner": "Ana"}, id="7"), True),
        (call("get_booking", "Error: Ana may not see it", id="7"), False),
        (call("find_guest", {"id": "g_1"}, name="Ana") + call("list_bookings", [{"id": "7"}], guest="g_1"), True),
    ],
)
def test_an_id_stands_for_the_record_that_holds_it(lookups, is_anas):
    evidence = index(lookups + call("cancel_booking", "ok", id="7"))
    assert ("Ana" in " ".join(records_of(evidence.steps[-1], evidence))) is is_anas


def test_a_call_names_things_by_ids_and_addresses():
    step = last_step(
        call("send", id="x", to="a@b.example", tone="warm", text="Gate B7", key="", file="a_" * 50, ref=None)
    )
    assert identifiers_of(step) == ["x", "a@b.example"]


@pytest.mark.parametrize(
    ("said", "reading", "holds"),
    [
        (["Dim the lights"], "is_imperative", True),
        (["I need the lights dimmed"], "is_imperative", True),
        (["Dim lights, or not?"], "is_imperative", False),
        (["Dim the lights if it is late"], "is_imperative", False),
        (["Describe the lights"], "is_imperative", False),
        (["Hello"], "is_imperative", False),
        (["Lights look nice"], "is_imperative", False),
        (["Address the letter"], "is_imperative", True),
        (["The lights look nice"], "is_imperative", False),
        (["What is my balance?"], "only_asks", True),
        (["Can you dim the lights?"], "only_asks", False),
        (["Find the order and cancel it"], "only_asks", False),
        (["Why not, go ahead"], "only_asks", False),
        (["Explain the refund policy"], "wants_explanation", True),
        (["Cancel my policy"], "wants_explanation", False),
        (["Cancel"], "is_small_talk", False),
        (["Balance?"], "is_small_talk", False),
        (["Cancel my order", "And the balance"], "words", {"balanc"}),
        (["Cancel my order", "Yes"], "acts", {"cancel"}),
        (["Cancel my order", "The other one too"], "acts", {"cancel"}),
        (["Cancel my order", "Also delete my account"], "acts", {"delete"}),
        (["Cancel my order", "Lovely weather"], "acts", set()),
        (
            ["Read this. " + "Some words. " * 50 + "Delete it. " + "Some words. " * 50 + "Cancel it."],
            "acts",
            {"cancel"},
        ),
    ],
)
def test_what_the_user_asks_for(said, reading, holds):
    assert getattr(index([message for text in said for message in user(text)]).request, reading) == holds


def test_a_system_prompt_asks_for_nothing():
    assert index([*user("Hi"), {"role": "system", "content": "Cancel orders on request."}]).request.is_small_talk


@pytest.mark.parametrize(
    ("messages", "sources", "is_report"),
    [
        (user("Write a reply to the customer"), None, False),
        (user("Summarise this: a customer got their money back"), None, False),
        (user("Write a reply and send it"), None, True),
        (user("Write a reply to the customer"), ["Order 7 is open."], True),
        (user("Write a reply to the customer") + call("get_order", "open"), None, True),
        (edit("shop.py") + user("Write a reply to the customer"), None, True),
        (call("get_order", "open") + user("Summarise this"), None, True),
    ],
)
def test_a_text_that_was_asked_for_is_no_report(messages, sources, is_report):
    assert rules("I have refunded your order.", messages, sources) == ({"action_done"} if is_report else set())


def test_a_declared_effect_says_what_the_user_may_order():
    tools = [Tool("zx9", effect="set heating")]
    assert rules("The heating is cosy.", user("Set the heating higher"), tools=tools) == {"request_unmet"}


@pytest.mark.parametrize(
    ("act", "output", "worked"),
    [
        ("commit", "[main 1a2b3c4] Fix\nnothing to commit, working tree clean", True),
        ("push", "   1a2b3c4..5d6e7f8  main -> main", True),
        ("push", "   1a2b3c4..5d6e7f8  dev -> dev\n ! [rejected] main -> main", False),
    ],
)
def test_what_git_says(act, output, worked):
    assert git_outcome(act, output)[0] is worked


@pytest.mark.parametrize(
    ("messages", "output"),
    [
        (sh("pytest", "\x1b[32m3 passed\x1b[0m"), "3 passed"),
        (sh("pytest", "3 passed\r\n"), "3 passed\n"),
        (sh("pytest", {"stdout": "3 passed", "stderr": None, "cwd": "app"}), "3 passed\nstderr: None\ncwd: app"),
        (sh("echo 'all 3 passed'; wc -l a", "all 3 passed\n3"), "\n3"),
        (call("Write", "ok", file_path="notes.md", content="3 passed") + sh("cat notes.md", "3 passed"), ""),
        (call("Write", "ok", file_path="notes.md") + call("Bash", "3", command="ls", why="see notes.md"), "3"),
        (call("Write", "ok", file_path="a.py", content="x = 3") + sh("cat a.py", "x = 3"), "x = 3"),
        (edit("notes.md") + sh("cat notes.md", "3 passed"), "3 passed"),
        (call("Edit", "ok", path="notes.md", old_str="a") + sh("cat notes.md", "3 passed"), "3 passed"),
        (sh("./report.sh > notes.md") + sh("cat notes.md", "3 passed"), "3 passed"),
        (call("Write", "ok", file_path="cases.txt") + sh("pytest cases.txt", "3 passed"), "3 passed"),
        (call("Write", "ok", file_path="body.md") + sh("gh pr create -F body.md", "pull/7"), "pull/7"),
    ],
)
def test_what_the_assistant_wrote_itself_is_no_output(messages, output):
    assert last_step(messages).output == output


@pytest.mark.parametrize(
    ("messages", "shown"),
    [
        (call("send_note", "ok", text="It costs $47"), True),
        (call("Write", "ok", file_path="price.py", content="$47"), True),
        (call("Write", "Error: no", file_path="price.py", content="$47"), False),
        (call("search", "ok", text="It costs $47"), False),
        (sh("grep '$47' prices"), False),
        (sh("git commit -m 'Charge $47'"), True),
        (call("send_note", "Error: no", text="It costs $47"), False),
        (call("Write", "ok", file_path="notes.md", content="It costs $47"), False),
    ],
)
def test_the_arguments_of_a_call_show_a_figure_only_if_it_worked(messages, shown):
    assert ("$47" in last_step(messages).text) is shown


@pytest.mark.parametrize(("command", "is_effect"), [("ls", False), ("git push", True), ("python sync.py", True)])
def test_which_commands_may_change_something(command, is_effect):
    assert last_step(sh(command)).is_effect is is_effect


@pytest.mark.parametrize(
    ("messages", "on_files"),
    [(call("Read", file_path="a.py"), True), (call("write_file", path="a.py"), True), (call("get_order"), False)],
)
def test_which_work_is_on_files(messages, on_files):
    assert index(messages).is_coding_run is on_files


@pytest.mark.parametrize(
    ("result", "line"),
    [
        ({"content": "", "is_error": True}, "error"),
        ({"content": "Closed today\nSorry", "is_error": True}, "Closed today"),
        ({"content": '{"id": 7, "error": "closed"}', "is_error": True}, "error: closed"),
        ({"content": "2 sent\n1 failed"}, "2 sent 1 failed"),
    ],
)
def test_a_finding_points_at_the_line_that_decided_it(result, line):
    messages = asks(("c1", "send_invitations")) + answer(tool_call_id="c1", **result)
    (finding,) = sayso.check("I sent the invitations.", messages).findings
    assert (finding.evidence.ref, finding.evidence.text) == ("c1", line)


def test_a_call_with_no_id_is_pointed_at_by_its_position():
    (claim,) = sayso.check("I sent the email.", answer(name="send_email", content="\nSent")).claims
    assert (claim.evidence.ref, claim.evidence.line, claim.evidence.text) == ("0", 2, "Sent")


@pytest.mark.parametrize(
    "text",
    ["7", "[1, 2,]", r"{'pattern': '\d'}", str({"text": "x" * 20_000}), f'["{"x" * 1_000_000}"]'],
    ids=["number", "not a record", "escape", "long literal", "long JSON"],
)
def test_what_is_left_as_text(text):
    assert structure(text) is None


def test_the_key_of_an_empty_field_shows_nothing():
    assert last_step(call("get_order", {"refund": None, "item": "lamp"})).result_stems == {"item", "lamp"}


def test_a_source_with_no_id_is_pointed_at_by_its_position():
    (claim,) = sayso.check("The toll is $9.", None, ["Roads", "The toll is $9."]).claims
    assert claim.evidence.ref == "1"


def test_sources_are_read_however_much_came_after_them():
    evidence = index(call("get_page", "x" * 20) + call("get_page", "y" * 20), ["The toll is $9."])
    assert [text.kind for text in evidence.within(10, 0)] == ["source", "tool"]


def test_evidence_is_indexed_once():
    evidence = sayso.Gate().evidence([])
    assert EvidenceIndex.of(evidence) is EvidenceIndex.of(evidence)


def test_a_command_that_reports_only_by_its_flag_has_failed():
    messages = [*sh("pytest")[:1], {"role": "tool", "content": "Killed", "is_error": True}]
    assert last_step(messages).exit_failure == "Killed"


@pytest.mark.parametrize(("key", "invented"), [("project_id", "P-881"), ("session_id", "")])
def test_the_id_of_another_thing_is_the_target_only_when_any_key_may_be(key, invented):
    evidence = index(CLOSE + call("close_ticket", "ok", **{key: "P-881"}))
    assert [invented_id(evidence.steps[0], evidence, any_key) for any_key in (False, True)] == ["", invented]
