"""How far TrustGraph's three writers have come, by their own metrics. An import is never acknowledged."""

import re
import time

import httpx

_WRITERS = ("triples-write", "graph-embeddings-write", "doc-embeddings-write")
_HANDLED = tuple(
    f"tg_{kind}_store_write_batch_size_sum" for kind in ("triples", "graph_embeddings", "document_embeddings")
)
_SAMPLE = re.compile(r'^\w+\{processor="([^"]+)"\} (\S+)$', re.MULTILINE)
_POLL_S = 0.02


class Queues:
    """Counts items, which are triples and vectors. A writer also counts those that it drops."""

    # Longer than the minute after which Pulsar delivers a failed message again.
    def __init__(self, metrics_url: str, patience_s: float = 90) -> None:
        self._http = httpx.Client(base_url=metrics_url, timeout=patience_s, trust_env=False)
        self._patience_s = patience_s
        self._due: int | None = None
        self._seen, self._moved = 0, time.monotonic()

    def await_quiet(self, quiet_s: float) -> None:
        """For a backlog of unknown length, such as a killed stack leaves on the bus."""
        before = None
        while before != (before := self._handled()):
            time.sleep(quiet_s)

    def expect(self, items: int) -> None:
        """To be called before they are sent."""
        self._due = (self._handled() if self._due is None else self._due) + items
        self._moved = time.monotonic()

    def drained(self) -> bool:
        """Also once the writers have stood still for too long: the stores' counts then show what is missing."""
        if self._due is not None and (self._handled() >= self._due or self._stalled(self._moved)):
            self._due = None
        return self._due is None

    def await_drained(self) -> None:
        while not self.drained():
            time.sleep(_POLL_S)

    def await_configuration(self, version: int) -> None:
        """A writer takes a version once it has created or deleted the collections that it changes."""
        start = time.monotonic()
        while late := [name for name, held in self._read("tg_config_version").items() if held < version]:
            if self._stalled(start):
                raise RuntimeError(f"TrustGraph's {late[0]} did not take up a change of collections. See its log.")
            time.sleep(_POLL_S)

    def _stalled(self, since: float) -> bool:
        return time.monotonic() - since > self._patience_s

    def _handled(self) -> int:
        if (handled := sum(self._read(*_HANDLED).values())) != self._seen:
            self._seen, self._moved = handled, time.monotonic()
        return handled

    def _read(self, *metrics: str) -> dict[str, int]:
        text = self._http.get("/metrics", params={"name[]": metrics}).raise_for_status().text
        return {writer: int(float(value)) for writer, value in _SAMPLE.findall(text) if writer in _WRITERS}
