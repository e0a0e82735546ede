import os

import pytest

from memcurve_analysis.samples import DatabaseSize
from memcurve_collector.folders import allocated_bytes, bytes_by_role
from memcurve_collector.local import LocalCollector
from memcurve_collector.watch import WatchSpec
from tests.collector.watching import watch

MIB = 2**20


def write(path, size):
    with path.open("wb") as file:
        file.write(os.urandom(size))
        os.fsync(file)


def test_a_sparse_file_counts_only_its_allocated_blocks(tmp_path):
    write(tmp_path / "sparse", MIB)
    os.truncate(tmp_path / "sparse", 500 * MIB)
    assert MIB <= allocated_bytes([tmp_path]) < 2 * MIB


def test_hard_links_and_nested_roots_count_once_and_symbolic_links_are_not_followed(tmp_path):
    (data := tmp_path / "data" / "deep").mkdir(parents=True)
    write(data / "file", MIB)
    write(tmp_path / "outside", 4 * MIB)
    (data / "again").hardlink_to(data / "file")
    (data / "link").symlink_to(tmp_path / "outside")
    assert MIB <= allocated_bytes([tmp_path / "data", data, data / "file"]) < 1.1 * MIB


def test_a_folder_that_has_vanished_is_unknown_and_an_empty_one_is_zero(tmp_path):
    def read(path):
        with LocalCollector().watch(WatchSpec(run="r", system="s", params="", repeat=1, paths=[path])) as watcher:
            return watcher.read_disk()

    gone = read(tmp_path / "gone")
    assert gone.bytes is None and "gone" in gone.note
    assert read(tmp_path).bytes == 0


def test_a_folder_that_has_a_role_still_counts_its_own_blocks(tmp_path):
    (tmp_path / "log/old").mkdir(parents=True)
    write(tmp_path / "log/old/file", MIB)
    roles = bytes_by_role(tmp_path, {"log/*": "payload", "log": "logs"}, counted := set())
    assert roles["payload"] >= MIB
    assert roles.total() + allocated_bytes([tmp_path], counted=counted) == allocated_bytes([tmp_path])


@pytest.mark.parametrize(("database", "is_within"), [(2**19, True), (2**23, False)])
def test_a_folder_too_small_for_the_watched_database_gives_no_disk(tmp_path, monkeypatch, database, is_within):
    (tmp_path / "data").write_bytes(os.urandom(2**20))
    monkeypatch.setattr("memcurve_collector.postgres.database_size", lambda *_: DatabaseSize(bytes=database))
    with watch(paths=[tmp_path], database="postgresql://app@127.0.0.1/app") as watcher:
        disk = watcher.read_disk()
    assert (disk.bytes is not None, disk.database.bytes) == (is_within, database)
    assert is_within or "watch its container or folder too" in disk.note
