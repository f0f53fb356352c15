"""A signal on an even clock, with its labels if it has any."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.clock import Clock
from actparse.data.known import Known
from actparse.data.segments import (
    Segment,
    fill_gaps,
    resampled_labels,
    to_frame_labels,
    to_segments,
)
from actparse.errors import DataError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """A signal of T frames at an even rate, with its labels if it has any.

    Parameters
    ----------
    values : (T, channels) or (T,) array_like
        NaN where nothing was measured.
    channels : sequence of str, optional
        A name for each column. By default they are numbered.
    rate : float, optional
        Frames per second. With none, all times are in frames.
    labels : sequence, optional
        Segments `(label, start, end)` in frames, or one label per frame. They are kept as
        segments that cover the recording, with gaps as background.
    name : str
        What messages and tables call it.
    origin : float
        When frame 0 begins, in seconds.
    categorical : bool
        Whether the channels are the one-hot form of another model's hard labels.
    known : Known, optional
        Facts that fall short of timed labels: some spans, marks, or a list of steps.

    Raises
    ------
    DataError
        If a value is infinite, a shape or the rate is wrong, or labels or known facts contradict
        each other or lie outside the recording.

    Examples
    --------
    >>> Recording([0.1, 0.2, 0.9], ["x"], rate=30, labels=[("lift", 2, 3)]).frame_labels()
    ['background', 'background', 'lift']
    """

    values: Floats
    channels: Sequence[str] = ()
    rate: float | None = None
    labels: Sequence[Segment] | None = None
    name: str = "recording"
    origin: float = 0.0
    categorical: bool = False
    known: Known | None = None

    def __post_init__(self) -> None:
        try:
            values = _checked_values(self.values)
            channels = _checked_channels(self.channels, values.shape[1])
            _check_finite(values, channels)
            labels = None if self.labels is None else _checked_labels(self.labels, len(values))
            _check_clock(self.rate, self.origin)
            _check_known(self.known, len(values))
        except DataError as error:
            raise DataError(f"{self.name}: {error}") from None
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "channels", channels)
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "rate", None if self.rate is None else float(self.rate))
        object.__setattr__(self, "origin", float(self.origin))

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        rate = f"{self.rate:g} Hz" if self.rate else "no rate"
        labels = "no labels" if self.labels is None else f"{len(self.labels)} segments"
        labels += ", known facts" * bool(self.known)
        size = f"{len(self)} frames, {len(self.channels)} channels"
        return f"Recording({self.name!r}, {size}, {rate}, {labels})"

    @property
    def clock(self) -> Clock:
        """Converts this recording's frames to seconds and back."""
        return Clock(self.rate, self.origin)

    def part(self, begin: int, end: int) -> Recording:
        """Some frames as a recording of their own, with their labels and what is known of them.

        Parameters
        ----------
        begin, end : int
            The frames `[begin, end)`, as in a slice.

        Returns
        -------
        Recording
            Its seconds are those of this one. See `Known.part` for the facts that it keeps.
        """
        begin, end, _ = slice(begin, end).indices(len(self))
        if end - begin == len(self):
            return self
        return replace(
            self,
            values=self.values[begin:end],
            labels=None if self.labels is None else Known(self.labels).part(begin, end).spans,
            origin=self.clock.seconds(begin),
            known=self.known and self.known.part(begin, end),
        )

    def resampled(self, sources: Ints, rate: float | None) -> Recording:
        """The recording at another rate. Its labels and known facts follow.

        Parameters
        ----------
        sources : (new T,) int array
            For each new frame, the old one that it takes. They begin at 0 and never fall.
        rate : float or None
            The new frames per second.

        Returns
        -------
        Recording
        """
        labels = None if self.labels is None else resampled_labels(self.labels, sources)
        known = self.known and self.known.on_cells(np.append(sources, len(self)))
        return replace(self, values=self.values[sources], rate=rate, labels=labels, known=known)

    def frame_labels(self) -> list[str]:
        """One label per frame.

        Returns
        -------
        list of str
            T labels, all background if the recording has none.
        """
        return to_frame_labels(self.labels or (), len(self))

    def to_dataframe(self) -> pd.DataFrame:
        """The recording as a table.

        Returns
        -------
        pandas.DataFrame
            One row per frame: `time` in seconds if there is a rate, the channels, and `label` if
            there are labels.
        """
        import pandas as pd

        frame = pd.DataFrame(self.values, columns=list(self.channels))
        if self.rate:
            times = self.origin + np.arange(len(self)) / self.rate
            frame.insert(0, "time", times, allow_duplicates=True)
        if self.labels is not None:
            frame.insert(frame.shape[1], "label", self.frame_labels(), allow_duplicates=True)
        return frame


def numbered_channels(count: int) -> tuple[str, ...]:
    """The names that channels get when they have none."""
    return tuple(str(index) for index in range(count))


def _checked_values(given: Any) -> Floats:
    try:
        if np.iscomplexobj(given):
            raise ValueError("they are complex")
        if isinstance(given, np.ma.MaskedArray):
            given = np.ma.filled(given.astype(float), np.nan)
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"the values must be a table of real numbers ({error}).") from None
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2:
        raise DataError(f"the values have shape {values.shape}; expected (frames, channels).")
    if 0 in values.shape:
        raise DataError(f"there are no {'channels' if len(values) else 'frames'}.")
    return np.ascontiguousarray(values)


def _checked_channels(given: Sequence[str], count: int) -> tuple[str, ...]:
    channels = (given,) if isinstance(given, str) else tuple(str(name) for name in given)
    if not channels:
        return numbered_channels(count)
    if len(channels) != count:
        raise DataError(
            f"there are {len(channels)} channel names for {count} columns of values. "
            "Time must be axis 0."
        )
    name, uses = Counter(channels).most_common(1)[0]
    if uses > 1:
        raise DataError(f"{uses} channels are named {name!r}. Give each its own name.")
    return channels


def _check_finite(values: Floats, channels: Sequence[str]) -> None:
    infinite = np.isinf(values)
    if infinite.any():
        frame, channel = divmod(int(infinite.argmax()), len(channels))
        raise DataError(
            f"channel {channels[channel]!r} is infinite at frame {frame}. "
            "Use NaN or an empty cell for what was not measured, and a low number for a log of 0."
        )


def _check_clock(rate: Any, origin: Any) -> None:
    if rate is not None and not (isinstance(rate, Real) and 0 < float(rate) < math.inf):
        raise DataError(f"the rate is {rate!r}; expected frames per second above 0, or None.")
    if not (isinstance(origin, Real) and math.isfinite(origin)):
        raise DataError(f"the origin is {origin!r}; expected the first frame's time in seconds.")


def _check_known(known: Any, length: int) -> None:
    if not isinstance(known, Known | None):
        raise DataError(f"known must be an actparse.Known, not {type(known).__name__}.")
    if known and (contradiction := known.contradiction(length)):
        raise DataError(contradiction)


def _checked_labels(given: Any, length: int) -> tuple[Segment, ...]:
    if isinstance(given, str) or not np.iterable(given):
        raise DataError(f"the labels are {given!r}; expected segments, or one label per frame.")
    items = list(given)
    if items and all(isinstance(item, (str, int, np.integer)) for item in items):
        if len(items) != length:
            raise DataError(f"there are {length} frames but {len(items)} frame labels.")
        items = to_segments(items)
    segments = sorted((_checked_segment(item) for item in items), key=lambda item: item.start)
    for index, (label, start, end) in enumerate(segments):
        where = f"label {label!r} on frames {start} to {end}"
        if start >= end:
            raise DataError(f"{where} must end after it starts.")
        if start < 0 or end > length:
            raise DataError(f"{where} lies outside the recording's {length} frames.")
        if index and start < (before := segments[index - 1]).end:
            raise DataError(
                f"{where} overlaps {before.label!r} on {before.start} to {before.end}. "
                "A frame has one label."
            )
    return tuple(fill_gaps(segments, length))


def _checked_segment(item: Any) -> Segment:
    try:
        label, start, end = item
        if isinstance(label, str) and label and start == int(start) and end == int(end):
            return Segment(str(label), int(start), int(end))
    except (TypeError, ValueError, OverflowError):
        pass
    raise DataError(f"{item!r} is not a segment. Give (label, start, end) in whole frames.")
