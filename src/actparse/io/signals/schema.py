"""The columns of a signal table, by role."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.errors import DataError
from actparse.io import cells, roles, times
from actparse.io.names import listed, name_key
from actparse.io.options import ReadOptions, notice
from actparse.io.signals.table import Table, Words

# A first column that counts by one for this many rows is a counter, whatever its name.
_SURE_COUNT = 100
_SAMPLE = 1000


class Columns:
    """Sorts a table's columns into time, labels, counters and channels."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        if not len(table):
            raise DataError(f"{table.source} has no rows of data.")
        self.table, self._options = table, options
        self.ticks: float | None = None
        self._parsed: dict[int, np.ndarray] = {}
        self._hard: int | None = None
        self._time = self._time_column()
        self._labels = [index for index in range(len(table.names)) if self._holds_labels(index)]

    def candidates(self) -> list[int]:
        """The columns that are neither the time nor labels."""
        reserved = {self._time, *self._labels}
        return [index for index in range(len(self.table.names)) if index not in reserved]

    def unused(self, chosen: Sequence[int]) -> list[int]:
        """The named columns that play no part."""
        taken = set(chosen)
        return [i for i in self.candidates() if i not in taken and self.table.names[i]]

    def is_channel(self, index: int) -> bool:
        """Whether a column holds measurements: numbers that neither count nor tell the time."""
        name, column = self.table.names[index], self.table.columns[index]
        if not name and index and self._is_numeric(index):
            if not (np.isnan(self.numbers(index)).all() or self._counts(index)):
                raise DataError(f"{self.table.source}: column {index + 1} has values but no name.")
            return False
        if roles.is_index(name) and (name_key(name) != "index" or self._counts(index)):
            return False
        if not self._is_numeric(index):
            if isinstance(column, Words):
                self._mention_near_numbers(name, column)
            return False
        if roles.is_time(name) or (roles.may_be_time(name) and self._rises(index)):
            return False
        if roles.may_be_counter(name) and self._counts(index):
            return False
        return index > 0 or not self._first_counts_rows()

    def numbers(self, index: int) -> np.ndarray:
        """A column's numbers. A cell that is none is an error."""
        column = self.table.columns[index]
        if not isinstance(column, Words):
            return column
        if index not in self._parsed:
            parsed = [cells.number(text, self.table.decimal) for text in column.distinct]
            if None in parsed:
                wrong = np.array([value is None for value in parsed])[column.codes]
                row = int(wrong.argmax())
                raise DataError(
                    f"{self.table.place(row)}, column {self.table.names[index]!r}: "
                    f"{column.distinct[column.codes[row]][:80]!r} is not a number. Correct it, "
                    "leave the cell empty, or choose other columns with --channels."
                )
            self._parsed[index] = np.array(parsed, dtype=float)[column.codes]
        return self._parsed[index]

    def seconds(self) -> Floats | None:
        """Each row's time, NaN where it has none. Sets `ticks`."""
        index = self._time
        if index is None or self._options.time_unit == "frames":
            return None
        self.ticks, column = 1.0, self.table.columns[index]
        if not self._is_numeric(index):
            if isinstance(column, Words):
                return times.from_text(column.texts(), self.table.place)
            return times.from_datetimes(column)
        stamps = np.asarray(self.numbers(index), dtype=float)
        unit = self.table.units[index] if index < len(self.table.units) else None
        stated = times.stated_ticks(self._options.time_unit, self.table.names[index], unit)
        self.ticks = stated or self._unstated_ticks(stamps)
        return stamps if self.ticks == 1 else stamps / self.ticks

    def frame_numbers(self) -> Floats | None:
        """Each row's frame number, if a column gives them."""
        if self._time is not None and self._options.time_unit == "frames":
            return np.asarray(self.numbers(self._time), dtype=float)
        for index, name in enumerate(self.table.names):
            if roles.is_frame(name) and self._counts(index):
                numbers = np.asarray(self.numbers(index), dtype=float)
                # A counter that wraps or restarts says nothing about dropouts.
                if not (np.diff(numbers) < 0).any():
                    return numbers
        return None

    def hard_labels(self) -> Words | None:
        """The column to read as another model's output, in a table with no channels."""
        predicted = [i for i in self._labels if self._key(i) in roles.PREDICTION_NAMES]
        self._hard = next(iter(predicted or self._labels), None)
        return None if self._hard is None else self._words(self._hard)

    def true_labels(self, used: Words | None) -> Words | None:
        """The label column, unless it is `used` as the signal."""
        found = [
            index
            for index in self._labels
            if self._key(index) not in roles.PREDICTION_NAMES and not (used and index == self._hard)
        ]
        tier = name_key(self._options.tier or "label")
        found = [index for index in found if self._key(index) == tier] or found
        if len(found) > 1 and self._options.labels is True:
            names = listed(self.table.names[index] for index in found)
            raise DataError(f"{self.table.source} has labels in {names}. Choose with --tier.")
        return self._words(found[0]) if found else None

    def _key(self, index: int) -> str:
        return name_key(self.table.names[index])

    def _words(self, index: int) -> Words:
        column = self.table.columns[index]
        if isinstance(column, Words):
            return column
        distinct, codes = np.unique(column, return_inverse=True)
        texts = Words.of(distinct.tolist())
        return Words(texts.distinct, texts.codes[codes])

    def _holds_labels(self, index: int) -> bool:
        key = self._key(index)
        if key in ("label", name_key(self._options.tier or "label")):
            return True
        if not roles.is_label(key):
            return False
        # `action` can also be a robot's command and `activity` a count, which are channels.
        if not self._is_numeric(index):
            return True
        values = np.nan_to_num(self.numbers(index))
        lasting = key in roles.PREDICTION_NAMES or 2 * np.count_nonzero(np.diff(values)) <= len(
            values
        )
        return bool(lasting and (values == np.rint(values)).all())

    def _time_column(self) -> int | None:
        names = self.table.names
        if wanted := self._options.time_column:
            for index in range(len(names)):
                if self._key(index) == name_key(wanted):
                    return index
            raise DataError(
                f"{self.table.source} has no column {wanted!r} for --time-column. "
                f"Its columns are {listed(names)}."
            )
        named = [index for index, name in enumerate(names) if roles.is_time(name)]
        likely = [
            index
            for index, name in enumerate(names)
            if self._holds_moments(index) or (roles.may_be_time(name) and self._rises(index))
        ]
        ranked = sorted(named, key=lambda index: self._key(index) != "time") + likely
        return next((index for index in ranked if not self._is_blank(index)), None)

    def _unstated_ticks(self, stamps: Floats) -> float:
        sample = stamps[:_SAMPLE][np.isfinite(stamps[:_SAMPLE])]
        if len(sample) and (first := abs(float(np.median(sample)))) >= times.EPOCH_FLOOR:
            ticks = times.epoch_ticks(first)
        else:
            ticks = 1.0
        steps = np.abs(np.diff(sample)) / ticks
        if steps.any() and (step := np.median(steps[steps > 0])) >= times.DOUBTFUL_STEP:
            raise times.unit_in_doubt(self.table.source, step * ticks)
        return ticks

    def _is_numeric(self, index: int) -> bool:
        column = self.table.columns[index]
        if not isinstance(column, Words):
            return column.dtype.kind in "biuf"
        sample = column.codes[:: max(len(column.codes) // _SAMPLE, 1)]
        counts = np.bincount(sample)
        votes = 0
        for code in np.flatnonzero(counts).tolist():
            value = cells.number(column.distinct[code], self.table.decimal)
            votes += -counts[code] if value is None else counts[code] * (value == value)
        return bool(votes >= 0)

    def _is_blank(self, index: int) -> bool:
        column = self.table.columns[index]
        return not isinstance(column, Words) and bool(np.isnan(column).all())

    def _holds_moments(self, index: int) -> bool:
        column = self.table.columns[index]
        if isinstance(column, Words):
            varies = 2 * len(column.distinct) > min(len(column.codes), _SAMPLE) > 1
            return varies and all(":" in t and cells.is_moment(t) for t in column.distinct[:3])
        return column.dtype.kind in "mM" and bool(column[0] != column[-1])

    def _steps(self, index: int) -> Floats:
        if not self._is_numeric(index):
            return np.empty(0)
        values = self.numbers(index)[: 10 * _SAMPLE]
        return np.diff(values[np.isfinite(values)].astype(float))

    def _rises(self, index: int) -> bool:
        steps = self._steps(index)
        return bool(len(steps) and steps.sum() > 0 and np.mean(steps >= 0) > 0.95)

    def _counts(self, index: int) -> bool:
        """Whether the values are whole numbers that rise with most rows, though they may wrap."""
        steps = self._steps(index)
        if not len(steps):
            return len(self.table) == 1
        whole = (steps == np.rint(steps)).all()
        return bool(whole and np.mean(steps > 0) > 0.5 and np.mean(steps >= 0) > 0.9)

    def _first_counts_rows(self) -> bool:
        name, values = self.table.names[0], self.numbers(0)
        is_axis = len(times.words(name)[-1]) == 1 and not name.isdigit()
        if is_axis or len(values) < _SURE_COUNT or len(self.candidates()) == 1:
            return False
        return bool((self._steps(0) == 1).all())

    def _mention_near_numbers(self, name: str, column: Words) -> None:
        sample = [text for text in column.distinct[:20] if text.strip()]
        amounts = [text for text in sample if re.fullmatch(r"[-+]?[\d.,]+ ?\D{1,5}", text.strip())]
        if 2 * len(amounts) > len(sample) > 1:
            notice(
                "%s: column %r is ignored, since %r is not a plain number.",
                *(self.table.source, name, amounts[0]),
            )
