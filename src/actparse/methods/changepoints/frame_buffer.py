"""The latest frames of a stream, with their likelihoods worked out when first needed."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats
from actparse.methods.changepoints.actions import BinnedActions
from actparse.methods.changepoints.sub_classifiers import SubClassifiers


class FrameBuffer:
    """A ring buffer of the frames `[oldest, now)`, each with `width` features."""

    def __init__(self, actions: BinnedActions, classifiers: SubClassifiers, width: int) -> None:
        self._offsets, self._classifiers = actions.offsets, classifiers
        # Refinement reads the steps on both sides of a boundary.
        self._capacity = 2 * actions.longest
        self._features = np.empty((self._capacity, width))
        self._likelihoods = [np.empty((self._capacity, bins)) for bins in actions.bins]
        self._scored = np.zeros((self._capacity, len(actions)), dtype=bool)
        self.now = 0

    @property
    def oldest(self) -> int:
        """The first frame that is still held."""
        return max(self.now - self._capacity, 0)

    def append(self, features: Floats) -> None:
        """Take the next frame."""
        slot = self.now % self._capacity
        self._features[slot] = features
        self._scored[slot] = False
        self.now += 1

    def likelihoods(self, action: int, begin: int, end: int) -> Floats:
        """(end - begin, bins): each frame under each of the action's sub-classifiers."""
        slots = np.arange(begin, end) % self._capacity
        new = slots[~self._scored[slots, action]]
        if len(new):
            first, last = self._offsets[action : action + 2]
            scores = self._classifiers.likelihoods(self._features[new], first, last)
            self._likelihoods[action][new] = scores
            self._scored[new, action] = True
        return self._likelihoods[action][slots]
