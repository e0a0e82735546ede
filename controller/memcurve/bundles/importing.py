"""Taking a verified bundle into this lab."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.home.private_files import private_folder
from memcurve_analysis.manifest import Manifest
from memcurve_results.bundle import Bundle, samples_by_cell
from memcurve_results.database import Database
from memcurve_results.privacy import as_published
from memcurve_results.queue import Queue
from memcurve_results.seal import SEAL, Seal


def import_bundle(folder: Path, home: Home) -> tuple[str, bool]:
    """The run's id, and whether it is new here. Only for a folder that `verify_bundle` has passed."""
    bundle, seal = Bundle(folder), Seal.read(folder)
    manifest = bundle.manifest()
    run, kept = manifest.run, home.bundle(manifest.run)
    taken = InputError(f"This lab has another run {run}. Delete that one, or import into another MEMCURVE_HOME.")
    with home.open_database() as database:
        is_new = run not in Queue(database.engine).run_ids()
        if is_new:
            if kept.exists() and not ((kept / SEAL).is_file() and Seal.read(kept) == seal):
                raise taken
            # The other lab's --out must never become a place that this one writes to or deletes.
            here = manifest.model_copy(update={"plan": manifest.plan | {"out": None}, "imported_from": seal.root})
            is_new = database.import_run(here, samples_by_cell(bundle), bundle.measurements())
        if not is_new and not _holds(database, bundle):
            raise taken
    if not kept.exists():
        _copy(folder, seal, kept)
    return run, is_new


def _holds(database: Database, bundle: Bundle) -> bool:
    manifest = bundle.manifest()
    if manifest.run not in database.run_ids():
        return False
    stored = as_published(database.run(manifest.run))
    return (
        _placeless(stored.manifest()) == _placeless(manifest)
        and stored.measurements() == bundle.measurements()
        and samples_by_cell(stored) == samples_by_cell(bundle)
    )


def _placeless(manifest: Manifest) -> dict[str, object]:
    return manifest.model_dump(exclude={"plan": {"out"}, "imported_from": True})


def _copy(folder: Path, seal: Seal, kept: Path) -> None:
    """Byte for byte, so that the lab hands out a bundle with the root that was published."""
    private_folder(kept.parent)
    with TemporaryDirectory(dir=kept.parent, prefix=".import-") as scratch:
        copy = Path(scratch, "bundle")
        private_folder(copy)
        for name in (*seal.hashes, SEAL):
            shutil.copyfile(folder / name, copy / name)
        try:
            copy.rename(kept)
        except OSError:
            # Two imports of one bundle may meet here.
            if not kept.exists():
                raise
