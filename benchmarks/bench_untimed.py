"""Untimed runs: mem0's extraction against a slow model, and with MEMCURVE_TEST_DATA, LoCoMo against a bare script.

The slow model is a stand-in, which gives the scripted model's replies.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from benchmarks.lab import LabRun, Target, run_lab
from benchmarks.slow_model import SlowModel
from memcurve.home import Home
from memcurve_analysis.machines import timing_names
from memcurve_workloads.synthetic import SyntheticWorld

_AGENTS, _EVENTS, _FEW_EVENTS, _QUESTIONS = 32, 40, 5, 3
_DELAY_S, _ALLOWED = 0.5, 4
_TURNS = 3


def measure(scratch: Path) -> Iterator[Target]:
    if (data := os.environ.get("MEMCURVE_TEST_DATA")) and (locomo := Path(data, "locomo10.json")).exists():
        yield from _on_locomo(locomo, scratch)
    # Each run has a new home, and must not install mem0 again.
    os.environ["MEMCURVE_INSTALLS"] = str(Home.from_environment().installs)
    yield _under_a_limit(scratch)
    yield from _extracting(scratch)


def _on_locomo(file: Path, scratch: Path) -> Iterator[Target]:
    bare, runs, script = [], [], Path(__file__).with_name("locomo_direct.py")
    for turn in range(_TURNS):
        start = time.perf_counter()
        recall = float(subprocess.check_output([sys.executable, script, file, mkdtemp(dir=scratch)]))
        bare.append(time.perf_counter() - start)
        runs.append(run_lab(["--system", "sqlite-fts", "--workload", str(file), "--untimed"], scratch / f"lab-{turn}"))
    lab_s, bare_s = median(run.seconds for run in runs), median(bare)
    detail = f"{lab_s:.1f} s against {bare_s:.1f} s; recall@10 {runs[0].figures('recall@10')[0]:.3f} and {recall:.3f}"
    yield Target("LoCoMo on sqlite-fts with its report, over a bare script", lab_s / bare_s, 3, detail)


def _extracting(scratch: Path) -> Iterator[Target]:
    """The timed run's model answers at once. Its calls come one at a time, so their waits are added to its time."""
    with SlowModel(0) as quick:
        timed = _run_mem0(scratch / "timed", quick, _EVENTS, options={"single_writes": 0, "warmups": 0})
    if quick.most != 1:
        raise RuntimeError(f"The timed run made {quick.most} calls at once.")
    with SlowModel(_DELAY_S) as slow:
        untimed = _run_mem0(scratch / "untimed", slow, _EVENTS, timed=False)
    serial_s = timed.seconds + quick.answered * _DELAY_S
    detail = (
        f"{untimed.seconds:.0f} s with up to {slow.most} calls at once, against {timed.seconds:.0f} s "
        f"plus {quick.answered:,} waits of {_DELAY_S} s"
    )
    name = f"mem0-extract over {_AGENTS} agents, untimed over one call at a time"
    yield Target(name, untimed.seconds / serial_s, 0.1, detail)
    ours, theirs = _figures(untimed), _figures(timed)
    unlike = [key for key in sorted({*ours, *theirs}, key=str) if ours.get(key) != theirs.get(key)]
    said = "".join(f"; {key[0]} {key[1]}: {ours.get(key)} and {theirs.get(key)}" for key in unlike[:8])
    yield Target("its figures that differ from the timed run's", len(unlike), 0, f"of {len(theirs):,}{said}")


def _under_a_limit(scratch: Path) -> Target:
    """`run_lab` ends the benchmark if the run fails."""
    with SlowModel(_DELAY_S, at_once=_ALLOWED) as model:
        _run_mem0(scratch / "limited", model, _FEW_EVENTS, timed=False)
    # mem0 makes one call an event. Those before them are trials, between which the run is still starting.
    calls = _AGENTS * _FEW_EVENTS
    seconds = model.ended - model.admitted[-calls]
    detail = f"{calls} calls while storing in {seconds:.1f} s, and {model.turned_away} turned away"
    unused = 1 - calls * _DELAY_S / _ALLOWED / seconds
    return Target(f"the share of {_ALLOWED} calls at once left unused", unused, 0.2, detail)


def _run_mem0(folder: Path, model: SlowModel, length: int, **keys: object) -> LabRun:
    events, questions = [], []
    for agent in range(_AGENTS):
        world = SyntheticWorld(agent)
        for place, event in enumerate(world.events(0, 0, length)):
            events.append({"agent": agent, "id": f"{agent}-{place}", "text": event.text, "time": event.time})
        for question in world.questions(length, _QUESTIONS):
            if gold := [f"{agent}-{min(fact.positions)}" for fact in question.gold]:
                questions.append({"agent": agent, "question": question.text, "evidence": gold})
    folder.mkdir()
    for name, rows in ("events", events), ("questions", questions):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    plan = {"systems": ["mem0-extract"], "workload": "events.jsonl", "questions": "questions.jsonl", **keys}
    (folder / "plan.yaml").write_text(json.dumps(plan))
    return run_lab([str(folder / "plan.yaml"), "--chat", f"slow={model.url}"], folder / "lab")


def _figures(run: LabRun) -> dict[tuple[str, str, str], float | None]:
    timings = timing_names(run.bundle.manifest())
    rows = (row for row in run.bundle.measurements() if row.metric not in timings and row.value is not None)
    return {(row.metric, row.slice, row.params): row.value for row in rows if row.repeat}
