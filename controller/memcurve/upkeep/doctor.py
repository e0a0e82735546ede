"""Whether this machine is fit for the lab. It installs and downloads nothing, and calls no service."""

import platform
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil
from sqlalchemy.exc import SQLAlchemyError

from memcurve.errors import InputError
from memcurve.home import Home, hosted_cells
from memcurve.machine import describe_machine
from memcurve.plans.prerequisites import lacks
from memcurve_adapters.manifest import ManifestError, packaged_systems
from memcurve_analysis.formatting import counted, format_bytes
from memcurve_results.record import ResultsError

_LITTLE_DISK = 5 * 2**30
_BUSY_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """A `note` limits what can be run. With anything `broken`, nothing can."""

    verdict: Literal["ok", "note", "broken"]
    subject: str
    said: str


def examine() -> Iterator[Diagnosis]:
    yield from _machine()
    yield from _home()
    yield _docker()
    yield from _systems()


def _machine() -> Iterator[Diagnosis]:
    machine = describe_machine()
    ram = format_bytes(int(machine["ram_bytes"]))
    yield Diagnosis("ok", "machine", f"{machine['os']}, {machine['cores']} cores, {ram}, Python {machine['python']}")
    if not Path("/proc/self/smaps_rollup").exists():
        yield Diagnosis("note", "RAM", f"{platform.system()} has no /proc/PID/smaps_rollup. For RAM figures use Linux.")
    load, cores = psutil.getloadavg()[0], psutil.cpu_count() or 1
    if load > _BUSY_SHARE * cores:
        yield Diagnosis("note", "load", f"{load:.1f} on {cores} cores would be in every timing. Stop other work first.")
    if machine["gpu"] in ("none", "unknown"):
        yield Diagnosis("note", "GPU", "None is in reach, so models run on the CPU and VRAM is not measurable.")
    else:
        yield Diagnosis("ok", "GPU", f"{machine['gpu']}, CUDA {machine['cuda']}")


def _home() -> Iterator[Diagnosis]:
    try:
        home = Home.from_environment()
    except InputError as error:
        yield Diagnosis("broken", "home", str(error))
        return
    yield _folder("home", home.root, "MEMCURVE_HOME")
    yield _folder("installs", home.installs, "MEMCURVE_INSTALLS")
    try:
        with home.open_database() as database:
            yield Diagnosis(
                "ok", "results", f"{database.describe()}, {counted(len(database.run_ids()), 'run', 'runs')}"
            )
    except (ResultsError, SQLAlchemyError, OSError) as error:
        yield Diagnosis("broken", "results", str(error))
    if left := len(list(hosted_cells.abandoned(home))):
        cells = counted(left, "cell", "cells")
        yield Diagnosis("note", "services", f"{cells} may have left text in a service. Run `memcurve clean services`.")


def _folder(subject: str, folder: Path, variable: str) -> Diagnosis:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return Diagnosis(
            "broken", subject, f"{folder}: {error.strerror}. Set {variable} to a folder that you can write."
        )
    free = shutil.disk_usage(folder).free
    said = f"{folder}, {format_bytes(free)} free"
    if free < _LITTLE_DISK:
        return Diagnosis("note", subject, f"{said}. A product's packages can take a gigabyte; see `memcurve clean`.")
    return Diagnosis("ok", subject, said)


def _docker() -> Diagnosis:
    from memcurve.containers.compose import compose_command
    from memcurve.containers.engine import EngineError, connect, engine_errors

    try:
        with connect() as client, engine_errors("Asking the Docker engine"):
            version = client.version()["Version"]
        return Diagnosis("ok", "Docker", f"engine {version}, with {' '.join(compose_command())}")
    except EngineError as error:
        return Diagnosis("note", "Docker", f"{str(error).partition(':')[0]}. Only the docker launcher needs it.")


def _systems() -> Iterator[Diagnosis]:
    wanting: dict[str, list[str]] = defaultdict(list)
    try:
        lacking = {name: lacks(system) for name, system in packaged_systems().items()}
    except ManifestError as error:
        yield Diagnosis("broken", "systems", str(error))
        return
    for name, things in lacking.items():
        for thing in things:
            wanting[thing].append(name)
    ready = sum(not things for things in lacking.values())
    yield Diagnosis("ok", "systems", f"{ready} of {len(lacking)} can run here, with what they install on first use")
    for thing, names in wanting.items():
        yield Diagnosis("note", "systems", f"{', '.join(names)}: lacking {thing}.")
