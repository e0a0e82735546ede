"""Progress: one moving line on a terminal or in a notebook, and plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module
from typing import TYPE_CHECKING, TextIO

from rich.console import Console

from memcurve.progress import Progress
from memcurve_analysis.formatting import format_value, printable, series_label
from memcurve_analysis.manifest import CellRecord

if TYPE_CHECKING:
    from memcurve_suites.api import Advance

_REDRAW_S = 0.25
_LOG_EVERY_S = 10


def plain_console(*, stderr: bool = False, file: TextIO | None = None) -> Console:
    """Prints text as it is: no markup is read from it, and no path is broken over lines."""
    return Console(
        file=file, stderr=stderr, force_jupyter=False, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


class TerminalProgress(Progress):
    """Shows each task's count, rate and time left."""

    def __init__(self) -> None:
        self._console = plain_console(stderr=True)
        self._moving = self._console.is_terminal and not self._console.is_dumb_terminal
        self._indent = ""

    @contextmanager
    def task(self, label: str, steps: int | None, unit: str) -> Iterator["Advance"]:
        start = shown = time.monotonic()
        done = 0

        def advance(more: int) -> None:
            nonlocal done, shown
            done += more
            if (now := time.monotonic()) - shown > (_REDRAW_S if self._moving else _LOG_EVERY_S):
                shown = now
                self._show(f"{label}  {_status(done, steps, unit, now - start)}")

        if self._moving or (not unit and steps is None):
            self._show(f"{label}…")
        try:
            yield advance
        finally:
            self.erase()
        if done:
            seconds = time.monotonic() - start
            self._task_ended(f"{label}  {done:,} {unit} in {format_value(seconds, 's')} ({_rate(done / seconds)})")

    def cell_started(self, cell: CellRecord, of: int) -> None:
        repeat = f", repeat {cell.repeat}" if cell.repeat > 1 else ""
        self._print(f"[{cell.number}/{of}] {series_label(cell.system, cell.params)}{repeat}", "bold")
        self._indent = "  "

    def cell_ended(self, cell: CellRecord) -> None:
        if cell.note:
            self._print(cell.note, "red")
        if cell.log_tail:
            self._print("The end of its log:")
            for line in cell.log_tail.splitlines():
                self._print(f"| {line}")
        self._indent = ""

    def warn(self, message: str) -> None:
        self._print(message, "yellow")

    def note(self, message: str) -> None:
        self._print(message)

    def show_task(self, label: str, done: int, steps: int | None, unit: str, per_second: float | None) -> None:
        self._show(f"{label}  {_status(done, steps, unit, done / per_second)}" if done and per_second else f"{label}…")

    def _print(self, line: str, style: str | None = None) -> None:
        self.erase()
        self._console.print(self._indent + printable(line), style=style)

    def _task_ended(self, line: str) -> None:
        self._print(line)

    def _show(self, line: str) -> None:
        if self._moving:
            self._console.file.write(f"\r\x1b[K{(self._indent + printable(line))[: self._console.width - 1]}")
            self._console.file.flush()
        else:
            self._print(line)

    def erase(self) -> None:
        if self._moving:
            self._console.file.write("\r\x1b[K")


class _NotebookProgress(TerminalProgress):
    """One output, which is drawn anew. Of a finished cell, only its name and its warnings stay."""

    def __init__(self) -> None:
        super().__init__()
        self._moving = True
        self._lines: list[str] = []
        self._output = import_module("IPython.display").display({"text/plain": ""}, raw=True, display_id=True)

    def _print(self, line: str, style: str | None = None) -> None:
        self._lines.append(self._indent + printable(line))
        self.erase()

    def _task_ended(self, line: str) -> None:
        pass

    def _show(self, line: str) -> None:
        self._output.update(
            {"text/plain": "\n".join([*self._lines, self._indent + printable(line)]).rstrip()}, raw=True
        )

    def erase(self) -> None:
        self._show("")


def shown_progress() -> Progress:
    return _NotebookProgress() if Console().is_jupyter else TerminalProgress()


def _status(done: int, steps: int | None, unit: str, seconds: float) -> str:
    if not (done or unit):
        return f"{timedelta(seconds=round(seconds))} so far"
    if not steps or not done:
        return f"{done:,} {unit}  {_rate(done / seconds)}"
    left = timedelta(seconds=round((steps - done) * seconds / done))
    return f"{done:,}/{steps:,} {unit}  {_rate(done / seconds)}  {left} left"


def _rate(per_second: float) -> str:
    return f"{format_value(per_second, '')}/s"
