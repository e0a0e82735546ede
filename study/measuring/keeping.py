"""From a run's whole bundle to the small folder that is committed."""

import csv
import json
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from memcurve.errors import InputError
from memcurve.plans.plan import SYNTHETIC
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import COLUMNS, split_pairs
from memcurve_results.bundle import MANIFEST, MEASUREMENTS, PLAN, Bundle, ensure_sealed
from memcurve_results.privacy import text_was_left_out
from study.layout import Part
from study.measuring.scrubbing import Scrubber, own_names

ENDED = ("done", "stopped", "error", "timeout")


def objections(manifest: Manifest) -> Iterator[str]:
    """Why a run may not be published."""
    if not manifest.software or manifest.software.dirty is not False:
        yield "it was not measured at a clean commit"
    if manifest.plan["workload"] != SYNTHETIC and not text_was_left_out(manifest):
        yield "it may hold a data set's text, as its plan lacks no_text"
    if manifest.finished is None or any(cell.state not in ENDED for cell in manifest.cells):
        yield "it has not finished"
    if stand_ins := sorted({cell.system for cell in manifest.cells if not cell.control and cell.verified != "real"}):
        yield f"only real systems enter the study, unlike {', '.join(stand_ins)}"
    if any(model.scripted for model in manifest.chat_models.values()):
        yield "its chat model was a stand-in"


def keep(part: Part, bundle: Path, plan: Path) -> None:
    """`plan` is the file that the bundle was measured with. The folder appears only once it is whole."""
    ensure_sealed(bundle)
    if reasons := list(objections(Bundle(bundle).manifest())):
        raise InputError(f"{bundle} cannot be kept: {'; '.join(reasons)}. Remove it, and measure it again.")
    scrubber = Scrubber(own_names())
    partial = part.kept.with_name(f".{part.name}")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    manifest = scrubber.content(json.loads((bundle / MANIFEST).read_text(encoding="utf-8")))
    (partial / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    _copy_rows(bundle / MEASUREMENTS, partial / MEASUREMENTS, scrubber, recall=f"recall@{manifest['plan']['k']}")
    shutil.copyfile(plan, partial / PLAN)
    shutil.rmtree(part.kept, ignore_errors=True)
    partial.rename(part.kept)


def _copy_rows(source: Path, target: Path, scrubber: Scrubber, *, recall: str) -> None:
    """Of the slices by a fact's age, which are half of all rows, only recall is kept."""
    text, note = cache(scrubber.text), cache(scrubber.note)
    with source.open(encoding="utf-8", newline="") as given, target.open("w", encoding="utf-8", newline="") as kept:
        writer = csv.DictWriter(kept, COLUMNS, lineterminator="\n")
        writer.writeheader()
        for row in csv.DictReader(given):
            if row["metric"] == recall or "age" not in split_pairs(row["slice"]):
                named = {key: text(row[key]) for key in ("workload", "params", "slice")}
                writer.writerow(row | named | {"note": note(row["note"])})
