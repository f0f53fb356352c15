"""Several sensors' files on one clock, as one recording."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from actparse.data.recording import Recording
from actparse.errors import DataError
from actparse.io import limits
from actparse.io.names import name_key
from actparse.io.options import notice

# A file that covers less than this share of the first is worth a word.
_MOST_OF_IT = 0.9
_FASTER = 1.5


def joined(parts: Sequence[Recording], sources: Sequence[object]) -> Recording:
    """The first of `parts`, with the channels of all. Each frame has their latest values.

    A name that an earlier part has gets its part's number, as in `x_2`.
    """
    first, channels = parts[0], list(parts[0].channels)
    limits.check_table(sources[0], len(first), sum(len(part.channels) for part in parts))
    columns = [first.values]
    for number, (part, source) in enumerate(zip(parts[1:], sources[1:], strict=True), start=2):
        rows = _latest_rows(first, part, sources[0], source)
        inside = (rows >= 0) & (rows < len(part))
        if not inside.any():
            raise DataError(
                f"{source} ({_span(part)}) and {sources[0]} ({_span(first)}) have no moment in "
                "common. To be joined, their time stamps must be on one clock."
            )
        if (share := inside.mean()) < _MOST_OF_IT:
            notice(
                "%s covers %.0f%% of %s, and is missing elsewhere.", source, 100 * share, sources[0]
            )
        columns.append(
            np.where(inside[:, None], part.values.take(rows, axis=0, mode="clip"), np.nan)
        )
        taken = set(map(name_key, channels))
        channels += [f"{x}_{number}" if name_key(x) in taken else x for x in part.channels]
    return replace(first, values=np.hstack(columns), channels=channels, categorical=False)


def _latest_rows(first: Recording, part: Recording, lead: object, source: object) -> np.ndarray:
    frames = np.arange(len(first))
    if not (first.rate and part.rate):
        if first.rate or part.rate or len(first) != len(part):
            raise DataError(
                f"{source if first.rate else lead} has no time stamps, so {source} cannot be "
                f"joined to {lead}. Add a time column, or give --rate."
            )
        return frames
    if part.rate > _FASTER * first.rate:
        notice(
            "%s is at %g Hz, but joined at the %g Hz of %s.", source, part.rate, first.rate, lead
        )
    # The slack is for stamps that were rounded.
    slack = 0.05 / max(first.rate, part.rate)
    seconds = (first.origin - part.origin) + frames / first.rate + slack
    return np.floor(seconds * part.rate).astype(np.intp)


def _span(recording: Recording) -> str:
    return f"{recording.origin:.1f} to {recording.clock.seconds(len(recording)):.1f} s"
