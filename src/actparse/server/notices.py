"""Telling which stream a logged warning is about."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[tuple[str, list[str]] | None] = ContextVar("listener", default=None)


@contextmanager
def notices_of(stream: str) -> Iterator[list[str]]:
    """Collect this task's warnings. They are still logged, with the stream's name."""
    heard: list[str] = []
    token = _listener.set((stream, heard))
    try:
        yield heard
    finally:
        _listener.reset(token)


def _overhear(record: logging.LogRecord) -> bool:
    if record.levelno >= logging.WARNING and (listener := _listener.get()):
        listener[1].append(message := record.getMessage())
        record.msg, record.args = "Stream %r: %s", (listener[0], message)
    return True


logging.getLogger("actparse").addFilter(_overhear)
