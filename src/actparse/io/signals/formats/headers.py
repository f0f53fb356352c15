"""Finding a table's header among the titles and remarks that people and tools put above it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from actparse.data.recording import numbered_channels
from actparse.io import cells, roles, times
from actparse.io.signals.formats.remarks import remarked_rate, start_and_rate
from actparse.io.signals.table import Column, Table
from actparse.io.text import Row, filled

_SAMPLE_ROWS = 12
_UNIT = re.compile(
    r"[(\[].*[)\]]|units?|[mck]?m|px|pixels?|deg|degrees?|rad|g|[mµu]?v|n|hz|%|\S+/\S+"
)


@dataclass(frozen=True)
class Header:
    """What the lines up to `last_line` say about the rows below. See `Table` for the rest."""

    kind: str
    names: Sequence[str]
    last_line: int
    units: Sequence[str] = ()
    rate: float | None = None
    remarked_rate: float | None = None
    origin: float = 0.0
    has_names: bool = True
    markers: bool = False

    def table(self, source: str, columns: Sequence[Column]) -> Table:
        """The table with these columns."""
        return Table(
            *(source, self.kind, self.names, columns, self.rate, self.units),
            remarked_rate=self.remarked_rate,
            origin=self.origin,
            markers=self.markers,
        )


def plain_header(head: Sequence[Row], separator: str) -> Header:
    """The header in the first rows of a table that is no known tool's export."""
    names, units, last_line = ([], [], 0) if start_and_rate(head) else _names(head, separator)
    data = [row for row in head if row.line > last_line]
    origin, rate = 0.0, remarked_rate(head[: len(head) - len(data)])
    if stated := start_and_rate(data):
        (origin, rate), last_line = stated, data[1].line
    width = next((len(row.cells) for row in head if row.line > last_line), 0)
    return Header(
        *("CSV", names or numbered_channels(width), last_line, units),
        remarked_rate=rate,
        origin=origin,
        has_names=bool(names),
    )


def carried_right(row: Sequence[str]) -> list[str]:
    """A header row in which a name stands for the empty cells after it too."""
    names = [""]
    for cell in row:
        names.append(cell.strip() or names[-1])
    return names[1:]


def joined(*rows: Sequence[str]) -> list[str]:
    """Names from several header rows."""
    columns = zip_longest(*rows, fillvalue="")
    return ["_".join(filter(None, map(cells.label, parts))) for parts in columns]


def _names(head: Sequence[Row], separator: str) -> tuple[list[str], list[str], int]:
    """The columns' names, if there are any, their units, and the last line before the data."""
    first = _first_data_row(head)
    width = len(head[min(first, len(head) - 1)].cells)
    if first < len(head) - 1 and _numbers_columns(head[first].cells, head[:first]):
        first += 1
    above = [row for row in head[:first] if not _is_remark(row, width, head[:first])]
    # A first row of data can be spoilt or empty; a header has names and hardly any values.
    while len(above) > 1 and _spoilt_data(above[-1].cells, above[-2].cells):
        above.pop()
    if not above:
        return [], [], head[first].line - 1 if first else 0
    last_line = above[-1].line
    units = above.pop().cells if len(above) > 1 and _is_units(above[-1], above[-2]) else []
    names = [cells.label(cell) for cell in above[-1].cells]
    names[0] = re.sub(r"^#\s*(?=\S)", "", names[0])
    if separator == " " and names[0] == "#":
        names = names[1:]
    named = [name for name in names if name]
    if len(above) > 1 and (len(set(named)) < len(named) or _names_the_time(above[-2], names)):
        groups = joined(carried_right(above[-2].cells), names)
        names = [n if roles.is_time(n) else g for n, g in zip(names, groups, strict=False)]
    return names, units, last_line


def _is_units(row: Row, header: Row) -> bool:
    """Whether `row` gives the units of the columns that `header` names."""
    texts = [cell.strip().lower() for cell in row.cells if cell.strip()]
    if any(map(cells.is_value, texts)) or filled(header.cells) < len(texts):
        return False
    if any(roles.is_time(cell) for cell in row.cells):
        return False
    known = sum(text == "-" or bool(_UNIT.fullmatch(text)) or times.is_unit(text) for text in texts)
    return 2 * known > len(texts) or any(times.is_unit(text.strip("[]()")) for text in texts)


def _first_data_row(head: Sequence[Row]) -> int:
    sample = [row.cells for row in head[-_SAMPLE_ROWS:] if any(map(cells.is_value, row.cells))]
    if not sample:
        return 1
    sample = sample[len(sample) // 2 :]
    width = max(map(len, sample))
    numeric = (
        index
        for index, column in enumerate(zip_longest(*sample, fillvalue=""))
        if sum(map(cells.is_value, column)) > sum(map(cells.is_word, column))
    )
    valued = list(islice(numeric, 64))
    for number, (_, row) in enumerate(head):
        given = [row[index] for index in valued if index < len(row)]
        if 2 * len(row) > width and any(map(cells.is_value, given)):
            words = sum(map(cells.is_word, given))
            if not words and not any(roles.is_time(cell) for cell in row[:64]):
                return number
    return 1


def _numbers_columns(row: Sequence[str], above: Sequence[Row]) -> bool:
    """Whether `row` is the header `0,1,2` that pandas writes for unnamed columns."""
    given = [cell.strip() for cell in row if cell.strip()]
    return not above and len(given) > 1 and tuple(given) == numbered_channels(len(given))


def _is_remark(row: Row, width: int, above: Sequence[Row]) -> bool:
    """Whether a row above the data is too narrow to be its header."""
    widest = max(filled(other.cells) for other in above)
    return (2 * filled(row.cells) < widest and 2 * len(row.cells) <= width) or (
        len(row.cells) == 1 < width
    )


def _spoilt_data(row: Sequence[str], before: Sequence[str]) -> bool:
    values = sum(map(cells.is_value, row))
    if not values:
        return not any(map(cells.is_word, row)) and "-" not in row
    names_before = not any(map(cells.is_value, before)) and filled(before) >= filled(row)
    return names_before or sum(map(cells.is_value, before)) > values > 0


def _names_the_time(groups: Row, names: Sequence[str]) -> bool:
    return any(roles.is_time(g) and not n for g, n in zip(groups.cells, names, strict=False))
