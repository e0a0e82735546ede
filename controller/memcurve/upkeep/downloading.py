"""Fetching a data set, from where an earlier try left off."""

import fcntl
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import httpx
from tenacity import Retrying, retry_if_exception, wait_fixed

from memcurve.errors import InputError
from memcurve.home.private_files import private_folder
from memcurve_workloads.datasets import PublishedFile

_TRIES_WITHOUT_PROGRESS = 3
_PAUSE_S = 1.5
_TIMEOUT_S = 60


def is_whole(data_set: PublishedFile) -> bool:
    """Whether the lab has the published file."""
    return data_set.path.is_file() and _sha256(data_set.path) == data_set.sha256


def set_aside(data_set: PublishedFile) -> Path:
    """For a file that is not the published one, and may hold a user's corrections."""
    return data_set.path.replace(data_set.path.with_name(f"changed-{_sha256(data_set.path)[:12]}-{data_set.file}"))


def partial_path(data_set: PublishedFile) -> Path:
    return data_set.path.with_name(data_set.file + ".partial")


def download(data_set: PublishedFile, on_progress: Callable[[int], None]) -> None:
    """The file gets its name only once its hash holds. `on_progress` is told how many bytes there are so far."""
    partial = partial_path(data_set)
    private_folder(partial.parent)
    with partial.open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another process is downloading {data_set.name}. Wait for it.") from None
        _fill(file, data_set, on_progress)
        file.flush()
        if (found := _sha256(partial)) != data_set.sha256:
            partial.unlink()
            raise ConnectionError(
                f"{_shown(data_set)} is not the published file: its SHA-256 is {found}, not {data_set.sha256}. "
                "What came was removed. Try again, or name a mirror with --from."
            )
        partial.replace(data_set.path)


def _fill(file: BinaryIO, data_set: PublishedFile, on_progress: Callable[[int], None]) -> None:
    """Returns once the server has sent all that it has, or more than the published file holds."""
    furthest: list[int] = []

    def is_stuck(_: object) -> bool:
        furthest.append(max([file.tell(), *furthest]))
        return furthest.count(furthest[-1]) == _TRIES_WITHOUT_PROGRESS

    retry = retry_if_exception(_may_pass)
    try:
        Retrying(retry=retry, stop=is_stuck, wait=wait_fixed(_PAUSE_S), reraise=True)(
            _append, file, data_set, on_progress
        )
    except httpx.HTTPError as error:
        outcome = (
            f"answered {error.response.status_code}"
            if isinstance(error, httpx.HTTPStatusError)
            else f"failed ({error})"
        )
        raise ConnectionError(
            f"{_shown(data_set)} {outcome}. "
            f"Run the command again to go on from byte {file.tell():,}, or name a mirror with --from."
        ) from error


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_server_error or error.response.status_code == httpx.codes.TOO_MANY_REQUESTS
    return isinstance(error, httpx.HTTPError)


def _append(file: BinaryIO, data_set: PublishedFile, on_progress: Callable[[int], None]) -> None:
    if file.tell() >= data_set.size:
        return
    # A range counts encoded bytes, so compression would shift it.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={file.tell()}-"} if file.tell() else {})
    with httpx.stream("GET", data_set.url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_S) as reply:
        if reply.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        reply.raise_for_status()
        if reply.status_code != httpx.codes.PARTIAL_CONTENT:
            file.truncate(file.seek(0))
        for piece in reply.iter_bytes():
            file.write(piece)
            on_progress(file.tell())
            if file.tell() > data_set.size:
                return


def _shown(data_set: PublishedFile) -> httpx.URL:
    return httpx.URL(data_set.url).copy_with(userinfo=b"")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
