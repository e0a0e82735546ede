"""mem0, set up with the chosen vector store and retriever."""

import sys
from typing import Any

from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import Setup
from memcurve_adapters.products.sizes import folder_size
from memcurve_contract.wire import Component, SizeReply

from .full_retriever import use_full_retriever


def open_client(setup: Setup) -> Any:
    if setup.settings["retriever"] == "full":
        use_full_retriever(setup.settings)
    else:
        # mem0 uses these if it can import them. So it cannot, as after a plain `pip install mem0ai`.
        sys.modules.update(dict.fromkeys(("spacy", "fastembed")))  # type: ignore[arg-type]
    from mem0 import Memory

    dimensions = embedding_dimension(setup.models_url)
    provider, place = _vector_store(setup)
    return Memory.from_config(
        {
            "vector_store": {"provider": provider, "config": {**place, "embedding_model_dims": dimensions}},
            "history_db_path": str(setup.data / "history.db"),
        }
    )


def sizes(setup: Setup) -> SizeReply:
    if setup.settings["vector_store"] == "embedded":
        return folder_size(setup.data, {"points": ("payload", "qdrant/*"), "history": ("log", "history.db*")})
    components = folder_size(setup.data, {"history": ("log", "history.db*")}).components
    if setup.settings["vector_store"] == "qdrant":
        # The server tells only the lengths of sparse files. The collector measures their blocks.
        return SizeReply(components=[Component(name="points", kind="payload", where="disk", bytes=None), *components])
    from memcurve_adapters.products.postgres import database_components

    return SizeReply(components=database_components(setup) + components)


def _vector_store(setup: Setup) -> tuple[str, dict[str, object]]:
    if setup.settings["vector_store"] == "embedded":
        return "qdrant", {"path": str(setup.data / "qdrant")}
    if setup.settings["vector_store"] == "qdrant":
        server = setup.backends["qdrant"]
        return "qdrant", {"host": server.host, "port": server.ports["http"]}
    # Only here, so that psycopg is no part of the other stores' RAM.
    from memcurve_adapters.products.postgres import database_url

    return "pgvector", {"connection_string": database_url(setup)}
