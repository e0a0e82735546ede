"""Whole runs in the test's own process."""

from memcurve.home import Home
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.source import checked_plan
from memcurve.progress import Progress
from memcurve.running.run import run_plan
from tests.lab import QUICK


def run_here(folder, **keys):
    plan = checked_plan({"out": "out"} | keys | {"options": QUICK | keys.get("options", {})}, folder)
    (folder / "home").mkdir(exist_ok=True)
    return run_plan(plan, resolve_candidates(plan, str), Home(folder / "home"), Progress())


def row_of(result, system, metric, params="", **wanted):
    wanted |= {"system": system, "metric": metric, "params": params, "slice": "all"}
    (row,) = (row for row in result.measurements if all(getattr(row, key) == wanted[key] for key in wanted))
    return row
