"""`memcurve run --server`: a run on another lab, as if it were here."""

import os
import re
import shutil
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import httpx

from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.interrupts import interruptible, shielded
from memcurve.machine import is_loopback
from memcurve.plans.candidates import disclosures
from memcurve.plans.plan import Plan, add_env
from memcurve.plans.suites import ensure_downloaded
from memcurve.progress import Progress
from memcurve.remote.status import RunStatus, api_token
from memcurve.running.execution import RunResult
from memcurve_analysis.formatting import printable
from memcurve_results import bundle
from memcurve_results.seal import Seal
from memcurve_suites.api import SYNTHETIC, Location
from memcurve_workloads.scenarios.names import files_in, is_path

_CONNECT_S = 10
_SILENCE_S = 600
_RECONNECT_FOR_S = 120
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")


class ApiClient:
    """Raises InputError for what the user can mend, and ConnectionError where the server fails."""

    def __init__(self, url: str, place: Callable[[Location], str]) -> None:
        self._url, self._place, token = url, place, api_token()
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(_SILENCE_S, connect=_CONNECT_S),
            trust_env=not is_loopback(httpx.URL(url).host),
        )

    def close(self) -> None:
        self._http.close()

    def confirm_access(self) -> None:
        """A wrong address or token is better found before a long upload."""
        try:
            self._call("GET", "/v1/systems")
        except ConnectionError as error:
            raise InputError(
                f"{self._place(['server'])}: {error} Start `memcurve serve`, or correct the URL."
            ) from None

    def upload(self, path: Path) -> str:
        if path.is_dir():
            raise InputError(f"{path}: a server takes one file. Pack what it is to read as a zip, and name that.")
        if not path.is_file():
            raise InputError(f"{path}: there is no such file. Check the path.")
        with path.open("rb") as file:
            return str(self._call("POST", "/v1/workloads", params={"name": path.name}, content=file)["id"])

    def submit(self, plan: dict[str, Any]) -> RunStatus:
        run = RunStatus.model_validate(self._call("POST", "/v1/runs", json=plan))
        if not _PLAIN_NAME.fullmatch(run.id):
            raise ConnectionError(f"{self._url} gave the run an id that cannot name a folder.")
        return run

    def cancel(self, run: str) -> None:
        # It is refused where the run has ended meanwhile.
        with suppress(InputError):
            self._call("POST", f"/v1/runs/{run}/cancel")

    def follow(self, run: str) -> Iterator[RunStatus]:
        """Each change until the run has ended, across a restart of the server or of a tunnel."""
        heard = time.monotonic()
        while time.monotonic() - heard < _RECONNECT_FOR_S:
            with suppress(ConnectionError), self._stream("GET", f"/v1/runs/{run}/events") as reply:
                for line in _lines(reply):
                    heard = time.monotonic()
                    if line.startswith(b"data:"):
                        yield (status := RunStatus.model_validate_json(line.removeprefix(b"data:")))
                        if status.ended:
                            return
            time.sleep(1)
        raise ConnectionError(f"{self._url} no longer answers. The run may go on: see {self._url}/v1/runs/{run}")

    def fetch_bundle(self, run: str, out: Path) -> None:
        with TemporaryFile() as file:
            with self._stream("GET", f"/v1/runs/{run}/bundle") as reply:
                file.writelines(reply.iter_bytes())
            try:
                with zipfile.ZipFile(file) as archive:
                    unpack(archive, out)
            except zipfile.BadZipFile as error:
                raise ConnectionError(f"The bundle from {self._url} will not do: {error}.") from None

    def _call(self, method: str, path: str, **request: Any) -> Any:
        with self._stream(method, path, **request) as reply:
            reply.read()
            with suppress(ValueError):
                return reply.json()
        raise ConnectionError(f"{self._url} does not answer as a memcurve lab.")

    @contextmanager
    def _stream(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **request) as reply:
                if not reply.is_success:
                    reply.read()
                    raise self._failure(reply)
                yield reply
        except httpx.TransportError as error:
            raise ConnectionError(f"{self._url} does not answer ({str(error) or type(error).__name__}).") from None

    def _failure(self, reply: httpx.Response) -> Exception:
        if reply.status_code == httpx.codes.UNAUTHORIZED:
            return InputError(f"{self._url} needs its token. Export it as MEMCURVE_API_TOKEN.")
        message = f"{self._url} answered {reply.status_code}, and may be no memcurve lab."
        with suppress(ValueError, KeyError, TypeError):
            problem = reply.json()
            faults = [f"{self._where(fault['field'])}: {fault['detail']}" for fault in problem["errors"]]
            message = "\n".join(faults) or f"{self._url}: {problem['detail']}"
        return InputError(message) if reply.is_client_error else ConnectionError(message)

    def _where(self, field: str) -> str:
        parts = re.findall(r"[^.\[\]]+", field)
        if field in ("body", "name") or not parts:
            return self._url
        return self._place([int(part) if part.isdecimal() else part for part in parts])


def unpack(archive: zipfile.ZipFile, out: Path) -> None:
    """Writes only new, plain files, and only straight into `out`."""
    names = archive.namelist()
    if bundle.MANIFEST not in names or not all(map(_PLAIN_NAME.fullmatch, names)):
        raise zipfile.BadZipFile("it is not a manifest with other plain files beside it")
    bundle.ensure_free(out)
    out.mkdir(parents=True, exist_ok=True)
    for name in names:
        with archive.open(name) as source, (out / name).open("xb") as target:
            shutil.copyfileobj(source, target)


def _lines(reply: httpx.Response) -> Iterator[bytes]:
    """httpx's own would also split at U+2028, which a system's log may hold."""
    rest = b""
    for chunk in reply.iter_bytes():
        *whole, rest = (rest + chunk).split(b"\n")
        yield from whole


_LOG_EVERY_S = 10


def run_on_server(plan: Plan, place: Callable[[Location], str], terminal: Progress) -> RunResult:
    """Ctrl-C cancels the run, and still fetches what it has measured."""
    home = Home.from_environment()
    for sentence in disclosures(plan):
        terminal.warn(sentence)
    if plan.out:
        _ensure_writable(plan.out)
    with closing(ApiClient(str(plan.server), place)) as api:
        api.confirm_access()
        run = _see_through(api, _with_uploads(api, plan, terminal), terminal)
        if not run.started:
            if run.state == "cancelled":
                raise KeyboardInterrupt
            raise (InputError if run.bad_input else ConnectionError)(printable(run.reason))
        out = plan.out or home.bundle(run.id)
        # A lab on this machine may have the same home, and has then written the bundle there itself.
        if plan.out or not (out / bundle.MANIFEST).exists():
            with terminal.task("fetching the bundle", None, ""):
                home.make_room(run.id, out)
                api.fetch_bundle(run.id, out)
                if fault := next(Seal.read(out).faults(out), None):
                    raise ConnectionError(f"The bundle from {plan.server} does not match its seal. {fault}")
    fetched = bundle.Bundle(out)
    return RunResult(fetched.manifest(), fetched.measurements(), out)


def _ensure_writable(out: Path) -> None:
    bundle.ensure_free(out)
    if not os.access(existing := next(folder for folder in (out, *out.parents) if folder.exists()), os.W_OK):
        raise InputError(f"{existing} cannot be written. Give --out a new folder that you can write.")


def _with_uploads(api: ApiClient, plan: Plan, terminal: Progress) -> dict[str, Any]:
    """Only the keys that the user set, so that the server's own defaults hold."""
    body = plan.model_dump(mode="json", exclude_unset=True, exclude_none=True, exclude={"server", "out"})
    add_env(body["systems"], plan.systems)
    for section, key in (
        (body, "workload"),
        (body, "questions"),
        (body.get("models", {}), "replay"),
        *((body["options"], key) for key in plan.options.files),
    ):
        if section.get(key, SYNTHETIC) != SYNTHETIC:
            ensure_downloaded(path := Path(section[key]))
            with terminal.task(f"sending {path.name}", None, ""):
                section[key] = api.upload(path)
    if plan.scenarios:
        files = [file for choice in plan.scenarios if is_path(choice) for file in files_in(Path(choice))]
        body["scenarios"] = [*(choice for choice in plan.scenarios if not is_path(choice)), *map(api.upload, files)]
    return body


def _see_through(api: ApiClient, body: dict[str, Any], terminal: Progress) -> RunStatus:
    mirror, run = _Mirror(terminal), None
    try:
        with interruptible():
            # Otherwise a run could be queued whose id is never learnt.
            with shielded():
                run = api.submit(body)
            terminal.note(f"Run {run.id} is queued.")
            return mirror.follow(api, run)
    except KeyboardInterrupt:
        if run is None:
            raise
        api.cancel(run.id)
        terminal.warn("Cancelling. Press Ctrl-C again to leave without the results so far.")
        return mirror.follow(api, run)


class _Mirror:
    """Shows a remote run's progress as a local run would."""

    def __init__(self, terminal: Progress) -> None:
        self._terminal = terminal
        self._started: set[int] = set()
        self._ended: set[int] = set()
        self._warned = 0
        self._shown = ("", 0.0)

    def follow(self, api: ApiClient, run: RunStatus) -> RunStatus:
        try:
            for latest in api.follow(run.id):
                self._show(run := latest)
        finally:
            self._terminal.erase()
        return run

    def _show(self, run: RunStatus) -> None:
        progress, now = run.progress, time.monotonic()
        for warning in progress.warnings[self._warned :]:
            self._terminal.warn(warning)
        self._warned = len(progress.warnings)
        for cell in run.cells:
            if cell.state != "waiting" and cell.number not in self._started:
                self._started.add(cell.number)
                self._terminal.cell_started(cell, len(run.cells))
            if cell.state not in ("waiting", "running") and cell.number not in self._ended:
                self._ended.add(cell.number)
                self._terminal.cell_ended(cell)
        task, shown_at = self._shown
        if progress.task and (sys.stderr.isatty() or progress.task != task or now - shown_at > _LOG_EVERY_S):
            self._shown = progress.task, now
            self._terminal.show_task(progress.task, progress.done, progress.total, progress.unit, progress.per_second)
