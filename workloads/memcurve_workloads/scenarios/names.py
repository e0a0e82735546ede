"""Where the scenarios that a plan names lie."""

from pathlib import Path

from memcurve_workloads.model import WorkloadError
from memcurve_workloads.scenarios.fields import Document

_SUFFIXES = (".yaml", ".yml", ".json")
_MARKS = {"steps", "timeline"}


def is_path(choice: str) -> bool:
    """Otherwise it is the name of a built-in scenario, or of a category of them."""
    return "/" in choice or choice in (".", "..") or choice.lower().endswith(_SUFFIXES)


def has_scenario(folder: Path, name: str) -> bool:
    """Whether one of its scenarios, or their categories, is so named."""
    return any(
        path.stem == name or f"\ncategory: {name}\n" in path.read_text(encoding="utf-8") for path in files_in(folder)
    )


def format_of(path: Path) -> str:
    """Of a file, or of the first in a folder. Whatever is wrong with it is told when it is loaded."""
    try:
        # A pipe can be read only once.
        keys = Document(first).content.keys() if (first := files_in(path)[0]).is_file() else {"steps"}
    except (WorkloadError, OSError):
        return "memcurve"
    return "engram" if keys & _MARKS == {"timeline"} else "memcurve"


def files_in(path: Path) -> list[Path]:
    """A file, or those in a folder and below it."""
    if not path.is_dir():
        return [path]
    found = sorted(one for one in path.rglob("*") if one.suffix.lower() in _SUFFIXES and not one.name.startswith("."))
    if not found:
        raise WorkloadError(f"{path}: this folder holds no scenario. Name one that has .yaml files.")
    return found
