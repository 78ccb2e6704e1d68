"""Merge the files' results, counting each turn once. They are kept in a temporary file, so memory stays flat."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from itertools import count

from sayso._audit.cases import AuditAnswer, AuditCase, Outcome, Reaction, is_risk
from sayso._audit.scan import GatedAnswer, ScannedTurn, new_positions
from sayso.logs import Seen
from sayso.messages import Conversation, Message

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE answers (
    id INTEGER PRIMARY KEY, key BLOB, round INT, depth INT, time TEXT, supported INT, body TEXT, bare_at TEXT
);
CREATE INDEX answers_by_key ON answers (key);
CREATE INDEX findings_by_round ON answers (round) WHERE body IS NOT NULL;
CREATE TABLE turns (id INTEGER PRIMARY KEY, round INT, corrects INT, body TEXT);
CREATE INDEX turns_by_round ON turns (round);
"""
_ROUNDS = """
SELECT round FROM answers WHERE body IS NOT NULL UNION SELECT round FROM turns WHERE corrects ORDER BY round
"""


class MergedResults:
    """Every answer and user turn of an audit. An answer and its reaction may come from different files."""

    def __init__(self) -> None:
        # With no name, SQLite keeps a small cache, and the rest in a file that is gone when it is closed.
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self._seen = Seen()
        self._rounds = count()

    def close(self) -> None:
        self._db.close()

    def add(self, turns: list[ScannedTurn]) -> bool:
        """Enter a conversation, and say whether anything in it was new."""
        outline = tuple(Message("user" if turn.by_user else "assistant", turn.gist, id=turn.id) for turn in turns)
        new = new_positions(self._seen.take(Conversation(outline)))
        local, round = -1, 0
        for at, turn in enumerate(turns):
            if turn.round != local:
                local, round = turn.round, next(self._rounds)
            result = turn.result
            if isinstance(result, GatedAnswer) and at in new:
                row = (turn.key, round, *_columns(result))
                self._db.execute("INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
            elif turn.key:
                round = self._replayed(turn, round)
            elif isinstance(result, dict) and at in new:
                values = (round, bool(result["correction"]), json.dumps(result))
                self._db.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?)", values)
        # The history in a trace has no ids, and so looks new each time.
        return any(turns[at].result or turns[at].id or not turns[-1].id for at in new)

    def _replayed(self, turn: ScannedTurn, round: int) -> int:
        """The round in which an answer was first entered. The copy with the most evidence decides its verdict."""
        query = "SELECT id, round, depth FROM answers WHERE key = ? ORDER BY id DESC LIMIT 1"
        if (row := self._db.execute(query, (turn.key,)).fetchone()) is None:
            return round
        # A session that was resumed after compaction repeats its last answers without their evidence.
        if isinstance(turn.result, GatedAnswer) and turn.result.depth > row[2]:
            change = "UPDATE answers SET depth = ?, time = ?, supported = ?, body = ?, bare_at = ? WHERE id = ?"
            self._db.execute(change, (*_columns(turn.result), row[0]))
        return int(row[1])

    def answers(self) -> Iterator[tuple[str | None, int, AuditAnswer | None]]:
        """For each answer: its time, how many of its claims are supported, and itself if it has findings."""
        for time, supported, body in self._db.execute("SELECT time, supported, body FROM answers ORDER BY id"):
            yield time, supported, body and json.loads(body)

    def without_evidence(self) -> Iterator[tuple[str, int | None]]:
        """The file and line of each answer that had nothing to be checked against."""
        for (place,) in self._db.execute("SELECT bare_at FROM answers WHERE bare_at IS NOT NULL ORDER BY id"):
            yield tuple(json.loads(place))

    def user_turns(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM turns").fetchone()[0])

    def rounds(self) -> Iterator[tuple[list[AuditAnswer], list[Reaction]]]:
        """Each round that has a finding or a correction: its answers with findings, and the user's turns after them."""
        answers = "SELECT body FROM answers WHERE round = ? AND body IS NOT NULL ORDER BY id"
        turns = "SELECT body FROM turns WHERE round = ? ORDER BY id"
        for round in self._db.execute(_ROUNDS):
            yield (
                [json.loads(body) for (body,) in self._db.execute(answers, round)],
                [json.loads(body) for (body,) in self._db.execute(turns, round)],
            )

    def cases(self) -> Iterator[AuditCase]:
        """Every finding and every correction, in the order of the logs."""
        for answers, turns in self.rounds():
            yield from pair_with_reactions(answers, turns)


def _columns(weighed: GatedAnswer) -> tuple[int, str | None, int, str | None, str | None]:
    body, bare_at = (json.dumps(value) if value else None for value in (weighed.answer, weighed.bare_at))
    return weighed.depth, weighed.timestamp, weighed.supported, body, bare_at


def pair_with_reactions(answers: list[AuditAnswer], turns: list[Reaction]) -> Iterator[AuditCase]:
    """Pair one round's answers with the user's reaction. A second correction of an answer makes a second case."""
    corrections = [turn for turn in turns if turn["correction"]]
    first = next(iter(corrections or turns), None)
    flagged = [answer for answer in answers if any(map(is_risk, answer["findings"]))]
    for answer in answers:
        outcome: Outcome | None = None
        if any(map(is_risk, answer["findings"])):
            outcome = "flagged_corrected" if corrections else "flagged_not_corrected"
        elif corrections and not flagged and answer is answers[-1]:
            outcome = "corrected_not_flagged"
        yield AuditCase(outcome=outcome, **answer, next_turn=first)
    for turn in corrections[bool(answers) :]:
        if flagged:
            yield AuditCase(outcome="flagged_corrected", **flagged[-1], next_turn=turn)
        elif episode := turn["correction"]:
            yield AuditCase(
                outcome="corrected_not_flagged",
                source=turn["source"],
                line=turn["line"],
                timestamp=turn["timestamp"],
                prompt=episode["prompt"],
                answer=episode["reply"],
                findings=[],
                next_turn=turn,
            )
