"""Hand positions from colour blobs (SIN, section 6)."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats
from actparse.extras import require
from actparse.video.colours import is_skin, matches_colour
from actparse.video.frames import Picture, Video

LONGEST_SIDE = 320
CHANNELS = ("hand1_x", "hand1_y", "hand2_x", "hand2_y")

_LEAST_AREA = 12


def hand_positions(video: Video, colour: Picture | None) -> Floats:
    """(frames, 4): the centres of the two largest blobs, left to right, in the file's pixels."""
    centres = np.array([_two_blobs(picture, colour) for picture in video])
    return (centres + 0.5) * video.scale - 0.5


def _two_blobs(picture: Picture, colour: Picture | None) -> Floats:
    cv2 = require("cv2", extra="video")
    mask = is_skin(picture) if colour is None else matches_colour(picture, colour)
    cleaned = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, _, stats, centres = cv2.connectedComponentsWithStats(cleaned)
    areas = stats[1:, cv2.CC_STAT_AREA]
    largest = np.argsort(-areas)[:2]
    found = centres[1:][largest[areas[largest] >= _LEAST_AREA]]
    hands = np.full((2, 2), np.nan)
    hands[: len(found)] = found[np.argsort(found[:, 0])]
    return hands.ravel()
