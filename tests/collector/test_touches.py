import mmap
import os
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from memcurve_collector import touches
from memcurve_collector.client import RemoteCollector
from memcurve_collector.watch import Service
from tests.collector.watching import MIB, spec, watch

SIZE, PAGE = 16 * MIB, mmap.PAGESIZE
QUARTER = pytest.approx(SIZE / 4, rel=0.05)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows which pages are used")


def write(path, size=SIZE):
    """A page at a time, as a database does. The kernel caches larger writes in larger pieces."""
    with path.open("wb", buffering=0) as file:
        for _ in range(size // PAGE):
            file.write(b"x" * PAGE)
    return path


def read(path, pages):
    with path.open("rb", buffering=0) as file:
        for page in pages:
            os.pread(file.fileno(), 1, page * PAGE)


@contextmanager
def mapped(path):
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as pages:
        yield pages


def touched_by(act, folder):
    with watch(pid=os.getpid(), paths=[folder]) as watcher:
        watcher.begin_touches()
        act()
        return watcher.end_touches()


@pytest.fixture
def store(tmp_path):
    return write(tmp_path / "store")


def test_a_cached_file_that_is_not_used_counts_for_nothing(store):
    read(store, range(SIZE // PAGE))
    found = touched_by(store.stat, store.parent)
    assert (found.touched_bytes, found.file_bytes) == (0, SIZE)


@pytest.mark.parametrize("times", [1, 2, 3])
def test_scattered_reads_count_once_and_without_their_neighbours(store, times):
    found = touched_by(lambda: read(store, [*range(0, SIZE // PAGE, 4)] * times), store.parent)
    assert found.touched_bytes == QUARTER


def test_a_mapping_counts_though_it_is_gone_by_the_end(store):
    def scan():
        with mapped(store) as pages:
            pages[: SIZE // 4 : PAGE]

    assert touched_by(scan, store.parent).touched_bytes == QUARTER


def test_of_a_file_that_stays_mapped_only_what_is_used_again_counts(store):
    with mapped(store) as pages:
        pages[::PAGE]
        assert touched_by(lambda: pages[: SIZE // 4 : PAGE], store.parent).touched_bytes == QUARTER


def test_watching_neither_empties_nor_fills_the_cache(tmp_path):
    def cached(path):
        from memcurve_collector.page_marks import _File

        return _File(str(path)).cached().count(1) * PAGE

    warm, cold = write(tmp_path / "warm"), write(tmp_path / "cold", SIZE // 2)
    with cold.open("rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    assert touched_by(warm.stat, tmp_path).touched_bytes == 0
    assert (cached(warm), cached(cold)) == (SIZE, 0)
    assert touched_by(cold.read_bytes, tmp_path).touched_bytes == SIZE // 2


def test_a_file_that_is_replaced_meanwhile_counts_once(store):
    def rewrite():
        store.read_bytes()
        write(store.with_name("new")).replace(store)

    assert touched_by(rewrite, store.parent).touched_bytes == SIZE


def test_a_deleted_file_that_is_held_open_counts_and_a_link_out_of_the_folder_does_not(store, tmp_path_factory):
    outside = write(tmp_path_factory.mktemp("outside") / "file")
    store.with_name("link").symlink_to(outside)
    with store.open("rb", buffering=0) as file:
        store.unlink()
        assert touched_by(lambda: (file.read(), outside.read_bytes()), store.parent).touched_bytes == SIZE


def test_a_sample_stands_for_files_that_are_too_many(tmp_path, monkeypatch):
    monkeypatch.setattr(touches, "_MOST_FILES", 10)
    files = [write(tmp_path / str(number), PAGE) for number in range(50)]
    found = touched_by(lambda: [file.read_bytes() for file in files], tmp_path)
    assert (found.touched_bytes, found.sampled) == (50 * PAGE, True)


@pytest.mark.slow
def test_the_service_gives_each_part_its_own(service, tmp_path_factory):
    stores = {name: write(tmp_path_factory.mktemp(name) / "store") for name in ("api", "db")}
    services = [Service(name=name, pid=os.getpid(), paths=[path.parent]) for name, path in stores.items()]
    with RemoteCollector(service.url, service.token).watch(spec(services=services)) as watcher:
        watcher.begin_touches()
        stores["db"].read_bytes()
        found = watcher.end_touches()
    assert (found.touched_bytes, found.parts) == (SIZE, {"api": 0, "db": SIZE})


def test_what_cannot_be_seen_has_a_reason_and_no_number(store):
    with ExitStack() as stack:
        in_ram = Path(stack.enter_context(TemporaryDirectory(dir="/dev/shm")))
        write(in_ram / "store", PAGE)
        for where, reason in (
            ({"pid": os.getpid(), "paths": [in_ram]}, "tmpfs"),
            ({"pid": os.getpid()}, "no path or container is watched"),
            ({"paths": [store.parent]}, "no process or container is watched"),
            ({"pid": os.getpid(), "paths": [store.parent], "spoiled": "it was used before"}, "it was used before"),
        ):
            watcher = stack.enter_context(watch(**where))
            watcher.begin_touches()
            found = watcher.end_touches()
            assert found.touched_bytes is None and reason in found.note


def test_a_watch_that_is_given_up_leaves_no_process(store):
    before = set(psutil.Process().children())
    with watch(pid=os.getpid(), paths=[store.parent]) as watcher:
        watcher.begin_touches()
        assert set(psutil.Process().children()) - before
    assert set(psutil.Process().children()) <= before
