"""The times of one file, which must all put day and month in one order."""

from collections.abc import Callable, Iterable
from datetime import datetime

from memcurve_workloads.files.own_rows import label
from memcurve_workloads.files.records import Record, quoted
from memcurve_workloads.files.times import parse_time

ORDERS = {True: "day first", False: "month first"}


class Dates:
    """The plan gives the order, or else the first date that has one reading, such as 13/04/2025."""

    def __init__(self, day_first: bool | None, all_rows: Callable[[], Iterable[Record]]) -> None:
        self.day_first = day_first
        self._is_given = day_first is not None
        self._all_rows = all_rows
        self._settled_by = ""

    def time(self, row: Record, written: str) -> datetime:
        if self._is_given or _is_year_first(written):
            return row.time(written, self.day_first)
        if _reads(written, None):
            self._note_order(row, written)
        elif _reads(written, True) or _reads(written, False):
            if self.day_first is None:
                self._look_ahead()
            if self.day_first is not None:
                row.file.repairs[f"dates with two readings, taken {ORDERS[self.day_first]} like the file's others"] += 1
        return row.time(written, self.day_first)

    def _look_ahead(self) -> None:
        for row in self._all_rows():
            if not _is_year_first(written := label(row, "time")) and _reads(written, None):
                self._note_order(row, written)
                if self.day_first is not None:
                    return

    def _note_order(self, row: Record, written: str) -> None:
        if self.day_first is None:
            if (day_first := _reads(written, True)) != _reads(written, False):
                self.day_first, self._settled_by = day_first, f"{row.place} has {quoted(written)}, {ORDERS[day_first]}"
        elif not _reads(written, self.day_first):
            raise row.error(
                f"time {quoted(written)} is {ORDERS[not self.day_first]}, but {self._settled_by}. "
                "Write them all in one order, or as year-month-day."
            )


def _is_year_first(written: str) -> bool:
    return written[:4].isdecimal()


def _reads(written: str, day_first: bool | None) -> bool:
    try:
        parse_time(written, day_first)
    except ValueError:
        return False
    return True
