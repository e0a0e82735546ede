"""Passing an interruption on to cells on other threads, which get no signal."""

import threading
from weakref import WeakSet

from memcurve_contract.client import Client


class Stop:
    """Once it is set, each cell meets KeyboardInterrupt in its call in hand, or at its next step."""

    def __init__(self) -> None:
        self.is_set = False
        self._clients, self._lock = WeakSet[Client](), threading.Lock()

    def set(self) -> None:
        with self._lock:
            self.is_set = True
            for client in self._clients:
                client.abort(KeyboardInterrupt())

    def check(self) -> None:
        if self.is_set:
            raise KeyboardInterrupt

    def covering(self, client: Client) -> Client:
        with self._lock:
            self._clients.add(client)
            if self.is_set:
                client.abort(KeyboardInterrupt())
        return client
