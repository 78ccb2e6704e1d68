"""How the gate reads a conversation, for tests to compare."""

import sayso
from sayso.gate._evidence.index import EvidenceIndex


def rules(draft, messages, sources=None, tools=None):
    """The ids of the rules that make a verdict RISK."""
    findings = sayso.check(draft, messages, sources, tools=tools).findings
    return {claim.rule_id for claim in findings if claim.severity != "low"}


def rulings(rule, draft, messages, sources=None, tools=None):
    """The support of each claim of one rule."""
    return [
        claim.support for claim in sayso.check(draft, messages, sources, tools=tools).claims if claim.rule_id == rule
    ]


def index(messages, sources=None, tools=None):
    return EvidenceIndex.of(sayso.Gate().evidence(messages, sources, tools=tools))


def last_step(messages, tools=None):
    return index(messages, tools=tools).steps[-1]
