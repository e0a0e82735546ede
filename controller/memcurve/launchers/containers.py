"""The docker launcher: each cell is a Compose project of its own."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import docker
from docker.models.containers import Container
from docker.models.networks import Network

from memcurve.containers import compose
from memcurve.containers.addresses import Placed, backends_variable, new_password, watched_database
from memcurve.containers.cell_containers import SERVICE_LABEL, Containers, jobs_of
from memcurve.containers.compose import (
    SOLE_SERVICE,
    add_backends,
    cell_project,
    compose_variables,
    image_project,
    validation_errors,
)
from memcurve.containers.engine import CELL_LABEL, RUN_LABEL, EngineError, engine_errors, remove_labelled
from memcurve.containers.images import content_id, ensure_program_image, ensure_system_image, find_image, packages_in
from memcurve.errors import InputError
from memcurve.interrupts import shielded
from memcurve.launchers.base import Launched, LaunchRequest, Revival
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Limits, SystemEntry
from memcurve.plans.prerequisites import SERVER_TOKEN, keys_of
from memcurve.plans.versions import Version, code_digest, version_of
from memcurve.progress import Progress
from memcurve_adapters.sources import files_digest
from memcurve_collector.watch import Service, Store, WatchSpec
from memcurve_suites.api import CellFailedError

_START_TIMEOUT_S = 300
_GRACE_S = 2


@dataclass(frozen=True, slots=True)
class _Image:
    """Found or built once, so that all of a run's cells have the same."""

    name: str
    version: Version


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
        return image_project(self._image(candidate).name, entry.data)

    def _image(self, candidate: Candidate) -> _Image:
        if (key := repr(candidate)) not in self._images:
            try:
                with self._progress.task(f"finding the image of {candidate.entry.name} (made on first use)", None, ""):
                    self._images[key] = self._find_image(candidate)
            except EngineError as error:
                raise CellFailedError(str(error)) from error
        return self._images[key]

    def _find_image(self, candidate: Candidate) -> _Image:
        if not (manifest := candidate.manifest):
            found = find_image(self._client, str(candidate.entry.image))
            return _Image(str(found.id), version_of(candidate, own=[content_id(found)]))
        image = ensure_system_image(self._client, manifest, self._installs, candidate.entry.env, self._labels)
        has_own = (manifest.folder / "requirements.txt").is_file()
        packages = packages_in(self._client, image, self._labels) if has_own else None
        named = [str(candidate.settings[key]) for key, one in manifest.params.items() if one.type == "image"]
        supplied = [find_image(self._client, name) for name in named if name]
        if "image" in manifest.one_of and not candidate.backends and supplied:
            # By its id, so that an image which is built anew under the same name is not taken for the old one.
            image = ensure_program_image(self._client, image, manifest.name, str(supplied[0].id))
        return _Image(image, version_of(candidate, packages, supplied=map(content_id, supplied)))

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
