"""Dense trajectories (Wang et al. 2011) as visual words (SIN, section 7.3), at one scale."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from actparse.arrays import Floats
from actparse.errors import DataError
from actparse.extras import require
from actparse.video.frames import Picture, Video

LONGEST_SIDE = 160
WORDS = 100

_LENGTH = 15  # frames for which a point is followed
_CELLS = 3  # stretches of a trajectory, each with histograms of its own
_SPACING = 5
_DIRECTIONS = 8
_FIELDS = 4  # image gradient, flow, and the gradient of each flow component
_PATCH = 15
_LEAST_TRAVEL = 2.0
_SAMPLE_PER_VIDEO = 20_000

DESCRIPTOR_SIZE = 2 * _LENGTH + _CELLS * _FIELDS * _DIRECTIONS


def learn_codebook(videos: Iterable[Video]) -> Floats:
    """(words, descriptor): the k-means centres of a sample of each video's trajectories."""
    from sklearn.cluster import MiniBatchKMeans

    sample = np.concatenate([_sample(descriptors(video)) for video in videos])
    if len(sample) < WORDS:
        raise DataError(
            f"The videos hold {len(sample)} moving trajectories, and a codebook needs {WORDS}. "
            "Give more or longer videos."
        )
    return MiniBatchKMeans(WORDS, n_init=1, random_state=0).fit(sample).cluster_centers_


def channels(codebook: Floats) -> list[str]:
    """Names that carry the codebook's digest, so that a model refuses another codebook's words."""
    digest = hashlib.sha256(codebook.astype("<f4").tobytes()).hexdigest()[:4]
    return [f"word_{digest}_{index:03}" for index in range(len(codebook))]


def word_counts(video: Video, codebook: Floats) -> Floats:
    """(frames, words): how many trajectories of each word end at each frame."""
    offsets = np.square(codebook).sum(axis=1) / 2
    words = ((ended @ codebook.T - offsets).argmax(axis=1) for ended in descriptors(video))
    return np.array([np.bincount(found, minlength=len(codebook)) for found in words], dtype=float)


def descriptors(pictures: Iterable[Picture]) -> Iterator[Floats]:
    """For each frame, the (count, descriptor) of the moving trajectories that end there."""
    cv2 = require("cv2", extra="video")
    tracks, previous = _Tracks(), None
    for picture in pictures:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if previous is None:
            yield np.empty((0, DESCRIPTOR_SIZE), dtype=np.float32)
        else:
            flow = cv2.calcOpticalFlowFarneback(previous, grey, None, 0.5, 2, 9, 2, 5, 1.1, 0)
            tracks.seed(cv2.cornerMinEigenVal(previous, 3))
            yield tracks.advance(cv2.medianBlur(flow, 3), _histograms(previous, flow))
        previous = grey


class _Tracks:
    """The points that are being followed, with what each has met so far."""

    def __init__(self) -> None:
        self.points = np.empty((0, 2), dtype=np.float32)
        self.ages: Any = np.empty(0, dtype=np.int64)
        self.moves: Any = np.empty((0, _LENGTH, 2), dtype=np.float32)
        self.histograms: Any = np.empty((0, _CELLS, _FIELDS, _DIRECTIONS), dtype=np.float32)

    def seed(self, texture: Floats) -> None:
        """Start a track in every grid cell that has texture and no track."""
        grid = texture[_SPACING // 2 :: _SPACING, _SPACING // 2 :: _SPACING]
        free = grid > 0.001 * texture.max()
        cells = np.minimum(self.points[:, ::-1] // _SPACING, np.array(grid.shape) - 1).astype(int)
        free[cells[:, 0], cells[:, 1]] = False
        fresh = np.argwhere(free)[:, ::-1] * _SPACING + _SPACING // 2
        self.points = np.concatenate([self.points, fresh], dtype=np.float32)
        self.ages, self.moves, self.histograms = (
            np.concatenate([old, np.zeros((len(fresh), *old.shape[1:]), old.dtype)])
            for old in (self.ages, self.moves, self.histograms)
        )

    def advance(self, flow: Floats, histograms: Floats) -> Floats:
        """Move with the flow, and describe the tracks that are now complete."""
        tracks = np.arange(len(self.points))
        x, y = self.points.round().astype(int).T
        self.moves[tracks, self.ages] = flow[y, x]
        self.histograms[tracks, self.ages * _CELLS // _LENGTH] += histograms[y, x]
        self.points += flow[y, x]
        self.ages += 1

        complete = self.ages == _LENGTH
        described = _track_descriptors(self.moves[complete], self.histograms[complete])
        corner = np.array(flow.shape[1::-1]) - 1
        keep = ~complete & ((self.points >= 0) & (self.points <= corner)).all(axis=1)
        self.points, self.ages = self.points[keep], self.ages[keep]
        self.moves, self.histograms = self.moves[keep], self.histograms[keep]
        return described


def _track_descriptors(moves: Floats, histograms: Floats) -> Floats:
    """Shape, HOG, HOF and MBH of the trajectories that moved."""
    travel = np.linalg.norm(moves, axis=2).sum(axis=1)
    moved = travel > _LEAST_TRAVEL
    shapes = moves[moved] / travel[moved, None, None]
    shares = histograms[moved] / (histograms[moved].sum(axis=(1, 3), keepdims=True) + 1e-9)
    # This scale gives a straight path the unit length that each histogram's root has.
    return np.hstack(
        [
            shapes.reshape(-1, 2 * _LENGTH) * _LENGTH**0.5,
            np.sqrt(shares.clip(0)).reshape(-1, DESCRIPTOR_SIZE - 2 * _LENGTH),
        ]
    )


def _histograms(grey: Picture, flow: Floats) -> Floats:
    """(height, width, fields, directions): each field's strength by direction, around a pixel."""
    cv2 = require("cv2", extra="video")
    planes = grey.astype(np.float32), flow[..., 0], flow[..., 1]
    fields = [(flow[..., 0], flow[..., 1])] + [
        (cv2.Sobel(plane, -1, 1, 0), cv2.Sobel(plane, -1, 0, 1)) for plane in planes
    ]
    binned = np.zeros((grey.size, _FIELDS, _DIRECTIONS), dtype=np.float32)
    for index, field in enumerate(fields):
        strength, angle = cv2.cartToPolar(*field)
        direction = (angle.ravel() * (_DIRECTIONS / (2 * np.pi)) + 0.5).astype(int) % _DIRECTIONS
        binned[np.arange(grey.size), index, direction] = strength.ravel()
    pooled = cv2.blur(binned.reshape(*grey.shape, -1), (_PATCH, _PATCH))
    return pooled.reshape(*grey.shape, _FIELDS, _DIRECTIONS)


def _sample(batches: Iterable[Floats]) -> Floats:
    """A bounded, even sample of the rows, whose number is not known beforehand."""
    rng = np.random.default_rng(0)
    kept: list[Floats] = []
    share, count = 1.0, 0
    for batch in batches:
        kept.append(batch[rng.random(len(batch)) < share])
        count += len(kept[-1])
        if count > _SAMPLE_PER_VIDEO:
            kept = [np.concatenate(kept)[::2]]
            share, count = share / 2, len(kept[0])
    return np.concatenate(kept)
