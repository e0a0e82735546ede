"""Looking for text in the bytes of a system's files."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_CHUNK_BYTES = 2**22


def texts_in_files(roots: Iterable[Path], texts: Collection[str]) -> set[str]:
    """Those that a file holds in UTF-8 or UTF-16, whatever the case of their ASCII letters. Raises OSError."""
    needles = {text.encode(encoding).lower(): text for text in texts for encoding in ("utf-8", "utf-16-le")}
    overlap, found = max(map(len, needles)), set[str]()
    for path in (path for root in roots for path in _files(root)):
        # A running system may remove a file at any time.
        with suppress(FileNotFoundError), path.open("rb") as file:
            window = b""
            while chunk := file.read(_CHUNK_BYTES):
                window = window[-overlap:] + chunk.lower()
                found.update(text for needle, text in needles.items() if text not in found and needle in window)
                if len(found) == len(texts):
                    return found
    return found


def _files(root: Path) -> Iterator[Path]:
    """Links below the root are not followed, since they could lead out of what is watched."""
    if root.is_file():
        yield root
        return
    with suppress(FileNotFoundError):
        for entry in list(os.scandir(root)):
            if entry.is_file(follow_symlinks=False) or entry.is_dir(follow_symlinks=False):
                yield from _files(Path(entry.path))
