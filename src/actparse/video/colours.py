"""Picking out pixels by colour."""

from __future__ import annotations

import re

import numpy as np

from actparse.arrays import Bools
from actparse.errors import UsageError
from actparse.extras import require
from actparse.video.frames import Picture

_TOLERANCE = 35.0  # in CIELAB units
_LIGHTNESS_WEIGHT = 0.7  # shading changes lightness more than hue
_SKIN_YCRCB = (30, 135, 77), (255, 178, 125)


def parse_colour(text: str) -> Picture:
    """A picture of one pixel, from `#rrggbb`."""
    if not re.fullmatch(r"#?[0-9a-fA-F]{6}", text):
        raise UsageError(f"A colour is six hexadecimal digits, such as '#ff8800', not {text!r}.")
    return np.array([[list(bytes.fromhex(text.lstrip("#")))]], dtype=np.uint8)


def matches_colour(picture: Picture, other: Picture) -> Bools:
    """Where `picture` has about the colour of `other`, a single pixel or a whole picture."""
    cv2 = require("cv2", extra="video")
    first, second = (cv2.cvtColor(p, cv2.COLOR_RGB2Lab) for p in (picture, other))
    units = np.array([_LIGHTNESS_WEIGHT * 100 / 255, 1, 1], dtype=np.float32)
    return np.square(np.subtract(first, second, dtype=np.float32)) @ units**2 < _TOLERANCE**2


def is_skin(picture: Picture) -> Bools:
    """Where the chroma is that of skin, light or dark."""
    cv2 = require("cv2", extra="video")
    return cv2.inRange(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb), *_SKIN_YCRCB) > 0
