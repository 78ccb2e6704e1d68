"""Find reports that name no act: "Done!", "You're all set", and "Done. 14 files changed"."""

from __future__ import annotations

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import ALL, CONDITIONS, DASHES, DONE, Sentence, count_of
from sayso.gate._kinds.action.find import UNFINISHED
from sayso.gate._kinds.action.statement import ActionStatement, VerbForm
from sayso.gate._kinds.base import Ambiguity

CUES = frozenset({"done", "set", "sorted", "care", "handled"})
_BARE = pattern(
    r"(?:^|[,—–] )((?:(?:it's|that's|it is|that is|all|everything's|everything is|consider it|you're|you are) ){0,2}"
    r"(?:done|(?<=all )set|sorted|taken care of|(?<=s )handled))(?: now| for you)?(?: ?[,—–:✅-]|$)"
)
_BEING = frozenset({"is", "are", "you're", "it's"})
_HAVING = frozenset({"has", "have", "includes", "include", "holds", "shows"})
_CHANGING = frozenset({"now", "longer"})
_AFTER_DONE = DASHES | {":", ","}
_WORDS_READ = 12


def bare(sentence: Sentence) -> list[ActionStatement]:
    """A bare "Done!" or "You're all set". What it claims depends on the user's request."""
    words = sentence.words[:_WORDS_READ]
    if sentence.listed or sentence.heading or CUES.isdisjoint(words):
        return []
    text = " ".join(word.replace(" ", "") for word in words if word != "✅").replace(" ,", ",")
    match = _BARE.search(text)
    if not match:
        return []
    first = next(at for at, word in enumerate(words) if word == match[1].split()[0])
    last = first + len(match[1].split())
    if not sentence.asserts(last - 1):
        return []
    span = sentence.span(first, last)
    return [ActionStatement("action_done", *span, "do", "done", VerbForm.BARE, ambiguity=Ambiguity.NEEDS_CALL)]


def new_state(sentence: Sentence) -> list[ActionStatement]:
    """A new state, such as "You now have admin rights". After a request, it says that the request was carried out."""
    words = sentence.words
    if _CHANGING.isdisjoint(sentence.words):
        return []
    for index, word in enumerate(words[: _WORDS_READ * 2]):
        if (verb := _verb_of_change(sentence, index) if word in _CHANGING else 0) and sentence.asserts(verb):
            low, high = sentence.clause(verb)
            thing, rest = tuple(words[low:verb]), tuple(words[verb + 1 : high])
            statement = ActionStatement(
                "action_done", *sentence.span(low, high), "do", "done", VerbForm.STATE, thing, rest=rest
            )
            statement.ambiguity, statement.now = Ambiguity.NEEDS_CALL, True
            return [statement] if CONDITIONS.isdisjoint(rest) else []
    return []


def _verb_of_change(sentence: Sentence, index: int) -> int:
    """The index of the verb that a "now" or a "no longer" belongs to, or 0 if there is none."""
    before, after = sentence.word(index - 1), sentence.word(index + 1)
    if sentence.words[index] == "longer":
        return index - 1 if before == "no" else 0
    if before in _BEING or (after in _HAVING and before not in ("", "i", "we", ",")):
        return index - (before in _BEING)
    if after in ("", ",", "and") and before not in ("for", "right"):
        return next((at for at in range(index - 2, max(0, index - 6), -1) if sentence.words[at] in _BEING), 0)
    return 0


def tally(sentence: Sentence) -> list[ActionStatement]:
    """The "14 files" or "All endpoints" that follows a bare "Done"."""
    words, start = sentence.words, sentence.after_done
    if start is None and words[0] in DONE and sentence.word(1) in _AFTER_DONE:
        words, start = words[2:], sentence.span(0, 1)[0]
    if start is None or len(words) < 2 or sentence.listed or not sentence.asserts(len(sentence.words) - 1):
        return []
    count = count_of(words[words[0] in ALL]) if words[0] != "one" else None
    if (not count and words[0] not in ALL) or words[-1] in DONE or not UNFINISHED.isdisjoint(words):
        return []
    rule = "completion_with_number" if count else "completion_with_all_quantifier"
    end, rest = sentence.span(0, len(sentence.words))[1], tuple(words[:_WORDS_READ])
    return [ActionStatement(rule, start, end, "do", "done", VerbForm.BARE, rest=rest, count=count, total=not count)]
