"""For the one part of a product that is not safe on several threads, where the rest is."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any


def lock_methods(shared: object, *names: str) -> None:
    """Has these methods of this object, or class, run one at a time."""
    lock = threading.RLock()

    def locked(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*args: Any, **named: Any) -> Any:
            with lock:
                return method(*args, **named)

        return call

    for name in names:
        setattr(shared, name, locked(getattr(shared, name)))
