"""The collections in TrustGraph's configuration. Each change is awaited until every writer has heard of it."""

import json
from typing import Any

from trustgraph.api import ConfigKey, ConfigValue

from memcurve_adapters.systems.trustgraph.queues import Queues


class Registry:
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
