"""`memcurve resume`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from memcurve.cli.exits import explaining, run_status


def command(
    run: Annotated[str, Argument(metavar="DIR|RUN", help="The run's --out, or its id.")],
    cap: Annotated[
        str | None, Option(metavar="usd=N|tokens=N|calls=N", help="A new cap on all of the run's spending on chat.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Go on with this Ray cluster. [default: the run's own, if any]")
    ] = None,
) -> None:
    """Finish a run: keep the cells that gave a result, and start the others over."""
    from memcurve.cli.summary import print_summary
    from memcurve.home import Home
    from memcurve.running.resume import resume_run
    from memcurve.terminal import TerminalProgress
    from memcurve_results.bundle import Bundle
    from memcurve_results.record import ResultsError
    from memcurve_workloads.model import WorkloadError

    with explaining(ResultsError, WorkloadError):
        folder = Path(run).absolute() if Path(run).exists() or "/" in run else None
        run_id = Bundle(folder).manifest().run if folder else run
        result = resume_run(run_id, folder, Home.from_environment(), TerminalProgress(), cap=cap, cluster=cluster)
    print_summary(result)
    raise typer.Exit(run_status(result.manifest.state))
