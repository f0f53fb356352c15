"""Labels as a file gives them, before they are put on a signal's frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from actparse.data.clock import Clock
from actparse.data.segments import Segment
from actparse.io import times
from actparse.io.options import ReadOptions


class Interval(NamedTuple):
    """`label` from `start` to `end`, in its labelling's unit. `place` is where the file says so."""

    label: str
    start: float
    end: float
    place: str = ""
    confidence: float | None = None


@dataclass(frozen=True)
class Labelling:
    """One set of labels for one recording. Its intervals are ordered by start, and may overlap.

    The unit `stamps` is that of the signal's time column. `clock` links frames and seconds, if
    the file does. `length` counts the labels of a file with one per frame. `keys` holds the
    tier, subject and observation, `problems` the rows that could not be read, and `remarks`
    what was left out.
    """

    source: str
    kind: str
    intervals: Sequence[Interval]
    unit: Literal["seconds", "frames", "stamps"] = "seconds"
    clock: Clock | None = None
    length: int | None = None
    keys: Mapping[str, str] = field(default_factory=dict)
    problems: Sequence[str] = ()
    remarks: Sequence[str] = ()

    def __post_init__(self) -> None:
        ordered = tuple(sorted(self.intervals, key=lambda interval: interval.start))
        object.__setattr__(self, "intervals", ordered)

    def ticks(self, time_unit: str | None = None) -> float:
        """Units per second, unless those are frames. Large stamps count from 1970."""
        if self.unit != "stamps" or not self.intervals:
            return 1.0
        return times.stated_ticks(time_unit) or times.epoch_ticks(self.intervals[0].end)

    def segments(self, **options: Any) -> list[Segment]:
        """The labels in frames, with no signal. With no rate anywhere, a frame is 0.01 s."""
        from actparse.io.labels.placing import own_grid, place

        chosen = ReadOptions.of(options)
        return place(self, own_grid([self], chosen), chosen).checked()
