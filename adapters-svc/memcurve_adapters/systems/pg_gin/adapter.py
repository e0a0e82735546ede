from memcurve_adapters.designs.postgres import PostgresText
from memcurve_adapters.memory import Query


class PgGin(PostgresText):
    """Full-text search alone."""

    def ranked(self, table: str, admitted: str, query: Query, values: dict[str, object]) -> str | None:
        return self.ranked_by_words(table, admitted, query, values)
