"""The key under which a plan's prepared events are cached."""

import json
import os
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import memcurve_analysis.manifest
import memcurve_suites.common
import memcurve_workloads
from memcurve.home.event_cache import GENERATED, OF_FILES, digests
from memcurve.plans.plan import Plan
from memcurve_suites.api import SYNTHETIC

_CODE = (*memcurve_workloads.__path__, *memcurve_suites.common.__path__, memcurve_analysis.manifest.__file__)


def input_key(plan: Plan) -> str | None:
    """Of the inputs' content, every option, and the code that reads them. None if they are not to be kept."""
    names = [name for name in (plan.workload, plan.questions, *plan.options.files.values()) if name]
    files = [name for name in names if name != SYNTHETIC]
    if files and plan.no_text:
        return None
    try:
        content = [list(digests(Path(path))) for path in (*files, *_CODE, Path(__file__).with_name("inputs.py"))]
    except OSError:
        return None
    asked = plan.model_dump(mode="json", include={"suite", "workload", "questions", "stages", "queries", "seed"})
    suite = plan.chosen_suite
    facts = [asked, repr(plan.options), suite.granularity, list(suite.stages), content, sys.version, _libraries()]
    return f"{sha256(json.dumps(facts).encode()).hexdigest()}.{OF_FILES if files else GENERATED}"


def _libraries() -> list[str]:
    """The name of each one's folder of metadata holds its version."""
    names = set[str]()
    for folder in filter(None, sys.path):
        with suppress(OSError):
            names.update(entry.name for entry in os.scandir(folder) if entry.name.endswith(".dist-info"))
    return sorted(names)
