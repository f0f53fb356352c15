"""The rate and the start time that a file states above its data."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from actparse.errors import DataError
from actparse.io import cells, times
from actparse.io.text import Row

# A name, a number and perhaps a unit, as in `// Update Rate: 100.0Hz` or in two cells.
_STATEMENT = re.compile(
    r"(?:^|(?<=[\t;,|]))\W*(?P<name>[^\W\d][A-Za-z _()\[\]/]{0,40}?)[\s:=]{1,20}"
    r"(?P<number>\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?) ?(?P<unit>[A-Za-z/]*)\s*(?=[\t;,|]|$)"
)
_RATE_WORDS = {"rate", "samplerate", "framerate", "frequency", "freq", "fs", "fps", "hz"}
_PERIOD_WORDS = {"interval", "period"}
# Any other word makes it the rate of something else: `heart rate`, `cutoff frequency`.
_SAMPLING_WORDS = {
    *("sample", "samples", "sampling", "sampled", "frame", "frames", "update", "output", "data"),
    *("export", "capture", "recording", "recorded", "acquisition", "at", "in", "per", "second"),
}
_HERTZ = {"": 1.0, "hz": 1.0, "fps": 1.0, "khz": 1000.0}
_FASTEST = 1e6
_SHORTEST_DATE = 8


def stated_rate(cell: str) -> float | None:
    """The rate in a cell of an export's header, if it is one."""
    rate = cells.number(cell.replace(",", "."))
    return rate if rate and 0 < rate < math.inf else None


def remarked_rate(rows: Sequence[Row]) -> float | None:
    """The frames per second that these rows of titles and remarks state, if they agree on one."""
    lines = ("\t".join(cell.strip() for cell in row.cells[:64])[:1000] for row in rows)
    rates = {_rate(**found.groupdict()) for line in lines for found in _STATEMENT.finditer(line)}
    rates.discard(None)
    return rates.pop() if len(rates) == 1 else None


def is_start_row(row: Sequence[str]) -> bool:
    """Whether every cell of a row holds the same date."""
    return _date(_repeated(row)) is not None


def start_and_rate(data: Sequence[Row]) -> tuple[float, float] | None:
    """The start time and the rate, if the first two rows repeat them for each column."""
    if len(data) < 3 or max(len(row.cells[0]) for row in data[:2]) < _SHORTEST_DATE:
        return None
    if _date(data[2].cells[0].strip()) is not None:
        return None
    first, second = (_repeated(row.cells) for row in data[:2])
    for start, rate in ((_date(first), stated_rate(second)), (_date(second), stated_rate(first))):
        if start is not None and rate is not None and rate < _FASTEST:
            return start, rate
    return None


def _rate(name: str, number: str, unit: str) -> float | None:
    words, unit = set(times.words(name)) - _SAMPLING_WORDS, unit.lower()
    if (value := stated_rate(number)) is None:
        return None
    if words <= _RATE_WORDS and (words or unit) and unit in _HERTZ:
        return value * _HERTZ[unit]
    units = {word for word in (*words, unit) if times.is_unit(word)}
    is_period = (
        words - units <= _PERIOD_WORDS and words - units and len(words) < len(times.words(name))
    )
    if is_period and len(units) == 1:
        return (times.stated_ticks(*units) or 1.0) / value
    return None


def _repeated(row: Sequence[str]) -> str:
    """The one value in all of a row's cells, however each spells it."""
    given = {_plain(cell.strip()) for cell in row[:64] if cell.strip() not in cells.MISSING}
    return given.pop() if len(given) == 1 else ""


def _plain(cell: str) -> str:
    number = ("," in cell and cells.number(cell, ",")) or cells.number(cell)
    return cell if number is None else repr(number)


def _date(cell: str) -> float | None:
    """Seconds since 1970, if the cell holds a date in this century."""
    if cells.is_moment(cell):
        try:
            seconds = float(times.from_text([cell], str)[0])
        except DataError:
            return None
    else:
        stamp = cells.number(cell.replace(",", ".")) or 0.0
        seconds = stamp / times.epoch_ticks(stamp)
    return seconds if 9.5e8 < seconds < 4.1e9 else None
