"""A run's charts, report and bundle, made only when they are asked for and are not at hand."""

import asyncio
import os
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal

from starlette.concurrency import run_in_threadpool

from memcurve.remote.status import RunStatus
from memcurve.server.lab import Lab
from memcurve_results.bundle import REPORT, Bundle
from memcurve_results.record import ResultsError
from memcurve_results.seal import SEAL, Seal

_PAGES_KEPT = 16
_CHUNK_BYTES = 2**20


class Exports:
    """Draws one thing at a time, in a child process of the lowest priority."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._drawing = asyncio.Lock()
        self._pages: dict[tuple[str, str], tuple[str, bytes]] = {}

    async def version(self, run: RunStatus) -> str:
        """Changes when there is something new to draw."""
        rows = await run_in_threadpool(self._lab.queue.count_measurements, run.id)
        return f"{run.state}-{rows}" + (f"-{run.finished.timestamp()}" if run.finished else "")

    async def page(self, what: Literal["charts", "report"], run: RunStatus) -> tuple[str, bytes]:
        """With its version."""
        folder = self._lab.home.bundle(run.id)
        if what == "report" and run.ended and await run_in_threadpool(_is_at_hand, folder, run):
            return await self.version(run), await run_in_threadpool((folder / REPORT).read_bytes)
        async with self._drawing:
            version, kept = await self.version(run), self._pages.pop((what, run.id), None)
            page = kept if kept and kept[0] == version else (version, await self._render(what, run.id))
            self._pages = dict([*self._pages.items(), ((what, run.id), page)][-_PAGES_KEPT:])
            return page

    async def zipped_bundle(self, run: RunStatus) -> Iterator[bytes]:
        folder = self._lab.home.bundle(run.id)
        async with self._drawing:
            if not await run_in_threadpool(_is_at_hand, folder, run):
                await self._render("bundle", run.id)
        return _zipped(folder)

    async def _render(self, what: str, run: str) -> bytes:
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "memcurve.server.rendering", what, run),
            env=os.environ | {"MEMCURVE_HOME": str(self._lab.home.root), "OPENBLAS_NUM_THREADS": "1"},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            output, _ = await child.communicate()
        except asyncio.CancelledError:
            child.kill()
            raise
        if child.returncode:
            raise RuntimeError(f"Drawing the {what} of {run} ended with status {child.returncode}.")
        return output


def _is_at_hand(folder: Path, run: RunStatus) -> bool:
    """It is not where the run had another --out, was cut short, or has been resumed, read or edited since."""
    try:
        if any(Seal.read(folder).faults(folder)):
            return False
        manifest = Bundle(folder).manifest()
    except ResultsError:
        return False
    return run.finished is not None and manifest.finished == run.finished


def _zipped(folder: Path) -> Iterator[bytes]:
    with TemporaryFile(dir=folder.parent) as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in (*Seal.read(folder).hashes, SEAL):
                archive.write(folder / name, name)
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
