"""Deleting runs, with all that the lab keeps of them."""

import re
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy.exc import OperationalError

from memcurve.containers.stack_gateway import stack_control
from memcurve.errors import InputError
from memcurve.home import Home, in_stack
from memcurve.home.event_cache import OF_FILES
from memcurve.home.own_files import is_report
from memcurve.home.private_files import named, write_private
from memcurve.plans.kept import drop_plan
from memcurve_models.cache import forget_run
from memcurve_models.chat.store import forget_replies
from memcurve_models.control import GatewayError
from memcurve_results import deletion
from memcurve_results.bundle import MANIFEST, holds_run, own_files
from memcurve_results.database import Database
from memcurve_results.queue import Queue
from memcurve_results.record import ResultsError

_FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")
_UPLOAD_ID = re.compile(r"upload-[0-9a-f]{32}")


class UnknownRunError(InputError):
    """The lab has no such run."""


class RunGoingError(InputError):
    """The run has to end first."""


class CacheUnreachableError(OSError):
    """The run is kept, so that deleting it can be tried again."""


class Deleted(BaseModel):
    """What went with a run, and what did not."""

    id: str
    uploads: int
    embeddings: int
    replies: int = 0
    """Cached ones of the reader and the judge, and the recording of the systems' own calls."""
    out: str | None
    """A bundle that was written to `--out`. It is left."""
    wiped: bool = False
    """Whether the database's files were rewritten. They are not while another run is going, as that would stall it."""


def delete_runs(runs: Sequence[str], home: Home, database: Database) -> list[Deleted]:
    """Deletes none if any is unknown or going."""
    queue = Queue(database.engine)
    known = queue.run_ids()
    for run in runs:
        if run not in known:
            raise UnknownRunError(f"There is no run {run!r}. The latest are: {', '.join(known[-5:]) or 'none'}.")
        _refuse_if_going(run, home, queue)
    deleted = [_delete(run, home, database, queue) for run in dict.fromkeys(runs)]
    _wipe_mark(home).touch(0o600)
    wiped = _wipe(home, database)
    return [one.model_copy(update={"wiped": wiped}) for one in deleted]


def wipe_if_owed(home: Home, ended: str) -> None:
    """Finishes the deletions that had to wait for a run."""
    if _wipe_mark(home).exists():
        with suppress(ResultsError), home.open_database() as database:
            _wipe(home, database, ended)


def unused_uploads(home: Home, database: Database) -> list[Path]:
    folders, used = named(home.root / "uploads", _UPLOAD_ID.pattern), _users_of_uploads(home, database)
    return [folder for folder in folders if folder.name not in used]


def _wipe(home: Home, database: Database, ended: str = "") -> bool:
    going = any(job.state == "running" and job.run != ended for job in Queue(database.engine).unfinished()) or any(
        home.is_running(folder.name) for folder in home.root.glob("scratch/*")
    )
    # The rows are gone either way. Rewriting needs room on the disk, and a moment with no reader.
    with suppress(OperationalError):
        if deletion.purge(database.engine, rewrite=not going):
            _wipe_mark(home).unlink(missing_ok=True)
            return True
    return False


def _wipe_mark(home: Home) -> Path:
    return home.root / "results.unwiped"


def note_uploads(home: Home, run: str, plan: str) -> None:
    """The queue drops a posted plan once it is taken up, and a run that ends early never gets a manifest."""
    if uploads := _UPLOAD_ID.findall(plan):
        write_private(_upload_notes(home) / run, "\n".join(uploads))


def _delete(run: str, home: Home, database: Database, queue: Queue) -> Deleted:
    """The rows go last, so that a deletion that was cut short can be repeated."""
    deletion.withdraw(database.engine, run)
    _refuse_if_going(run, home, queue)
    # An imported bundle brings its own id. One that is no plain file name has nothing here but rows.
    if not _FILE_NAME.fullmatch(run):
        deletion.delete_rows(database.engine, run)
        return Deleted(id=run, uploads=0, embeddings=0, out=None)
    # Keeps a resume from starting meanwhile, and removes the scratch folder of a run that was killed.
    with home.occupy(run):
        (embeddings, replies), uploads = _forget_cached(run, home), _own_uploads(run, home, database)
        # Those of every file, so that none outlives a run that ended before it was recorded.
        home.event_cache.drop(OF_FILES)
        out = _bundle_elsewhere(run, home, queue)
        _remove_bundle(home.bundle(run), run)
        for path in uploads:
            _remove(path)
        # An imported run has neither, and its id may be the name of a user's file.
        if not any(manifest and manifest.imported_from for _, manifest in queue.look_up([run])):
            (_upload_notes(home) / run).unlink(missing_ok=True)
            drop_plan(home, run)
        deletion.delete_rows(database.engine, run)
    return Deleted(id=run, uploads=len(uploads), embeddings=embeddings, replies=replies, out=out)


def _refuse_if_going(run: str, home: Home, queue: Queue) -> None:
    going = bool(_FILE_NAME.fullmatch(run)) and home.is_running(run)
    if not going and (job := queue.job(run)) and job.state == "running":
        # A living worker would have the turn.
        with queue.turn() as taken:
            going = not taken
    if going:
        raise RunGoingError(f"Run {run} is still going. Wait for it to end, or cancel it.")


def _forget_cached(run: str, home: Home) -> tuple[int, int]:
    """How many embeddings, and how many replies."""
    try:
        if in_stack():
            with stack_control(home) as control:
                return control.forget(run), control.chat.forget(run)
        return forget_run(home.embedding_cache, run), forget_replies(home.embedding_cache, run)
    except (GatewayError, sqlite3.Error) as error:
        raise CacheUnreachableError(
            f"The cached embeddings of run {run} cannot be removed: {error}. The run is kept. Mend that, and try again."
        ) from error


def _users_of_uploads(home: Home, database: Database) -> dict[str, set[str]]:
    notes = [(note.name, note.read_text()) for note in _upload_notes(home).glob("*")]
    users: dict[str, set[str]] = defaultdict(set)
    for user, text in (*deletion.texts_of_plans(database.engine), *notes):
        for upload in _UPLOAD_ID.findall(text):
            users[upload].add(user)
    return users


def _own_uploads(run: str, home: Home, database: Database) -> list[Path]:
    """Those that this run names, and no other."""
    users = _users_of_uploads(home, database)
    folders = [home.root / "uploads" / upload for upload, runs in users.items() if runs == {run}]
    return [folder for folder in folders if folder.exists()]


def _bundle_elsewhere(run: str, home: Home, queue: Queue) -> str | None:
    ((_, manifest),) = queue.look_up([run])
    out = manifest.plan.get("out") if manifest else None
    with suppress(OSError):
        if isinstance(out, str) and (Path(out) / MANIFEST).is_file() and Path(out) != home.bundle(run).resolve():
            return out
    return None


def _upload_notes(home: Home) -> Path:
    return home.root / "upload-uses"


def _remove_bundle(folder: Path, run: str) -> None:
    """With the reports that were written into it. What a user put there stays."""
    if folder.is_symlink():
        folder.unlink()
    # A bundle that the first release did not finish has no manifest.
    elif holds_run(folder, run) or not (folder / MANIFEST).exists():
        inside = sorted(folder.rglob("*"), reverse=True)
        for path in [*filter(is_report, inside), *own_files(folder)]:
            path.unlink(missing_ok=True)
        for path in (*inside, folder):
            with suppress(OSError):
                path.rmdir()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
