"""Time stamps in any unit or spelling, as seconds."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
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
_ZONE = re.compile(r":\d\d(?:[.,]\d+)? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$", re.IGNORECASE)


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
    rows = [row for row, text in enumerate(texts) if text.strip() not in cells.MISSING]
    given = [texts[row].strip() for row in rows]
    if given and _DURATION.fullmatch(given[0]):
        seconds[rows] = [_duration(text) for text in given]
    elif given:
        seconds[rows] = _dates(given)
        zoned = np.array([bool(_ZONE.search(text)) for text in given])
        if not np.isnan(seconds[rows]).any() and zoned.any() and not zoned.all():
            raise DataError(
                f"{place(rows[int((zoned != zoned[0]).argmax())])}: some time stamps have a zone "
                "and others do not. Give all of them one."
            )
    for row in np.array(rows, dtype=int)[np.isnan(seconds[rows])][:1]:
        raise DataError(
            f"{place(row)}: {texts[row][:80]!r} is not a time. Write seconds, h:mm:ss, or a "
            "date with the year first, like 2024-01-31T09:30:00.25."
        )
    return seconds


def _duration(text: str) -> float:
    if not (found := _DURATION.fullmatch(text)):
        return np.nan
    days, hours, minutes, seconds = (
        float((n or "0").replace(",", ".")) for n in found.groups()[1:]
    )
    return (-1 if found[1] else 1) * (((days * 24 + hours) * 60 + minutes) * 60 + seconds)


def _dates(texts: Sequence[str]) -> Floats:
    import pandas as pd

    spelled = pd.Series(texts, dtype=str).str.upper().str.replace(",", ".").str.removesuffix("UTC")
    spelled = spelled.str.strip().where(spelled.str.match(r"\d{4}\D"))
    dates = pd.to_datetime(spelled, format="ISO8601", utc=True, errors="coerce")
    return from_datetimes(dates.dt.tz_localize(None).to_numpy())
