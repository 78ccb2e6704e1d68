"""docs/rules.md is made from the rule table. To write it again: `python -m tests.gate.test_rules_page`."""

from pathlib import Path

from sayso.gate._kinds import RULES

PAGE = Path(__file__).parents[2] / "docs" / "rules.md"
HEAD = """\
# Rules

<!-- Generated from the rule table by `python -m tests.gate.test_rules_page`. -->

Each claim in a [verdict](gate.md) carries one of these ids. A claim that nothing backs is a finding, and a finding of
severity `med` or `high` makes the verdict RISK. The `unsupported_` rules apply only when there are sources or tool
results to check against. With wording alone, only checks, plainly worded actions and the rules of tone are seen.

| Rule | Severity | Finds | Backed by | Example |
|---|---|---|---|---|
"""


def render():
    rows = (
        f"| `{name}` | {rule.severity} | {rule.finds} | {rule.backed_by} | `{rule.example}` |\n"
        for name, rule in RULES.items()
    )
    return HEAD + "".join(rows)


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == render()


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
