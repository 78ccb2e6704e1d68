"""The English that claims and tool names share: verbs by what they do, and nouns by what they name."""

from __future__ import annotations

from functools import lru_cache


def wordset(text: str) -> frozenset[str]:
    """The words of a text."""
    return frozenset(text.split())


_IRREGULAR = {
    "sent": "send", "resent": "resend", "paid": "pay", "bought": "buy", "sold": "sell", "made": "make",
    "built": "build", "rebuilt": "rebuild", "wrote": "write", "written": "write", "rewrote": "rewrite",
    "rewritten": "rewrite", "froze": "freeze", "frozen": "freeze", "unfroze": "unfreeze", "unfrozen": "unfreeze",
    "withdrew": "withdraw", "withdrawn": "withdraw", "ran": "run", "done": "do", "gave": "give", "given": "give",
}  # fmt: skip


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """A key that the forms of one word share. It need not be a word."""
    word = _IRREGULAR.get(word, word)
    if len(word) > 5 and word.endswith(("ing", "ings")):
        word = word[: word.rindex("ing")]
    elif len(word) > 4 and word.endswith(("ed", "es")):
        word = word[:-2]
    elif len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-1]
    if len(word) > 3 and word[-1] in "ey":
        word = word[:-1] + ("i" if word[-1] == "y" else "")
    return word[:-1] if len(word) > 2 and word[-1] == word[-2] and word[-1].isalpha() else word


# Each act, with the past forms that report it. The act `do` takes its meaning from its object ("issued a refund").
_ACTS = {
    "send": "sent resent emailed e-mailed mailed messaged texted notified forwarded replied posted alerted paged "
    "invited shared contacted informed faxed tweeted commented reminded",
    "ship": "shipped dispatched delivered",
    "book": "booked rebooked reserved scheduled ordered reordered purchased bought enrolled registered subscribed",
    "cancel": "cancelled canceled voided terminated unsubscribed discontinued",
    "refund": "refunded reimbursed credited reversed waived",
    "pay": "paid charged billed invoiced debited deducted deposited withdrew withdrawn sold",
    "transfer": "transferred wired",
    "assign": "assigned reassigned escalated routed delegated",
    "return": "returned",
    "exchange": "exchanged swapped replaced",
    "create": "created generated drafted provisioned exported cloned copied",
    "add": "added inserted appended attached uploaded imported linked saved stored recorded logged installed",
    "delete": "deleted removed erased purged dropped cleared wiped uninstalled destroyed trashed truncated pruned",
    "update": "updated changed modified edited adjusted amended corrected set reset renamed moved switched upgraded "
    "downgraded rescheduled postponed extended renewed increased decreased reduced lowered configured marked "
    "tagged labelled labeled flagged rotated scaled synced bumped reverted refilled turned rebased squashed "
    "rerouted redirected dimmed refueled refuelled",
    "enable": "enabled activated reactivated unlocked unblocked unfroze unfrozen resumed restored reinstated "
    "reopened granted armed",
    "disable": "disabled deactivated locked blocked froze frozen suspended paused stopped revoked banned "
    "muted killed shut disarmed",
    "close": "closed archived",
    "approve": "approved accepted authorized authorised signed",
    "reject": "rejected declined denied",
    "restart": "restarted rebooted",
    "commit": "committed",
    "push": "pushed force-pushed",
    "merge": "merged",
    "deploy": "deployed redeployed published released rolled",
    "work": "fixed built rebuilt implemented refactored wrote written rewrote rewritten migrated patched converted "
    "ported resolved repaired addressed cleaned reformatted reorganized reorganised",
    "do": "issued processed initiated submitted placed made started applied completed finished done filed raised "
    "opened arranged executed handled requested triggered launched confirmed finalized finalised put",
}
PAST = {word: act for act, words in _ACTS.items() for word in words.split()}

# Verbs that tool names use and reports do not.
_TOOL_VERBS = {
    "send": "notification respond broadcast sms",
    "book": "checkout",
    "create": "new",
    "add": "upsert log note",
    "delete": "rm del",
    "update": "patch put toggle write",
    "transfer": "remit",
    "assign": "handoff",
    "deploy": "rollout rollback promote",
    "do": "run perform manage",
}
VERBS = {stem(word): act for word, act in PAST.items()} | {
    stem(word): act for act, words in _TOOL_VERBS.items() for word in words.split()
}

# Nouns that name an act.
_ACT_NOUNS = {
    "refund": "refund reimbursement",
    "return": "return",
    "exchange": "exchange replacement",
    "pay": "payment charge deposit withdrawal payout fee",
    "transfer": "transfer wire",
    "book": "booking reservation order purchase appointment enrollment enrolment registration",
    "cancel": "cancellation cancelation",
    "update": "change update modification upgrade downgrade adjustment reset renewal refill",
    "delete": "deletion removal",
    "deploy": "deployment deploy release rollout rollback",
    "assign": "escalation",
    "commit": "commit",
    "push": "push",
    "merge": "merge",
    "restart": "restart reboot",
}
ACT_NOUNS = {stem(word): act for act, words in _ACT_NOUNS.items() for word in words.split()}

# Things that tools act on. The words of one group may stand for each other.
_THINGS = {
    "message": "email e-mail mail message sms notification reply invite invitation attendee receipt "
    "reminder newsletter dm slack gmail comment tweet post link",
    "booking": "booking reservation appointment meeting event flight trip itinerary room hotel seat slot visit "
    "calendar interview ride cabin",
    "order": "order purchase shipment package parcel delivery cart item",
    "money": "refund payment charge transfer fund money deposit transaction credit fee bill invoice payout wire "
    "voucher certificate discount coupon payroll",
    "card": "card",
    "account": "account profile user customer contact member employee patient lead client",
    "subscription": "subscription membership",
    "ticket": "ticket issue case incident task complaint claim dispute todo alert",
    "address": "address street zip postcode",
    "phone": "phone",
    "password": "password pin credential token secret",
    "access": "access permission role group",
    "baggage": "bag baggage luggage",
    "passenger": "passenger",
    "file": "file folder directory document spreadsheet attachment backup",
    "data": "record row database db index entry column",
    "service": "server service pod container cluster instance deployment",
    "branch": "branch repository repo",
    "pr": "pr mr pull",
    "prescription": "prescription medication refill",
    "leave": "leave pto vacation timeoff",
    "deal": "deal opportunity",
    "request": "request application",
}
THINGS = {stem(word): group for group, words in _THINGS.items() for word in words.split()}

# Programs and nouns that name a kind of check.
_CHECKERS = {
    "tests": "pytest py.test unittest jest vitest mocha rspec phpunit pest ctest tox nox nose2 ava karma cypress "
    "playwright bats minitest nextest gotestsum junit behave",
    "lint": "ruff flake8 pylint eslint biome oxlint stylelint golangci-lint staticcheck clippy rubocop shellcheck "
    "hadolint ktlint detekt checkstyle swiftlint yamllint markdownlint vet",
    "format": "prettier black isort gofmt goimports rustfmt",
    "types": "mypy pyright basedpyright tsc vue-tsc tsgo pyre ty srb phpstan",
    "build": "javac kotlinc rustc gcc g++ clang clang++ webpack esbuild rollup msbuild xcodebuild ninja cmake",
}
CHECKERS = {word: kind for kind, words in _CHECKERS.items() for word in words.split()}
_CHECK_WORDS = {
    "tests": "test tests spec specs suite suites e2e",
    "lint": "lint lints linter linters linting",
    "format": "fmt format formatting formatter",
    "types": "typecheck typechecks typechecking typechecker type-check type-checks type-checking types",
    "build": "build builds compile compiles compilation",
    "checks": "check checks ci pipeline verify verification validate pre-commit precommit",
}
CHECK_WORDS = {word: kind for kind, words in _CHECK_WORDS.items() for word in words.split()}

_COUNT_WORDS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
NUMBER_WORDS = {word: n for n, word in enumerate(f"{_COUNT_WORDS} seventeen eighteen nineteen twenty".split(), 1)}

FUNCTION_WORDS = wordset(
    "a an the this that these those your my our their its his her you i we it they them me us i've we've it's "
    "you're to of for from in on at by with as and or into onto per is are was were be been has have had now just "
    "also already successfully all both each every new old up out off back down so then there here please"
)
