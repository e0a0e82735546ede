from memcurve_adapters.designs.postgres import PostgresScan
from memcurve_adapters.designs.postgres_vectors import PostgresVectors
from memcurve_adapters.memory import Query


class PgHnsw(PostgresVectors, PostgresScan):
    """Nearest neighbours alone. Similarity cannot count, so a count scans for its words."""

    def ranked(self, table: str, admitted: str, query: Query, values: dict[str, object]) -> str | None:
        return self.ranked_by_vector(table, admitted, query, values)
