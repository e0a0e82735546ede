"""Seeing which events a system holds: from its list, or by looking each one up by its own text."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from zlib import crc32

from memcurve_contract.client import Client, endless
from memcurve_contract.paging import paged
from memcurve_contract.wire import Hit, ListedMemory, RetrieveRequest
from memcurve_suites.durability.events import Diary
from memcurve_suites.durability.samples import Method, Sighting, as_runs

_DEPTHS = (10, 200)
"""A miss is tried again deeper, where an approximate index searches more widely."""
_MOST_RECORDS_AN_EVENT = 100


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
