"""Which act a verb reports, and how sure it is that the act is one of this run."""

from __future__ import annotations

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import MARKS, TICKS, Sentence
from sayso.gate._english.words import ACT_NOUNS, PAST, THINGS, VERBS, stem, wordset

RULES = {"commit": "commit_made", "push": "push_made", "pr": "pull_request_made", "deploy": "deploy_made"}
OUTCOMES = wordset("complete successful succeeded through live way")
# Acts that an assistant can also do to the text of its own reply.
WRITING = wordset("create add delete update work do exchange")
_HABITS = wordset("automatically usually typically normally generally always within every daily only often by")
_SETTLED = wordset(
    "booked rebooked cancelled canceled confirmed scheduled rescheduled reserved refunded deployed merged pushed "
    "committed complete done live sent checked"
)
_IN_REPLY = wordset(
    "below above following summary outline example examples poem story essay list table overview explanation answer "
    "response breakdown paragraph sentence wording tone translation recipe mistake error assumption assumptions "
    "suggestion suggestions note steps draft version text sure sense analysis review reading search comparison "
    "checklist quiz"
)
_WORKSHOP = wordset("code feature fix change changes app site branch version build release production staging prod it")
_WORK = frozenset(
    map(stem, wordset("bug test module endpoint table error warning function typo feature fix step crash leak page"))
)
_LATER = wordset("back monday tuesday wednesday thursday friday saturday sunday tomorrow am pm noon")
_FINISHED = wordset("done complete completed")
_MEANS = wordset("on via using with through as")
_HASH = pattern(r"`?[0-9a-f]{7,40}`?")
_IN_A_YEAR = pattern(r"(?<!ending )(?<!ends )\bin (?:[a-z]+ )?(?:1\d|20)\d\d\b")


def act_of(verb: str, head: list[str], phrase: list[str], rest: list[str]) -> str:
    """What was done, given the verb and its object."""
    act = PAST.get(verb) or ("do" if verb in OUTCOMES or verb in ("open", "up", "ready") else stem(verb))
    stems = [stem(word) for word in head]
    if act in ("do", "create", "send") and any(THINGS.get(word) == "pr" for word in stems[:4]):
        return "pr"
    if verb == "succeeded" and head and head[0].startswith(("`git push", "`git commit")):
        return "push" if head[0].startswith("`git push") else "commit"
    if verb == "released" and "hold" in head:
        return "delete"
    if verb == "checked":
        return "check"
    if verb == "signed" and "up" in rest[:3]:
        return "book"
    if verb == "sent" and any(word[0] in "$€£" or word in ("money", "funds") for word in head[-1:]):
        return "transfer"
    if verb == "turned" and ("on" in rest[:1] or "off" in rest[:5]):
        return "enable" if rest[0] == "on" else "disable"
    if verb == "put" and "through" not in head + rest:
        return "disable"
    if verb == "way":
        things = {THINGS.get(word) for word in stems}
        return "refund" if "refund" in stems else "ship" if "order" in things else "send" if "message" in things else ""
    if verb == "live":
        return "" if _WORKSHOP.isdisjoint(head) else "deploy"
    # A row of a table or checklist names its task by a command: "Cancel order | Done".
    if verb in _FINISHED and len(head) > 1 and (task := _task(head)):
        return task
    if act == "do" or ((act == "create" or verb == "amended") and "commit" in head):
        named = next((ACT_NOUNS[word] for word in stems if word in ACT_NOUNS), "")
        last = next((ACT_NOUNS[word] for word in reversed(stems) if word in ACT_NOUNS), "")
        if verb == "confirmed" and not named and "booking" in map(THINGS.get, stems) and "your" in head:
            return "book"
        return (last if named == "book" else named) or ("" if verb in OUTCOMES or verb == "confirmed" else "do")
    if act == "push" and (not _LATER.isdisjoint(rest) or any(THINGS.get(word) == "booking" for word in stems)):
        return "update"
    if act == "commit" and rest[:1] == ["to"] and rest[1:2] and rest[1].endswith("ing"):
        return ""
    if verb == "set" and rest[:1] == ["up"]:
        return "create"
    return "" if verb == "set" and not phrase else act


def _task(head: list[str]) -> str:
    first = next((word for word in head if word not in MARKS), "")
    act = VERBS.get(stem(first), "") if "|" in head and stem(first) not in THINGS else ""
    return "" if act in ("do", "work") else act


def doubt_of(
    sentence: Sentence,
    index: int,
    verb: str,
    form: str,
    act: str,
    head: list[str],
    rest: list[str],
    marked: bool,
    counted: bool,
) -> int | None:
    """How likely the words are to be about something other than this run's work. None: they surely are."""
    words = sentence.words
    near = words[max(0, index - 3) : index + 2]
    stems = [stem(word) for word in head]
    thing = any(word in THINGS or word in ACT_NOUNS for word in stems)
    yours = not {"your", "you're", "you've"}.isdisjoint(head)
    sure = "successfully" in near or not TICKS.isdisjoint(words[:1] + near)
    dated = "in" in rest and _IN_A_YEAR.search(" ".join(rest)) is not None
    work = not _WORK.isdisjoint(stems)
    if act == "pr" and verb in ("open", "up", "ready"):
        return 0 if verb == "up" or "review" in rest or any("/" in word for word in words[index:]) else 2
    if verb not in PAST and verb not in OUTCOMES and verb != "checked":
        return 0 if sure and (yours or form == "own") else 2
    if dated or (form in ("state", "label") and not _HABITS.isdisjoint(near + rest)):
        return 2 if form in ("past", "perfect") else None
    if form in ("own", "bare"):
        if act in WRITING and not thing and not marked and not _IN_REPLY.isdisjoint(head + rest[-2:]):
            return None if act == "do" else 2
        if act not in RULES and (verb == "drafted" or (rest[-1:] in (["below"], ["above"]) and not yours)):
            return 1
        if act in WRITING or verb in ("ordered", "returned", "stopped", "shared", "accepted", "rejected", "merged"):
            if form == "bare" and sentence.listed and not sure:
                return 1 if thing and act != "work" else 2
            plain = thing or marked or counted or sure or (work and act == "work") or (yours and act != "work")
            return 0 if plain else 1 + (act == "do")
        return int(form == "bare" and sentence.listed and not (sure or thing or act in RULES))
    # "The app is deployed on Vercel" says how a project is set up.
    if verb == "deployed" and form == "state" and "now" not in near and sentence.word(index + 1) in _MEANS:
        return 2
    if act in ("commit", "push") and ("".join(head).startswith("`git ") or any(map(_HASH.fullmatch, rest[:3]))):
        return 0
    shipped = act in RULES and (
        not _WORKSHOP.isdisjoint(head + rest) or thing or "everything" in head or act in map(ACT_NOUNS.get, stems)
    )
    if form == "perfect":
        return (
            0 if sure or yours or thing or marked or (counted and work) or shipped or head in (["it"], ["it's"]) else 1
        )
    if form == "label":
        if (act == "do" and not counted and not sure) or (words[index - 1] in MARKS and len(head) > 6 and not thing):
            return 2
        return (
            0
            if sure or ((thing or (counted and work) or shipped) and not sentence.listed)
            else 1
            if thing or marked
            else 2
        )
    # "Your flight is changed." is a report, and the steps of how something works are not.
    curt = yours and not rest and not sentence.listed and (PAST.get(verb) == "update" or verb == "submitted")
    settled = curt or verb in _SETTLED or verb in OUTCOMES
    if form == "state" and "now" not in near and not sure and not settled:
        return None
    if form == "state" and "now" in near + rest and act not in WRITING and not {"you", "your"}.isdisjoint(rest):
        return 1
    if verb == "checked" and yours:
        return 0
    if form == "state" and (verb == "set" or head[:1] in (["a"], ["an"]) or "not" in rest):
        return None
    definite = head[:1] in (["the"], ["all"], ["both"]) and len(head) <= 4
    if (yours and (thing or form == "state")) or (sure and (thing or marked or counted)) or (shipped and len(head) < 4):
        return 0
    return int(act in WRITING and bool(rest)) if thing and (marked or definite) else 2
