"""A STAND-IN for the ASM Memory Bridge, whose source is not public. It has no model, and ranks by shared words.

It has the names and arguments that the bridge's public callers use. Its sizes and its refusal are planted for tests.
"""

import json
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from types import SimpleNamespace

NEURAL_BYTES, BINDING_BYTES, OTHER_BYTES = 7000, 300, 11


@dataclass(frozen=True, kw_only=True)
class MemoryWrite:
    memory_id: str
    namespace_id: str
    occurred_at: datetime
    content: str
    content_type: str
    source_id: str
    authorization_labels: tuple
    metadata: dict

    def __post_init__(self):
        if self.content == "refuse me":
            raise ValueError("this content is planted to be refused")


@dataclass(frozen=True, kw_only=True)
class MemoryQuery:
    query_id: str
    namespace_id: str
    requester_id: str
    question: str
    asked_at: datetime
    top_k: int


class ASMCMRuntime:
    def __init__(self, checkpoint, *, allowed_checkpoint_sha256, backend, retrieval_head):
        digest = sha256(checkpoint.read_bytes()).hexdigest()
        assert digest in allowed_checkpoint_sha256 and digest == retrieval_head.checkpoint_sha256
        assert retrieval_head.backend is backend
        self._capacity = retrieval_head.capacity
        self._bindings = {}

    def write(self, memory):
        bindings = self._bindings.setdefault(memory.namespace_id, {})
        bindings.setdefault(memory.memory_id, set(memory.content.split()))
        if len(bindings) > self._capacity:
            del bindings[next(iter(bindings))]

    def retrieve(self, query):
        asked = set(query.question.split())
        scores = {name: len(asked & words) for name, words in self._bindings[query.namespace_id].items()}
        best = sorted(scores, key=scores.get, reverse=True)[: query.top_k]
        return tuple(SimpleNamespace(memory_id=name, score=scores[name], rank=n) for n, name in enumerate(best, 1))

    def snapshot(self, namespace, *, payload_store_revision):
        return json.dumps([payload_store_revision, list(self._bindings[namespace])]).encode()

    def state_metrics(self, namespace):
        bindings = BINDING_BYTES * len(self._bindings[namespace])
        return SimpleNamespace(
            asm_neural_state_bytes=NEURAL_BYTES,
            retrieval_binding_bytes=bindings,
            runtime_active_state_bytes=NEURAL_BYTES + bindings + OTHER_BYTES,
        )
