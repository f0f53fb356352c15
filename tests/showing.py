"""Results for the tests of plots and pages to show."""

from functools import cached_property

import numpy as np

from actparse.data.clock import Clock
from actparse.data.segments import to_segments
from actparse.model.segmentation import Segmentation

# Text that a page, a plot or a template might take for something else.
AWKWARD = [
    "<img src=x onerror=alert(1)>",
    "</script><!-- &amp;",
    "$a^$ costs $5 ${title}",
    '_it\'s "ok"',
    "__proto__",
]


class Given(Segmentation):
    """The likeliest label of each frame, as a method with no hierarchy would give it."""

    def __init__(self, actions, probabilities, clock=None, deviations=()):
        super().__init__(actions, clock or Clock(10.0), len(probabilities))
        self._probabilities, self._deviations = np.asarray(probabilities, float), deviations

    @classmethod
    def sure_of(cls, labels, **options):
        actions = list(dict.fromkeys(labels))
        return cls(actions, np.equal.outer(list(labels), actions), **options)

    @cached_property
    def spans(self):
        return to_segments(self.actions[index] for index in self._probabilities.argmax(axis=1))

    @property
    def frame_probabilities(self):
        return self._probabilities

    @property
    def deviations(self):
        return self._deviations
