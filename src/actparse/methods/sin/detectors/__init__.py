"""SIN's three detectors. Each is a `CausalDetector`.

Their scores are logs of the paper's F over its null value, the score that a detector is expected
to give (section 5.4). So 0 says nothing, and it is what unobserved frames get. SIN scores only
starts, ends and whole intervals: the scores of single frames are all 0.
"""

from actparse.methods.sin.detectors.boundaries import BoundaryDetector
from actparse.methods.sin.detectors.events import EventDetector
from actparse.methods.sin.detectors.words import WordDetector

SinDetector = EventDetector | WordDetector | BoundaryDetector

# By the value of the option `evidence`.
DETECTORS: dict[str, type[SinDetector]] = {
    "events": EventDetector,
    "words": WordDetector,
    "boundaries": BoundaryDetector,
}
