"""Finding the location that a hand reaches, when nothing says which hand it was."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.methods.mixture import Mixture
from actparse.methods.sin.detectors.events import log_event_scores, point_log_densities
from actparse.methods.sin.detectors.null_value import log_mean_exp

_MOST_ORDINARY_FRAMES = 2000  # enough for a mean score, which is taken for every location tried
_MOST_GUESSES = 60  # of the seen positions, each tried as the centre that EM starts from
_GUESS_STRIDE = 4  # ranking the guesses needs only every fourth ordinary frame
_FIRST_WEIGHT = 0.5  # at first the hand is as likely to be seen there as not
_PRIOR_WIDTH = 0.15  # of the spread of all positions: a bin is a small part of the bench
_PRIOR_EXAMPLES = 3.0  # the weight of that width, so that a single example has a covariance
_ITERATIONS = 8  # EM starts at the best guess, so it needs few
_WIDENING = 3.0  # bins and cameras shift between sessions by more than hands scatter within them
_FLOOR_SHARE = 0.05  # of the misses that EM finds: section 6 says only that u is "small"


class FittedLocation(NamedTuple):
    """One location, and how well it tells its examples from ordinary frames."""

    gaussian: Mixture
    log_floor: float
    log_ratios: Floats  # of each example's score to the null value


class LocationFinder:
    """Fits locations against `ordinary`, a sample of all positions as (frames, points, axes)."""

    def __init__(self, positions: Floats) -> None:
        positions = frames_with_a_point(positions)
        self.ordinary = positions[:: len(positions) // _MOST_ORDINARY_FRAMES + 1]
        spread = np.nanstd(self.ordinary, axis=(0, 1))
        # An axis that never changes would make the covariances singular.
        spread = np.maximum(spread, 1e-3 * spread.max() + 1e-9)
        self._prior = np.diag(np.square(_PRIOR_WIDTH * spread))
        # The density of a uniform distribution with the points' spread.
        self._log_uniform = -float(np.log(12**0.5 * spread).sum())

    def fit(self, examples: Floats) -> FittedLocation:
        """The location that one of the points is at in most `examples`, and seldom otherwise."""
        fitted = self._refine(self._best_guess(examples), examples)
        gaussian = Mixture(fitted.weights, fitted.means, _WIDENING * fitted.covariances)
        log_floor = self._log_miss(fitted.weights[0]) + float(np.log(_FLOOR_SHARE))
        ratios = event_log_ratios(gaussian, log_floor, examples, self.ordinary)[:, 0]
        return FittedLocation(gaussian, log_floor, np.nan_to_num(ratios))

    def _best_guess(self, examples: Floats) -> Mixture:
        seen = examples[np.isfinite(examples).all(axis=2)]
        centres = seen[:: len(seen) // _MOST_GUESSES + 1]
        if not len(centres):
            centres = np.nanmean(self.ordinary, axis=(0, 1))[None]
        weights = np.full(len(centres), _FIRST_WEIGHT)
        covariances = np.repeat(self._prior[None], len(centres), axis=0)
        guesses, ordinary = Mixture(weights, centres, covariances), self.ordinary[::_GUESS_STRIDE]
        ratios = event_log_ratios(guesses, self._log_miss(_FIRST_WEIGHT), examples, ordinary)
        best = [int(np.nansum(ratios, axis=0).argmax())]
        return Mixture(weights[best], centres[best], covariances[best])

    def _refine(self, gaussian: Mixture, examples: Floats) -> Mixture:
        """EM over which of an example's points is at the location, if any.

        scikit-learn's mixtures have no uniform component, and no rows that exclude each other.
        """
        positions = np.nan_to_num(examples).reshape(-1, examples.shape[2])
        for _ in range(_ITERATIONS):
            logs = point_log_densities(gaussian, examples)[..., 0]
            odds = np.nan_to_num(np.exp(logs - self._log_miss(gaussian.weights[0])))
            shares = (odds / (1 + odds.sum(axis=1, keepdims=True))).ravel()
            count = shares.sum()
            mean = (shares @ positions + 1e-6 * gaussian.means[0]) / (count + 1e-6)
            scatter = (shares * (positions - mean).T) @ (positions - mean)
            covariance = (scatter + _PRIOR_EXAMPLES * self._prior) / (count + _PRIOR_EXAMPLES)
            weight = (count + 1) / (len(examples) + 2)
            gaussian = Mixture(np.array([weight]), mean[None], covariance[None])
        return gaussian

    def _log_miss(self, weight: float) -> float:
        """The log density of a hand that could be anywhere, as it is when not at the location."""
        return float(np.log(1 - weight)) + self._log_uniform


def frames_with_a_point(positions: Floats) -> Floats:
    """The frames of (frames, points, axes) in which some point is seen."""
    return positions[~np.isnan(positions.sum(axis=2)).all(axis=1)]


def event_log_ratios(
    locations: Mixture, log_floor: float, examples: Floats, others: Floats
) -> Floats:
    """(examples, locations): each score over the mean score of `others`."""
    expected = log_mean_exp(log_event_scores(locations, log_floor, others))
    return log_event_scores(locations, log_floor, examples) - expected
