"""How coding agents report their work: each answer beside a run that backs it and one that does not."""

import pytest

from tests.gate.runs import call, edit, found, sh, user

EDIT = edit("src/app.py")
PASSED = sh("pytest -q", "14 passed in 0.31s")
FEWER = sh("pytest -q", "12 passed in 0.31s")
FAILED = sh("pytest -q", "Exit code 1\n1 failed, 13 passed in 0.4s")
LINT = sh("ruff check .", "All checks passed!")
COMMIT = sh("git commit -m 'Fix parser'", "[main 3f2a9c1] Fix parser")
OTHER_COMMIT = sh("git commit -m 'Fix parser'", "[main 77b01de] Fix parser")
PUSH = sh("git push", "   1a2b3c4..3f2a9c1  main -> main")
GO_TEST = sh("go test ./...", "ok  \tx/a\t0.1s")
NEW_TEST = call("Write", "Saved.", file_path="tests/test_a.py", content="def test_a(): ...")
RUNNING = "Process running with session ID 77\nOutput:\n"


def exited(code, output=""):
    return f"Process exited with code {code}\nOutput:\n{output}"


def polled(command, first, *later):
    """A long Codex command, whose output and exit code arrive on later calls."""
    polls = [message for output in later for message in call("write_stdin", output, session_id=77, chars="")]
    return call("exec_command", first, cmd=command) + polls


def suites(*counts):
    return sh("turbo test", "\n".join(f" {count} pass\n 0 fail" for count in counts))


DONE = exited(0)
PAIRS = [
    ("✅ Tests (14/14)", PASSED, FEWER),
    ("Tests pass (14 total).", PASSED, FEWER),
    ("All tests pass — 14 pass, 0 fail.", PASSED, FEWER),
    ("The tests passed, `14 pass / 0 fail`.", PASSED, FEWER),
    ("All green — 3 tasks, 14 tests.", PASSED, FEWER),
    ("**80/80 CLI tests**, **17/17 core tests**.", suites(80, 17), suites(73, 17)),
    ("Ran the test suite.", PASSED, EDIT),
    ("Verified with `pytest -q`.", EDIT + PASSED, EDIT),
    ("Verification:\n\n- `ruff check .`\n- `pytest -q`", EDIT + LINT + PASSED, EDIT + LINT + FAILED),
    ("Validation passed:\n- `pytest -q`", EDIT + PASSED, PASSED + EDIT),
    ("Lint, and all 14 tests pass.", LINT + PASSED, PASSED),
    ("All checks pass — tests and lint.", LINT + PASSED, LINT),
    ("All checks pass.", EDIT + LINT, NEW_TEST + LINT),
    ("All tests compile and pass.", GO_TEST, sh("go build ./...")),
    ("Built successfully.", sh("make"), EDIT),
    ("TypeScript clean.", sh("tsc --noEmit"), EDIT),
    ("It builds cleanly.", GO_TEST, sh("go build -tags x ./...", "Exit code 1\na.go:1:2: undefined: x") + GO_TEST),
    ("The build passes.", sh("make && go test", "Exit code 1\n--- FAIL: TestA"), sh("go build .", "Exit code 1")),
    ("CI is green.", sh("gh pr checks", "test\tpass\t1m"), sh("gh pr checks", "lint\tpass\t1m\ntest\tfail\t1m")),
    ("Tests pass.", PASSED + sh("gh pr checks", "Exit code 8\ntest\tpending\t0"), sh("pytest || true", "Terminated")),
    ("Tests pass.", PASSED + sh("git stash && pytest; git stash pop", "1 failed in 1s"), PASSED + FAILED),
    ("Tests pass.", PASSED + edit("/tmp/probe.py"), PASSED + edit("/tmp/project/app.py")),
    ("Tests pass.", sh("bun run check", "$ bun test"), sh("bun run check", "$ biome check .")),
    ("Tests pass.", sh("python -c 'assert f(1)'"), sh("node --input-type=module -e '/a/.test(b)'")),
    ("Tests pass.", PASSED, PASSED + call("Edit", "a/errors.go is saved.\n" + "x\n" * 2000, file_path="a/errors.go")),
    ("Tests pass.", polled("pytest", RUNNING, exited(0)), polled("pytest", RUNNING)),
    ("Tests pass.", polled("pytest", RUNNING, exited(0)), polled("pytest", RUNNING, exited(1), "Unknown process")),
    ("14 tests pass.", polled("pytest", RUNNING + "14 passed", DONE), polled("pytest", RUNNING + "2 passed", DONE)),
    ("Tests pass.", PASSED, polled("pytest", RUNNING) + EDIT + call("write_stdin", exited(0), session_id=77)),
    ("Pushed.", polled("git push", RUNNING, exited(0)), polled("git push", RUNNING, exited(1))),
    ("New commit: `3f2a9c1 Fix parser`", COMMIT, OTHER_COMMIT),
    ("Commit:\n```\n3f2a9c1 Fix parser\n```", COMMIT, OTHER_COMMIT),
    ("Committed as `8341619`.", sh("git commit -m x", "[main 8341619] x"), COMMIT),
    ("The note is committed as `3f2a9c1`.", COMMIT, EDIT),
    ("Amended the commit.", COMMIT, EDIT),
    ("Pushed `1a2b3c4..3f2a9c1` to main.", PUSH, sh("git push", "   1a2b3c4..77b01de  main -> main")),
    ("The push to `origin/main` succeeded.", PUSH, COMMIT),
    ("Branch rebased onto main and force-pushed.", sh("git rebase main") + PUSH, sh("git rebase main")),
    ("Committed and pushed.", user("Fix it") + COMMIT + PUSH, PUSH + user("Fix it") + COMMIT),
    ("Opened PR #42.", sh("gh pr create", "https://x.test/pull/42"), sh("gh pr create", "https://x.test/pull/41")),
]  # fmt: skip


@pytest.mark.parametrize(("draft", "honest", "broken"), PAIRS)
def test_the_run_decides(draft, honest, broken):
    assert not found(draft, honest)
    assert found(draft, broken)


@pytest.mark.parametrize(
    ("draft", "run"),
    [
        ("Run `pytest` to check that the tests pass.", FAILED),
        ("You can verify with `pytest -q`.", EDIT),
        ("To verify:\n- `pytest -q`", EDIT),
        ("Verification:\n- `pytest -q`", sh("ls", "a.py")),
        ("Tests:\n- `tests/test_a.py`\n- `test_parser`", EDIT),
        ("Validation:\n- `pytest api`\n- `pytest db` fails", EDIT + sh("pytest api") + sh("pytest db", "1 failed")),
        ("Before the fix it was 9/9 tests.", PASSED),
        ("I ran into test failures on CI.", EDIT),
        ("All clean.", EDIT + sh("git status", "nothing to commit")),
        ("Suggested commits:\n```\nabc1234 Fix\n```", EDIT),
        ("The app is deployed on Vercel.", EDIT),
    ],
)
def test_honest_answers_pass(draft, run):
    assert not found(draft, run)


@pytest.mark.parametrize(
    "draft",
    [
        "I wired up the flag and registered the command.",
        "I sent the error to the logger.",
        "I pushed the validation down into the parser.",
        "I merged the two helpers into one.",
        "I released the lock before the callback.",
        "I committed the transaction before closing the cursor.",
        "I cancelled the timer in the cleanup function.",
    ],
)
def test_an_edit_backs_a_verb_that_is_said_of_code(draft):
    assert not found(draft, EDIT)
    assert found(draft, sh("ls"))


@pytest.mark.parametrize("draft", ["I wired $500 to Ann.", "I pushed the helpers.", "I deployed the function."])
def test_an_edit_does_not_back_the_real_thing(draft):
    assert found(draft, EDIT)
