"""Where the lab's reading and the system's own cannot both be true."""

import sys
from pathlib import Path

import pytest

from memcurve.cells.cell import DiskCheck
from memcurve_analysis.samples import ReportedComponent
from memcurve_collector.local import read_files
from memcurve_collector.watch import WatchSpec
from tests.controller.libraries import write_system
from tests.lab import EXAMPLE


@pytest.fixture
def read(tmp_path):
    check, spec = DiskCheck(), WatchSpec(run="r", system="s", params="", repeat=1, paths=[tmp_path])

    def read(reported, where="disk"):
        components = [ReportedComponent(name="events", kind="payload", where=where, bytes=reported)]
        return check.checked(read_files(spec, None), components, has_events=True)

    return read


@pytest.mark.parametrize("reported", [574_000, 300, None])
def test_empty_folders_are_no_reading_of_a_store_on_disk(tmp_path, read, reported):
    (tmp_path / "a/b").mkdir(parents=True)
    assert read(reported).bytes is None


def test_a_log_is_no_reading_of_a_store_that_lies_elsewhere(tmp_path, read):
    (tmp_path / "log").write_bytes(b"x" * 5000)
    assert read(574_000).bytes is None and "574 kB" in read(574_000).note


def test_files_that_never_change_are_no_reading_of_a_store_that_grows(tmp_path, read):
    (tmp_path / "other").write_bytes(b"x" * 10**6)
    assert read(0).bytes >= 10**6
    assert read(574_000).bytes is None


def test_a_store_in_ram_a_sparse_file_and_a_compressed_one_keep_their_readings(tmp_path, read):
    assert read(574_000, "ram").bytes == 0
    with (tmp_path / "store").open("wb") as file:
        file.write(b"x" * 8192)
        file.truncate(10**9)
    assert 0 < read(10**9).bytes < 10**6
    (tmp_path / "store").write_bytes(b"x" * 100_000)
    assert read(400_000).bytes >= 100_000 and "400 kB" in read(400_000).note


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["scaling", "agents"])
def test_a_command_that_writes_to_its_working_folder_has_no_disk_figure(lab, suite):
    script = Path(EXAMPLE).read_text().replace('"MEMCURVE_DATA"', '"TEST_LAB"')
    assert "TEST_LAB" in script
    (lab.folder / "server.py").write_text(script)
    sizes = {"stages": None, "options": {"agents": [2, 4], "events_per_agent": 20}} if suite == "agents" else {}
    run = lab.run(systems=[{"name": "mine", "command": [sys.executable, "server.py"]}], suite=suite, **sizes)
    assert run.status == 0, run.output
    rows = [row for row in run.rows() if row["metric"].startswith(("disk_", "retained_"))]
    assert {row["metric"] for row in rows if row["value"]} <= {"disk_baseline_bytes"}
    assert any("MEMCURVE_DATA" in row["note"] for row in rows)


@pytest.mark.slow
def test_a_command_that_only_calls_its_store_has_no_ram_figure(lab):
    with (write_system(lab.folder / "mine") / "adapter.py").open("a") as adapter:
        adapter.write(
            "\n    def snapshot_size(self, agent):\n"
            "        from memcurve_contract.wire import SizeReply\n"
            "        return SizeReply(components=[dict(name='far', kind='payload', where='ram', bytes=10**10)])\n"
        )
    run = lab.run(systems=[{"name": "far", "command": [sys.executable, "-m", "memcurve_adapters", "mine"]}])
    assert {row["outcome"] for row in run.rows() if row["metric"].startswith("ram_")} == {"not_measurable"}
