"""Putting rows with rounded, jittery, repeated or missing time stamps on an even clock."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.clock import Clock
from actparse.errors import DataError, LimitError
from actparse.io import limits
from actparse.io.signals.counters import DISORDER

# In frames. On an unsteady clock, a shorter wait for the next row is not a dropout.
LONGEST_WAIT = 2.5
_LONG_DROPOUT = 8
_FEWEST_PACKETS = 8
_MEDIAN_ROWS = 9
_PATTERN_ROWS = 24
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Timeline:
    """`frames` holds each row's frame. On an `irregular` clock, short waits repeat a row."""

    clock: Clock
    frames: Ints
    irregular: bool = False

    @property
    def length(self) -> int:
        """The number of frames, dropouts included."""
        return int(self.frames[-1]) + 1

    def arrange(self, values: Floats, *, average: bool = True) -> Floats:
        """(rows, channels) to (frames, channels). Rows that share a frame are merged."""
        is_new = self.frames[1:] > self.frames[:-1]
        if len(values) == self.length and is_new.all():
            return values
        firsts = np.flatnonzero(np.concatenate([[True], is_new]))
        if len(firsts) < len(values):
            values = _averages(values, firsts) if average else values[firsts]
        frames = self.frames[firsts]
        arranged = np.full((self.length, values.shape[1]), np.nan)
        arranged[frames] = values
        if self.irregular:
            waits = np.diff(frames)
            for late in (1, 2):
                held = np.flatnonzero((waits > late) & (waits <= 3))
                arranged[frames[held] + late] = values[held]
        return arranged


def time_order(stamps: Floats, place: Callable[[int], str]) -> Ints | None:
    """The rows in the order of their stamps, or None if they already are."""
    if not (stamps[1:] < stamps[:-1]).any():
        return None
    steps = np.diff(stamps)
    if (steps <= 0).all():
        return np.arange(len(stamps))[::-1]
    behind = np.maximum.accumulate(stamps) - stamps
    usual = float(np.median(steps[steps > 0]))
    if behind.max() > min(DISORDER * usual, np.ptp(stamps) / 2):
        row = int(behind.argmax())
        raise DataError(
            f"{place(row)}: time goes back by {behind[row]:g} s. Correct the stamp, sort the "
            "rows, or split the file where its clock restarts."
        )
    return np.argsort(stamps, kind="stable")


def is_countable(counter: Floats) -> bool:
    """Whether a counter's steps are whole multiples of one that is common."""
    steps = np.diff(counter[np.isfinite(counter)])
    steps = steps[steps > 0]
    if not len(steps) or steps.max() > 2**53:
        return not len(steps)
    return bool(np.mean(steps == (least := steps.min())) >= 0.1 and not (steps % least).any())


def counted_timeline(counter: Floats, channels: int, place: Callable[[int], str]) -> Timeline:
    """The frames of an ordered, countable `counter`, on a clock that ticks in its numbers."""
    steps = np.diff(counter)
    stride = float(steps[steps > 0].min()) if steps.any() else 1.0
    _check_length((counter[-1] - counter[0]) / stride, steps, channels, place, "the counter", "")
    return Timeline(Clock(1 / stride), np.rint((counter - counter[0]) / stride).astype(np.intp))


def even_timeline(
    stamps: Floats,
    channels: int,
    place: Callable[[int], str],
    *,
    copies: bool = False,
    counter: Floats | None = None,
) -> Timeline:
    """The even clock that fits ordered `stamps` in seconds. A dropout keeps its length.

    `copies` says that rows with one stamp are one measurement, however many there are. A
    `counter` that has jumps gives the frames, if the stamps bear it out.
    """
    first, times = float(stamps[0]), stamps - stamps[0]
    if len(times) == 1:
        return Timeline(Clock(None, first), np.zeros(1, np.intp))
    if times[-1] == 0:
        raise DataError(
            f"{place(1)}: every row has the same time stamp. A spreadsheet may have rounded "
            "them. Export the file again, or remove that column and use --rate."
        )
    rows = np.arange(len(times))
    if np.ptp(times * (rows[-1] / times[-1]) - rows) < 0.25:  # The usual case, and quick.
        rate, origin = fit_clock(rows, times)
        return Timeline(Clock(rate, first + origin), rows)
    if counter is not None and _has_jumps(counter):
        frames = counted_timeline(counter, channels, place).frames
        rate, origin = fit_clock(frames, times)
        if _drift(frames, (times - origin) * rate) <= 0.75:
            return Timeline(Clock(rate, round(first + origin, 9)), frames)
    times = times if copies else _spread_repeats(times)
    waits = np.diff(times)
    period, steady = _period(waits)
    _check_length(times[-1] / period, waits, channels, place, "time", " s")
    for frames, allowed in _candidates(times, waits / period, steady):
        rate, origin = fit_clock(frames, times)
        if _drift(frames, (times - origin) * rate) <= allowed:
            return Timeline(Clock(rate, round(first + origin, 9)), frames)
    # The source's clock wanders, so counting rows would drift. Each takes its nearest frame.
    rate = _round_rate(1 / period, 0.002)
    return Timeline(Clock(rate, first), _without_blips(np.rint(times * rate).astype(np.intp)), True)


def fit_clock(frames: Ints | Floats, times: Floats) -> tuple[float, float]:
    """The rate and origin that fit best: a round rate and the first stamp, if they do as well."""
    stride = max(len(frames) // _SAMPLE_ROWS, 1) | 1
    counts, seconds = frames[::stride].astype(float), times[::stride]
    centred = counts - counts.mean()
    period = float(centred @ (seconds - seconds.mean()) / (centred @ centred))
    noise = float(np.std((seconds - seconds.mean()) / period - centred))
    rate = _round_rate(1 / period, min(0.02 + 2 * noise, 0.25) / float(np.ptp(counts)))
    origins = seconds - counts / rate
    origin = float(np.sort(origins)[[(len(origins) - 1) // 2, len(origins) // 2]].mean())
    return rate, float(origins[0]) if abs(origin - origins[0]) * rate < 0.25 else origin


def _check_length(
    length: float, waits: Floats, channels: int, place: Callable[[int], str], what: str, unit: str
) -> None:
    if length >= (most := limits.most_frames(len(waits) + 1, channels)):
        raise LimitError(
            f"{place(int(waits.argmax()) + 1)}: {what} jumps by {waits.max():,.6g}{unit}, and with "
            f"its dropouts the recording would pass the limit of {most:,} frames. Correct that "
            "row, or split the file there."
        )


def _has_jumps(counter: Floats) -> bool:
    """Whether a counter rises with every row, mostly by whole frames, and skips only so many."""
    steps = np.diff(counter)
    if not (steps > 0).all() or steps.min() == steps.max() or not is_countable(counter):
        return False
    return bool(steps.sum() / steps.min() < max(4 * len(counter), _SAMPLE_ROWS))


def _round_rate(rate: float, tolerance: float) -> float:
    def candidates() -> Iterator[float]:
        yield float(round(rate))
        if round(rate * 1.001) in (24, 30, 48, 60, 120, 240):  # The rates of NTSC video.
            yield round(rate * 1.001) / 1.001
        yield from (float(f"{rate:.{digits}g}") for digits in (3, 4, 5))

    return next((c for c in candidates() if c and abs(c / rate - 1) <= tolerance), rate)


def _spread_repeats(times: Floats) -> Floats:
    """Stamps coarser than the rate, or one to a packet, become one time for each row."""
    waits = np.diff(times)
    # Packets come at least once a second; rows that are further apart are separate stretches.
    within_packet = 0.1 * float(np.minimum(waits, 1.0).mean())
    is_first = waits > within_packet
    if is_first.mean() > 0.75:
        return times
    if is_first.sum() < _FEWEST_PACKETS or np.median(waits[is_first]) > 1.1:
        is_first = waits > 0
    firsts = np.flatnonzero(np.concatenate([[True], is_first]))
    counts, spans = np.diff(firsts, append=len(times)), np.diff(times[firsts])
    if np.median(counts) == 1:
        return times
    periods = spans / counts[:-1]
    usual = float(np.median(periods[1:] if len(periods) > 1 else periods))
    late = spans > 1.5 * np.median(spans)
    periods = np.append(np.where(late, np.minimum(periods, usual), periods), usual)
    starts = times[firsts]
    if periods[0] > usual:  # The recording began part of the way through its first stamp.
        periods[0], starts[0] = usual, starts[1] - usual * counts[0]
    within = np.arange(len(times)) - np.repeat(firsts, counts)
    return np.repeat(starts, counts) + within * np.repeat(periods, counts)


def _period(waits: Floats) -> tuple[float, bool]:
    """The usual time between rows, and whether nearly all waits are whole multiples of it."""
    sample = waits[:: max(len(waits) // _SAMPLE_ROWS, 1) | 1]
    sample = sample[sample > 0] if (sample > 0).any() else waits[waits > 0]
    period = float(np.quantile(sample, 0.5, method="lower"))
    if shorter := _period_under_heavy_loss(waits[:_SAMPLE_ROWS], period):
        return shorter, True
    for _ in range(2):
        near = np.abs(waits - period) <= 0.55 * period
        period = float(waits[near].mean()) if near.any() else period
    multiples = sample[sample < 8 * period] / period
    if np.mean(np.abs(multiples - np.rint(multiples)) < 0.3) >= 0.97:
        return period, True
    longer = float(np.quantile(sample, 0.9, method="lower"))
    return float(waits[waits <= LONGEST_WAIT * max(period, longer)].mean()), False


def _period_under_heavy_loss(waits: Floats, usual: float) -> float | None:
    """A period well below the `usual` wait, if nearly all waits are whole multiples of it."""
    waits = waits[waits > 0]
    if len(waits) < 2 * _PATTERN_ROWS:
        return None
    short = float(np.quantile(waits, 0.04, method="lower"))
    period = float(np.median(waits[waits < 1.5 * short]))
    if not usual / 8 < period < 0.75 * usual:
        return None
    waits = waits[waits < 24 * period]
    for longest in (2.5, 5.5, 24):
        near = waits[waits < longest * period]
        period = float(near.sum() / np.rint(near / period).clip(1).sum())
    steps = np.rint(waits / period).clip(1)
    if np.mean(np.abs(waits / period - steps) < 0.25) < 0.97:
        return None
    # Stamps that are only rounded also wait one tick or two, but in a steady pattern.
    spans = np.convolve(steps, np.ones(_PATTERN_ROWS), "valid")
    middle = float(np.median(spans))
    is_pattern = np.mean(np.abs(spans - middle) <= 1) > 0.7 and middle % _PATTERN_ROWS
    return None if is_pattern else period


def _candidates(times: Floats, waits: Floats, steady: bool) -> Iterator[tuple[Ints, float]]:
    """Ways to number the rows, from `waits` in frames, each with the drift that it may leave."""
    steps = np.rint(waits)
    if not steady:
        longest = max(LONGEST_WAIT, 1.5 * float(np.quantile(waits, 0.9, method="lower")))
        steps[waits <= longest] = 1
        yield np.arange(len(times)), 0.4
    if steps.max() > _LONG_DROPOUT:
        steps = _with_exact_dropouts(steps, times)
    yield _without_blips(np.concatenate([[0], np.cumsum(steps)]).astype(np.intp)), 0.75


def _with_exact_dropouts(steps: Floats, times: Floats) -> Floats:
    """A long dropout magnifies any error in the period, so fit it to the stretches between."""
    long = steps > _LONG_DROPOUT
    stretch = np.concatenate([[0], np.cumsum(long)])
    counts, seconds = (
        values - (np.bincount(stretch, values) / np.bincount(stretch))[stretch]
        for values in (np.concatenate([[0], np.cumsum(steps)]), times)
    )
    if not (spread := float(counts @ counts)):
        return steps
    period = float(counts @ seconds) / spread
    error = float(np.std(seconds / period - counts)) / spread**0.5
    return np.where(long, np.rint(np.diff(times) * _round_rate(1 / period, 4 * error)), steps)


def _without_blips(frames: Ints) -> Ints:
    """Undo late stamps: a skipped frame soon followed by a shared one was neither."""
    rows = np.arange(len(frames))
    skipped = frames - rows
    if (np.diff(skipped) >= 0).all():
        return frames
    smoothed = np.maximum.accumulate(rows + _running_median(skipped))
    return smoothed - smoothed[0]


def _drift(frames: Ints, positions: Floats) -> float:
    """How far, in frames, the stamps stay away from their frames, jitter aside."""
    errors = positions - frames
    if (worst := float(np.abs(errors).max())) <= 0.5:
        return worst
    width = min(len(errors), 64)
    whole = len(errors) // width * width
    return float(np.abs(errors[:whole].reshape(-1, width).mean(axis=1)).max())


def _running_median(values: Ints) -> Ints:
    from scipy.ndimage import median_filter

    return np.asarray(median_filter(values, _MEDIAN_ROWS, mode="nearest"))


def _averages(values: Floats, firsts: Ints) -> Floats:
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore", over="ignore"):
        sums = np.add.reduceat(np.where(known, values, 0.0), firsts)
        return np.asarray(sums / np.add.reduceat(known, firsts, dtype=np.intp))
