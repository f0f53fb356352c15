"""Progress reports from long jobs, such as fitting and cross-validation."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Receive the progress of the work inside a `with` block.

    Parameters
    ----------
    listener : callable or None
        Called as `listener(stage, done, total)`, with the name of a stage and how many of its
        units are finished. None silences an outer listener.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def as_one(stage: str, parts: int) -> Iterator[None]:
    """Report the stages inside a `with` block as a single one.

    Parameters
    ----------
    stage : str
        The name of the whole.
    parts : int
        About how many stages will follow each other. It finishes when the block does.
    """
    outer, finished, shown = _listener.get(), 0, 0
    total = 100 * parts

    def listen(_: str, done: int, count: int) -> None:
        nonlocal finished, shown
        shown = min(max(shown, 100 * finished + 100 * done // max(count, 1)), total - 1)
        finished += done >= count
        if outer is not None:
            outer(stage, shown, total)

    with listening(listen):
        listen(stage, 0, 1)
        yield
    report(stage, total, total)


def report(stage: str, done: int, total: int) -> None:
    """Tell the current listener, if there is one, how far a job is.

    Parameters
    ----------
    stage : str
        What is being done, such as `"Cross-validating"`.
    done, total : int
        How many units of the stage are finished, and how many it has.
    """
    listener = _listener.get()
    if listener is not None:
        listener(stage, done, total)
