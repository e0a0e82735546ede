"""Systems as child processes: in each cell its back ends and then its system, with a fresh data folder and home."""

import json
import random
import site
import socket
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memcurve.child import LOOPBACK, Child, free_port, kill_at_once, run_child
from memcurve.containers.addresses import ADAPTER_SERVICE, Placed, backends_variable, new_password, watched_database
from memcurve.home import Home
from memcurve.launchers.base import Launched, LaunchRequest, Revival
from memcurve.launchers.provisions import Provisions, host_variables, provide, step_command
from memcurve.plans.candidates import Candidate
from memcurve.plans.prerequisites import SERVER_TOKEN, keys_of
from memcurve.plans.versions import Version, version_of
from memcurve.progress import Progress
from memcurve_adapters.backend_manifest import BackendManifest
from memcurve_collector.watch import Service, WatchSpec
from memcurve_suites.api import CellFailedError

_START_TIMEOUT_S = 120
# Below the ports that the kernel gives to clients, one of which could take a slow server's before it listens.
_SERVER_PORTS = range(15000, 32000)
_POLL_S = 0.05


@dataclass(frozen=True, slots=True)
class Folders:
    """Home and temporary files are watched too: a store that defaults to either must not go uncounted."""

    root: Path

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def watched(self) -> list[Path]:
        return [self.data, self.root / "home", self.root / "tmp"]

    def prepare(self) -> dict[str, str]:
        """Creates them, and gives the variables that name them."""
        for folder in self.watched:
            folder.mkdir(parents=True, exist_ok=True)
        return dict(zip(("MEMCURVE_DATA", "HOME", "TMPDIR"), map(str, self.watched), strict=True))


def place_backends(backends: Sequence[BackendManifest]) -> list[Placed]:
    placed, password = [], new_password()
    with ExitStack() as held:
        for backend in backends:
            if backend.own_address:
                host, ports = "127." + ".".join(str(random.randrange(1, 255)) for _ in range(3)), backend.ports
            else:
                host, ports = LOOPBACK, {name: _hold_a_port(held) for name in backend.ports}
            placed.append(Placed(backend, host, ports, password))
    return placed


class Processes:
    """They are ended, last first, as `stack` closes."""

    def __init__(self, stack: ExitStack, folder: Path, env: Mapping[str, str]) -> None:
        self._stack, self._folder, self._env = stack, folder, env
        self.children: dict[str, Child] = {}

    def folders(self, service: str) -> Folders:
        return Folders(self._folder if service == ADAPTER_SERVICE else self._folder / "backends" / service)

    def start(self, service: str, command: Sequence[str], env: Mapping[str, str], cwd: Path | None = None) -> None:
        folders = self.folders(service)
        whole = {**self._env, **folders.prepare(), **env}
        child = run_child(command, env=whole, cwd=cwd or folders.data, log=folders.root / "log")
        self.children[service] = self._stack.enter_context(child)

    def start_backends(self, backends: Sequence[BackendManifest]) -> None:
        """Returns once all are ready. Those that do not wait for each other start side by side."""
        starting: dict[str, BackendManifest] = {}
        for backend in backends:
            for name in backend.after:
                if name in starting:
                    self._await(starting.pop(name))
            self.start(backend.name, step_command("serve", backend.folder), {})
            starting[backend.name] = backend
        for backend in starting.values():
            self._await(backend)

    def kill(self) -> None:
        kill_at_once(list(reversed(self.children.values())))

    def run_beside(self, command: Sequence[str], env: Mapping[str, str], timeout_s: float) -> str:
        """With the system's own folders and variables. Gives the last line that it printed."""
        folders = self.folders(ADAPTER_SERVICE)
        whole = {**self._env, **folders.prepare(), **env}
        with run_child(command, env=whole, cwd=folders.data, log=folders.root / "beside-log") as child:
            ending, said = child.ending(timeout_s), child.log_tail().rpartition("\n")[2]
            if child.status != 0:
                raise CellFailedError(f"a program beside it {ending or f'took over {timeout_s:g} s'}: {said}")
        return said

    def ending(self, wait_s: float) -> CellFailedError | None:
        deadline = time.monotonic() + wait_s
        while True:
            for service, child in self.children.items():
                if how := child.ending():
                    who = "the system" if service == ADAPTER_SERVICE else f"its service {service}"
                    return CellFailedError(f"{who} {how}")
            if time.monotonic() >= deadline:
                return None
            time.sleep(_POLL_S)

    def log_tail(self) -> str:
        if len(self.children) == 1 and ADAPTER_SERVICE in self.children:
            return self.children[ADAPTER_SERVICE].log_tail()
        tails = {service: child.log_tail() for service, child in self.children.items()}
        return "\n".join(f"{service}: {line[:500]}" for service, tail in tails.items() for line in tail.splitlines())

    def _await(self, backend: BackendManifest) -> None:
        folders, deadline = self.folders(backend.name), time.monotonic() + backend.start_timeout_s
        command, env = step_command("await", backend.folder), {**self._env, **folders.prepare()}
        with run_child(command, env=env, cwd=folders.root, log=folders.root / "await-log") as waiter:
            while not waiter.ending(_POLL_S):
                if failure := self.ending(0):
                    raise CellFailedError(f"{failure} before it was ready\n{self.log_tail()}")
                if time.monotonic() > deadline:
                    late = f"its service {backend.name} was not ready within {backend.start_timeout_s:g} s"
                    raise CellFailedError(f"{late}\n{self.children[backend.name].log_tail()}")
            if waiter.status:
                raise CellFailedError(f"its service {backend.name} could not be set up\n{waiter.log_tail()}")


def _hold_a_port(held: ExitStack) -> int:
    for port in random.sample(_SERVER_PORTS, 1000):
        with suppress(OSError):
            held.enter_context(socket.create_server((LOOPBACK, port)))
            return port
    raise CellFailedError(f"no port from {_SERVER_PORTS[0]} to {_SERVER_PORTS[-1]} is free")


class LocalLauncher:
    """Runs packaged systems, system folders and a plan's commands."""

    def __init__(
        self, environment: Mapping[str, str], installs: Path | None = None, progress: Progress | None = None
    ) -> None:
        self._installing = {**environment, "MEMCURVE_INSTALLS": str(installs or Home.from_environment().installs)}
        self._environment = {name: value for name, value in self._installing.items() if not name.startswith("XDG_")}
        # Packages installed with --user must still be found from the fresh home, and a crash must not lose its output.
        self._environment |= {"PYTHONUSERBASE": site.getuserbase(), "PYTHONUNBUFFERED": "1"}
        self._progress = progress or Progress()
        self._provisions: dict[str, Provisions] = {}

    def prepare(self, candidate: Candidate) -> Provisions:
        if (key := repr(candidate)) not in self._provisions:
            self._provisions[key] = provide(candidate, self._installing, self._progress)
        return self._provisions[key]

    def version(self, candidate: Candidate) -> Version:
        return version_of(candidate, self.prepare(candidate).packages)

    @contextmanager
    def launch(self, request: LaunchRequest) -> Iterator[Launched]:
        candidate, provisions = request.candidate, self.prepare(request.candidate)
        backends = place_backends(candidate.backends)
        env = self._environment | {"MEMCURVE_MODELS_URL": request.models_url} | backends_variable(backends)
        if candidate.manifest:
            env["MEMCURVE_SETTINGS"] = json.dumps(candidate.settings)
            env["MEMCURVE_DOWNLOADS"] = str(request.folder / "downloads")
        with ExitStack() as stack:

            def start(progress: Progress) -> Launched:
                stack.close()
                processes = Processes(stack, request.folder, env | candidate.entry.env)
                if backends:
                    with progress.task(f"starting {', '.join(provisions.versions)}", None, ""):
                        processes.start_backends(candidate.backends)
                # A new one each time: a server need not be able to take a port that was in use a moment ago.
                port = free_port()
                _start_system(processes, request, provisions, port)
                return Launched(
                    url=f"http://{LOOPBACK}:{port}",
                    watch=_watch(request.watch, processes, backends),
                    start_timeout_s=_START_TIMEOUT_S,
                    backends=provisions.versions,
                    ending=processes.ending,
                    log_tail=processes.log_tail,
                    revival=Revival(processes.kill, lambda: start(Progress())),
                    run_module=partial(_run_module, processes, request, provisions),
                )

            yield start(self._progress)


def _start_system(processes: Processes, request: LaunchRequest, provisions: Provisions, port: int) -> None:
    candidate, entry = request.candidate, request.candidate.entry
    folders, env = processes.folders(ADAPTER_SERVICE), {"MEMCURVE_PORT": str(port)}
    folders.prepare()
    env |= keys_of(candidate.manifest, entry.env)
    if entry.token_env and candidate.token:
        env[SERVER_TOKEN if candidate.manifest else entry.token_env] = candidate.token
    if provisions.own_python:
        env |= host_variables(request.folder / "host")
    if candidate.manifest:
        command = [provisions.own_python or sys.executable, "-m", "memcurve_adapters", str(candidate.manifest.folder)]
    else:
        words = entry.command or []
        command = [word.replace("{port}", str(port)).replace("{data}", str(folders.data)) for word in words]
    processes.start(ADAPTER_SERVICE, command, {**env, **entry.env, **provisions.variables}, entry.cwd)


def _run_module(
    processes: Processes, request: LaunchRequest, provisions: Provisions, words: Sequence[str], timeout_s: float
) -> str:
    env = host_variables(request.folder / "host") if provisions.own_python else {}
    return processes.run_beside([provisions.own_python or sys.executable, "-m", *words], env, timeout_s)


def _watch(labels: WatchSpec, processes: Processes, backends: Sequence[Placed]) -> WatchSpec:
    if not backends:
        pid, paths = processes.children[ADAPTER_SERVICE].pid, processes.folders(ADAPTER_SERVICE).watched
        return labels.model_copy(update={"pid": pid, "paths": paths})
    stores = {one.manifest.name: one.store(processes.folders(one.manifest.name).data) for one in backends}
    services = [
        Service(name=name, pid=child.pid, paths=processes.folders(name).watched, store=stores.get(name))
        for name, child in processes.children.items()
    ]
    return labels.model_copy(update={"services": services, **watched_database(backends)})
