"""Fitting a recording to the channels and the rate that a model expects."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording, numbered_channels
from actparse.errors import DataError, LimitError
from actparse.io import limits, roles
from actparse.io.names import listed, match_channels, name_key
from actparse.io.options import notice
from actparse.io.signals.poses import PointFilter


def conform(recording: Recording, channels: Sequence[str], rate: float | None) -> Recording:
    """Fit a recording to what a model takes.

    Parameters
    ----------
    recording : Recording
        Its channels are matched by name, or by position if either side has only numbers for names.
    channels : sequence of str
        The channels of the result, in order.
    rate : float or None
        The frames per second of the result, if the recording has a rate too.

    Returns
    -------
    Recording
        With its labels on the new frames. Pose points that were not seen are missing.

    Raises
    ------
    DataError
        If the recording lacks one of `channels`.
    """
    recording = _without_unseen_points(recording)
    if tuple(channels) != recording.channels:
        recording = replace(recording, values=_select(recording, channels), channels=channels)
        recording = _without_unseen_points(recording)
    if rate and recording.rate and rate != recording.rate:
        recording = _resample(recording, rate / recording.rate, rate)
    return recording


def common_channels(recordings: Sequence[Recording]) -> tuple[str, ...]:
    """The channels to learn from: those of most recordings, or every class of hard labels."""
    if all(recording.categorical for recording in recordings):
        return tuple(sorted({name for recording in recordings for name in recording.channels}))
    return usual_channels([recording.channels for recording in recordings])


def usual_channels(sets: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """The channels that more than half of these sets have. The others are mentioned."""
    uses = Counter(key for names in sets for key in set(map(name_key, names)))
    spelled = {name_key(name): name for names in reversed(sets) for name in names}
    common = {key for key, count in uses.items() if 2 * count > len(sets)}
    fullest = max(([n for n in names if name_key(n) in common] for names in sets), key=len)
    usual = [*fullest, *(spelled[key] for key in sorted(common - set(map(name_key, fullest))))]
    if usual and (rare := sorted(spelled[key] for key in uses.keys() - common)):
        notice("The channels %s are in too few recordings, and are not used.", listed(rare))
    return tuple(usual or sets[0])


def common_rate(recordings: Sequence[Recording]) -> float | None:
    """The rate to learn at: the median of those that are known."""
    rates = [recording.rate for recording in recordings if recording.rate]
    return median_low(rates) if rates else None


def _without_unseen_points(recording: Recording) -> Recording:
    values = PointFilter(recording.channels).apply(recording.values)
    return recording if values is recording.values else replace(recording, values=values)


def _select(recording: Recording, channels: Sequence[str]) -> Floats:
    values, found = recording.values, recording.channels
    try:
        positions = match_channels(found, channels)
    except DataError as error:
        raise DataError(f"{recording.name}: {error}") from None
    absent = [name for name, at in zip(channels, positions, strict=True) if at is None]
    if recording.categorical and len(absent) < len(channels):
        # A class that the other model never gave is a measured zero.
        never = np.where(np.isnan(values[:, 0]), np.nan, 0.0)
        return np.column_stack([never if at is None else values[:, at] for at in positions])
    unnamed = not recording.categorical and found == numbered_channels(len(found))
    other_width = len(found) != len(channels)
    if unnamed and other_width and (absent or tuple(channels) == numbered_channels(len(channels))):
        hint = " Time must be axis 0: use --transpose." if len(values) == len(channels) else ""
        raise DataError(
            f"{recording.name} has {len(found)} unnamed channels; expected {len(channels)}: "
            f"{listed(channels)}.{hint}"
        )
    if not absent:
        return values[:, np.array(positions)]
    if len(absent) < len(channels) and all(map(roles.is_bookkeeping, absent)):
        # A model of format 1 may have learned from such columns, which are not read as channels.
        notice("%s: the model's channels %s count as missing.", recording.name, listed(absent))
        never = np.full(len(values), np.nan)
        return np.column_stack([never if at is None else values[:, at] for at in positions])
    by_position = unnamed or tuple(channels) == numbered_channels(len(found))
    if by_position and not recording.categorical:
        return values
    raise DataError(
        f"{recording.name} lacks the channels {listed(absent)}. It has {listed(found)}. "
        "Rename its columns, or add empty ones for what was not measured."
    )


def _resample(recording: Recording, ratio: float, rate: float) -> Recording:
    """Each new frame takes the latest old one.

    Blending would look ahead, blur dropouts, and invent values where a tracker swaps two points.
    """
    frames = len(recording) * ratio
    if frames > limits.most_frames(*recording.values.shape):
        raise LimitError(
            f"{recording.name} is at {recording.rate:g} Hz, and at the model's {rate:g} Hz it "
            f"would have {frames:,.0f} frames. Check --time-unit and --rate, or split it."
        )
    length = max(round(frames), 1)
    if math.isclose(frames, len(recording), abs_tol=0.5):
        return replace(recording, rate=rate)
    sources = np.minimum((np.arange(length) / ratio + 1e-6).astype(np.intp), len(recording) - 1)
    return recording.resampled(sources, rate)
