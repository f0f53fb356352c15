"""Time stamps in any unit or spelling, as seconds."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from actparse.arrays import Floats
from actparse.errors import DataError
from actparse.io import cells
from actparse.io.names import name_key

_UNITS = {
    1.0: ("s", "sec", "secs", "second", "seconds"),
    1e3: ("ms", "msec", "msecs", "milli", "millis", "millisecond", "milliseconds"),
    1e6: ("us", "\N{GREEK SMALL LETTER MU}s", "usec", "micros", "microsecond", "microseconds"),
    1e9: ("ns", "nsec", "nanos", "nanosecond", "nanoseconds"),
    1 / 60: ("min", "mins", "minute", "minutes"),
}
_TICKS = {word: ticks for ticks, words in _UNITS.items() for word in words}
# Seconds since 1970 stay below this until the year 5138; milliseconds passed it in 1973.
_EPOCH_CEILING = 1e11
# A clock that starts later than this (1973) is taken to count from 1970.
EPOCH_FLOOR = 1e8
# Bare stamps this far apart are more likely milliseconds than seconds.
DOUBTFUL_STEP = 4
_DURATION = re.compile(r"(-)?(?:(\d+) days?,? )?(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_DATE = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)")


@lru_cache(maxsize=2**16)
def words(name: str) -> tuple[str, ...]:
    """The words of a column's name.

    >>> words("#timeStampMs"), words("Time (s)")
    (('time', 'stamp', 'ms'), ('time', 's'))
    """
    return tuple(name_key(re.sub(r"(?<=[a-z])(?=[A-Z])|[#%]", " ", name)).split("_"))


def is_unit(word: str) -> bool:
    """Whether `word` names a unit of time."""
    return word in _TICKS


def stated_ticks(*names: str | None) -> float | None:
    """Ticks per second of the first unit that ends one of `names`, as in `time_ms`."""
    for name in names:
        if name and (last := words(name)[-1]) in _TICKS:
            return _TICKS[last]
    return None


def epoch_ticks(stamp: float) -> float:
    """Ticks per second that make `stamp` a date in our era; 1 for a small number."""
    return next((ticks for ticks in (1.0, 1e3, 1e6) if abs(stamp) < _EPOCH_CEILING * ticks), 1e9)


def counts_days(stamp: float, step: float) -> bool:
    """Whether bare stamps are a spreadsheet's days, from 2000 to 2100: too dense for seconds."""
    return 36_526 <= stamp < 73_051 and step < 5e-5


def unit_in_doubt(source: str, step: float) -> DataError:
    """The error for bare stamps that are `DOUBTFUL_STEP` or more apart."""
    return DataError(
        f"{source} has time stamps {step:g} apart, and does not state their unit. "
        "Give it with --time-unit s, ms, us, ns or frames."
    )


def from_datetimes(stamps: np.ndarray) -> Floats:
    """Seconds from datetime64 or timedelta64, NaN where absent."""
    spans = stamps - np.datetime64(0, "s") if stamps.dtype.kind == "M" else stamps
    return np.asarray(spans / np.timedelta64(1, "s"))


def from_text(texts: Sequence[str], place: Callable[[int], str]) -> Floats:
    """Seconds from ISO dates (UTC if they have no zone) or `h:mm:ss`, NaN where absent."""
    seconds = np.full(len(texts), np.nan)
    first_form = None
    for row, cell in enumerate(texts):
        if (text := cell.strip()) in cells.MISSING:
            continue
        try:
            seconds[row], form = _moment(text)
        except (ValueError, OverflowError):
            raise DataError(
                f"{place(row)}: {text[:80]!r} is not a time. Write seconds, h:mm:ss, or a "
                "date with the year first, like 2024-01-31T09:30:00.25."
            ) from None
        if form != (first_form := first_form or form):
            raise DataError(
                f"{place(row)}: {text[:80]!r} is {form}, but the first stamp is {first_form}. "
                "Write them alike."
            )
    return seconds


def _moment(text: str) -> tuple[float, str]:
    """The seconds in `text`, and the form that it has."""
    if found := _DURATION.fullmatch(text):
        days, hours, minutes = (int(part or 0) for part in found.groups()[1:4])
        total = ((days * 24 + hours) * 60 + minutes) * 60 + float(found[5].replace(",", "."))
        return -total if found[1] else total, "a time with no date"
    spelled = _DATE.sub(lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}", text.upper())
    moment = datetime.fromisoformat(spelled.replace("UTC", "Z").replace(" Z", "Z"))
    if moment.tzinfo:
        return moment.timestamp(), "a date with a zone"
    return moment.replace(tzinfo=UTC).timestamp(), "a date with no zone"
