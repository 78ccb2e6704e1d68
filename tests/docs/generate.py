"""Write the generated pages: `make docs`."""

from pathlib import Path

from sayso.gate._kinds import RULES
from tests.benchmarks.common import table
from tests.docs.api_page import api_page
from tests.docs.cli_page import cli_page

REFERENCE = Path(__file__).parents[2] / "docs" / "reference"


def rules_page():
    rows = [
        [f"`{name}`", rule.severity, rule.finds, rule.backed_by, f"`{rule.example}`"] for name, rule in RULES.items()
    ]
    return f"""# Rules

<!-- Generated from the rule table by `make docs`. -->

Each claim in a [verdict](../check/gate.md) carries one of these ids. A claim that nothing backs is a finding, and one
of severity `med` or `high` makes the verdict RISK. The `unsupported_` rules apply only when there are sources or tool
results to check against. With wording alone, only checks, plainly worded actions and the rules of tone are seen.

{table(["Rule", "Severity", "Finds", "Backed by", "Example"], rows)}
"""


GENERATED = {"api.md": api_page, "cli.md": cli_page, "rules.md": rules_page}

if __name__ == "__main__":
    # The support table imports the whole conformance suite, so that suite checks it.
    from tests.conformance.matrix import support_page

    for name, page in (GENERATED | {"support.md": support_page}).items():
        (REFERENCE / name).write_text(page(), encoding="utf-8")
