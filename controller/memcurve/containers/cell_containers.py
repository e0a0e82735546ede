"""A cell's containers, once they exist: their images, logs and endings."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import cast

from docker.errors import APIError
from docker.models.containers import Container

from memcurve.containers import compose
from memcurve.containers.engine import EngineError, engine_errors
from memcurve_analysis.formatting import format_bytes
from memcurve_suites.api import CellFailedError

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
