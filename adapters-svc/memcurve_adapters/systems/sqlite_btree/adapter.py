import sqlite3
from collections.abc import Sequence

from memcurve_adapters.designs.sqlite import Clause, SqliteEvents, admitted_by
from memcurve_adapters.designs.words import words_to_scan_for
from memcurve_adapters.memory import Query

# instr() and not LIKE, which stops at a NUL. The OFFSET keeps SQLite from lowering the text again for each word.
_FOLDED = "(SELECT position, lower(text) AS folded FROM events WHERE {condition} LIMIT -1 OFFSET 0)"
_HOLDS = "(instr(folded, lower(?)) > 0)"


class SqliteBtree(SqliteEvents):
    """B-trees narrow the events to those that the filter admits, and each of those is searched for each word."""

    def search(self, database: sqlite3.Connection, query: Query) -> list[tuple[int, float]]:
        if not (words := words_to_scan_for(query.text)):
            return []
        condition, values = admitted_by(query.filter)
        held, rows = " + ".join([_HOLDS] * len(words)), _FOLDED.format(condition=condition)
        statement = f"SELECT position, {held} AS held FROM {rows} ORDER BY held DESC, position LIMIT ?"
        # Not in a WHERE, which would search each text twice.
        return [(position, held) for position, held in database.execute(statement, [*words, *values, query.k]) if held]

    def count_holding(self, database: sqlite3.Connection, words: Sequence[str], admitted: Clause) -> int:
        (condition, values), every_word = admitted, " AND ".join([_HOLDS] * len(words))
        statement = f"SELECT count(*) FROM {_FOLDED.format(condition=condition)} WHERE {every_word}"
        return int(database.execute(statement, [*values, *words]).fetchone()[0])
