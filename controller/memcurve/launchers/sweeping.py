"""Removing from a hosted service what a cell created there: its system is started once more, for that alone."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from memcurve.home import Home, journal
from memcurve.launchers.base import Launcher, LaunchRequest
from memcurve.launchers.clients import open_client, wait_until_ready
from memcurve.plans.candidates import Candidate, find_system
from memcurve.plans.external_services import is_stand_in, keys_of
from memcurve.plans.plan import SystemEntry
from memcurve.progress import Progress
from memcurve_collector.watch import WatchSpec
from memcurve_suites.api import CellFailedError

START_TIMEOUT_S = 900
"""A service may take minutes to create a store, or to delete hundreds under its quota."""

_INFO_TIMEOUT_S = 60


class SweepRequest(LaunchRequest):
    """A start under an earlier cell's name, which is no cell itself."""


def with_variables(candidate: Candidate, variables: Mapping[str, str]) -> Candidate:
    return replace(candidate, entry=candidate.entry.model_copy(update={"env": {**candidate.entry.env, **variables}}))


def sweep_cell(
    home: Home, cell: str, candidate: Candidate, launcher: Launcher, progress: Progress, *, same_key: bool = True
) -> bool:
    """Strikes the cell's entry off the journal, or else warns and leaves it for the next time."""
    path = journal.path_of(home, cell)
    # Another key may be another account's, in which finding nothing proves nothing.
    variables = {"MEMCURVE_CELL": cell, "MEMCURVE_SWEEP": "1" if same_key else "expected"}
    try:
        with progress.task(f"removing what {candidate.entry.name} holds in its service", None, ""):
            _start(with_variables(candidate, variables), cell, launcher)
    except CellFailedError as failure:
        _warn(path, failure, progress)
        return False
    path.unlink()
    return True


def sweep_abandoned(home: Home, launcher: Launcher, progress: Progress) -> list[bool]:
    """Whether each cell that has ended without its own sweep is swept now."""
    swept = []
    for path in journal.abandoned(home):
        try:
            candidate, same_key = _candidate_of(journal.Entry.model_validate_json(path.read_bytes()))
        except (CellFailedError, ValueError) as failure:
            _warn(path, failure, progress)
            swept.append(False)
        else:
            swept.append(sweep_cell(home, path.stem, candidate, launcher, progress, same_key=same_key))
    return swept


def _candidate_of(entry: journal.Entry) -> tuple[Candidate, bool]:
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
        request = SweepRequest(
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
