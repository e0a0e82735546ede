"""Keeping what the lab makes in its home from other accounts. The home may be a folder with a user's own files."""

import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memcurve_workloads.datasets import data_sets

RUN_ID = r"\d{8}-\d{6}-[0-9a-f]{4}"
SCRATCH = rf"{RUN_ID}(-cell\d+-[0-9a-f]{{8}})?|(dry|clean|questions)-[0-9a-f]{{8}}"
EMBEDDINGS = r"[0-9a-f]{64}\.(sqlite(-wal|-shm|-journal)?|probe\.json)"
REPLIES = r"replies\.sqlite(-wal|-shm|-journal)?"

_ONCE_OPEN = {
    "runs": RUN_ID,
    "uploads": r"upload-[0-9a-f]{32}",
    "upload-uses": RUN_ID,
    "plans": rf"{RUN_ID}\.json",
    "cache/embeddings": f"{EMBEDDINGS}|chat",
}
"""The names that the lab gives in each folder that its first release left open to all."""
_DATABASE = r"results\.sqlite(-wal|-shm|-journal)?"
_A_HOME = _ONCE_OPEN | {
    ".": rf"{_DATABASE}|results\.sqlite\.turn|(scratch|turn)\.lock|gpu-services\.json|"
    "cache|data|hosted|plans|runs|scratch|uploads|upload-uses",
    "scratch": SCRATCH,
    "cache": r"embeddings|installs|\.in-use",
    "data": "|".join(rf"{re.escape(file.path.name)}(\.partial)?" for one in data_sets().values() for file in one.files),
}
_OF_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def private_folder(folder: Path) -> Path:
    """Makes it, and any above it, for this user alone. One that is there already keeps its mode."""
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def write_private(path: Path, text: str) -> None:
    private_folder(path.parent)
    path.touch(0o600)
    path.write_text(text)


def named(folder: Path, pattern: str) -> list[Path]:
    """What has such a name there, but for links, of which the lab makes none."""
    return sorted(path for path in folder.glob("*") if re.fullmatch(pattern, path.name) and not path.is_symlink())


def close_home(root: Path) -> None:
    """A folder that also holds something else keeps its mode, and only the lab's part of it is closed."""
    # Only the first release left its database open, so a folder that a user made for this one is never closed.
    if any(map(_is_open, named(root, _DATABASE))) and all(_holds_only(root / name, _A_HOME[name]) for name in _A_HOME):
        close_to_others([root])
    close_to_others(named(root, _DATABASE))
    for name, pattern in _ONCE_OPEN.items():
        if _is_open(folder := root / name) and (own := named(folder, pattern)):
            close_to_others([*own, folder] if _holds_only(folder, pattern) else own)


def _is_open(path: Path) -> bool:
    with suppress(OSError):
        return bool(path.stat().st_mode & _OF_OTHERS)
    return False


def _holds_only(folder: Path, pattern: str) -> bool:
    return not folder.is_symlink() and named(folder, pattern) == sorted(folder.glob("*"))


def close_to_others(paths: Iterable[Path]) -> None:
    for path in paths:
        # It may be gone by now, or another account's.
        with suppress(OSError):
            if _is_open(path):
                path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_OF_OTHERS)
