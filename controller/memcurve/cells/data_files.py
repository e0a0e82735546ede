"""Searching the bytes of a system's files, and tampering with them while it is down to see whether it notices."""

import mmap
import os
import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_CHUNK_BYTES = 2**22


def texts_in_files(roots: Sequence[Path], texts: Collection[str]) -> dict[str, list[str]]:
    """The files that hold each in UTF-8 or UTF-16, whatever the case of its ASCII letters. Raises OSError.

    A text that none holds is left out. Files are named from the folder that holds all roots.
    """
    needles = {text: [text.encode(encoding).lower() for encoding in ("utf-8", "utf-16-le")] for text in texts}
    overlap, found = max(len(wide) for _, wide in needles.values()), dict[str, list[str]]()
    above = os.path.commonpath([root.absolute().parent for root in roots])
    for path in sorted({path.absolute() for root in roots for path in _files(root)}):
        held = set[str]()
        # A running system may remove a file at any time.
        with suppress(FileNotFoundError), path.open("rb") as file:
            window = b""
            while len(held) < len(needles) and (chunk := file.read(_CHUNK_BYTES)):
                window = window[-overlap:] + chunk.lower()
                held.update([text for text in needles.keys() - held if any(one in window for one in needles[text])])
        for text in held:
            found.setdefault(text, []).append(os.fsencode(path.relative_to(above)).decode(errors="replace"))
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


def overwrite(folders: Iterable[Path], old: bytes, new: bytes) -> int:
    """In place, so that every offset in a file stays true. Gives the number of places."""
    if len(old) != len(new) or old == new:
        raise ValueError("the new bytes must be others, and as many as the old")
    files = [Path(root, name) for folder in folders for root, _, names in os.walk(folder) for name in names]
    return sum(_overwrite(file, old, new) for file in files if _is_its_own(file))


def _is_its_own(file: Path) -> bool:
    """A link, symbolic or hard, may lead out of the cell."""
    status = file.lstat()
    is_plain = stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and status.st_size > 0
    return is_plain and os.access(file, os.R_OK | os.W_OK)


def _overwrite(file: Path, old: bytes, new: bytes) -> int:
    with file.open("rb") as reading, mmap.mmap(reading.fileno(), 0, access=mmap.ACCESS_READ) as content:
        places = [content.find(old)]
        while places[-1] >= 0:
            places.append(content.find(old, places[-1] + len(old)))
    if places := places[:-1]:
        with file.open("r+b") as writing:
            for place in places:
                writing.seek(place)
                writing.write(new)
    return len(places)
