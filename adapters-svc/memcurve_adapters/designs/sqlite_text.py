"""Full-text search with FTS5."""

import sqlite3
from collections import Counter
from collections.abc import Sequence

from memcurve_adapters.designs.sqlite import EVENTS_SCHEMA, Clause, SqliteEvents, admitted_by
from memcurve_adapters.designs.words import words_of
from memcurve_adapters.memory import Query

_SEARCH_SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5 (
    text, content = events, content_rowid = position, tokenize = 'porter unicode61'
);
"""
# bm25() costs query words times matches, which for two long and repetitive texts exhausts memory.
_MOST_WORDS = 1000
_MOST_REPEATS = 16


class SqliteText(SqliteEvents):
    """FTS5 keeps BM25's statistics by table, so with a database for each agent they are the agent's own."""

    schema = EVENTS_SCHEMA + _SEARCH_SCHEMA

    def index(self, database: sqlite3.Connection, after: int) -> None:
        database.execute(
            "INSERT INTO search (rowid, text) SELECT position, text FROM events WHERE position > ?", [after]
        )

    def unindex(self, database: sqlite3.Connection, position: int) -> None:
        database.execute(
            "INSERT INTO search (search, rowid, text) SELECT 'delete', position, text FROM events WHERE position = ?",
            [position],
        )

    def search(self, database: sqlite3.Connection, query: Query) -> list[tuple[int, float]]:
        if not (expression := _any_word_of(query.text)):
            return []
        condition, values = admitted_by(query.filter)
        statement = f"SELECT search.rowid, -bm25(search) AS score {_matches(condition)} ORDER BY score DESC, 1 LIMIT ?"
        return database.execute(statement, [expression, *values, query.k]).fetchall()

    def count_holding(self, database: sqlite3.Connection, words: Sequence[str], admitted: Clause) -> int:
        (condition, values), expression = admitted, " ".join(f'"{word}"' for word in words)
        return int(database.execute(f"SELECT count(*) {_matches(condition)}", [expression, *values]).fetchone()[0])


def _matches(condition: str) -> str:
    if condition == "TRUE":
        return "FROM search WHERE search MATCH ?"
    # CROSS keeps the search outermost. Otherwise it might be run again for each admitted event.
    return f"FROM search CROSS JOIN events ON position = search.rowid WHERE search MATCH ? AND {condition}"


def _any_word_of(text: str) -> str:
    """An FTS5 query. Words are quoted so that none is read as an operator."""
    seen: Counter[str] = Counter()
    words = []
    for word in words_of(text):
        seen[word] += 1
        if seen[word] <= _MOST_REPEATS:
            words.append(f'"{word}"')
    return " OR ".join(words[:_MOST_WORDS])
