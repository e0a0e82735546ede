"""Full-text search with a tsvector column and GIN."""

from memcurve_adapters.designs.postgres import PostgresEvents
from memcurve_adapters.designs.postgres_values import escape
from memcurve_adapters.memory import Query

# One index for the agent and the words, or each search would read the matches of all agents.
_SCHEMA = """
CREATE EXTENSION btree_gin;
ALTER TABLE events ADD words tsvector GENERATED ALWAYS AS (to_tsvector('{language}', text)) STORED;
CREATE INDEX events_by_words ON events USING gin (agent, words);
CREATE FUNCTION any_word_of(text) RETURNS tsquery IMMUTABLE PARALLEL SAFE LANGUAGE sql RETURN (
    SELECT string_agg(array_to_tsvector(ARRAY[lexeme])::text, ' | ')::tsquery
    FROM unnest(to_tsvector('{language}', $1))
);
"""
_RANKED = """
SELECT position, id, text, {rank}(words, any_word_of(%(query)s)) AS score FROM {table}
WHERE {admitted} AND words @@ any_word_of(%(query)s) ORDER BY score DESC, position LIMIT %(k)s
"""
# A tsquery is walked by recursion, so a very long one would exhaust the server's stack.
_LONGEST_QUERY = 10_000


class PostgresText(PostgresEvents):
    """Stems and stop words are those of the `language` setting."""

    def schema(self) -> str:
        return super().schema() + _SCHEMA.format(language=self.setup.settings["language"])

    def derived_columns(self) -> dict[str, str]:
        return super().derived_columns() | {"words": "words"}

    def holding(self, text: str, values: dict[str, object]) -> str:
        values["query"] = escape(text)
        every_word = f"plainto_tsquery('{self.setup.settings['language']}', %(query)s)"
        return f"(numnode({every_word}) = 0 OR words @@ {every_word})"

    def ranked_by_words(self, table: str, admitted: str, query: Query, values: dict[str, object]) -> str:
        values["query"] = escape(query.text[:_LONGEST_QUERY])
        return _RANKED.format(rank=self.setup.settings["rank"], table=table, admitted=admitted)
