"""The scratch database that every reader fills, and the workload that it then offers, in flat memory."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from memcurve_workloads.model import Event, Fact, Provenance, Question, SplitFact

_PROGRESS_EVERY = 10_000
_IDS_CHECKED_EARLY = _PROGRESS_EVERY
_BATCH_CHARACTERS = 1 << 20
_ROW_OVERHEAD = 300
_INSERT = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
_INDEX_IDS = "CREATE UNIQUE INDEX IF NOT EXISTS events_by_id ON events (id, history) WHERE id IS NOT NULL"
_FIRST_REPEAT = """
SELECT id, place FROM (
    SELECT id, place, number, row_number() OVER (PARTITION BY id, history ORDER BY number) AS seen
    FROM events WHERE id IS NOT NULL
) WHERE seen = 2 ORDER BY number LIMIT 1
"""
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE events (
    history INTEGER, position INTEGER, number INTEGER, id TEXT, place TEXT,
    text TEXT, time TEXT, session TEXT, source TEXT
);
CREATE UNIQUE INDEX events_in_order ON events (history, position);
CREATE TABLE questions (number INTEGER PRIMARY KEY, history INTEGER, class TEXT, first_stage INTEGER, body TEXT);
CREATE TABLE unsorted (key REAL, body TEXT);
CREATE INDEX unsorted_by_key ON unsorted (key);
"""


class RepeatedIdError(Exception):
    """The history already has an event with this id."""

    def __init__(self, event_id: str | None = None, place: str = "") -> None:
        super().__init__(event_id, place)
        self.event_id, self.place = event_id, place


class StoredQuestion(NamedTuple):
    """A question before it is asked at a stage."""

    id: str
    history: int
    text: str
    time: str | None
    evidence: list[int]
    """Positions in the history."""
    question_class: str | None
    answer_parts: list[str]
    answerable: bool = True
    headline: bool = True
    evidence_texts: list[str] | None = None
    """For each of those events, the part that is the evidence, where that is not all of it."""
    entity: str | None = None
    evidence_lengths: list[int] | None = None
    """For each of those events, how many in a row state the same piece of gold, where that is not one."""
    rubric: Sequence[str] = ()

    @property
    def gold(self) -> list[range]:
        """The positions that state each piece."""
        lengths = self.evidence_lengths or [1] * len(self.evidence)
        return [range(start, start + length) for start, length in zip(self.evidence, lengths, strict=True)]


class ReaderState:
    """What a reader must remember of each conversation, kept on disk."""

    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self._db, self._table = db, table
        db.execute(f"CREATE TABLE {table} (key BLOB PRIMARY KEY, note TEXT) WITHOUT ROWID")

    def get(self, key: bytes) -> Any:
        row = self._db.execute(f"SELECT note FROM {self._table} WHERE key = ?", (key,)).fetchone()
        return row and json.loads(row[0])

    def put(self, key: bytes, note: object) -> None:
        self._db.execute(f"REPLACE INTO {self._table} VALUES (?, ?)", (key, json.dumps(note)))


class Store:
    def __init__(self, scratch: Path, on_progress: Callable[[int], None] | None) -> None:
        scratch.mkdir(parents=True, exist_ok=True)
        self._folder = TemporaryDirectory(prefix="workload-", dir=scratch)
        self._db = sqlite3.connect(Path(self._folder.name) / "workload.sqlite", check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self._on_progress = on_progress or (lambda _: None)
        self._total = 0
        self._tables = count()
        self._waiting: list[tuple[Any, ...]] = []
        self._waiting_characters = 0
        self._is_indexed = False
        self.lengths: list[int] = []
        self.agents: list[str] = []
        """For a user's own events, what the file calls each history's agent."""

    def add_history(self) -> int:
        self.lengths.append(0)
        return len(self.lengths) - 1

    def add_event(self, history: int, event: Event, event_id: str | None = None, place: str = "") -> int:
        """Appends the event to its history, and returns its position. A reader that gives `place` calls `index_ids`."""
        position = self.lengths[history]
        row = (history, position, self._total, event_id, place, *event)
        if place:
            # Ids come in no order. Once their index outgrew the cache, each would cost a page read and a page written.
            self._waiting.append(row)
            self._waiting_characters += _ROW_OVERHEAD + len(event.text) + len(event.session) + len(event_id or "")
            if self._waiting_characters > _BATCH_CHARACTERS:
                self._write_waiting()
        else:
            self._insert(row, event_id)
        self.lengths[history] = position + 1
        self._total += 1
        if self._total % _PROGRESS_EVERY == 0:
            self._on_progress(self._total)
            # Ids that are repeated throughout should not take a whole file to find.
            if place and self._total == _IDS_CHECKED_EARLY:
                self._write_waiting()
                if repeat := self._db.execute(_FIRST_REPEAT).fetchone():
                    raise RepeatedIdError(*repeat)
        return position

    def _insert(self, row: tuple[object, ...], event_id: str | None) -> None:
        if not self._is_indexed:
            self._db.execute(_INDEX_IDS)
            self._is_indexed = True
        try:
            self._db.execute(_INSERT, row)
        except sqlite3.IntegrityError as error:
            raise RepeatedIdError(event_id) from error

    def _write_waiting(self) -> None:
        # A history is read back alone, which is faster where its events share pages.
        self._db.executemany(_INSERT, sorted(self._waiting, key=itemgetter(0)))
        self._waiting, self._waiting_characters = [], 0

    def index_ids(self) -> None:
        """Sorts the ids that were left unchecked. Raises RepeatedIdError for the first that is repeated."""
        self._write_waiting()
        self._db.commit()
        # Without a journal, a statement that fails halfway would leave the file damaged.
        self._db.execute("PRAGMA journal_mode = DELETE")
        try:
            self._db.execute(_INDEX_IDS)
        except sqlite3.IntegrityError as error:
            raise RepeatedIdError(*self._db.execute(_FIRST_REPEAT).fetchone()) from error

    def add_question(self, question: StoredQuestion) -> None:
        """Call it once the question's history is whole."""
        first_stage = max((one.stop for one in question.gold), default=self.lengths[question.history])
        self._db.execute(
            "INSERT INTO questions VALUES (NULL, ?, ?, ?, ?)",
            (question.history, question.question_class, first_stage, json.dumps(question)),
        )

    def sorted(self, keyed: Iterable[tuple[float, str]]) -> Iterator[str]:
        """A stable sort on disk, for a reader whose file is out of order."""
        self._db.executemany("INSERT INTO unsorted VALUES (?, ?)", keyed)
        return (body for (body,) in self._db.execute("SELECT body FROM unsorted ORDER BY key, rowid"))

    def reader_state(self) -> ReaderState:
        """An empty one, each time."""
        return ReaderState(self._db, f"notes_{next(self._tables)}")

    def finish(self) -> None:
        self._db.commit()
        self._on_progress(self._total)

    def position(self, history: int, event_id: str) -> int | None:
        row = self._db.execute("SELECT position FROM events WHERE id = ? AND history = ?", (event_id, history))
        return next((position for (position,) in row), None)

    def event_id(self, history: int, position: int) -> str:
        row = self._db.execute("SELECT id FROM events WHERE history = ? AND position = ?", (history, position))
        return str(row.fetchone()[0])

    def histories_with(self, event_id: str) -> set[int]:
        return {history for (history,) in self._db.execute("SELECT history FROM events WHERE id = ?", (event_id,))}

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        rows = self._db.execute(
            "SELECT text, time, session, source FROM events"
            " WHERE history = ? AND position >= ? AND position < ? ORDER BY position",
            (history, start, stop),
        )
        return map(Event._make, rows)

    def event(self, history: int, position: int) -> Event:
        (event,) = self.events(history, position, position + 1)
        return event

    def first_added(self, count: int) -> Iterator[tuple[int, int]]:
        """Each one's history and position."""
        return self._db.execute("SELECT history, position FROM events ORDER BY number LIMIT ?", (count,))

    def sessions(self) -> Iterator[tuple[int, str]]:
        """Each one's history and name, in the order of their first events."""
        self._db.execute("CREATE INDEX IF NOT EXISTS events_by_session ON events (history, session, position)")
        return self._db.execute(
            "SELECT history, session FROM events GROUP BY history, session ORDER BY history, min(position)"
        )

    def session_events(self, history: int, session: str) -> Iterator[tuple[int, Event]]:
        """Of one of `sessions`, with their positions."""
        rows = self._db.execute(
            "SELECT position, text, time, session, source FROM events INDEXED BY events_by_session"
            " WHERE history = ? AND session = ? ORDER BY position",
            (history, session),
        )
        return ((position, Event(*fields)) for position, *fields in rows)

    def question_numbers(self, stage: int) -> list[int]:
        """The questions that can be asked at this stage, grouped by class and then by history."""
        rows = self._db.execute(
            "SELECT number FROM questions WHERE first_stage <= ? ORDER BY class, history, number", (stage,)
        )
        return [number for (number,) in rows]

    def question(self, number: int) -> StoredQuestion:
        (body,) = self._db.execute("SELECT body FROM questions WHERE number = ?", (number,)).fetchone()
        return StoredQuestion(*json.loads(body))

    def close(self) -> None:
        self._db.close()
        self._folder.cleanup()


def evenly(numbers: list[int], count: int | None) -> list[int]:
    """Even steps give each class its share of the file, so a sample's mean estimates the whole's."""
    if count is None or count >= len(numbers):
        return numbers
    return [numbers[(2 * step + 1) * len(numbers) // (2 * count)] for step in range(count)]


class StoredWorkload:
    def __init__(self, store: Store, provenance: Provenance) -> None:
        self.store = store
        self.provenance = provenance
        self.lengths = tuple(store.lengths)

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        return self.store.events(history, start, stop)

    def questions(self, stage: int, count: int | None) -> list[Question]:
        return self.questions_again(stage, stage, count)

    def questions_again(self, first: int, stage: int, count: int | None) -> list[Question]:
        numbers = evenly(self.store.question_numbers(first), count)
        return [self._asked_at(stage, self.store.question(number)) for number in sorted(numbers)]

    def names_of(self, history: int, position: int) -> tuple[str, str]:
        """The agent and the id by which a user's file of questions names one of their events."""
        return self.store.agents[history], self.store.event_id(history, position)

    def close(self) -> None:
        self.store.close()

    def _asked_at(self, stage: int, stored: StoredQuestion) -> Question:
        history = stored.history
        texts = stored.evidence_texts or [self.store.event(history, position).text for position in stored.evidence]
        return Question(
            id=stored.id,
            history=history,
            text=stored.text,
            time=stored.time or self.store.event(history, min(stage, self.lengths[history]) - 1).time,
            gold=tuple(
                (SplitFact if len(run) > 1 else Fact)(tuple(run), text)
                for run, text in zip(stored.gold, texts, strict=True)
            ),
            question_class=stored.question_class,
            answer_parts=tuple(stored.answer_parts),
            answerable=stored.answerable,
            headline=stored.headline,
            entity=stored.entity,
            rubric=tuple(stored.rubric),
        )
