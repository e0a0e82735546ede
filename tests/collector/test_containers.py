import os
import secrets
import socket
from contextlib import ExitStack, contextmanager

import psycopg
import pytest
from docker.types import DriverConfig, Mount

from memcurve_collector.client import RemoteCollector
from memcurve_collector.containers import Container, OutOfSightError
from memcurve_collector.watch import CollectorError
from tests import images
from tests.collector.watching import MIB, eventually, scrape, spec, watch
from tests.conftest import missing

PLANTED = 200 * MIB
OBEDIENT = f"""
import mmap, os, sys, time
N, MIB = {PLANTED}, {MIB}
def write(path, size):
    with open(path, "wb") as file:
        for _ in range(size // MIB): file.write(b"x" * MIB)
        file.flush(); os.fsync(file)
def read(path):
    with open(path, "rb") as file:
        while file.read(MIB): pass
for line in sys.stdin:
    exec(line); print("done", flush=True)
"""


@contextmanager
def running(engine, image, command=None, **options):
    container = engine.containers.run(image, command, detach=True, **options)
    try:
        yield container
    finally:
        container.remove(force=True, v=True)


@pytest.fixture
def start(engine):
    """Starts containers that run each line that they are told."""
    if os.geteuid():
        missing("needs root, to look into containers")
    with ExitStack() as stack:

        def start(service=None, **options):
            labels = {"com.docker.compose.service": service} if service else {}
            options = {"labels": labels, "stdin_open": True, "network_mode": "none"} | options
            container = stack.enter_context(running(engine, images.PYTHON, ["python", "-c", OBEDIENT], **options))
            attached = stack.enter_context(container.attach_socket(params={"stdin": 1, "stdout": 1, "stream": 1}))
            channel = stack.enter_context(socket.socket(fileno=os.dup(attached.fileno())))
            channel.settimeout(120)

            def tell(line):
                channel.sendall(f"{line}\n".encode())
                heard = b""
                while not heard.endswith(b"\n"):
                    piece = channel.recv(100)
                    assert piece, container.logs().decode()
                    heard += piece

            container.tell = tell
            tell("pass")
            return container

        yield start


@pytest.fixture
def volume(engine):
    made = engine.volumes.create()
    yield made.name
    made.remove()


def anonymous(target, **options):
    return Mount(target, None, **options)


def test_planted_heap_shared_memory_and_a_reread_file_each_read_right_in_their_column(start):
    container = start(shm_size="256m", mounts=[anonymous("/data")])
    with watch(containers=[container.id]) as watcher:
        before = watcher.read_memory(0, "baseline")
        container.tell("heap = b'x' * N")
        container.tell(
            "write('/dev/shm/s', N); s = open('/dev/shm/s'); m = mmap.mmap(s.fileno(), 0, prot=1); m[::4096]"
        )
        container.tell("write('/data/f', N); read('/data/f'); read('/data/f'); read('/data/f')")
        after, disk = watcher.read_memory(1, "idle"), watcher.read_disk()
        container.tell("f = open('/data/f'); mapped = mmap.mmap(f.fileno(), 0, prot=1); mapped[::4096]")
        mapped = watcher.read_memory(1, "after_query")
    planted = {"heap": 1, "shmem": 1, "page_cache": 1, "ram": 2, "rss": 2, "working_set": 3, "mapped_file": 0}
    gained = {name: (getattr(after, f"{name}_bytes") - getattr(before, f"{name}_bytes")) / PLANTED for name in planted}
    assert gained == pytest.approx(planted, abs=0.05)
    assert mapped.mapped_file_bytes - after.mapped_file_bytes == pytest.approx(PLANTED, rel=0.05)
    assert disk.bytes == pytest.approx(PLANTED, rel=0.05)


def test_the_pages_that_a_container_uses_count_in_its_volumes_and_its_layer_and_not_in_tmpfs_or_its_image(start):
    container = start("store", mounts=[anonymous("/data")])
    container.tell("for name in '/data/read', '/data/mapped', '/data/unused', '/in-layer': write(name, 20 * MIB)")
    container.tell("write('/dev/shm/s', 20 * MIB); os.symlink(os.path.realpath(sys.executable), '/link')")
    container.tell("f = open('/data/mapped'); mapped = mmap.mmap(f.fileno(), 0, prot=1); mapped[::4096]")
    with watch(containers=[container.id]) as watcher:
        watcher.begin_touches()
        container.tell("read('/data/read'); read('/in-layer'); read('/dev/shm/s'); mapped[: 10 * MIB : 4096]")
        found = watcher.end_touches()
    assert found.touched_bytes == pytest.approx(50 * MIB, rel=0.1), found.note
    assert found.parts == {"store": found.touched_bytes}


def test_a_system_has_the_peak_of_its_sum_and_each_container_its_own_work(start, service):
    api, store = start("api"), start("store", mounts=[anonymous("/data")])
    with RemoteCollector(service.url, service.token).watch(spec(run="two", containers=[api.name, store.id])) as watcher:
        before = watcher.read_memory(0, "baseline")
        watcher.begin_phase(1, "ingest")
        for container in (api, store):
            container.tell("heap = b'x' * N; time.sleep(0.5); del heap")
        peak = watcher.end_phase(1, "ingest")
        watcher.begin_phase(1, "query")
        api.tell("until = time.process_time() + 0.5")
        api.tell("while time.process_time() < until: pass")
        store.tell("write('/data/f', 20 * MIB)")
        work = watcher.end_phase(1, "query").activity
        parts = eventually(lambda: scrape(service, "memcurve_cpu_seconds_total", run="two"))
    assert {sample.labels["part"] for sample in parts} == {"all", "api", "store"}
    gains = [peak.parts[name].ram_bytes - before.parts[name].ram_bytes for name in ("api", "store")]
    assert [peak.ram_bytes - before.ram_bytes, *gains] == pytest.approx([PLANTED] * 3, rel=0.05)
    assert work.parts["api"].cpu_s == pytest.approx(0.5, rel=0.1)
    assert work.cpu_s == pytest.approx(work.parts["api"].cpu_s + work.parts["store"].cpu_s, abs=1e-5)
    if work.block_write_bytes is None:
        assert work.block_note
    else:
        assert work.parts["store"].block_write_bytes == pytest.approx(20 * MIB, rel=0.1)


def test_disk_is_each_volume_once_and_the_writable_layers_and_never_tmpfs(volume, start):
    in_ram = anonymous("/ram", driver_config=DriverConfig("local", {"type": "tmpfs", "device": "tmpfs"}))
    a = start("a", mounts=[Mount("/shared", volume), in_ram], tmpfs={"/shared/scratch": ""})
    # /var/run is a link to /run, which must be followed inside the container.
    b = start("b", mounts=[Mount("/elsewhere", volume), anonymous("/var/run/own")])
    a.tell("write('/shared/f', 8 * MIB); os.truncate('/shared/f', N); write('/layer', 2 * MIB)")
    a.tell("write('/shared/scratch/f', 5 * MIB); write('/ram/f', 5 * MIB)")
    b.tell("write('/var/run/own/f', 4 * MIB)")
    with watch(containers=[b.id, a.id, a.name]) as watcher:
        disk = watcher.read_disk()
        b.kill()
        b.wait()
        after_its_end = watcher.read_disk()
    assert disk.parts == pytest.approx({"a": 10 * MIB, "b": 4 * MIB}, rel=0.05)
    assert disk.bytes == sum(disk.parts.values()) == after_its_end.bytes


@pytest.mark.parametrize("fate", ["kill", "restart"])
def test_a_container_that_dies_or_restarts_makes_the_sum_unknown(start, fate):
    api, store = start("api"), start("store")
    with watch(containers=[api.id, store.id]) as watcher:
        watcher.begin_phase(1, "ingest")
        store.kill()
        store.wait()
        if fate == "restart":
            store.start()
        peak, idle = watcher.end_phase(1, "ingest"), watcher.read_memory(1, "idle")
    assert (peak.ram_bytes, idle.ram_bytes, peak.activity.cpu_s) == (None, None, None)
    assert "store has ended or been restarted" in idle.note and "store" in peak.activity.cpu_note
    assert idle.parts["api"].ram_bytes > 0


def test_a_job_that_had_already_exited_is_no_part_and_alone_is_not_zero(engine, start):
    with running(engine, images.PYTHON, ["true"], network_mode="none") as job:
        job.wait()
        with watch(containers=[start("api").id, job.id]) as watcher:
            reading = watcher.read_memory(0, "baseline")
            assert list(reading.parts) == list(watcher.read_disk().parts) == ["api"] and reading.ram_bytes > 0
        with watch(containers=[job.id]) as watcher:
            assert (watcher.read_memory(0, "baseline").ram_bytes, watcher.read_disk().bytes) == (None, None)


def test_an_unknown_container_is_refused_and_so_is_one_without_its_owners_label(start):
    private, offered = start(), start(labels={"memcurve.watch": "true"})
    for name in ("absent", "", f"../images/{images.PYTHON}"):
        with pytest.raises(CollectorError, match="there is no container"), watch(containers=[name]):
            pass
    with pytest.raises(CollectorError, match="labelled"), watch(containers=[private.name], labelled_only=True):
        pass
    with watch(containers=[offered.name], labelled_only=True) as watcher:
        assert list(watcher.read_memory(0, "baseline").parts) == [offered.name]


def test_vram_is_given_to_the_container_whose_process_holds_it(start, nvml):
    api, model, bystander = start("api"), start("model"), start()
    nvml.computing[0] = {int(one.top()["Processes"][0][1]): 512 * MIB for one in (model, bystander)}
    with watch(containers=[api.id, model.id]) as watcher:
        reading = watcher.read_memory(0, "baseline")
    assert [one.vram_bytes for one in (reading, *reading.parts.values())] == [512 * MIB, 0, 512 * MIB]


def test_a_remote_engines_process_id_is_not_taken_for_a_process_here():
    with pytest.raises(OutOfSightError, match="docker compose up"):
        Container("far", secrets.token_hex(32), os.getpid())


def test_without_an_engine_a_watch_of_containers_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with pytest.raises(CollectorError, match="Docker engine"), watch(containers=["any"]):
        pass


def test_postgresql_is_read_by_table_index_and_wal(engine):
    password = secrets.token_hex(8)
    options = {"environment": {"POSTGRES_PASSWORD": password}, "ports": {"5432/tcp": ("127.0.0.1", None)}}
    with running(engine, images.POSTGRES, **options) as server:
        server.reload()
        place = f"127.0.0.1:{server.ports['5432/tcp'][0]['HostPort']}/postgres"

        def read(user, password):
            with watch(database=f"postgresql://{user}@{place}", database_password=password) as watcher:
                return watcher.read_disk()

        empty = eventually(lambda: read("postgres", password).database.bytes)
        with psycopg.connect(f"postgresql://postgres@{place}", password=password, autocommit=True) as database:
            database.execute("CREATE TABLE notes (id int PRIMARY KEY, body text STORAGE EXTERNAL)")
            database.execute("INSERT INTO notes SELECT n, repeat('x', 100000) FROM generate_series(1, 100) n")
            database.execute("CREATE ROLE modest LOGIN PASSWORD 'plain'")
        whole, modest, refused = read("postgres", password), read("modest", "plain"), read("hunter2", "hunter2")
    size = whole.database
    assert size.tables == pytest.approx({"public.notes": 10e6}, rel=0.08)
    assert size.bytes - empty == pytest.approx(sum(size.tables.values()) + size.indexes["public.notes_pkey"], rel=0.02)
    assert len(size.indexes) == 1
    assert size.wal_bytes >= 16 * MIB and whole.bytes == size.bytes + size.wal_bytes
    assert modest.database.wal_bytes is None and "pg_monitor" in modest.note and modest.bytes == modest.database.bytes
    assert refused.bytes is None and "cannot be read" in refused.note and "hunter2" not in refused.model_dump_json()


def test_a_malformed_database_url_is_not_repeated():
    with watch(database="postgresql://me:hunter2@[broken") as watcher:
        disk = watcher.read_disk()
    assert disk.bytes is None and "malformed" in disk.note and "hunter2" not in disk.note
