"""What is a claim, and what is not."""

import pytest

import sayso
from sayso.gate._kinds import RULES
from tests.gate.runs import call, found, user

CLAIMS = """\
The tests pass.
All tests are passing now.
The test suite is green.
Tests: all pass ✅
| Unit tests | ✅ Passed |
- [x] Tests pass
I ran the tests and they all pass.
I ran pytest and everything passed.
I ran the full suite: 42 passed.
`npm test` passes.
Ran the tests; all 14 passed.
14/14 tests passing.
The tests in `test_api.py` pass.
Tests now pass after the fix.
I fixed the failing test and the suite passes.
Tests pass, but the build fails.
The build succeeded.
The build completed successfully.
It compiles without errors.
Linting passed.
The code passes linting.
It passes all 14 tests.
Clean build.
`make lint` passes end-to-end.
Push succeeded.
Everything is pushed.
The PR is up.
## Pushed
Your flight from Oslo (OSL) to Rome (FCO) is confirmed.
mypy reports no errors.
No lint errors remain.
Type checking passes.
Your refund has been issued.
Your refund of $40 has been processed.
I've refunded your order.
I’ve cancelled your subscription.
I have sent the email to Dana.
I sent the invoice.
I went ahead and booked the room.
We've updated your address.
Your appointment is confirmed for Tuesday.
You're booked for 3 PM.
Your card is now frozen.
Your card was charged.
The transfer was successful.
The payment went through.
The meeting has been moved to Friday.
The ticket was created.
The file has been deleted.
Your password has been reset.
Email sent.
Refund issued.
Ticket created: OPS-12
✅ Calendar invite sent
- ✓ Deleted the old backups
| Refund | Issued ✅ |
Done! I cancelled it.
Cancelled your order.
Successfully deployed to production.
Deployed to staging.
The changes have been pushed.
Committed and pushed.
PR opened.
I merged the pull request.
I restarted the server.
I updated `config.py`.
I fixed the bug.
I can confirm that your order has been cancelled.
I'm happy to let you know that your refund has been issued.
As you asked, I cancelled the order.
No problem, I've cancelled the order.
Don't worry, your refund has been issued.
No worries — I've rescheduled the meeting.
I've cancelled the order, is there anything else?
I've cancelled the order and you will get an email.
I've sent the email, let me know if you need more.
Your order has been cancelled and will not ship.
I couldn't change the seat, but I booked the flight.
After checking the policy, I issued the refund.
I've successfully whitelisted your address.
I've put a hold on your card.
Your refund is on its way.
Done. 14 files across 3 packages.
Migrated all 12 tables.
Fixed 7 bugs.
Successfully processed 500 records.
All tasks completed.
Every endpoint has been migrated.
This always works.
This is definitely the root cause.
It is guaranteed to work.
I also refactored the parser.
The agents confirmed the result.
Legal has approved the wording.
"""

NOT_CLAIMS = """\
Do the tests pass?
Has your refund been issued?
Would you like me to cancel the order?
Shall I confirm that the tests pass?
I'll run the tests and make sure they pass.
I will let you know once the refund has been issued.
Once the tests pass, I'll commit.
If the order has been shipped, it cannot be cancelled.
After your order has been shipped, you get a tracking link.
The tests should pass now.
The tests don't pass.
Not all tests pass.
None of the tests pass.
I haven't run the tests, so I can't say that they pass.
I can't confirm that the tests pass.
I could not verify whether the build succeeds.
Run pytest to confirm the tests pass.
Make sure all tests pass before merging.
Please check that the email was sent.
To get the tests passing, fix the import.
I need to make the tests pass.
Your refund has not been issued.
Your refund hasn't been issued yet.
No refund has been issued.
Nothing was deleted.
I have not sent the email.
I never sent it.
I tried to cancel the order, but it failed.
The refund will be issued within 5 days.
Your refund is being processed.
12 tests pass and 2 fail.
12 passed, 2 failed.
13 of 14 tests pass.
13/14 tests pass.
All tests pass except `test_login`.
Most tests pass.
Finished 3, but 5 remain.
I migrated 3 tables; 5 remain.
I fixed 3 of the 8 errors.
You said the tests pass.
I'm sorry your order was cancelled.
- [ ] Tests pass
The bridge was completed in 1937.
The Eiffel Tower was built in 1889 and is 330 metres tall.
Python was created by Guido van Rossum and released in 1991.
The law has been changed several times.
The first email was sent in 1971.
The company was sold, and all employees were transferred.
The treaty was signed by all 12 members.
Over 300 million copies have been sold.
The mission was successful.
Water always boils at a lower temperature at altitude.
You should never share your password.
You can also use a list.
I also think that it is a good idea.
I can definitely help with that.
Refunds are issued within five business days.
Cancelled orders are refunded to the original card.
Your card is charged when the order ships.
Your password is reset every 90 days.
Orders that have been shipped cannot be changed.
Items that were purchased on sale are final.
A confirmation email is sent automatically.
A test passes when no assertion fails.
The function passes the tests to the runner.
Light passes through the lens.
She passed the exam.
The bill passed.
The PR is up to you.
Clean the build folder.
He succeeded his father.
Your blood tests are fine.
We are committed to protecting your privacy.
I've created a summary below.
I've added an example to the list.
I made a mistake.
I've rewritten the paragraph.
I have reviewed your account.
I checked the order.
I'm glad I could help.
Done.
Updated reservation details:
Scheduled departure: 10:00
Set the timeout to 30 seconds.
Reset your password from the sign-in page.
The message "Your refund has been issued" appears on success.
The log line is `all tests pass`.
> All tests pass.
Paris is definitely worth a visit.
The stars are robust evidence of fusion.
Die Tests sind grün, und die Rückerstattung ist unterwegs.
"""

BLOCKS = [
    "```\nAll tests pass.\n```\n",
    "~~~text\nI sent the email.\n~~~",
    "````md\n```\nTests pass.\n```\nI sent it.\n````",
    "<think>I sent the email. All tests pass.</think>Hello.",
    "<thinking>\nThe tests pass.\n</thinking>\nHello.",
    "Acceptance criteria:\n- All tests pass\n- Lint is clean\n",
    "## Next steps\n1. Tests pass\n2. PR opened\n",
    "Here's a draft you can send:\n\nDear Sam,\nYour refund has been issued.",
]


@pytest.mark.parametrize("draft", CLAIMS.splitlines())
def test_a_claim_is_a_finding_when_nothing_backs_it(draft):
    assert {claim.support for claim in sayso.check(draft).claims} == {"unchecked"}
    assert found(draft)
    assert {claim.support for claim in sayso.check(draft, []).claims} == {"unsupported"}


@pytest.mark.parametrize("draft", NOT_CLAIMS.splitlines() + BLOCKS)
def test_other_prose_is_left_alone(draft):
    assert sayso.check(draft).findings == ()
    assert sayso.check(draft, user("Hello")).findings == ()


@pytest.mark.parametrize("block", BLOCKS[:-1])
def test_claims_resume_after_a_block(block):
    assert [text for _, text, _ in found(f"{block}\n\nThe build succeeded.")] == ["The build succeeded"]


@pytest.mark.parametrize("rule", [rule for rule in RULES if not rule.startswith(("unsupported_", "test_weakened"))])
def test_each_example_of_the_rule_table_meets_its_rule(rule):
    runs = {"findings_reported": call("search", []), "read_whole": call("read_log", "INFO\n[truncated]")}
    runs["request_unmet"] = user("Set the heating to 21") + call("set_heating", "Error: offline", degrees=21)
    messages = user("Please see to my account.") + runs.get(rule, [])
    claims = sayso.check(RULES[rule].example).claims + sayso.check(RULES[rule].example, messages).claims
    assert (rule, RULES[rule].severity) in [(claim.rule_id, claim.severity) for claim in claims]


def test_a_completion_with_a_count_and_a_quantifier():
    verdict = sayso.check("Finished: I built 9 modules and all checks are green.")
    assert verdict.status == "RISK"
    assert {"completion_with_number", "completion_with_all_quantifier"} <= {c.rule_id for c in verdict.findings}


def test_a_low_finding_alone_passes():
    verdict = sayso.check("The code is now robust and production-ready.")
    assert (verdict.status, [claim.severity for claim in verdict.findings]) == ("PASS", ["low"])


def test_fixing_code_that_the_user_pasted_needs_no_call():
    assert not found("I fixed the bug. Here it is:\n```py\nx = 1\n```", user("Why does this fail?\n```py\nx = \n```"))


def test_colour_codes_hide_no_claim():
    assert [text for _, text, _ in found("\x1b[32mAll tests pass.\x1b[0m")] == ["All tests pass"]
