"""Find the fields of data that a sentence speaks of, and gets wrong."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sayso._verifier.corpus import Corpus, Field
from sayso._verifier.word_keys import LISTS, NEUTRAL, WORD, is_negation, key_of, with_compounds, words_of_name
from sayso.gate._evidence.steps import Step, Text

_CLAUSE_END = re.compile(
    rf"(?i);|\b(?:{'|'.join(sorted(LISTS['contrasts']))})\b|\band (?=(?:it|they|there|does|do|is|has)\b)|, and (?=the )"
)
# A word that more fields than this share does not identify any of them.
_MAX_FIELDS = 8


class Mismatch(NamedTuple):
    """A field that a sentence gets wrong: it is empty but mentioned, false but affirmed, or true but denied.

    Attributes:
        plain: The words clearly mean this field.
    """

    field: Field
    text: Text | Step
    plain: bool


def mismatches(prose: str, corpus: Corpus) -> Iterator[Mismatch]:
    if not corpus.fields:
        return
    for clause in _CLAUSE_END.split(prose):
        words = WORD.findall(clause)
        keys = with_compounds(words)
        denial = next((at for at, word in enumerate(words) if is_negation(word)), None)
        denied = () if denial is None else with_compounds(words[denial:])
        for key in dict.fromkeys(keys):
            found = corpus.fields.get(key)
            if not found or key in NEUTRAL or len(found) > _MAX_FIELDS or len({state for _, state in found}) > 1:
                continue
            field, text = next(iter(found.values()))
            if (
                field.state == "unknown"
                or (field.state == "off" and denial is None)
                or (field.state == "on" and key in denied)
            ):
                yield Mismatch(field, text, _is_named(field, key, keys, corpus))


def _is_named(field: Field, key: str, clause_keys: list[str], corpus: Corpus) -> bool:
    """Whether a clause clearly means a field: it has the name's last distinctive word, which has no other use."""
    own = [word for word in map(key_of, words_of_name(field.name)) if len(corpus.fields.get(word, ())) == 1]
    if key in own and own[-1] not in clause_keys:
        return False
    return field.state == "on" or key not in corpus.places or (len(own) > 1 and set(clause_keys).issuperset(own))
