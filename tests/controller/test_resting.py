import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from memcurve.cells import resting
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from memcurve_collector.local import LocalCollector
from memcurve_collector.watch import WatchSpec

CHILD = """
import sys
held = []
print(flush=True)
for _ in sys.stdin:
    {}
    print(flush=True)
"""
BURN = "import time; end = time.process_time() + 0.05; all(iter(lambda: time.process_time() < end, False))"


def rested_s(monkeypatch, folder, work="pass", *, windows=0, least_s=0, watched=True):
    """On a clock that only the rest's own sleeps move. A real process does its `work` in the first few windows."""
    slept = []
    command = [sys.executable, "-c", CHILD.format(work)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder) as child:
        child.stdout.readline()

        def sleep(seconds):
            if seconds and sum(map(bool, slept)) < windows:
                os.write(child.stdin.fileno(), b"\n")
                child.stdout.readline()
            slept.append(seconds)

        monkeypatch.setattr(resting, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: sum(slept)))
        where = {"pid": child.pid, "paths": [folder]} if watched else {}
        with LocalCollector().watch(WatchSpec(run="r", system="s", params="", repeat=1, **where)) as watcher:
            watcher.begin_phase(1, "idle")
            resting.rest_until_steady(watcher, 1, least_s)
            watcher.end_phase(1, "idle")
    return sum(slept)


@pytest.mark.parametrize("work", ["held.append(b'x' * 2**22)", "open('log', 'a').write('x')", BURN])
def test_a_rest_lasts_while_ram_files_or_cpu_time_move_and_then_ends(monkeypatch, tmp_path, work):
    assert 0.5 < rested_s(monkeypatch, tmp_path, work, windows=3) < 1.9


def test_a_system_that_asks_for_longer_gets_it(monkeypatch, tmp_path):
    assert rested_s(monkeypatch, tmp_path, least_s=10) == 10


def test_a_system_that_cannot_be_seen_gets_the_full_rest(monkeypatch, tmp_path):
    assert rested_s(monkeypatch, tmp_path, watched=False) == pytest.approx(2)


def test_servers_and_unknown_programs_get_the_full_rest():
    systems = ["sqlite-fts", "pg-gin", {"name": "mine", "command": [sys.executable]}]
    candidates = resolve_candidates(Plan.model_validate({"systems": systems}), str)
    assert [candidate.least_rest_s for candidate in candidates] == [0, 2, 2]
