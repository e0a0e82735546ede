"""One agent's index, and the queries that it takes. They are built from terms, so no text is read as syntax."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tantivy import Document, FieldType, Index, Occur, Query, SchemaBuilder, TextAnalyzerBuilder, Tokenizer
from tantivy import Filter as TokenFilter

from memcurve_adapters.storage import pair_keys
from memcurve_contract.wire import Filter

_SCHEMA = (
    SchemaBuilder()
    .add_text_field("text", stored=True, tokenizer_name="en_stem", index_option="freq")
    .add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    .add_text_field("session", stored=True, tokenizer_name="raw", index_option="basic")
    .add_text_field("source", stored=True, tokenizer_name="raw", index_option="basic")
    .add_text_field("pairs", tokenizer_name="raw", index_option="basic")
    .add_float_field("time", stored=True, fast=True)
    .add_integer_field("place", stored=True, fast=True)
    .build()
)
_MOST_TERMS = 1000


class AgentIndex:
    """Its writer stays open from store to store, and merges segments in the background."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._index, self._writer = Index(_SCHEMA, str(folder)), None
        self._index.config_reader(reload_policy="manual")
        self._last = 0

    def search(self, wanted: Query, most: int, **order: Any) -> list[tuple[Any, Document]]:
        searcher = self._index.searcher()
        # It sets aside room for as many as are asked for. Without a count, it may skip blocks that cannot rank.
        found = searcher.search(wanted, max(min(most, searcher.num_docs), 1), count=False, **order)
        return [(score, searcher.doc(address)) for score, address in found.hits]

    def count(self, wanted: Query) -> int:
        return int(self._index.searcher().search(wanted, 1).count)

    def held(self, ids: Sequence[str]) -> list[str]:
        return [one["id"][0] for _, one in self.search(Query.term_set_query(_SCHEMA, "id", ids), len(ids))]

    def commit(self, added: Sequence[dict[str, Any]] = (), deleted: Sequence[str] = ()) -> None:
        if not self._last:
            self._last = max((at for at, _ in self.search(Query.all_query(), 1, order_by_field="place")), default=0)
        # A writer that fails is let go, and with it all that it had not committed.
        writer, self._writer = self._writer or self._index.writer(), None
        for fields in added:
            self._last += 1
            writer.add_document(Document.from_dict(fields | {"place": self._last}, _SCHEMA))
        for event_id in deleted:
            writer.delete_documents_by_term("id", event_id)
        writer.commit()
        self._writer = writer
        self._index.reload()

    def rest(self) -> None:
        """Waits for the merges, and frees the writer's threads and memory."""
        if writer := self._writer:
            self._writer = None
            writer.wait_merging_threads()
            self._index.reload()

    @staticmethod
    def from_place(first: int) -> Query:
        return Query.range_query(_SCHEMA, "place", FieldType.Integer, first)


def holding(text: str, occur: Occur) -> Query:
    """Any of its words, or with `Must` all of them. Every event holds all of no words."""
    # The steps of en_stem, which the bindings do not hand out.
    steps = TextAnalyzerBuilder(Tokenizer.simple()).filter(TokenFilter.remove_long(40)).filter(TokenFilter.lowercase())
    terms = list(dict.fromkeys(steps.filter(TokenFilter.stemmer("english")).build().analyze(text)))
    if occur == Occur.Should:
        del terms[_MOST_TERMS:]
    elif not terms:
        return Query.all_query()
    return Query.boolean_query([(occur, Query.term_query(_SCHEMA, "text", term, "freq")) for term in terms])


def within(limits: Filter | None, wanted: Query) -> Query:
    if limits is None:
        return wanted
    terms = [("session", limits.session), *(("pairs", key) for key in pair_keys(limits.metadata))]
    parts = [Query.term_query(_SCHEMA, field, term, "basic") for field, term in terms if term]
    if limits.after:
        parts.append(Query.range_query(_SCHEMA, "time", FieldType.Float, limits.after.timestamp()))
    if limits.before:
        earlier = Query.range_query(_SCHEMA, "time", FieldType.Float, None, limits.before.timestamp(), True, False)
        parts.append(earlier)
    return wanted.and_must_match(*(Query.const_score_query(part, 0) for part in parts))
