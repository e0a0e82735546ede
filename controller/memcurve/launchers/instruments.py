"""A run's gateway, collector and launchers."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from memcurve.child import LOOPBACK
from memcurve.errors import InputError
from memcurve.home import Home, in_stack
from memcurve.launchers.base import Launcher
from memcurve.launchers.fusion import FusedLauncher
from memcurve.launchers.local import LocalLauncher
from memcurve.launchers.remote import ExternalLauncher, RemoteLauncher
from memcurve.models.gateway import Gateway, LocalGateway
from memcurve.plans.candidates import Candidate, packaged_members
from memcurve.plans.plan import Limits, Plan, SystemEntry
from memcurve.progress import Progress
from memcurve_analysis.controls import LAB
from memcurve_analysis.formatting import series_label
from memcurve_collector.local import LocalCollector
from memcurve_collector.watch import Collector
from memcurve_suites.api import CellFailedError


@dataclass(frozen=True, slots=True)
class Instruments:
    """Of one run."""

    gateway: Gateway
    collector: Collector
    launchers: Mapping[str, Launcher]

    def launcher_of(self, plan: Plan, candidate: Candidate) -> Launcher:
        if candidate.parts:
            return FusedLauncher(lambda part: self.launcher_of(plan, part))
        return self.launchers[launcher_name(plan, candidate.entry)]

    def prepare(
        self, plan: Plan, candidates: Sequence[Candidate], progress: Progress
    ) -> dict[tuple[str, str], CellFailedError]:
        """Installs now, so that what is missing is known at once, and no download runs beside a measurement."""
        unready = {}
        for candidate in (one for one in candidates if not one.entry.control):
            try:
                self.launcher_of(plan, candidate).prepare(candidate)
            except CellFailedError as failure:
                unready[candidate.entry.name, candidate.params] = failure
                progress.warn(f"{series_label(candidate.entry.name, candidate.params)} will fail, because {failure}")
        return unready


def launcher_name(plan: Plan, entry: SystemEntry) -> str:
    if entry.fuse:
        return "+".join(sorted({launcher_name(plan, part) for part in entry.fuse}))
    if entry.control:
        return LAB
    if entry.url:
        return "external"
    return "local" if entry.command else "docker" if entry.image or entry.compose else plan.launcher


@contextmanager
def open_instruments(
    plan: Plan, home: Home, run: str, progress: Progress, *, labelled_only: bool, resumed: bool
) -> Iterator[Instruments]:
    """Starts nothing but, for cells in containers outside the Compose stack, their network."""
    needed = {launcher_name(plan, entry) for entry in plan.members}
    if plan.limits != Limits() and "local" in needed:
        raise InputError("limits: plain processes cannot be limited. Set `launcher: docker`, or remove the limits.")
    environment = _without_secrets(plan)
    launchers: dict[str, Launcher] = {
        "local": RemoteLauncher(LocalLauncher(environment, home.installs, progress), home, progress, resumed=resumed),
        "external": ExternalLauncher(progress.warn, labelled_only=labelled_only, resumed=resumed),
    }
    if "docker" not in needed and not in_stack():
        with LocalGateway(plan.models.embedder, home.embedding_cache, home.scratch(run), LOOPBACK) as gateway:
            yield Instruments(gateway, LocalCollector(), launchers)
        return
    # Imported late: the Docker SDK is slow to load, and most local runs never need it.
    from memcurve.containers.stack import open_docker_instruments
    from memcurve.launchers.containers import DockerLauncher

    turn = home.turn(progress.warn) if in_stack() else nullcontext()
    with turn, open_docker_instruments(plan.models.embedder, home, run) as on_engine:
        docker = DockerLauncher(
            on_engine.client,
            on_engine.network,
            labels=on_engine.labels,
            limits=plan.limits,
            environment=environment,
            installs=home.installs,
            progress=progress,
        )
        for entry in plan.members:
            docker.check(entry)
        launchers["docker"] = RemoteLauncher(docker, home, progress, resumed=resumed)
        yield Instruments(on_engine.gateway, on_engine.collector, launchers)


def _without_secrets(plan: Plan) -> dict[str, str]:
    """The lab's environment, as what it starts may see it."""
    secrets = {plan.models.embedder.key_env, *(model.key_env for model in plan.models.chats.values())}
    for entry in plan.members:
        secrets |= {entry.token_env, entry.watch.password_env if entry.watch else None}
    secrets |= {name for one in packaged_members(plan) if one.manifest for name in one.manifest.key_env}
    # Those that name an image are read by the back ends' Compose files.
    own = {name for name in os.environ if name.startswith("MEMCURVE_") and not name.endswith("_IMAGE")}
    return {name: value for name, value in os.environ.items() if name not in own | secrets}
