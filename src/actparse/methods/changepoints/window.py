"""The latest frames of a stream, with their likelihoods worked out when first needed."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats
from actparse.methods.changepoints.learned import Learned


class Window:
    """Holds the frames `[oldest, now)`, in constant memory."""

    def __init__(self, learned: Learned) -> None:
        self._learned = learned
        self._capacity = 2 * learned.reach
        self._features = np.empty((self._capacity, learned.features.edges[-1]))
        self._likelihoods = [np.empty((self._capacity, bins)) for bins in learned.bins]
        self._known = np.zeros((self._capacity, len(learned.bins)), dtype=bool)
        self.now = 0

    @property
    def oldest(self) -> int:
        """The first frame that is still held."""
        return max(self.now - self._capacity, 0)

    def append(self, features: Floats) -> None:
        """Take the next frame."""
        slot = self.now % self._capacity
        self._features[slot] = features
        self._known[slot] = False
        self.now += 1

    def likelihoods(self, action: int, begin: int, end: int) -> Floats:
        """(end - begin, bins): each frame under each of the action's sub-classifiers."""
        slots = np.arange(begin, end) % self._capacity
        new = slots[~self._known[slots, action]]
        if len(new):
            first, last = self._learned.offsets[action : action + 2]
            scores = self._learned.classifier.likelihoods(self._features[new], first, last)
            self._likelihoods[action][new] = scores
            self._known[new, action] = True
        return self._likelihoods[action][slots]
