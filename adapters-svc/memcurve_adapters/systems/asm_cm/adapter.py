import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from typing import Any
from uuid import uuid4

from memcurve_adapters.memory import Memory, Query, RefusalError, Setup
from memcurve_adapters.storage import agent_path, file_bytes
from memcurve_adapters.systems.asm_cm.preflight import MODEL, check, package_root
from memcurve_contract.wire import Component, Event, Hit, Place, SizeReply

_PAYLOADS, _SNAPSHOT = "payloads.sqlite3", "snapshot"


@dataclass
class _Stream:
    """One agent's history."""

    namespace: str
    folder: Path
    saved: bool = False


class AsmCm(Memory):
    """The ASM Memory Bridge: one runtime, and for each agent a namespace, a payload store and a snapshot."""

    # A write is reported to take up to half a minute, and the bridge has no call for a batch.
    max_batch = 1

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        check(setup.settings)
        import asm_memory_bridge.stores  # Importable only after the check.

        self._bridge: Any = asm_memory_bridge
        checkpoint, head = (_sha256(setup.settings[name]) for name in ("checkpoint", "head"))
        self._runtime = _load_runtime(setup.settings, checkpoint, head)
        self.version = f"checkpoint {checkpoint[:12]}, head {head[:12]}"
        self._streams: dict[str, _Stream] = {}
        self._cleared: list[str] = []

    def store(self, agent: str, events: Sequence[Event]) -> None:
        stream = self._streams.get(agent) or _Stream(uuid4().hex, agent_path(self.setup.data, agent))
        memories = [self._memory(stream, event) for event in events]
        if agent not in self._streams:
            # What an earlier process left has no state in this runtime.
            shutil.rmtree(stream.folder, ignore_errors=True)
            stream.folder.mkdir()
        stream.saved = False
        with self._payloads(stream) as payloads:
            for memory in memories:
                payloads.put(memory)
                self._runtime.write(memory)
                self._streams[agent] = stream

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not (stream := self._streams.get(agent)):
            return []
        asked = _accepted(
            self._bridge.MemoryQuery,
            query_id=uuid4().hex,
            namespace_id=stream.namespace,
            requester_id=stream.namespace,
            question=query.text,
            asked_at=query.time,
            top_k=min(query.k, self.setup.settings["capacity"]),
        )
        found = sorted(self._runtime.retrieve(asked), key=lambda candidate: candidate.rank)
        with self._payloads(stream) as payloads:
            return [
                Hit(text=payloads.get(stream.namespace, c.memory_id).content, event_ids=[c.memory_id], score=c.score)
                for c in found
            ]

    def settle(self, agent: str) -> bool:
        if (stream := self._streams.get(agent)) and not stream.saved:
            with self._payloads(stream) as payloads:
                snapshot = self._runtime.snapshot(stream.namespace, payload_store_revision=payloads.revision)
            (stream.folder / _SNAPSHOT).write_bytes(snapshot)
            stream.saved = True
        return True

    def snapshot_size(self, agent: str | None) -> SizeReply:
        streams = [stream for name, stream in self._streams.items() if agent in (None, name)]
        metrics = [self._runtime.state_metrics(stream.namespace) for stream in streams]
        neural = sum(one.asm_neural_state_bytes for one in metrics)
        bindings = sum(one.retrieval_binding_bytes for one in metrics)
        rest = sum(one.runtime_active_state_bytes for one in metrics) - neural - bindings
        cleared = [] if agent else map(self._runtime.state_metrics, self._cleared)
        left = sum(one.runtime_active_state_bytes for one in cleared)
        place: Place = "vram" if self.setup.settings["device"] == "cuda" else "ram"

        def on_disk(*names: str) -> int:
            return sum(file_bytes(stream.folder / name) for stream in streams for name in names)

        components = [
            Component(name="neural state", kind="state", where=place, bytes=neural),
            Component(name="bindings", kind="index", where=place, bytes=bindings),
            Component(name="other active state", kind="other", where=place, bytes=rest if rest >= 0 else None),
            Component(name="cleared agents", kind="other", where=place, bytes=left),
            Component(name="snapshot", kind="snapshot", where="disk", bytes=on_disk(_SNAPSHOT)),
            Component(name="payload store", kind="payload", where="disk", bytes=on_disk(_PAYLOADS)),
            Component(name="its log", kind="log", where="disk", bytes=on_disk(f"{_PAYLOADS}-wal", f"{_PAYLOADS}-shm")),
        ]
        return SizeReply(components=components, agent=agent)

    def clear(self, agent: str) -> None:
        # No call is known that drops a namespace, so it is never used again.
        if stream := self._streams.pop(agent, None):
            self._cleared.append(stream.namespace)
            shutil.rmtree(stream.folder)

    def _payloads(self, stream: _Stream) -> Any:
        """Opened for each call, so that any number of agents hold no file open."""
        return self._bridge.stores.SQLitePayloadStore(stream.folder / _PAYLOADS)

    def _memory(self, stream: _Stream, event: Event) -> Any:
        return _accepted(
            self._bridge.MemoryWrite,
            memory_id=event.id,
            namespace_id=stream.namespace,
            occurred_at=event.time,
            content=event.text,
            content_type="text/plain",
            source_id=event.source,
            authorization_labels=("public",),
            metadata=event.metadata,
        )


def _load_runtime(settings: Mapping[str, Any], checkpoint_sha256: str, head_sha256: str) -> Any:
    from asm_memory_bridge import ASMCMRuntime
    from asm_memory_bridge.retrieval.torch_head import TorchIDRetrievalHead
    from asm_memory_bridge.runtime.torch_backend import TorchASMCMBackend

    checkpoint, source = Path(settings["checkpoint"]), package_root(settings["source"], MODEL)
    backend = TorchASMCMBackend(checkpoint, asm_source_root=source, device=settings["device"])
    head = TorchIDRetrievalHead(
        backend,
        Path(settings["head"]),
        allowed_artifact_sha256={head_sha256},
        checkpoint_sha256=checkpoint_sha256,
        capacity=settings["capacity"],
        max_bytes=settings["max_bytes"],
    )
    return ASMCMRuntime(checkpoint, allowed_checkpoint_sha256={checkpoint_sha256}, backend=backend, retrieval_head=head)


def _accepted(record: Any, **fields: object) -> Any:
    try:
        return record(**fields)
    except ValueError as error:
        raise RefusalError(f"the bridge refuses this as a {record.__name__}: {error}") from None


def _sha256(path: str) -> str:
    with Path(path).open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
