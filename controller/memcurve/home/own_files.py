"""Telling the lab's reports and exports from a user's files by their content, so that only the first are replaced."""

import html
import re
from base64 import b64decode
from collections.abc import Callable, Iterable
from pathlib import Path

from memcurve.errors import InputError

_HEAD_BYTES = 2**14
_DOCUMENT = re.compile(
    r"\s*<!doctype html>.*? · memcurve report</title>"
    r"|# memcurve run(s| [^\n]+)\n\n"
    r'|\{\n "runs": \[\n  \{\n   "run": [^\n]+\n   "manifest": \{',
    re.DOTALL,
)
_CHART_DATA = re.compile(r"([a-z_]+,)*system,")
_TABLE = re.compile(r"% memcurve table|.*,.*\r\n")
_TABLE_CAPTION = re.compile(r"^Run .*, \d{4}-\d\d-\d\d, memcurve \S+$", re.MULTILINE)
_PICTURES = (".svg", ".png", ".pdf")
_FILE_SUFFIX = re.compile(r"\.[A-Za-z]{2,5}|\.parquet")


def head(path: Path) -> str:
    """Empty for what is no plain file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).decode(errors="replace")


def is_report(path: Path) -> bool:
    """Whether `memcurve report` wrote it, in this release or an earlier one."""
    if _DOCUMENT.match(text := head(path)):
        return True
    if path.suffix in _PICTURES:
        return bool(_caption(path))
    if "tables" in path.parts[-3:-1] and path.suffix in (".csv", ".tex", ".txt"):
        said = path.with_suffix(".txt")
        captioned = said.is_file() and _TABLE_CAPTION.search(said.read_text(errors="replace"))
        return bool(captioned and (path == said or _TABLE.match(text)))
    if path.suffix not in (".csv", ".txt"):
        return False
    captions = [caption for suffix in _PICTURES if (caption := _caption(path.with_suffix(suffix)))]
    if path.suffix == ".csv":
        return bool(captions and _CHART_DATA.match(text))
    return bool(captions and text) and path.read_text(errors="replace").split() in captions


def refuse_foreign(paths: Iterable[Path], is_own: Callable[[Path], bool]) -> None:
    """An empty file, as `mktemp` leaves it, has nothing to lose."""
    for path in paths:
        if path.is_file() and path.stat().st_size and not is_own(path):
            raise InputError(
                f"{path} would be overwritten, and is not what this command writes. Move it, or give another --out."
            )


def names_a_file(out: Path) -> bool:
    """Whether it is one, or is not there yet and ends as files do."""
    return not out.is_dir() and (out.exists() or bool(_FILE_SUFFIX.fullmatch(out.suffix)))


def refuse_file(out: Path) -> None:
    """For an --out that receives several files."""
    if names_a_file(out):
        what = "is a file" if out.exists() else "reads as a file's name"
        raise InputError(f"{out} {what}. Give --out a folder, and make it first if its name has such an ending.")


def _caption(picture: Path) -> list[str]:
    """The words of the caption that each chart carries unseen."""
    content = picture.read_bytes() if picture.is_file() else b""
    if found := re.search(rb"memcurve-caption:((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2,3}==?)?)", content):
        return b64decode(found[1] + b"==").decode(errors="replace").split()
    # Earlier releases drew with matplotlib, and gave the caption as the picture's description.
    if b"Matplotlib v" not in content:
        return []
    if found := re.search(rb"(?s)(.{4})(?:tEXt|(iTXt))Description\0", content):
        text = content[found.end() : found.end(1) + 4 + int.from_bytes(found[1], "big")]
        return text.lstrip(b"\0").decode("utf-8" if found[2] else "latin-1", errors="replace").split()
    found = re.search(rb"(?s)<dc:description>(.*?)</dc:description>", content)
    return html.unescape(found[1].decode(errors="replace")).split() if found else []
