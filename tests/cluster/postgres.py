"""A real PostgreSQL for results, from the back end's own recipe."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from memcurve.child import run_child
from memcurve.containers.addresses import backends_variable
from memcurve.launchers.local import place_backends
from memcurve.launchers.provisions import step_command
from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.backends.postgres.recipe import find_programs
from memcurve_adapters.manifest import packaged_systems
from tests.lab import wait_until


def programs():
    """Installs them on first use. Raises MissingError."""
    return find_programs(Path(os.environ["MEMCURVE_INSTALLS"]), with_pgvector=True)


@contextmanager
def results_server():
    """Its URL, and its password."""
    (backend,) = needed_backends(packaged_systems()["pg-hnsw"], {})
    (placed,) = place_backends([backend])
    with tempfile.TemporaryDirectory() as name:
        (data := Path(name, "data")).mkdir()
        env = os.environ | backends_variable([placed]) | {"MEMCURVE_DATA": str(data)}
        with run_child(step_command("serve", backend.folder), env=env, cwd=data, log=Path(name, "log")) as server:
            with run_child(step_command("await", backend.folder), env=env, cwd=data, log=Path(name, "wait")) as ready:
                wait_until(lambda: server.ending() or ready.ending(), 300)
                assert ready.status == 0, server.log_tail() + ready.log_tail()
            yield f"postgresql://memcurve@127.0.0.1:{placed.ports['sql']}/memcurve", placed.password
