"""Pages, bundles, comparisons and estimates, made only when they are asked for and are not at hand."""

import asyncio
import os
import sys
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal, NamedTuple

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from memcurve.remote.status import RunStatus
from memcurve.server.lab import Lab
from memcurve.server.problems import refusal
from memcurve_results.bundle import REPORT, Bundle
from memcurve_results.record import ResultsError
from memcurve_results.seal import SEAL, Seal

_PAGES_KEPT = 16
_CHUNK_BYTES = 2**20
_LOOK_EVERY_S = 0.5
_REST_S = 10
"""Between two drawings of a running run's overview, however quickly its stages end."""


class Page(NamedTuple):
    version: str
    content: bytes
    drawn: float = 0


class Exports:
    """Draws one thing at a time, and estimates one plan at a time, each in a child process of the lowest priority."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._drawing, self._estimating = asyncio.Lock(), asyncio.Lock()
        self._pages: dict[tuple[str, ...], Page] = {}

    async def version(self, run: RunStatus) -> str:
        """Changes when there is something new to draw."""
        rows = await run_in_threadpool(self._lab.queue.count_measurements, run.id)
        # A cell that starts adds nothing to see, and its system would be starting beside the drawing.
        ended = sum(cell.state not in ("waiting", "running") for cell in run.cells)
        return f"{run.state}-{rows}-{ended}" + (f"-{run.finished.timestamp()}" if run.finished else "")

    async def overview(self, run: RunStatus) -> Page:
        job = ("draw", "overview", run.id, run.state)
        if run.state == "running" and (kept := self._pages.get(job)) and time.monotonic() - kept.drawn < _REST_S:
            return kept
        if not run.ended and not await run_in_threadpool(self._lab.queue.count_measurements, run.id):
            # Drawing nothing would cost as much, beside the first stage.
            return Page("nothing", b"")
        return await self._page(job, run)

    async def report(self, run: RunStatus) -> bytes:
        folder = self._lab.home.bundle(run.id)
        if run.ended and await run_in_threadpool(_is_at_hand, folder, run):
            return await run_in_threadpool((folder / REPORT).read_bytes)
        return (await self._page(("draw", "report", run.id, run.state), run)).content

    async def comparison(
        self, format: Literal["json", "html"], *sides: tuple[RunStatus, str], fail_on: str = ""
    ) -> bytes:
        """Of two runs, each with one of its systems or with none for all."""
        names = (f"{run.id}:{system}" for run, system in sides)
        return (await self._page(("compare", format, *names, fail_on), *(run for run, _ in sides))).content

    async def estimate(self, plan: bytes) -> bytes:
        async with self._estimating:
            return await self._in_child("estimate", given=plan)

    async def zipped_bundle(self, run: RunStatus) -> Iterator[bytes]:
        folder = self._lab.home.bundle(run.id)
        async with self._drawing:
            if not await run_in_threadpool(_is_at_hand, folder, run):
                await self._in_child("bundle", run.id, run.state)
        return _zipped(folder)

    def forget(self, run: str) -> None:
        """A deleted run's text must not stay in memory."""
        self._pages = {job: page for job, page in list(self._pages.items()) if not any(run in word for word in job)}

    async def _page(self, job: tuple[str, ...], *runs: RunStatus) -> Page:
        async with self._drawing:
            version, page = "+".join([await self.version(run) for run in runs]), self._pages.get(job)
            if not page or page.version != version:
                page = Page(version, await self._in_child(*job), time.monotonic())
            self._pages.pop(job, None)
            self._pages = dict([*self._pages.items(), (job, page)][-_PAGES_KEPT:])
            return page

    async def _in_child(self, *job: str, given: bytes | None = None) -> bytes:
        """Raises RefusedError."""
        settings = {"MEMCURVE_HOME": str(self._lab.home.root), "OPENBLAS_NUM_THREADS": "1"}
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "memcurve.server.rendering", *job),
            env=os.environ | self._lab.policy.environment | settings,
            stdin=asyncio.subprocess.PIPE if given else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
        reading = asyncio.create_task(child.communicate(given))
        try:
            while not (reading.done() or self._lab.closing.is_set()):
                await asyncio.wait([reading], timeout=_LOOK_EVERY_S)
        finally:
            if not reading.done():
                with suppress(ProcessLookupError):
                    child.terminate()
        if self._lab.closing.is_set():
            raise HTTPException(503, "The server is stopping. Ask again once it is back.")
        output, _ = reading.result()
        if child.returncode == os.EX_DATAERR:
            raise refusal([], self._lab.uploads.without_folders(output.decode()))
        if child.returncode:
            raise RuntimeError(f"`{' '.join(job)}` ended with status {child.returncode}.")
        return output


def _is_at_hand(folder: Path, run: RunStatus) -> bool:
    """It is not where the run had another --out, was cut short, or has been resumed, read or edited since."""
    try:
        if any(Seal.read(folder).faults(folder)):
            return False
        manifest = Bundle(folder).manifest()
    except ResultsError:
        return False
    return run.finished is not None and (manifest.finished, manifest.state) == (run.finished, run.state)


def _zipped(folder: Path) -> Iterator[bytes]:
    with TemporaryFile(dir=folder.parent) as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in (*Seal.read(folder).hashes, SEAL):
                archive.write(folder / name, name)
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
