"""What the bounded systems share: a state for each agent that ranks, and a payload store that only gives the text."""

import json
import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from hashlib import shake_128
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

import numpy as np

from memcurve_adapters.bounded.state import Floats, SnapshotError, State, codes, restore, serialise
from memcurve_adapters.embeddings import Embedder
from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.storage import agent_path, event_row, file_bytes
from memcurve_contract.wire import Component, ComponentKind, Event, Hit, Place, SizeReply

_WORD = re.compile(r"\w+")
_HEAVIEST_WORD = 8
_EMBEDDING_STEPS = 2**15

EVENTS, OFFSETS, SNAPSHOT = "events.jsonl", "offsets.u64", "snapshot.bin"
_UNFINISHED = "snapshot.new"
_OFFSET_BYTES = 8

_ON_DISK: dict[str, ComponentKind] = {SNAPSHOT: "snapshot", EVENTS: "payload", OFFSETS: "index"}
_AGENT_FOLDER = re.compile(r"([2-7][0-9a-f])+")


def hashed_keys(texts: Sequence[str], length: int) -> Floats:
    """The sum of a vector of signs for each distinct word. `length` is a multiple of 8.

    Keys are whole numbers, whose sums are exact in any order.
    """
    keys = np.zeros((len(texts), length))
    for key, text in zip(keys, texts, strict=True):
        words = set(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))
        # Common words are short, so length stands in for rarity, which would take a table or a count per word.
        weights = np.array([min(len(word), _HEAVIEST_WORD) for word in words], np.float64)
        digests = b"".join([shake_128(word.encode()).digest(length // 8) for word in words])
        bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(len(words), length)
        key[:] = 2 * (weights @ bits) - weights.sum()
    return keys


def embedded_keys(embedder: Embedder, texts: Sequence[str], length: int) -> Floats:
    """Embeddings of any dimension, under a random projection that is computed anew and so is not held."""
    vectors = embedder.embed(texts).astype(np.float64)
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    whole: Floats = np.rint(vectors / np.where(largest > 0, largest, 1) * _EMBEDDING_STEPS)
    return whole @ codes(0, whole.shape[1], length)


def append_events(folder: Path, events: Sequence[Event]) -> None:
    """Adds a line for each, and the offset at which it ends."""
    lines = [f"{json.dumps(event_row(e), ensure_ascii=False, separators=(',', ':'))}\n".encode() for e in events]
    folder.mkdir(exist_ok=True)
    with (folder / EVENTS).open("ab") as payload, (folder / OFFSETS).open("ab") as offsets:
        start = payload.tell()
        payload.write(b"".join(lines))
        offsets.write(b"".join((start + end).to_bytes(_OFFSET_BYTES, "little") for end in accumulate(map(len, lines))))


def read_events(folder: Path, positions: Sequence[int]) -> list[tuple[str, str]]:
    """The id and text at each position."""
    found = []
    with (folder / EVENTS).open("rb") as payload, (folder / OFFSETS).open("rb") as offsets:
        for position in positions:
            payload.seek(_length_of_first(position, offsets))
            event_id, text, *_ = json.loads(payload.readline())
            found.append((event_id, text))
    return found


def keep_first(folder: Path, count: int) -> None:
    """Drops the events that the state never took in, which would shift all later positions."""
    if not count:
        _remove_files(folder)
        return
    if file_bytes(folder / OFFSETS) >= count * _OFFSET_BYTES:
        with (folder / OFFSETS).open("rb") as offsets:
            length = _length_of_first(count, offsets)
        if file_bytes(folder / EVENTS) >= length:
            os.truncate(folder / OFFSETS, count * _OFFSET_BYTES)
            os.truncate(folder / EVENTS, length)
            return
    raise SnapshotError(f"the payload store beside it lacks some of its {count} events")


def save_snapshot(folder: Path, serialised: bytes) -> None:
    """Replaces the last one whole, once the events that it refers to are on the disk."""
    (folder / _UNFINISHED).write_bytes(serialised)
    for name in (EVENTS, OFFSETS, _UNFINISHED):
        with (folder / name).open("ab") as file:
            os.fsync(file.fileno())
    (folder / _UNFINISHED).replace(folder / SNAPSHOT)


def read_snapshot(folder: Path) -> bytes | None:
    (folder / _UNFINISHED).unlink(missing_ok=True)
    return (folder / SNAPSHOT).read_bytes() if (folder / SNAPSHOT).exists() else None


def _remove_files(folder: Path) -> None:
    # The snapshot first: without it, whatever a kill leaves is dropped at the next start.
    for name in (SNAPSHOT, _UNFINISHED, EVENTS, OFFSETS):
        (folder / name).unlink(missing_ok=True)
    if folder.exists() and not any(folder.iterdir()):
        folder.rmdir()


def _length_of_first(count: int, offsets: BinaryIO) -> int:
    if not count:
        return 0
    offsets.seek((count - 1) * _OFFSET_BYTES)
    return int.from_bytes(offsets.read(_OFFSET_BYTES), "little")


class BoundedMemory(Memory):
    """Settling saves an agent's state, and a start restores all that were saved."""

    forgets_by_design = True

    def __init__(
        self, setup: Setup, *, design: str, key_length: int, new_state: Callable[[], State], where: Place = "ram"
    ) -> None:
        """`design` names the settings that a snapshot depends on."""
        super().__init__(setup)
        self._design = f"{design}, keys {setup.settings['keys']}, state_bytes {setup.settings['state_bytes']}"
        self._key_length, self._new_state, self._where = key_length, new_state, where
        self._embedder = None if setup.settings["keys"] == "words" else Embedder(setup.models_url)
        self._states: dict[str, State] = {}
        self._unsaved: set[str] = set()
        for folder in setup.data.glob("*/"):
            if _AGENT_FOLDER.fullmatch(folder.name):
                self._restore(folder)

    def store(self, agent: str, events: Sequence[Event]) -> None:
        keys, folder = self._keys([event.text for event in events]), self._folder(agent)
        state = self._states.get(agent) or self._new_state()
        try:
            append_events(folder, events)
            state.write(keys)
        except Exception:
            keep_first(folder, state.count)
            raise
        self._states[agent] = state
        self._unsaved.add(agent)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if agent not in self._states:
            return []
        (key,) = self._keys([query.text])
        ranked = self._states[agent].rank(key, query.k) if key.any() else []
        found = read_events(self._folder(agent), [position for position, _ in ranked])
        return [
            Hit(text=text, event_ids=[event_id], score=score)
            for (event_id, text), (_, score) in zip(found, ranked, strict=True)
        ]

    def settle(self, agent: str) -> bool:
        if agent in self._unsaved:
            save_snapshot(self._folder(agent), serialise(self._states[agent], self._design))
            self._unsaved.remove(agent)
        return True

    def snapshot_size(self, agent: str | None) -> SizeReply:
        agents = list(self._states) if agent is None else [agent] if agent in self._states else []
        held = sum(len(serialise(self._states[one], self._design)) for one in agents)
        components = [Component(name="state", kind="state", where=self._where, bytes=held)]
        for name, kind in _ON_DISK.items():
            size = sum(file_bytes(self._folder(one) / name) for one in agents)
            components.append(Component(name=name, kind=kind, where="disk", bytes=size))
        return SizeReply(components=components, agent=agent)

    def clear(self, agent: str) -> None:
        self._states.pop(agent, None)
        self._unsaved.discard(agent)
        _remove_files(self._folder(agent))

    def close(self) -> None:
        for agent in list(self._unsaved):
            self.settle(agent)
        if self._embedder:
            self._embedder.close()

    def _folder(self, agent: str) -> Path:
        return agent_path(self.setup.data, agent)

    def _keys(self, texts: Sequence[str]) -> Floats:
        if self._embedder:
            return embedded_keys(self._embedder, texts, self._key_length)
        return hashed_keys(texts, self._key_length)

    def _restore(self, folder: Path) -> None:
        if (saved := read_snapshot(folder)) is None:
            _remove_files(folder)
            return
        state = self._new_state()
        try:
            restore(state, self._design, saved)
            keep_first(folder, state.count)
        except SnapshotError as error:
            remedy = "Start with the files and settings that it was saved with, or delete its folder"
            raise SnapshotError(f"{folder / SNAPSHOT}: {error}. {remedy}.") from None
        self._states[bytes.fromhex(folder.name).decode()] = state
