"""Position events (section 6): a step starts when a hand reaches a location, such as a bin."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.durations import MAX_TABLE
from actparse.data.step_scores import StepScores
from actparse.methods.mixture import Mixture
from actparse.storage import Positive, Stored, require, require_shape, require_within

NO_LOCATION = -1


@dataclass(frozen=True, eq=False)
class EventDetector:
    """Scores a start by a Gaussian density of the nearest point's position, plus a floor.

    Attributes
    ----------
    points : (points, axes) array
        The channels of each point.
    location_of : (A,) array
        Each action's location, or -1 for one without an event, such as background.
    locations : Mixture
        A Gaussian for each of L locations. Its weight is the chance that a hand is seen there.
    log_floors, log_nulls : (L,) array
        The paper's u, which stands for a failure of the hand detector, and the null values.
    start_delay : int
        How many frames after a step's start the hand is there.
    power : float
        The exponent on the scores.
    """

    name: ClassVar[str] = "events"

    points: Ints
    location_of: Ints
    locations: Mixture
    log_floors: Floats
    log_nulls: Floats
    start_delay: int
    power: Positive

    def __post_init__(self) -> None:
        require(0 <= self.start_delay <= MAX_TABLE, "start delay")
        require_shape(self.points, (None, None), "points")
        self.locations.check(self.points.shape[1])
        require_within(self.location_of, NO_LOCATION, len(self.locations), "locations")
        for logs in (self.log_floors, self.log_nulls):
            require_shape(logs, (len(self.locations),), "floors or null values")

    def scores(self, values: Floats) -> StepScores:
        """The start scores of (frames, channels) `values`, `start_delay` frames late."""
        logs = log_event_scores(self.locations, self.log_floors, values[:, self.points])
        starts = (self.power * logs - self.log_nulls)[:, self.location_of]
        starts[np.isnan(starts) | (self.location_of == NO_LOCATION)] = 0.0
        return StepScores(np.zeros(starts.shape), starts, start_delay=self.start_delay)

    def stream(self) -> _EventStream:
        """A stream that has seen nothing yet."""
        return _EventStream(self)


@dataclass(frozen=True)
class _EventStream:
    """Needs no memory, since an event is judged on one frame."""

    detector: EventDetector

    def update(self, frame: Floats) -> StepScores:
        return self.detector.scores(frame[None])

    def snapshot(self) -> Stored:
        return {}

    def restore(self, snapshot: Stored) -> None:
        require(not snapshot, "state of the detector")


def point_log_densities(locations: Mixture, positions: Floats) -> Floats:
    """(frames, points, locations) from `positions` of (frames, points, axes)."""
    rows = positions.reshape(-1, positions.shape[2])
    return locations.log_densities(rows).reshape(*positions.shape[:2], len(locations))


def log_event_scores(locations: Mixture, log_floors: Floats | float, positions: Floats) -> Floats:
    """(frames, locations): the log of F, from the nearest point. NaN if no point is seen."""
    with np.errstate(invalid="ignore"):
        nearest = np.fmax.reduce(point_log_densities(locations, positions), axis=1)
        return np.logaddexp(nearest, log_floors)
