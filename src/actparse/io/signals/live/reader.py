"""Frames from rows and messages as they come, by the schema that also reads whole files."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.errors import DataError
from actparse.io import cells, times
from actparse.io.names import listed
from actparse.io.options import ReadOptions, notice
from actparse.io.signals.live.channels import ChannelPicker
from actparse.io.signals.live.columns import LiveColumns
from actparse.io.signals.live.times import LiveTimes
from actparse.io.signals.poses import PointMemory
from actparse.io.signals.table import Table, cell_text

# Rows may have this many different sets of columns before the oldest is forgotten.
_MOST_LAYOUTS = 64


class Frame(NamedTuple):
    """One row: its (channels,) values, its seconds if it has any, and what was wrong with it.

    `part` holds the channels that it gives, if those are only some. A time that `is_counted` comes
    from the rows so far, and so knows nothing of what was before them.
    """

    values: Floats
    time: float | None
    problem: str | None = None
    part: Ints | None = None
    is_counted: bool = False

    def given(self, channels: Sequence[str]) -> Floats | dict[str, float]:
        """The values as a tracker takes them."""
        if self.part is None:
            return self.values
        return {channels[at]: float(self.values[at]) for at in self.part}


class Fact(NamedTuple):
    """A hard event among the rows: `action` was going on at `time`, or now."""

    action: str
    time: float | None


class RowError(DataError):
    """One row cannot be read. Those after it may be fine."""


class _Moment:
    """The rows so far that share the stamp or frame number `key`, as the last of `frames`."""

    def __init__(self, key: float, frames: list[Frame]) -> None:
        self.key, self._frames = key, frames
        self._given: set[int] = set()
        self._width = len(frames[-1].values) if frames else 0

    @property
    def is_whole(self) -> bool:
        return len(self._given) == self._width

    def add(self, channels: Sequence[int], values: Floats) -> bool:
        """False if another row gave these channels."""
        if not self._given.isdisjoint(channels):
            return False
        self._given.update(channels)
        if self._frames:
            self._frames[-1].values[list(channels)] = values[list(channels)]
        return True

    def take(self) -> list[Frame]:
        frames, self._frames = self._frames, []
        return frames


class FrameReader:
    """Turns the rows of one live source into frames of a model's `channels`.

    Rows need not all have the same columns. Those of one moment, each with its own owner, are
    merged into one frame, so a row gives any number of frames.

    Parameters
    ----------
    channels : sequence of str
        The order of the values in each frame.
    options : ReadOptions
        As for files.
    model_rate : float, optional
        The frames per second to assume if neither the source nor `options` states any.
    begin : float, optional
        The seconds of the first row, for a source with no stamps that continues an earlier one.
    points : PointMemory, optional
        What is known of how the source writes pose points, to which its rows add.
    source : str
        What messages call the source.
    """

    def __init__(
        self,
        channels: Sequence[str],
        options: ReadOptions,
        *,
        model_rate: float | None = None,
        begin: float | None = None,
        points: PointMemory | None = None,
        source: str = "The input",
    ) -> None:
        self.channels, self.options = tuple(channels), replace(options, labels=False)
        self._model_rate, self._begin = model_rate, begin
        self._points = points or PointMemory()
        self._header = Table(source, "rows", (), ())
        self._times = LiveTimes(model_rate, begin)
        self._sensor_times: dict[int, LiveTimes] = {}
        self._layouts: dict[tuple[str, ...], LiveColumns] = {}
        self._unseen = set(range(len(channels)))
        self._separator, self._decimal = ",", ""
        self._mentioned: set[str] = set()
        self._accepted = self._left_out = 0
        self._waiting: list[tuple[LiveColumns, Sequence[Any], Floats]] = []
        self._gathering: _Moment | None = None
        self._was_whole = False

    def use_header(self, header: Table, separator: str) -> None:
        """Take the units, rate and start that a table with no rows states."""
        self._header, self._separator = replace(header, source=self._header.source), separator
        if header.origin and self._begin is None:
            self._times = LiveTimes(self._model_rate, header.origin)

    def fits(self, names: tuple[str, ...], row: Sequence[Any]) -> bool:
        """Whether a table with these columns and this first row can give any of the channels."""
        options = replace(self.options, time_column=None)
        header = replace(self._header, names=names)
        return LiveColumns(header, row, self.channels, options, PointMemory()).is_of_use

    def read(
        self, names: tuple[str, ...], row: Sequence[Any], *, complete: bool = False
    ) -> list[Frame]:
        """The frames that one more row completes.

        Parameters
        ----------
        names : tuple of str
            The name of each cell.
        row : sequence
            Text, numbers or None.
        complete : bool
            Whether later rows have no other columns, so that absent channels never come.

        Raises
        ------
        RowError
            If only this row is at fault. It then leaves no trace.
        DataError
            If the source does not fit the channels or the options.
        """
        layout = self._layout(names, row)
        if layout.leaves_out(row):
            self._left_out += 1
            return []
        picker = layout.picker_for(row)
        if layout.predictions is None:
            self._check_channels(layout, picker, complete=complete)
            values = picker.pick(row, self._numbers)
        else:
            label = cells.label(cell_text(row[layout.predictions]))
            values = np.array([label == name if label else np.nan for name in self.channels], float)
            self._unseen.clear()
        if complete and self._lacks_time(layout, row):
            if np.isnan(values).all():
                return []
            raise RowError("it has values but no time")
        layout.add(row, self._decimal or ".", self._mention)
        self._accepted += 1
        self._waiting.append((layout, row, values))
        return [] if layout.awaits_unit else self._timed()

    def part_in(self, names: tuple[str, ...], row: Sequence[Any]) -> Ints | None:
        """The channels that a row gives, if it is one sensor's among several."""
        layout = self._layout(names, row)
        return None if layout.owners else layout.picker_for(row).part

    def fact(self, action: Any, time: Any) -> Fact:
        """A hard event, whose time is written as the rows' is. Raises RowError if it is none."""
        if not isinstance(action, str):
            raise RowError('"observe" must name a step')
        if math.isnan(stamp := self._stamp(time)):
            return Fact(action, None)
        layout = next((one for one in self._layouts.values() if one.time is not None), None)
        ticks = layout.ticks if layout else times.stated_ticks(self.options.time_unit) or 1.0
        return Fact(
            action, stamp if isinstance(time, str) and cells.is_moment(time) else stamp / ticks
        )

    def replay(self, recording: Recording) -> Iterator[Frame]:
        """The frames of a file that had to be read whole, timed as its rows would have been."""
        clock, rate = recording.clock, self._model_rate
        if not clock.rate and clock.origin and rate and self._begin is None:
            # With no rate, the origin is the first frame's number.
            clock = Clock(rate, clock.origin / rate)
        for index, values in enumerate(recording.values):
            yield Frame(values, clock.seconds(index) if clock.rate else None)

    def lost(self, problem: str) -> list[Frame]:
        """The frame for a row that cannot be read, unless other rows share its moment."""
        if self._gathering or len(self._sensor_times) > 1:
            notice("%s. The row is left out.", problem)
            return []
        time = self._by_order()
        return [
            *self._timed(),
            Frame(np.full(len(self.channels), np.nan), time, problem, None, True),
        ]

    def finish(self) -> list[Frame]:
        """The frames still held when the source ends. Raises DataError if it never fitted."""
        for layout in self._layouts.values():
            layout.finish(self._decimal or ".")
        if self._left_out and not self._accepted:
            raise DataError(
                f"{self._header.source} has no row of the --subject or --observation given."
            )
        if self._accepted and self._unseen:
            raise self._lacking(next(reversed(self._layouts)))
        if (
            any(one.is_stuck for one in (self._times, *self._sensor_times.values()))
            and self._accepted > 2
        ):
            raise DataError(f"{self._header.source}: every row has the same time stamp.")
        return [*self._timed(), *(self._gathering.take() if self._gathering else ())]

    @property
    def _rate(self) -> float | None:
        return self._header.rate or self.options.rate or self._header.remarked_rate

    def _layout(self, names: tuple[str, ...], row: Sequence[Any]) -> LiveColumns:
        if (layout := self._layouts.get(names)) is None:
            header = replace(
                self._header, names=names, decimal=self._decimal or self._likely_decimal(row)
            )
            try:
                layout = LiveColumns(header, row, self.channels, self.options, self._points)
            except DataError as error:
                raise (RowError(str(error).rstrip(".")) if self._accepted else error) from None
            if len(self._layouts) == _MOST_LAYOUTS:
                del self._layouts[next(iter(self._layouts))]
            self._layouts[names] = layout
        return layout

    def _likely_decimal(self, row: Sequence[Any]) -> str:
        """The first row's decimal mark. If it leaves that open, its cells are refused later."""
        try:
            return cells.decimal_mark((c for c in row if isinstance(c, str)), self._separator)
        except ValueError:
            return "."

    def _check_channels(
        self, layout: LiveColumns, picker: ChannelPicker, *, complete: bool
    ) -> None:
        if layout.strangers and not (picker.found or layout.owners) and not self._unseen:
            raise RowError(f"it has none of the channels {listed(self.channels)}")
        if not self._unseen:
            return
        self._unseen.difference_update(picker.found)
        if not self._unseen or layout.owners:
            return
        # Beside as many columns that no channel is called, absent channels are likely misnamed.
        if (
            complete
            or len(layout.strangers) >= len(self._unseen)
            or (layout.strangers and not picker.found)
        ):
            raise self._lacking(layout.names)

    def _lacking(self, names: Sequence[str]) -> DataError:
        absent = listed(self.channels[at] for at in sorted(self._unseen))
        return DataError(
            f"{self._header.source} lacks the channels {absent}. It has {listed(names)}. "
            "Rename its columns, or add empty ones for what was not measured."
        )

    def _mention(self, message: str, *parts: object) -> None:
        if message not in self._mentioned:
            self._mentioned.add(message)
            notice(message, *parts)

    def _lacks_time(self, layout: LiveColumns, row: Sequence[Any]) -> bool:
        at = layout.counter if layout.time is None else layout.time
        return at is not None and math.isnan(self._stamp(row[at]))

    def _timed(self) -> list[Frame]:
        frames: list[Frame] = []
        waiting, self._waiting = self._waiting, []
        for layout, row, values in waiting:
            if layout.owners:
                frames += self._gather(layout, row, values)
            else:
                frames += self._frames(layout, row, values)
        return frames

    def _gather(self, layout: LiveColumns, row: Sequence[Any], values: Floats) -> list[Frame]:
        """A moment's frame is given once it has every channel, or else when the next begins."""
        assert layout.moment is not None
        key, frames = self._stamp(row[layout.moment]), []
        if self._gathering is None or key != self._gathering.key:
            if self._gathering and key < self._gathering.key and not self._was_whole:
                raise DataError(
                    f"{self._header.source} gives each {layout.names[layout.owners[0]]!r} in turn. "
                    "To follow them live, sort the rows by time."
                )
            frames = self._gathering.take() if self._gathering else []
            self._gathering = _Moment(key, self._frames(layout, row, values))
        if not self._gathering.add(layout.picker_for(row).found, values):
            raise RowError("an earlier row of the same moment has the same owner")
        self._was_whole |= self._gathering.is_whole
        return frames + (self._gathering.take() if self._gathering.is_whole else [])

    def _frames(self, layout: LiveColumns, row: Sequence[Any], values: Floats) -> list[Frame]:
        stamp = math.nan if layout.time is None else self._stamp(row[layout.time])
        part = None if layout.owners else layout.picker_for(row).part
        if not math.isnan(stamp):
            clock = self._times if part is None else self._sensor_clock(int(part[0]))
            seconds = stamp if layout.ticks == 1 else clock.unwrapped(stamp) / layout.ticks
            return [Frame(values, clock.by_stamp(seconds, values, self._rate), None, part)]
        if layout.counter is None:
            return [Frame(values, self._by_order(), None, part, True)]
        if math.isnan(number := self._stamp(row[layout.counter])):
            return []
        schema = layout.schema
        time, lost = self._times.by_counter(
            number, schema.first_frame(number), self._rate, counts_frames=schema.counts_frames
        )
        frame = Frame(values, time, None, part, not schema.counts_frames)
        return [*[Frame(np.full_like(values, np.nan), None)] * lost, frame]

    def _sensor_clock(self, channel: int) -> LiveTimes:
        """Two sensors' rows with one stamp are of one moment, and must not be spread."""
        if channel not in self._sensor_times:
            self._sensor_times[channel] = LiveTimes(self._model_rate, None)
        return self._sensor_times[channel]

    def _by_order(self) -> float | None:
        return None if self._sensor_times else self._times.by_order(self._rate)

    def _stamp(self, cell: Any) -> float:
        if (plain := self._plain([cell])) is not None:
            return plain[0]
        if isinstance(cell, str) and cells.is_moment(cell):
            try:
                return float(times.from_text([cell], lambda _: "time")[0])
            except DataError as error:
                raise RowError(str(error).rstrip(".")) from None
        return self._number(cell)

    def _numbers(self, row: list[Any]) -> Floats:
        return np.array(self._plain(row) or [self._number(cell) for cell in row])

    def _plain(self, row: list[Any]) -> list[float] | None:
        """The usual case, and quick: every cell is a finite number as Python writes it."""
        if self._decimal == ",":
            return None
        try:
            values = list(map(float, row))
            # Python would also take `1_0`.
            is_plain = type(row[0]) is not str or "_" not in "".join(row)
        except (TypeError, ValueError, OverflowError, IndexError):
            return None
        return values if is_plain and math.isfinite(sum(values)) else None

    def _number(self, cell: Any) -> float:
        value: float | None = math.nan if cell is None else None
        if isinstance(cell, str):
            if not self._decimal and "," in cell:
                try:
                    self._decimal = cells.decimal_mark([cell], self._separator)
                except ValueError:
                    raise RowError(
                        f"the comma in {cell!r} may mark decimals or thousands"
                    ) from None
            value = cells.reading(cell, self._decimal or ".")
        elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 1e300):
            value = float(cell)
        if value is None or math.isinf(value):
            raise RowError(f"{str(cell)[:80]!r} is not a finite number")
        return value
