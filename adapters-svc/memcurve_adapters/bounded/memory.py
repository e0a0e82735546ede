"""What the bounded systems share: a state for each agent that ranks, and a payload store that only gives the text."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from memcurve_adapters.bounded import files
from memcurve_adapters.bounded.keys import embedded_keys, hashed_keys
from memcurve_adapters.bounded.state import Floats, SnapshotError, State, restore, serialise
from memcurve_adapters.embeddings import Embedder
from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.storage import agent_path, file_bytes
from memcurve_contract.wire import Component, ComponentKind, Event, Hit, Place, SizeReply

_ON_DISK: dict[str, ComponentKind] = {files.SNAPSHOT: "snapshot", files.EVENTS: "payload", files.OFFSETS: "index"}
_AGENT_FOLDER = re.compile(r"([2-7][0-9a-f])+")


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
            files.append_events(folder, events)
            state.write(keys)
        except Exception:
            files.keep_first(folder, state.count)
            raise
        self._states[agent] = state
        self._unsaved.add(agent)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if agent not in self._states:
            return []
        (key,) = self._keys([query.text])
        ranked = self._states[agent].rank(key, query.k) if key.any() else []
        found = files.read_events(self._folder(agent), [position for position, _ in ranked])
        return [
            Hit(text=text, event_ids=[event_id], score=score)
            for (event_id, text), (_, score) in zip(found, ranked, strict=True)
        ]

    def settle(self, agent: str) -> bool:
        if agent in self._unsaved:
            files.save_snapshot(self._folder(agent), serialise(self._states[agent], self._design))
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
        files.remove(self._folder(agent))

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
        if (saved := files.read_snapshot(folder)) is None:
            files.remove(folder)
            return
        state = self._new_state()
        try:
            restore(state, self._design, saved)
            files.keep_first(folder, state.count)
        except SnapshotError as error:
            remedy = "Start with the files and settings that it was saved with, or delete its folder"
            raise SnapshotError(f"{folder / files.SNAPSHOT}: {error}. {remedy}.") from None
        self._states[bytes.fromhex(folder.name).decode()] = state
