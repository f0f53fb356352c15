"""Running averages of another model's output, at several time scales."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats
from actparse.jit import kernel


@kernel
def running_means(shares: Floats, keep: Floats, sums: Floats, weights: Floats) -> Floats:
    """(frames, scales, channels) exponential means of the rows so far that are not NaN.

    `sums` (scales, channels) and `weights` (scales,) hold the state, and are updated in place.
    """
    means = np.empty((len(shares), len(keep), shares.shape[1]), np.float32)
    for frame in range(len(shares)):
        seen = not np.isnan(shares[frame, 0])
        for scale in range(len(keep)):
            weights[scale] = keep[scale] * weights[scale] + seen
            inverse = 1.0 / (weights[scale] + 1e-9)
            for channel in range(shares.shape[1]):
                # The small constant keeps a long run of zeros out of slow subnormal numbers.
                new = shares[frame, channel] if seen else 0.0
                sums[scale, channel] = keep[scale] * sums[scale, channel] + new + 1e-20
                means[frame, scale, channel] = sums[scale, channel] * inverse
    return means
