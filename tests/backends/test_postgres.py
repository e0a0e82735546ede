"""The PostgreSQL back end: as root and not, stopped, killed, and in a container."""

import os
import shutil
import signal
import socket
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import psycopg
import pytest

from memcurve.child import run_child
from memcurve.containers.addresses import backends_variable
from memcurve.launchers.local import place_backends
from memcurve.launchers.provisions import step_command
from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.backends.postgres.recipe import find_programs
from memcurve_adapters.installing import MissingError
from memcurve_adapters.manifest import packaged_systems
from memcurve_collector.processes import is_alive
from tests.adapters.in_process import connect
from tests.conftest import missing
from tests.lab import wait_until
from tests.models.servers import stand_in

(BACKEND,) = needed_backends(packaged_systems()["pg-hnsw"], {})
# Root's tests may lie where no other user can read, so this one keeps the right to read, and no other.
ORDINARY_USER = [
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--securebits=+no_setuid_fixup"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
]


@pytest.fixture(scope="module")
def programs():
    try:
        return find_programs(Path(os.environ["MEMCURVE_INSTALLS"]), with_pgvector=True)
    except MissingError as error:
        missing(str(error))


@pytest.fixture(params=["the tests' user", "an ordinary user"])
def start(request, programs):
    """Starts the server in a folder that only its owner may enter, on the same data each time."""
    folder, prefix = Path(tempfile.mkdtemp()), []
    (data := folder / "data").mkdir()
    if request.param == "an ordinary user" and os.geteuid() == 0:
        prefix = ORDINARY_USER
        for path in (folder, data):
            os.chown(path, 65534, 65534)

    @contextmanager
    def started(placed):
        own = {"MEMCURVE_DATA": str(data), "PATH": f"{programs.folder}:{os.environ['PATH']}", "PGPORT": "1"}
        env = os.environ | backends_variable([placed]) | own
        with run_child([*prefix, *step_command("serve", BACKEND.folder)], env=env, cwd=data, log=folder / "log") as one:
            with run_child([*prefix, *step_command("await", BACKEND.folder)], env=env, cwd=data, log=folder / "w") as w:
                wait_until(lambda: one.ending() or w.ending(), 300)
                assert w.status == 0, one.log_tail() + w.log_tail()
            yield psutil.Process(one.pid)

    yield started
    shutil.rmtree(folder)


def shared_memory(server):
    """What would outlive it unless it is removed: System V segments by id, and files in /dev/shm."""
    made = {line.split()[1] for line in segments() if line.split()[4] == str(server.pid)}
    return made, [region.path for region in server.memory_maps() if region.path.startswith("/dev/shm")]


def segments():
    return Path("/proc/sysvipc/shm").read_text().splitlines()[1:]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_it_wants_its_password_outlives_a_kill_and_leaves_nothing(start):
    (placed,) = place_backends([BACKEND])
    with start(placed) as server, connect(placed) as connection:
        assert server.name() == "postgres" and server.uids().real != 0
        listening = [one.laddr for one in server.net_connections("all") if one.status == psutil.CONN_LISTEN]
        assert listening == [("127.0.0.1", placed.ports["sql"])]
        assert all(one.family != socket.AF_UNIX or not one.laddr for one in server.net_connections("all"))
        with pytest.raises(psycopg.OperationalError, match="password"):
            connect(placed, password="wrong")
        connection.execute("CREATE EXTENSION vector; CREATE TABLE kept AS SELECT '[1,2]'::vector AS v")
        family = [server, *server.children(recursive=True)]
        assert connection.info.backend_pid in [process.pid for process in family]
        made, files = shared_memory(server)
        assert (len(made), files) == (1, [])
        for process in family:
            process.kill()
        wait_until(lambda: not any(map(is_alive, family)))

    (placed,) = place_backends([BACKEND])
    with start(placed) as server, connect(placed) as connection:
        assert connection.execute("SELECT v::text FROM kept").fetchall() == [("[1,2]",)]
        family = [server, *server.children(recursive=True)]
        made |= shared_memory(server)[0]
        # The open connection keeps the first from ending it.
        for number in (signal.SIGTERM, signal.SIGKILL):
            os.killpg(server.pid, number)
        wait_until(lambda: not any(map(is_alive, family)))
    wait_until(lambda: not made & {line.split()[1] for line in segments()})


def test_programs_on_path_are_taken_only_if_they_have_what_is_needed(tmp_path, monkeypatch):
    """With stand-ins for the programs, of which only pg_config is run."""
    (extensions := tmp_path / "extension").mkdir()
    (extensions / "btree_gin.control").touch()
    for name in ("postgres", "initdb", "pg_config"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {tmp_path}; echo 'PostgreSQL 16.4 (Debian)'\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_programs(tmp_path / "installs", with_pgvector=False).describe() == "PostgreSQL 16.4"
    (extensions / "vector.control").write_text("default_version = '0.7.4'\n")
    with pytest.raises(MissingError, match=r"Install PostgreSQL 14 or later .* pgvector 0\.8 .* micromamba"):
        find_programs(tmp_path / "installs", with_pgvector=True)
    (extensions / "vector.control").write_text("default_version = '0.10.0'\n")
    assert find_programs(tmp_path / "installs", with_pgvector=True).describe() == "PostgreSQL 16.4 with pgvector 0.10.0"


def measure(lab, launcher):
    with stand_in() as upstream:
        models = {"embedder": {"url": upstream.url, "name": "stand-in"}}
        run = lab.run(systems=["pg-hybrid"], stages=[300], launcher=launcher, models=models)
    assert run.status == 0, run.output
    assert run.value("pg-hybrid", "recall@10") > 0
    wal, disk = (run.value("pg-hybrid", metric) for metric in ("db_wal_bytes", "disk_bytes"))
    assert disk - run.value("pg-hybrid", "disk_without_logs_bytes") == pytest.approx(wal, rel=0.01)
    assert run.value("pg-hybrid", "db_index_bytes", slice="component=public.events_by_embedding") == run.value(
        "pg-hybrid", "index_bytes", slice="component=hnsw"
    )
    assert run.value("pg-hybrid", "ram_idle_bytes", slice="component=postgres") > 5e6


@pytest.mark.slow
def test_a_cell_measures_its_server(lab, programs):
    measure(lab, "local")
    assert lab.processes() == []


def test_a_cell_in_containers_measures_its_server(lab, engine):
    measure(lab, "docker")
