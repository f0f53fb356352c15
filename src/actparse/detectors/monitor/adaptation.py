"""Undoing a change of a sensor's units, gain or position, judged by the channels' quantiles."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Bools, Float64s, Floats, Int64s
from actparse.storage import Positive, require_shape, require_within

# The outer ones are where a task reaches to, which varies less than where people rest.
SHARES = (0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 0.99)
_SAMPLE_FRAMES = 20_000


class Correction(NamedTuple):
    """Values become `values * gains + offsets`. Both are (channels,)."""

    gains: Float64s
    offsets: Float64s

    def apply(self, values: Floats) -> Floats:
        """The corrected values. A frame of zeros is a dropout, and stays one."""
        with np.errstate(over="ignore"):
            return values * self.gains + self.offsets * values.any(axis=-1, keepdims=True)

    def describe(self, channels: Sequence[str]) -> str:
        """What it does, as in "every channel was multiplied by 10"."""
        gains, offsets, parts = self.gains, self.offsets, []
        if (gains == gains[0]).all() and gains[0] != 1:
            parts.append(f"every channel was multiplied by {gains[0]:.3g}")
        elif (gains != 1).any():
            parts.append(_some(channels, gains, gains != 1, "multiplied by {:.3g}"))
        if offsets.any():
            parts.append(_some(channels, offsets, offsets != 0, "shifted by {:+.3g}"))
        return ", and ".join(parts)


def _some(channels: Sequence[str], amounts: Floats, changed: Bools, change: str) -> str:
    places = np.flatnonzero(changed)
    named = [f"{channels[place]!r} was {change.format(amounts[place])}" for place in places[:2]]
    return ", ".join(named) + f" and so on for {len(places) - 2} more" * (len(places) > 2)


class ChannelProfile(NamedTuple):
    """The (`SHARES`, channels) quantiles of the training recordings.

    Channels with the same entry of `axes` are one axis of several points, and move together.
    Training covered gains up to a factor of `gain`, and offsets up to `offset` deviations.
    """

    quantiles: Float64s
    deviations: Float64s
    axes: Int64s
    gain: Positive
    offset: Positive

    def check(self, channels: int) -> None:
        """Raise `ValueError` unless it describes so many channels."""
        require_shape(self.quantiles, (len(SHARES), channels), "quantiles")
        require_shape(self.deviations, (channels,), "deviations")
        require_shape(self.axes, (channels,), "axes")
        require_within(self.axes, 0, channels, "axes")

    def corrections(self, values: Floats) -> list[Correction]:
        """Ways to bring `values` into the range of training, the simplest first.

        There are none if they differ from it by no more than training covered.
        """
        seen = quantiles_of(values)
        usable = (self.deviations > 0) & np.isfinite(seen).all(axis=0) & (seen[-1] > seen[0])
        if not usable.any():
            return []
        with np.errstate(all="ignore"):
            found = list(self._fitted(seen, usable))
        return [each for each in found if np.isfinite(each).all()]

    def _fitted(self, seen: Floats, usable: Bools) -> Iterator[Correction]:
        ones, wanted = np.ones(len(usable)), self.quantiles
        sizes = np.sqrt(np.square(wanted).sum(axis=0) / np.square(seen).sum(axis=0))
        ranges = (wanted[-2] - wanted[1]) / (seen[-2] - seen[1])
        gain, spread = (float(np.median(ratios[usable])) for ratios in (sizes, ranges))
        # A change of units is most often a power of ten, which an estimate only comes near.
        power = 10.0 ** np.round(np.log10(gain))
        if power != 1 and abs(np.log(gain / power)) < 3 * np.log(self.gain):
            yield Correction(power * ones, 0 * ones)
        if self._is_uncovered(gain):
            yield Correction(gain * ones, 0 * ones)
        for gains in (ones, spread * ones) if self._is_uncovered(spread) else (ones,):
            offsets = self._by_axis(np.median(wanted - seen * gains, axis=0), usable, 0.0)
            if (np.abs(offsets) > self.offset * self.deviations)[usable].any():
                yield Correction(gains, offsets)
        # Some channels only, such as those of one sensor among several.
        own = np.exp(self._by_axis(np.log(ranges), usable, 0.0))
        far = np.abs(np.log(own)) > 6 * np.log(self.gain)
        if far.any() and not far[usable].all():
            powers = 10.0 ** np.round(np.log10(own))
            yield Correction(np.where(far, np.where(powers != 1, powers, own), 1.0), 0 * ones)

    def _is_uncovered(self, gain: float) -> bool:
        return bool(abs(np.log(gain)) > np.log(self.gain))

    def _by_axis(self, amounts: Floats, usable: Bools, otherwise: float) -> Floats:
        counts = np.bincount(self.axes, usable)[self.axes]
        totals = np.bincount(self.axes, np.where(usable, amounts, 0))[self.axes]
        return np.where(counts > 0, totals / counts, otherwise)


def quantiles_of(values: Floats) -> Floats:
    """(`SHARES`, channels), with NaN for a channel that was never measured."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanquantile(values[:: 1 + len(values) // _SAMPLE_FRAMES], SHARES, axis=0)
