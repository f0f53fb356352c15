"""What a model knows of its training signals, apart from their steps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats
from actparse.detectors.monitor.adaptation import ChannelProfile, Correction, quantiles_of
from actparse.detectors.monitor.familiarity import FamiliarityModel
from actparse.detectors.monitor.glitches import GlitchFilter, without_glitches
from actparse.storage import Chance, Count, Positive

# Corrections are tried on a stretch of at most so many spans of votes.
TRIED_SPANS = 12
# Two levels this close are as good, and the simpler correction wins.
_SAME_LEVEL = 0.03
# Up to this liveliness someone is at rest, and from twice that surely not.
_RESTING = 0.35


@dataclass(frozen=True, eq=False)
class SignalModel:
    """The values, ranges and patterns of the training signals.

    A correction must lower the level of strangeness by `least_gain`, to a usual one. A mere change
    of units may leave a new person, if it lowers it by `clear_gain`. Nearly all background in
    training lasted at most `longest_background` frames.
    """

    glitches: GlitchFilter
    profile: ChannelProfile
    familiarity: FamiliarityModel
    least_gain: Chance
    clear_gain: Chance
    longest_background: Positive

    def check(self, channels: int) -> None:
        """Raise `ValueError` unless it takes so many channels."""
        for part in (self.glitches, self.profile, self.familiarity):
            part.check(channels)

    def cleaned(self, values: Floats) -> Floats:
        """(frames, channels) `values` with NaN for each glitch."""
        return without_glitches(self.glitches, values, np.zeros(values.shape[1], np.int64))

    def correction(self, values: Floats, level: float) -> Correction | None:
        """What plainly makes `values`, whose strangeness has this `level`, familiar again."""
        model, best = self.familiarity, None
        if level < self.least_gain:
            return None
        most = TRIED_SPANS * model.span * model.stride
        tried, bar = values[max(len(values) - most, 0) // 2 :][:most], level - self.least_gain
        if len(tried) < len(values):
            bar = min(level, model.level(self.cleaned(tried))) - self.least_gain
        for correction in self.profile.corrections(self.cleaned(values)):
            corrected = self.cleaned(correction.apply(tried))
            # Someone may rest anywhere, which says nothing of where the sensor stands.
            if correction.offsets.any() and self.liveliness(corrected) < 2 * _RESTING:
                continue
            found = model.level(corrected)
            clear = not correction.offsets.any() and found < level - self.clear_gain
            if found < min(bar, model.release if clear else model.usual):
                best, bar = correction, found - _SAME_LEVEL
        return best

    def doubt_of_background(self, frames: float, level: float, liveliness: float) -> float:
        """The chance that what passes for so long a background is something never seen.

        An unknown signal tends to become background, which has no order to break. But someone
        who hardly moves is resting, in whatever pose.
        """
        model = self.familiarity
        strange = (level - model.typical) / ((model.limit - model.typical) / 2)
        moving = liveliness / _RESTING - 1
        return float(np.clip([strange, frames / self.longest_background - 1, moving], 0, 1).prod())

    def liveliness(self, values: Floats) -> float:
        """The usual channel's range in `values`, as a share of its range in training."""
        seen, usual = (
            each[-3] - each[2] for each in (quantiles_of(values), self.profile.quantiles)
        )
        shares = seen[usual > 0] / usual[usual > 0]
        shares = shares[np.isfinite(shares)]
        return float(np.median(shares)) if len(shares) else 1.0


@dataclass(frozen=True, eq=False)
class SignalMonitor:
    """Says where a signal can be read. Without a model of `signals`, it only finds gaps.

    A tracker reports a gap that is longer than `brief_gap` frames. One that is longer than
    `usual_gap` can hide a step.
    """

    brief_gap: Count = 0
    usual_gap: Count = 0
    signals: SignalModel | None = None
