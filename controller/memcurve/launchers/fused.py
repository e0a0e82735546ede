"""A fused system: each part from its own launcher, and all watched as one."""

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from memcurve.launchers.base import Launched, Launcher, LaunchRequest, Revival
from memcurve.plans.candidates import Candidate
from memcurve.plans.versions import Version, joint_version
from memcurve_collector.watch import Service, WatchSpec
from memcurve_suites.api import CellFailedError

_EXIT_POLL_S = 0.1


class FusedLauncher:
    """Implements `Launcher`. Whatever is named in a part gets the part's name and a slash before it."""

    def __init__(self, launcher_of: Callable[[Candidate], Launcher]) -> None:
        self._launcher_of = launcher_of

    def prepare(self, candidate: Candidate) -> None:
        for part in candidate.parts:
            self._launcher_of(part).prepare(part)

    def version(self, candidate: Candidate) -> Version:
        return joint_version({part.entry.name: self._launcher_of(part).version(part) for part in candidate.parts})

    @contextmanager
    def launch(self, request: LaunchRequest) -> Iterator[Launched]:
        with ExitStack() as stack:
            parts = {}
            for number, part in enumerate(request.candidate.parts, 1):
                folder = request.folder / f"{request.folder.name}-part-{number}"
                own = replace(request, candidate=part, folder=folder, part_of=request.folder.name)
                parts[part.entry.name] = stack.enter_context(self._launcher_of(part).launch(own))
            yield _joint(request.watch, parts)


def _joint(labels: WatchSpec, parts: Mapping[str, Launched]) -> Launched:
    return Launched(
        url=" and ".join(part.url for part in parts.values()),
        parts=parts,
        watch=_joint_watch(labels, {name: part.watch for name, part in parts.items()}),
        start_timeout_s=max(part.start_timeout_s for part in parts.values()),
        agent_salt=max(part.agent_salt for part in parts.values()),
        images={f"{name}/{key}": image for name, part in parts.items() for key, image in part.images.items()},
        backends={f"{name}/{key}": it for name, part in parts.items() for key, it in part.backends.items()},
        ending=partial(_first_ending, parts),
        revival=_joint_revival(labels, parts),
        log_tail=lambda: "\n".join(
            f"{name}: {line}" for name, part in parts.items() for line in part.log_tail().splitlines()
        ),
    )


def _joint_revival(labels: WatchSpec, parts: Mapping[str, Launched]) -> Revival | None:
    revivals = {name: part.revival for name, part in parts.items() if part.revival}

    def kill() -> None:
        with ThreadPoolExecutor(len(revivals)) as threads:
            list(threads.map(lambda revival: revival.kill(), revivals.values()))

    def restart() -> Launched:
        return _joint(labels, {name: revival.restart() for name, revival in revivals.items()})

    return Revival(kill, restart) if len(revivals) == len(parts) else None


def _joint_watch(labels: WatchSpec, parts: Mapping[str, WatchSpec]) -> WatchSpec:
    services, spoiled = [], ""
    for name, watch in parts.items():
        if watch.services:
            services += [one.model_copy(update={"name": f"{name}/{one.name}"}) for one in watch.services]
        else:
            services.append(Service(name=name, pid=watch.pid, paths=watch.paths))
        if watch.spoiled or not (watch.services or watch.pid):
            spoiled = f"its part {name} runs outside the lab, so the sum of the parts is unknown"
    containers = [container for watch in parts.values() for container in watch.containers]
    return labels.model_copy(update={"services": services, "containers": containers, "spoiled": spoiled})


def _first_ending(parts: Mapping[str, Launched], wait_s: float) -> CellFailedError | None:
    deadline = time.monotonic() + wait_s
    while True:
        for name, part in parts.items():
            if failure := part.ending(0):
                return CellFailedError(f"in its part {name}, {failure}", failure.outcome)
        if time.monotonic() >= deadline:
            return None
        time.sleep(_EXIT_POLL_S)
