"""The English wording that marks a request, a constraint or small talk. Each takes one sentence."""

from __future__ import annotations

import re

_VERBS = (
    "add adjust allow analy[sz]e answer apply audit book build bump calculate call cancel change check choose clean "
    "close commit compare compute configure confirm convert copy cover create debug define delete deploy describe "
    "design disable display document draft draw drop edit email enable ensure evaluate explain explore export extend "
    "extract fetch figure filter find finish fix focus follow format generate get give go handle help hide identify "
    "implement import improve include inspect install integrate investigate keep leave let list load log look make "
    "mark measure merge migrate modify move open optimi[sz]e parse pick plan port prepare preserve print propose "
    "provide publish pull push put rank rate read rebase recommend reduce refactor refund release remove rename "
    "replace report reproduce research resolve restore return revert review rewrite run save scan schedule search "
    "send set ship show simplify solve sort speed split start store suggest summari[sz]e support switch take tell "
    "test think translate try turn update upgrade use validate verify wire wrap write"
).replace(" ", "|")
_FILLER = (
    r"(?:(?:also|and|but|then|so|now|first|next|finally|lastly|just|please|pls|ok|okay|oh|no|yes|again|actually|btw"
    r"|maybe|remember(?: to)?|note|important)\b[\s,:*]{1,4}){0,4}"
)
_CLAUSE = rf"(?:^[*_(]{{0,3}}|[,;:—–]\*{{0,2}} ?| - |\b(?:and|but|then|so) ){_FILLER}"
_NOT = r"(?:do not|don['’]?t|never)"
# After "don't", "never" or "always", these words show a remark and not an order, as in "don't worry".
_NO_ORDER = r"(?:worry|know|think|see|understand|mind|care|get it|got|like|remember|have|\w*[^\Wsu]s|\w\w+[^\We]ed)\b"

_IMPERATIVE = re.compile(rf"{_CLAUSE}(?:{_VERBS})\b(?![-_.(/:]\S|:| (?:is|are|was|were|has|failed|of)\b)", re.I)
_ADDRESSED = re.compile(
    r"\b(?:please|pls|(?:can|could|would|will) (?:you|u|we)|let['’]?s|i(?:['’]d| would) (?:like|love|prefer)"
    r"|(?:i|we) (?:also |just |really )?(?:want|need|have to)|trying to"
    r"|(?:goal|task|aim|objective|job)\W{0,3}(?:is\b|:))",
    re.I,
)
_WISH = re.compile(
    r"\b(?:should|shall|must|needs?|(?:has|have|ought) to|would (?:be|help|close|fix)|consider|how about|todo)\b"
    r"|[?？؟][\"')]?(?:$| \(| (?:yes|no)\b)|^(?:what|why|how|which|where|does|is (?:it|there))\b",
    re.I,
)
PROBLEM = re.compile(
    r"\b(?:bug|broken|breaks?|crash\w{0,3}|fail\w{0,4}|errors?|wrong|missing|slow|instead|no longer|cannot"
    r"|(?:does|did|is|are|ca|wo)(?:n['’]?t| not))\b",
    re.I,
)
_STANDING = re.compile(
    rf"{_CLAUSE}(?:{_NOT} (?!{_NO_ORDER})\w|avoid \w"
    rf"|always (?!{_NO_ORDER})\w|stop \w+ing\b|only (?:ever )?(?:{_VERBS}|touch)\b|(?:use|focus) only\b"
    r"|stick (?:to|with)\b|under no circumstances|leave .{1,60} (?:alone|as is|untouched|unchanged)"
    r"|(?<!and )keep (?!going|in mind|working|trying|it up)\w|no (?:more|new) (?!\w+ (?:were|was|found))\w"
    r"|make sure (?:to |you |we |it )?(?:not|never|always|don)|use .{1,40}(?:, not|instead of|rather than) \w)"
    r"|\b(?:from now on|from here on|going forward|in (?:the )?future,|at all times|whatever you do)"
    r"|\b(?:must|should) (?:never|always|stay|remain)\b|\bmust(?:n['’]?t| not)\b"
    r"|\b(?:you|we) (?:must|may not|should(?:n['’]?t| not))\b"
    rf"|\b(?:i|we) {_NOT} (?:want|ever)\b|\b(?:is|are) off[- ]limits",
    re.I,
)
# Words that narrow how a task may be done.
LIMIT = re.compile(r"\b(?:without|must|make sure|at (?:most|least)|no (?:more|longer) than|only|before doing)\b", re.I)
_SMALL_TALK = re.compile(
    r"(?:(?:hi|hello|hey|yo|there|again|claude|codex|team|good (?:morning|afternoon|evening)|thanks?|thank you|thx"
    r"|(?:so|very) much|a lot|in advance|cheers|ok|okay|yes|yeah|yep|no|sure|great|cool|please|continue|go on|go ahead"
    r"|proceed|test|ping|warmup|how are you|are you there|hope you(?:['’]re| are) (?:doing )?well|quick question"
    r"|i have a question|(?:can|could) you help(?: me)?|i need (?:some |your )?help"
    r"|hola|gracias|bonjour|salut|merci|hallo|danke|ciao|olá|привет|你好|こんにちは)\W{0,4}){1,6}",
    re.I,
)
# A request that does not say what it is about, such as "please fix".
BARE = re.compile(
    r"(?:(?:please|pls|can you|fix|help|check|debug|explain|why|thoughts|it|this|that)\W{0,3}){1,5}", re.I
)
_ENGLISH = re.compile(
    r"\b(?:the|is|are|it|this|that|and|of|to|for|with|you|we|our|my|be|have|not|from|at|by)\b|\bI(?:['’]m|['’]ve)\b",
    re.I,
)


def is_request(sentence: str) -> bool:
    """Whether it plainly tells or asks the assistant to do something."""
    return bool(_IMPERATIVE.match(sentence) or _ADDRESSED.search(sentence[:200]) or _STANDING.match(sentence[:200]))


def is_goal(sentence: str) -> bool:
    """Whether any part of it asks for something."""
    return bool(_IMPERATIVE.search(sentence) or _ADDRESSED.search(sentence) or _WISH.search(sentence))


def is_standing(sentence: str) -> bool:
    """Whether it sets a rule that outlasts its turn."""
    return bool(_STANDING.search(sentence)) and not sentence.endswith("?")


def is_small_talk(sentence: str) -> bool:
    return len(sentence) < 80 and bool(_SMALL_TALK.fullmatch(sentence))


def is_english(text: str) -> bool:
    """Whether the other tests here can be expected to understand it."""
    sample = text[:5000]
    return len(_ENGLISH.findall(sample)) * 60 >= len(sample)
