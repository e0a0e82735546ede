"""The collector service, as the controller uses it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from memcurve_analysis.samples import MemorySample, Moment, TouchedFiles
from memcurve_collector.watch import CollectorError, DiskReading, GpuInfo, Watcher, WatchSpec

Shape = TypeVar("Shape", bound=BaseModel)

# Counting a volume of millions of files takes minutes.
_TIMEOUT = httpx.Timeout(600, connect=10)


class RemoteCollector:
    """Implements `Collector`. Any call raises CollectorError if the service refuses it or is lost."""

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url, token

    @contextmanager
    def watch(self, spec: WatchSpec) -> Iterator[Watcher]:
        with self._connect() as http:
            request = http.build_request("POST", "/watches", json=spec.model_dump(mode="json"))
            # The service ends the watch when this reply's connection closes.
            with closing(_send(http, request, stream=True)) as held:
                yield _RemoteWatcher(http, held.headers.get("location", ""))

    def gpu(self) -> GpuInfo:
        with self._connect() as http:
            return _parse(GpuInfo, _send(http, http.build_request("GET", "/gpu")))

    def _connect(self) -> httpx.Client:
        headers = {"authorization": f"Bearer {self._token}"}
        return httpx.Client(base_url=self._url, headers=headers, timeout=_TIMEOUT, trust_env=False)


class _RemoteWatcher:
    def __init__(self, http: httpx.Client, path: str) -> None:
        self._http, self._path = http, path

    def begin_phase(self, stage: int, phase: str) -> None:
        self._call("begin-phase", stage=stage, phase=phase)

    def end_phase(self, stage: int, moment: Moment) -> MemorySample:
        return _parse(MemorySample, self._call("end-phase", stage=stage, moment=moment))

    def begin_touches(self) -> None:
        self._call("begin-touches")

    def end_touches(self) -> TouchedFiles:
        return _parse(TouchedFiles, self._call("end-touches"))

    def read_memory(self, stage: int, moment: Moment) -> MemorySample:
        return _parse(MemorySample, self._call("read-memory", stage=stage, moment=moment))

    def read_disk(self) -> DiskReading:
        return _parse(DiskReading, self._call("read-disk"))

    def read_files(self) -> DiskReading:
        return _parse(DiskReading, self._call("read-files"))

    def _call(self, action: str, **body: object) -> httpx.Response:
        return _send(self._http, self._http.build_request("POST", f"{self._path}/{action}", json=body))


def _send(http: httpx.Client, request: httpx.Request, *, stream: bool = False) -> httpx.Response:
    try:
        reply = http.send(request, stream=stream)
        if reply.is_success:
            return reply
        reply.read()
    except httpx.HTTPError as error:
        # Such an error may quote a header that cannot be sent, which here is the token.
        cause = "its token is malformed" if isinstance(error, httpx.LocalProtocolError) else error
        raise CollectorError(f"the collector at {http.base_url} cannot be reached ({cause})") from None
    try:
        detail = reply.json()["detail"]
    except (ValueError, KeyError, TypeError):
        detail = f"the collector at {http.base_url} answered {reply.status_code}; see its log"
    raise CollectorError(detail)


def _parse(model: type[Shape], reply: httpx.Response) -> Shape:
    try:
        return model.model_validate_json(reply.content)
    except ValidationError as error:
        raise CollectorError(f"{reply.url} did not answer as this version's collector does") from error
