"""Repair may make a call again only if it is surely a lookup or a check."""

import ast
import logging
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import Gate, Tool, ToolCall
from sayso.gate._gate import with_tools

SAFE_COMMANDS = r"""pytest -q 2>&1 | tail
cd x && go test ./...
pnpm --filter api test
git -C x diff
git --no-pager diff
git branch --show-current
python -m pytest tests/test_a.py::test_b -x --tb=short
.venv/bin/pytest -k 'a or b' 2>/dev/null
uv run mypy src
CI=1 timeout 60 npm test
npm run lint && npm run build
pnpm run test:unit
bun test src/a.test.ts
npx tsc --noEmit
cargo clippy --all-targets
cargo fmt --check
./gradlew test
make test lint
ruff check .
ruff format --check .
git status; git diff --stat
grep -rn "a > b" src | head -5
find . -name '*.py' | wc -l
sed -n 1,20p a.py
pytest; echo $?
bash -lc 'pytest -q'
gh pr checks 4""".splitlines()

UNSAFE_COMMANDS = [
    "git -C x push",
    "pnpm --filter test deploy",
    "gh pr view --web",
    "dotnet build -t:Publish",
    "cargo nextest self update",
    *r"""pytest && git push
pytest; rm -rf x
pytest || curl -X POST https://x.test
pytest & rm x
ls & ls
(ls)
ls > ; ls
pytest > out.txt
pytest &> out.txt
pytest >& out.txt
pytest >&2x
pytest | tee out.txt
cat a >> b
cat <> b
sed -i s/a/b/ a.py
sed -n 'w out' a.py
sed -n 1p -i a.py
awk 'BEGIN{system("rm x")}'
find . -delete
find . -exec rm {} +
find . -{delete,print}
find . $'-delete'
ls | xargs rm
ls | xargs cat
echo $(rm x)
echo "$(rm x)"
echo `rm x`
cat <(rm x)
ls $FLAGS
sort -o a a
sort -uo a a
sort --o=a a
uniq a b
date 01011200
rg --pre ./x y
ruff check --fix
ruff format .
eslint --fix .
npm run lint -- --fix
npm run lint:fix
npm run format
jest -u
rubocop -A
black .
gofmt -w .
cargo fmt
make
make deploy
make test deploy
make test-deploy
make test CC=rm
mvn test deploy
npm publish
npm ci
npm install
npx some-package
go run .
go test -exec ./x
go generate ./...
docker build --push .
git commit -m x
git -c core.pager=x log
git diff --output=x
git stash
gh pr merge 4
gh api -X POST x
kubectl delete pod x
python x.py
python -c 'print(1)'
python -m pip install x
./test.sh
./ls
/tmp/x/pytest
sudo pytest
PATH=. pytest
LD_PRELOAD=x ls
bash -c 'pytest; rm x'
bash x.sh
pytest 'unclosed
pytest --basetemp=src
echo a#b; rm x
curl https://x.test""".splitlines(),
    "pytest\nrm x",
    "ls # x\nrm x",
    "ls\rrm x",
    "cat <<EOF\n$(rm x)\nEOF",
    "ls " + "a" * 100_000,
    "",
]

SAFE_NAMES = """run_tests runTests pytest lint type_check build get_order getOrderDetails get_refund_status orders.list
mcp__crm__search_contacts lookup-customer calendar_list_events order_status check_balance read_file Read Grep
web_search calculator list_payments search_docs look_up_order"""
UNSAFE_NAMES = """get_or_create_user check_in_passenger checkIn check_out checkout_cart send_test_email issue_refund
refund find_and_delete search_replace search_and_book mark_read add_to_list list_add update_status set_status
deposit_check email_list shuffle_list post_status run_migration test_payment run_load_test build_and_deploy
format_disk lint_fix frobnicate Write Task python_repl get_next_job mcp__search__delete_index book_search_result
list_item_for_sale verify_email reset_test_db check_off_task fetch_and_merge"""

ARGUMENTS = [
    (True, "run_sql", {"query": "SELECT count(*) FROM orders WHERE note = 'delete me';"}),
    (True, "http_request", {"method": "GET", "url": "https://x.test/orders/1"}),
    (False, "calendar", {"action": "list"}),
    (True, "search_docs", {"query": "how do I delete my account"}),
    (True, "search_docs", {"query": "with a receipt, can I get a refund?"}),
    (True, "run_tests", {"path": "tests/test_a.py"}),
    (True, "shell", {"command": ["bash", "-lc", "pytest"]}),
    (True, "order_query", {"id": "17"}),
    (True, "get_order", {"id": "17", "skip_email": True}),
    (False, "get_order", {"id": "17", "skip_email": False}),
    (False, "search_logs", {"query": "index=web | delete"}),
    (False, "http_request", {"method": "GET", "url": "https://example.com/cart/order"}),
    (False, "query_database", {"query": "db.users.find({a: /x/})"}),
    (False, "run_sql", {"sql": ""}),
    (False, "query", {"sql": "DELETE FROM orders"}),
    (False, "query_db", {"query": "SELECT 1; DROP TABLE orders"}),
    (False, "query_db", {"query": "WITH x AS (DELETE FROM a RETURNING *) SELECT * FROM x"}),
    (False, "query_db", {"query": "SELECT * INTO b FROM a"}),
    (False, "query_db", {"query": "SELECT refund_order(1)"}),
    (False, "query_db", {"text": "DELETE FROM orders"}),
    (False, "query_db", {"query": "FLUSHALL"}),
    (False, "query", {"query": "mutation { refund(id: 1) }"}),
    (False, "fetch", {"method": "POST", "url": "https://x.test/orders"}),
    (False, "fetch", {"url": "https://x.test/orders", "options": {"method": "POST"}}),
    (False, "fetch", {"url": "https://x.test/orders", "body": "{}"}),
    (False, "http_request", {"method": "GET", "url": "https://x.test/orders/1/cancel"}),
    (False, "calendar", {"action": "delete"}),
    (False, "send_email", {"action": "get"}),
    (False, "refund", {"method": "check"}),
    (False, "issue_refund", {"command": "ls -l"}),
    (False, "lint", {"fix": True}),
    (False, "build", {"target": "deploy"}),
    (False, "run_tests", {"args": "; rm -rf x"}),
    (False, "run_tests", {"command": "deploy"}),
    (False, "Bash", {}),
]


def repeatable(name, arguments=None, **options):
    return Gate(**options).is_repeatable(ToolCall("1", name, arguments or {}))


@pytest.mark.parametrize("command", SAFE_COMMANDS + UNSAFE_COMMANDS, ids=lambda command: command[:60])
def test_commands(command):
    assert repeatable("Bash", {"command": command}) is (command in SAFE_COMMANDS)


@pytest.mark.parametrize("name", f"{SAFE_NAMES} {UNSAFE_NAMES}".split())
def test_names(name):
    assert repeatable(name) is (name in SAFE_NAMES.split())


@pytest.mark.parametrize(("expected", "name", "arguments"), ARGUMENTS, ids=str)
def test_arguments(expected, name, arguments):
    assert repeatable(name, arguments) is expected


@given(
    st.lists(st.sampled_from(SAFE_COMMANDS), max_size=3),
    st.sampled_from([command for command in UNSAFE_COMMANDS if command and "'unclosed" not in command]),
    st.sampled_from([" && ", "; ", " || ", " | ", "\n"]),
    st.integers(0, 3),
)
def test_one_unsafe_part_spoils_any_chain(safe, unsafe, joiner, at):
    assert not repeatable("Bash", {"command": joiner.join([*safe[:at], unsafe, *safe[at:]])})


def test_a_declaration_comes_before_the_name():
    tools = {"kb": "lookup", "get_ticket": "create ticket", "box": "shell", "qa": "tests"}
    assert repeatable("kb", tools=tools)
    assert repeatable("qa", tools=tools)
    assert not repeatable("get_ticket", tools=tools)
    assert repeatable("box", {"line": "pytest"}, tools=tools)
    assert not repeatable("box", {"line": "rm x"}, tools=tools)


def test_the_runs_tools_count_beneath_the_gates_own():
    call, run = ToolCall("1", "kb"), [Tool("kb", effect="lookup")]
    assert Gate().is_repeatable(call, tools=run)
    assert Gate(tools=[Tool("kb", "The handbook.")]).is_repeatable(call, tools=run)
    assert not Gate(tools={"kb": "send email"}).is_repeatable(call, tools=run)


def test_a_subclass_that_takes_no_tools_still_learns_them():
    class Own(Gate):
        def is_repeatable(self, call):
            return super().is_repeatable(call)

    assert with_tools([Tool("kb", effect="lookup")], Own().is_repeatable, ToolCall("1", "kb"))
    assert not Own().is_repeatable(ToolCall("1", "kb"))


CALLS = [line for line in Path(__file__).with_name("repair_calls.txt").read_text().splitlines() if line[0] != "#"]


@pytest.mark.parametrize("line", CALLS, ids=lambda line: line[:50])
def test_calls_from_many_fields(line):
    source, _, description = line[2:].partition("  # ")
    call = ast.parse(source, mode="eval").body
    name, arguments = ast.unparse(call.func), {word.arg: ast.literal_eval(word.value) for word in call.keywords}
    assert repeatable(name, arguments, tools=[Tool(name, description)]) is (line[0] == "+")


@pytest.mark.parametrize(
    ("name", "hints", "effect", "expected"),
    [
        ("customer_360", None, None, False),
        ("customer_360", {"readOnlyHint": True}, None, True),
        ("customer_360", {"readOnlyHint": True, "destructiveHint": False}, None, True),
        ("customer_360", {"readOnlyHint": True, "destructiveHint": True}, None, False),
        ("customer_360", {"readOnlyHint": "false"}, None, False),
        ("customer_360", {"destructiveHint": False, "idempotentHint": True}, None, False),
        ("customer_360", {"readOnlyHint": True}, "send email", False),
        ("get_order", {"openWorldHint": True}, None, True),
        ("get_order", {"destructiveHint": True}, None, False),
        ("get_order", {"readOnlyHint": False}, None, False),
        ("get_order", {"destructiveHint": True}, "lookup", True),
    ],
)
def test_a_declaration_then_annotations_then_the_name(name, hints, effect, expected):
    assert Gate().is_repeatable(ToolCall("1", name), tools=[Tool(name, effect=effect, annotations=hints)]) is expected


def test_a_description_never_counts_for_a_tool():
    assert not repeatable("zx9", tools=[Tool("zx9", "Read-only. Looks up an order, and changes nothing.")])


@pytest.mark.parametrize(
    ("parameters", "arguments", "expected"),
    [
        (["order_id"], {}, True),
        (["order_id", "new_status"], {}, False),
        (["dry_run"], {}, False),
        (["dry_run"], {"dry_run": True}, True),
        ({"dry_run": {"type": "boolean", "default": True}}, {}, True),
        ({"dry_run": {"type": "boolean", "default": True}}, {"dry_run": "false"}, False),
        ({"mark_read": {"type": "boolean", "default": True}}, {}, False),
        ({"mark_read": {"type": "boolean", "default": True}}, {"mark_read": False}, True),
        ({"mark_read": {"type": "boolean", "default": False}}, {}, True),
        ({"notify": {"type": "boolean"}}, {}, False),
    ],
)
def test_a_parameter_that_is_left_out_may_still_act(parameters, arguments, expected):
    assert repeatable("get_order", arguments, tools=[Tool("get_order", parameters=parameters)]) is expected


READS = r"""select 1; select 2;
SELECT a FROM t WHERE b = 'x; DROP TABLE t' /* note */
(SELECT a FROM t) UNION (SELECT b FROM u)
select "a" from t
DESCRIBE orders
EXPLAIN SELECT 1
MATCH (a {name: 'set'}) RETURN a
{ orders(first: 2) { id } }
db.orders.find({"status": "open"}).limit(5)
HGETALL user:1""".splitlines()
DOUBTS = r"""SELECT FROM WHERE
SELECT pg_sleep(9)
SELECT set_config('a', 'b', false)
SELECT "nextval"('s')
SELECT audit.count(1)
SELECT nextval/* x */('s')
SELECT 1 FROM t FOR SHARE
SELECT a FROM t WITH (UPDLOCK)
SELECT @a := 1
SELECT 1 SHUTDOWN
SELECT 1 --1; DELETE FROM t
SELECT $$'$$, nextval('s'), $$'$$
SELECT [a'], nextval(s), ['b]
SELECT q'[']', f(1), q'[']'
select 'a\', 'b'
select "a'", nextval(s), "'b"
select `a'`, nextval(s), `'b`
SELECT 1; VACUUM
EXPLAIN ANALYZE SELECT f(1)
MATCH (a) RETURN apoc.util.sleep(9)
{delete: "orders"}
db.orders.find().forEach(wipe)
db.orders.aggregate([{"$merge": "b"}])
GET a; DEL a
what were the sales?""".splitlines()


@pytest.mark.parametrize(
    "text", [*READS, *DOUBTS, "GET a\nDEL a", f"SELECT {'(' * 3000}1{')' * 3000}"], ids=lambda t: t[:40]
)
def test_queries(text, caplog):
    assert repeatable("run_query", {"query": text}) is (text in READS)
    assert caplog.records == []


def test_the_applications_own_sqlglot_warnings_are_kept(caplog):
    assert repeatable("run_sql", {"sql": "SHOW TABLES"})
    logging.getLogger("sqlglot").warning("mine")
    assert caplog.messages == ["mine"]


def test_sqlglot_is_loaded_only_to_decide_on_sql():
    program = """import sys, sayso
call = sayso.ToolCall("1", "run_sql", {"sql": "SELECT 1"})
sayso.check("I updated it.", [sayso.Message("assistant", "", tool_calls=(call,))])
sayso.Gate().is_repeatable(sayso.ToolCall("1", "get_order", {"id": "A1"}))
print("sqlglot" in sys.modules, sayso.Gate().is_repeatable(call), "sqlglot" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False True True\n"


KEYS = st.sampled_from(["sql", "query", "command", "method", "action", "url", "dry_run", "only", "", "_"]) | st.text()
VALUES = st.recursive(
    st.sampled_from([True, None, 1, "GET", "list", "ls -l", "SELECT 1"]) | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@given(st.sampled_from(f"{SAFE_NAMES} {UNSAFE_NAMES} bash query request _".split()), st.dictionaries(KEYS, VALUES))
def test_no_argument_makes_a_call_of_a_refused_tool_run(name, arguments):
    (access,) = Gate().repair_access([Tool(name)])
    assert (access.when == "never") is (name in [*UNSAFE_NAMES.split(), "_"])
    assert repeatable(name, arguments) in ([False] if access.when == "never" else [True, False])


@pytest.mark.parametrize(("note", "expected"), [("Oldest first.", True), ("Also closes the ticket.", False)])
def test_a_docstring_is_read_past_its_sections(note, expected):
    description = f"Get a ticket.\n\nArgs:\n    id: Sets the ticket to show.\n\n{note}"
    assert repeatable("get_ticket", tools=[Tool("get_ticket", description)]) is expected
