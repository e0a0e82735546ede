from memcurve_adapters.designs.postgres import PostgresScan
from memcurve_adapters.designs.words import words_to_scan_for
from memcurve_adapters.memory import Query

# The OFFSET keeps PostgreSQL from lowering the text again for each word.
_RANKED = """
SELECT * FROM (
    SELECT position, id, text, {held} AS score
    FROM (SELECT position, id, text, lower(text) AS folded FROM {table} WHERE {admitted} OFFSET 0) AS admitted
    ORDER BY score DESC, position LIMIT %(k)s
) AS best WHERE score > 0 ORDER BY score DESC, position
"""


class PgBtree(PostgresScan):
    """B-trees narrow the events to those that the filter admits, and each of those is searched for each word."""

    def ranked(self, table: str, admitted: str, query: Query, values: dict[str, object]) -> str | None:
        if not (words := {f"word{number}": word for number, word in enumerate(words_to_scan_for(query.text))}):
            return None
        values |= words
        held = " + ".join(f"(strpos(folded, lower(%({name})s)) > 0)::int" for name in words)
        return _RANKED.format(held=held, table=table, admitted=admitted)
