"""LanceDB's embedded database, with a table for each agent."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import lancedb
import pyarrow as pa
from lancedb.index import FTS, IvfPq
from lancedb.query import MatchQuery

from memcurve_adapters.designs.paging import PAGE, page_of, resume_at
from memcurve_adapters.embeddings import Embedder, embedding_dimension, unit_vectors
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, Setup
from memcurve_adapters.products.open_agents import OpenAgents
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.storage import agent_path, event_row, pair_keys
from memcurve_contract.wire import Event, Filter, Hit, ListReply, SizeReply

_COLUMNS = {"id": pa.utf8(), "text": pa.utf8(), "time": pa.float64(), "session": pa.utf8(), "source": pa.utf8()}
_PARTS: Parts = {"indexes": ("index", "*_indices/*"), "rows and vectors": ("payload", "*data/*")}


class LanceDb(Memory):
    version = f"lancedb {lancedb.__version__}"
    durable = filter = True
    concurrency = "all"
    audit_origins = LISTS_ITS_OWN_ROWS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._database, self._embedder = lancedb.connect(setup.data), Embedder(setup.models_url)
        vector = pa.list_(pa.float32(), embedding_dimension(setup.models_url))
        self._schema = pa.schema(_COLUMNS | {"pairs": pa.list_(pa.utf8()), "vector": vector})
        self._tables = OpenAgents(setup.settings["open_tables"], self._open)
        self._changed: set[str] = set()

    def store(self, agent: str, events: Sequence[Event]) -> None:
        vectors = unit_vectors(self._embedder, [event.text for event in events])
        columns = [*zip(*(event_row(event)[:5] for event in events), strict=True)]
        added = [[pair_keys(event.metadata) for event in events], list(vectors)]
        self._tables[agent].add(pa.table([*columns, *added], schema=self._schema))
        self._changed.add(agent)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not (self._has(agent) and (rows := (table := self._tables[agent]).count_rows())):
            return []
        (asked,) = unit_vectors(self._embedder, [query.text])
        if self.setup.settings["search"] == "hybrid":
            # As a MatchQuery, since in a string quotes would ask for a phrase.
            search = table.search(query_type="hybrid").vector(asked).text(MatchQuery(query.text, "text"))
        else:
            search = table.search(asked).select(["id", "text", "_distance"])
        if condition := _condition(query.filter):
            search = search.where(condition, prefilter=True)
        found = search.refine_factor(self.setup.settings["refine_factor"]).limit(min(query.k, rows)).to_list()
        return [Hit(text=row["text"], event_ids=[row["id"]], score=_score(row)) for row in found]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        first = resume_at(cursor)
        if not self._has(agent):
            return page_of([])
        rows = self._tables[agent].search().select(list(_COLUMNS)).offset(first).limit(PAGE + 1).to_list()
        return page_of((at, *map(row.get, _COLUMNS)) for at, row in enumerate(rows, first))

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        if not (event_ids and self._has(agent)):
            return 0
        table, named = self._tables[agent], f"id IN ({', '.join(map(repr, event_ids))})"
        held = {row["id"] for row in table.search().where(named).select(["id"]).limit(None).to_list()}
        table.delete(named)
        self._changed.add(agent)
        return len(held)

    def settle(self, agent: str) -> bool:
        """Merges the fragment that each store left, and brings the indexes up to date."""
        if agent in self._changed:
            table = self._tables[agent]
            indexed = any(index.columns == ["vector"] for index in table.list_indices())
            if not indexed and table.count_rows() >= self.setup.settings["index_from"]:
                table.create_index("vector", config=IvfPq())
            table.optimize(cleanup_older_than=timedelta(0))
            self._changed.remove(agent)
        return True

    def snapshot_size(self, agent: str | None) -> SizeReply:
        folder = agent_path(self.setup.data, agent, ".lance") if agent else self.setup.data
        return SizeReply(components=folder_size(folder, _PARTS).components, agent=agent)

    def clear(self, agent: str) -> None:
        self._tables.drop(agent)
        self._changed.discard(agent)
        self._database.drop_table(agent_path(self.setup.data, agent).name, ignore_missing=True)

    def _has(self, agent: str) -> bool:
        return agent_path(self.setup.data, agent, ".lance").exists()

    def _open(self, agent: str) -> Any:
        table = self._database.create_table(agent_path(self.setup.data, agent).name, schema=self._schema, exist_ok=True)
        if self.setup.settings["search"] == "hybrid" and not table.list_indices():
            table.create_index("text", config=FTS())
        return table


def _score(row: dict[str, Any]) -> float:
    """Between unit vectors, the squared distance gives the cosine."""
    return float(row["_relevance_score"] if "_relevance_score" in row else 1 - row["_distance"] / 2)


def _condition(limits: Filter | None) -> str:
    """SQL. Like an id, a session is made of letters, digits, - and _, so it needs no escaping."""
    limits = limits or Filter()
    parts = [
        limits.session and f"session = '{limits.session}'",
        limits.after and f"time >= {limits.after.timestamp():.6f}",
        limits.before and f"time < {limits.before.timestamp():.6f}",
        limits.metadata and f"array_has_all(pairs, {pair_keys(limits.metadata)})",
    ]
    return " AND ".join(str(part) for part in parts if part)
