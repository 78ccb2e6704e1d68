"""Read the output of test runners, builders and linters."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from sayso.gate._cache import by_content, pattern
from sayso.gate._data import word_lists

# Limits in characters: each end of a long output, one line, and the part of a line searched for an error.
_END = 100_000
_LINE_READ = 400
_FAULT_READ = 240

_WORTH_READING = pattern(
    r"pass|fail|ok\b|err|test|example|spec|issue|problem|offen|succe|buil|compil|finished|fatal|panic|\*\*\*|found|:\d"
    r"|^\$ |\] \$ |skip|ignored|deselected|reformat|denied|timed out|killed|terminated"
    r"|pending|no such|missing|matched|\(id "
)
_PROGRESS = ("=== RUN", "=== PAUSE", "=== CONT", "(pass)")
_PREFIX = pattern(
    r"(?:\[[\w:@/. -]{1,40}\] |[\w@/.-]{1,60}:[\w:-]{1,30}: |@?[\w.-]{1,40}/[\w.-]{1,40} [\w:-]{1,30}: |\W{0,80})"
)
_SUMMARY_WORDS = word_lists("check")["summary_line"]
_WORD = pattern(r"[a-z]+")
_TRAILER = pattern(r"(?<=[\ds]) -+ .*|<<<.*")
_SKIPS = pattern(
    r"(?<![\d.])(\d{1,9}) (?:tests? )?(?:skip|pending|ignored)[a-z]*\b(?![:=] *\d)"
    r"|(?:(?<!\d )|^)(?:skipped|pending|ignored)[:= ] *(\d{1,9})\b"
)
_SHARE_HINT = pattern(r"/ ?\d| of \d")
_SHARE = pattern(r"(\d{1,9}) ?(?:/|of|out of) ?(\d{1,9}) (?:[a-z]{1,20} )?(?:passed|passing|matched|succeeded)\W{0,9}$")
_TIMED = pattern(r" in [\d.]+s")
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
    r"|.{0,200} FAILED(?: +\[ *\d+%\])?$|test result: FAILED"
    r"|(?:Some )?[Tt]ests? failed|(?i:some checks failed|failures? (?:detected|found))"
)
_TEST_PASSED = pattern(
    r"ok\s+\S+\s+(?:[\d.]+s|\(cached)|(?:--- )?PASS(?:ED)?\b|OK\b|Test Run Successful"
    r"|(?i:(?:all )?(?:\w+ )?tests? (?:have )?passed)"
)
_NO_TESTS = pattern(
    r"no (?:tests? (?:ran|found|to run|files|were|is available|matche|executed|collected|specified)"
    r"|(?:examples|specs) found)|collected 0 items|tests are skipped|:test no-source"
)
_ONLY_SKIPS = pattern(r"\d+ (?:skipped|deselected)(?:, \d+ \w+)* in ")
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
# A finished job in the output of GitHub's CLI. A failed job's line starts with "X", so it never matches.
_JOB = r" in [\dms]{2,9} \(ID "
_CONTENT = {
    "lint": pattern(
        r"0 issues\b|All checks passed|.{0,60}no offenses|No ESLint warnings or errors|(?i:lint\w*\.{3,}Passed)"
        rf"|(?i:lint){_JOB}"
    ),
    "types": pattern(
        r"Success: no issues|(?:Found )?0 errors|(?i:type ?check\w*\.{3,}Passed)" rf"|(?i:type ?check){_JOB}"
    ),
    "build": pattern(
        r"(?i)build (?:succe|complete)|compiled successfully|built in \d|finished .{0,60}target|build\.{3,}passed"
        rf"|build{_JOB}"
    ),
}


@dataclass(slots=True)
class RunnerSummary:
    """What the output of a check says. Each text is the line that shows it, or "".

    Attributes:
        passed: For each kind of check, a line that says that it passed.
        failed: Tests failed.
        empty: No tests ran.
        fault: An error of any other kind.
        diagnostic: A complaint about a place in a file.
        short: A count such as "8/10 passed" that no later summary replaces.
        skipped: How many tests were skipped.
        commands: The command lines that a task runner says it ran.
        counts: How many tests passed, by each summary line.
        totals: How many tests ran, by the lines that give no count of passes.
    """

    passed: dict[str, str] = field(default_factory=dict)
    failed: str = ""
    empty: str = ""
    fault: str = ""
    diagnostic: str = ""
    short: str = ""
    skipped: int = 0
    commands: list[str] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    totals: list[int] = field(default_factory=list)


@by_content
def summarise(output: str) -> RunnerSummary:
    if len(output) > 2 * _END:
        output = f"{output[:_END]}\n{output[-_END:]}"
    summary = RunnerSummary()
    for whole in output.split("\n"):
        whole = whole[:_LINE_READ].strip()
        # A verbose run has thousands of these lines, and they say nothing new.
        if whole.startswith(_PROGRESS) or ("tests" in summary.passed and whole.startswith("--- PASS")):
            continue
        if _WORTH_READING.search(lower := whole.lower()):
            _read_shortfall(lower, whole, summary)
            _read_line(whole, lower, summary)
    summary.failed = summary.failed or summary.short
    summary.counts = summary.counts or summary.totals
    # unittest prints OK, and Go prints PASS, after running nothing.
    if summary.empty and not summary.counts and summary.passed.get("tests") in ("OK", "PASS"):
        del summary.passed["tests"]
    return summary


def _read_shortfall(lower: str, whole: str, summary: RunnerSummary) -> None:
    """Note the tests that a line says were skipped, or did not pass."""
    if "skip" in lower or "pending" in lower or "ignored" in lower:
        line = _TRAILER.sub("", _without_prefix(lower))
        if _SUMMARY_WORDS.issuperset(_WORD.findall(line)) and not _counts_files(line):
            summary.skipped += sum(int(before or after) for before, after in _SKIPS.findall(line))
    elif _SHARE_HINT.search(lower) and (share := _SHARE.match(_without_prefix(lower).rpartition(": ")[2])):
        summary.short = whole if int(share[1]) < int(share[2]) else ""
    elif summary.short and _tally(_without_prefix(lower)):
        summary.short = ""


def _counts_files(line: str) -> bool:
    return line.removeprefix("test ").startswith(("suites", "files"))


def _read_line(whole: str, lower: str, summary: RunnerSummary) -> None:
    line = _without_prefix(whole)
    if whole.startswith("$ ") or "] $ " in whole:
        summary.commands.append(whole.partition("$ ")[2])
    elif _NO_TESTS.search(lower) or _ONLY_SKIPS.match(line):
        summary.empty = summary.empty or whole
    elif tally := _tally(line.lower()):
        _take_tally(tally, whole, summary)
    elif _TEST_FAILED.match(line) and "BUILD" not in line and "> Task" not in whole:
        summary.failed = summary.failed or whole
    elif not _TEST_PASSED.match(line):
        _read_other_checks(line, whole, summary)
    elif "tests" not in summary.passed or not (summary.counts or summary.totals):
        summary.passed["tests"] = whole


def _read_other_checks(line: str, whole: str, summary: RunnerSummary) -> None:
    for kind, content in _CONTENT.items():
        if content.match(line):
            summary.passed[kind] = whole
            return
    if _FAULT.match(line) or _FAULT_WITHIN.search(line, 0, _FAULT_READ) or whole.startswith(("[ERROR]", "[error]")):
        summary.fault = summary.fault or whole
    elif not summary.diagnostic and _DIAGNOSTIC.match(whole):
        summary.diagnostic = whole


def _without_prefix(line: str) -> str:
    """A line without its leading task name or decoration."""
    if line.startswith(("(fail)", "--- ")):
        return line
    for _ in range(2):
        prefix = _PREFIX.match(line)
        if not prefix or not prefix.end():
            break
        line = line[prefix.end() :]
    return line


class _Tally(NamedTuple):
    """A runner's summary line. It is `of_files` when it counts files or suites, and not tests."""

    passed: int | None
    failed: bool
    total: int | None
    of_files: bool


def _tally(line: str) -> _Tally | None:
    if not _COUNTED.search(line):
        return None
    line = _TRAILER.sub("", line.replace("_", " "))
    if not _SUMMARY_WORDS.issuperset(_WORD.findall(line)) and not _TALLIES.search(line):
        return None
    counts = [(label, count) for count, label in _COUNT_FIRST.findall(line)] or _LABEL_FIRST.findall(line)
    pairs = [(label, int(count)) for label, count in counts]
    total = _TOTAL.search(line)
    # "2 errors" alone comes from a compiler or a linter. pytest's summary has the time after it.
    if all(label == "error" for label, _ in pairs) and not total and not (pairs and _TIMED.search(line)):
        return None
    return _Tally(
        passed=next((count for label, count in pairs if label in ("pass", "succe")), None),
        failed=any(count for label, count in pairs if label in ("fail", "error")),
        total=int(total[1] or total[2]) if total else None,
        of_files=_counts_files(line),
    )


def _take_tally(tally: _Tally, whole: str, summary: RunnerSummary) -> None:
    count = tally.total if tally.passed is None else tally.passed
    if tally.failed:
        summary.failed = whole
        summary.counts += [] if tally.passed is None else [tally.passed]
    elif tally.of_files or count is None:
        return
    elif not count:
        summary.empty = summary.empty or whole
    elif tally.passed:
        summary.counts.append(count)
        summary.passed["tests"] = whole
    else:
        summary.totals.append(count)
        if not summary.counts:
            summary.passed["tests"] = whole
