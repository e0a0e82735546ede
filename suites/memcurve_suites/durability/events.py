"""The suite's own events: writing them, storing them, and looking for them afterwards."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from random import Random
from zlib import crc32

import orjson

from memcurve_contract.client import Client, endless
from memcurve_contract.paging import paged
from memcurve_contract.wire import Hit, ListedMemory, RetrieveRequest
from memcurve_suites.api import Cell
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.sentences import everyday
from memcurve_suites.common.storing import require_stored, settle
from memcurve_suites.durability.samples import Method, Sighting, as_runs

KILLED, CONCURRENT, CONTROL, CORRECTED = HISTORIES = range(4)
"""Each part of the suite has an agent of its own."""

_START = datetime(2025, 1, 6, 8, tzinfo=UTC)
_SESSION_EVENTS = 25
_MARK = re.compile(r"\bn[0-9a-f]{12}\b")
_DEPTHS = (10, 200)
"""A miss is tried again deeper, where an approximate index searches more widely."""
_MOST_RECORDS_AN_EVENT = 100


class Diary:
    """One agent's events, numbered from 0 as they are made. All follows from the seed."""

    def __init__(self, seed: int, history: int, salt: str) -> None:
        self._seed, self._history, self._id_mapping = seed, history, IdMapping(seed)
        self.agent = self._id_mapping.agent(history, salt)
        self.texts: list[str] = []
        self._marks: dict[str, int] = {}

    @property
    def now(self) -> datetime:
        return _START + timedelta(minutes=len(self.texts))

    def add(self, statement: str) -> int:
        number = len(self.texts)
        mark = "n" + blake2b(f"{self._seed} {number}".encode(), digest_size=6).hexdigest()
        self._marks[mark] = number
        self.texts.append(f"Note {mark}: {statement}")
        return number

    def add_everyday(self, count: int) -> list[int]:
        """An event's text depends on its number alone, however the requests were cut."""
        first = len(self.texts)
        return [self.add(everyday(Random(f"{self._seed} event {n}"))) for n in range(first, first + count)]

    def ids(self, numbers: Sequence[int]) -> list[str]:
        return self._id_mapping.event_ids(self._history, numbers)

    def encoded(self, numbers: Sequence[int]) -> list[bytes]:
        return [
            orjson.dumps(
                {
                    "id": event_id,
                    "text": self.texts[number],
                    "time": _START + timedelta(minutes=number),
                    "session": self._id_mapping.session(self._history, str(number // _SESSION_EVENTS)),
                    "source": "user",
                    "metadata": {},
                }
            )
            for number, event_id in zip(numbers, self.ids(numbers), strict=True)
        ]

    def numbers_of(self, event_ids: Iterable[str], text: str = "") -> set[int]:
        """The events that a record stands for: by its ids, or failing that by the marks in its text."""
        located = filter(None, map(self._id_mapping.locate, event_ids))
        by_id = {number for history, number in located if history == self._history and number < len(self.texts)}
        return by_id or {self._marks[mark] for mark in _MARK.findall(text) if mark in self._marks}


def send(client: Client, diary: Diary, numbers: Sequence[int]) -> None:
    """One request, which is acknowledged unless this raises."""
    require_stored(client.store_encoded(diary.agent, diary.encoded(numbers)), len(numbers))


def batches(cell: Cell, numbers: Sequence[int], options: CommonOptions) -> list[Sequence[int]]:
    size = min(options.batch, cell.info.max_batch)
    return [numbers[first : first + size] for first in range(0, len(numbers), size)]


def store_all(cell: Cell, diary: Diary, options: CommonOptions) -> None:
    """Returns once the system has settled."""
    for batch in batches(cell, range(len(diary.texts)), options):
        send(cell.client, diary, batch)
    settle(cell, [diary.agent], options.settle_timeout_s)


class Records:
    """The text of each record that was seen, under the number of its event."""

    def __init__(self) -> None:
        self.texts: dict[int, list[str]] = defaultdict(list)
        self.strays: set[int] = set()

    def add(self, diary: Diary, record: Hit | ListedMemory, only: int | None = None) -> None:
        numbers = diary.numbers_of(record.event_ids, record.text)
        for number in numbers if only is None else numbers & {only}:
            self.texts[number].append(record.text)
        if not numbers:
            self.strays.add(crc32(record.text.encode(errors="replace")))


def read_records(client: Client, diary: Diary, sought: Collection[int], method: Method) -> Records:
    records = Records()
    if method == "list":
        for memory in _listed(client, diary):
            records.add(diary, memory)
        return records
    for number in sorted(sought):
        for depth in _DEPTHS:
            for hit in retrieve(client, diary, diary.texts[number], depth):
                records.add(diary, hit, only=number)
            if number in records.texts:
                break
    return records


def look(client: Client, diary: Diary, sought: Collection[int], method: Method) -> Sighting:
    records = read_records(client, diary, sought, method)
    seen = sorted(records.texts.items())
    return Sighting(
        sought=as_runs(sought),
        missing=as_runs(number for number in sought if number not in records.texts),
        repeated=[number for number, texts in seen if len(texts) > 1],
        altered=[number for number, texts in seen if any(diary.texts[number] not in text for text in texts)],
        strays=sorted(records.strays),
    )


def retrieve(client: Client, diary: Diary, query: str, k: int) -> Sequence[Hit]:
    return client.retrieve(RetrieveRequest(agent=diary.agent, query=query, k=k, time=diary.now)).reply.hits[:k]


def _listed(client: Client, diary: Diary) -> Iterator[ListedMemory]:
    def page(cursor: str | None) -> tuple[list[ListedMemory], str | None]:
        reply = client.list_memories(diary.agent, cursor).reply
        return reply.memories, reply.cursor

    return paged(page, lambda: endless("list", 0), most_items=_MOST_RECORDS_AN_EVENT * (len(diary.texts) + 1))
