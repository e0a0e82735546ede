"""Verifying a bundle on the terminal."""

from pathlib import Path

import typer

from memcurve.bundles.importing import import_bundle
from memcurve.bundles.records import is_folder
from memcurve.bundles.verification import verify_bundle
from memcurve.cli.exits import FAILED
from memcurve.home import Home
from memcurve_results.bundle import Bundle, ensure_sealed


def verify_or_exit(folder: Path, root: str | None) -> None:
    print(verification := verify_bundle(folder, root))
    if not verification:
        raise typer.Exit(FAILED)


def run_in_lab(run: str, home: Home) -> tuple[str, Path | None]:
    """Its id, and its folder if that was named. A bundle that the lab lacks is verified and imported."""
    if not is_folder(run):
        return run, None
    folder = Path(run).absolute()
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
