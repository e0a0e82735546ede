"""Trials written down by hand, and stages that are run in this process."""

from contextlib import nullcontext
from dataclasses import replace

from memcurve_analysis.figures import Subject
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.samples import StageSample
from memcurve_contract.client import Client
from memcurve_suites.api import CellFailedError
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import prepare_script
from memcurve_suites.load.options import LoadOptions
from memcurve_suites.load.protocol import run_stage
from memcurve_suites.load.samples import LoadTrial
from memcurve_suites.load.transport import Endpoint
from memcurve_workloads.synthetic import SyntheticWorld

STAGE = 100
# A target that no busy machine misses, so that only what is planted decides.
SMALL = {"mixes": ["read"], "rates": [500], "trial_s": 0.2, "concurrency": [], "findable_writes": 0, "p99_ms": 60_000}


def trial(rate=100, waited=(0,) * 200, outcomes=None, **fields):
    calls = len(waited)
    usual = {
        "stage": STAGE,
        "mix": "write",
        "purpose": "rate" if rate else "concurrency",
        "connections": 32,
        "target_ms": 100,
        "grown": 0,
        "seconds": calls / (rate or 100),
        "kinds": "w" * calls,
        "service_ms": [1] * calls,
        "deadline_s": calls / (rate or 100) + 1,
        "lag_ms": 1,
        "busy_s": 0,
        "cpu_s": 0,
        "drain_s": 0,
    }
    return LoadTrial(rate=rate, waited_ms=waited if rate else [], outcomes=outcomes or "." * calls, **usual | fields)


def overloaded(rate):
    return trial(rate, waited=range(0, 2000, 10))


def rows_of(samples, outcome="ok", served="", **own):
    """By slice and metric."""
    options = {"load": LoadOptions(**{"mixes": ["write"], "concurrency": []} | own).model_dump()}
    subject = Subject(run="r", suite="load", workload="w", system="s", params="", repeat=1, k=10, options=options)
    subject = replace(subject, concurrency=served)
    end = StageSample(stage=STAGE, agents=1, events=STAGE, outcome=outcome, note="" if outcome == "ok" else "cut")
    rows = measure_stage(subject, STAGE, [*samples, end])
    by_key = {(row.slice, row.metric): row for row in rows}
    assert len(by_key) == len(rows)
    return by_key


class Cell:
    """With no instruments."""

    agent_salt = ""
    timed = True

    def __init__(self, client):
        self.client, self.info, self.samples, self.failure = client, client.info().reply, [], None
        self.record = self.samples.append

    def uses_embeddings(self):
        return False

    def phase(self, name, stage, steps):
        return nullcontext(lambda steps: None)

    def ensure_alive(self, after):
        pass

    def finish_stage(self, stage):
        pass


def measure(server, folder, *, timeout_s=300, **own):
    """The cell after one stage, with its `rows`, its `trials`, and any `failure`."""
    own = SMALL | own
    script = prepare_script(
        SyntheticWorld(0), [STAGE], queries=20, warmups=0, seed=0, spool=folder / "spool", advance=lambda _: None
    )
    options = CommonOptions(idle_s=0, timeout_s=timeout_s)
    with server.serving() as url, Client(url, server.token) as client:
        cell = server.cell = Cell(client)
        try:
            endpoint = Endpoint(url, server.token)
            run_stage(cell, endpoint, script, script.stages[0], k=10, seed=0, own=LoadOptions(**own), options=options)
        except CellFailedError as failure:
            cell.failure = failure
    cell.rows = rows_of(cell.samples, cell.failure.outcome if cell.failure else "ok", **own)
    cell.trials = [sample for sample in cell.samples if isinstance(sample, LoadTrial)]
    return cell
