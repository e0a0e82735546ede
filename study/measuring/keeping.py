"""From a run's whole bundle to the small folder that is committed, which must not tell where it was measured."""

import csv
import getpass
import json
import re
import shutil
import socket
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from memcurve.errors import InputError
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import COLUMNS, split_pairs
from memcurve_analysis.redaction.rules import LEFT_OUT
from memcurve_results.bundle import MANIFEST, MEASUREMENTS, PLAN, Bundle, ensure_sealed
from memcurve_suites.api import SYNTHETIC
from study.layout import Part

ENDED = ("done", "stopped", "error", "timeout")


_URL = r"\b[a-z][a-z0-9+.-]*://[^\s'\")]+"
_HOST = r"\b(?:[a-z0-9-]+\.)+(?:com|org|net|io|co|dev|internal|local)\b(?![.\w-]*\w)"
_ADDRESS = r"(?<![\w.])(?!127\.0\.0\.1\b)\d{1,3}(?:\.\d{1,3}){3}(?![\w.]*\d)"
# The contract's routes, and names such as pulsar/tg/flow, are no paths.
_PATH = r"(?<![\w/.)])~?(?!/v1/)(?:/[\w.@+-]*[\w@+-]){2,}"
PLACE = re.compile("|".join((_URL, _HOST, _ADDRESS, _PATH)))
"""What no kept file may hold."""


def own_names() -> list[str]:
    """Of this machine, its user and their home."""
    names = [str(Path.home()), socket.gethostname()]
    with suppress(KeyError, OSError):
        names.append(getpass.getuser())
    return [name for name in names if len(name) > 1]


class Scrubber:
    """A name may be any word, even a system's, so names are sought only in notes, which quote errors."""

    def __init__(self, names: list[str]) -> None:
        self._names = re.compile("|".join(rf"(?<![\w-]){re.escape(name)}(?![\w-])" for name in names) or "(?!)")

    def note(self, text: str) -> str:
        return self._names.sub(LEFT_OUT, self.text(text))

    @staticmethod
    def text(text: str) -> str:
        return PLACE.sub(LEFT_OUT, text)

    def content(self, content: Any, key: str = "") -> Any:
        """A manifest as JSON has it."""
        if isinstance(content, dict):
            return {self.text(name): self.content(value, name) for name, value in content.items()}
        if isinstance(content, list):
            return [self.content(value, key) for value in content]
        if not isinstance(content, str):
            return content
        if key in ("log_tail", "out"):
            return "" if key == "log_tail" else None
        return self.note(content) if key in ("note", "notes") else self.text(content)


def why_unpublishable(manifest: Manifest) -> Iterator[str]:
    """Why a run may not be published."""
    if not manifest.software or manifest.software.dirty is not False:
        yield "it was not measured at a clean commit"
    if manifest.plan["workload"] != SYNTHETIC and not manifest.text_left_out:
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
    if reasons := list(why_unpublishable(Bundle(bundle).manifest())):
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
