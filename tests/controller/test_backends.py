"""Systems with back ends and environments of their own, through the whole path."""

import os
import shutil

import pytest

from memcurve.containers.images import DEFAULT_PYTHON_IMAGE
from memcurve_adapters.installing import MissingError, installed
from tests.lab import ROOT

SHELVED = ROOT / "tests/controller/shelved"


def shelved(name="shelved", **params):
    return {"name": name, "use": str(SHELVED), "params": params}


def assert_planted_sizes(run, system, prefix=""):
    def value(metric, slice_="all"):
        return run.value(system, metric, stage=200, repeat=1, slice=slice_)

    stored = 200 + 1  # With the event of store-then-find.
    assert value("disk_bytes", "role=vectors") == pytest.approx(stored * 4096, abs=8192)
    assert value("disk_bytes", "role=logs") == pytest.approx(stored * 8192, abs=8192)
    assert value("disk_bytes") == sum(value("disk_bytes", f"role={role}") for role in ("vectors", "logs", "other"))
    assert value("disk_bytes", f"component={prefix}shelf") >= stored * (4096 + 8192)
    assert value("disk_without_logs_bytes") == value("disk_bytes") - value("disk_bytes", "role=logs")
    assert 50e6 < value("ram_idle_bytes", f"component={prefix}shelf") < 70e6
    parts = run.rows(system=system, metric="ram_idle_bytes", stage=200, repeat=1)
    assert value("ram_idle_bytes") == sum(float(row["value"]) for row in parts if row["slice"] != "all")


@pytest.mark.slow
def test_a_back_end_is_measured_by_service_and_role_and_named_in_the_results(lab):
    run = lab.run(systems=[shelved(), {"name": "both", "fuse": ["shelved", "recent"]}], no_text=True)
    assert run.status == 0, run.output
    assert_planted_sizes(run, "shelved")
    assert_planted_sizes(run, "both", "shelved/")
    assert {row["params"] for row in run.rows(metric="disk_bytes")} == {"store=shelf", "shelved.store=shelf"}
    assert [cell["backends"] for cell in run.manifest["cells"]] == [{"shelf": "Shelf 3"}, {"shelved/shelf": "Shelf 3"}]
    unread = run.row("shelved", "store_bytes", stage=200, repeat=1, slice="component=shelf")
    assert (unread["value"], unread["outcome"]) == ("", "not_measurable")
    assert lab.processes() == []
    assert lab.memcurve("verify", lab.out).status == 0


def test_in_containers_it_is_measured_alike(lab, engine):
    lab.env["SHELF_IMAGE"] = os.environ.get("MEMCURVE_PYTHON_IMAGE", DEFAULT_PYTHON_IMAGE)
    run = lab.run(systems=[shelved(store="shelf"), {"name": "both", "fuse": ["shelved", "recent"]}], launcher="docker")
    assert run.status == 0, run.output
    assert_planted_sizes(run, "shelved")
    assert_planted_sizes(run, "both", "shelved/")
    assert run.manifest["cells"][0]["backends"] == {"shelf": lab.env["SHELF_IMAGE"]}
    assert engine.containers.list(all=True, filters={"label": f"memcurve.run={run.manifest['run']}"}) == []


@pytest.mark.slow
def test_what_is_missing_is_said_before_the_first_cell_and_fails_only_its_own(lab):
    run = lab.run(systems=["null", *(shelved(fault, fault=fault) for fault in ("absent", "checkpoint", "dead"))])
    assert run.status == 1
    cells = {cell["system"]: cell for cell in run.manifest["cells"]}
    assert [cell["state"] for cell in cells.values()] == ["done", "error", "error", "error"]
    for system, remedy in ("absent", "Install it."), ("checkpoint", "Get one."):
        assert cells[system]["note"].endswith(remedy)
        assert run.output.index(remedy) < run.output.index("null")
    assert "its service shelf exited with status 1 before it was ready" in cells["dead"]["note"]
    assert "the shelf fell down" in cells["dead"]["note"]
    assert lab.processes() == []


@pytest.mark.slow
def test_a_system_with_requirements_gets_them_and_cannot_import_the_lab(lab, tmp_path):
    folder = shutil.copytree(SHELVED, tmp_path / "own")
    (folder / "requirements.txt").write_text("six==1.16.0\n")
    (folder / "adapter.py").write_text(
        "import six\nassert six.__version__ == '1.16.0'\n" + (SHELVED / "adapter.py").read_text()
    )
    run = lab.run(systems=["./own", shelved()], stages=[20])
    assert [cell["info"]["version"] for cell in run.manifest["cells"]] == ["1", "sees the lab"], run.output


@pytest.mark.slow
def test_check_starts_a_system_by_its_name(lab):
    checked = lab.memcurve("check", "recent")
    assert checked.status == 0 and " 0 broken" in checked.output
    unknown = lab.memcurve("check", "recnt")
    assert unknown.status == 2 and "recent" in unknown.output
    assert lab.processes() == []


@pytest.mark.slow
def test_check_shows_why_a_system_did_not_start(lab):
    lab.memcurve("new", "mine")
    (lab.folder / "mine/adapter.py").write_text("raise RuntimeError('no licence key')")
    checked = lab.memcurve("check", "./mine")
    assert checked.status == 1 and "RuntimeError: no licence key" in checked.output


def test_an_install_that_fails_or_is_killed_leaves_nothing_that_is_used(tmp_path):
    def fail(folder):
        folder.mkdir()
        raise MissingError

    with pytest.raises(MissingError):
        installed(tmp_path / "server", fail)
    assert not (tmp_path / "server").exists()
    (tmp_path / "server/half").mkdir(parents=True)
    assert not (installed(tmp_path / "server", lambda folder: folder.mkdir()) / "half").exists()
    assert installed(tmp_path / "server", fail).is_dir()
