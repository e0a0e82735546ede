"""Checking a bundle from its hashes down to its samples, and taking one that holds into this lab."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from memcurve.bundles.outputs import draw_report, renderer, suite_files
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.home.private_files import private_folder
from memcurve.plans.kept import rerun_plan
from memcurve.plans.versions import code_digest
from memcurve_analysis.consistency import inconsistencies
from memcurve_analysis.formatting import printable
from memcurve_analysis.manifest import SCORING, Manifest
from memcurve_analysis.recomputing import compare_figures
from memcurve_analysis.suites import SuiteError, folder_of
from memcurve_results import bundle
from memcurve_results.archive import bundle_folder
from memcurve_results.bundle import Bundle, samples_by_cell
from memcurve_results.database import Database
from memcurve_results.privacy import as_published
from memcurve_results.queue import Queue
from memcurve_results.record import ResultsError
from memcurve_results.seal import SEAL, Folder, Seal

_FAULTS_SHOWN = 20
_RUN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


@dataclass(slots=True, repr=False)
class Verification:
    """A bundle holds if it has no faults."""

    root: str = ""
    held: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What was not checked."""
    faults: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return not self.faults

    def __repr__(self) -> str:
        more = [f"and {len(self.faults) - _FAULTS_SHOWN:,} more."] * (len(self.faults) > _FAULTS_SHOWN)
        marked = {"ok": self.held, "note": self.remarks, "FAILED": self.faults[:_FAULTS_SHOWN] + more}
        # A bundle's text must not pass for a line of ours.
        lines = [f"{mark:<8}{printable(' '.join(line.splitlines()))}" for mark in marked for line in marked[mark]]
        return "\n".join(lines + [f"Verified. Merkle root: {self.root}"] * bool(self))


def verify_bundle(path: Path, root: str | None = None) -> Verification:
    """A folder or a zip archive. `root` is the Merkle root that was published for it."""
    with bundle_folder(path) as folder:
        return _verify(folder, root)


def _verify(folder: Folder, root: str | None) -> Verification:
    """Each step is taken only if those before it held."""
    if not any((folder / name).exists() for name in (bundle.MANIFEST, SEAL)):
        raise InputError(
            f"{folder} holds no bundle. Name the folder that a run's --out received, or a zip archive of it."
        )
    result = Verification()
    try:
        _check_files(folder, root, result)
        for check in (_check_figures, _check_plan, _check_report, _check_digests):
            if not result.faults:
                check(folder, result)
    except SuiteError:
        raise
    except ResultsError as error:
        result.faults.append(str(error))
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        # Scoring and drawing trust their input, which here is a stranger's.
        result.faults.append(f"{folder} holds what no run writes, and cannot be scored ({error!r}). Restore it.")
    return result


def _check_files(folder: Folder, root: str | None, result: Verification) -> None:
    seal = Seal.read(folder)
    result.root = seal.root
    result.faults += seal.faults(folder)
    if root is not None and root.strip().lower() != seal.root:
        result.faults.append(f"{folder / SEAL} has the root {seal.root}, not {root}. This is another bundle.")
    if result.faults:
        return
    for name in bundle.FILES:
        if name not in seal.hashes and not bundle.Bundle(folder).lacks(name):
            result.faults.append(f"{folder / SEAL} does not list {name}, which is part of a bundle. Restore both.")
    if extra := sorted({path.name for path in folder.iterdir()} - {SEAL, *seal.hashes}):
        result.remarks.append(f"Not part of the bundle, and not checked: {', '.join(extra)}.")
    if not result.faults:
        result.held.append(f"{len(seal.hashes)} files are as they were sealed.")


def _check_figures(folder: Folder, result: Verification) -> None:
    record = bundle.Bundle(folder)
    manifest = record.manifest()
    _ensure_checkable(folder / bundle.MANIFEST, manifest)
    samples = bundle.samples_by_cell(record)
    result.faults += (f"{folder / bundle.MANIFEST}: {fault}" for fault in inconsistencies(manifest, samples))
    if result.faults:
        return
    result.held.append(f"{sum(map(len, samples.values())):,} samples fit the manifest, with like questions for all.")
    comparison = compare_figures(manifest, record.measurements(), samples)
    result.faults += (f"{folder / bundle.MEASUREMENTS}: {fault}" for fault in comparison.faults)
    result.remarks += comparison.remarks
    own = folder_of(manifest.plan["suite"])
    if result.faults and own and code_digest(own, ["__init__"]) != manifest.suite_code:
        result.faults.insert(0, f"The code in {own} has changed since this run. Give --suite a copy of it as it was.")
    if not result.faults:
        result.held.append(f"{comparison.compared:,} figures follow from the samples.")


def _ensure_checkable(path: Folder, manifest: Manifest) -> None:
    # The id comes to name a folder.
    if not _RUN_ID.fullmatch(manifest.run):
        raise ResultsError(f"{path}: {manifest.run!r} is no run's id, which has up to 64 letters, digits and _ . -")
    if manifest.scoring > SCORING:
        raise ResultsError(
            f"{path}: scored by revision {manifest.scoring}; this memcurve knows up to {SCORING}. Upgrade it."
        )


def _check_plan(folder: Folder, result: Verification) -> None:
    texts = _text(folder / bundle.PLAN), rerun_plan(bundle.Bundle(folder).manifest())
    found, expected = ([line for line in text.splitlines() if not line.startswith("#")] for text in texts)
    if found != expected:
        result.faults.append(f"{folder / bundle.PLAN} is not the plan in {bundle.MANIFEST}. Restore it.")


def _check_report(folder: Folder, result: Verification) -> None:
    if _text(folder / bundle.RENDERER) != renderer(folder):
        result.remarks.append(
            f"{bundle.REPORT} was drawn by other code or libraries, so it was not held against the figures. "
            f"`memcurve report {str(folder).rstrip('/')} --out FILE` draws one from them."
        )
    elif _text(folder / bundle.REPORT) != draw_report(folder):
        result.faults.append(f"{folder / bundle.REPORT} is not the report that these figures give. Restore it.")
    else:
        result.held.append(f"{bundle.REPORT} is the report that they give.")


def _check_digests(folder: Folder, result: Verification) -> None:
    same_code = _text(folder / bundle.RENDERER) == renderer(folder)
    for name, text in suite_files(folder).items():
        if name not in Seal.read(folder).hashes:
            result.faults.append(f"{folder / SEAL} does not list {name}, which is part of a bundle. Restore both.")
        elif not same_code:
            result.remarks.append(f"{name} was written by other code, so it was not held against the samples.")
        elif _text(folder / name) != text:
            result.faults.append(f"{folder / name} is not what the samples give. Restore it.")
        else:
            result.held.append(f"{name} is what the samples give.")


def _text(path: Folder) -> str:
    return path.read_bytes().decode(errors="replace")


def import_bundle(path: Path, home: Home) -> tuple[str, bool]:
    """The run's id, and whether it is new here. Only for what `verify_bundle` has passed."""
    with bundle_folder(path) as folder:
        return _import(folder, home)


def _import(folder: Folder, home: Home) -> tuple[str, bool]:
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


def _copy(folder: Folder, seal: Seal, kept: Path) -> None:
    """Byte for byte, so that the lab hands out a bundle with the root that was published."""
    private_folder(kept.parent)
    with TemporaryDirectory(dir=kept.parent, prefix=".import-") as scratch:
        copy = Path(scratch, "bundle")
        private_folder(copy)
        for name in (*seal.hashes, SEAL):
            with (folder / name).open("rb") as source, (copy / name).open("wb") as target:
                shutil.copyfileobj(source, target)
        try:
            copy.rename(kept)
        except OSError:
            # Two imports of one bundle may meet here.
            if not kept.exists():
                raise
