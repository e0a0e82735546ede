"""A run as a folder of plain files."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from pydantic import TypeAdapter, ValidationError

from memcurve_analysis.manifest import FORMAT, SAMPLE_FILES, SUITE_FILES, CellRecord, Manifest
from memcurve_analysis.measurements import COLUMNS, FIRST_COLUMNS, Measurement, split_flags
from memcurve_analysis.notes import decode_note
from memcurve_analysis.samples import Sample
from memcurve_analysis.suites import find_suite
from memcurve_results.record import ResultsError, RunRecord
from memcurve_results.seal import SEAL, Folder, Seal

MANIFEST = "manifest.json"
MEASUREMENTS = "measurements.csv"
PLAN = "plan.yaml"
REPORT = "report.html"
RENDERER = "renderer.txt"
FILES = (MANIFEST, MEASUREMENTS, PLAN, REPORT, RENDERER, *SAMPLE_FILES.values())
"""What the seal of every bundle covers."""

_NULLABLE = {"repeat", "stage", "value", "low", "high"}
_ROW = TypeAdapter(Measurement)
_LONGEST_CELL = 2**30
_REMEDY = "Restore the file from a copy of the bundle."
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
# Spreadsheets skip leading space, and some take the full-width signs for the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def ensure_free(folder: Path) -> None:
    """Refuses a folder in which a new bundle would overwrite something."""
    if (folder / MANIFEST).exists():
        raise ResultsError(f"{folder} holds another run. Give --out a new folder, or move that run away.")
    for name in (*FILES, *SUITE_FILES, SEAL):
        if (folder / name).exists() or (folder / name).is_symlink():
            raise ResultsError(f"{folder / name} would be overwritten. Give --out a new folder.")
    existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not existing.is_dir():
        raise ResultsError(f"{existing} is a file. Give --out a folder.")


def holds_run(folder: Path, run: str) -> bool:
    """A manifest that can no longer be read is judged by the seal beside it."""
    try:
        return Bundle(folder).manifest().run == run
    except ResultsError:
        return folder.name == run and (folder / MANIFEST).is_file() and (folder / SEAL).is_file()


def ensure_own(folder: Path, run: str) -> None:
    """Refuses a folder in which this run's bundle would overwrite anything but an earlier one of its own."""
    if not holds_run(folder, run):
        ensure_free(folder)


def ensure_sealed(folder: Folder) -> None:
    """Refuses a bundle that has no seal, or does not match it. Its report enters no figure, and is not judged."""
    if not (folder / SEAL).is_file() and (run := Bundle(folder).manifest()).state in ("queued", "running"):
        raise ResultsError(
            f"{folder}: run {run.run} has not ended. Wait for it, or resume it if its process is no longer there."
        )
    if fault := next(Seal.read(folder).faults(folder, skip=REPORT), None):
        raise ResultsError(fault)


def own_files(folder: Path) -> list[Path]:
    """All that writing a bundle can leave there. The manifest is last, since it tells whose the others are."""
    paths = [folder / name for name in (SEAL, *SUITE_FILES, *reversed(FILES))]
    of_first_release = (folder / f"{name}.partial" for name in FILES)
    return [path for path in (*of_first_release, *map(_partial, paths), *paths) if path.is_file()]


def claim(folder: Path, manifest: Manifest) -> None:
    """Marks a folder as this run's, so that a run that starts meanwhile is refused."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / MANIFEST).open("x", encoding="utf-8") as file:
            file.write(manifest.model_dump_json(indent=2) + "\n")
    except OSError as error:
        raise ResultsError(
            f"{error.filename}: {error.strerror}. Give --out a new folder that you can write."
        ) from error


def write_bundle(record: RunRecord, folder: Path) -> None:
    """Writes the manifest, the samples and the figures, and leaves the folder unsealed."""
    manifest = record.manifest()
    cells = {cell.number: cell for cell in manifest.cells}
    ensure_own(folder, manifest.run)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SEAL).unlink(missing_ok=True)
    with replacing(folder / MANIFEST) as file:
        file.write(manifest.model_dump_json(indent=2) + "\n")
    for kind, name in SAMPLE_FILES.items():
        with replacing(folder / name) as file:
            for number, sample in record.samples(kind):
                line = _owner(cells[number]) | sample.model_dump(mode="json")
                # ASCII, since some readers take U+2028 for the end of a line.
                file.write(json.dumps(line, separators=(",", ":")) + "\n")
    with replacing(folder / MEASUREMENTS) as file:
        file.write(_csv_line(COLUMNS))
        file.writelines(_csv_line(map(_cell_text, row.columns().values())) for row in record.measurements())


def samples_by_cell(record: RunRecord) -> dict[int, list[Sample]]:
    """All of a run's samples, under each cell's number. Those of one kind keep their order."""
    samples: dict[int, list[Sample]] = {cell.number: [] for cell in record.manifest().cells}
    for kind in SAMPLE_FILES:
        for number, sample in record.samples(kind):
            samples[number].append(sample)
    return samples


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of `path` only once it is whole."""
    partial = _partial(path)
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name}.memcurve-partial")


def _owner(cell: CellRecord) -> dict[str, object]:
    return {"cell": cell.number, "system": cell.system, "params": cell.params, "repeat": cell.repeat}


def _csv_line(cells: Iterable[str]) -> str:
    # Some versions of Python quote a carriage return only if it is part of the line's end.
    line = io.StringIO()
    csv.writer(line, lineterminator="\r\n").writerow(cells)
    return line.getvalue().removesuffix("\r\n") + "\n"


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return guard(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


class Bundle:
    """A `RunRecord` read from a folder."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        if not (folder / MANIFEST).is_file():
            raise ResultsError(f"{folder} has no {MANIFEST}. Name the folder that a run's --out received.")

    def manifest(self) -> Manifest:
        with self._reading(MANIFEST) as lines:
            content = json.loads("".join(lines))
            if content["format"] > FORMAT:
                raise ResultsError(
                    f"{self._folder} is in format {content['format']}; this memcurve reads up to {FORMAT}. Upgrade it."
                )
            return Manifest.model_validate(content)

    def measurements(self) -> list[Measurement]:
        with self._reading(MEASUREMENTS) as lines:
            usual = csv.field_size_limit(_LONGEST_CELL)
            try:
                rows = csv.reader(lines)
                if (header := next(rows, [])) not in (COLUMNS, FIRST_COLUMNS):
                    raise ValueError(f"the columns are not {','.join(COLUMNS)}")
                return [_measurement(header, row) for row in rows if row]
            finally:
                csv.field_size_limit(usual)

    def samples(self, kind: str) -> Iterator[tuple[int, Sample]]:
        if self.lacks(SAMPLE_FILES[kind]):
            return
        manifest = self.manifest()
        owners = {cell.number: _owner(cell) for cell in manifest.cells}
        parser = find_suite(manifest.plan["suite"]).scoring.parser
        with self._reading(SAMPLE_FILES[kind]) as lines:
            for line in lines:
                content = json.loads(line)
                sample, owner = parser.validate_python(content), owners.get(content["cell"])
                if sample.kind != kind or not owner or any(content[key] != value for key, value in owner.items()):
                    raise ValueError(f"this is no {kind} sample of a cell in {MANIFEST}")
                yield content["cell"], sample

    def lacks(self, name: str) -> bool:
        """Whether it was sealed without this file of samples, as by a version that did not take that kind yet."""
        absent = name in SAMPLE_FILES.values() and not (self._folder / name).exists()
        return absent and (self._folder / SEAL).exists() and name not in Seal.read(self._folder).hashes

    @contextmanager
    def _reading(self, name: str) -> Iterator[Iterator[str]]:
        """A file's lines. Whatever goes wrong with them is put down to the line last read."""
        path, number = self._folder / name, 0

        def counted(file: TextIO) -> Iterator[str]:
            nonlocal number
            for line in file:
                number += 1
                yield line

        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                yield counted(file)
        except ResultsError:
            raise
        except OSError as error:
            raise ResultsError(f"{path}: {error.strerror}. {_REMEDY}") from error
        except (ValueError, KeyError, TypeError, RecursionError, csv.Error) as error:
            place = path if name == MANIFEST else f"{path}, line {number}"
            raise ResultsError(f"{place}: {_cause(error)}. {_REMEDY}") from error


def _measurement(header: list[str], cells: list[str]) -> Measurement:
    if len(cells) != len(header):
        raise ValueError(f"there are {len(cells)} cells for {len(header)} columns")
    named = zip(header, cells, strict=True)
    row: dict[str, Any] = {key: text or None if key in _NULLABLE else unguard(text) for key, text in named}
    if header == FIRST_COLUMNS:
        return _ROW.validate_python(row | {"facts": decode_note(row["note"])})
    return _ROW.validate_python(row | {"facts": row | {"flags": split_flags(row["flags"])}})


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)


def guard(text: str) -> str:
    """Puts an apostrophe before what a spreadsheet would read as a formula. Numbers are left as they are."""
    return f"'{text}" if _needs_guard(text) else text


def unguard(cell: str) -> str:
    """The exact inverse of `guard`."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell


def _needs_guard(text: str) -> bool:
    # Text that already looks guarded gets one more apostrophe, or it could not be told from what was.
    bare = text.lstrip("'")
    return bool(_FORMULA.match(bare)) and not _NUMBER.fullmatch(bare)
