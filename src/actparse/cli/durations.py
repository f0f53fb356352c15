"""The rough durations from which `actparse fit` makes a model without labels."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from actparse.errors import DataError, UsageError
from actparse.io import cells, limits
from actparse.io.text import Sheet, filled


def read_durations(given: Sequence[str], actions: Sequence[str]) -> dict[str, float]:
    """Each item is `ACTION=LENGTH`, a file with such rows, or the length of all other actions."""
    named: dict[str, float] = {}
    others: dict[str, float] = {}
    for item in given:
        action, equals, text = item.rpartition("=")
        length = cells.number(text, ".")
        if length is None and Path(item).is_file():
            named |= _from_file(Path(item))
        elif length is None:
            raise UsageError(
                f"--duration takes ACTION=SECONDS, SECONDS or a CSV file, not {item!r}."
            )
        elif equals:
            named[action] = length
        else:
            others = dict.fromkeys(actions, length)
    return others | named


def _from_file(path: Path) -> dict[str, float]:
    sheet = Sheet.open(path, limits.LABEL_BYTES)
    lengths: dict[str, float] = {}
    rows = [row for row in sheet.rows() if filled(row.cells)]
    decimal = sheet.decimal_mark(row.cells[1:] for row in rows)
    for line, row in rows:
        text = row[1] if filled(row) == 2 else "absent"
        length = cells.number(text, decimal)
        # Rows before the first length are titles and the header.
        if length is None and (lengths or not cells.is_word(text)):
            raise DataError(f"{path}, line {line} should be an action and its length.")
        if length is not None and lengths.setdefault(cells.label(row[0]), length) != length:
            raise DataError(f"{path}, line {line} gives {row[0]!r} a second length. Keep one.")
    if not lengths:
        raise DataError(f"{path} has no rows of an action and its length.")
    return lengths
