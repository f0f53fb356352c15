"""What every signal format is read into, before its columns are given their roles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Ints


class Words(NamedTuple):
    """A column of text: row `k` holds `distinct[codes[k]]`."""

    distinct: Sequence[str]
    codes: Ints

    @classmethod
    def of(cls, texts: Any) -> Words:
        """From one value per row."""
        index: dict[str, int] = {}
        codes = [index.setdefault(cell_text(text), len(index)) for text in texts]
        return cls(list(index), np.array(codes, dtype=np.intp))

    def take(self, rows: Ints) -> Words:
        """These rows, with only the texts that they hold."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Words([self.distinct[code] for code in used.tolist()], codes)

    def texts(self) -> list[str]:
        """One string per row."""
        return [self.distinct[code] for code in self.codes.tolist()]


Column = np.ndarray | Words


@dataclass(frozen=True)
class Table:
    """Named columns of equal length. A column with no name has the name ''.

    `rate` is the one that the format states, and `remarked_rate` one that a remark above the data
    gives. `origin` is the seconds of the first row, if there are no stamps. `locate` tells where a
    row is, for messages. With `markers`, every x, y and z are a tracked point's, whatever its name.
    """

    source: str
    kind: str
    names: Sequence[str]
    columns: Sequence[Column]
    rate: float | None = None
    units: Sequence[str] = ()
    decimal: str = "."
    locate: Callable[[int], str] | None = None
    remarked_rate: float | None = None
    origin: float = 0.0
    markers: bool = False

    def __len__(self) -> int:
        first = self.columns[0] if self.columns else np.empty(0)
        return len(first.codes if isinstance(first, Words) else first)

    def place(self, row: int) -> str:
        """The file and the line of a row."""
        return f"{self.source}, {self._locate(row)}"

    def part(self, rows: Ints, columns: Sequence[int]) -> Table:
        """These rows of these columns. Each row keeps its place in the file."""
        chosen = [self.columns[index] for index in columns]
        return replace(
            self,
            names=[self.names[index] for index in columns],
            columns=[one.take(rows) if isinstance(one, Words) else one[rows] for one in chosen],
            units=[self.units[index] for index in columns if index < len(self.units)],
            locate=lambda row: self._locate(int(rows[row])),
        )

    def _locate(self, row: int) -> str:
        return self.locate(row) if self.locate else f"row {row} (from 0)"


def from_arrow(column: Any) -> Column:
    """An Arrow column as numbers, dates or text."""
    import pyarrow as pa

    kind = column.type
    if pa.types.is_null(kind):
        return np.full(len(column), np.nan)
    if pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        return from_arrow(column.cast(pa.float64()))
    if pa.types.is_floating(kind) or pa.types.is_integer(kind):
        parts = [_numbers(chunk) for chunk in column.chunks if len(chunk)]
        return np.concatenate(parts or [np.empty(0)])
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return np.asarray(column.to_numpy())
    if pa.types.is_binary(kind) or pa.types.is_nested(kind):
        return Words([""], np.zeros(len(column), np.intp))
    encoded = column.cast(pa.large_string()).combine_chunks().dictionary_encode("encode")
    return Words([text or "" for text in encoded.dictionary.to_pylist()], _numbers(encoded.indices))


def _numbers(array: Any) -> np.ndarray:
    """Read from the buffers, since Arrow's own conversion imports pandas, which is slow."""
    import pyarrow as pa

    kind = "f" if pa.types.is_floating(array.type) else str(array.type)[0]
    valid, data = array.buffers()
    rows = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data or b"", f"{kind}{array.type.byte_width}", rows.stop)[rows]
    if not array.null_count:
        return values
    known = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[rows]
    return np.where(known, values, np.nan)


def cell_text(value: Any) -> str:
    """A value as it would stand in a cell: a whole number with no point, and NaN as nothing."""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float) and (value != value or value.is_integer()):
        return "" if value != value else str(int(value))
    return "" if value is None else str(value)
