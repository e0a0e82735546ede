"""Telling the lab's reports and exports from a user's files by their content, so that only the first are replaced."""

import html
import re
from collections.abc import Callable, Iterable
from io import BytesIO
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
    if path.suffix in (".svg", ".png"):
        return bool(_caption(path))
    if path.suffix not in (".csv", ".txt"):
        return False
    captions = [caption for suffix in (".svg", ".png") if (caption := _caption(path.with_suffix(suffix)))]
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
    """The words of the caption that each chart carries as its description."""
    content = picture.read_bytes() if picture.is_file() else b""
    if b"Matplotlib v" not in content:
        return []
    if picture.suffix == ".svg":
        found = re.search(r"<dc:description>(.*?)</dc:description>", content.decode(errors="replace"), re.DOTALL)
        return html.unescape(found[1]).split() if found else []
    from PIL import Image  # Slow to load, and seldom needed.

    try:
        return str(Image.open(BytesIO(content)).info.get("Description", "")).split()
    except OSError:
        return []
