"""Disk use of folders."""

import os
import stat
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_BLOCK = 512


class Counted(set[tuple[int, int]]):
    """The inodes of one reading, with the length of the files among them and the time of their last change."""

    file_bytes = 0
    changed_ns = 0


def allocated_bytes(
    roots: Iterable[Path], *, skip: Container[Path] = (), counted: set[tuple[int, int]] | None = None
) -> int:
    """Blocks allocated to the given files and to all that lies in the given folders, each inode once.

    Links below a root are not followed, nor are the paths in `skip`. Calls that share `counted` count no inode twice.
    Raises OSError if a root is missing or a folder cannot be read.
    """
    seen = set() if counted is None else counted
    total = 0

    def first_sight(status: os.stat_result) -> bool:
        inode = (status.st_dev, status.st_ino)
        known = inode in seen
        seen.add(inode)
        if isinstance(seen, Counted) and not known and stat.S_ISREG(status.st_mode):
            seen.file_bytes += status.st_size
            seen.changed_ns = max(seen.changed_ns, status.st_ctime_ns)
        return not known

    folders: list[str] = []
    for root in roots:
        status = root.stat()
        if not first_sight(status):
            continue
        if root.is_dir():
            folders.append(str(root))
        else:
            total += status.st_blocks * _BLOCK
    while folders:
        for path, status in _entries(folders.pop()):
            if not (skip and Path(path) in skip) and first_sight(status):
                total += status.st_blocks * _BLOCK
                if stat.S_ISDIR(status.st_mode):
                    folders.append(path)
    return total


def files_in(roots: Iterable[Path], *, skip: Container[Path] = ()) -> dict[str, os.stat_result]:
    """The regular files of those that `allocated_bytes` counts, by their paths."""
    waiting, files = [(str(root.resolve() if root.is_symlink() else root), root.stat()) for root in roots], {}
    while waiting:
        path, status = waiting.pop()
        if stat.S_ISDIR(status.st_mode):
            waiting += (entry for entry in _entries(path) if not (skip and Path(entry[0]) in skip))
        elif stat.S_ISREG(status.st_mode):
            files[path] = status
    return files


def bytes_by_role(root: Path, layout: Mapping[str, str], counted: set[tuple[int, int]]) -> Counter[str]:
    """Blocks allocated to what each pattern matches, by its role. `counted` is as for `allocated_bytes`."""
    roles: Counter[str] = Counter()
    for pattern, role in layout.items():
        roles[role] += 0
        for path in root.glob(pattern):
            # A link could lead out of what is watched, and a running server may remove a file at any time.
            if not path.is_symlink():
                with suppress(FileNotFoundError):
                    status = path.stat()
                    inode = status.st_dev, status.st_ino
                    is_new_folder = stat.S_ISDIR(status.st_mode) and inode not in counted
                    roles[role] += allocated_bytes([path], counted=counted)
                    # Its own blocks are left to the walk of the folder that holds it.
                    if is_new_folder:
                        counted.discard(inode)
    return roles


def _entries(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    """One at a time, as a folder can hold 100,000 files. A running system may remove any of them meanwhile."""
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            try:
                yield entry.path, entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
