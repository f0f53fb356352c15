"""Progress on standard error: bars in a terminal, and an occasional line anywhere else."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from actparse import progress
from actparse.cli import console

if TYPE_CHECKING:
    from rich.progress import TaskID

_FIRST_LINE_SECONDS = 2.0
_LINE_SECONDS = 10.0


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show what the library reports to `actparse.progress` inside the block."""
    with (_bars if sys.stderr.isatty() else _lines)() as listener, progress.listening(listener):
        yield


@contextmanager
def _bars() -> Iterator[progress.Listener]:
    from rich import progress as rich
    from rich.console import Console

    bars = rich.Progress(
        rich.SpinnerColumn(),
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
    )
    tasks: dict[str, TaskID] = {}

    def listen(stage: str, done: int, total: int) -> None:
        if done >= total:
            if stage in tasks:
                bars.remove_task(tasks.pop(stage))
        elif stage in tasks:
            bars.update(tasks[stage], completed=done, total=total)
        else:
            tasks[stage] = bars.add_task(console.printable(stage), completed=done, total=total)

    with bars:
        yield listen


@contextmanager
def _lines() -> Iterator[progress.Listener]:
    due = time.monotonic() + _FIRST_LINE_SECONDS

    def listen(stage: str, done: int, total: int) -> None:
        nonlocal due
        if done < total and time.monotonic() >= due:
            due = time.monotonic() + _LINE_SECONDS
            console.say(f"{stage}: {done / total:.0%}")

    yield listen
