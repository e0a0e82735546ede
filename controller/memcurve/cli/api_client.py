"""Calls to a lab's REST API."""

import re
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import httpx

from memcurve.errors import InputError
from memcurve.plans.source import Location
from memcurve.server.settings import api_token, is_loopback
from memcurve.server.status import RunStatus
from memcurve_results import bundle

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
