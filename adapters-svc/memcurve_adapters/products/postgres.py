"""The postgres back end, for a product that keeps its own tables there."""

import psycopg

from memcurve_adapters.memory import Setup
from memcurve_contract.wire import Component, ComponentKind

_BYTES = """
SELECT coalesce(sum(pg_table_size(oid)), 0)::bigint, coalesce(sum(pg_indexes_size(oid)), 0)::bigint,
       pg_database_size(current_database()), (SELECT sum(size)::bigint FROM pg_ls_waldir())
FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace
"""


def database_url(setup: Setup) -> str:
    server = setup.backends["postgres"]
    return f"postgresql://memcurve:{server.password}@{server.host}:{server.ports['sql']}/memcurve"


def database_components(setup: Setup) -> list[Component]:
    with psycopg.connect(database_url(setup)) as connection:
        ((tables, indexes, whole, log),) = connection.execute(_BYTES).fetchall()
    parts: list[tuple[str, ComponentKind, int]] = [
        ("tables, with their vectors", "payload", tables),
        ("indexes", "index", indexes),
        ("other pages", "other", max(whole - tables - indexes, 0)),
        ("write-ahead log", "log", log),
    ]
    return [Component(name=name, kind=kind, where="disk", bytes=size) for name, kind, size in parts]
