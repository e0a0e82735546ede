"""Where the scenarios that a plan names lie."""

from pathlib import Path

from memcurve_workloads.model import WorkloadError
from memcurve_workloads.scenarios.document import Document

BUILT_IN = Path(__file__).parent
_SUFFIXES = (".yaml", ".yml", ".json")
_MARKS = {"steps", "timeline"}


def is_path(choice: str) -> bool:
    """Otherwise it is the name of a built-in scenario, or of a category of them."""
    return "/" in choice or choice in (".", "..") or choice.lower().endswith(_SUFFIXES)


def suites() -> list[str]:
    """Those that are made of scenarios."""
    return sorted({path.parent.name for path in BUILT_IN.glob("*/*.yaml")})


def suite_of(choice: str) -> str:
    """The suite that has a built-in scenario or category of this name.

    Engram's format belongs to `knowledge`. Any other file runs in `safety`, which gives pass rates.
    """
    if is_path(choice):
        return "knowledge" if _is_engram(Path(choice)) else "safety"
    for path in sorted(BUILT_IN.glob("*/*.yaml")):
        if path.stem == choice or f"\ncategory: {choice}\n" in path.read_text(encoding="utf-8"):
            return path.parent.name
    return "safety"


def _is_engram(path: Path) -> bool:
    """Whatever is wrong with it is told when it is loaded."""
    try:
        # A pipe can be read only once.
        return (first := files_in(path)[0]).is_file() and Document(first).content.keys() & _MARKS == {"timeline"}
    except (WorkloadError, OSError):
        return False


def files_in(path: Path) -> list[Path]:
    """A file, or those in a folder and below it."""
    if not path.is_dir():
        return [path]
    found = sorted(one for one in path.rglob("*") if one.suffix.lower() in _SUFFIXES and not one.name.startswith("."))
    if not found:
        raise WorkloadError(f"{path}: this folder holds no scenario. Name one that has .yaml files.")
    return found
