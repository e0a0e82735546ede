"""The docker launcher: each cell is a Compose project of its own."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast
from urllib.parse import urlsplit

import docker
from docker.errors import APIError
from docker.models.containers import Container
from docker.models.networks import Network
from docker.types import DeviceRequest

from memcurve.containers import compose
from memcurve.containers.addresses import Placed, backends_variable, new_password, watched_database
from memcurve.containers.compose import (
    SOLE_SERVICE,
    add_backends,
    cell_project,
    compose_variables,
    image_project,
    validation_errors,
)
from memcurve.containers.engine import CELL_LABEL, RUN_LABEL, EngineError, engine_errors, remove_labelled
from memcurve.containers.gpu import NoGpuError, gpu_for_a_system
from memcurve.containers.images import (
    content_id,
    ensure_downloads_image,
    ensure_program_image,
    ensure_system_image,
    find_image,
    packages_in,
    requirements_of,
)
from memcurve.errors import InputError
from memcurve.interrupts import shielded
from memcurve.launchers.base import Launched, LaunchRequest, Revival
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Limits, SystemEntry
from memcurve.plans.prerequisites import SERVER_TOKEN, keys_of
from memcurve.plans.versions import Version, code_digest, version_of
from memcurve.progress import Progress
from memcurve_adapters.sources import files_digest
from memcurve_analysis.formatting import format_bytes
from memcurve_collector.watch import Service, Store, WatchSpec
from memcurve_suites.api import CellFailedError

_START_TIMEOUT_S = 300
_GRACE_S = 2
SERVICE_LABEL = "com.docker.compose.service"
_EXIT_POLL_S = 0.1
_TAIL_LINES = 20


class Containers:
    """One cell's containers. Jobs are those that are meant to finish."""

    def __init__(self, containers: Sequence[Container], jobs: set[str]) -> None:
        self._containers, self._jobs = containers, jobs

    def of(self, service: str) -> Container:
        return next(c for c in self._containers if c.labels[SERVICE_LABEL].lower() == service.lower())

    def images(self) -> dict[str, str]:
        with engine_errors("Inspecting an image"):
            found = {container.labels[SERVICE_LABEL]: container.image for container in self._containers}
        return {name: (image.attrs["RepoDigests"] or [image.id])[0] for name, image in sorted(found.items()) if image}

    def ending(self, wait_s: float) -> CellFailedError | None:
        deadline = time.monotonic() + wait_s
        while not (failures := list(self._failures())) and time.monotonic() < deadline:
            time.sleep(_EXIT_POLL_S)
        # Others fall over once one has run out of memory, and that is the cause.
        return min(failures, key=lambda failure: failure.outcome != "stopped", default=None)

    def kill(self) -> None:
        """All at once, so that none has time to see another go."""
        with ThreadPoolExecutor(len(self._containers)) as threads, engine_errors("Killing the system"):
            list(threads.map(_kill, self._containers))

    def run_module(self, service: str, words: Sequence[str], timeout_s: float) -> str:
        """Gives the last line that it printed."""
        with engine_errors("Running a program beside the system"):
            status, output = self.of(service).exec_run(["timeout", f"{timeout_s:g}", "python", "-m", *words])
        said = cast(bytes, output).decode(errors="replace").strip().rpartition("\n")[2]
        if status:
            raise CellFailedError(f"a program beside it exited with status {status}: {said}")
        return said

    def log_tail(self) -> str:
        lines = []
        for container in self._containers:
            prefix = f"{container.labels[SERVICE_LABEL]}: " if len(self._containers) > 1 else ""
            with suppress(EngineError), engine_errors("Reading a log"):
                log = container.logs(tail=_TAIL_LINES).decode(errors="replace")
                lines += [prefix + line[:500] for line in log.splitlines()]
        return "\n".join(lines)

    def _failures(self) -> Iterator[CellFailedError]:
        for container in self._containers:
            service = container.labels[SERVICE_LABEL]
            who = "the system" if len(self._containers) == 1 else f"its service {service}"
            try:
                with engine_errors("Inspecting a container"):
                    container.reload()
            except EngineError as error:
                yield CellFailedError(f"{who} is gone: {error}")
                continue
            state, limit = container.attrs["State"], container.attrs["HostConfig"]["Memory"]
            if state["OOMKilled"]:
                at = f" at its limit of {format_bytes(limit)}" if limit else ""
                yield CellFailedError(f"{who} ran out of memory{at}", "stopped")
            elif not state["Running"] and (service not in self._jobs or state["ExitCode"]):
                yield CellFailedError(f"{who} exited with status {state['ExitCode']}")


def _kill(container: Container) -> None:
    try:
        container.kill()
    except APIError:
        # A job has ended already, and so may a service that has lost another.
        container.reload()
        if container.attrs["State"]["Running"]:
            raise
    container.wait()


def jobs_of(project: compose.Project) -> set[str]:
    return {
        name
        for service in project["services"].values()
        for name, need in service.get("depends_on", {}).items()
        if need.get("condition") == "service_completed_successfully"
    }


@dataclass(frozen=True, slots=True)
class _Image:
    """Found or built once, so that all of a run's cells have the same."""

    name: str
    version: Version
    devices: DeviceRequest | None = None


class DockerLauncher:
    """Runs packaged systems, system folders, and a plan's `image` and `compose` entries."""

    def __init__(
        self,
        client: docker.DockerClient,
        network: Network,
        *,
        labels: Mapping[str, str],
        limits: Limits,
        environment: Mapping[str, str],
        installs: Path,
        progress: Progress,
    ) -> None:
        self._client, self._network, self._labels = client, network, labels
        self._limits, self._environment, self._progress = limits, environment, progress
        self._files: dict[str, compose.Project] = {}
        self._installs, self._images = installs, dict[str, _Image]()

    def check(self, entry: SystemEntry) -> None:
        """Reads an entry's Compose file now, so that a fault in it is bad input and not a failed cell."""
        if entry.compose is None:
            return
        try:
            project = compose.read_project(entry.compose, {**self._environment, **entry.env})
        except EngineError as error:
            raise InputError(f"{entry.compose}: {error}") from None
        faults = list(validation_errors(project, str(entry.service)))
        database = entry.watch and entry.watch.database
        if database and urlsplit(database).hostname not in project["services"]:
            faults.append("the host in watch.database is none of its services. Name the one that runs PostgreSQL")
        if faults:
            raise InputError("\n".join(f"{entry.compose}: {fault}." for fault in faults))
        self._files[repr(entry)] = project

    def prepare(self, candidate: Candidate) -> None:
        """The images of back ends and of Compose files are built or pulled as the first cell starts."""
        keys_of(candidate.manifest, candidate.entry.env)
        if not candidate.entry.compose:
            self._image(candidate)

    def version(self, candidate: Candidate) -> Version:
        entry = candidate.entry
        if not entry.compose:
            return self._image(candidate).version
        # Not by the id of what Compose builds, which is new each time under the containerd image store.
        services = self._files[repr(entry)]["services"].values()
        built = [code_digest(Path(one["build"]["context"])) for one in services if "build" in one]
        own = {one.get("image") for one in services if "build" in one}
        pulled = [one for one in services if one.get("image") not in {*own, None}]
        try:
            named = [content_id(find_image(self._client, one["image"], one.get("platform"))) for one in pulled]
        except EngineError as error:
            raise CellFailedError(str(error)) from error
        return version_of(candidate, own=[files_digest(entry.compose, [entry.compose]), *built, *named])

    @contextmanager
    def launch(self, request: LaunchRequest) -> Iterator[Launched]:
        candidate, entry, password = request.candidate, request.candidate.entry, new_password()
        labels = {**self._labels, CELL_LABEL: request.folder.name}
        adapter = entry.service or SOLE_SERVICE
        backends = [Placed(backend, backend.name, backend.ports, password) for backend in candidate.backends]
        try:
            with self._progress.task("starting containers (images are built or pulled on first use)", None, ""):
                project, owners = self._project(candidate), {}
                if backends:
                    variables = compose_variables(backends, candidate.settings, request.models_url)
                    owners = add_backends(project, backends, {**self._environment, **variables, **entry.env})
                env = backends_variable(backends) | _env(request)
                project = cell_project(project, adapter, env, self._limits, labels)
                name = f"memcurve-{labels[RUN_LABEL]}-{request.folder.name}"
                containers = self._create(name, project, labels)
                self._start(name, project, containers)
            cell = Containers(containers, jobs=jobs_of(project))

            def launched() -> Launched:
                if failure := cell.ending(0):
                    raise CellFailedError(f"{failure}\n{cell.log_tail()}")
                return Launched(
                    url=self._by_address(f"http://{adapter}:{entry.port}", cell),
                    watch=self._watch(request, containers, owners),
                    backends={one.host: project["services"][one.host].get("image", "") for one in backends},
                    start_timeout_s=_START_TIMEOUT_S,
                    images=cell.images(),
                    ending=cell.ending,
                    log_tail=cell.log_tail,
                    revival=Revival(cell.kill, restart),
                    run_module=partial(cell.run_module, adapter),
                )

            def restart() -> Launched:
                try:
                    self._start(name, project, containers)
                except EngineError as error:
                    raise CellFailedError(str(error)) from error
                return launched()

            yield launched()
            with engine_errors("Stopping the system"):
                cell.of(adapter).stop(timeout=_GRACE_S)
        except EngineError as error:
            raise CellFailedError(str(error)) from error
        finally:
            with shielded():
                try:
                    remove_labelled(self._client, labels)
                except EngineError as error:
                    self._progress.warn(f"{error}. The next run in containers will remove them.")

    def _project(self, candidate: Candidate) -> compose.Project:
        entry = candidate.entry
        if entry.compose:
            return self._files[repr(entry)]
        image = self._image(candidate)
        return image_project(image.name, entry.data, image.devices)

    def _image(self, candidate: Candidate) -> _Image:
        if (key := repr(candidate)) not in self._images:
            try:
                with self._progress.task(f"finding the image of {candidate.entry.name} (made on first use)", None, ""):
                    self._images[key] = self._find_image(candidate)
            except NoGpuError as error:
                cause = f"it asks for a GPU, and Docker has none to give: {error}"
                raise CellFailedError(f"{cause}. To do without, set the parameter device to cpu") from error
            except EngineError as error:
                raise CellFailedError(str(error)) from error
        return self._images[key]

    def _find_image(self, candidate: Candidate) -> _Image:
        if not (manifest := candidate.manifest):
            found = find_image(self._client, str(candidate.entry.image))
            return _Image(str(found.id), version_of(candidate, own=[content_id(found)]))
        gpu = candidate.needs_gpu
        devices = gpu_for_a_system(self._client, self._labels) if gpu else None
        image = ensure_system_image(self._client, manifest, self._installs, candidate.entry.env, self._labels, gpu=gpu)
        if (manifest.folder / "downloads.py").is_file():
            image = ensure_downloads_image(self._client, image, candidate.settings)
        has_own = requirements_of(manifest, gpu=gpu)
        packages = packages_in(self._client, image, self._labels) if has_own else None
        named = [str(candidate.settings[key]) for key, one in manifest.params.items() if one.type == "image"]
        supplied = [find_image(self._client, name) for name in named if name]
        if "image" in manifest.one_of and not candidate.backends and supplied:
            # By its id, so that an image which is built anew under the same name is not taken for the old one.
            image = ensure_program_image(self._client, image, manifest.name, str(supplied[0].id))
        return _Image(image, version_of(candidate, packages, supplied=map(content_id, supplied)), devices)

    def _create(self, name: str, project: compose.Project, labels: Mapping[str, str]) -> list[Container]:
        compose.apply(name, project, ["create", "--build"], self._environment)
        with engine_errors("Starting the system"):
            containers = self._client.containers.list(
                all=True, filters={"label": [f"{key}={value}" for key, value in labels.items()]}
            )
            # Not in the Compose file: there a service named like one of the lab's would take over its name.
            for container in containers:
                self._network.connect(container)
        return containers

    def _start(self, name: str, project: compose.Project, containers: Sequence[Container]) -> None:
        try:
            compose.apply(name, project, ["start"], self._environment)
        except EngineError as error:
            raise EngineError(f"{error}\n{Containers(containers, jobs=set()).log_tail()}") from error

    def _watch(
        self, request: LaunchRequest, containers: Sequence[Container], owners: Mapping[str, Placed]
    ) -> WatchSpec:
        cell, services, reachable = Containers(containers, jobs=set()), [], []
        for container in containers:
            service = Service(name=container.labels[SERVICE_LABEL], container=container.id)
            if owner := owners.get(service.name):
                service.store = Store(role=owner.manifest.role)
            if owner and owner.manifest.name == service.name:
                reachable.append(replace(owner, host=self._address(container)))
                service.store = reachable[-1].store(Path(owner.manifest.data) if owner.manifest.data else None)
            services.append(service)
        return request.watch.model_copy(
            update={
                "containers": [container.id for container in containers],
                "services": services if owners or request.part_of else [],
                "database": request.watch.database and self._by_address(request.watch.database, cell),
                **watched_database(reachable),
            }
        )

    def _address(self, container: Container) -> str:
        return str(container.attrs["NetworkSettings"]["Networks"][self._network.name]["IPAddress"])

    def _by_address(self, url: str, cell: Containers) -> str:
        parts = urlsplit(url)
        user, at, _ = parts.netloc.rpartition("@")
        address = self._address(cell.of(str(parts.hostname))) + (f":{parts.port}" if parts.port else "")
        return parts._replace(netloc=user + at + address).geturl()


def _env(request: LaunchRequest) -> dict[str, str]:
    candidate, entry = request.candidate, request.candidate.entry
    env = {
        "MEMCURVE_HOST": "0.0.0.0",
        "MEMCURVE_PORT": str(entry.port),
        "MEMCURVE_DATA": entry.data,
        "MEMCURVE_MODELS_URL": request.models_url,
    }
    if candidate.manifest:
        env["MEMCURVE_SETTINGS"] = json.dumps(candidate.settings)
    if entry.token_env and candidate.token:
        env[SERVER_TOKEN if candidate.manifest else entry.token_env] = candidate.token
    return env | keys_of(candidate.manifest, entry.env) | entry.env
