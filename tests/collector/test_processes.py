import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from memcurve_collector import processes
from memcurve_collector.memory import PeakSampler
from memcurve_collector.processes import PortableProbe, ProcessTree, watch_process_tree
from tests.collector.watching import MIB, watch

PLANTED = 100 * 2**20
OBEDIENT = f"""
import mmap, os, sys, time
N = {PLANTED}
def fork(touch=None, linger=60):
    done, tell = os.pipe()
    if not os.fork():
        if touch: touch()
        os.write(tell, b"x"); time.sleep(linger); os._exit(0)
    os.read(done, 1)
for line in sys.stdin:
    exec(line); print("done", flush=True)
"""

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


@contextmanager
def obedient():
    """A process that runs each line that it is told."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", OBEDIENT], text=True, start_new_session=True, **pipes) as process:

        def tell(line):
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"

        try:
            tell("pass")
            yield process.pid, tell
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@on_linux
@pytest.mark.parametrize(
    "line",
    [
        "heap = b'x' * N",
        "heap = b'x' * N; fork(); fork()",
        "shared = mmap.mmap(-1, N); shared[::4096] = b'x' * (N // 4096); fork(lambda: shared[::4096])",
        "fork(lambda: globals().update(heap=b'x' * N))",
    ],
    ids=["heap", "heap shared by forks", "shared memory", "a child's heap"],
)
def test_each_page_of_a_process_tree_counts_once_in_readings_and_in_peaks(line):
    with obedient() as (pid, tell):
        probe = watch_process_tree(pid)
        before = probe.read().ram_bytes
        with PeakSampler(probe) as sampler:
            tell(f"{line}; time.sleep(0.3)")
        assert probe.read().ram_bytes - before == pytest.approx(PLANTED, rel=0.05)
        assert sampler.peak.ram_bytes - before == pytest.approx(PLANTED, rel=0.05)


@on_linux
def test_pages_that_become_shared_during_a_reading_count_once(monkeypatch):
    with obedient() as (pid, tell):
        probe = watch_process_tree(pid)
        tell("shared = mmap.mmap(-1, N); shared[::4096] = b'x' * (N // 4096); go, went = os.pipe(), os.pipe()")
        tell("if not os.fork(): os.read(go[0], 1); shared[::4096]; os.write(went[1], b'x'); time.sleep(60)")
        read_sizes, waiting = processes._sizes, ["os.write(go[1], b'x'); os.read(went[0], 1)"]

        def share_once_the_parent_is_read(pid, file):
            sizes = read_sizes(pid, file)
            if file == "smaps_rollup" and waiting:
                tell(waiting.pop())
            return sizes

        monkeypatch.setattr(processes, "_sizes", share_once_the_parent_is_read)
        assert probe.read().shmem_bytes == pytest.approx(PLANTED, rel=0.05)
        assert not waiting


@on_linux
def test_a_mapped_file_is_beside_ram_and_not_in_it(tmp_path):
    (tmp_path / "file").write_bytes(b"x" * PLANTED)
    with obedient() as (pid, tell):
        probe = watch_process_tree(pid)
        before = probe.read()
        tell(f"file = open({str(tmp_path / 'file')!r}); m = mmap.mmap(file.fileno(), 0, prot=1); m[::4096]")
        after = probe.read()
    if any(
        part.fstype == "tmpfs" and tmp_path.is_relative_to(part.mountpoint) for part in psutil.disk_partitions(True)
    ):
        pytest.skip("temporary files are in RAM here")
    assert after.mapped_file_bytes - before.mapped_file_bytes == pytest.approx(PLANTED, rel=0.05)
    assert after.ram_bytes - before.ram_bytes < PLANTED * 0.05


@on_linux
def test_a_short_spike_shows_in_the_peak_alone():
    with obedient() as (pid, tell):
        probe = watch_process_tree(pid)
        with PeakSampler(probe) as sampler:
            tell("heap = b'x' * N; time.sleep(0.5); del heap")
        assert sampler.peak.ram_bytes - probe.read().ram_bytes == pytest.approx(PLANTED, rel=0.05)


def test_without_proc_only_resident_size_is_given():
    with obedient() as (pid, tell):
        tell("heap = b'x' * N")
        reading = PortableProbe(ProcessTree(pid)).read()
    assert reading.rss_bytes > PLANTED
    assert (reading.ram_bytes, reading.mapped_file_bytes) == (None, None) and reading.note


def test_a_process_that_has_ended_is_unknown_and_not_zero():
    with obedient() as (pid, _):
        probe = watch_process_tree(pid)
        sampler = PeakSampler(probe).__enter__()
    sampler.__exit__()
    assert (probe.read().rss_bytes, sampler.peak.rss_bytes) == (None, None)
    assert "ended" in sampler.peak.note


@on_linux
@pytest.mark.parametrize("line", ["pass", "fork()"], ids=["one process", "two"])
def test_what_is_swapped_out_still_counts(line, monkeypatch):
    """No swap can be had in a test, so the kernel's own files are given a figure for it."""
    with obedient() as (pid, tell):
        tell(line)
        probe, read = watch_process_tree(pid), Path.read_bytes
        before = probe.read().ram_bytes

        def swapped(path):
            size = PLANTED // 1024 if path.parent.name == str(pid) else 0
            return re.sub(rb"(VmSwap|SwapPss):.*", rb"\1: %d kB" % size, read(path))

        monkeypatch.setattr(Path, "read_bytes", swapped)
        assert probe.read().ram_bytes - before == pytest.approx(PLANTED, rel=0.05)


@on_linux
def test_a_file_that_is_deleted_while_open_counts_as_disk_once(tmp_path):
    (watched := tmp_path / "watched").mkdir()
    with obedient() as (pid, tell), watch(pid=pid, paths=[watched]) as watcher:
        tell(f"import tempfile; files = [tempfile.TemporaryFile(dir=d) for d in {[str(watched), str(tmp_path)]}]")
        tell(f"[(file.write(os.urandom({MIB})), file.flush(), os.fsync(file)) for file in files]; fork()")
        assert watcher.read_disk().bytes == pytest.approx(MIB, rel=0.05)
