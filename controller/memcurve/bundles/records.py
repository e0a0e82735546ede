"""Finding a run by its bundle's folder or by its id."""

from contextlib import ExitStack
from pathlib import Path

from memcurve.bundles.importing import import_bundle
from memcurve.cli.verdicts import verify_or_exit
from memcurve.home import Home
from memcurve_results.bundle import Bundle, ensure_sealed
from memcurve_results.privacy import as_published
from memcurve_results.record import RunRecord


def open_record(run: str, stack: ExitStack) -> RunRecord:
    """As it may be shown: without text, where its plan says so. A changed or unsealed bundle is refused."""
    if Path(run).exists() or "/" in run:
        bundle = Bundle(folder := Path(run))
        ensure_sealed(folder)
        return as_published(bundle)
    return as_published(stack.enter_context(Home.from_environment().open_database()).run(run))


def run_in_lab(run: str, home: Home) -> tuple[str, Path | None]:
    """Its id, and its folder if that was named. A bundle that the lab lacks is verified and imported."""
    if not (Path(run).exists() or "/" in run):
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
