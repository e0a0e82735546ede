"""Writing what a run leaves for its user."""

import platform
import shutil
import sys
import zlib
from contextlib import ExitStack
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import memcurve_analysis
import memcurve_report
import memcurve_suites
from memcurve.plans.kept import rerun_plan
from memcurve_analysis.suites import find_suite, folder_of
from memcurve_report.converter import aside
from memcurve_results import bundle
from memcurve_results.privacy import as_published
from memcurve_results.record import RunRecord
from memcurve_results.seal import SEAL, Folder, Seal

_DRAWING_LIBRARIES = ("jinja2", "markupsafe", "numpy", "scipy", "vl-convert-python")


@aside()
def write_outputs(record: RunRecord, out: Path) -> None:
    """The whole bundle, also over an earlier one of the same run. The seal comes last, and marks it as whole."""
    published = as_published(record)
    bundle.write_bundle(published, out)
    _write(out / bundle.PLAN, rerun_plan(published.manifest()))
    _write(out / bundle.REPORT, draw_report(out))
    _write(out / bundle.RENDERER, renderer(out))
    for name, text in (digests := suite_files(out)).items():
        _write(out / name, text)
    _write(out / SEAL, Seal.of(out, [*bundle.FILES, *digests]).text)


def replace_outputs(record: RunRecord, out: Path, draft: Path) -> None:
    """The same by way of an empty folder, so that an earlier bundle stays whole until every new file is."""
    write_outputs(record, draft)
    out.mkdir(mode=draft.stat().st_mode & 0o777, parents=True, exist_ok=True)
    with ExitStack() as renames:
        # They take their places in reverse order, and so the seal last.
        for path in sorted(draft.iterdir(), key=lambda path: path.name != SEAL):
            with path.open(encoding="utf-8", newline="") as written:
                shutil.copyfileobj(written, file := renames.enter_context(bundle.replacing(out / path.name)))
                file.flush()


def suite_files(folder: Folder) -> dict[str, str]:
    """The texts that its suite adds to a bundle, by their names, from the bundle's own files."""
    record = bundle.Bundle(folder)
    manifest = record.manifest()
    if not (files := find_suite(manifest.plan["suite"]).scoring.files):
        return {}
    rows, samples = record.measurements(), bundle.samples_by_cell(record)
    return {name: write(manifest, rows, samples) for name, write in files.items()}


def draw_report(folder: Folder) -> str:
    """From the bundle's own files, so that `verify` can draw the same page."""
    # Imported late, so that the templates are not in memory while cells are measured.
    from memcurve_report.html import render_report

    return render_report([bundle.Bundle(folder)])


def renderer(folder: Folder) -> str:
    """Equal wherever the same bundle gives the same report, byte for byte."""
    code = sha256()
    roots = [Path(package.__path__[0]) for package in (memcurve_analysis, memcurve_report, memcurve_suites)]
    paths = [path for root in roots for path in sorted(root.rglob("*"))]
    if own := folder_of(bundle.Bundle(folder).manifest().plan["suite"]):
        paths += sorted([*own.glob("*.py"), *own.glob("*/*.py")])
    for path in paths:
        if path.suffix in (".py", ".html", ".css", ".js"):
            code.update(sha256(path.read_bytes()).digest())
    parts = {
        "code": code.hexdigest(),
        "python": f"{sys.version_info.major}.{sys.version_info.minor} {sys.platform} {platform.machine()}",
        "zlib": zlib.ZLIB_RUNTIME_VERSION,
        **{name: version(name) for name in _DRAWING_LIBRARIES},
    }
    return "".join(f"{name} {value}\n" for name, value in parts.items())


def _write(path: Path, text: str) -> None:
    with bundle.replacing(path) as file:
        file.write(text)
