"""Editing the files of a cell's system while it is down, to see whether it notices."""

import mmap
import os
import stat
from collections.abc import Iterable
from pathlib import Path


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
