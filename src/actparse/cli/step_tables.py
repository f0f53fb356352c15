"""How `parse` prints steps and deviations."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from actparse import io
from actparse.cli import console

if TYPE_CHECKING:
    from actparse.cli.batch import Parsed
    from actparse.data.clock import Clock


def show_steps(results: Sequence[Parsed], label_format: str | None, *, several: bool) -> None:
    """Tables for a person. One recording sent to a pipe or a file is a label file instead."""
    if not several and (label_format or not sys.stdout.isatty()):
        text = io.format_labels(results[0].segments, label_format or "native")
        sys.stdout.write(console.printable(text) if sys.stdout.isatty() else text)
        sys.stdout.flush()
        say_deviations(results)
        return
    for parsed in results:
        rows = [
            [
                step.label,
                _time(parsed.clock, step.start_time),
                _time(parsed.clock, step.end_time),
                _time(parsed.clock, step.end_time - step.start_time),
                f"{step.confidence:.0%}",
            ]
            for step in parsed.segments
        ]
        start = "start (s)" if parsed.clock.rate else "start (frame)"
        console.show_table([parsed.name, start, "end", "length", "confidence"], rows)
        for line in _deviations(parsed):
            console.show(line)
        console.show()


def say_deviations(results: Sequence[Parsed]) -> None:
    """Tell of deviations on standard error, since label files have no place for them."""
    for parsed in results:
        for line in _deviations(parsed):
            console.say(f"{parsed.name}: {line}")


def _deviations(parsed: Parsed) -> list[str]:
    lines = []
    for each in parsed.deviations:
        start, end = (_time(parsed.clock, time) for time in (each.start_time, each.end_time))
        span = start if each.start == each.end else f"{start} to {end}"
        where = f"{span} s" if parsed.clock.rate else f"frame {span}"
        lines.append(f"Deviation at {where}: {each.kind}, {each.label} ({each.probability:.0%})")
    return lines


def _time(clock: Clock, seconds: float) -> str:
    return f"{seconds:.2f}" if clock.rate else f"{seconds:.0f}"
