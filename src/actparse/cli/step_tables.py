"""How `parse` prints steps, deviations and cycles."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from actparse import io
from actparse.cli import console

if TYPE_CHECKING:
    from actparse.cli.batch import Parsed
    from actparse.data.clock import Clock
    from actparse.data.cycle import Cycle
    from actparse.data.segments import TimedSegment
    from actparse.study import Study


def show_steps(results: Sequence[Parsed], label_format: str | None, *, several: bool) -> None:
    """Tables for a person. One recording sent to a pipe or a file is a label file instead."""
    if not several and (label_format or not sys.stdout.isatty()):
        text = io.format_labels(results[0].observation.steps, label_format or "native")
        sys.stdout.write(console.printable(text) if sys.stdout.isatty() else text)
        sys.stdout.flush()
        say_findings(results)
        return
    for parsed in results:
        seen, clock = parsed.observation, parsed.clock
        start = "start (s)" if clock.rate else "start (frame)"
        rows = [
            [
                step.label if step.observed else f"{step.label} (not seen)",
                *_times(clock, step),
                f"{step.confidence:.0%}",
            ]
            for step in seen.steps
        ]
        console.show_table([seen.name, start, "end", "length", "confidence"], rows)
        for line in _findings(parsed):
            console.show(line)
        console.show()
        if seen.cycles:
            rows = [
                [str(number), *_times(clock, cycle), cycle.verdict, "; ".join(cycle.reasons)]
                for number, cycle in enumerate(seen.cycles, 1)
            ]
            console.show_table(["cycle", start, "end", "length", "verdict", ""], rows)
            console.show()


def say_findings(results: Sequence[Parsed]) -> None:
    """Tell of odd signals and deviations on standard error. Label files have no place for them."""
    for parsed in results:
        for line in _findings(parsed):
            console.say(f"{parsed.observation.name}: {line}")


def say_totals(study: Study) -> None:
    """The study in a line or two."""
    total = study.summary_rows[0]
    line = f"Cycles: {total.passed} pass, {total.failed} fail, {total.unsure} unsure."
    if total.count:
        line += f" The median of {total.count} complete is {total.median:.1f} {total.unit}."
    console.say(line)
    if study.checks_note:
        console.say(study.checks_note)


def _times(clock: Clock, span: TimedSegment | Cycle) -> list[str]:
    times = span.start_time, span.end_time, span.end_time - span.start_time
    return [_time(clock, time) for time in times]


def _findings(parsed: Parsed) -> list[str]:
    lines = list(parsed.json["notices"])
    for each in parsed.observation.deviations:
        start, end = (_time(parsed.clock, time) for time in (each.start_time, each.end_time))
        span = start if each.start == each.end else f"{start} to {end}"
        where = f"{span} s" if parsed.clock.rate else f"frame {span}"
        lines.append(f"Deviation at {where}: {each.kind}, {each.label} ({each.probability:.0%})")
    return lines


def _time(clock: Clock, seconds: float) -> str:
    return f"{seconds:.2f}" if clock.rate else f"{seconds:.0f}"
