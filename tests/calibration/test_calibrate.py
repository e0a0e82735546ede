import sys
from dataclasses import replace
from pathlib import Path

import pytest
import typer

from memcurve.calibration import cases
from memcurve.calibration.cases import CHECKS
from memcurve.cli.commands.lab import calibrate
from memcurve_adapters.manifest import packaged_systems
from memcurve_collector import local, memory, processes, touches
from memcurve_results.bundle import Bundle
from memcurve_suites.common.asking import Asker
from tests.engine import inventory
from tests.lab import ROOT, Lab

UNTIMED = [check for check in CHECKS if not check.is_timing]
ALL_HELD = f"{len(UNTIMED)} held, 0 off, 0 not measurable."

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="RAM is measurable on Linux alone")


def named(name):
    (check,) = (check for check in CHECKS if check.name == name)
    return check


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    finished = lab.memcurve("calibrate", "--no-timings", "--out", lab.out)
    assert not lab.processes()
    return finished


@pytest.fixture(scope="module")
def rows(finished):
    return Bundle(finished.out).measurements()


@pytest.mark.slow
def test_all_that_is_no_timing_holds_with_the_local_launcher(finished):
    assert finished.status == 0 and ALL_HELD in finished.output, finished.output


def test_all_that_is_no_timing_holds_with_the_docker_launcher(lab, engine):
    before = inventory(engine)
    finished = lab.memcurve("calibrate", "--no-timings", "--launcher", "docker", "--out", lab.out)
    assert finished.status == 0 and ALL_HELD in finished.output, finished.output
    assert {cell["launcher"] for cell in finished.manifest["cells"]} == {"docker"}
    assert inventory(engine) == before


@pytest.mark.slow
def test_it_leaves_no_run_and_no_system_in_the_lab(finished):
    home = finished.out.parent / "home"
    assert {path.name for path in home.rglob("*") if path.is_file()} == {"scratch.lock", ".in-use", ".runs-begun"}
    assert not {folder for folder, _ in cases.SYSTEMS.values()} & packaged_systems().keys()


def count_lengths(patch):
    def lengths(roots, counted):
        return sum(path.stat().st_size for root in roots for path in root.rglob("*"))

    patch.setattr(local, "allocated_bytes", lengths)


def sum_resident_sizes(patch):
    patch.setattr(processes.ProcFsProbe, "_each_page_once", lambda self, pids, summed: summed)


def never_sample(patch):
    patch.setattr(memory, "SAMPLE_INTERVAL_S", 3600)


def count_whole_files(patch):
    def lengths(self, paths, pids):
        return {"touched": {path: Path(path).stat().st_size for path in paths}}

    patch.setattr(touches.Touches, "_ask", lengths)


def keep_every_hit(patch):
    start = Asker.__init__
    patch.setattr(Asker, "__init__", lambda *given, **named: start(*given[:-1], 1000, **named))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sabotage", "system", "off"),
    [
        (count_lengths, "sparse", {"written to a sparse 1 GB"}),
        (sum_resident_sizes, "shared", {"shared by two: idle", "shared by two: peak"}),
        (never_sample, "spike", {"0.5 s spike: peak"}),
        (count_whole_files, "reading", {"a quarter read: serving"}),
        (keep_every_hit, "prompt", {"30 hits: hits_mean", "30 hits: context"}),
    ],
)
def test_a_broken_probe_fails_its_case_with_status_1(sabotage, system, off, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path))
    monkeypatch.setattr(cases, "CHECKS", [check for check in CHECKS if check.system == system])
    sabotage(monkeypatch)
    with pytest.raises(typer.Exit) as ended:
        calibrate(no_timings=True)
    failed = [line for line in capsys.readouterr().out.splitlines() if line.endswith("OFF")]
    assert ended.value.exit_code == 1
    assert {line.split("  ")[0] for line in failed} == off
    assert not any(" - " in line for line in failed), "it must be off by its figure, and not for want of one"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "outcome", "verdict"),
    [
        ("heap an event", "not_measurable", "not measurable"),
        ("linear growth: law", "not_measurable", "not measurable"),
        ("heap an event", "error", "off"),
        ("gold 11th: recall@10", "not_measurable", "off"),
    ],
)
def test_a_missing_figure_never_holds_and_only_ram_and_disk_may_be_hidden(rows, name, outcome, verdict):
    result = named(name).judge([replace(row, value=None, outcome=outcome, note="why") for row in rows])
    assert (result.verdict, result.measured, result.note) == (verdict, None, "why")


def test_no_check_holds_without_rows():
    assert {check.judge([]).verdict for check in CHECKS} == {"off"}


@pytest.mark.slow
def test_a_law_holds_for_its_own_system_alone(rows):
    laws = [check for check in CHECKS if check.name.endswith(": law")]
    for check in laws:
        held = [other.system for other in laws if replace(check, system=other.system).judge(rows).verdict == "held"]
        assert held == [check.system]


def test_the_method_names_every_planted_system():
    page = (ROOT / "methodology/calibration.md").read_text()
    assert not [system for system in cases.SYSTEMS if f"`{system}`" not in page]
