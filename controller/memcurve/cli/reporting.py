"""`memcurve report`: finding runs by folder or id, and writing their figures where no bundle comes to harm."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from memcurve.cli.records import open_record
from memcurve.errors import InputError, suggest
from memcurve_report.exports import render_json, render_markdown, render_pictures, run_folder
from memcurve_report.html import render_report
from memcurve_report.pictures import PictureFormat
from memcurve_results.bundle import FILES, MANIFEST, REPORT, SCENARIO_FILES
from memcurve_results.record import RunRecord
from memcurve_results.seal import SEAL

_DOCUMENTS = {"html": REPORT, "markdown": "report.md", "json": "figures.json"}
_PICTURES: tuple[PictureFormat, ...] = ("svg", "png")
_SUFFIXES = {".html": "html", ".htm": "html", ".md": "markdown", ".json": "json", ".svg": "svg", ".png": "png"}


def write_report(runs: Sequence[str], formats: Sequence[str], out: Path | None) -> Iterator[str]:
    """Yields what to tell the user."""
    is_file = out is not None and not out.is_dir() and (out.suffix.lower() in _SUFFIXES or out.exists())
    chosen = _formats(formats or [_SUFFIXES.get(out.suffix.lower(), "html") if out and is_file else "html"])
    if is_file and (len(chosen) > 1 or chosen[0] in _PICTURES):
        raise InputError(f"--out: {out} names a file, and {' with '.join(chosen)} makes several. Name a folder.")
    pictures = [kind for kind in _PICTURES if kind in chosen]
    with ExitStack() as stack:
        records = [open_record(run, stack) for run in runs]
        folder = out or _usual_folder(runs, records, chosen)
        for kind in (kind for kind in chosen if kind in _DOCUMENTS):
            text = _document(records, kind, pictures[0] if pictures else None)
            yield from _write_document(folder if is_file else folder / _DOCUMENTS[kind], text.encode())
        for kind in pictures:
            files = list(render_pictures(records, kind))
            for name, content in files:
                _write(folder / name, content)
            count = sum(name.endswith(kind) for name, _ in files)
            yield f"Charts: {count} as {kind.upper()}, with data and captions, in {(folder / 'charts').absolute()}"


def _formats(given: Sequence[str]) -> list[str]:
    names = [name.strip().lower() for text in given for name in text.split(",")]
    names = ["markdown" if name == "md" else name for name in names]
    known = [*_DOCUMENTS, *_PICTURES]
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"--format: there is no format {unknown[0]!r}. {suggest(unknown[0], known)}")
    return list(dict.fromkeys(names))


def _usual_folder(runs: Sequence[str], records: Sequence[RunRecord], formats: Sequence[str]) -> Path:
    if formats == ["html"]:
        return Path(runs[0]) if len(runs) == 1 and Path(runs[0]).is_dir() else Path()
    return Path(f"figures-{run_folder(records[0].manifest())}" if len(records) == 1 else "figures")


def _document(records: Sequence[RunRecord], kind: str, pictures: PictureFormat | None) -> str:
    if kind == "markdown":
        return render_markdown(records, pictures)
    return render_json(records) if kind == "json" else render_report(records)


def _write_document(path: Path, content: bytes) -> Iterator[str]:
    if _is_sealed(path) and path.read_bytes() != content:
        if path.name != REPORT:
            raise InputError(f"--out: {path} is part of a bundle. Name another file.")
        yield f"{path} is sealed with its bundle, and stays as it is. The new page differs, so it goes beside it."
        path = path.with_name("report-again.html")
    _write(path, content)
    yield f"Report: {path.absolute()}"


def _is_sealed(path: Path) -> bool:
    return path.is_file() and path.name in (*FILES, *SCENARIO_FILES, SEAL) and (path.parent / MANIFEST).is_file()


def _write(path: Path, content: bytes) -> None:
    if path.is_file() and path.read_bytes() == content:
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except (FileExistsError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{error.filename}: {error.strerror}. Give --out a place that you can write.") from error
