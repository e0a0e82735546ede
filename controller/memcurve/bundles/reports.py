"""`memcurve report`: writing runs' figures where no bundle comes to harm."""

from collections.abc import Sequence
from pathlib import Path

from memcurve.errors import InputError, suggest
from memcurve.home.own_files import is_report, names_a_file, refuse_foreign
from memcurve_analysis.manifest import SUITE_FILES
from memcurve_report.exports import (
    TableFormat,
    render_json,
    render_markdown,
    render_pictures,
    render_tables,
    run_folder,
)
from memcurve_report.html import render_report
from memcurve_report.pictures import PictureFormat
from memcurve_results.bundle import FILES, MANIFEST, REPORT
from memcurve_results.record import RunRecord
from memcurve_results.seal import SEAL

_DOCUMENTS = {"html": REPORT, "markdown": "report.md", "json": "figures.json"}
_PICTURES: tuple[PictureFormat, ...] = ("svg", "png", "pdf")
_TABLES: tuple[TableFormat, ...] = ("csv", "latex")
_SUFFIXES = {".html": "html", ".htm": "html", ".md": "markdown", ".json": "json", ".tex": "latex"} | {
    f".{kind}": kind for kind in (*_PICTURES, "csv")
}


def write_report(
    records: Sequence[RunRecord], formats: Sequence[str], out: Path | None, bundle: Path | None
) -> tuple[Path, list[str]]:
    """Gives the one file or else the folder, and what to tell the user. Without `out`, a lone page goes into `bundle`.

    Writes nothing if any file in the way is not the lab's own.
    """
    is_file = out is not None and names_a_file(out)
    if out and is_file and not (formats or out.exists() or out.suffix.lower() in _SUFFIXES):
        raise InputError(
            f"--out: no format is written as {out.suffix}. End a file's name in .html, .md or .json, or give --format. "
            "For a folder of that name, make it first."
        )
    chosen = _formats(formats or [_SUFFIXES.get(out.suffix.lower(), "html") if out and is_file else "html"])
    if is_file and (len(chosen) > 1 or chosen[0] not in _DOCUMENTS):
        raise InputError(f"--out: {out} names a file, and {' with '.join(chosen)} makes several. Name a folder.")
    pictures = [kind for kind in _PICTURES if kind in chosen]
    folder = out or _usual_folder(bundle, records, chosen)
    files: dict[Path, bytes] = {}
    said: list[str] = []
    for kind in (kind for kind in chosen if kind in _DOCUMENTS):
        content = _document(records, kind, next((one for one in pictures if one != "pdf"), None)).encode()
        wanted = folder if is_file else folder / _DOCUMENTS[kind]
        if (path := _off_the_bundle(wanted, content)) != wanted:
            said.append(f"{wanted} is sealed with its bundle, and stays as it is. The new page goes beside it.")
        files[path] = content
        said.append(f"Report: {path.absolute()}")
    for kind in pictures:
        drawn = {folder / name: content for name, content in render_pictures(records, kind)}
        files |= drawn
        count, place = sum(path.suffix == f".{kind}" for path in drawn), (folder / "charts").absolute()
        said.append(f"Charts: {count} as {kind.upper()}, with data and captions, in {place}")
    for form in (form for form in _TABLES if form in chosen):
        written = {folder / name: content for name, content in render_tables(records, form)}
        files |= written
        said.append(f"Tables: {len(written) // 2} as {form}, with captions, in {(folder / 'tables').absolute()}")
    changed = [path for path, content in files.items() if not (path.is_file() and path.read_bytes() == content)]
    refuse_foreign(changed, is_report)
    for path in changed:
        _write(path, files[path])
    return (next(iter(files)) if len(files) == 1 else folder).absolute(), said


def _formats(given: Sequence[str]) -> list[str]:
    names = [name.strip().lower() for text in given for name in text.split(",")]
    names = [{"md": "markdown", "tex": "latex"}.get(name, name) for name in names]
    known = [*_DOCUMENTS, *_PICTURES, *_TABLES]
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"--format: there is no format {unknown[0]!r}. {suggest(unknown[0], known)}")
    return list(dict.fromkeys(names))


def _usual_folder(bundle: Path | None, records: Sequence[RunRecord], formats: Sequence[str]) -> Path:
    if formats == ["html"]:
        return bundle or Path()
    return Path(f"figures-{run_folder(records[0].manifest())}" if len(records) == 1 else "figures")


def _document(records: Sequence[RunRecord], kind: str, pictures: PictureFormat | None) -> str:
    if kind == "markdown":
        return render_markdown(records, pictures)
    return render_json(records) if kind == "json" else render_report(records)


def _off_the_bundle(path: Path, content: bytes) -> Path:
    if not _is_sealed(real := path.resolve()) or real.read_bytes() == content:
        return path
    if real.name != REPORT:
        raise InputError(f"--out: {path} is part of a bundle. Name another file.")
    return path.with_name("report-again.html")


def _is_sealed(path: Path) -> bool:
    return path.is_file() and path.name in (*FILES, *SUITE_FILES, SEAL) and (path.parent / MANIFEST).is_file()


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except (FileExistsError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{error.filename}: {error.strerror}. Give --out a place that you can write.") from error
