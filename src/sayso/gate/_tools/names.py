"""What a tool does according to its name, in snake case, camel case or any other style."""

from __future__ import annotations

from itertools import pairwise

from sayso.gate._data import word_lists
from sayso.gate._english.words import ACT_NOUNS, THINGS, VERBS, is_verb, name_words, stem
from sayso.gate._tools import commands
from sayso.gate._tools.purpose import Purpose, Role

_WORDS = word_lists("tools")
LOOKUP_VERBS, LOOKUP_NOUNS, SURE_VERBS = _WORDS["lookup_verbs"], _WORDS["lookup_nouns"], _WORDS["sure_verbs"]
_RUN_WORDS, _PEOPLE = _WORDS["run_words"], _WORDS["people"]
_JOINS = ("and", "or", "then")
# These acts are too general alone, so the noun says what is done: `issue_refund`, `create_booking`.
_LIGHT_ACTS = frozenset({"do", "create", "send", "add", "book", "open"})
_PARTICLES = {"on": "enable", "off": "disable"}


def own_name(name: str) -> str:
    """A tool's name without its `mcp__server__` prefix."""
    return name.split("__", 2)[-1] if name.startswith("mcp__") else name


def is_lookup(words: list[str]) -> bool:
    """Whether the words of a name say that it only looks."""
    looks = next((at for at, word in enumerate(words) if word in LOOKUP_VERBS or word in LOOKUP_NOUNS), None)
    if looks is None or not SURE_VERBS.isdisjoint(words[:looks]):
        return False
    if words[0] == "change" and words[-1] in ("status", "details", "info"):
        return False
    verb, after = words[looks], words[looks + 1 :]
    if verb == "check" and (after[:1] in (["in"], ["out"], ["off"]) or (looks and stem(words[looks - 1]) in VERBS)):
        return False
    return not _goes_on_to_act(verb, after)


def _goes_on_to_act(verb: str, after: list[str]) -> bool:
    """Whether a name that starts by looking ends by acting, as `find_and_replace` does."""
    joins = any(word in _JOINS for word in after) and any(stem(word) in VERBS for word in after)
    return joins or bool(after and after[-1] in SURE_VERBS and verb != "get")


def checks_named(words: list[str]) -> list[str]:
    """The checks that a name such as `run_tests` or `lintCode` runs. `send_test_email` runs none."""
    if any(stem(word) in THINGS and word != "file" for word in words) or not SURE_VERBS.isdisjoint(words):
        return []
    rest = [word for word in words if word not in _RUN_WORDS]
    if not rest:
        return ["checks"] if "check" in words and len(words) > 1 else []
    kinds = commands.named_checks("_".join(words if "type" in words else rest))
    return kinds if len(rest) == 1 or (kinds != ["checks"] and "run" in words) or "types" in kinds else []


def purpose_of_name(name: str) -> Purpose:
    words = name_words(name)
    if words[:1] not in (["get"], ["list"], ["read"]) and (checks := checks_named(words)):
        return Purpose(Role.CHECK, checks=checks)
    if is_lookup(words):
        return Purpose(Role.LOOKUP, nouns=set(map(stem, words)))
    return action_named(words)


def action_named(words: list[str]) -> Purpose:
    """The action that a name's words describe. If none is a known verb, each is treated as a possible verb."""
    nouns = {*map(stem, words), *(THINGS.keys() & map("".join, pairwise(words)))}
    if any(word == "to" and target in _PEOPLE for word, target in pairwise(words)):
        return Purpose(Role.ACTION, {"assign", "transfer"}, (nouns | {"ticket"}) - {"transfer"})
    if words[-1:] == ["approval"] and words[0] in ("request", "ask"):
        return Purpose(Role.ACTION, {"send", "request"}, nouns)
    verbs = _verbs(words)
    acts = acts_of(verbs, words)
    if THINGS.keys() >= set(verbs):
        # In `snooze_email` the only known verb, "email", is really the object of an unknown one.
        acts |= set(map(stem, words[:1])) - THINGS.keys()
    return Purpose(Role.ACTION, acts, nouns) if verbs else Purpose(Role.UNKNOWN, acts | nouns, nouns)


def acts_of(verbs: list[str], words: list[str]) -> set[str]:
    """The acts of some verbs, given the words around them, together with the verbs' own stems."""
    acts = {*verbs, *(VERBS[verb] for verb in verbs if verb in VERBS)}
    ways = {_PARTICLES[word] for word in words if word in _PARTICLES}
    if ways and not {"turn", "switch"}.isdisjoint(verbs):
        return (acts - {"update"}) | ways
    if "do" in acts:
        # After a general verb, an unknown noun is the act: `request_refill` does "refill".
        acts |= set(map(stem, words[1:])) - THINGS.keys() - VERBS.keys()
    if "send" in acts and not {"money", "funds"}.isdisjoint(words):
        acts.add("transfer")
    if acts & _LIGHT_ACTS:
        acts |= {ACT_NOUNS[noun] for noun in map(stem, words) if noun in ACT_NOUNS}
        if "comment" not in words and any(THINGS.get(word) == "pr" for word in words):
            acts.add("pr")
    return acts


def _verbs(words: list[str]) -> list[str]:
    """The stems of the words of a name that are its verbs."""
    known = [at for at, word in enumerate(words) if is_verb(word)]
    sure = [at for at, word in enumerate(words) if word in SURE_VERBS]
    singular = [at for at in known if not words[at].endswith("s")]
    plain = [at for at in singular if stem(words[at]) not in THINGS]
    joined = [at for at in known if words[at - 1] in _JOINS or words[at + 1 : at + 2] == ["and"]]
    return [stem(words[at]) for at in (sure or plain[:1] or singular[:1]) + joined]
