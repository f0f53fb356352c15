"""SIN's durations: truncated Gaussians (section 4.1)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.data.durations import Duration
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.methods.examples import lengths_by_action, usual_length

_ADDED_DEVIATION = 0.45  # of the mean: a few examples understate how far people differ
_SHORTEST = 0.8  # of the shortest example, since someone may be quicker still
_LONGEST = 4.0  # deviations past the mean, which cuts off about 1 step in 30,000
_LONGEST_BACKGROUND = 2  # usual steps. Background may repeat, so this does not limit its length


def learn_durations(
    recordings: Sequence[Recording], actions: Sequence[str], *, bounded: bool
) -> dict[str, Duration]:
    """Each action's duration. `bounded` ones have a longest length, as interval scores need."""
    lengths, usual = lengths_by_action(recordings), usual_length(recordings)
    durations = {}
    for action in actions:
        found = lengths.get(action, np.array([usual]))
        if action != BACKGROUND:
            durations[action] = _gaussian(found, bounded)
        elif bounded:
            longest = round(_LONGEST_BACKGROUND * usual)
            durations[action] = Duration(np.full(longest + 1, 1 / longest))
        else:
            durations[action] = Duration.geometric(float(found.mean()))
    return durations


def _gaussian(lengths: Floats, bounded: bool) -> Duration:
    mean = float(lengths.mean())
    deviation = float(np.hypot(lengths.std(), _ADDED_DEVIATION * mean))
    duration = Duration.gaussian(mean, deviation, minimum=max(int(_SHORTEST * lengths.min()), 1))
    if not bounded:
        return duration
    table = duration.probabilities(int(max(mean + _LONGEST * deviation, lengths.max())) + 2)
    return Duration(table / table.sum())
