"""Systems that already run at a URL."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from memcurve.interrupts import shielded
from memcurve.launchers.base import Launched, LaunchRequest
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import WatchEntry
from memcurve.plans.versions import Version
from memcurve_contract.client import CallError, Client

_START_TIMEOUT_S = 3
_CLEAR_TIMEOUT_S = 60
_MOST_NAMED = 100
_NOT_FRESH = (
    "this service may have served an earlier cell, and `clear` is no fresh start; give `command` for fresh cells"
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
            yield Launched(url=url, watch=watch, start_timeout_s=_START_TIMEOUT_S, agent_salt=salt)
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
