import os
import signal

import pytest

from tests.lab import Lab, planted, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    early = [planted(fault, fault=fault) for fault in ("crash-at-start", "drop", "not-empty")]
    late = [planted(fault, fault=fault, after=150) for fault in ("die-storing", "die-asked", "hang-storing")]
    systems = [*early, *late, planted("fail-asked", fault="fail-asked", after=50), planted("sound")]
    finished = lab.run(systems=systems, stages=[100, 200, 300], options={"timeout_s": 3})
    assert not lab.processes()
    return finished


def cell(finished, system):
    return next(cell for cell in finished.manifest["cells"] if cell["system"] == system)


def test_a_failed_cell_gives_status_1_and_the_other_cells_go_on(finished):
    assert (finished.status, finished.manifest["state"]) == (1, "failed")
    assert cell(finished, "sound")["state"] == "done"
    assert (finished.out / "report.html").exists()


def test_a_system_that_dies_is_shown_with_the_end_of_its_log(finished):
    assert "stopped at 150 events, because the system exited with status 7" in finished.output
    assert "planted: last words" in finished.output
    assert "no licence file" in cell(finished, "crash-at-start")["log_tail"]


@pytest.mark.parametrize(
    ("system", "outcome"), [("die-storing", "error"), ("die-asked", "error"), ("hang-storing", "timeout")]
)
def test_earlier_stages_stand_and_nothing_is_carried_forward(finished, system, outcome):
    rows = [finished.row(system, "recall@10", stage=stage) for stage in (100, 200, 300)]
    assert [row["outcome"] for row in rows] == ["ok", outcome, "stopped"]
    assert [row["value"] for row in rows] == [finished.row("sound", "recall@10", stage=100)["value"], "", ""]


@pytest.mark.parametrize(("system", "reason"), [("drop", "did not find a stored event"), ("not-empty", "had stored")])
def test_a_broken_set_up_is_an_error_and_never_a_low_recall(finished, system, reason):
    row = finished.row(system, "recall@10", stage=100)
    assert (row["value"], row["outcome"]) == ("", "error") and reason in row["note"]


def test_failed_questions_are_misses_and_do_not_fail_the_cell(finished):
    assert cell(finished, "fail-asked")["state"] == "done"
    assert 0 < finished.value("fail-asked", "error_rate", stage=300) < 1
    failing, sound = (finished.row(system, "recall@10", stage=300) for system in ("fail-asked", "sound"))
    assert failing["n"] == sound["n"] and float(failing["value"]) < float(sound["value"])
    assert "questions failed at 300 events" in finished.output


def start_hanging(lab):
    process = lab.start("run", lab.plan(systems=[planted("slow", fault="hang-storing", after=150), "null"]))
    wait_until(lambda: any("hanging" in log.read_text() for log in lab.folder.glob("home/scratch/*/cell-1/log")))
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_what_was_measured_and_leaves_no_process(lab, number):
    process = start_hanging(lab)
    os.killpg(process.pid, number)
    os.killpg(process.pid, number)
    finished = lab.finish(process)
    assert (finished.status, finished.manifest["state"]) == (130, "cancelled"), finished.output
    assert finished.value("slow", "recall@10", stage=100) > 0
    assert "stopped at 150 events" in finished.row("slow", "recall@10", stage=200)["note"]
    assert finished.row("null", "recall@10", stage=100)["outcome"] == "stopped"
    assert (finished.out / "report.html").exists()
    assert not lab.processes()


def test_a_killed_controller_takes_its_systems_with_it(lab):
    process = start_hanging(lab)
    assert len(lab.processes()) > 1
    process.kill()
    lab.finish(process)
    wait_until(lambda: not lab.processes(), seconds=20)
