"""The one place that decides what a table's columns mean, for files, pipes and messages."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.caching import cached_property
from actparse.errors import DataError
from actparse.io import roles, times
from actparse.io.names import listed, name_key
from actparse.io.options import ReadOptions, notice
from actparse.io.signals import counters
from actparse.io.signals.columns import SAMPLE_ROWS, Columns
from actparse.io.signals.table import Table, Words

# A first column that counts by one for this many rows is a counter, whatever its name.
_SURE_COUNT = 100
_FEW_STEPS = 4


class TableSchema:
    """Sorts a table's columns into time, counter, labels, identities and channels.

    A file gives it all of its rows, and a live source those that have come. `channels` are the
    columns that are known to be channels, since a model takes them.
    """

    def __init__(self, table: Table, options: ReadOptions, channels: Collection[int] = ()) -> None:
        if not len(table):
            raise DataError(f"{table.source} has no rows of data.")
        self.table, self.options, self.columns = table, options, Columns(table)
        self._known = list(channels)
        self._open = sorted(set(range(len(table.names))) - set(channels))
        self._time = self._time_column()
        self.labels = [index for index in self._open if self._holds_labels(index)]

    @property
    def time(self) -> int | None:
        """The column of time stamps."""
        return None if self.options.time_unit == "frames" else self._time

    @cached_property
    def counter(self) -> int | None:
        """The column that numbers frames, or else packets. Its jumps are dropouts."""
        if self._time is not None and self.time is None:
            return self._time
        names = self.table.names
        named = [index for index in self._open if roles.is_frame(names[index])]
        named += [index for index in self._open if roles.is_packet(names[index])]
        return next((index for index in named if self.columns.counts(index)), None)

    @property
    def counts_frames(self) -> bool:
        """Whether the counter began with the recording. A device's packets begin anywhere."""
        return self.counter is not None and not roles.is_packet(self.table.names[self.counter])

    def first_frame(self, number: float) -> int:
        """The frame that the counter's first `number` stands for, from 0."""
        if self.counter is None or not self.counts_frames or not 0 < number < 2**53:
            return 0
        from_one = number == 1 and not roles.counts_from_zero(self.table.names[self.counter])
        return 0 if from_one else int(number)

    @property
    def rate(self) -> float | None:
        """The frames per second that the format, the user or a remark in the file states."""
        return self.table.rate or self.options.rate or self.table.remarked_rate

    @property
    def stated_ticks(self) -> float | None:
        """The time column's units per second, if the user, its name or a row of units says."""
        if (index := self.time) is None or not self.columns.is_numeric(index):
            return None if index is None else 1.0
        unit = self.table.units[index] if index < len(self.table.units) else None
        return times.stated_ticks(self.options.time_unit, self.table.names[index], unit)

    @cached_property
    def ticks(self) -> float | None:
        """The time column's units per second. Raises DataError if they are in doubt."""
        if self.time is None or self.stated_ticks:
            return self.stated_ticks
        sample = np.asarray(self.columns.numbers(self.time)[:SAMPLE_ROWS], dtype=float)
        sample = sample[np.isfinite(sample)]
        ticks = times.epoch_ticks(_lower_median(sample)) if len(sample) else 1.0
        steps = np.diff(sample)
        # Among a few stamps, one wrong one makes most of the steps.
        if not steps.any() or (len(steps) < _FEW_STEPS and steps.min() < 0 < steps.max()):
            return ticks
        step = _lower_median(np.abs(steps[steps != 0]))
        if times.counts_days(float(sample[0]), step):
            raise DataError(
                f"{self.table.source} has time stamps such as {sample[0]:.6f}, which look like a "
                "spreadsheet's days since 1900. Format them as dates, or give --time-unit s."
            )
        if step / ticks < times.DOUBTFUL_STEP:
            return ticks
        if rate := self.table.remarked_rate:
            # In the right unit, rows are a few whole frames apart.
            ticks = 10.0 ** math.floor(math.log10(step * rate * 1.2))
            if abs(step * rate / ticks - round(step * rate / ticks)) < 0.15:
                return ticks
        raise times.unit_in_doubt(self.table.source, step)

    @cached_property
    def seconds(self) -> Floats | None:
        """Each row's time, NaN where it has none."""
        if (index := self.time) is None:
            return None
        column = self.table.columns[index]
        if not self.columns.is_numeric(index):
            if isinstance(column, Words):
                return times.from_text(column.texts(), self.table.place)
            return times.from_datetimes(column)
        stamps = np.asarray(self.columns.numbers(index), dtype=float)
        if not self.ticks or self.ticks == 1:
            return stamps
        return counters.unwrapped_stamps(stamps) / self.ticks

    def moment_column(self) -> int | None:
        """The column that is equal in rows of one moment: the frame number, or else the time."""
        named = (index for index in self._open if roles.is_frame(self.table.names[index]))
        usable = (i for i in named if self.columns.is_numeric(i) and not self.columns.is_blank(i))
        return next(usable, self.counter if self._time is None else self._time)

    def candidates(self) -> list[int]:
        """The columns that are neither the time nor labels."""
        reserved = {self._time, *self.labels}
        return [index for index in self._open if index not in reserved]

    def measured(self) -> list[int]:
        """The channels."""
        return [*self._known, *filter(self.is_channel, self.candidates())]

    def unused(self, chosen: Sequence[int]) -> list[int]:
        """The named columns that play no part."""
        taken = set(chosen)
        return [i for i in self.candidates() if i not in taken and self.table.names[i]]

    def is_identity(self, index: int) -> bool:
        """Whether a column surely says whose row it is."""
        name = self.table.names[index]
        if roles.identity_kind(name) not in ("subject", "track", "recording"):
            return False
        if not self.columns.is_numeric(index):
            return True
        return roles.is_identity_number(name) and self.columns.holds_names(index)

    def is_channel(self, index: int) -> bool:
        """Whether a column holds measurements: numbers that neither count, time nor identify."""
        name, columns = self.table.names[index], self.columns
        if not columns.is_numeric(index):
            return False
        if not name and index:
            if not (columns.is_blank(index) or columns.counts(index)):
                raise DataError(f"{self.table.source}: column {index + 1} has values but no name.")
            return False
        if not roles.may_describe_rows(name):
            return index > 0 or not self._first_counts_rows()
        if roles.is_index(name) and (name_key(name) != "index" or columns.counts(index)):
            return False
        if roles.is_time(name) or (roles.may_be_time(name) and columns.rises(index)):
            return False
        if roles.may_be_counter(name) and columns.counts(index):
            return False
        if roles.is_clock_part(name) and (self._has_calendar or columns.is_blank(index)):
            return False
        return not self.is_identity(index) and (index > 0 or not self._first_counts_rows())

    def mention_near_numbers(self, index: int) -> None:
        """Give notice of a column that is text only because of its units, as in `3 kg`."""
        column = self.table.columns[index]
        if not isinstance(column, Words) or self.columns.is_numeric(index):
            return
        sample = [text for text in column.distinct[:20] if text.strip()]
        amounts = [text for text in sample if re.fullmatch(r"[-+]?[\d.,]+ ?\D{1,5}", text.strip())]
        if 2 * len(amounts) > len(sample) > 1:
            notice(
                "%s: column %r is ignored, since %r is not a plain number.",
                *(self.table.source, self.table.names[index], amounts[0]),
            )

    def predictions(self) -> int | None:
        """The column to read as another model's output, in a table with no channels."""
        predicted = [i for i in self.labels if self._key(i) in roles.PREDICTION_NAMES]
        return next(iter(predicted or self.labels), None)

    def true_labels(self, signal: int | None) -> int | None:
        """The label column, other than the one that is the `signal`."""
        found = [i for i in self.labels if self._key(i) not in roles.PREDICTION_NAMES]
        found = [index for index in found if index != signal]
        tier = name_key(self.options.tier or "label")
        found = [index for index in found if self._key(index) == tier] or found
        if len(found) > 1 and self.options.labels is True:
            names = listed(self.table.names[index] for index in found)
            raise DataError(f"{self.table.source} has labels in {names}. Choose with --tier.")
        return found[0] if found else None

    def _key(self, index: int) -> str:
        return name_key(self.table.names[index])

    @cached_property
    def _has_calendar(self) -> bool:
        return sum(map(roles.is_clock_part, self.table.names)) >= 3

    def _holds_labels(self, index: int) -> bool:
        key = self._key(index)
        if key in ("label", name_key(self.options.tier or "label")):
            return True
        if not roles.is_label(key):
            return False
        # `action` can also be a robot's command and `activity` a count, which are channels.
        if not self.columns.is_numeric(index):
            return True
        values = np.nan_to_num(self.columns.numbers(index))
        lasting = 2 * np.count_nonzero(np.diff(values)) <= len(values)
        return bool((lasting or key in roles.PREDICTION_NAMES) and (values % 1 == 0).all())

    def _time_column(self) -> int | None:
        names, columns = self.table.names, self.columns
        if wanted := self.options.time_column:
            for index in range(len(names)):
                if self._key(index) == name_key(wanted):
                    return index
            raise DataError(
                f"{self.table.source} has no column {wanted!r} for --time-column. "
                f"Its columns are {listed(names)}."
            )
        timely = [index for index in self._open if roles.may_describe_rows(names[index])]
        named = [index for index in timely if roles.is_time(names[index])]
        rising = {i for i in timely if roles.may_be_time(names[i]) and columns.rises(i)}
        likely = [i for i in self._open if i in rising or columns.holds_moments(i)]
        ranked = sorted(named, key=lambda index: self._key(index) != "time") + likely
        return next((index for index in ranked if not columns.is_blank(index)), None)

    def _first_counts_rows(self) -> bool:
        name = self.table.names[0]
        is_axis = len(times.words(name)[-1]) == 1 and not name.isdigit()
        if is_axis or len(self.table) < _SURE_COUNT or len(self.candidates()) == 1:
            return False
        return not self.columns.is_blank(0) and bool((self.columns.steps(0) == 1).all())


def _lower_median(numbers: Floats) -> float:
    return float(np.sort(numbers)[(len(numbers) - 1) // 2])
