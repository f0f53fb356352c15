"""Labelled intervals as a file gives them, before they are put on a signal's frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

from actparse.data.clock import Clock
from actparse.errors import DataError
from actparse.io import times

Unit = Literal["seconds", "frames", "stamps"]

_PROBLEMS_SHOWN = 5


class Interval(NamedTuple):
    """One labelled stretch of time in a label file.

    Attributes
    ----------
    label : str
        The action.
    start, end : float
        In the `unit` of its labelling. `end` is the first moment after it.
    place : str
        Where the file says so, such as ``"line 3"``.
    confidence : float or None
        How sure the file is, if it is a result.
    """

    label: str
    start: float
    end: float
    place: str = ""
    confidence: float | None = None


@dataclass(frozen=True)
class IntervalSet:
    """The part of a `Labelling` that says when things happened. The fields are explained there."""

    source: str
    kind: str
    intervals: Sequence[Interval]
    unit: Unit = "seconds"
    clock: Clock | None = None
    length: int | None = None
    _: KW_ONLY
    first_frame: int | None = None
    needs_rate: bool = False
    problems: Sequence[str] = ()

    def __post_init__(self) -> None:
        ordered = tuple(sorted(self.intervals, key=lambda interval: interval.start))
        object.__setattr__(self, "intervals", ordered)

    @property
    def skipped_frames(self) -> int:
        """How many frames come before the first that is labelled. To count from 1 skips none."""
        return self.first_frame if self.first_frame and self.first_frame > 1 else 0

    def ticks(self, time_unit: str | None = None) -> float:
        """Units per second, unless those are frames. Large stamps count from 1970.

        Parameters
        ----------
        time_unit : str, optional
            The unit of the stamps, such as "ms". By default their size decides.

        Returns
        -------
        float
            What to divide the intervals' times by.
        """
        if self.unit != "stamps" or not self.intervals:
            return 1.0
        return times.stated_ticks(time_unit) or times.epoch_ticks(self.intervals[0].end)

    def locate(self, interval: Interval) -> str:
        """The file, the place and the interval, to begin a message with.

        Parameters
        ----------
        interval : Interval
            One of `intervals`.

        Returns
        -------
        str
            One line of text.
        """
        place = f", {interval.place}" if interval.place else ""
        return f"{self.source}{place}: {shown(interval._replace(place=''))}"


def shown(interval: Interval) -> str:
    """An interval as messages give it."""
    place = f", {interval.place}" if interval.place else ""
    return f"{interval.label[:80]!r} ({interval.start:.13g} to {interval.end:.13g}{place})"


def refuse(problems: Sequence[str]) -> None:
    """Raise an error with the first few of `problems`, if there are any."""
    if problems:
        more = len(problems) - _PROBLEMS_SHOWN
        rest = [f"There are {more:,} more; `actparse check` lists them."] * (more > 0)
        raise DataError("\n".join([*problems[:_PROBLEMS_SHOWN], *rest]))
