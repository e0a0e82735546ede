"""Systems as child processes, each cell with a fresh data folder and home."""

import json
import site
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from memcurve.child import LOOPBACK, free_port
from memcurve.containers.addresses import ADAPTER_SERVICE, Placed, backends_variable, watched_database
from memcurve.home import Home
from memcurve.launchers.base import Launched, LaunchRequest, Revival
from memcurve.launchers.processes import Processes, place_backends
from memcurve.launchers.provisions import Provisions, host_variables, provide
from memcurve.plans.candidates import Candidate
from memcurve.plans.prerequisites import SERVER_TOKEN, keys_of
from memcurve.plans.versions import Version, version_of
from memcurve.progress import Progress
from memcurve_collector.watch import Service, WatchSpec

_START_TIMEOUT_S = 120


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
