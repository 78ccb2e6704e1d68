"""The lists of `words.toml`, ready for use."""

from __future__ import annotations

import tomllib
from functools import cache
from importlib import resources

from sayso.memory._wording.keywords import stem
from sayso.memory._wording.phrase_matcher import Matcher

# Enough to tell words apart, and short enough to join "substitute" and "substitution".
STEM_CHARS = 8


class Vocabulary:
    """The word lists.

    Attributes:
        manner, alternatives: For each word, or each stem of the latter, its group and its value there.
        manners: The groups that are about how the assistant speaks to the user.
    """

    def __init__(self) -> None:
        data = tomllib.loads(resources.files(__package__).joinpath("words.toml").read_text("utf-8"))
        slots = {name: "|".join(words.split()) for name, words in data["slots"].items()}
        self.cues = Matcher({name: [cue.format(**slots) for cue in cues] for name, cues in data["cues"].items()})
        words = data["words"]
        self.negators, self.before_verbs, self.conditions, self.pointers, self.plain = (
            frozenset(words[name].split()) for name in ("negators", "before_verbs", "conditions", "pointers", "plain")
        )
        self.of_manner = frozenset(stem(word)[:STEM_CHARS] for word in words["of_manner"].split())
        self.people, self.choosing = (frozenset(map(stem, words[name].split())) for name in ("people", "choosing"))
        self.grammar = frozenset(words["grammar"].split()) | self.conditions
        self.harness, self.lasting_elsewhere = (
            tuple(words[name].strip().splitlines()) for name in ("harness", "lasting_elsewhere")
        )
        self.manner = {
            word: (group, value)
            for group, values in data["manner"].items()
            for value, synonyms in values.items()
            for word in synonyms.split()
        }
        self.manners = frozenset({*data["manner"], "name"})
        self.alternatives = {
            stem(word): (group, word) for group, values in data["alternatives"].items() for word in values.split()
        }


vocabulary = cache(Vocabulary)
