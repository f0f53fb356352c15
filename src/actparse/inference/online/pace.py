"""How slow or quick someone has been so far."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from actparse.data.durations import Duration
from actparse.data.segments import BACKGROUND, Segment
from actparse.inference.online.settings import DEFAULT_TRACKING, TrackingSettings


class PaceEstimator:
    """A Gaussian model: a step's log length is its usual one, plus the log pace, plus noise."""

    def __init__(
        self, durations: Mapping[str, Duration], settings: TrackingSettings = DEFAULT_TRACKING
    ) -> None:
        self._settings = settings
        self._usual = {
            action: (
                math.log(duration.quantile(0.5)),
                max(
                    math.log(duration.quantile(0.84) / duration.quantile(0.16)) / 2,
                    settings.least_length_spread,
                ),
            )
            for action, duration in durations.items()
            if action != BACKGROUND
        }

    def of(self, segments: Sequence[Segment]) -> float:
        """The posterior factor on lengths, from the steps so far. The last one is still running."""
        weighted, precision = 0.0, 1 / self._settings.pace_spread**2
        finished = [step for step in segments[:-1] if step.label in self._usual]
        for label, start, end in finished[-self._settings.pace_steps :]:
            centre, spread = self._usual[label]
            bound = max(self._settings.pace_clip * spread, math.log(2))
            excess = min(max(math.log(max(end - start, 1)) - centre, -bound), bound)
            # A step under way at the first frame was seen only in part.
            if start > 0 or excess > 0:
                weighted += excess / spread**2
                precision += 1 / spread**2
        return math.exp(weighted / precision)
