"""LangGraph's stores, on which LangMem builds too."""

import psycopg
from langgraph.store.base import BaseStore, PutOp, SearchItem
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import PostgresStore
from psycopg.rows import dict_row

from memcurve_adapters.embeddings import Embedder, embedding_dimension
from memcurve_adapters.memory import Setup
from memcurve_adapters.products.postgres import database_components, database_url
from memcurve_contract.wire import Component

_ALL = 10**9


def open_store(setup: Setup, fields: list[str]) -> BaseStore:
    """The one that the setting `store` names, with an index over these fields of each value."""
    embedder = Embedder(setup.models_url)
    dimensions = embedding_dimension(setup.models_url)
    index = {"dims": dimensions, "embed": lambda texts: embedder.embed(texts).tolist(), "fields": fields}
    if setup.settings["store"] == "memory":
        return InMemoryStore(index=index)
    # As PostgresStore.from_conn_string connects.
    connection = psycopg.connect(database_url(setup), autocommit=True, prepare_threshold=0, row_factory=dict_row)
    store = PostgresStore(connection, index=index)
    store.setup()
    return store


def namespace(agent: str) -> tuple[str, str]:
    return "memories", agent


def items(store: BaseStore, agent: str) -> list[SearchItem]:
    """All at once: pages go by the time of writing, which a batch shares, so they could repeat or skip items."""
    return list(store.search(namespace(agent), limit=_ALL))


def delete(store: BaseStore, agent: str, keys: list[str]) -> None:
    store.batch([PutOp(namespace(agent), key, None) for key in keys])


def store_components(setup: Setup) -> list[Component]:
    if setup.settings["store"] == "memory":
        return [Component(name="items and vectors", kind="payload", where="ram", bytes=None)]
    return database_components(setup)
