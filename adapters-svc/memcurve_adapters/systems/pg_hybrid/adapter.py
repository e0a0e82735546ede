from memcurve_adapters.designs.postgres import PostgresText
from memcurve_adapters.designs.postgres_vectors import PostgresVectors
from memcurve_adapters.memory import Query

_SHARES = """
SELECT position, id, text, 1 / (%(rrf_k)s + row_number() OVER (ORDER BY score DESC, position))::float8 AS share
FROM ({ranked}) AS candidates
"""
_FUSED = """
SELECT position, id, text, sum(share) AS score FROM ({by_words} UNION ALL {by_vector}) AS shares
GROUP BY position, id, text ORDER BY score DESC, position LIMIT %(hits)s
"""


class PgHybrid(PostgresVectors, PostgresText):
    """GIN's best and HNSW's nearest, fused by reciprocal rank in one statement."""

    def ranked(self, table: str, admitted: str, query: Query, values: dict[str, object]) -> str | None:
        if not (by_vector := self.ranked_by_vector(table, admitted, query, values)):
            return None
        by_words, settings = self.ranked_by_words(table, admitted, query, values), self.setup.settings
        values |= {"k": max(query.k, settings["candidates"]), "hits": query.k, "rrf_k": settings["rrf_k"]}
        return _FUSED.format(by_words=_SHARES.format(ranked=by_words), by_vector=_SHARES.format(ranked=by_vector))
