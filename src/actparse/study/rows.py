"""The rows that a study has for each recording. Their fields are the tables' columns."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.study.observation import Observation

# Times from 1973 to the year 5000 are taken for seconds since 1970.
_STAMPS = 1e8, 1e11
_DIGITS = 6


class CycleRow(NamedTuple):
    """One cycle. `idle_within` is its background, and `idle_before` that since the last step."""

    recording: str
    group: str | None
    cycle: int
    start: float
    end: float
    seconds: float | None
    verdict: str
    reason: str | None
    complete: bool
    variant: str | None
    idle_before: float | None
    idle_within: float
    deviations: int
    unchecked: str | None
    start_utc: datetime | None
    start_frame: int
    end_frame: int


class StepRow(NamedTuple):
    """One step. It is `counted` in the summary if it was seen, in a complete cycle."""

    recording: str
    group: str | None
    cycle: int | None
    label: str
    start: float
    end: float
    seconds: float | None
    idle_before: float | None
    confidence: float
    observed: bool
    counted: bool
    start_frame: int
    end_frame: int


class DeviationRow(NamedTuple):
    """One deviation."""

    recording: str
    group: str | None
    cycle: int | None
    kind: str
    label: str
    start: float
    end: float
    seconds: float | None
    probability: float
    start_frame: int
    end_frame: int


def has_stamps(observation: Observation) -> bool:
    """Whether its times count from 1970."""
    return _STAMPS[0] < observation.clock.origin < _STAMPS[1]


def length_of(row: CycleRow | StepRow) -> float:
    """In seconds, or in frames where there is no rate."""
    return row.end_frame - row.start_frame if row.seconds is None else row.seconds


class RecordingRows:
    """The rows of one recording, in order of time."""

    def __init__(self, observation: Observation, group: str | None) -> None:
        self._seen, self._group = observation, group
        self.steps = list(self._steps())
        self.cycles = list(self._cycles())
        self.deviations = list(self._deviations())

    def _steps(self) -> Iterator[StepRow]:
        cycles, steps = self._seen.cycles, self._seen.steps
        starts = [cycle.start for cycle in cycles]
        # Before the first step, and across a loss of signal, the idle time is not known.
        idle_frames: int | None = None
        for step in steps:
            label, start, end = step
            if label == BACKGROUND:
                known = idle_frames is not None and step.observed
                idle_frames = (idle_frames or 0) + end - start if known else None
                continue
            number = bisect_right(starts, start)
            cycle = cycles[number - 1] if number and start < cycles[number - 1].end else None
            yield StepRow(
                self._seen.name,
                self._group,
                number if cycle else None,
                label,
                *self._times(start, end),
                None if idle_frames is None else self._length(idle_frames),
                round(step.confidence, 3),
                step.observed,
                bool(cycle and cycle.complete and step.observed and label != UNKNOWN),
                start,
                end,
            )
            idle_frames = 0

    def _cycles(self) -> Iterator[CycleRow]:
        inside: dict[int | None, list[StepRow]] = {}
        for step in self.steps:
            inside.setdefault(step.cycle, []).append(step)
        for number, cycle in enumerate(self._seen.cycles, 1):
            first, *others = inside[number]
            yield CycleRow(
                self._seen.name,
                self._group,
                number,
                *self._times(cycle.start, cycle.end),
                cycle.verdict,
                "; ".join(cycle.reasons) or None,
                cycle.complete,
                cycle.variant,
                first.idle_before,
                round(sum(step.idle_before or 0.0 for step in others), _DIGITS),
                len(cycle.deviations),
                ", ".join(cycle.unchecked) or None,
                _utc(first.start) if has_stamps(self._seen) else None,
                cycle.start,
                cycle.end,
            )

    def _deviations(self) -> Iterator[DeviationRow]:
        cycles = enumerate(self._seen.cycles, 1)
        numbers = {id(found): number for number, cycle in cycles for found in cycle.deviations}
        for found in self._seen.deviations:
            yield DeviationRow(
                self._seen.name,
                self._group,
                numbers.get(id(found)),
                found.kind,
                found.label,
                *self._times(found.start, found.end),
                round(found.probability, 3),
                found.start,
                found.end,
            )

    def _times(self, start: int, end: int) -> tuple[float, float, float | None]:
        clock = self._seen.clock
        first, last = (round(clock.seconds(frame), _DIGITS) for frame in (start, end))
        return first, last, self._length(end - start) if clock.rate else None

    def _length(self, frames: int) -> float:
        return round(frames * self._seen.clock.period, _DIGITS)


def _utc(seconds: float) -> datetime:
    """Without its zone, which a workbook cannot hold."""
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)
