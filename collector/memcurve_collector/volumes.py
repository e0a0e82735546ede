"""Disk use of a container's volumes."""

import errno
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from memcurve_collector.containers import Container, OutOfSightError
from memcurve_collector.folders import allocated_bytes

_IN_RAM = ("tmpfs", "ramfs", "devtmpfs", "hugetlbfs", "proc", "sysfs", "cgroup", "cgroup2")
_MOST_LINKS = 40


class Volumes:
    """Those of one running container, with the host's folders that it may write. `mounts` is the engine's list."""

    def __init__(self, container: Container, mounts: Sequence[Mapping[str, Any]]) -> None:
        self._container = container
        self._root = Path(f"/proc/{container.pid}/root")
        self._mounts = [one for one in mounts if one["Type"] == "volume" or (one["Type"] == "bind" and one["RW"])]
        self._on_disk: list[tuple[Path, Path, os.stat_result]] | None = None
        # Found now, since an ended container no longer shows them. Any failure comes again with the first reading.
        with suppress(OSError):
            self._find()

    def allocated_bytes(self, counted: set[tuple[int, int]]) -> int:
        """Leaves out the inodes in `counted`, and adds its own. Raises OutOfSightError."""
        name = self._container.name
        if not self._container.running():
            return self._after_its_end(counted)
        try:
            roots = [inside for inside, _, _ in self._find()]
            size = allocated_bytes(roots, skip=self._file_systems(), counted=counted) if roots else 0
        except OSError as error:
            raise OutOfSightError(
                f"the volumes of container {name} cannot be read ({error.strerror}); that takes root with "
                "SYS_PTRACE, as the collector has under `docker compose up`"
            ) from error
        if not self._container.running():
            raise OutOfSightError(f"container {name} ended while its volumes were being counted")
        return size

    def _after_its_end(self, counted: set[tuple[int, int]]) -> int:
        if self._on_disk is not None:
            left = [(source, was) for _, source, was in self._on_disk if (was.st_dev, was.st_ino) not in counted]
            with suppress(OSError):
                # The source is a path on the engine's host, and may name something else here.
                if all(os.path.samestat(source.stat(), was) for source, was in left):
                    return allocated_bytes((source for source, _ in left), counted=counted)
        name = self._container.name
        raise OutOfSightError(f"container {name} has ended or been restarted, so its volumes are out of reach")

    def _find(self) -> list[tuple[Path, Path, os.stat_result]]:
        """Each volume on disk: its path through the container, its path on the host, and its inode."""
        if self._on_disk is None:
            kinds, found = self._file_systems(), []
            for mount in self._mounts:
                inside = self.resolve(mount["Destination"])
                if inside not in kinds:
                    raise FileNotFoundError(errno.ENOENT, f"nothing is mounted at {mount['Destination']}")
                if kinds[inside] not in _IN_RAM:
                    found.append((inside, Path(mount["Source"]), inside.stat()))
            self._on_disk = found
        return self._on_disk

    def _file_systems(self) -> dict[Path, str]:
        """The kind of file system at each of the container's mount points."""
        kinds = {}
        for line in self._root.with_name("mountinfo").read_bytes().splitlines():
            point = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), line.split(b" ")[4])
            kinds[self._root / os.fsdecode(point).lstrip("/")] = line.partition(b" - ")[2].split()[0].decode()
        return kinds

    def resolve(self, destination: str) -> Path:
        """Follows links as the container does. The kernel would take /var/run -> /run to the collector's own /run."""
        here, waiting, links = self._root, list(PurePosixPath(destination).parts), 0
        while waiting:
            step = waiting.pop(0)
            if step.startswith("/"):
                here = self._root
            elif step == "..":
                here = here if here == self._root else here.parent
            elif links < _MOST_LINKS and (here / step).is_symlink():
                waiting[:0] = (here / step).readlink().parts
                links += 1
            else:
                here /= step
        return here
