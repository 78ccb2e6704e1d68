"""How a newer statement bears on an older one."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from sayso.memory._records import Correction
from sayso.memory._wording.stance import Phrase, Stance, stance_of
from sayso.memory._wording.vocabulary import vocabulary

# Likeness is on MiniLM's scale of cosines.
_SAME_FIELD, _SAME_THING, _SAME_TOPIC, _SAME_RULE = 0.28, 0.36, 0.45, 0.6


class Relation(Enum):
    """How a newer statement bears on an older one. Except for `MAY_CONFLICT`, one of the two is superseded."""

    REWORDS = auto()
    # The newer one says the same for fewer cases, so it is the one that is superseded.
    NARROWS = auto()
    REVERSES = auto()
    # The newer one announces a change. It supersedes only the older statement that is most like it.
    REPLACES = auto()
    MAY_CONFLICT = auto()


class _Pair(NamedTuple):
    old: Stance
    new: Stance
    likeness: float
    standing: bool

    @property
    def on_one_topic(self) -> bool:
        """Each shared word lowers the similarity needed. Announcing a change counts as one shared word."""
        shared = len(self.old.stems & self.new.stems)
        return (
            self.likeness
            >= (_SAME_RULE, _SAME_THING, _SAME_FIELD)[min(shared + (shared and "change" in self.new.cues), 2)]
        )

    @property
    def conditions_differ(self) -> bool:
        """Whether the newer one is for a case that the older one does not name."""
        own = self.new.conditions - self.old.stems
        differ = own == self.new.conditions or bool(self.old.conditions)
        return bool(own) and differ and "change" not in self.new.cues

    @property
    def says_more(self) -> bool:
        """Whether the newer one, with no word of a change, brings in things that may make it another case."""
        own = self.new.stems - self.old.stems - vocabulary().alternatives.keys() - vocabulary().choosing
        return not self.standing and len(own) > 1 and self.new.cues.isdisjoint(("change", "maybe_change"))


def relation_of(old: Correction, new: Correction, likeness: float) -> Relation | None:
    """None if both can stand. `likeness` is the cosine of their vectors."""
    pair = _Pair(stance_of(old.text), stance_of(new.text), likeness, old.kind == new.kind == "standing")
    people = vocabulary().people
    if pair.old.stems & people != pair.new.stems & people and "change" not in pair.new.cues:
        return None
    if found := _by_negation(pair) or _by_choice(pair):
        is_passing = bool(new.expires) or pair.conditions_differ
        return Relation.MAY_CONFLICT if is_passing else found
    if new.expires:
        return Relation.MAY_CONFLICT if pair.on_one_topic else None
    if _says_the_same(pair) and old.lesson == new.lesson:
        return Relation.NARROWS if pair.new.place - pair.old.stems else Relation.REWORDS
    return _by_announcement(pair)


def echoes(text: str, other: str) -> bool:
    """Whether a text takes the same side as another on one of its things, and adds little."""
    one, two = stance_of(text), stance_of(other)
    shared = any(one.side(wanted=side) & two.side(wanted=side) for side in (True, False))
    return shared and set(one.numbers) <= set(two.numbers) and not _turned(one, two) and not _turned(two, one)


def _turned(refusing: Stance, wanting: Stance) -> list[Phrase]:
    """What one refuses and the other wants. In "direct flights" and "night flights", flights are only the topic."""
    wanted = wanting.side(wanted=True) - refusing.side(wanted=True) - wanting.side(wanted=False)
    return [
        phrase
        for phrase in refusing.phrases
        if not phrase.wanted
        and phrase.stems[0] in wanted
        and 2 * len(wanting.stems.intersection(phrase.stems)) >= len(phrase.stems)
    ]


def _by_negation(pair: _Pair) -> Relation | None:
    old, new = pair.old, pair.new
    allowed, refused = _turned(old, new), _turned(new, old)
    if not (allowed or refused) or not (pair.standing or pair.likeness >= _SAME_FIELD):
        return None
    touched = allowed or [
        one for one in old.phrases if one.wanted and any(gone.stems[0] in one.stems for gone in refused)
    ]
    # "Dairy is fine now" must not take "no nuts or dairy" away.
    rest = [one for one in old.phrases if one.listed and one.wanted is touched[0].wanted and one not in touched]
    is_partial = touched[0].listed and any(new.stems.isdisjoint(one.stems) for one in rest)
    # "Share my number with my doctor" does not lift "never share my number with couriers".
    is_beside = any(not new.stems.issuperset(one.stems) for one in allowed) and bool(new.stems - old.stems)
    is_unsure = (pair.says_more and not _turns_both_ways(pair)) or (is_beside and "change" not in new.cues)
    return Relation.MAY_CONFLICT if is_partial or is_unsure or _is_elsewhere(pair) else Relation.REVERSES


def _turns_both_ways(pair: _Pair) -> bool:
    return bool(_turned(pair.old, pair.new) and _turned(pair.new, pair.old))


def _is_elsewhere(pair: _Pair) -> bool:
    """Whether the newer one names a kind of thing, as in "in Python files", where the older one names another."""
    old, new = pair.old, pair.new
    own = new.stems - old.stems - vocabulary().alternatives.keys()
    return bool(own and old.place and old.place <= new.stems and new.cues.isdisjoint(("change", "maybe_change")))


def _by_choice(pair: _Pair) -> Relation | None:
    """Each wants another of several values that exclude each other."""
    old, new = pair.old, pair.new
    manners = vocabulary().manners
    for group in old.choices.keys() & new.choices.keys():
        before, after = ({value for value, wanted in one.choices[group] if wanted} for one in (old, new))
        if not (before and after and before.isdisjoint(after)) or "adding" in new.cues:
            continue
        if pair.standing and group in manners:
            others = [
                name
                for name in (manners & old.choices.keys()) - new.choices.keys()
                if any(side for _, side in old.choices[name])
            ]
            return Relation.MAY_CONFLICT if others else Relation.REVERSES
        if pair.on_one_topic:
            return Relation.REVERSES if _has_one_subject(pair) else Relation.MAY_CONFLICT
    if old.target and new.target and old.target[0] == new.target[0] and old.target[1] not in new.stems:
        is_liking = "habit" in new.cues or "adding" in new.cues
        return Relation.MAY_CONFLICT if is_liking else Relation.REVERSES
    units = old.amounts.keys() & new.amounts.keys()
    if any(old.amounts[unit] != new.amounts[unit] for unit in units) and pair.on_one_topic:
        return Relation.REVERSES if _has_one_subject(pair) and "adding" not in new.cues else Relation.MAY_CONFLICT
    return None


def _has_one_subject(pair: _Pair) -> bool:
    """Whether they share a subject once values are left out. False for "standup at 9" and "retro at 4"."""
    values = vocabulary().alternatives
    old, new = ({one for one in stance.stems if one not in values and not one[:1].isdigit()} for stance in pair[:2])
    return old <= new or new <= old or len(old & new) > 1 or not {"change", "maybe_change"}.isdisjoint(pair.new.cues)


def _says_the_same(pair: _Pair) -> bool:
    """Whether they want the same and refuse the same."""
    old, new = pair.old, pair.new
    if not old.phrases or old.numbers != new.numbers or not new.conditions <= old.stems:
        return False
    # One of them may add where it applies, unless that is its very point, as in "meetings on Mondays".
    place = frozenset() if old.place and new.place else old.place | new.place
    is_the_point = not place.isdisjoint(vocabulary().alternatives) or old.choices != new.choices
    aside = vocabulary().choosing | (frozenset() if is_the_point else place)
    sides = [[one.side(wanted=side) - aside for side in (True, False)] for one in (old, new)]
    same_sides = sides[0] == sides[1] and (not place or len(sides[0][0]) > 1 or bool(sides[0][1]))
    return same_sides and (pair.standing or pair.likeness >= _SAME_TOPIC)


def _by_announcement(pair: _Pair) -> Relation | None:
    old, new = pair.old, pair.new
    if ("adding" in new.cues and "change" not in new.cues) or "consent" in old.cues - new.cues:
        return None
    # A new refusal does not replace an older one. Only its negation does.
    if not (old.phrases and old.phrases[0].wanted and new.side(wanted=True)):
        return Relation.MAY_CONFLICT if "change" in new.cues and pair.on_one_topic else None
    if "change" in new.cues and (pair.on_one_topic or pair.likeness >= _SAME_TOPIC):
        return Relation.REPLACES
    if "maybe_change" in new.cues and pair.on_one_topic and not pair.conditions_differ:
        return (
            Relation.REPLACES
            if pair.likeness >= _SAME_RULE or len(old.stems & new.stems) > 1
            else Relation.MAY_CONFLICT
        )
    return Relation.MAY_CONFLICT if pair.likeness >= _SAME_RULE and len(old.stems & new.stems) > 1 else None
