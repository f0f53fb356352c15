"""Data goes to standard output and messages to standard error. Text is only ever text."""

from __future__ import annotations

import json
import logging
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# Control characters other than tab and newline, and the marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+]?[\d.,:]*%?")
_UNLIMITED_WIDTH = 10_000


def printable(text: object) -> str:
    """`text` with anything that a terminal would obey, or could not encode, spelled out."""
    spelled = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))
    encoding = sys.stdout.encoding or "utf-8"
    return spelled.encode(encoding, "backslashreplace").decode(encoding)


def show(text: object = "") -> None:
    """Print a result to standard output."""
    print(printable(text), flush=True)


def show_json(data: Any) -> None:
    """Print one flushed line of JSON to standard output."""
    print(json.dumps(data, allow_nan=False), flush=True)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table to standard output. Columns of numbers are aligned to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[printable(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, header in enumerate(headers):
        numeric = all(_NUMBER.fullmatch(row[column]) for row in cells)
        table.add_column(
            Text(printable(header)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in cells:
        table.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH).print(table)


def say(message: object) -> None:
    """Print a message to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def warn(message: object) -> None:
    """Say that something is odd, though the command goes on."""
    say(f"Warning: {message}")


def error(problem: object) -> None:
    """Say that something failed."""
    if isinstance(problem, OSError) and problem.strerror:
        problem = ": ".join(str(part) for part in (problem.filename, problem.strerror) if part)
    say(f"Error: {problem}")


@contextmanager
def library_messages() -> Iterator[None]:
    """Show the library's warnings and log messages as plain lines."""
    logger, handler = logging.getLogger("actparse"), _Saying()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warn(message)
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _Saying(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        (warn if record.levelno >= logging.WARNING else say)(record.getMessage())
