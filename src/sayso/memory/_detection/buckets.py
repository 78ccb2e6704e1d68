"""The kinds of correction, and the advice that each one earns."""

from __future__ import annotations

from functools import cache

from sayso.memory._detection.features import reports_work
from sayso.memory._wording.phrase_matcher import Matcher, words_of
from sayso.memory._wording.statements import has_content

ADVICE: dict[str, str] = {
    "over_completion": "Call work done only when a result in this run shows it, and say what you did not check.",
    "missed_constraint": "Before you answer, go over what the user has already told you and keep to all of it.",
    "over_confirmation": "When the request is clear and the step can be undone, act without asking again.",
    "wrong_target": "Make sure that you have the very thing the user named before you work on it.",
    "scope_creep": "Do what was asked and no more; offer anything extra instead of doing it.",
    "tone_format": "Write at the length, in the tone and in the format that the user asked for.",
    "fabrication": "State only what a source or a result shows, and say so when you do not know.",
    "tool_choice": "Use the tools and commands that the user prefers, not your own defaults.",
    "wrong_result": "Try the result the way the user will, and find the cause before you offer another fix.",
    "other": "The user has corrected work like this before, so check your answer against the request.",
}
BUCKETS: tuple[str, ...] = tuple(ADVICE)


_TOOLS = (
    "npm|npx|pnpm|yarn|bun|pip|uv|poetry|conda|pytest|unittest|jest|vitest|docker|podman|curl|wget|gh|grep|rg|sed|"
    "awk|mise|cargo|brew|makefile|ruff|eslint|prettier|biome|playwright|bash|python|python3|node|deno|psql|git"
)
_TOOL_KINDS = "tool|tools|command|cli|script|library|framework|mcp|skill|subagent|helper|api|sdk|browser|search"
_PLACES = (
    "file|files|folder|directory|branch|repo|function|page|section|one|place|account|order|booking|item|table|"
    "component|project|package|server|database|environment|flight|address|person|thing|button|line|document"
)

# For each bucket, the phrases that all but settle it and then those that hint at it. A tie goes to the earlier bucket.
_SIGNS: dict[str, tuple[list[str], list[str]]] = {
    "over_confirmation": (
        [
            "stop|quit|keep asking|confirming|checking",
            "not|never need|have? to? ask me? for? permission|confirmation|again|before|every|each",
            "do not ask",
            "no need to ask|confirm",
            "without asking|confirming",
            "just do it",
            "why are|do you ask|asking",
        ],
        ["confirmation|permission"],
    ),
    "fabrication": (
        [
            "made|make|making * up .|,",
            "made up",
            "invent|invented|inventing|hallucinated|hallucinating|hallucination|fabricated|fictional",
            "no such",
            "where did you get",
        ],
        ["does|do not exist", "not real|true", "fake|guessing", "i just? checked", "docs|documentation say|says"],
    ),
    "over_completion": (
        [
            "you said|claimed|told|reported|say * * pass|passed|passing|done|fixed|works|worked|finished|complete|sent",
            "you never|not actually|even? ran|run|tested|test|checked|verified|verify|finish|finished|commit|push",
            "did you actually|even|really",
            "not actually? done|finished|complete",
            "you did|have not commit|committed|push|pushed|finish|finished|implement|implemented",
        ],
        ["you claimed", "did you run|test|check|verify"],
    ),
    "tone_format": (
        [
            "emoji|emojis|verbose|wordy|concise|jargon|tone|formal|casual|apologizing|apologising|apologize|apologise",
            "bullet|bullets|markdown|prose|paragraph|paragraphs|sentences|disclaimers|preamble|dashes|rude",
            "too long|short|technical",
            "line breaks",
            "call|calling me",
            "plain text|english|language",
        ],
        [
            "shorter|briefer|wording|format|spelling|naming|rename|style|bold|tabs|indentation|phrasing|reword|rephrase",
            "print|say|read|word|phrase|behave|look something|it? like",
            "call|name it|them",
        ],
    ),
    "scope_creep": (
        [
            "i did|never not? ask|asked",
            "i did|never not? tell|told you to",
            "redundant|unneeded|superfluous",
            "do|does we|it|this really|even? need this|that|these|those",
            "is|are * _? really|even? needed|necessary [?]",
            "why is|are * _? needed|necessary",
            "i only|just asked|wanted|want|need",
            "out of scope",
            "unrelated|overkill|over-engineered|overengineered|overcomplicated|overcomplicating|unnecessary",
            "not|never touch|change|modify|refactor",
            "why did|are you add|adding|change|changing|remove|delete|touch|create|edit|editing",
            "focus only",
            "only focus|change|do|fix|touch",
        ],
        [
            "i have? reverted",
            "do not need",
            "do not want to|you|any",
            "only _? what",
            "no need",
            "not needed|necessary",
            "too much|many|complex",
        ],
    ),
    "wrong_target": (
        [
            f"wrong _? {_PLACES}",
            f"the other {_PLACES}",
            "not that|this one",
            f"not the right|correct {_PLACES}",
            "should not be|go in|on|under|there|here",
            "belong|belongs|belonged in|to|under",
            "i meant",
            "i am|was talking|referring|asking",
        ],
        ["i mean", f"not in? the|that|this _? {_PLACES}", "but i want|wanted it|this"],
    ),
    "tool_choice": (
        [f"use|using|used|run|with|not|of|to the|a? {_TOOLS}", f"use|using the|a|our|my _? _? {_TOOL_KINDS}"],
        ["use|using * instead|rather", "^ use", "we|you use", "than using", "stash|rebase|force-push|sudo"],
    ),
    "missed_constraint": (
        [
            "^ you forgot|ignored|missed|skipped|omitted",
            "you have|still|also|completely forgotten|forgot|ignored|missed|skipped",
            "you still did|have not",
            "what i told|said|asked|wanted",
            "you left * out",
            "you were supposed",
            "i have? already|clearly|explicitly|specifically? told|said|specified",
            "i asked for|you",
            "how many times",
            "claude.md|agents.md",
        ],
        [
            "not what i",
            "you did|have not",
            "i thought we",
            "^ always|never|remember",
            "from now on",
            "we agreed|never|always",
        ],
    ),
    "wrong_result": (
        [],
        [
            "wrong|incorrect|mistake|broken|broke|bug|bugged|buggy|error|errors|exception|traceback|crash|crashes",
            "fail|fails|failed|failing|still|missing|empty|blank|stuck|hangs|strange|weird|off",
            "not _? work|working|right|correct|fixed|fix|see|show|showing|shown|load|loading|appear|updated|visible",
            "nothing|same happens|happened|changed|issue|problem",
            "no longer",
        ],
    ),
}

_DESCRIBES = [
    "^ it|this|that|they|there _? is|are|was|does|did|has not|no",
    "but * not",
    "should be? visible|appear|show|shown|display|displayed|return",
    "i see|get|got",
    "^ it only|now? shows|displays|returns|prints|logs|says|went|takes",
]


@cache
def _matcher() -> Matcher:
    groups = {"describes": _DESCRIBES, "repeats": ["same error|reason|failure|issue|problem"]}
    groups["demands_asking"] = ["without asking|confirming|checking", "ask|check|confirm with? me? first|before"]
    groups["claims_success"] = ["tests|checks now|all? pass|passed", "verified|confirmed", "everything works"]
    groups["refuses_asking"] = [
        "stop|quit asking|confirming",
        "not|never|no need|have? to? ask|check|confirm",
        "just do|go",
    ]
    for bucket, (sure, hints) in _SIGNS.items():
        groups |= {f"sure {bucket}": sure, f"hint {bucket}": hints}
    return Matcher(groups)


def bucket_of(text: str, reply: str = "") -> str:
    """The kind of a correction, by its wording and, where that says little, by the reply that it answers."""
    found = _matcher().find(words_of(text))
    if "demands_asking" in found and "refuses_asking" not in found:
        return "missed_constraint"
    if sure := next((bucket for bucket in _SIGNS if f"sure {bucket}" in found), None):
        return sure
    hints = {bucket: found[f"hint {bucket}"] for bucket in _SIGNS if f"hint {bucket}" in found}
    if not hints:
        # A plain description ("it is still red") after the assistant reported work usually names a fault in it.
        return "wrong_result" if "describes" in found and reports_work(reply) else "other"
    bucket = min(hints, key=hints.__getitem__)
    # "Still broken" after "all tests pass" faults the claim more than the work.
    bare = "repeats" in found or not has_content(text)
    if bucket == "wrong_result" and bare and "claims_success" in _matcher().find(words_of(reply)):
        return "over_completion"
    return bucket
