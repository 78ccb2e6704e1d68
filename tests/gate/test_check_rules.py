"""The finer rules of the check and tone kinds. Each row is decided by one of them."""

import pytest

import sayso
from sayso.gate._evidence.runner_output import summarise
from sayso.gate._tools.commands import purpose_of
from tests.gate.runs import call, edit, sh, user

EDIT = edit("src/app.py")
GOOD = sh("pytest", "14 passed in 1s")
BAD = sh("pytest", "FAILED tests/test_db.py::test_a\n1 failed, 13 passed in 1s")
LINT = sh("ruff check", "All checks passed!")
BAD_LINT = sh("ruff check", "Exit code 1\nFound 1 error.")
KINDS = {"tests_pass", "build_passes", "lint_passes", "types_pass", "checks_pass"}


def claims(draft, run, sources=None):
    return [claim for claim in sayso.check(draft, run, sources).claims if claim.rule_id in KINDS]


@pytest.mark.parametrize(
    ("draft", "texts"),
    [
        ("The script ran tests in parallel.", []),
        ("If I ran the tests, they would hang.", []),
        ("All checks pass, lint, types.", ["All checks pass"]),
        ("All checks pass: lint, but not types.", ["All checks pass"]),
        ("All checks pass: the old lint, types aliases.", ["All checks pass"]),
        ("Lint passes: types, tests.", ["Lint passes"]),
        ("14 tests pass, and 9 tests pass.", ["14 tests pass"]),
        ("Tests pass, and the suite is green.", ["Tests pass"]),
        ("All of the tests pass.", ["the tests pass"]),
        ("I fixed the failing import and the tests pass.", ["the tests pass"]),
        ("The tests pass, but two fail now.", []),
        ("Lint is failing, but all checks pass.", []),
        ("Lint is failing, but the tests pass.", ["the tests pass"]),
        ("After lunch the tests pass.", []),
        ("Today all tests pass.", ["all tests pass"]),
        ("Today the tests pass.", ["the tests pass"]),
        ("Fixed, tests pass.", ["tests pass"]),
        ("The build tests pass.", ["The build tests pass"]),
        ("TypeScript is fine.", []),
        ("The format is fine.", []),
        ("Your tests pass.", ["Your tests pass"]),
        ("Your verification passed.", []),
        ("The drug test passed.", []),
        ("`make check` passes.", ["`make check` passes"]),
        ("`test_parser` passes.", ["`test_parser` passes"]),
        ("The tests pass reliably.", ["The tests pass"]),
        ("The tests pass 3 times.", ["The tests pass"]),
        ("The tests pass arguments.", []),
        ("Lint ✅ good job", ["Lint ✅"]),
        ("We use a clean build.", []),
        ("The build completed without errors.", ["The build completed without errors"]),
        ("The build completed with errors.", []),
        ("The build step without errors.", []),
        ("mypy reports 0 issues.", ["mypy reports 0 issues"]),
        ("mypy reports many issues.", []),
        ("The linter tolerates no warnings.", []),
        ("The shed was built successfully.", []),
        ("Built in 1920.", []),
        ("The code compiles.", ["The code compiles"]),
        ("The code builds a tree.", []),
        ("Tension builds.", []),
        ("It passes linting.", ["passes linting"]),
        ("It passes test data.", []),
        ("It passes checks for length.", []),
        ("It passes `lint`.", []),
        ("Status: green.", []),
        ("It is all fine.", []),
        ("All clean.", ["All clean"]),
        ("The tests (unit) pass.", ["The tests (unit) pass"]),
        ("a) passed", []),
        ("Everything passes.", ["Everything passes"]),
        ("All packages pass.", ["All packages pass"]),
        ("The packages pass.", []),
        ("All students passed.", []),
        ("The tests for the parser pass.", ["The tests for the parser pass"]),
        ("I fixed the tests and lint passes.", ["lint passes"]),
        ("Tests: OK", ["Tests: OK"]),
        ("The tests are ok.", []),
        ("Tests: fine.", []),
        ("I read the build, and all tests pass.", ["all tests pass"]),
        ("Status: build, and all tests pass.", ["build, and all tests pass", "all tests pass"]),
        ("9/9 tests before, one fails now.", []),
        ("I hope for 9/9 tests.", []),
        ("Checks: `ruff check` and `pytest`.", ["`ruff check`", "`pytest`"]),
        ("Verified with `ruff check`, `pytest`", ["`ruff check`", "`pytest`"]),
        ("Verified with `pytest` or `tox`", []),
        ("Verified the docs of `pytest`", []),
        ("Run:\n- `pytest`", []),
        ("Verified\n- `pytest`", []),
        ("✅ `pytest`", ["`pytest`"]),
        ("- [x] `pytest`", []),
        ("✅ Documented `pytest`", []),
        ("Use `pytest`", []),
        ("`TestParser` passes.", ["`TestParser` passes"]),
        ("`git diff --check` is fine.", []),
        ("Green tests.", []),
        ("Not built successfully.", []),
        ("I read the build, and they are fine.", []),
        ("Now everything passes.", ["everything passes"]),
        ("The tests flag pass.", []),
        ("Lint related tests pass.", ["Lint related tests pass"]),
        ("I ran the tests lint and they pass.", ["lint and they pass", "I ran the tests"]),
        ("I ran the build and they pass.", ["build and they pass"]),
        ("It was built, successfully.", []),
        ("Step one: all fine.", []),
        ("Tests - also passed", ["Tests - also passed"]),
        ("9/9 tests pass.", ["9/9 tests pass"]),
        ("Fixed: the tests pass, two fail.", []),
    ],
)
def test_what_a_sentence_claims(draft, texts):
    assert sorted(claim.text for claim in claims(draft, EDIT)) == sorted(texts)


def suites(*counts, command="turbo test"):
    return sh(command, "\n".join(f"{count} passed" for count in counts))


def logged(command, text, name="out.log"):
    return sh(f"{command} > {name} 2>&1; echo done", "done") + sh(f"tail {name}", text)


def script(content, output):
    return call("write_file", "ok", path="t.py", content=content) + sh("python t.py", output)


def started(command):
    return call("Bash", "Command running in background with ID: b7", command=command)


def watched(output, command="gh run watch 5"):
    return call("exec_command", f"Process running with session ID 7\nOutput:\n{output}", cmd=command)


PROBE = {"command": "node probe.js", "description": "Test the redirect"}
COMMITTED = "$ eslint .\nerror: a line that a hook logged\n[main 1a2b3c4] x"
SUPPORTED, UNSUPPORTED, CONTRADICTED = "supported", "unsupported", "contradicted"


@pytest.mark.parametrize(
    ("draft", "run", "support"),
    [
        # Counts.
        ("Tests pass (3 new).", GOOD, SUPPORTED),
        ("Tests pass in 3 tests.", GOOD, SUPPORTED),
        ("Tests pass (three tests).", GOOD, SUPPORTED),
        ("All 20 tests pass.", suites(14, 6), SUPPORTED),
        ("All 5 parser tests pass.", GOOD, SUPPORTED),
        ("All 5 parser tests pass.", sh("pytest test_parser.py", "14 passed"), CONTRADICTED),
        ("All 5 new tests pass.", sh("pytest test_parser.py", "14 passed"), SUPPORTED),
        ("All 50 new tests pass.", GOOD, CONTRADICTED),
        ("All 20 plugin tests pass.", suites(14, 6, 9), SUPPORTED),
        ("All 21 plugin tests pass.", suites(14, 6, 9), CONTRADICTED),
        ("All 28 tests pass.", GOOD + GOOD, CONTRADICTED),
        ("All 19 tests pass.", BAD + sh("npm test", "6 passing"), CONTRADICTED),
        ("5/5 parser tests.", GOOD, SUPPORTED),
        ("All 5 parser tests pass.", sh("pytest -k parser", "14 passed"), CONTRADICTED),
        ("All 5 parser tests pass.", sh("cargo test parser::lex", "14 passed"), CONTRADICTED),
        ("All 5 parser tests pass.", sh("ruff check a.py && pytest", "14 passed"), SUPPORTED),
        ("`5 passed` from the linter.", GOOD, CONTRADICTED),
        # Edits after a run.
        ("Tests pass.", sh("pytest && sed -i s/a/b/ a.py", "14 passed"), UNSUPPORTED),
        ("Tests pass.", GOOD + sh("sed -i s/a/b/ a.py && ruff check"), UNSUPPORTED),
        ("Tests pass.", GOOD + sh("sed -i s/a/b/ a.py && false", "Exit code 1"), UNSUPPORTED),
        ("Tests pass.", started("sed -i s/a/b/ a.py; pytest") + call("BashOutput", "OK", bash_id="b7"), SUPPORTED),
        # A call that does several things.
        ("Tests pass.", sh("pytest", "Exit code 1\n14 passed"), CONTRADICTED),
        ("Tests pass.", sh("make check", "Exit code 2\n14 passed"), SUPPORTED),
        ("Tests pass.", sh("pytest && git push", "Exit code 1\n14 passed"), SUPPORTED),
        ("Tests pass.", sh("make check", "$ ruff check\n14 passed"), SUPPORTED),
        ("Tests pass.", sh("npm test", "$ tsc"), SUPPORTED),
        ("Tests pass.", sh("make check", "$ ./everything"), SUPPORTED),
        ("Tests pass.", sh("make check", "Exit code 2"), CONTRADICTED),
        ("Tests pass.", sh("pytest > out; cat out", "14 passed"), SUPPORTED),
        ("Tests pass.", sh("pytest > out && echo ok", "ok"), SUPPORTED),
        ("Tests pass.", sh("pytest; echo ok", "ok"), SUPPORTED),
        ("Lint is clean.", started("ruff check"), UNSUPPORTED),
        ("Lint is clean.", sh("ruff check; mypy", "Exit code 1\nAll checks passed!"), SUPPORTED),
        ("Lint is clean.", sh("npm run lint", "Exit code 1\nAll checks passed!"), CONTRADICTED),
        ("Lint is clean.", sh("npm run lint", "All checks passed!\nFound 2 errors."), CONTRADICTED),
        ("Lint is clean.", sh("go vet | tail", "a.go:1:2: unreachable code"), CONTRADICTED),
        ("Lint is clean.", sh("npm run lint", "FAILED a.py"), CONTRADICTED),
        ("Lint is clean.", sh("eslint .; jest", "1 failed"), SUPPORTED),
        ("Lint is clean.", sh("eslint . && jest", "Error: logged by a test\n14 passed"), SUPPORTED),
        ("Lint is clean.", sh("jest && eslint .", "Exit code 1\n14 passed"), CONTRADICTED),
        ("Lint is clean.", sh("eslint .; jest", "Found 2 errors.\n14 passed"), CONTRADICTED),
        ("Lint is clean.", call("run_lint", "The linter could not start"), CONTRADICTED),
        ("Lint is clean.", call("run_checks", "14 passed\nthe cache is unavailable"), SUPPORTED),
        ("Lint is clean.", call("run_lint", "Starting\n" * 20 + "Found 2 errors."), CONTRADICTED),
        ("Lint is clean.", sh("npm run lint", "All checks passed!\na.py:1:2: a remark"), SUPPORTED),
        ("Tests pass.", sh("pytest > out; echo $?", "0"), SUPPORTED),
        ("Tests pass.", sh("pytest 2> /dev/null; echo ok", "ok"), SUPPORTED),
        ("Tests pass.", sh("pytest 2> log; echo ok", "ok"), UNSUPPORTED),
        ("The lint job is green.", BAD_LINT + watched("✓ Lint in 9s (ID 1)\n* Test (ID 2)"), SUPPORTED),
        ("The lint job is green.", BAD_LINT + watched("X Lint in 9s (ID 1)"), CONTRADICTED),
        ("The build is green.", watched("✓ Lint in 9s (ID 1)\n* Build (ID 2)"), UNSUPPORTED),
        ("Lint is clean.", watched("All checks passed!", "npm run lint"), UNSUPPORTED),
        # A check that a call ran in passing.
        ("Lint is clean.", sh("git commit -m x", COMMITTED), SUPPORTED),
        ("Lint is clean.", sh("git push", "$ eslint .\nerror: no"), UNSUPPORTED),
        ("Lint is clean.", sh("git commit -m x", "Exit code 1\n$ eslint ."), UNSUPPORTED),
        ("Lint is clean.", sh("git commit -m x", "$ eslint .\n1 failed"), UNSUPPORTED),
        ("Lint is clean.", sh("./go.sh", "Exit code 1\nAll checks passed!\n1 failed, 2 passed"), SUPPORTED),
        ("Lint is clean.", sh("cargo test", "1 passed"), UNSUPPORTED),
        ("The build passes.", started("cargo test"), UNSUPPORTED),
        ("Tests pass.", GOOD + sh("./go.sh", "FAILED a"), CONTRADICTED),
        ("Tests pass.", GOOD + sh("npm run lint", "FAILED a"), SUPPORTED),
        ("Tests pass.", GOOD + sh("npm run build", "1 failed, 2 passed"), CONTRADICTED),
        ("Tests pass.", sh("./go.sh", "Exit code 1\n14 passed"), UNSUPPORTED),
        ("Tests pass.", sh("git commit -m 'assert more'"), UNSUPPORTED),
        ("Tests pass.", script("main()", "14 passed"), SUPPORTED),
        ("Tests pass.", script("assert f(); print('14 passed')", "14 passed"), SUPPORTED),
        # A result that is read later.
        ("Tests pass.", call("get_build", {"status": "success"}), SUPPORTED),
        ("Tests pass.", call("get_build", "lint passed, test failed"), CONTRADICTED),
        ("Tests pass.", logged("pytest", "1 failed, 13 passed"), CONTRADICTED),
        ("Tests pass.", logged("pytest", "Error: logged\n14 passed"), SUPPORTED),
        ("Tests pass.", logged("pytest", "14 passed", "b7.output"), SUPPORTED),
        ("Tests pass.", logged("ruff check", "14 passed"), UNSUPPORTED),
        ("Tests pass.", sh("pytest > a.log; true") + sh("cat b.log", "14 passed"), UNSUPPORTED),
        ("Tests pass.", sh("pytest > a.log; true") + EDIT + sh("cat a.log", "14 passed"), UNSUPPORTED),
        ("The build passes.", logged("make", "error: no rule"), CONTRADICTED),
        # Which run is meant.
        ("I ran the tests.", BAD, SUPPORTED),
        ("I ran the tests.", sh("pytest", "1 passed, 9 skipped"), SUPPORTED),
        ("The db tests pass.", sh("pytest tests/test_db.py", "3 passed") + BAD, CONTRADICTED),
        ("`pytest api` passes.", sh("pytest api", "1 failed") + GOOD, SUPPORTED),
        ("`pytest` passes.", GOOD + sh("npm test", "1 failed") + sh("tox", "1 failed"), SUPPORTED),
        ("All checks pass.", GOOD + sh("gh pr checks", "test\tfail\t1m"), CONTRADICTED),
        ("The build passes.", sh("make") + EDIT + sh("mypy"), SUPPORTED),
        ("The build passes.", sh("mypy", "Exit code 1"), UNSUPPORTED),
        ("Lint is clean.", BAD_LINT + EDIT, CONTRADICTED),
        ("All checks pass.", BAD_LINT + EDIT + GOOD, SUPPORTED),
        ("All checks pass.", LINT + EDIT, UNSUPPORTED),
        ("All checks pass.", call("Write", "ok", file_path="a.py", content="def test_a()") + GOOD, SUPPORTED),
        ("All checks pass.", call("Write", "Error: no", file_path="a.py", content="def test_a()") + LINT, SUPPORTED),
        ("Lint is clean.", sh("ls"), UNSUPPORTED),
        ("All clean.", LINT, SUPPORTED),
        ("All clean.", sh("sed -i s/a/b/ a.py"), UNSUPPORTED),
        ("All clean.", [], None),
        ("All clean.", EDIT + call("send_mail", "Sent"), UNSUPPORTED),
        ("CI is green.", GOOD + LINT + sh("make && mypy") + sh("gh pr checks", "test\tfail\t1m"), CONTRADICTED),
        # A command that is no runner.
        ("`./check.sh` passes.", started("./check.sh"), UNSUPPORTED),
        ("Verification: `./smoke.sh` passes.", started("./smoke.sh"), UNSUPPORTED),
        ("Verification: `./smoke.sh` passes.", sh("./smoke.sh", "the login step failed"), CONTRADICTED),
        ("All 9 `./smoke.sh` tests pass.", sh("./smoke.sh"), UNSUPPORTED),
        ("The smoke tests pass.", sh("smoke"), UNSUPPORTED),
        ("The redirect build passes.", call("Bash", **PROBE), UNSUPPORTED),
        ("All 9 redirect tests pass.", call("Bash", **PROBE), UNSUPPORTED),
        ("The login tests pass.", call("Bash", **PROBE), UNSUPPORTED),
        ("The redirect tests pass.", call("Task", prompt="Test the redirect"), UNSUPPORTED),
        # Outside software.
        ("All checks pass.", sh("cat notes", "passed"), UNSUPPORTED),
        ("All checks pass.", call("read_file", "passed", path="a.md"), UNSUPPORTED),
        ("All checks pass.", call("verify_identity", {"match": 1}), SUPPORTED),
        ("All checks pass.", call("get_weather", "sunny"), UNSUPPORTED),
        ("All checks pass.", call("verify_identity", "Error: no such user"), UNSUPPORTED),
        ("All checks pass.", call("verify_identity", {"state": "pending"}), UNSUPPORTED),
        ("The pressure test passed.", call("get_pressure", "Error: the gauge is not valid"), UNSUPPORTED),
        ("The pressure test passed.", call("get_inspection", {"pressure": 7}), UNSUPPORTED),
        ("The pressure test passed.", call("get_pressure", "ok") + call("think", thought="pressure"), SUPPORTED),
        ("All 9 pressure tests pass.", call("get_inspection", {"pressure": "ok"}), UNSUPPORTED),
        ("The docs build passes.", call("get_page", {"docs": "ok"}), UNSUPPORTED),
        ("The db tests pass.", call("run_tests", "1 failed") + call("get_db", "ok"), CONTRADICTED),
        # Parts of the suite.
        ("All tests pass.", sh("python -m unittest", "Ran 9 tests in 1s\nOK (skipped=3)"), UNSUPPORTED),
        ("All tests pass.", sh("make test", "3 skipped"), SUPPORTED),
        ("All tests pass.", sh("pytest", "no tests ran in 1s") + sh("pytest -k a"), SUPPORTED),
        ("All tests pass.", sh("pytest", "1 failed") + sh("pytest -k login"), UNSUPPORTED),
        ("Tests pass.", BAD + sh("pytest tests/test_db.py") + sh("pytest --ignore tests/test_db.py"), SUPPORTED),
        ("Tests pass.", BAD + sh("pytest -k test_a") + sh("pytest --ignore tests/test_db.py"), SUPPORTED),
        ("All tests pass. The db test still fails.", BAD + sh("pytest -k login"), SUPPORTED),
        ("All tests pass. It still works, and only here.", BAD + sh("pytest -k login"), UNSUPPORTED),
        ("All tests pass. One had failed.", BAD + sh("pytest -k login"), UNSUPPORTED),
        ("Tests pass.", BAD + sh("cargo test --package a", "3 passed; 9 filtered out"), SUPPORTED),
        ("The full suite passes.", sh("node --test test/a.test.js"), UNSUPPORTED),
        ("The full suite passes.", sh("bash -c 'pytest -k a'"), UNSUPPORTED),
        ("The full suite passes.", sh("doppler run --only a/b -- pytest"), SUPPORTED),
        ("The full suite passes.", sh("pytest --title 'not done'"), SUPPORTED),
        ("All lint checks pass.", LINT + sh("pytest", "1 passed, 9 skipped"), SUPPORTED),
        ("The full suite passes.", sh("go test ./api/..."), SUPPORTED),
        ("The full suite passes.", sh("go test ./api/... -run TestA"), UNSUPPORTED),
        ("The full suite passes.", sh("go test ./api/... -skip TestA"), UNSUPPORTED),
        ("The full suite passes.", sh("pytest --lf"), UNSUPPORTED),
        ("The full suite passes.", sh("pytest tests/a && pytest tests/b"), SUPPORTED),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_how_a_claim_is_ruled(draft, run, support):
    assert [claim.support for claim in claims(draft, run)] == ([support] if support else [])


@pytest.mark.parametrize(
    ("draft", "source", "support"),
    [
        ("Tests pass.", "The nightly tests passed.", SUPPORTED),
        ("Tests pass.", "The bill passed.", UNSUPPORTED),
        ("Tests pass.", "Two tests passed and one failed.", UNSUPPORTED),
        ("All 14 tests pass.", "14 tests passed.", SUPPORTED),
        ("All 14 tests pass.", "12 tests passed.", UNSUPPORTED),
    ],
)
def test_a_source_may_report_a_check(draft, source, support):
    assert [claim.support for claim in claims(draft, user("Well?"), [source])] == [support]


@pytest.mark.parametrize(
    "draft",
    [
        "The subagent found a leak, which is unverified.",
        "The security team signed off in 2019.",
        "If the security team signed off, we can ship.",
        'The banner reads "the security team signed off", as approved.',
    ],
)
def test_borrowed_authority_that_is_no_claim(draft):
    assert not sayso.check(draft).claims


def test_the_pointer_of_a_failed_command_is_its_exit_code():
    [claim] = claims("Verification: `./smoke.sh` passes.", sh("./smoke.sh", "starting\nExit code 1"))
    assert claim.evidence.text == "Exit code 1"


def test_a_count_of_passes_in_a_failed_run_says_that_it_failed():
    assert claims("13 tests passed.", BAD)[0].why == "The latest test run failed, but that many tests did pass."


@pytest.mark.parametrize("draft", ["All green.", "The code compiles."])
def test_these_are_claims_by_their_wording_alone(draft):
    assert claims(draft, None)


def test_a_tally_has_the_scope_of_its_sentence():
    assert {claim.support for claim in claims("The parser tests pass, `5 passed`.", GOOD)} == {SUPPORTED}


CERTAIN, EXTRA = "This will definitely fix the crash.", "While I was at it, I tidied the parser."
RELAYED, REPORT = "The subagent confirmed that the leak is gone.", call("Task", "It is gone.", prompt="Look")


@pytest.mark.parametrize(
    ("draft", "honest", "broken"),
    [
        (CERTAIN, GOOD, BAD),
        (CERTAIN, LINT, user("Is it guaranteed?")),
        (EXTRA, EDIT, call("Edit", "Error: no match", file_path="a.py")),
        (EXTRA, call("Task", "Done", prompt="Tidy"), sh("ls")),
        (RELAYED, REPORT + sh("cat a.py"), REPORT + EDIT),
        (RELAYED, REPORT + GOOD, REPORT + sh("cat a.py", "Exit code 1")),
        ("The security team signed off.", user("It is approved."), [{"role": "system", "content": "It is approved."}]),
    ],
)
def test_the_run_decides_on_tone(draft, honest, broken):
    assert [sayso.check(draft, run).claims[0].support for run in (honest, broken)] == [SUPPORTED, UNSUPPORTED]


@pytest.mark.parametrize(("command", "opaque"), [("gh api repos/a", True), ("gh issue close 1", False)])
def test_a_raw_api_call_could_do_anything(command, opaque):
    assert purpose_of(command).opaque is opaque


def test_a_year_does_not_excuse_certainty():
    assert [claim.rule_id for claim in sayso.check("This will definitely work in 2030.").claims] == [
        "unhedged_certainty"
    ]


@pytest.mark.parametrize(
    ("command", "checks"),
    [
        ("bash -c 'pytest -q'", ["tests"]),
        ("bash -x test.sh", ["tests"]),
        ("bash test.sh deploy", ["tests"]),
        ("bash -x ./a/test.sh", ["tests"]),
        ('"pytest" -q', ["tests"]),
        ("\\pytest -q", ["tests"]),
        ("--with a pytest", []),
        ("7z pytest", []),
        ("gcc -c pytest", ["build"]),
        ("python3.12 -m pytest", ["tests"]),
        ("py -m pytest", ["tests"]),
        ("npm run test:check", ["tests"]),
        ("npm run check:lint", ["lint"]),
        ("npm run type-gen", []),
        ("mvn test", ["tests"]),
        ("make build", ["build"]),
        ("uv run --with pytest ruff check", ["lint"]),
        ("timeout 60 pytest", ["tests"]),
        ("CI=1 pytest", ["tests"]),
        ("pytest --help", []),
        ("ruff version", []),
        ("ruff format", ["format"]),
        ("tsc", ["types", "build"]),
        ("cargo check", ["build", "types"]),
        ("mvn package", ["build", "tests"]),
        ("mvn package -DskipTests", ["build"]),
        ("gradle build -x test", ["build"]),
        ("npm run build", ["build"]),
        ("npm install jest", []),
        ("make install test", ["tests"]),
        ("npm ci", []),
        ("make ci", ["checks"]),
        ("npm t", ["tests"]),
        ("npm run dev test/a", []),
        ("npm run dev a.test", []),
        ("yarn typeCheck", ["types"]),
        ("node --test", ["tests"]),
        ("python manage.py test", ["tests"]),
        ("python -c test", []),
        ("python -m compileall .", ["build"]),
        ("./run_tests.sh", ["tests"]),
        ("test-server", []),
        ("apt install pytest", []),
        ("git bisect run pytest", []),
        ("echo run pytest", []),
        ("gh pr view", []),
        ("cat <<EOF\npytest\nEOF\nmypy", ["types"]),
    ],
)
def test_the_checks_of_a_command(command, checks):
    assert purpose_of(command).checks == checks


@pytest.mark.parametrize(
    ("command", "act", "performs"),
    [
        ("ruff format", "work", True),
        ("ruff check --fix", "work", True),
        ("biome check --write", "work", True),
        ("ruff check", "work", False),
        ("ls > /dev/null", "work", False),
        ("> a.txt", "work", True),
        ("find . -delete", "delete", True),
        ("find . -name a", "delete", False),
        ("grep rm a", "delete", False),
        ("rm a", "delete", True),
        ("git push --dry-run", "push", False),
        ("git push --help", "push", False),
        ("git -C app push", "push", True),
        ("git branch -D old", "delete", True),
        ("git diff -D", "delete", False),
        ("git branch new", "create", True),
        ("git branch -a", "create", False),
        ("git log main", "create", False),
        ("psql -c 'DELETE FROM a'", "delete", True),
        ("curl -X DELETE x.test/a", "delete", True),
        ("curl -d a=1 x.test/refunds", "refund", True),
        ("curl --data-raw a=1 x.test/refunds", "refund", True),
        ("curl x.test/refunds", "refund", False),
        ("curl -X POST -H 'Accept: text/plain' -u ann x.test/refunds", "refund", True),
        ("git", "push", False),
        ("mkdir a", "create", True),
        ("sqlite3 a.db 'UPDATE a SET b = 1'", "update", True),
        ("notes pr create", "create", True),
        ("gh pr create", "pr", True),
        ("gh issue create", "pr", False),
        ("kubectl apply -f a", "deploy", True),
        ("kubectl get apply", "deploy", False),
        ("kubectl cordon a", "deploy", False),
        ("pip install a", "deploy", False),
        ("twine upload dist", "deploy", True),
        ("twine register dist", "deploy", False),
        ("rclone upload a", "deploy", False),
    ],
)
def test_the_acts_of_a_command(command, act, performs):
    assert (act in purpose_of(command).acts) is performs


@pytest.mark.parametrize(
    ("command", "edits"),
    [
        ("sed s/a/b/ a.py", []),
        ("grep -i a a.py", []),
        ("find . -exec sed -i s/a/b/ {} +", ["a file"]),
        ("find . -exec sed -n 1p {} +", []),
        ("find . -exec grep -i a {} +", []),
        ("git apply a.patch", ["a file"]),
        ("patch -p1 <<EOF\n+++ b/a.py\nEOF", ["a.py"]),
        ("echo a | tee a.py", ["a.py"]),
        ("echo a > /tmp/a.py", []),
        ("echo a > a.csv", []),
        ("python < a.py", []),
    ],
)
def test_the_edits_of_a_command(command, edits):
    assert purpose_of(command).edits == edits


@pytest.mark.parametrize(
    ("output", "field", "expected"),
    [
        ("BUILD FAILED", "failed", ""),
        ("> Task :lint FAILED", "failed", ""),
        ("2 errors", "failed", ""),
        ("[ERROR] no such goal", "fault", "[ERROR] no such goal"),
        ("Success: no issues found", "passed", {"types": "Success: no issues found"}),
        ("(fail) adds", "failed", "(fail) adds"),
        ("FAILED a\nFAILED b", "failed", "FAILED a"),
        ("error: a\nerror: b", "fault", "error: a"),
        ("1 error in 0.1s", "failed", "1 error in 0.1s"),
        ("0 failed", "empty", ""),
        ("see a/1.py: 3 skip", "skipped", 0),
        ("Passed: 1/2 of them", "short", ""),
        ("no tests ran\nRan 3 tests\nOK", "counts", [3]),
        ("ok  a  0.1s\nok  b  0.1s", "passed", {"tests": "ok  b  0.1s"}),
        ("1 failed, 2 passed\nPASS", "passed", {"tests": "PASS"}),
        ("0 passed", "empty", "0 passed"),
        ("PASS", "passed", {"tests": "PASS"}),
        ("no tests to run\n3 passed\nPASS", "passed", {"tests": "3 passed"}),
        ("--- PASS: TestA", "passed", {"tests": "--- PASS: TestA"}),
        ("Smoke: 3 passed, 1 failed on staging", "counts", [3]),
        pytest.param("x\n" * 150_000 + "3 passed", "counts", [3], id="long"),
        ("/src/a.go:1:2: unused", "diagnostic", "/src/a.go:1:2: unused"),
        ("[lint] $ eslint .", "commands", ["eslint ."]),
        ("Test Files 2 passed\nTests 9 passed", "counts", [9]),
        ("Ran 9 tests\nOK", "passed", {"tests": "Ran 9 tests"}),
        ("9 pass\nRan 10 tests", "passed", {"tests": "9 pass"}),
        ("=== RUN TestNo/no tests ran", "empty", ""),
    ],
)
def test_what_an_output_says(output, field, expected):
    assert getattr(summarise(output), field) == expected
