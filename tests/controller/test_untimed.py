import json
import os
import re
import signal
from pathlib import Path

import psutil
import pytest

import memcurve
from memcurve.errors import InputError
from memcurve_analysis.machines import UNTIMED, timing_names
from memcurve_results.bundle import Bundle
from memcurve_workloads.synthetic import SyntheticWorld
from tests.lab import Lab, wait_until

SHARED = str(Path(__file__).with_name("shared_index"))
AGENTS, EVENTS = 4, 30
NO_EXTRA_CALLS = {"single_writes": 0, "warmups": 0, "probe_s": 0}


def plan_of(lab, **keys):
    """The agents' questions take turns, so that an order by agent is not the order of the samples."""
    worlds = list(enumerate(map(SyntheticWorld, range(AGENTS))))
    events = [
        {"agent": agent, "id": f"{agent}-{place}", "text": event.text, "time": event.time}
        for agent, world in worlds
        for place, event in enumerate(world.events(0, 0, EVENTS))
    ]
    questions = [
        {"agent": event["agent"], "question": event["text"][:40], "evidence": [event["id"]]}
        for place in range(0, EVENTS, 5)
        for event in events[place::EVENTS]
    ]
    for name, rows in ("events", events), ("questions", questions):
        (lab.folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    usual = {"systems": [SHARED, "sqlite-fts"], "workload": "events.jsonl", "questions": "questions.jsonl"}
    usual |= {"stages": [16, EVENTS], "k": 3, "models": {"chat": "scripted"}, "options": {"probe_s": 0}, "out": "out"}
    (lab.folder / "plan.yaml").write_text(json.dumps(usual | keys))
    return "plan.yaml"


def most_at_once(lab):
    return max(map(int, (lab.folder / "at-once").read_text().split()))


def replies(finished):
    queries = Bundle(finished.out).samples("query")
    return sorted(
        ((cell, one.stage, one.question, one.hits) for cell, one in queries if one.purpose in ("measured", "panel")),
        key=lambda reply: reply[0],
    )


def figures(finished):
    timings = timing_names(Bundle(finished.out).manifest())
    return {
        (row["system"], row["stage"], row["slice"], row["metric"]): (row["value"], row["low"], row["high"])
        for row in finished.rows()
        if row["metric"] not in timings and not any(name in row["slice"] for name in timings)
    }


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    labs = Lab(tmp_path_factory.mktemp("timed")), Lab(tmp_path_factory.mktemp("untimed"))
    timed = labs[0].memcurve("run", plan_of(labs[0], options=NO_EXTRA_CALLS | {"idle_s": 0}))
    untimed = labs[1].memcurve("run", plan_of(labs[1]), "--untimed")
    assert (timed.status, untimed.status) == (0, 0), timed.output + untimed.output
    return labs, timed, untimed


@pytest.mark.slow
def test_agents_go_side_by_side_and_every_hit_and_figure_is_the_timed_runs(runs):
    labs, timed, untimed = runs
    assert most_at_once(labs[0]) == 1
    assert most_at_once(labs[1]) > 1
    assert replies(untimed) == replies(timed)
    assert figures(untimed) == figures(timed)
    for phase in ("ingest", "retrieve"):
        assert untimed.value("shared_index", "chat_prompt_tokens", stage=EVENTS, slice=f"phase={phase}", repeat=1) > 0


@pytest.mark.slow
def test_no_time_or_ram_is_given_and_the_report_has_no_holes_for_them(runs):
    labs, _, untimed = runs
    rows = [row for row in untimed.rows(repeat=1) if row["metric"] in timing_names(Bundle(untimed.out).manifest())]
    assert {"retrieve_ms_p50", "ram_idle_bytes", "cpu_s", "chat_s"} <= {row["metric"] for row in rows}
    assert {(row["value"], row["outcome"], row["note"]) for row in rows} == {("", "not_measurable", UNTIMED)}
    assert memcurve.load(untimed.out).questions()["ms"].isna().all()
    assert f"Missing: {UNTIMED}" not in (untimed.out / "report.html").read_text()
    assert labs[1].memcurve("verify", untimed.out).status == 0


@pytest.mark.slow
def test_an_untimed_run_is_compared_with_a_timed_one_on_quality(runs):
    labs, timed, untimed = runs
    compared = labs[0].memcurve("compare", f"{timed.out}:sqlite-fts", f"{untimed.out}:sqlite-fts")
    assert compared.status == 0, compared.output
    assert re.search(r"recall@3 .* identical", compared.output)
    assert re.search(r"retrieve_ms_p50 .* missing .* cannot tell", compared.output)
    assert "B was untimed" in compared.output


@pytest.mark.slow
def test_a_budget_stops_agents_in_mid_call_and_an_interrupted_run_resumes(tmp_path):
    lab, hanging = Lab(tmp_path), {"use": SHARED, "params": {"hang": True}}
    (tmp_path / "hang").touch()
    stopped = lab.memcurve("run", plan_of(lab, systems=[hanging], timed=False, budget={"time_s": 3}, out="stopped"))
    assert "it used up its time budget" in stopped.output
    for mark in tmp_path.glob("hanging-*"):
        mark.unlink()

    running = lab.start("run", plan_of(lab, systems=[hanging], timed=False, repeats=2))
    wait_until(lambda: list(tmp_path.glob("hanging-*")))
    # Any thread may be the one that takes a signal. On Linux, a thread's id says which.
    os.kill(psutil.Process(running.pid).threads()[-1].id if psutil.LINUX else running.pid, signal.SIGINT)
    interrupted = lab.finish(running)
    assert [cell["state"] for cell in interrupted.manifest["cells"]] == ["interrupted"] * 2, interrupted.output
    assert not lab.processes()

    (tmp_path / "hang").unlink()
    resumed = lab.memcurve("resume", interrupted.manifest["run"])
    assert resumed.status == 0, resumed.output
    by_cell = [[reply[1:] for reply in replies(resumed) if reply[0] == cell] for cell in (1, 2)]
    assert by_cell[0] == by_cell[1] != []


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"suite": "load", "timed": False}, "timed: the load suite needs its timings"),
        ({"options": {"agents_at_once": 4}}, "a timed run makes one call at a time"),
    ],
)
def test_a_plan_that_cannot_be_untimed_is_refused(keys, said, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path))
    with pytest.raises(InputError, match=said):
        memcurve.run(systems=["null"], **keys)


@pytest.mark.slow
def test_a_dry_run_suggests_it_where_a_system_waits_on_a_model(tmp_path):
    lab, models = Lab(tmp_path), {"chat": {"name": "any", "url": "http://127.0.0.1:9/v1"}}
    extracting = lab.memcurve("run", plan_of(lab, systems=["mem0-extract"], models=models, repeats=9), "--dry-run")
    assert "add --untimed: it stores up to 4 agents side by side" in extracting.output
    assert "--untimed" not in lab.memcurve("run", plan_of(lab, systems=["sqlite-fts"]), "--dry-run").output
