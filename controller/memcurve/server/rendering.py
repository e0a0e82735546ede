"""`python -m memcurve.server.rendering WHAT …` does the server's costly work, and prints the result.

A system may be being measured on this machine, so it has the lowest priority, also for its imports.
With the exit status EX_DATAERR, what it prints is why the request cannot be met.
"""

import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memcurve_analysis.manifest import RunState


def _draw(what: str, run: str, state: "RunState") -> str:
    from memcurve.home import Home
    from memcurve.remote.status import InState
    from memcurve_report.html import render_overview, render_report
    from memcurve_results.privacy import as_published

    with Home.from_environment().open_database() as database:
        record = InState(as_published(database.run(run)), state)
        return render_overview(record) if what == "overview" else render_report([record])


def _write_bundle(run: str, state: "RunState") -> str:
    from memcurve.bundles.outputs import write_outputs
    from memcurve.home import Home
    from memcurve.remote.status import InState

    home = Home.from_environment()
    with home.open_database() as database:
        home.make_room(run, home.bundle(run))
        write_outputs(InState(database.run(run), state), home.bundle(run))
    return ""


def _compare(format: str, a: str, b: str, fail_on: str) -> str:
    from memcurve.bundles.comparing import compare_runs
    from memcurve.server.comparison_page import render_comparison
    from memcurve_report.comparisons import render_json

    return (render_json if format == "json" else render_comparison)(
        compare_runs(a, b, None, [fail_on] if fail_on else [], [])
    )


def _estimate() -> str:
    from memcurve.server.planning import estimate

    return estimate(sys.stdin.buffer.read()).model_dump_json()


def main(what: str, *arguments: str) -> None:
    os.nice(19)
    # Nothing is timed here, so the collector's pauses may be few and long.
    gc.set_threshold(50_000)
    from memcurve.errors import InputError
    from memcurve_workloads.model import WorkloadError

    jobs: dict[str, Callable[..., str]] = {
        "draw": _draw,
        "bundle": _write_bundle,
        "compare": _compare,
        "estimate": _estimate,
    }
    try:
        text, status = jobs[what](*arguments), 0
    except (InputError, WorkloadError) as error:
        text, status = str(error), os.EX_DATAERR
    except KeyboardInterrupt:
        text, status = "", 1
    sys.stdout.buffer.write(text.encode(errors="replace"))
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
