"""Distance transforms of a person's silhouette (SIN, section 7.1)."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Bools, Floats
from actparse.extras import require
from actparse.video.colours import matches_colour
from actparse.video.frames import Picture, Video

LONGEST_SIDE = 320

_ROWS, _COLUMNS = 16, 12
_ASPECT = 0.85  # the grid's width over its height
_DEPTH = 0.06  # of the height: deeper values tell a person's build rather than their pose
_BACKGROUND_PICTURES = 32

CHANNELS = (
    "centre_x",
    "centre_y",
    "width",
    "height",
    *(f"shape_{row}_{column}" for row in range(_ROWS) for column in range(_COLUMNS)),
)


def silhouette_features(video: Video, colour: Picture | None) -> Floats:
    """(frames, channels). The person has `colour`, or else differs from the still background."""
    if colour is None:
        background = _median_background(video)
        rows = np.array([shape_features(~matches_colour(picture, background)) for picture in video])
    else:
        rows = np.array([shape_features(matches_colour(picture, colour)) for picture in video])
    rows[:, :4] *= video.scale
    return rows


def shape_features(mask: Bools) -> Floats:
    """Where a silhouette is, and its signed distance transform in units of its height.

    The transform is sampled on a grid that follows the silhouette's centre and size.
    """
    cv2 = require("cv2", extra="video")
    joined = cv2.dilate(mask.astype(np.uint8), np.ones((5, 5), np.uint8))
    count, blobs, stats, _ = cv2.connectedComponentsWithStats(joined)
    if count < 2:
        return np.full(len(CHANNELS), np.nan)
    body = (mask & (blobs == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())).astype(np.uint8)
    _, top, width, height = cv2.boundingRect(body)
    x, y = np.argwhere(body).mean(axis=0)[::-1]

    across = max(round(height * _ASPECT), 1)
    middle = (float(x), top + (height - 1) / 2)
    window = cv2.getRectSubPix(np.pad(body, 1) * 255, (across + 2, height + 2), np.add(middle, 1))
    inside = (window > 127).astype(np.uint8)
    depth, gap = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (inside, 1 - inside))
    signed = np.clip((depth - gap) / height, -_DEPTH, _DEPTH)
    grid = cv2.resize(signed, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
    return np.concatenate([[x, y, width, height], grid.ravel()])


def _median_background(video: Video) -> Picture:
    """The median of pictures spread evenly over the video, whose length may be unknown."""
    kept, gap = [], 1
    for index, picture in enumerate(video):
        if index % gap == 0:
            kept.append(picture)
        if len(kept) == 2 * _BACKGROUND_PICTURES:
            kept, gap = kept[::2], 2 * gap
    return np.median(kept, axis=0).astype(np.uint8)
