"""Systems whose memory lies in a server that the lab did not start: at a URL, or behind an adapter that it starts.

To remove from a hosted service what a cell created there, its system is started once more, for that alone.
"""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from memcurve.home import Home, hosted_cells
from memcurve.interrupts import shielded
from memcurve.launchers.base import Launched, Launcher, LaunchRequest
from memcurve.launchers.clients import open_client, wait_until_ready
from memcurve.plans.candidates import Candidate, find_system
from memcurve.plans.plan import SystemEntry, WatchEntry
from memcurve.plans.prerequisites import is_stand_in, keys_of
from memcurve.plans.versions import Version
from memcurve.progress import Progress
from memcurve_collector.watch import WatchSpec
from memcurve_contract.client import CallError, Client
from memcurve_suites.api import CellFailedError

_ELSEWHERE = "the memory lies in a service that the lab did not start; only its client runs here"

START_TIMEOUT_S = 900
"""A service may take minutes to create a store, or to delete hundreds under its quota."""
_INFO_TIMEOUT_S = 60
_RUNNING_TIMEOUT_S = 3
_CLEAR_TIMEOUT_S = 60
_MOST_NAMED = 100
_NOT_FRESH = (
    "this service may have served an earlier cell, and `clear` is no fresh start; give `command` for fresh cells"
)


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
        if isinstance(request, _CleanUpRequest) or not (manifest and request.candidate.outside_hosts):
            with self._inner.launch(request) as launched:
                yield launched
            return
        with (self._cleaned_up if manifest.hosted else self._cleared)(request) as launched:
            # Measuring or killing the client would say nothing of the server.
            yield replace(launched, watch=launched.watch.model_copy(update={"spoiled": _ELSEWHERE}), revival=None)

    @contextmanager
    def _cleaned_up(self, request: LaunchRequest) -> Iterator[Launched]:
        """The clean-up comes after the client has ended, so that no write is still on its way."""
        candidate, entry = request.candidate, request.candidate.entry
        keys = keys_of(candidate.manifest, entry.env)
        with hosted_cells.noted(self._home, str(entry.use), candidate.settings, keys) as noted:
            named = replace(request, candidate=_with_variables(candidate, {"MEMCURVE_CELL": noted.cell}))
            try:
                with self._inner.launch(named) as launched:
                    yield replace(launched, start_timeout_s=START_TIMEOUT_S)
            finally:
                _clean_up_cell(self._home, noted.cell, candidate, self._inner, self._progress)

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


class _CleanUpRequest(LaunchRequest):
    """A start under an earlier cell's name, which is no cell itself."""


def _with_variables(candidate: Candidate, variables: Mapping[str, str]) -> Candidate:
    return replace(candidate, entry=candidate.entry.model_copy(update={"env": {**candidate.entry.env, **variables}}))


def _clean_up_cell(
    home: Home, cell: str, candidate: Candidate, launcher: Launcher, progress: Progress, *, same_key: bool = True
) -> bool:
    """Removes the cell's entry from `hosted_cells`, or else warns and leaves it for the next time."""
    path = hosted_cells.path_of(home, cell)
    # Another key may be another account's, in which finding nothing proves nothing.
    variables = {"MEMCURVE_CELL": cell, "MEMCURVE_SWEEP": "1" if same_key else "expected"}
    try:
        with progress.task(f"removing what {candidate.entry.name} holds in its service", None, ""):
            _start(_with_variables(candidate, variables), cell, launcher)
    except CellFailedError as failure:
        _warn(path, failure, progress)
        return False
    path.unlink()
    return True


def clean_up_abandoned(home: Home, launcher: Launcher, progress: Progress) -> list[bool]:
    """Whether each cell that has ended without its own clean-up is cleaned up now."""
    cleaned = []
    for path in hosted_cells.abandoned(home):
        try:
            candidate, same_key = _candidate_of(hosted_cells.Entry.model_validate_json(path.read_bytes()))
        except (CellFailedError, ValueError) as failure:
            _warn(path, failure, progress)
            cleaned.append(False)
        else:
            cleaned.append(_clean_up_cell(home, path.stem, candidate, launcher, progress, same_key=same_key))
    return cleaned


def _candidate_of(entry: hosted_cells.Entry) -> tuple[Candidate, bool]:
    """And whether the key that is set now is the one with which it ran."""
    manifest = find_system(entry.use)
    settings = manifest.settings({name: value for name, value in entry.settings.items() if name in manifest.params})
    same_key = entry.has_key(keys_of(manifest, {}))
    # Another key will do for the service itself, where tokens expire. A stand-in must never be sent the real one.
    if not same_key and is_stand_in(manifest, settings):
        raise CellFailedError(f"it ran at {settings['endpoint']} with another key than the one that is set now")
    return Candidate(SystemEntry(name=manifest.name, use=entry.use), manifest, settings=settings), same_key


def _start(candidate: Candidate, cell: str, launcher: Launcher) -> None:
    """It becomes ready only once it has removed everything."""
    launcher.prepare(candidate)
    with tempfile.TemporaryDirectory(prefix="memcurve-") as scratch:
        request = _CleanUpRequest(
            candidate=candidate,
            folder=Path(scratch, f"sweep-{cell}"),
            models_url="",
            watch=WatchSpec(run="sweep", system=candidate.entry.name, params="", repeat=1),
            agents=lambda salt: [],
        )
        with launcher.launch(request) as launched, open_client(candidate, launched, _INFO_TIMEOUT_S) as client:
            try:
                wait_until_ready(replace(launched, start_timeout_s=START_TIMEOUT_S), client)
            except CellFailedError as failure:
                raise CellFailedError(launched.log_tail().rpartition("\n")[2][:300] or str(failure)) from failure


def _warn(path: Path, failure: Exception, progress: Progress) -> None:
    progress.warn(
        f"A hosted service may still hold what is named {path.stem}…: {str(failure).rstrip('.')}. "
        f"The next run, or `memcurve clean services`, tries again. To give up, delete {path}."
    )


class ExternalLauncher:
    """Uses agent names unique to the cell, and clears only those."""

    def __init__(self, warn: Callable[[str], None], *, labelled_only: bool, resumed: bool) -> None:
        self._resumed = resumed
        self._warn = warn
        self._labelled_only = labelled_only
        self._used: set[object] = set()

    def prepare(self, candidate: Candidate) -> None:
        """There is nothing to install."""

    def version(self, candidate: Candidate) -> Version:
        return Version()

    @contextmanager
    def launch(self, request: LaunchRequest) -> Iterator[Launched]:
        entry, salt = request.candidate.entry, f"{request.watch.run} {request.part_of or request.folder.name}"
        url, watched = str(entry.url), entry.watch or WatchEntry()
        # One service may stand in a plan under several URLs, so its process and folders identify it too.
        identities = {url, watched.pid, watched.database, *watched.path, *watched.containers} - {None}
        watch = request.watch.model_copy(
            update={
                "pid": watched.pid,
                "paths": watched.path,
                "containers": watched.containers,
                "labelled_only": self._labelled_only,
                "spoiled": "" if self._used.isdisjoint(identities) and not self._resumed else _NOT_FRESH,
            }
        )
        self._used |= identities
        if self._resumed:
            self._clear(url, request.candidate.token, request.agents(salt))
        try:
            yield Launched(url=url, watch=watch, start_timeout_s=_RUNNING_TIMEOUT_S, agent_salt=salt)
        finally:
            with shielded():
                self._clear(url, request.candidate.token, request.agents(salt))

    def _clear(self, url: str, token: str | None, agents: Sequence[str]) -> None:
        with Client(url, token, _CLEAR_TIMEOUT_S) as client:
            for done, agent in enumerate(agents):
                try:
                    client.clear(agent)
                except CallError as error:
                    named, more = ", ".join(agents[done:][:_MOST_NAMED]), len(agents) - done - _MOST_NAMED
                    rest = f" and {more:,} more" if more > 0 else ""
                    self._warn(f"{url} may still hold the lab's agents {named}{rest}: {error}")
                    return
