"""A system with its environment and back ends, from the real local launcher, for tests that talk to it directly."""

import os
from contextlib import contextmanager
from pathlib import Path

import httpx

from memcurve.launchers.base import LaunchRequest
from memcurve.launchers.clients import open_client, wait_until_ready
from memcurve.launchers.local import LocalLauncher
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from memcurve_collector.watch import WatchSpec
from memcurve_suites.api import CellFailedError
from tests.adapters.serving import Hosted
from tests.conftest import missing


@contextmanager
def launched(use, folder, *, models_url="http://127.0.0.1:1/v1", env=None, **params):
    """A `Hosted` whose `cell` is the launcher's `Launched`. Skips if the machine lacks a program that it needs."""
    entry = {"use": str(use), "params": params, "env": env or {}}
    (candidate,) = resolve_candidates(Plan.model_validate({"systems": [entry]}), str)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MEMCURVE_")}
    launcher = LocalLauncher(environment, Path(os.environ["MEMCURVE_INSTALLS"]))
    try:
        launcher.prepare(candidate)
    except CellFailedError as error:
        missing(f"{use}: {error}")
    watch = WatchSpec(run="test", system=candidate.entry.name, params=candidate.params, repeat=1)
    request = LaunchRequest(
        candidate=candidate, folder=folder / "cell", models_url=models_url, watch=watch, agents=lambda salt: []
    )
    with launcher.launch(request) as cell, httpx.Client(base_url=cell.url, trust_env=False, timeout=300) as http:
        with open_client(candidate, cell, 300) as client:
            wait_until_ready(cell, client)
        system = Hosted(None, http, request.folder / "data", request.folder / "log")
        system.cell = cell
        yield system
