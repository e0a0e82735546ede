"""The suite in the lab's other workings: plans, privacy, budgets, resuming and outside services."""

import os
import signal
import sys

import pytest

from memcurve.bundles.verification import verify_bundle
from memcurve.child import free_port, run_child
from memcurve.plans.source import PlanError, checked_plan
from memcurve_adapters.recipe import listens
from memcurve_suites.durability.figures import DURABILITY_METRICS
from memcurve_suites.durability.options import DurabilityOptions
from tests.durability.trials import KILLS, SERVER, flawed, plan, run
from tests.lab import ROOT, wait_until


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"workload": "chat.jsonl"}, "workload"),
        ({"queries": 5}, "queries"),
        ({"stages": [10, 20]}, "stages"),
        ({"stages": ["1M"]}, "stages"),
        ({"options": {"durability": {"kills": 0}}}, "kills"),
        ({"options": {"durability": {"kils": 3}}}, "kils"),
        ({"suite": "scaling", "options": {"durability": {}}}, "durability"),
    ],
)
def test_a_plan_that_does_not_fit_the_suite_is_refused_at_its_place(tmp_path, keys, place):
    with pytest.raises(PlanError) as refusal:
        checked_plan({"systems": ["null"], "suite": "durability"} | keys, tmp_path)
    assert [location[-1] for location, _ in refusal.value.faults] == [place]


def test_only_a_plan_of_the_suite_spells_out_its_options(tmp_path):
    for suite, has in (("scaling", False), ("durability", True)):
        assert (
            "durability" in checked_plan({"systems": ["null"], "suite": suite}, tmp_path).model_dump()["options"]
        ) == has


@pytest.mark.slow
def test_a_bundle_without_text_keeps_the_figures_of_each_repeat_and_none_of_the_systems_words(lab):
    finished = run(lab, [flawed("does-not-start"), flawed("cannot-read")], no_text=True, repeats=2)
    assert verify_bundle(lab.out).faults == []
    row = finished.row("does-not-start", "stores_unreadable", repeat="")
    assert row["value"] == str(KILLS) and "kill 1: it did not start; " in row["note"]
    assert any("process death, not power loss" in note for note in finished.manifest["notes"])
    assert not [path.name for path in lab.out.iterdir() if "planted: " in path.read_text()]


@pytest.mark.slow
def test_a_service_that_the_lab_did_not_start_is_never_killed(lab):
    port = free_port()
    env = os.environ | {"MEMCURVE_PORT": str(port), "MEMCURVE_DATA": str(lab.folder)}
    command = [sys.executable, str(SERVER), "races", "list"]
    with run_child(command, env=env, cwd=lab.folder, log=lab.folder / "log") as service:
        wait_until(lambda: listens("127.0.0.1", port))
        finished = run(lab, [{"name": "mine", "url": f"http://127.0.0.1:{port}", "watch": {"pid": service.pid}}])
        assert service.status is None
    row = finished.row("mine", "events_lost")
    assert row["outcome"] == "unsupported" and "cannot kill it" in row["note"]
    assert finished.value("mine", "concurrent_events_lost") > 0
    assert verify_bundle(lab.out).faults == []


@pytest.mark.slow
def test_a_time_budget_runs_on_through_restarts_and_a_part_of_the_kills_gives_no_figure(lab):
    finished = run(lab, [flawed("sound", "list")], {"kills": 1000}, budget={"time_s": 3})
    row = finished.row("sound", "events_lost")
    assert (row["value"], row["outcome"]) == ("", "stopped") and "time budget" in row["note"]
    assert verify_bundle(lab.out).faults == []
    assert lab.processes() == []


@pytest.mark.slow
def test_an_interrupted_run_leaves_no_process_and_is_resumed(lab):
    running = lab.start("run", plan(lab, [flawed("sound", "list")], {"kills": 8}))
    servers = set()
    wait_until(
        lambda: (
            servers.update(p.pid for p in lab.processes() if "MEMCURVE_PORT" in p.info["environ"]) or len(servers) > 1
        )
    )
    running.send_signal(signal.SIGINT)
    assert lab.finish(running).status == 130
    assert lab.processes() == []
    resumed = lab.memcurve("resume", lab.out)
    assert resumed.status == 0, resumed.output
    assert resumed.row("sound", "stores_unreadable")["n"] == "8"
    assert verify_bundle(lab.out).faults == []


def test_the_methodology_lists_the_metrics_and_the_options():
    page = (ROOT / "methodology/durability.md").read_text()
    assert "\n".join(f"| `{metric.name}` | {metric.unit} | {metric.meaning} |" for metric in DURABILITY_METRICS) in page
    assert all(f"| `{name}` | {field.default} |" in page for name, field in DurabilityOptions.model_fields.items())
