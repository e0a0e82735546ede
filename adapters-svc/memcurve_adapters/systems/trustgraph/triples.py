"""An agent and its events in TrustGraph's terms: a collection in its configuration, and triples."""

import json
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from trustgraph.api import ConfigKey, ConfigValue
from trustgraph.api.types import Literal, Triple, Uri

from memcurve_adapters.systems.trustgraph.queues import Queues
from memcurve_contract.wire import Event

WORKSPACE = "default"
FLOW = "default"
GRAPHS = FACTS, PROVENANCE = "", "urn:graph:source"
# A triple is four rows in one batch, and Cassandra refuses a batch over 50 KiB. A character takes up to four bytes.
PART_LENGTH = 2000

# Only an http(s) IRI comes back from a search as an IRI.
_OURS = "https://memcurve.invalid/"
_PROV = "http://www.w3.org/ns/prov#"


def collection_of(agent: str) -> str:
    """Of one length and without `_`: TrustGraph deletes vectors by prefix, so `a` would take `a_b` with it."""
    return sha256(agent.encode()).hexdigest()[:16]


def stamp_prefix(stamp: int) -> str:
    """Starts the IRIs of one store's events, so that Cassandra can count them as a range."""
    return f"{_OURS}e/{stamp:013x}/"


def text_part(number: int) -> Uri:
    return Uri(f"{_OURS}text/{number}")


def event_triples(iri: str, event: Event) -> Iterator[Triple]:
    subject = Uri(iri)
    for number, part in _parts(event.text):
        yield Triple(subject, text_part(number), part)
    if event.metadata:
        for number, part in _parts(json.dumps(event.metadata, ensure_ascii=False, separators=(",", ":"))):
            yield Triple(subject, Uri(f"{_OURS}metadata/{number}"), part)
    yield Triple(subject, Uri(f"{_PROV}generatedAtTime"), Literal(event.time.isoformat()), PROVENANCE)
    yield Triple(subject, Uri(f"{_PROV}wasGeneratedBy"), Uri(f"{_OURS}session/{event.session}"), PROVENANCE)
    yield Triple(subject, Uri(f"{_PROV}wasAttributedTo"), Uri(f"{_OURS}source/{event.source}"), PROVENANCE)


def _parts(text: str) -> Iterator[tuple[int, Literal]]:
    """The last is always short, even if that makes it empty, which tells a reader where to stop."""
    return enumerate(Literal(text[start : start + PART_LENGTH]) for start in range(0, len(text) + 1, PART_LENGTH))


class Registry:
    """The collections. Each change is awaited until every writer has heard of it."""

    def __init__(self, config: Any, queues: Queues) -> None:
        self._config, self._queues = config, queues
        self._collections = set(config.list("collection"))

    def __contains__(self, collection: str) -> bool:
        return collection in self._collections

    def add(self, collection: str) -> None:
        """A writer that has not yet heard of a collection drops its vectors, and the librarian would not wait."""
        if collection not in self._collections:
            self._config.put([ConfigValue("collection", collection, json.dumps({"collection": collection}))])
            self._await_writers()
            self._collections.add(collection)

    def remove(self, collection: str) -> None:
        self._config.delete([ConfigKey("collection", collection)])
        self._collections.remove(collection)
        self._await_writers()

    def _await_writers(self) -> None:
        self._queues.await_configuration(self._config.request({"operation": "get", "keys": []})["version"])
