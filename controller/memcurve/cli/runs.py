"""Runs on the terminal: their list, the summary of one that has ended, and the verdict on a bundle."""

import json
from pathlib import Path
from typing import Any

import typer

from memcurve.bundles.records import bundle_of, is_folder
from memcurve.bundles.verification import import_bundle, verify_bundle
from memcurve.cli.common import FAILED
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.plans.kept import has_kept_plan
from memcurve.remote.status import describe
from memcurve.running.execution import RunResult
from memcurve.terminal import plain_console
from memcurve_analysis.formatting import printable
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.results import Results
from memcurve_report import terminal
from memcurve_results.bundle import REPORT, Bundle, ensure_sealed
from memcurve_results.queue import Job, Queue
from memcurve_results.seal import SEAL, Seal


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


def print_summary(result: RunResult) -> None:
    manifest, console = result.manifest, plain_console()
    terminal.print_summary(
        Results(manifest, result.measurements, lambda kind: Bundle(result.out).samples(kind)), console, result.out
    )
    again = "" if manifest.state == "done" else ". Its lab can take it up with `memcurve resume`."
    console.print(f"Run {manifest.run}: {manifest.state}{again}")
    if (result.out / SEAL).exists():
        console.print(f"Merkle root: {Seal.read(result.out).root}", style="dim")
    console.print(f"Report: {result.out / REPORT}", style="bold")


def verify_or_exit(folder: Path, root: str | None) -> None:
    print(verification := verify_bundle(folder, root))
    if not verification:
        raise typer.Exit(FAILED)


def run_in_lab(run: str, home: Home) -> tuple[str, Path | None]:
    """Its id, and its folder if that was named. A bundle that the lab lacks is verified and imported."""
    if not is_folder(run):
        return run, None
    if (folder := Path(run).absolute()).is_file():
        raise InputError(f"{run} is a file, and this writes to a bundle. Unzip it, and name the folder.")
    run_id = Bundle(folder).manifest().run
    with home.open_database() as database:
        known = run_id in database.run_ids()
        # A run that has not ended has no seal yet, and is refused for that.
        if known and database.run(run_id).manifest().finished:
            ensure_sealed(folder)
    if not known:
        verify_or_exit(folder, None)
        import_bundle(folder, home)
    return run_id, folder
