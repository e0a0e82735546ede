"""What the controller asks of a collector, whether that runs in its own process or as a service."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel, Field

from memcurve_analysis.samples import DatabaseSize, MemorySample, Moment, StoreSize, TouchedFiles


class CollectorError(Exception):
    """The collector cannot be reached, or refuses a watch."""


class Store(BaseModel):
    """What is known of a back end's service beforehand."""

    role: str = "other"
    """What its files hold, where `layout` does not say."""
    root: Path | None = None
    """Where `layout` starts, as the service sees it."""
    layout: dict[str, str] = {}
    """The role of what each glob pattern matches. The first match counts."""
    probe: str | None = None
    """The module of `memcurve_collector.stores` that asks the server."""
    host: str = ""
    ports: dict[str, int] = {}
    password: str = Field(default="", repr=False)


class Service(BaseModel):
    """A named part of a system: a process tree with its folders, or a container."""

    name: str
    pid: int | None = None
    paths: list[Path] = []
    container: str | None = None
    """The id of one of the watch's `containers`."""
    store: Store | None = None
    """For a back end."""


class WatchSpec(BaseModel):
    """One cell's system: its labels, and where to look."""

    run: str
    system: str
    params: str
    repeat: int
    pid: int | None = None
    """A process, with all its descendants."""
    paths: list[Path] = []
    containers: list[str] = []
    """Names or ids. Their RAM, volumes and writable layers are watched."""
    services: list[Service] = []
    """For a system of several parts, in place of `pid` and `paths`."""
    labelled_only: bool = False
    """Refuses a container that its owner has not labelled `memcurve.watch=true`."""
    database: str | None = None
    """A PostgreSQL URL without its password."""
    database_password: str | None = Field(default=None, repr=False)
    spoiled: str = ""
    """Why what is named no longer shows this cell alone. It is then the reason for every reading."""


class DiskReading(BaseModel):
    """Allocated bytes, or why there are none."""

    watched: bool
    """False where the lab was never told where to look."""
    bytes: int | None = None
    note: str = ""
    parts: dict[str, int] = {}
    """For each container or service. A volume that several share is in the first by name."""
    roles: dict[str, dict[str, int]] = {}
    """For each service of a back end, its part by what the files hold."""
    file_bytes: int | None = None
    """The length of the files, holes included and folders left out. None where only a database is watched."""
    changed_ns: int = 0
    """When one of them last changed, where that is known."""
    database: DatabaseSize | None = None
    stores: list[StoreSize] = []


class GpuInfo(BaseModel):
    """The GPUs that a collector sees."""

    device: str
    """Their names, or `none`."""
    reason: str = ""
    """Why VRAM is not measurable, if it is not."""


class Watcher(Protocol):
    """The instruments on one system. What cannot be read comes back empty with a reason.

    Only a lost collector raises, with CollectorError.
    """

    def begin_phase(self, stage: int, phase: str) -> None:
        """Starts sampling peaks."""

    def end_phase(self, stage: int, moment: Moment) -> MemorySample:
        """The peaks and the work done since `begin_phase`."""

    def begin_touches(self) -> None:
        """Starts to note which pages of the system's files are used."""

    def end_touches(self) -> TouchedFiles: ...

    def read_memory(self, stage: int, moment: Moment) -> MemorySample: ...

    def read_disk(self) -> DiskReading: ...

    def read_files(self) -> DiskReading:
        """Paths and containers alone, with no question to any of the system's servers."""


class Collector(Protocol):
    """Gives cells their watchers."""

    def watch(self, spec: WatchSpec) -> AbstractContextManager[Watcher]: ...
