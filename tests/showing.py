"""Results for the tests of plots and pages to show."""

import numpy as np

from actparse.data.clock import Clock
from actparse.data.segments import to_segments
from actparse.model.segmentation import FinishedDecoding, Segmentation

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
        probabilities = np.asarray(probabilities, float)
        spans = to_segments(actions[index] for index in probabilities.argmax(axis=1))
        decoding = FinishedDecoding(actions, spans, probabilities, deviations)
        super().__init__(decoding, clock or Clock(10.0))

    @classmethod
    def sure_of(cls, labels, **options):
        actions = list(dict.fromkeys(labels))
        return cls(actions, np.equal.outer(list(labels), actions), **options)
