"""Systems whose adapter the lab starts, but whose memory lies in a server elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from memcurve.home import Home, journal
from memcurve.launchers.base import Launched, Launcher, LaunchRequest
from memcurve.launchers.clients import wait_until_ready
from memcurve.launchers.external import ExternalLauncher
from memcurve.launchers.sweeping import START_TIMEOUT_S, SweepRequest, sweep_cell, with_variables
from memcurve.plans.candidates import Candidate
from memcurve.plans.external_services import keys_of
from memcurve.plans.versions import Version
from memcurve.progress import Progress
from memcurve_contract.client import Client

_ELSEWHERE = "the memory lies in a service that the lab did not start; only its client runs here"


class RemoteLauncher:
    """Implements `Launcher` around another, to which it leaves all other systems."""

    def __init__(self, inner: Launcher, home: Home, progress: Progress, *, resumed: bool = False) -> None:
        self._inner, self._home, self._progress, self._resumed = inner, home, progress, resumed

    def prepare(self, candidate: Candidate) -> object:
        return self._inner.prepare(candidate)

    def version(self, candidate: Candidate) -> Version:
        return self._inner.version(candidate)

    @contextmanager
    def launch(self, request: LaunchRequest) -> Iterator[Launched]:
        manifest = request.candidate.manifest
        if isinstance(request, SweepRequest) or not (manifest and request.candidate.outside_hosts):
            with self._inner.launch(request) as launched:
                yield launched
            return
        with (self._swept if manifest.hosted else self._cleared)(request) as launched:
            # Measuring or killing the client would say nothing of the server.
            yield replace(launched, watch=launched.watch.model_copy(update={"spoiled": _ELSEWHERE}), revival=None)

    @contextmanager
    def _swept(self, request: LaunchRequest) -> Iterator[Launched]:
        """The sweep comes after the client has ended, so that no write is still on its way."""
        candidate, entry = request.candidate, request.candidate.entry
        keys = keys_of(candidate.manifest, entry.env)
        with journal.noted(self._home, str(entry.use), candidate.settings, keys) as noted:
            named = replace(request, candidate=with_variables(candidate, {"MEMCURVE_CELL": noted.cell}))
            try:
                with self._inner.launch(named) as launched:
                    yield replace(launched, start_timeout_s=START_TIMEOUT_S)
            finally:
                sweep_cell(self._home, noted.cell, candidate, self._inner, self._progress)

    @contextmanager
    def _cleared(self, request: LaunchRequest) -> Iterator[Launched]:
        """As for a system at a URL: agent names of the cell's own, cleared at its end."""
        with self._inner.launch(request) as launched:
            at_url = Candidate(request.candidate.entry.model_copy(update={"url": launched.url}))
            if self._resumed:
                # What the earlier attempt left is cleared through the adapter.
                with Client(launched.url, request.candidate.token, launched.start_timeout_s) as client:
                    wait_until_ready(launched, client)
            external = ExternalLauncher(self._progress.warn, labelled_only=False, resumed=self._resumed)
            with external.launch(replace(request, candidate=at_url)) as salted:
                yield replace(launched, agent_salt=salted.agent_salt)
