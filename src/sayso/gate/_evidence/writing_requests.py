"""Detect a request for a piece of writing, such as a story or an e-mail. Its sentences are not about this run."""

from __future__ import annotations

from sayso.gate._cache import pattern
from sayso.gate._evidence.index import EvidenceIndex

_TEXTS = (
    r"(?:e-?mail|letter|story|poem|song|essay|template|reply|response|message|sms|note|post|tweet|announcement|speech"
    r"|script for|dialogue|scene|bio|r[eé]sum[eé]|cv|bullet|paragraph|sentence|caption|apology|memo|joke|fiction"
    r"|(?:status|weekly|project) update|diary|journal|notification|wording|copy for|review of|testimonial)s?\b"
)
ASKS_FOR_TEXT = pattern(
    r"(?:^|[.!?:,\n] ?|\b(?:please|you|me|now|to) )(?:"
    rf"(?:write|draft|compose|word|improve|polish|shorten|suggest)\b(?! to\b)[^.!?\n]{{0,40}}?\b{_TEXTS}"
    r"|(?:give|tell|make|create|generate|show|need|want)\b[^.!?\n]{0,30}?\b(?:template|sample|example|story|poem)s?\b"
    r"|(?:tighten|shorten|simplify|polish|edit|reformat) (?:this|the following)|translate|rephrase|reword"
    r"|paraphrase|proofread|pretend|role-?play"
    r"|rewrite (?:this|it|the following)|(?:fix|correct|check) (?:the|my) (?:grammar|spelling|wording))"
    r"|\b(?:what|how) (?:should|do|would|can|could) (?:i|you) (?:say|write|reply|phrase|word)\b"
)
_ASKS_FOR_GIST = pattern(
    r"\b(?:summari[sz]e|explain)(?::| (?:this|these|the following|the above)\b(?! (?:conversation|chat|session)))"
    r"|\btl;?dr\b|\bwhat does (?:this|it|that) (?:\w{1,20} )?(?:say|mean)\b"
)
_ASKS_FOR_ACT = pattern(
    r"\b(?:and|then|also|please)(?: then)? (?:send|e-?mail|post|publish|save|submit|file|book|cancel|refund|schedule"
    r"|update|commit|push|run|delete)\b|\w\.(?:py|js|ts|go|rs|md|txt|json)\b"
)


def request_for_text(evidence: EvidenceIndex) -> str:
    """The user's latest message, if it asks only for a text and nothing was run or retrieved for it. Otherwise ""."""
    retrieved = any(source.passage.within is None for source in evidence.sources)
    if retrieved or any(step.turn == evidence.turn or step.is_edit_or_shell for step in evidence.steps[:-21:-1]):
        return ""
    request = evidence.request.text
    asks = ASKS_FOR_TEXT.search(request) or (not evidence.steps and _ASKS_FOR_GIST.search(request))
    return request if asks and not _ASKS_FOR_ACT.search(request) else ""
