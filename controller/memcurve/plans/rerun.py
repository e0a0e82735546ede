"""A bundle's plan.yaml, which measures the same again."""

import json
import sys
from typing import Any

import yaml

from memcurve_analysis.manifest import Manifest

_OF_ONE_RUN = ("out", "server", "cluster")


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
