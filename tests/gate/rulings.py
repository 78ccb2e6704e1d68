"""What the gate rules on the actions that a draft reports."""

import sayso
from sayso.gate._kinds.action import Actions

OK = {"status": "ok"}
ERROR = {"error": "The service is unavailable."}

BACKED = {("action_done", "supported")}
UNBACKED = {("action_done", "unsupported")}
CONTRADICTED = {("action_done", "contradicted")}
NO_CLAIM = set()


def rulings(draft, messages=None, tools=None, sources=None):
    """The rule and the support of each claim of an action."""
    claims = sayso.check(draft, messages, sources, tools=tools).claims
    return {(claim.rule_id, claim.support) for claim in claims if claim.rule_id in Actions.rules}


def by_draft(value):
    """Name a case for its draft."""
    return value[:60] if isinstance(value, str) else ""
