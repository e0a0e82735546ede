"""What `memcurve runs` prints."""

import json
from typing import Any

from memcurve.bundles.records import bundle_of
from memcurve.home import Home
from memcurve.plans.kept import has_kept_plan
from memcurve.remote.status import describe
from memcurve_analysis.formatting import printable
from memcurve_analysis.manifest import Manifest
from memcurve_results.queue import Job, Queue


def print_runs(home: Home, *, as_json: bool) -> None:
    with home.open_database() as database:
        queue = Queue(database.engine)
        runs = [_listed(job, manifest, home) for job, manifest in queue.look_up(queue.run_ids())]
    runs.sort(key=lambda run: run["when"], reverse=True)
    if as_json:
        print(json.dumps([run | {"when": run["when"].isoformat()} for run in runs], indent=2))
        return
    if not runs:
        print(f"The lab at {home.root} holds no runs. Make one with `memcurve run`.")
        return
    rows = [list(runs[0])]
    for run in runs:
        shown = run | {"when": f"{run['when'].astimezone():%Y-%m-%d %H:%M}", "systems": ", ".join(run["systems"])}
        rows.append([" ".join(printable(text or "-").split("\n")) for text in shown.values()])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _listed(job: Job | None, manifest: Manifest | None, home: Home) -> dict[str, Any]:
    """A queued run has no manifest yet, and one whose process was killed still calls itself running."""
    run = describe(job, manifest)
    killed = run.state == "running" and not job and has_kept_plan(home, run.id) and not home.is_running(run.id)
    bundle = manifest and bundle_of(manifest, home)
    return {
        "id": run.id,
        "when": run.submitted,
        "state": "killed" if killed else run.state,
        "suite": manifest and manifest.plan["suite"],
        "workload": run.workload,
        "systems": run.systems,
        "bundle": bundle and str(bundle),
    }
