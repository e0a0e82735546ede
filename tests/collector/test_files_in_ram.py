"""A plain process's files in /dev/shm."""

import mmap
import os
import tempfile

import pytest

from memcurve_collector.processes import watch_process_tree

SIZE = 2**23


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="needs /dev/shm")
def test_a_file_in_ram_counts_once_whether_it_is_open_or_mapped():
    probe = watch_process_tree(os.getpid())
    whole = pytest.approx(probe.read().shmem_bytes + SIZE, abs=SIZE / 20)
    with tempfile.NamedTemporaryFile(dir="/dev/shm", buffering=0) as file:
        file.write(bytes(SIZE))
        assert probe.read().shmem_bytes == whole
        with mmap.mmap(file.fileno(), SIZE) as mapped:
            mapped[: SIZE // 2] = bytes(SIZE // 2)
            assert probe.read().shmem_bytes == whole
