"""Errors that a product only logs, after which it goes on as if it had stored or found nothing."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


class SwallowedError(RuntimeError):
    """The product logged a failure, and returned as usual."""


class _Listener(logging.Handler):
    def __init__(self, level: int) -> None:
        super().__init__(level)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(f"{record.name} logged: {record.getMessage()[:500]}")


@contextmanager
def raising_logged(*loggers: str, level: int = logging.ERROR) -> Iterator[None]:
    """Raises at the end if one of these loggers, or one below them, logged at `level` or above."""
    listener = _Listener(level)
    for name in loggers:
        logging.getLogger(name).addHandler(listener)
    try:
        yield
    finally:
        for name in loggers:
            logging.getLogger(name).removeHandler(listener)
    if listener.messages:
        raise SwallowedError(listener.messages[0])
