"""`memcurve delete`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from memcurve.cli.exits import explaining


def command(
    runs: Annotated[list[str], Argument(metavar="RUN|DIR…", help="Runs in this lab, by id or by bundle.")],
) -> None:
    """Remove runs, with their samples, uploads, and cached embeddings and replies."""
    from memcurve.home import Home
    from memcurve.upkeep.deletion import delete_runs
    from memcurve_results.bundle import MANIFEST, Bundle
    from memcurve_results.record import ResultsError

    with explaining(ResultsError):
        runs = [Bundle(Path(run)).manifest().run if Path(run, MANIFEST).is_file() else run for run in runs]
        home = Home.from_environment()
        with home.open_database() as database:
            deleted = delete_runs(runs, home, database)
    for run in deleted:
        print(f"Deleted run {run.id!r}. Uploads removed: {run.uploads}. Cached embeddings removed: {run.embeddings:,}.")
        if run.replies:
            print(f"Cached replies of chat models removed: {run.replies:,}.")
        if run.out:
            print(f"Its bundle in {run.out!r} is left. Remove it yourself.")
    if not all(run.wiped for run in deleted):
        print(
            "The database is in use or short of room, so its files may still hold traces. "
            "They are wiped when a run next ends and leaves the lab idle."
        )
