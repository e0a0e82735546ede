"""`memcurve data`: listing the data sets, and fetching one from where an earlier try left off."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from shutil import copyfile
from typing import BinaryIO

import httpx
from tenacity import Retrying, retry_if_exception, wait_fixed

from memcurve.errors import InputError, suggest
from memcurve.home.private_files import private_folder
from memcurve.plans.suites import DATA_SETS
from memcurve.progress import by_totals
from memcurve.terminal import TerminalProgress, plain_console
from memcurve_analysis.formatting import format_bytes
from memcurve_results.locks import try_lock
from memcurve_workloads.datasets import Published, PublishedFile, data_sets, is_downloaded

_TRIES_WITHOUT_PROGRESS = 3
_PAUSE_S = 1.5
_TIMEOUT_S = 60


def is_whole(data_set: PublishedFile) -> bool:
    """Whether the lab has the published file."""
    return data_set.path.is_file() and _sha256(data_set.path) == data_set.sha256


def set_aside(data_set: PublishedFile) -> Path:
    """For a file that is not the published one, and may hold a user's corrections. It must not pass for a part."""
    folder = data_set.path.parents[data_set.is_part]
    return data_set.path.replace(folder / f"changed-{_sha256(data_set.path)[:12]}-{data_set.file}")


def partial_path(data_set: PublishedFile) -> Path:
    return data_set.path.with_name(data_set.file + ".partial")


def download(data_set: PublishedFile, on_progress: Callable[[int], None]) -> None:
    """The file gets its name only once its hash holds. `on_progress` is told how many bytes there are so far."""
    partial = partial_path(data_set)
    private_folder(partial.parent)
    with partial.open("ab") as file:
        if not try_lock(file):
            raise InputError(f"Another process is downloading {data_set.name}. Wait for it.")
        _fill(file, data_set, on_progress)
        file.flush()
        if (found := _sha256(partial)) != data_set.sha256:
            partial.unlink()
            raise ConnectionError(
                f"{_shown(data_set)} is not the published file: its SHA-256 is {found}, not {data_set.sha256}. "
                "What came was removed. Try again, or name a mirror with --from."
            )
        partial.replace(data_set.path)


def _copy(source: Path, data_set: PublishedFile) -> None:
    if not source.is_file():
        raise InputError(f"--from: {source} is missing. Name the folder that holds {data_set.file}.")
    if (found := _sha256(source)) != data_set.sha256:
        raise InputError(
            f"--from: {source} is not the published file: its SHA-256 is {found}, not {data_set.sha256}. "
            "To use it as it is, give its path to --workload."
        )
    private_folder(data_set.path.parent)
    copyfile(source, partial_path(data_set)).replace(data_set.path)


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


def list_data_sets() -> None:
    console = plain_console()
    for data_set in DATA_SETS.values():
        size = sum(part.size for part in data_set.parts)
        console.print(f"{data_set.name}  ({format_bytes(size)}; {_state(data_set)})", style="bold")
        console.print(f"  {data_set.summary} {_terms(data_set)}")
    console.print("Download one with `memcurve data NAME`. After that, `--workload NAME` reads it.", style="dim")


def get_data_sets(names: Sequence[str], mirror: str | None) -> None:
    for name in names:
        if name not in DATA_SETS:
            raise InputError(f"There is no data set {name!r}. {suggest(name, DATA_SETS)}")
    is_local = bool(mirror and not _is_web_address(mirror))
    if mirror is not None and not (_is_web_address(mirror) or (is_local and Path(mirror).is_dir())):
        raise InputError(
            "--from: this is neither a folder nor an http(s) URL. Name one that holds the published files."
        )
    console = plain_console()
    for name in dict.fromkeys(names):
        console.print(_terms(data_set := DATA_SETS[name]))
        for part in filterfalse(is_whole, data_set.parts):
            if part.path.is_file():
                console.print(f"{part.path} is not the published file. It is kept as {set_aside(part).name}.")
            if mirror and is_local:
                _copy(Path(mirror) / part.file, part)
                continue
            with TerminalProgress().task(f"downloading {name}", part.size, "bytes") as advance:
                download(replace(part, folder=mirror) if mirror else part, by_totals(advance))
        console.print(f"{data_set.path} has the published SHA-256. Use it with --workload {name}.", style="bold")


def _is_web_address(text: str) -> bool:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)


def _terms(file: Published) -> str:
    data_set = next(one for one in data_sets().values() if any(file.name == own.name for own in one.files))
    return f"{data_set.credit}. Licence: {data_set.licence}{'' if data_set.commercial_use else ' (no commercial use)'}."


def _state(data_set: Published) -> str:
    if is_downloaded(data_set):
        intact = all(part.path.stat().st_size == part.size for part in data_set.parts)
        return f"in {data_set.path}" if intact else "changed; download it again"
    paths = (path for part in data_set.parts for path in (part.path, partial_path(part)))
    held = sum(path.stat().st_size for path in paths if path.is_file())
    return f"{format_bytes(held)} downloaded" if held else "not downloaded"
