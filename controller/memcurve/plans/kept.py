"""A run's plan written down again: whole in the home, so that it can be resumed, and as its bundle's plan.yaml.

The manifest will not do for resuming: it lacks `env`, and one from elsewhere must never name what is run.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.home.private_files import write_private
from memcurve.plans.plan import Plan, add_env
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.suites import load_suite

_OF_ONE_RUN = ("out", "server", "cluster")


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
    """For a new run's `Memory` classes and DataFrames. They may hold a user's data, and stay only as the plan does."""
    try:
        yield _path(home, run).with_suffix(".classes")
    finally:
        if not has_kept_plan(home, run):
            drop_plan(home, run)


def _path(home: Home, run: str) -> Path:
    return home.root / "plans" / f"{run}.json"


def rerun_plan(manifest: Manifest) -> str:
    """Defaults are spelt out, so that a later version's do not take their place."""
    comments = ["`memcurve run plan.yaml` measures the same again. Paths are those of the machine that measured."]
    if manifest.text_left_out:
        comments.append("This is a --no-text bundle. First fill in the paths and names that were left out.")
    for system, names in {cell.system: cell.env_names for cell in manifest.cells if cell.env_names}.items():
        comments.append(f"The `env` of {json.dumps(system)} is left out, as it may hold keys. Set {json.dumps(names)}.")
    plan = without_unset({key: value for key, value in manifest.plan.items() if key not in _OF_ONE_RUN})
    plan["suite"] = manifest.suite_folder or plan["suite"]
    return "".join(f"# {line}\n" for line in comments) + yaml.safe_dump(plan, sort_keys=False, width=sys.maxsize)


def without_unset(value: Any) -> Any:
    if isinstance(value, list):
        return [without_unset(item) for item in value]
    if not isinstance(value, dict):
        return value
    # Among a system's parameters, null is a value like any other.
    return {key: item if key == "params" else without_unset(item) for key, item in value.items() if item is not None}
