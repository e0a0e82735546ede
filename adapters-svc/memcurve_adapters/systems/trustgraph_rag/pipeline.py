"""How far TrustGraph has come with the documents, and what it lost on the way, by its own metrics.

Its processors only log a failed extraction or look-up, and go on as if there had been nothing to find.
"""

import re
import time
from collections import Counter

import httpx

_EXTRACTORS = ("kg-extract-definitions", "kg-extract-relationships")
_SEARCHERS = {"triples-query": "triples", "graph-embeddings-query": "graph_embeddings"}
_TOPIC_OF = {
    "chunker": "text-document-load",
    **dict.fromkeys(_EXTRACTORS, "chunk-load"),
    "graph-embeddings": "entity-contexts-load",
    "graph-embeddings-write": "graph-embeddings-store",
    "triples-write": "triples-store",
}
_SENT, _HANDLED = "tg_producer_messages_total", "tg_consumer_processing_total"
_EXTRACTED, _ENTITIES = "tg_extraction_duration_seconds_count", "tg_extraction_entity_total"
_TIMED_OUT, _ANSWERED = "tg_downstream_timeout_total", "tg_{}_query_duration_seconds_count"
_SAMPLE = re.compile(r"^(\w+)\{(.*)\} (\S+)$", re.MULTILINE)
_LABEL = re.compile(r'(\w+)="([^"]*)"')
# An extractor waits up to ten minutes for the model, and the chunker two for the librarian.
_MODEL_PATIENCE = 5
_SEE_LOG = "The log of the service trustgraph says why."

_Counts = Counter[tuple[str, str]]


class LossError(RuntimeError):
    """TrustGraph dropped work without telling its caller."""


class Pipeline:
    def __init__(self, metrics_url: str, patience_s: float = 130) -> None:
        self._http = httpx.Client(base_url=metrics_url, timeout=patience_s, trust_env=False)
        self._patience_s = patience_s
        self._seen: _Counts = Counter()
        self._moved = time.monotonic()
        self._failed_lookups = 0

    def drained(self) -> bool:
        """Whether all that was sent is handled. After a loss it raises for good: the metrics name no collection."""
        counts = self._read(_SENT, _HANDLED, _EXTRACTED)
        # The metrics are not read at one instant, so a message could be missed between two of them.
        if counts != self._seen:
            self._seen, self._moved = counts, time.monotonic()
            return False
        for name in _TOPIC_OF:
            if errors := counts["error", name]:
                raise LossError(f"TrustGraph's {name} failed on {errors} of its messages. {_SEE_LOG}")
        for name in _EXTRACTORS:
            if (lost := counts["ok", name] - counts[_EXTRACTED, name]) > 0:
                raise LossError(
                    f"TrustGraph's {name} silently dropped {lost} of {counts['ok', name]} chunks. {_SEE_LOG}"
                )
        behind = [name for name, topic in _TOPIC_OF.items() if counts["ok", name] < counts[_SENT, topic]]
        patience_s = self._patience_s * (_MODEL_PATIENCE if set(behind) & set(_EXTRACTORS) else 1)
        if behind and time.monotonic() - self._moved > patience_s:
            raise LossError(f"TrustGraph's {behind[0]} has stood still for {patience_s:g} s with messages due.")
        return not behind

    def await_drained(self) -> None:
        while not self.drained():
            time.sleep(0.05)

    def entities(self) -> int:
        """How many entity contexts were extracted so far. Each becomes one vector."""
        return self._read(_ENTITIES).total()

    def check_lookups(self) -> None:
        """After a question. Raises if GraphRAG answered it from part of what it asked its stores for."""
        answered = {name: _ANSWERED.format(kind) for name, kind in _SEARCHERS.items()}
        counts = self._read(_HANDLED, _TIMED_OUT, *answered.values())
        unanswered = (counts["ok", name] + counts["error", name] - counts[one, name] for name, one in answered.items())
        failed, before = counts[_TIMED_OUT, "graph-rag"] + sum(unanswered), self._failed_lookups
        self._failed_lookups = max(failed, before)
        if failed > before:
            raise LossError(f"TrustGraph's GraphRAG passed over look-ups that failed or timed out. {_SEE_LOG}")

    def _read(self, *metrics: str) -> _Counts:
        """By metric and processor. But what was sent goes by its topic, and what was handled by its status."""
        counts: _Counts = Counter()
        text = self._http.get("/metrics", params={"name[]": metrics}).raise_for_status().text
        for metric, written, value in _SAMPLE.findall(text):
            labels = dict(_LABEL.findall(written))
            name = labels["producer"].split(":")[2] if metric == _SENT else labels["processor"]
            counts[labels.get("status", metric), name] += int(float(value))
        return counts
