"""A chat application's export as rows of events. Its conversations are sessions, in the order they began."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from memcurve_workloads.files.records import RESTORE, Record, quoted
from memcurve_workloads.files.store import Store
from memcurve_workloads.files.times import rfc3339

Time = str | int | Decimal | None
ABANDONED = "messages on abandoned branches, dropped"


class Conversation(NamedTuple):
    messages: list[dict[str, str]]
    """The text, source and time of each."""
    created: str
    agent: str = "user"


def rows(records: Iterator[Record], read: Callable[[Record], Conversation], store: Store) -> Iterator[Record]:
    first = next(records)
    for number, body in enumerate(store.sorted(_by_start(chain([first], records), read)), 1):
        place, agent, messages = json.loads(body)
        for fields in messages:
            yield Record(first.file, place, fields | {"agent": agent, "session": number})


def _by_start(records: Iterable[Record], read: Callable[[Record], Conversation]) -> Iterator[tuple[float, str]]:
    start = 0.0
    for record in records:
        messages, created, agent = read(record)
        if not messages:
            record.file.repairs["conversations with no text, dropped"] += 1
            continue
        began = created or next((message["time"] for message in messages if message["time"]), "")
        if began:
            start = record.time(began).timestamp()
            messages[0]["time"] = messages[0]["time"] or began
        else:
            record.file.repairs["conversations with no time, put after the one before"] += 1
        yield start, json.dumps([record.place, agent, messages])


def branch(parents: Mapping[str, str | None], leaf: str | None, record: Record) -> list[str]:
    """From the first message to the leaf. Editing a prompt or asking again leaves earlier ones on another branch."""
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents:
        if leaf in path:
            raise record.error(f"node {quoted(leaf)} is its own ancestor. {RESTORE}")
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def newest_leaf(parents: Mapping[str, str | None], times: Mapping[str, Time], record: Record) -> str:
    def written(key: str) -> float:
        return record.time(str(times[key])).timestamp() if times.get(key) else 0

    inner = set(parents.values())
    return max([key for key in reversed(list(parents)) if key not in inner] or parents, key=written)


def time_of(written: Time, record: Record) -> str:
    return rfc3339(record.time(str(written))) if written else ""
