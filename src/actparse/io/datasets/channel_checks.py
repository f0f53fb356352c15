"""Warnings about channels that `fit` accepts, but that are probably not what was meant."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.io.names import listed, name_key

_CLOCKLIKE_FRAMES = 50
_SAMPLED_FRAMES = 1000
# A recording is on another scale if half of its channels are off by the first factor (g against
# m/s^2 is 9.8), or any of them by the second (mm against m is 1000).
_MANY_OFF, _ANY_OFF = 6.0, 300.0


class ChannelChecks:
    """Takes one recording at a time, and keeps only a few numbers of each."""

    def __init__(self) -> None:
        self._faults: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._scales: dict[str, dict[str, Floats]] = {}
        self._spellings: dict[str, str] = {}

    def add(self, recording: Recording) -> None:
        """Look at a recording of measurements."""
        values = recording.values
        lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
        rising = (values[1:] > values[:-1]).all(axis=0) & (len(values) >= _CLOCKLIKE_FRAMES)
        for fault, channels in (
            ("has no values", np.isnan(lowest)),
            ("is constant", (lowest == highest) & (len(values) > 1)),
            ("rises with every frame, like a clock (see --time-column),", rising),
        ):
            for index in np.flatnonzero(channels).tolist():
                self._faults[recording.channels[index], fault].append(recording.name)
        keys = list(map(name_key, recording.channels))
        self._spellings.update(zip(keys, recording.channels, strict=True))
        self._scales[recording.name] = dict(zip(keys, _log_scales(values), strict=True))

    def warnings(self) -> list[str]:
        """All that was noticed."""
        faults = [
            f"Channel {channel!r} {fault} in {listed(names)}."
            for (channel, fault), names in self._faults.items()
        ]
        return faults + (self._other_scales() if len(self._scales) > 1 else [])

    def _other_scales(self) -> list[str]:
        absent = np.full(2, np.nan)
        logs = np.array(
            [[one.get(key, absent) for key in self._spellings] for one in self._scales.values()]
        )
        off = logs - _quantile(logs, 0.5)
        # Another unit changes size and spread alike. Another place, or more motion, changes one.
        agree = np.abs(off[..., 0] - off[..., 1]) < np.abs(off).max(axis=2) / 2
        factors = np.where(agree, off.mean(axis=2), 0.0)
        comparable = ~np.isnan(off).any(axis=2)
        found = []
        for name, factor, known in zip(self._scales, factors, comparable, strict=True):
            for signed in (factor, -factor):
                many = signed > np.log(_MANY_OFF)
                is_most = 2 * many.sum() >= known.sum() > 0
                if (chosen := many if is_most else signed > np.log(_ANY_OFF)).any():
                    found.append(self._message(name, chosen, np.median(factor[chosen])))
        return found

    def _message(self, name: str, chosen: np.ndarray, log_factor: float) -> str:
        channels = [one for one, on in zip(self._spellings.values(), chosen, strict=True) if on]
        factor = float(f"{np.exp(min(abs(log_factor), 700)):.1g}")
        return (
            f"{name} is on another scale than the rest: its values are about {factor:,.0f} times "
            f"{'larger' if log_factor > 0 else 'smaller'} in {listed(channels)}. "
            "If it is in another unit, such as mm for m, convert it."
        )


def _log_scales(values: Floats) -> Floats:
    """The logarithms of each channel's size and spread, (channels, 2). NaN if it stands still."""
    sample = values[:: max(len(values) // _SAMPLED_FRAMES, 1)]
    low, high = _quantile(sample, 0.02), _quantile(sample, 0.98)
    scales = np.column_stack([np.maximum(np.abs(low), np.abs(high)), high / 2 - low / 2])
    return np.log(np.where(scales[:, 1:] > 0, scales, np.nan))


def _quantile(values: Floats, share: float) -> Floats:
    """The lower quantile along axis 0, without NaN. NumPy's own goes column by column."""
    ranks = (share * (np.count_nonzero(~np.isnan(values), axis=0) - 1)).astype(np.intp)
    return np.asarray(np.take_along_axis(np.sort(values, axis=0), ranks[None], axis=0)[0])
