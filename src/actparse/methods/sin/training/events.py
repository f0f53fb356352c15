"""Training position events: when the hand arrives, and which actions share a location."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.methods.examples import examples_by_action, usual_length
from actparse.methods.mixture import Mixture
from actparse.methods.sin.detectors.events import NO_LOCATION, EventDetector, log_event_scores
from actparse.methods.sin.detectors.null_value import log_mean_exp
from actparse.methods.sin.options import SinOptions
from actparse.methods.sin.training.locations import (
    FittedLocation,
    LocationFinder,
    event_log_ratios,
    frames_with_a_point,
)

_POWER = 1.0  # section 6 takes the density as it is
_DELAYS = np.linspace(0, 0.4, 9)  # of a usual step: labels often begin as the hand sets out
_DELAY_PENALTY = 0.5  # nats a start: a delay holds live results back, so it must clearly pay
_SAME_LOCATION = 1.5  # standard deviations: centres this close cannot be told apart by one reach

# By action: (examples, points, axes), the positions some frames after each of its starts.
_Positions = Mapping[str, Floats]


def train_events(
    recordings: Sequence[Recording], actions: Sequence[str], points: Ints, options: SinOptions
) -> tuple[EventDetector, float]:
    """The detector, and its gain: the mean log ratio at the training starts, before the power."""
    tracks = [recording.values[:, points] for recording in recordings]
    finder = LocationFinder(np.concatenate(tracks))
    examples = examples_by_action(recordings)
    examples.pop(BACKGROUND, None)

    delays = np.unique((_DELAYS * usual_length(recordings)).astype(int)).tolist()
    positions = {
        delay: {
            action: np.array([tracks[n][min(start + delay, end - 1)] for n, start, end in own])
            for action, own in examples.items()
        }
        for delay in delays
    }
    fits = {delay: {a: finder.fit(positions[delay][a]) for a in examples} for delay in delays}
    delay = max(delays, key=lambda d: _merit(fits[d], positions[d]) - _DELAY_PENALTY * (d > 0))

    shared = options.shared
    groups = _group_nearby(fits[delay]) if shared is None else _group_by_bin(examples, shared)
    fitted = [finder.fit(np.concatenate([positions[delay][a] for a in group])) for group in groups]
    location_of = {action: number for number, group in enumerate(groups) for action in group}
    locations = Mixture.joining([location.gaussian for location in fitted])
    log_floors = np.array([location.log_floor for location in fitted])
    power = options.power or _POWER
    detector = EventDetector(
        points,
        np.array([location_of.get(action, NO_LOCATION) for action in actions]),
        locations,
        log_floors,
        log_nulls=log_mean_exp(power * log_event_scores(locations, log_floors, finder.ordinary)),
        start_delay=delay,
        power=power,
    )
    return detector, _gain(fitted)


def _gain(fitted: Iterable[FittedLocation]) -> float:
    return float(np.concatenate([location.log_ratios for location in fitted]).mean())


def _merit(fitted: Mapping[str, FittedLocation], positions: _Positions) -> float:
    """How well the locations tell starts from ordinary frames, and from other actions' starts."""
    gain = _gain(fitted.values())
    all_starts = frames_with_a_point(np.concatenate(list(positions.values())))
    if not len(all_starts):
        return gain
    contrasts = [
        event_log_ratios(gaussian, log_floor, positions[action], all_starts)
        for action, (gaussian, log_floor, _) in fitted.items()
    ]
    return gain + float(np.nan_to_num(np.concatenate(contrasts)).mean())


def _group_by_bin(actions: Iterable[str], bins: Mapping[str, Any]) -> list[list[str]]:
    """An action that `bins` leaves out is a group of its own."""
    groups = defaultdict(list)
    for action in actions:
        groups[action in bins, str(bins.get(action, action))].append(action)
    return list(groups.values())


def _group_nearby(fitted: Mapping[str, FittedLocation]) -> list[list[str]]:
    """Each action joins the best-supported location that its own lies within."""
    groups: list[list[str]] = []
    for action in sorted(fitted, key=lambda name: -fitted[name].log_ratios.sum()):
        for group in groups:
            first, second = fitted[group[0]].gaussian, fitted[action].gaussian
            gap = first.means[0] - second.means[0]
            if gap @ np.linalg.solve(first.covariances[0], gap) < _SAME_LOCATION**2:
                group.append(action)
                break
        else:
            groups.append([action])
    return groups
