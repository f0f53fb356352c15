"""Why a signal is unlike those of training, in words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.detectors.monitor.adaptation import ChannelProfile, quantiles_of

# Ranges differ when one is this many times the other, or their middles lie this many ranges apart.
_FAR_FACTOR, _FAR_SHIFT = 1.6, 0.3
_UNITS_FACTOR = 5.0


def likely_cause(profile: ChannelProfile, values: Floats, channels: Sequence[str]) -> str:
    """The channel whose range is furthest from training's, and what to check."""
    (low, high), (usual_low, usual_high) = quantiles_of(values)[[0, -1]], profile.quantiles[[0, -1]]
    with np.errstate(all="ignore"):
        factors = (high - low) / (usual_high - usual_low)
        shifts = np.abs(low + high - usual_low - usual_high) / 2 / (usual_high - usual_low)
        oddness = np.fmax(np.abs(np.log(factors)) / np.log(_FAR_FACTOR), shifts / _FAR_SHIFT)
    worst = int(np.nan_to_num(oddness, nan=0.0).argmax())
    ranges = (
        f"{channels[worst]!r} runs from {low[worst]:.3g} to {high[worst]:.3g}, against "
        f"{usual_low[worst]:.3g} to {usual_high[worst]:.3g} in training."
    )
    if not oddness[worst] >= 1:
        return (
            f"Its channels have about their usual ranges; at the most, {ranges} Check for noise, "
            "channels in another order, a sensor that was turned, and that it is the same task."
        )
    if factors[worst] == 0:
        return f"The channel {ranges} Check that its sensor is not stuck."
    if max(factors[worst], 1 / factors[worst]) > _UNITS_FACTOR:
        return f"The channel {ranges} Check its units: it spans {factors[worst]:.3g} times as much."
    return f"The channel {ranges} Check its units, the sensor's place, and the channels' order."
