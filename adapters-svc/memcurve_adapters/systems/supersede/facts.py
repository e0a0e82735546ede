"""Versions of facts. Claims about one thing share a `fact` number, and those of its latest value are current."""

import sqlite3
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from memcurve_adapters.systems.supersede.claims import Claim
from memcurve_adapters.systems.supersede.english import FOLLOWS
from memcurve_contract.auditing import Version

SCHEMA = """
CREATE TABLE IF NOT EXISTS claims (
    number INTEGER PRIMARY KEY AUTOINCREMENT, fact INTEGER, position INTEGER, start INTEGER, stop INTEGER,
    topic TEXT, head TEXT, relation TEXT, preposition TEXT, value TEXT, shape TEXT,
    time REAL, trust INTEGER, current INTEGER
);
CREATE INDEX IF NOT EXISTS claims_by_position ON claims (position);
CREATE INDEX IF NOT EXISTS claims_by_fact ON claims (fact, current);
CREATE INDEX IF NOT EXISTS claims_by_topic ON claims (topic) WHERE current;
CREATE INDEX IF NOT EXISTS claims_by_head ON claims (head) WHERE current;
CREATE INDEX IF NOT EXISTS claims_by_value ON claims (value) WHERE current;
"""
_RECENT = 50
"""How many claims a new one is compared with, which keeps a write's cost apart from the history's size."""


class Held(NamedTuple):
    """A current claim."""

    fact: int
    topic: str
    relation: str
    preposition: str
    value: str
    shape: str
    time: float
    trust: int


def same_fact(database: sqlite3.Connection, claim: Claim) -> list[Held]:
    """The current claims that this one restates or replaces. Where it could mean several facts, it means none."""
    if claim.old_value and (
        named := [
            held for held in _current(database, "value", claim.old_value) if claim.topic & set(held.topic.split())
        ]
    ):
        exact = [held for held in named if held.topic == _key(claim)]
        if found := exact or _if_one_fact(named):
            return found
    if not claim.value:
        return []
    alike = _current(database, "topic", _key(claim))
    related = [held for held in alike if _may_follow(claim, held)]
    if restated := [held for held in related if held.value == claim.value]:
        return restated
    shaped = [held for held in related if held.shape == claim.shape]
    if claim.announces_change:
        if not alike:
            # "The port is now 81" may leave out words of "the ledger's port".
            wider = (held for held in _current(database, "head", claim.head) if claim.topic < set(held.topic.split()))
            shaped = [held for held in wider if _may_follow(claim, held) and held.shape == claim.shape]
        own = [held for held in related if held.relation == claim.relation and claim.exclusive]
        return _if_one_fact(shaped or own)
    if claim.exclusive:
        return _if_one_fact([held for held in shaped if _is_rival(claim, held)])
    return []


def add(database: sqlite3.Connection, claim: Claim, position: int, time: float, trust: int, of: Sequence[Held]) -> None:
    """Makes it the latest version of these claims' fact, or an earlier one if it is dated before them."""
    differing = [held for held in of if held.value != claim.value]
    is_late_news = any(held.time > time and held.trust >= trust for held in differing)
    fact = of[0].fact if of else None
    if differing and not is_late_news:
        for old in {held.fact for held in differing}:
            database.execute(
                "UPDATE claims SET current = FALSE, fact = ? WHERE fact = ? AND current = TRUE", [fact, old]
            )
    # A shortened topic stands for the whole one.
    topic = of[0].topic if of and claim.topic < set(of[0].topic.split()) else _key(claim)
    said = (topic, claim.head, claim.relation, claim.preposition, claim.value, claim.shape)
    number = database.execute(
        "INSERT INTO claims VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [fact, position, claim.start, claim.stop, *said, time, trust, not is_late_news],
    ).lastrowid
    if fact is None:
        database.execute("UPDATE claims SET fact = number WHERE number = ?", [number])


def superseded_spans(database: sqlite3.Connection, position: int) -> list[tuple[int, int]]:
    statement = "SELECT start, stop FROM claims WHERE position = ? AND NOT current ORDER BY start"
    return database.execute(statement, [position]).fetchall()


def successors(database: sqlite3.Connection, position: int) -> list[int]:
    """For each fact of which this event holds an old version, the latest event that holds the current one."""
    statement = """
        SELECT max(new.position) FROM claims old JOIN claims new ON new.fact = old.fact AND new.current = TRUE
        WHERE old.position = ? AND NOT old.current GROUP BY old.fact
    """
    return [found for (found,) in database.execute(statement, [position])]


def stating_the_same(database: sqlite3.Connection, position: int) -> list[tuple[int, str, str]]:
    """The position, value and shape of every version of this event's facts."""
    statement = "SELECT position, value, shape FROM claims WHERE fact IN (SELECT fact FROM claims WHERE position = ?)"
    return database.execute(statement, [position]).fetchall()


def versions(database: sqlite3.Connection, position: int) -> list[Version]:
    """Of the first fact that the event states."""
    rows = database.execute(
        """
        SELECT value, current, id, text, start, stop FROM claims JOIN events USING (position)
        WHERE fact = (SELECT fact FROM claims WHERE position = ? ORDER BY start) ORDER BY current, claims.time, number
        """,
        [position],
    )
    found = []
    for (_, current), group in groupby(rows, lambda row: row[:2]):
        stated = [(event_id, text[start:stop]) for _, _, event_id, text, start, stop in group]
        found.append(Version(text=stated[0][1], event_ids=list(dict(stated)), current=current))
    return found


def _key(claim: Claim) -> str:
    return " ".join(sorted(claim.topic))


def _current(database: sqlite3.Connection, column: str, value: str) -> list[Held]:
    statement = (
        f"SELECT {', '.join(Held._fields)} FROM claims WHERE current AND {column} = ? ORDER BY number DESC LIMIT ?"
    )
    return list(map(Held._make, database.execute(statement, [value, _RECENT])))


def _may_follow(claim: Claim, held: Held) -> bool:
    return held.relation == claim.relation or held.relation in FOLLOWS.get(claim.relation, ())


def _is_rival(claim: Claim, held: Held) -> bool:
    """ "Works at" and "works with" are two relations, while "moved to" has left its own preposition behind."""
    if held.preposition == "to":
        return True
    return (held.relation, held.preposition) == (claim.relation, claim.preposition)


def _if_one_fact(claims: list[Held]) -> list[Held]:
    return claims if len({held.fact for held in claims}) == 1 else []
