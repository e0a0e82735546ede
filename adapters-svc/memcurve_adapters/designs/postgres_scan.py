"""Matching words in PostgreSQL with no index of them."""

from memcurve_adapters.designs.postgres import PostgresEvents
from memcurve_adapters.designs.words import words_of


class PostgresScan(PostgresEvents):
    """A word matches wherever it lies in the text, in either case."""

    def holding(self, text: str, values: dict[str, object]) -> str:
        # No word holds any of LIKE's own characters.
        values["patterns"] = [f"%{word}%" for word in dict.fromkeys(words_of(text))]
        return "text ILIKE ALL (%(patterns)s)"
