"""Telling one version of a user's code from another, by content."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path

_MADE_BY_TOOLS = ("__pycache__", "node_modules")
_BUILD_FOLDERS = {"build": ("pyproject.toml", "setup.py"), "target": ("Cargo.toml", "pom.xml")}
"""By name, the files beside which it holds a build's leavings."""
_MARKS = ("pyvenv.cfg", "conda-meta", "results.sqlite")
"""Of an environment, and of the lab's home."""


def source_files(root: Path, depth: int | None = None) -> Iterator[Path]:
    """The file itself, or those in the folder but hidden ones and what builds, installers and the lab leave there."""
    if is_file(root):
        yield root
    visited = set()
    for name, folders, files in os.walk(root, followlinks=True):
        here = Path(name)
        if here.resolve() in visited or (here != root and _is_made(here, [*folders, *files])):
            folders.clear()
            continue
        visited.add(here.resolve())
        built = [folder for folder, beside in _BUILD_FOLDERS.items() if not set(beside).isdisjoint(files)]
        wanted = (one for one in folders if one not in (*_MADE_BY_TOOLS, *built) and not one.endswith(".egg-info"))
        folders[:] = [] if len(here.relative_to(root).parts) == depth else _visible(wanted)
        yield from filter(is_file, (here / file for file in _visible(files)))


def is_file(path: Path) -> bool:
    """False also for a name that is too long, or in a folder that may not be searched."""
    return os.path.isfile(path)  # noqa: PTH113 - Path.is_file raises for those


def files_digest(root: Path, files: Iterable[Path]) -> str:
    """Of their contents and their places below `root`. One that cannot be read is no part of anything that runs."""
    whole = sha256()
    for path in files:
        with suppress(OSError), path.open("rb") as file:
            whole.update(bytes(path.relative_to(root)) + b"\0" + file_digest(file, "sha256").digest())
    return whole.hexdigest()


def short_digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:16]


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def _is_made(folder: Path, names: list[str]) -> bool:
    """An environment, the lab's home, or a run's bundle, which has only its manifest until the run ends."""
    with suppress(OSError):
        if "manifest.json" in names and b'"memcurve":' in (folder / "manifest.json").read_bytes():
            return True
    return any(mark in names for mark in _MARKS)
