"""What the values in a table's columns are like, whatever their names."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats
from actparse.errors import DataError
from actparse.io import cells
from actparse.io.signals.counters import overflow
from actparse.io.signals.table import Table, Words

# Tests look at about this many rows, so that their cost does not grow with the table.
SAMPLE_ROWS = 1000


class Columns:
    """Converts and tests the columns of a table, each given by its index."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._parsed: dict[int, np.ndarray] = {}

    def numbers(self, index: int) -> np.ndarray:
        """A column's numbers. A cell that is none is an error."""
        table, column = self._table, self._table.columns[index]
        if not isinstance(column, Words):
            return column
        if index not in self._parsed:
            parsed = [cells.reading(text, table.decimal) for text in column.distinct]
            if None in parsed:
                wrong = np.array([value is None for value in parsed])[column.codes]
                row = int(wrong.argmax())
                raise DataError(
                    f"{table.place(row)}, column {table.names[index]!r}: "
                    f"{column.distinct[column.codes[row]][:80]!r} is not a number. Correct it, "
                    "leave the cell empty, or choose other columns with --channels."
                )
            self._parsed[index] = np.array(parsed, dtype=float)[column.codes]
        return self._parsed[index]

    def words(self, index: int) -> Words:
        """A column as text."""
        column = self._table.columns[index]
        if isinstance(column, Words):
            return column
        distinct, codes = np.unique(column, return_inverse=True)
        texts = Words.of(distinct.tolist())
        return Words(texts.distinct, texts.codes[codes])

    def is_numeric(self, index: int) -> bool:
        """Whether at least half of the cells that hold something hold numbers."""
        column = self._table.columns[index]
        if not isinstance(column, Words):
            return column.dtype.kind in "biuf"
        counts = np.bincount(column.codes[:: max(len(column.codes) // SAMPLE_ROWS, 1)])
        votes = 0
        for code in np.flatnonzero(counts).tolist():
            value = cells.reading(column.distinct[code], self._table.decimal)
            votes += -counts[code] if value is None else counts[code] * (value == value)
        return bool(votes >= 0)

    def is_blank(self, index: int) -> bool:
        """Whether every cell is missing."""
        column = self._table.columns[index]
        if isinstance(column, Words):
            return all(text.strip() in cells.MISSING for text in column.distinct)
        return bool(np.isnan(column[0]) and np.isnan(column).all())

    def holds_names(self, index: int) -> bool:
        """Whether the column holds text or whole numbers, as a column of identities does."""
        column = self._table.columns[index]
        if isinstance(column, Words):
            return True
        if column.dtype.kind != "f":
            return column.dtype.kind in "iu"
        return not (column[:: max(len(column) // SAMPLE_ROWS, 1)] % 1 > 0).any()

    def holds_moments(self, index: int) -> bool:
        """Whether the column holds dates or times of day that change."""
        column = self._table.columns[index]
        if isinstance(column, Words):
            varies = 2 * len(column.distinct) > min(len(column.codes), SAMPLE_ROWS)
            return varies and all(":" in t and cells.is_moment(t) for t in column.distinct[:3])
        return column.dtype.kind in "mM" and bool(column[0] != column[-1])

    def steps(self, index: int) -> Floats:
        """The differences between the first numbers of a column."""
        if not self.is_numeric(index):
            return np.empty(0)
        values = self.numbers(index)[: 10 * SAMPLE_ROWS]
        return np.diff(values[np.isfinite(values)].astype(float))

    def rises(self, index: int) -> bool:
        """Whether the numbers go up, and hardly ever down. One number is taken to."""
        steps = self.steps(index)
        if not len(steps):
            return len(self._table) == 1 and self.is_numeric(index) and not self.is_blank(index)
        gain = steps.sum() + np.sum(overflow(0.0, steps))
        return bool(gain > 0 and np.mean(steps >= 0) > 0.95)

    def counts(self, index: int) -> bool:
        """Whether the values are whole numbers that rise with most rows, though they may wrap."""
        steps = self.steps(index)
        if not len(steps):
            return self.rises(index) and self.holds_names(index)
        whole = (steps == np.rint(steps)).all()
        return bool(whole and np.mean(steps > 0) > 0.5 and np.mean(steps >= 0) > 0.9)
