"""A system's containers and the disk use of their volumes, as the Docker engine knows them."""

import errno
import os
import re
import stat
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from copy import copy
from pathlib import Path, PurePosixPath
from typing import Any

import docker
from docker.errors import DockerException, NotFound

from memcurve_collector.containers import Container, OutOfSightError
from memcurve_collector.folders import Counted, allocated_bytes, files_in
from memcurve_collector.memory import Member, Unwatched
from memcurve_collector.watch import CollectorError

_CONSENT = "memcurve.watch"
# A name goes into a URL, where any other character could lead to something that is no container.
_NAME = re.compile(r"/?[A-Za-z0-9][A-Za-z0-9_.-]*")
_SERVICE = "com.docker.compose.service"
_IN_RAM = ("tmpfs", "ramfs", "devtmpfs", "hugetlbfs", "proc", "sysfs", "cgroup", "cgroup2")
_MOST_LINKS = 40


class ContainerGroup:
    """The named containers that had not already exited. Raises CollectorError for one that may not be watched."""

    def __init__(self, names: Sequence[str], *, labelled_only: bool, aliases: Mapping[str, str] | None = None) -> None:
        """`aliases` gives, by id, the names under which they are to be reported."""
        with _engine() as engine:
            named = {one["Id"]: one for one in (_inspect(engine, name, labelled_only) for name in names)}
        present = [one for one in named.values() if one["State"]["Status"] not in ("exited", "dead")]
        self._seen: list[tuple[Container, Volumes]] = []
        self._unseen = {} if present else {names[0]: "every watched container had exited when the watch began"}
        usual = zip(_part_names(present), present, strict=True)
        for name, one in sorted(((aliases or {}).get(one["Id"], name), one) for name, one in usual):
            if one["State"]["Status"] not in ("running", "paused"):
                self._unseen[name] = f"container {name} was {one['State']['Status']}, not running, when the watch began"
                continue
            try:
                container = Container(name, one["Id"], one["State"]["Pid"])
            except OutOfSightError as error:
                self._unseen[name] = str(error)
            else:
                self._seen.append((container, Volumes(container, one["Mounts"])))

    def members(self) -> dict[str, Member]:
        """By name. They share no state with those of another call."""
        unseen = {name: Unwatched(reason) for name, reason in self._unseen.items()}
        return {**{container.name: copy(container) for container, _ in self._seen}, **unseen}

    def path_in(self, name: str, path: Path) -> Path | None:
        """Where a container's path is seen from here. None unless that container is running."""
        running = (volumes for container, volumes in self._seen if container.name == name and container.running())
        return next((volumes.resolve(str(path)) for volumes in running), None)

    def disk_bytes(self, counted: Counted) -> dict[str, int]:
        """Each one's volumes and writable layer. Raises OutOfSightError, or CollectorError for a lost engine."""
        if self._unseen:
            raise OutOfSightError(next(iter(self._unseen.values())))
        with _engine() as engine:
            ids = [container.id for container, _ in self._seen]
            # The engine leaves a size of 0 out, and gives -1 for one that it could not work out.
            listed = engine.containers(all=True, size=True, filters={"id": ids})
        layers = {one["Id"]: one.get("SizeRw", 0) for one in listed}
        sizes = {}
        # The running first, as they can still reach a volume that they share with one that has ended.
        for container, volumes in sorted(self._seen, key=lambda pair: not pair[0].running()):
            if layers.get(container.id, -1) < 0:
                raise OutOfSightError(f"container {container.name} is gone, or the engine cannot size its files")
            counted.file_bytes += layers[container.id]
            sizes[container.name] = layers[container.id] + volumes.allocated_bytes(counted)
        return sizes

    def files(self) -> dict[str, dict[str, os.stat_result]]:
        """Each one's, in its volumes and its writable layer. Raises as `disk_bytes` does, or OSError."""
        if self._unseen:
            raise OutOfSightError(next(iter(self._unseen.values())))
        with _engine() as engine:
            written = {container.name: engine.diff(container.id) or [] for container, _ in self._seen}
        return {
            container.name: volumes.files([change["Path"] for change in written[container.name]])
            for container, volumes in self._seen
        }


@contextmanager
def _engine() -> Iterator[docker.APIClient]:
    try:
        with closing(docker.from_env()) as client:
            yield client.api
    except (DockerException, OSError) as error:
        raise CollectorError(
            f"the collector cannot ask the Docker engine ({error}); start it, and give the collector its socket"
        ) from error


def _inspect(engine: docker.APIClient, name: str, labelled_only: bool) -> dict[str, Any]:
    try:
        found: dict[str, Any] = engine.inspect_container(name) if _NAME.fullmatch(name) else {}
    except NotFound:
        found = {}
    if labelled_only and _labels(found).get(_CONSENT) != "true":
        # The same words whether or not it exists, so that a caller learns nothing of others' containers.
        raise CollectorError(f"no container {name!r} is labelled {_CONSENT}=true; its owner can start it with that")
    if "Id" not in found:
        raise CollectorError(f"there is no container {name!r}; `docker ps` lists their names")
    return found


def _labels(container: dict[str, Any]) -> dict[str, str]:
    return container.get("Config", {}).get("Labels") or {}


def _part_names(containers: Sequence[dict[str, Any]]) -> list[str]:
    """The Compose service, which is the same in every cell; the container's name where that would be ambiguous."""
    names = [one["Name"].lstrip("/") for one in containers]
    wanted = [_labels(one).get(_SERVICE, name) for one, name in zip(containers, names, strict=True)]
    uses = Counter(wanted)
    return [part if uses[part] == 1 else name for part, name in zip(wanted, names, strict=True)]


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

    def files(self, written: Sequence[str]) -> dict[str, os.stat_result]:
        """With those of `written`, the container's own paths in its writable layer. Raises OSError."""
        mounts = self._file_systems()
        files = files_in((inside for inside, _, _ in self._find()), skip=mounts)
        mounted = mounts.keys() - {self._root}
        # A link in the layer may lead to a file of the image.
        for path in (self.resolve(str(one.parent)) / one.name for one in map(PurePosixPath, written)):
            # The engine lists what was deleted too, and the files that it mounts itself.
            with suppress(FileNotFoundError, NotADirectoryError):
                if stat.S_ISREG((status := path.lstat()).st_mode) and mounted.isdisjoint([path, *path.parents]):
                    files[str(path)] = status
        return files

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
