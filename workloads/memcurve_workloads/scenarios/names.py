"""Where the scenarios that a plan names lie."""

from pathlib import Path

from memcurve_workloads.model import WorkloadError

BUILT_IN = Path(__file__).parent
_SUFFIXES = (".yaml", ".yml", ".json")


def is_path(choice: str) -> bool:
    """Otherwise it is the name of a built-in scenario, or of a category of them."""
    return "/" in choice or choice in (".", "..") or choice.lower().endswith(_SUFFIXES)


def suites() -> list[str]:
    """Those that are made of scenarios."""
    return sorted({path.parent.name for path in BUILT_IN.glob("*/*.yaml")})


def suite_of(choice: str) -> str:
    """The suite that has a built-in scenario of this name. Any other runs in `safety`, which gives pass rates."""
    return next((path.parent.name for path in sorted(BUILT_IN.glob("*/*.yaml")) if path.stem == choice), "safety")


def files_in(path: Path) -> list[Path]:
    """A file, or those in a folder and below it."""
    if not path.is_dir():
        return [path]
    found = sorted(one for one in path.rglob("*") if one.suffix.lower() in _SUFFIXES and not one.name.startswith("."))
    if not found:
        raise WorkloadError(f"{path}: this folder holds no scenario. Name one that has .yaml files.")
    return found
