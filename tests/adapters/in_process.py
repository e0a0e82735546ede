"""The storage designs as objects in the test's own process, over a real PostgreSQL where they need one."""

import json
import os
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg

from memcurve.containers.addresses import backends_variable
from memcurve.launchers.local import Processes, place_backends
from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.backends.postgres.recipe import find_programs
from memcurve_adapters.installing import MissingError
from memcurve_adapters.loading import load_memory_class
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Address, Setup
from tests.adapters.serving import served
from tests.adapters.stand_in_embeddings import StandInEmbeddings
from tests.conftest import missing

FILES = ("file-jsonl", "file-json", "file-vector", "file-vector-filter")
SQLITE = ("sqlite-btree", "sqlite-fts", "sqlite-hybrid", "baseline-hybrid")
POSTGRES = ("pg-btree", "pg-gin", "pg-hnsw", "pg-hybrid")


def connect(address, **changed):
    login = {"user": "memcurve", "dbname": "memcurve", "password": address.password}
    return psycopg.connect(host=address.host, port=address.ports["sql"], autocommit=True, **login | changed)


@contextmanager
def running_postgres(folder):
    """The back end alone, with pgvector. Yields its address."""
    try:
        find_programs(Path(os.environ["MEMCURVE_INSTALLS"]), with_pgvector=True)
    except MissingError as error:
        missing(str(error))
    backends = needed_backends(packaged_systems()["pg-hnsw"], {})
    (placed,) = place_backends(backends)
    with ExitStack() as stack:
        env = os.environ | backends_variable([placed]) | {"MEMCURVE_SETTINGS": json.dumps({})}
        Processes(stack, folder, env).start_backends(backends)
        yield Address(placed.host, placed.ports, placed.password)


@contextmanager
def opened(name, folder, postgres=None, fresh=True, **params):
    manifest = packaged_systems()[name]
    if postgres and fresh:
        with connect(postgres) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    with served(StandInEmbeddings()) as models:
        setup = Setup(folder, manifest.settings(params), f"{models}/v1", {"postgres": postgres} if postgres else {})
        with closing(load_memory_class(manifest.folder)(setup)) as memory:
            yield memory
