"""A user's events: each agent's rows, in file order, are a history."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import get_args

from memcurve_contract.wire import Source
from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.dates import Dates
from memcurve_workloads.files.own_rows import label, rows, text
from memcurve_workloads.files.records import Record, quoted
from memcurve_workloads.files.store import RepeatedIdError, Store
from memcurve_workloads.files.times import rfc3339
from memcurve_workloads.model import Event

_SOURCES: dict[str, Source] = {source: source for source in get_args(Source)}
_FIRST_TIME = datetime(2000, 1, 1, tzinfo=UTC)


class Histories:
    """Takes rows that have memcurve's columns, and fills in what they leave out."""

    def __init__(self, store: Store, dates: Dates) -> None:
        self.agents: dict[str, int] = {}
        """Each agent's history. A file that names no agent has one, under the empty name."""
        self._store = store
        self._dates = dates
        self._latest: dict[int, datetime] = {}
        self._folded_names: set[str] = set()

    def add(self, row: Record, event_id: str | None = None) -> None:
        history = self._history(row)
        time = self._latest[history] = _time(row, self._latest.get(history), self._dates)
        session = _or_default(row, "session", "default", "put in one session")
        event = Event(text(row, "text"), rfc3339(time), session, _source(row))
        self._store.add_event(history, event, event_id, row.place if event_id else "")

    def index_ids(self) -> None:
        self._store.index_ids()

    def _history(self, row: Record) -> int:
        agent = _or_default(row, "agent", "", "put in one history")
        if agent not in self.agents:
            if self.agents and (not agent or "" in self.agents):
                raise row.error("some events name an agent and some do not. Name one for every event, or for none.")
            self.agents[agent] = self._store.add_history()
            self._store.agents.append(agent)
            row.file.repairs["agents named alike but for case, kept apart"] += agent.casefold() in self._folded_names
            self._folded_names.add(agent.casefold())
        return self.agents[agent]


def read(records: Iterable[Record], columns: Columns, histories: Histories) -> None:
    try:
        for number, row in enumerate(rows(records, columns), 1):
            histories.add(row, _or_default(row, "id", str(number), "given their row number"))
        histories.index_ids()
    except RepeatedIdError as repeat:
        problem = f"id {quoted(repeat.event_id)} is repeated. Give each event of an agent an id of its own."
        raise row.file.error(problem, repeat.place) from None


def _or_default(row: Record, column: str, default: str, outcome: str) -> str:
    if value := label(row, column):
        return value
    row.file.repairs[f"events with no {column}, {outcome}"] += 1
    return default


def _time(row: Record, previous: datetime | None, dates: Dates) -> datetime:
    if written := _or_default(row, "time", "", "put a second after the one before"):
        time = dates.time(row, written)
        if previous and time < previous:
            row.file.repairs["events earlier than the one before, kept in file order"] += 1
        return time
    try:
        return previous + timedelta(seconds=1) if previous else _FIRST_TIME
    except OverflowError:
        raise row.error("it has no time, and follows the last second of the year 9999. Give it a time.") from None


def _source(row: Record) -> Source:
    written = _or_default(row, "source", "user", "taken as the user's")
    if source := _SOURCES.get(written.lower()):
        return source
    raise row.error(f"source {quoted(written)} is unknown. Use one of {', '.join(_SOURCES)}, or rename the column.")
