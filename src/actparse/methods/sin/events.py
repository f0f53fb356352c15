"""Gaussian position events with a uniform floor (section 6): a start is a hand at a place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.evidence import Evidence
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.methods import signals
from actparse.methods.mixture import Mixture
from actparse.methods.sin.detector import FrameScores

_ORDINARY_FRAMES = 2000
_MOST_GUESSES = 60
_FIRST_WIDTH = 0.15  # of the spread of all positions
_PRIOR_EXAMPLES = 3.0
_ITERATIONS = 8
# Bins and cameras shift between sessions by more than hands scatter within them.
_WIDENING = 3.0
_FLOOR_SHARE = 0.05  # of the misses that EM finds: the paper's floor is "small"
_SAME_PLACE = 1.5  # in standard deviations
_DELAYS = np.linspace(0, 0.4, 9)  # of a usual step
_WORTH_A_DELAY = 0.5  # in nats a start


@dataclass(frozen=True, eq=False)
class Events:
    """Action `a` starts `delay` frames before any of the points is at the place `place_of[a]`.

    `points` is (points, axes) of columns, and -1 in `place_of` means no event.
    """

    name: ClassVar[str] = "events"

    points: Ints
    place_of: Ints
    weights: Floats  # by place, as are the rest: the chance that the hand is seen there
    means: Floats
    covariances: Floats
    log_floors: Floats
    log_nulls: Floats
    delay: int
    power: float
    gain: float  # the mean log ratio at the training starts, before `power`

    @classmethod
    def learn(
        cls,
        recordings: Sequence[Recording],
        actions: Sequence[str],
        points: Ints,
        shared: Mapping[str, Any] | None,
        power: float,
    ) -> Events:
        """Actions with equal values in `shared` share a place; by default those that are close."""
        tracks = [recording.values[:, points] for recording in recordings]
        ordinary = _in_sight(np.concatenate(tracks))
        scene = _Scene(ordinary[:: len(ordinary) // _ORDINARY_FRAMES + 1])
        spans = signals.examples(recordings)
        spans.pop(BACKGROUND, None)

        def after_starts(group: Iterable[str], delay: int) -> Floats:
            found = [span for action in group for span in spans[action]]
            return np.array([tracks[n][min(start + delay, end - 1)] for n, start, end in found])

        def fit(group: Sequence[str], delay: int) -> _Place:
            return scene.locate(after_starts(group, delay))

        def worth(delay: int) -> float:
            """How well places tell starts from other frames, and from other actions' starts."""
            contrast = _contrast(fits[delay], lambda group: after_starts(group, delay))
            return _gain(fits[delay]) + contrast - _WORTH_A_DELAY * (delay > 0)

        delays = np.unique((_DELAYS * signals.usual_length(recordings)).astype(int)).tolist()
        fits = {delay: {action: fit([action], delay) for action in spans} for delay in delays}
        delay = max(delays, key=worth)
        groups = _nearby(fits[delay]) if shared is None else _named(list(spans), shared)
        places = [fit(group, delay) for group in groups]
        place_of = {action: place for place, group in enumerate(groups) for action in group}
        gaussians = _together([place.gaussian for place in places])
        log_floors = np.array([place.log_floor for place in places])
        usual = power * _log_scores(gaussians, log_floors, scene.positions)
        return cls(
            points,
            np.array([place_of.get(action, -1) for action in actions]),
            **gaussians.to_stored(),
            log_floors=log_floors,
            log_nulls=signals.log_mean_exp(usual),
            delay=delay,
            power=power,
            gain=_gain(dict(enumerate(places))),
        )

    def starts(self, values: Floats) -> Floats:
        """(frames, actions): the score of a start `delay` frames before each frame."""
        scores = _log_scores(self._gaussians, self.log_floors, values[:, self.points])
        ratios = np.nan_to_num(self.power * scores - self.log_nulls)
        return np.where(self.place_of >= 0, ratios[:, self.place_of], 0.0)

    def evidence(self, values: Floats, actions: Sequence[str]) -> Evidence:
        """Start scores. A frame with no point in sight keeps the null value."""
        starts = np.zeros((len(values), len(actions)))
        starts[: max(len(values) - self.delay, 0)] = self.starts(values[self.delay :])
        return Evidence(actions, starts=starts)

    def stream(self) -> _Stream:
        """A stream that has seen nothing yet."""
        return _Stream(self)

    def to_stored(self) -> dict[str, Any]:
        """Everything learned."""
        return asdict(self)

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Events:
        """The inverse of `to_stored`."""
        return cls(**stored)

    @cached_property
    def _gaussians(self) -> Mixture:
        return Mixture(self.weights, self.means, self.covariances)


class _Stream:
    def __init__(self, events: Events) -> None:
        self._events, self._seen = events, 0

    def update(self, frame: Floats) -> FrameScores | None:
        self._seen += 1
        if self._seen <= self._events.delay:
            return None
        return FrameScores(starts=self._events.starts(frame[None])[0])


class _Place(NamedTuple):
    gaussian: Mixture
    log_floor: float
    log_ratios: Floats  # at its examples


class _Scene:
    """Where the points are in ordinary frames, (frames, points, axes)."""

    def __init__(self, positions: Floats) -> None:
        self.positions = positions
        axes = (0, 1)
        spread = np.nanstd(positions, axis=axes)
        spread = np.maximum(spread, 1e-3 * spread.max() + 1e-9)
        self._prior = np.diag(np.square(_FIRST_WIDTH * spread))
        # The density of a uniform distribution with the points' spread.
        self._log_uniform = -float(np.log(12**0.5 * spread).sum())

    def locate(self, examples: Floats) -> _Place:
        """The place that one of the points is at in most `examples`, and is seldom at otherwise.

        Nothing says which point it is, or that it was seen at all, so EM weighs each of them.
        """
        seen = examples[np.isfinite(examples).all(axis=2)]
        guesses = seen[:: len(seen) // _MOST_GUESSES + 1]
        if not len(guesses):
            guesses = np.nanmean(self.positions, axis=(0, 1))[None]
        priors = np.repeat(self._prior[None], len(guesses), axis=0)
        tried = Mixture(np.full(len(guesses), 0.5), guesses, priors)
        floor = np.log(0.5) + self._log_uniform
        best = int(np.nansum(self._log_ratios(tried, floor, examples, 4), axis=0).argmax())
        gaussian = Mixture(np.array([0.5]), guesses[best : best + 1], priors[:1])

        positions = np.nan_to_num(examples).reshape(-1, examples.shape[2])
        for _ in range(_ITERATIONS):
            odds = np.nan_to_num(np.exp(_log_densities(gaussian, examples)[..., 0] - floor))
            shares = (odds / (1 + odds.sum(axis=1, keepdims=True))).ravel()
            count = shares.sum()
            mean = (shares @ positions + 1e-6 * gaussian.means[0]) / (count + 1e-6)
            scatter = (shares * (positions - mean).T) @ (positions - mean)
            covariance = (scatter + _PRIOR_EXAMPLES * self._prior) / (count + _PRIOR_EXAMPLES)
            weight = (count + 1) / (len(examples) + 2)
            gaussian = Mixture(np.array([weight]), mean[None], covariance[None])
            floor = np.log(1 - weight) + self._log_uniform
        gaussian = Mixture(gaussian.weights, gaussian.means, _WIDENING * gaussian.covariances)
        floor += np.log(_FLOOR_SHARE)
        ratios = self._log_ratios(gaussian, floor, examples, 1)[:, 0]
        return _Place(gaussian, float(floor), np.nan_to_num(ratios))

    def _log_ratios(self, gaussians: Mixture, floor: float, examples: Floats, skip: int) -> Floats:
        usual = _log_scores(gaussians, floor, self.positions[::skip])
        return _log_scores(gaussians, floor, examples) - signals.log_mean_exp(usual)


def _in_sight(positions: Floats) -> Floats:
    """The frames in which some point is seen."""
    return positions[~np.isnan(positions.sum(axis=2)).all(axis=1)]


def _log_densities(gaussians: Mixture, positions: Floats) -> Floats:
    """(frames, points, places)."""
    rows = positions.reshape(-1, positions.shape[2])
    return gaussians.log_densities(rows).reshape(*positions.shape[:2], len(gaussians))


def _log_scores(gaussians: Mixture, log_floors: Floats | float, positions: Floats) -> Floats:
    """(frames, places): the log of F, from the nearest point. NaN if no point is seen."""
    with np.errstate(invalid="ignore"):
        nearest = np.fmax.reduce(_log_densities(gaussians, positions), axis=1)
        return np.logaddexp(nearest, log_floors)


def _together(gaussians: Sequence[Mixture]) -> Mixture:
    parts = zip(*(gaussian.to_stored().values() for gaussian in gaussians), strict=True)
    return Mixture(*map(np.concatenate, parts))


def _gain(places: Mapping[Any, _Place]) -> float:
    return float(np.concatenate([place.log_ratios for place in places.values()]).mean())


def _contrast(places: Mapping[str, _Place], examples: Callable[[Iterable[str]], Floats]) -> float:
    """The mean log ratio of a place's score at its own action's starts to that at any start."""
    everyone, ratios = _in_sight(examples(places)), []
    for action, (gaussian, floor, _) in places.items() if len(everyone) else ():
        usual = signals.log_mean_exp(_log_scores(gaussian, floor, everyone))
        ratios += np.nan_to_num(_log_scores(gaussian, floor, examples([action])) - usual).tolist()
    return float(np.mean(ratios or 0.0))


def _named(actions: Sequence[str], shared: Mapping[str, Any]) -> list[list[str]]:
    groups = defaultdict(list)
    for action in actions:
        groups[action in shared, str(shared.get(action, action))].append(action)
    return list(groups.values())


def _nearby(places: Mapping[str, _Place]) -> list[list[str]]:
    """Each action joins the best-known place that its own lies within."""
    groups: list[list[str]] = []
    for action in sorted(places, key=lambda name: -places[name].log_ratios.sum()):
        for group in groups:
            first, second = places[group[0]].gaussian, places[action].gaussian
            gap = first.means[0] - second.means[0]
            if gap @ np.linalg.solve(first.covariances[0], gap) < _SAME_PLACE**2:
                group.append(action)
                break
        else:
            groups.append([action])
    return groups
