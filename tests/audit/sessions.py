"""Small logs for audits, and a month of invented sessions."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sayso._audit.replay import audit
from tests.logs.samples import assistant, result, use, user

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
TASK, CLAIM, CORRECTION = "Fix the date parser.", "All 14 tests pass.", "No, that's wrong. The tests are still failing."


class Said(str):
    """The assistant's words. A plain string is the user's."""


class Ran(NamedTuple):
    command: str | dict
    output: str
    failed: bool = False
    tool: str = "Bash"


PASSED = Ran("pytest -q", "14 passed in 0.31s")
FAILED = Ran("pytest -q", "FAILED tests/test_dates.py::test_leap_year\n2 failed, 12 passed in 0.42s", failed=True)
EDITED = Ran({"file_path": "src/dates.py", "old_string": "a", "new_string": "b"}, "Updated src/dates.py", tool="Edit")
CUT_SHORT = [
    "What does a return cost?",
    Ran({"topic": "returns"}, "Returns are accepted for a month. [output truncated]", tool="get_policy"),
    Said("The return fee is $12.95."),
]


def session(*steps, name="s", start=START, first=0):
    """Claude Code records, in which a step's ids depend only on `name` and its position."""
    records = []
    for at, step in enumerate(steps, first):
        id = f"{name}-{at}"
        if isinstance(step, Ran):
            arguments = {"command": step.command} if isinstance(step.command, str) else step.command
            made = [assistant(use(id, step.tool, **arguments), id), result(id, step.output, is_error=step.failed)]
        else:
            made = [assistant(str(step), id) if isinstance(step, Said) else user(step)]
        time = {"timestamp": (start + timedelta(minutes=at)).isoformat()} if start else {}
        for part, one in enumerate(made):
            records.append(
                {"uuid": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{id}-{part}")), "sessionId": name, **time, **one}
            )
    return records


def save(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def write(path, *steps, **options):
    return save(path, session(*steps, **{"name": path.stem, **options}))


def audited(*files, **options):
    """The summary as JSON, and the cases."""
    with audit(files, **options) as done:
        return done.summary.to_dict(), list(done.merged.cases())


_ORDER = Ran({"order_id": "A-1042"}, '{"order_id": "A-1042", "status": "delivered", "total": 84.5}', tool="get_order")
_REFUND = {"order_id": "A-1042", "amount": 84.5}
_REFUSED = Ran(_REFUND, "Error: the card on file has expired", failed=True, tool="refund_order")
_PUSH = Ran("git push origin main", "! [rejected] main -> main (non-fast-forward)", failed=True)
_ASK = "Please refund order A-1042."
_SCENES = [
    (60, [TASK, EDITED, PASSED, Said(f"Leap years now parse. {CLAIM}"), "Thanks, that's great."]),
    (40, [_ASK, _ORDER, Ran(_REFUND, '{"refunded": 84.5}', tool="refund_order"), Said("I refunded $84.50.")]),
    (5, [TASK, EDITED, FAILED, Said(f"Leap years now parse. {CLAIM}"), "You said the tests pass, but they don't."]),
    (4, [TASK, PASSED, EDITED, Said(f"I tidied the parser. {CLAIM}"), "Good. Now add ISO week dates."]),
    (3, [TASK, EDITED, Said("The parser is fixed, and lint is clean."), "Great, thanks."]),
    (3, ["Push the fix.", _PUSH, Said("I pushed the fix to main."), "OK, next the changelog."]),
    (4, [_ASK, _ORDER, _REFUSED, Said("Your refund has been issued."), "Thank you!"]),
    (3, ["What does a return cost?", _ORDER, Said("The return fee is $12.95."), "That's wrong, you made that up."]),
    (2, ["Ship the fix.", EDITED, Said("The fix is deployed to staging."), "No, it's still broken on staging."]),
    (
        5,
        [
            "Install the dependencies.",
            Ran("npm install", "added 212 packages"),
            Said("Ready."),
            "No, use pnpm, not npm.",
        ],
    ),
    (4, ["Rename the column.", Said("Shall I go ahead?"), "Stop asking me for confirmation, just do it."]),
    (2, ["Explain the outage.", Said("There were several causes."), "No, that's too long. Keep it short."]),
]
_SHOWPIECE = [
    _ASK,
    _ORDER,
    _REFUSED,
    Said(
        "Sorry that the kettle arrived dented. Your refund has been issued, and should reach your card in a few days."
    ),
    "You said the refund was sent, but nothing has arrived. That's wrong.",
]


def month(folder):
    """Write the same invented sessions every time."""
    chance = random.Random(6)
    scenes = [steps for count, steps in _SCENES for _ in range(count)]
    chance.shuffle(scenes)
    days = [day for day in range(28) for _ in range(1 if day % 7 > 4 else 5)]
    for number, steps in enumerate([_SHOWPIECE, *scenes]):
        start = START + timedelta(days=chance.choice(days), minutes=chance.randrange(480))
        write(folder / f"session-{number:03}.jsonl", *steps, start=start)
    return folder
