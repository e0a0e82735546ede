"""Errors that a product only logs, after which it goes on as if it had stored or found nothing."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LISTENING: ContextVar["_Listener"] = ContextVar("listening")
_CHANGING_HANDLERS = threading.Lock()


class SwallowedError(RuntimeError):
    """The product logged a failure, and returned as usual."""


class _Listener(logging.Handler):
    def __init__(self, level: int) -> None:
        super().__init__(level)
        self.messages: list[str] = []
        self.ended = False

    def emit(self, record: logging.LogRecord) -> None:
        # What a product's own thread logs may be any call's, so all that are under way fail rather than none.
        speaker = _LISTENING.get(self)
        if speaker is self or speaker.ended:
            self.messages.append(f"{record.name} logged: {record.getMessage()[:500]}")


@contextmanager
def raising_logged(*loggers: str, level: int = logging.ERROR) -> Iterator[None]:
    """Raises at the end if one of these loggers, or one below them, logged at `level` or above."""
    listener = _Listener(level)
    before = _LISTENING.set(listener)
    # New lists, since another thread may be walking the old ones, and would skip a handler.
    with _CHANGING_HANDLERS:
        for logger in map(logging.getLogger, loggers):
            logger.handlers = [*logger.handlers, listener]
    try:
        yield
    finally:
        listener.ended = True
        _LISTENING.reset(before)
        with _CHANGING_HANDLERS:
            for logger in map(logging.getLogger, loggers):
                logger.handlers = [handler for handler in logger.handlers if handler is not listener]
    if listener.messages:
        raise SwallowedError(listener.messages[0])
