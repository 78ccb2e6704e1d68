"""Read the output of test runners, builders and linters."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from sayso.gate._cache import by_content, pattern
from sayso.gate._english.words import wordset

# Of a longer output, this much is read from each end.
_END = 100_000

_WORTH_READING = pattern(
    r"pass|fail|ok\b|err|test|example|spec|issue|problem|offen|succe|buil|compil|finished|fatal|panic|\*\*\*|found|:\d"
    r"|^\$ |\] \$ |skipped|deselected|reformat|denied|timed out|killed|terminated|pending|no such|missing"
)
_PROGRESS = ("=== RUN", "=== PAUSE", "=== CONT", "(pass)")
_PREFIX = pattern(
    r"(?:\[[\w:@/. -]{1,40}\] |[\w@/.-]{1,60}:[\w:-]{1,30}: |@?[\w.-]{1,40}/[\w.-]{1,40} [\w:-]{1,30}: |\W{0,80})"
)
# A summary line is made of these words alone, which keeps out the names of tests, such as "retries after 3 failures".
_SUMMARY_WORDS = wordset(
    "test tests suite suites file files spec specs example examples run runs ran assertion assertions case cases "
    "pass passed passing succeeded successful fail failed failing failure failures error errors errored skip skips "
    "skipped ignored pending todo canceled cancelled measured filtered out deselected xfailed xpassed warning "
    "warnings total of in s ms m sec secs seconds time elapsed duration finished completed summary result results "
    "ok all across with and occurred outside flaky slow rerun subtests executed unexpected expected count num found "
    "doctest doctests risky incomplete"
)
_COUNTED = pattern(r"\d (?:pass|fail|err|test|spec|exam|case|run)|[:= ]\d+(?![\w.:/-]\w)")
_NOUN = r"(?:(?:tests?|specs?|examples?|cases?) )?"
_COUNT_FIRST = pattern(rf"(?<![\d.])(\d{{1,9}})(?:/\d+)? {_NOUN}(pass|fail|error)[a-z]*\b(?![:=] *\d)")
_LABEL_FIRST = pattern(r"\b(pass|succe|fail|error)[a-z]*[:= ] *(\d{1,9})\b")
_TALLIES = pattern(rf"\d {_NOUN}(?:passed, \d+ {_NOUN}failed|failed, \d+ {_NOUN}passed)\b")
_TOTAL = pattern(
    r"\b(?:ran|executed|tests run:|tests:|total tests:|total:) +(\d{1,9})\b"
    r"|^(?:ok \()?(\d{1,9}) (?:tests?|examples?|runs?|specs?)\b"
)
_TEST_FAILED = pattern(
    r"(?:--- )?FAIL(?:ED|URES)?\b(?![:= ]+0)|\(fail\)|not ok \d|ERROR (?:collecting|\S+\.py)|Test Run Failed"
    r"|.{0,200} FAILED(?: +\[ *\d+%\])?$|test result: FAILED|(?:Some )?[Tt]ests? failed"
)
_TEST_PASSED = pattern(
    r"ok\s+\S+\s+(?:[\d.]+s|\(cached)|(?:--- )?PASS(?:ED)?\b|OK\b|Test Run Successful"
    r"|(?i:(?:all )?(?:\w+ )?tests? (?:have )?passed)"
)
_NO_TESTS = pattern(
    r"no tests? (?:ran|found|to run|files|were|is available|matche|executed|collected|specified)|collected 0 items"
    r"|no (?:examples|specs) found|tests are skipped|:test no-source|^\d+ (?:skipped|deselected)(?:, \d+ \w+)* in "
)
_FAULT = pattern(
    r"(?:npm |pnpm )?(?:ERR!|ERR_PNPM|ELIFECYCLE|ERROR\b(?!S?:? +0\b))"
    r"|(?:npm )?(?:error|Error|fatal)(?:\[\w+\])?[: ](?!0\b)|panic:"
    r"|Traceback \(most|\w{0,40}Error: |make(?:\[\d+\])?: \*\*\*|(?i:build fail|failed to compile|compilation failed)"
    r"|Found [1-9]\d* (?:\w+ )?errors?(?!.*\b0 remaining)|[1-9]\d* (?:issues?:|errors?\b|problems? \([1-9])"
    r"|Failed: +\S+#"
    r"|(?i:would reformat)|(?:Killed|Terminated)$"
)
_FAULT_WITHIN = pattern(
    r"e(?<!\we)rror(?: [A-Z]+\d+)?: |command not found|: not found$|No module named|Missing script"
    r"|, [1-9]\d* offenses? detected|\.\.\.Failed$|\t(?:fail|pending)\t"
)
_DIAGNOSTIC = pattern(r"[\w./-]{1,200}\.\w{1,4}:\d+:\d+:? (?!warning|note|info|lint/)\S")
_CONTENT = {
    "lint": re.compile(
        r"0 issues\b|All checks passed|.{0,60}no offenses|No ESLint warnings or errors|(?i:lint\w*\.{3,}Passed)"
    ),
    "types": re.compile(r"Success: no issues|(?:Found )?0 errors|(?i:type ?check\w*\.{3,}Passed)"),
    "build": re.compile(
        r"(?i)build (?:succe|complete)|compiled successfully|built in \d|finished .{0,60}target|build\.{3,}passed"
    ),
}


@dataclass(slots=True)
class Summary:
    """What an output says.

    Attributes:
        passed: For each kind of check, a line that says that it passed.
        failed: A line that says that tests failed. `empty` is one that says that none ran.
        fault: A line with an error of any other kind. `diagnostic` is a complaint about a place in a file.
        commands: The command lines that a task runner says it ran.
        counts: How many tests passed, by each summary line.
    """

    passed: dict[str, str] = field(default_factory=dict)
    failed: str = ""
    empty: str = ""
    fault: str = ""
    diagnostic: str = ""
    commands: list[str] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)


@by_content
def summarise(output: str) -> Summary:
    """Read an output."""
    if len(output) > 2 * _END:
        output = f"{output[:_END]}\n{output[-_END:]}"
    summary = Summary()
    totals: list[int] = []
    for whole in output.split("\n"):
        whole = whole[:400].strip()
        # A verbose run has thousands of these lines, and they say nothing new.
        if whole.startswith(_PROGRESS) or ("tests" in summary.passed and whole.startswith("--- PASS")):
            continue
        if not _WORTH_READING.search(lower := whole.lower()):
            continue
        line = _without_prefix(whole)
        if whole.startswith("$ ") or "] $ " in whole:
            summary.commands.append(whole.partition("$ ")[2])
        elif _NO_TESTS.search(lower) or _NO_TESTS.match(line):
            summary.empty = summary.empty or whole
        elif _read_counts(line.lower(), whole, summary, totals):
            pass
        elif _TEST_FAILED.match(line) and "BUILD" not in line and "> Task" not in whole:
            summary.failed = summary.failed or whole
        elif _TEST_PASSED.match(line):
            if "tests" not in summary.passed or not (summary.counts or totals):
                summary.passed["tests"] = whole
        elif kind := next((kind for kind, content in _CONTENT.items() if content.match(line)), None):
            summary.passed[kind] = whole
        elif _FAULT.match(line) or _FAULT_WITHIN.search(line, 0, 240) or whole.startswith(("[ERROR]", "[error]")):
            summary.fault = summary.fault or whole
        elif _DIAGNOSTIC.match(whole) or _DIAGNOSTIC.match(line):
            summary.diagnostic = summary.diagnostic or whole
    summary.counts = summary.counts or totals
    # unittest prints OK, and Go prints PASS, after running nothing.
    if summary.empty and not summary.counts and summary.passed.get("tests") in ("OK", "PASS"):
        del summary.passed["tests"]
    return summary


def _without_prefix(line: str) -> str:
    """A line without the task's name, or the decoration, that stands before it."""
    if line.startswith(("(fail)", "--- ")):
        return line
    for _ in range(2):
        prefix = _PREFIX.match(line)
        line = line[prefix.end() :] if prefix else line
    return line


def _read_counts(line: str, whole: str, summary: Summary, totals: list[int]) -> bool:
    """Take in a runner's summary line, if this is one."""
    if not _COUNTED.search(line):
        return False
    line = re.sub(r"(?<=[\ds]) -+ .*|<<<.*", "", line.replace("_", " "))
    if not _SUMMARY_WORDS.issuperset(re.findall(r"[a-z]+", line)) and not _TALLIES.search(line):
        return False
    pairs = [(label, int(count)) for count, label in _COUNT_FIRST.findall(line)]
    pairs = pairs or [(label, int(count)) for label, count in _LABEL_FIRST.findall(line)]
    total = _TOTAL.search(line)
    if all(label == "error" for label, _ in pairs) and not total and not (pairs and re.search(r" in [\d.]+s", line)):
        return False
    passes = [count for label, count in pairs if label in ("pass", "succe")]
    if any(count for label, count in pairs if label in ("fail", "error")):
        summary.failed = whole
        summary.counts += passes[:1]
    elif re.match(r"(?:test )?(?:suites|files)", line):
        pass
    elif passes or total:
        count = passes[0] if passes else int(total[1] or total[2]) if total else 0
        if not count:
            summary.empty = summary.empty or whole
        else:
            (summary.counts if passes else totals).append(count)
            if passes or not summary.counts:
                summary.passed["tests"] = whole
    return True
