"""Running the cells of an untimed run side by side."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from memcurve.cells.cell_runner import CellRunner
from memcurve.interrupts import shielded
from memcurve.launchers.capacity import cells_at_once
from memcurve.launchers.instruments import launcher_name
from memcurve.models.chats import SpendingCapError
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.formatting import series_label
from memcurve_analysis.manifest import CellRecord
from memcurve_suites.api import Advance

Waiting = tuple[CellRecord, Candidate]

_LOOK_EVERY_S = 0.2


def stands_alone(plan: Plan, candidate: Candidate) -> bool:
    """Whether it is one process in a folder of its own. Any other may have a port, files or a service in common."""
    return all(
        one.entry.control
        or (one.manifest and launcher_name(plan, one.entry) == "local" and not (one.backends or one.outside_hosts))
        for one in candidate.parts or [candidate]
    )


def _may_load_a_model(candidate: Candidate) -> bool:
    """A user's own system may do so without declaring it."""
    own = any("/" in (member.use or "/") for member in candidate.entry.members if not member.control)
    return own or candidate.needs_embeddings or candidate.needs_reranker


def run_cells(runner: CellRunner, cells: Sequence[Waiting]) -> None:
    """Those that do not stand alone take turns on this thread. An interruption or a fault of the lab stops all."""
    at_once = cells_at_once(runner.plan, runner.script, runner.scratch)
    free = [cell for cell in cells if stands_alone(runner.plan, cell[1])]
    if at_once == 1 or len(cells) == 1 or not free:
        for cell in cells:
            runner.run(*cell)
        return
    in_turn, failures, drawing = [cell for cell in cells if cell not in free], list[BaseException](), threading.RLock()
    if any(_may_load_a_model(candidate) for _, candidate in cells):
        # Only a gateway that is already running can tell which cell has called it.
        runner.instruments.gateway.serve()
    stop = runner.stop

    def run(record: CellRecord, candidate: Candidate) -> None:
        try:
            if not (failures or stop.is_set):
                progress = _CellProgress(runner, record, drawing)
                replace(runner, progress=progress, at_once=at_once).run(record, candidate)
        except BaseException as failure:
            failures.append(failure)
            # At the cap, a cell that needs no more calls may finish.
            if not isinstance(failure, SpendingCapError):
                stop.set()

    threads = ThreadPoolExecutor(at_once - bool(in_turn), "cell")
    try:
        started = [threads.submit(run, *cell) for cell in free]
        for cell in in_turn:
            run(*cell)
        # A signal that another thread takes does not wake this one, which alone can act on it.
        while wait(started, _LOOK_EVERY_S).not_done:
            pass
    finally:
        with suppress(KeyboardInterrupt), shielded():
            stop.set()
            threads.shutdown()
    if failures:
        raise failures[0]


class _CellProgress(Progress):
    """Names its cell in each line. It is also where a cell that makes no calls learns that the run is stopping."""

    def __init__(self, runner: CellRunner, cell: CellRecord, drawing: threading.RLock) -> None:
        self._shared, self._stop, self._drawing = runner.progress, runner.stop, drawing
        self._name = f"[{cell.number}] {series_label(cell.system, cell.params)}: "

    @contextmanager
    def task(self, label: str, steps: int | None, unit: str) -> Iterator[Advance]:
        def advance(more: int) -> None:
            self._stop.check()
            with self._drawing:
                shown(more)

        self._stop.check()
        with ExitStack() as stack:
            stack.callback(self._drawing.release)
            with self._drawing:
                shown = stack.enter_context(self._shared.task(self._name + label, steps, unit))
            stack.callback(self._drawing.acquire)
            yield advance

    def cell_started(self, cell: CellRecord, of: int) -> None:
        with self._drawing:
            self._shared.cell_started(cell, of)

    def cell_ended(self, cell: CellRecord) -> None:
        with self._drawing:
            self._shared.cell_ended(cell.model_copy(update={"note": cell.note and self._name + cell.note}))

    def warn(self, message: str) -> None:
        with self._drawing:
            self._shared.warn(self._name + message)

    def note(self, message: str) -> None:
        with self._drawing:
            self._shared.note(self._name + message)
