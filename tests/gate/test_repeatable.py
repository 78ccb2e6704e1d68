"""Repair may make a call again only if it is surely a lookup or a check."""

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
    (True, "calendar", {"action": "list"}),
    (True, "search_docs", {"query": "how do I delete my account"}),
    (True, "search_docs", {"query": "with a receipt, can I get a refund?"}),
    (True, "run_tests", {"path": "tests/test_a.py"}),
    (True, "shell", {"command": ["bash", "-lc", "pytest"]}),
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


@pytest.mark.parametrize("command", SAFE_COMMANDS + UNSAFE_COMMANDS)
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
