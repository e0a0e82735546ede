"""A run's whole plan, kept in the home until the run is done, so that it can be resumed.

The manifest will not do: it lacks `env`, and one that came in a bundle from elsewhere must never name what is run.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.home.private_files import write_private
from memcurve.plans.plan import Plan, add_env
from memcurve_analysis.suites import load_suite


def keep_plan(home: Home, run: str, plan: Plan) -> None:
    whole = plan.model_dump(mode="json", exclude_none=True)
    add_env(whole["systems"], plan.systems)
    write_private(_path(home, run), json.dumps(whole))


def has_kept_plan(home: Home, run: str) -> bool:
    return "/" not in run and "\0" not in run and _path(home, run).is_file()


def kept_plan(home: Home, run: str) -> Plan:
    if not has_kept_plan(home, run):
        raise InputError(
            f"Run {run} was not started in the lab at {home.root}, so it cannot be resumed here. "
            "Set MEMCURVE_HOME to the lab that started it, or run its bundle's plan.yaml anew."
        )
    whole = json.loads(_path(home, run).read_text())
    if "/" in whole["suite"]:
        load_suite(Path(whole["suite"]))
    return Plan.model_validate(whole)


def drop_plan(home: Home, run: str) -> None:
    _path(home, run).unlink(missing_ok=True)
    shutil.rmtree(_path(home, run).with_suffix(".classes"), ignore_errors=True)


@contextmanager
def classes_of(home: Home, run: str) -> Iterator[Path]:
    """For the folders of a new run's `Memory` classes. They may hold a user's data, and stay only as the plan does."""
    try:
        yield _path(home, run).with_suffix(".classes")
    finally:
        if not has_kept_plan(home, run):
            drop_plan(home, run)


def _path(home: Home, run: str) -> Path:
    return home.root / "plans" / f"{run}.json"
