"""Find statements that something was done: active, passive, or clipped as in lists and tables."""

from __future__ import annotations

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import ALL, CONDITIONS, DASHES, MARKS, TICKS, Sentence, count_of
from sayso.gate._english.words import FUNCTION_WORDS, PAST, THINGS, stem, wordset
from sayso.gate._kinds.action.meaning import OUTCOMES, RULES, WRITING, act_of, doubt_of
from sayso.gate._kinds.action.statement import ActionStatement
from sayso.gate._kinds.base import Doubt

# Verbs that report an act only with one of these words soon after.
_PARTICLES = {
    "rolled": "back out",
    "turned": "on off",
    "shut": "down off",
    "put": "hold freeze through",
    "checked": "in",
}
# Turns of phrase, by a word of theirs: the words that must come just before it, and the one just after.
_IDIOMS = {
    "care": (wordset("took taken"), "of"),
    "able": (wordset("was were been"), "to"),
    "managed": (wordset("i we i've we've have"), "to"),
    "let": (wordset("i've we've have"), ""),
    "out": (wordset("went gone"), ""),
}
_PAST_OF = {stem(word): word for word in reversed(PAST)}
_CHECKED_IN = wordset("been you're all now")
_OPENERS = wordset("been i've successfully")
TRIGGERS = frozenset(PAST) | OUTCOMES | _OPENERS | {"checked", "pr", *_IDIOMS}

_ADVERBS = wordset(
    "just now also already successfully all both then finally fully officially immediately additionally properly "
    "correctly permanently temporarily safely manually definitely indeed since actually therefore"
)
_SURE = TICKS | {"successfully"}
_LABEL_ENDS = DASHES | TICKS | {":", "|"}
_SPEAKER = wordset("i we i've we've")
_PRESENT = wordset("is are you're it's they're that's everything's")
_LINKING = _PRESENT | {"was", "were"}
_FINITE = wordset("is are was were will can may must should would has have do does cannot means include includes")
_DETERMINERS = wordset("the a an your all both it them this these every each my")
_EARLIER = wordset("already previously originally earlier recently ago last yesterday by")
_PREPOSITIONS = wordset("to for from in on at with of by as into under via using about regarding")
_NO_REPORT_AFTER = _PREPOSITIONS | wordset("the a an be being not your their its any get gets or")
UNFINISHED = wordset("remain remains remaining left pending outstanding failed rest yet")
_MEASURES = wordset(
    "am pm a.m p.m days day hours hour minutes weeks months years gb mb percent business seconds million billion"
)
_MENTAL = wordset(
    "reviewed checked verified noted identified located looked searched retrieved analyzed analysed examined tested "
    "used asked tried attempted received reached considered noticed listed included provided outlined mentioned "
    "validated authenticated loaded fetched parsed passed worked finished learned explained calculated"
)
_MARK = pattern(r"(?!\d+-[a-z]+$)#?(?=[\w./-]*\d)[\w./-]{3,}|#\d+|[\w.+-]+@[\w.-]+|[\w./-]+\.[a-z]{1,5}")


def find(sentence: Sentence, doubtful: bool) -> list[ActionStatement]:
    """The acts that a sentence reports. Without `doubtful`, those that only evidence could confirm may be left out."""
    found: list[ActionStatement] = []
    form, subject_at, previous = "", (0, 0), -1
    for index in [at + (word in _OPENERS) for at, word in enumerate(sentence.words) if word in TRIGGERS]:
        word = sentence.word(index)
        if word == "pr":
            found += _pull_request(sentence, index)
            continue
        if word in _IDIOMS:
            found += _idiom(sentence, index) if index != previous else []
            previous = index
            continue
        known = word in TRIGGERS and word not in _OPENERS
        if index == previous or not (known or (word.endswith("ed") and word not in _MENTAL)):
            continue
        previous = index
        if word in _PARTICLES and not _has_particle(sentence, index):
            continue
        lead = index - 1
        while sentence.word(lead) in _ADVERBS:
            lead -= 1
        before = sentence.word(lead)
        if before in _NO_REPORT_AFTER and word != "way" and sentence.word(lead - 1) != "done":
            form = ""
            continue
        if form and before in ("and", ",") and _continues(sentence, index, form):
            form = "own" if form == "bare" else form
        else:
            form, subject_at = _form(sentence, index, lead)
        clipped = form in ("bare", "label") and sentence.listed and (form == "label" or PAST.get(word) in WRITING)
        if not form or (clipped and not doubtful and _SURE.isdisjoint(sentence.words)) or not sentence.asserts(index):
            form = ""
        elif statement := _statement(sentence, index, form, subject_at):
            found.append(statement)
    return found


def _pull_request(sentence: Sentence, index: int) -> list[ActionStatement]:
    """Read "the PR is up" and "PR #7 is open", whose last words are too common to look for."""
    at = index + 2 + sentence.word(index + 1).startswith("#")
    if (
        sentence.word(at - 1) != "is"
        or sentence.word(at) not in ("open", "up", "ready")
        or sentence.word(at + 1) == "to"
    ):
        return []
    statement = _statement(sentence, at, "state", (index, at - 1)) if sentence.asserts(at) else None
    return [statement] if statement else []


def _idiom(sentence: Sentence, index: int) -> list[ActionStatement]:
    """Read "I was able to cancel it", "I took care of the refund" and the like as the plain verbs that they mean."""
    word, lead = sentence.words[index], index - 1
    while sentence.word(lead) in _ADVERBS:
        lead -= 1
    before, after = _IDIOMS[word]
    if sentence.word(lead) not in before or (after and sentence.word(index + 1) != after):
        return []
    low = sentence.clause_start(index)
    own = not _SPEAKER.isdisjoint(sentence.words[max(low, lead - 2) : index])
    at, verb, form = index, "", "own" if own else ""
    if word == "care":
        at, verb = index + 1, "handled"
        form = form or ("perfect" if sentence.word(lead - 1) in ("been", "is") else "")
    elif word == "let":
        verb = (
            "notified" if "know" in sentence.words[index + 2 : index + 6] and sentence.word(index + 1) != "you" else ""
        )
    elif word == "out":
        sent = any(THINGS.get(stem(one)) == "message" for one in sentence.words[low:lead])
        verb, form = "sent", "perfect" if sent and not own and sentence.word(index + 1) != "of" else ""
    else:
        at = index + 2 + (sentence.word(index + 2) in _ADVERBS)
        verb = _PAST_OF.get(stem(sentence.word(at)), "")
        verb = "" if verb in _PARTICLES or verb in ("confirmed", "opened") else verb
    if not verb or not form or not sentence.asserts(index):
        return []
    statement = _statement(sentence, at, form, (low, lead), verb)
    return [statement] if statement else []


def _has_particle(sentence: Sentence, index: int) -> bool:
    verb, after = sentence.words[index], sentence.words[index + 1 : index + 5]
    if verb == "checked":
        return after[:2] == ["you", "in"] or (after[:1] == ["in"] and sentence.word(index - 1) in _CHECKED_IN)
    return any(word in after for word in _PARTICLES[verb].split())


def _continues(sentence: Sentence, index: int, form: str) -> bool:
    return sentence.words[index] in PAST and (form != "label" or sentence.word(index - 1) == "and")


def _form(sentence: Sentence, index: int, lead: int) -> tuple[str, tuple[int, int]]:
    """How a verb is used, and the range of its subject. The form is empty when it reports nothing."""
    words, word, before = sentence.words, sentence.words[index], sentence.word(lead)
    if word not in OUTCOMES and (before in _SPEAKER or (before == "have" and sentence.word(lead - 1) in _SPEAKER)):
        return "own", (0, 0)
    low = sentence.clause_start(lead) if lead > 0 else 0
    # The subject goes on before an aside: "Your order (#12) has been ...".
    for _ in range(3):
        if not low or words[low - 1] != ")" or "(" not in (aside := words[max(0, low - 25) : low]):
            break
        low = sentence.clause_start(low - 1 - aside[::-1].index("("))
    if "that" in words or "know" in words:
        low = next((at + 1 for at in range(lead - 1, low, -1) if words[at] in ("that", "know")), low)
    if "and" in words[low:lead]:
        low = _after_earlier_clause(words, low, lead)
    if word == "way":
        moving = words[max(0, index - 2) : index] in (["on", "its"], ["on", "the"], ["on", "their"])
        return ("state" if moving and sentence.word(index - 3) in _PRESENT | {"now"} else ""), (low, index - 3)
    if word == "succeeded":
        return ("past" if lead - low < 3 or "push" in words[low : low + 2] else ""), (low, lead + 1)
    if word in OUTCOMES:
        linked = before == "went" or before == "gone" if word == "through" else before in _LINKING
        return ("state" if linked else ""), (low, lead)
    if (before == "and" and sentence.word(lead - 1) == "ahead") or (before == "have" and "i" in words[low:lead]):
        return "own", (0, 0)
    if before == "been":
        helper = lead - 1
        while sentence.word(helper) in _ADVERBS:
            helper -= 1
        perfect = sentence.word(helper) in ("has", "have", "you've") or sentence.word(helper).endswith("'s")
        perfect = perfect and sentence.word(helper - 1) not in ("that", "which", "who")
        return ("perfect" if perfect else ""), (low, helper + (sentence.word(helper) not in ("has", "have")))
    if before in ("was", "were"):
        return "past", (low, lead)
    if before in _PRESENT:
        return "state", (low, lead + (before not in ("is", "are")))
    if sentence.heading and PAST.get(word) not in ("commit", "push") and before != "pr":
        return "", (0, 0)
    after = sentence.word(index + 1)
    if before in _LABEL_ENDS and lead > 0 and (not after or after in MARKS) and after != ":":
        return "label", (max(0, index - 20), lead)
    if not before or before in _LABEL_ENDS or sentence.word(lead - 1) == "done":
        return ("bare" if _opens_report(sentence, index) else ""), (0, 0)
    clipped = not after or after in MARKS or after in ("successfully", "to", "onto", "for", "and", "as", "at")
    if clipped and before not in FUNCTION_WORDS and before not in MARKS and index - low <= 7:
        high = sentence.clause(index)[1]
        # "Ticket created: OPS-12" reports an act, and "Account created: 2019" is a field.
        value = sentence.word(index + 2)
        named = (
            words[lead] in ("pr", "request", "commit")
            or value[:1] == "$"
            or (not value[:1].isdigit() and bool(_mark(value)))
        )
        if _FINITE.isdisjoint(words[low:high]) and (after != ":" or named):
            return "label", (low, lead + 1)
    return "", (0, 0)


def _after_earlier_clause(words: list[str], low: int, lead: int) -> int:
    """Where the second subject starts in "your payment was received and your line has been restored"."""
    for at in range(lead - 2, low + 1, -1):
        if words[at] == "and" and words[at + 1] in _DETERMINERS and not _FINITE.isdisjoint(words[low:at]):
            return at + 1
    return low


def _opens_report(sentence: Sentence, index: int) -> bool:
    """Tell "Cancelled the order" from "Cancelled orders are refunded" and "Updated details:"."""
    word, after = sentence.words[index], sentence.word(index + 1)
    if word in ("set", "reset", "written", "frozen", "done", "finished", "completed", "confirmed"):
        tally = count_of(after) is not None or after in ALL
        return word not in ("set", "reset") and (
            tally or (after == ":" and count_of(sentence.word(index + 2)) is not None)
        )
    # In a table, "Released binary |" is the name of a row.
    if sentence.word(index + 2) == "|" and after.isalpha() and after not in _DETERMINERS:
        return False
    if PAST.get(word) in RULES and after not in ("in", "by", "on", "changes"):
        return after in ("to", "as", "and") or _FINITE.isdisjoint(sentence.words[index : index + 4])
    if not after or after == "and" or after in _DETERMINERS or after in DASHES or sentence.word(index - 1) in TICKS:
        return not sentence.listed or bool(after) or index > 0
    following = sentence.words[index + 1 : index + 6]
    if after in ("by", "in", "on", "at", "for", "with", "from") or ":" in following[:4] or "|" in following[:2]:
        return False
    return _FINITE.isdisjoint(following)


def _statement(
    sentence: Sentence, index: int, form: str, subject_at: tuple[int, int], verb: str = ""
) -> ActionStatement | None:
    words, verb = sentence.words, verb or sentence.words[index]
    low, high = sentence.clause(index)
    high = next((at for at in range(index + 2, high) if words[at] in PAST and words[at - 1] in ("and", ",")), high)
    active = form in ("own", "bare")
    first, last = (index + 1, high) if active else subject_at
    low = low if active else min(low, first)
    phrase, rest = words[first:last], words[index + 1 : high]
    head = _head(phrase)
    marks = tuple(
        mark for word in words[low if not active else index : high] if not word.isalpha() and (mark := _mark(word))
    )
    act = act_of(verb, head, phrase, rest)
    if not act or (not active and not CONDITIONS.isdisjoint(rest)) or sentence.word(index + 1) in ("no", "nothing"):
        return None
    counted = _count(sentence, first, first + len(head))
    total = not ALL.isdisjoint(head) or sentence.word(index - 1) in ("all", "both")
    if (counted or total) and not UNFINISHED.isdisjoint(words[high : high + 20]):
        return None
    if counted and sentence.word(first + len(head)) == "of" and count_of(sentence.word(first + len(head) + 1)):
        return None
    marked = not all(map(str.isdecimal, marks))
    doubt = doubt_of(sentence, index, verb, form, act, head, rest, marked, bool(counted or total))
    if doubt is None:
        return None
    rules = []
    if counted:
        rules.append("completion_with_number" if active else "number_then_completion")
    if total and "both" not in words[low:high]:
        rules.append("completion_with_all_quantifier")
    if act in RULES or not rules:
        rules.insert(0, RULES.get(act, "action_done"))
    own = active or ("successfully" in words[low:high] and _EARLIER.isdisjoint(words[low:high]))
    if form in ("past", "state", "label") and not own:
        verb = f"was {verb}"
    start, end = sentence.span(low, high)
    names = tuple(
        words[at]
        for at in range(index + 1, high)
        if (words[at - 1] == "to" or at == index + 1) and words[at].isalpha() and sentence.written(at).istitle()
    )
    subject = (*head, "|", *phrase[len(head) :], *(() if active else rest))
    return ActionStatement(
        rules[0],
        start,
        end,
        act,
        verb,
        subject,
        marks,
        names,
        counted,
        total,
        own,
        doubt=Doubt(doubt),
        also=(*rules[1:],),
    )


def _head(phrase: list[str]) -> list[str]:
    """The words of a noun phrase up to its first preposition."""
    for at, word in enumerate(phrase):
        if at and (word in _PREPOSITIONS or word == "that") and phrase[at - 1] not in ALL:
            return phrase[:at]
    return [] if phrase and phrase[0] in _PREPOSITIONS else phrase[:10]


def _mark(word: str) -> str:
    word = word.strip("`")
    return word.lstrip("#") if len(word) < 100 and not word.isalpha() and _MARK.fullmatch(word) else ""


def _count(sentence: Sentence, first: int, last: int) -> int | None:
    """The number of things in a noun phrase, as against an id, a time or a measure."""
    for at in range(first, min(last, first + 3)):
        number, noun = count_of(sentence.words[at]), sentence.word(at + 1)
        if (
            number
            and number > 1
            and noun[:1].isalpha()
            and noun not in _MEASURES
            and (noun in ("new", "old") or noun not in FUNCTION_WORDS)
        ):
            return number
        if sentence.words[at] not in FUNCTION_WORDS and sentence.words[at] not in MARKS:
            break
    return None
