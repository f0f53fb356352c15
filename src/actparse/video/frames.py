"""Decoding a video file into pictures."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from actparse import progress
from actparse.errors import DataError
from actparse.extras import require

# (height, width, 3), red first.
Picture = NDArray[np.uint8]


# H.264 and H.265 store a frame at most 16 places from where it is shown.
_MOST_REORDERED = 32


class Video:
    """The pictures of a file, upright. Iterating decodes it afresh, one picture at a time.

    Parameters
    ----------
    path : Path
        Any video that FFmpeg reads.
    longest_side : int
        Larger pictures are shrunk to this many pixels on their longer side.

    Attributes
    ----------
    times : list of float
        The second at which each picture is shown, once iterating has ended.
    scale : float
        Pixels of the file per pixel of a picture, once iterating has begun.

    Raises
    ------
    DataError
        On iterating, if the file cannot be decoded or has no frames.
    """

    def __init__(self, path: Path, longest_side: int) -> None:
        self.path = path
        self.longest_side = longest_side
        self.times: list[float] = []
        self.scale = 1.0

    def __iter__(self) -> Iterator[Picture]:
        av = require("av", extra="video")
        self.times = []
        try:
            # A playlist disguised as a video must not reach the network.
            with (
                self.path.open("rb") as file,
                av.open(file, options={"protocol_whitelist": "file"}) as container,
            ):
                if not container.streams.video:
                    raise DataError(f"{self.path} has no video stream.")
                stream = container.streams.video[0]
                period = 1 / float(stream.guessed_rate or 25)
                size = None
                for index, frame in enumerate(container.decode(stream)):
                    if size is None:
                        self.scale = max(max(frame.width, frame.height) / self.longest_side, 1.0)
                        size = [max(round(n / self.scale), 1) for n in (frame.width, frame.height)]
                    following = self.times[-1] + period if self.times else 0.0
                    self.times.append(following if frame.time is None else frame.time)
                    small = frame.reformat(*size, format="rgb24", interpolation="AREA")
                    upright = np.rot90(small.to_ndarray(), round(frame.rotation / 90))
                    yield np.ascontiguousarray(upright)
                    if stream.frames:
                        progress.report(f"Reading {self.path.name}", index + 1, stream.frames)
        except (av.FFmpegError, OSError) as error:
            raise DataError(
                f"Cannot read {self.path} as a video: {error.strerror or error}. "
                "Check that it plays in a video player."
            ) from error
        if not self.times:
            raise DataError(f"{self.path} has no frames.")
        self.times = _in_display_order(self.times)


def _in_display_order(times: list[float]) -> list[float]:
    """Frames leave the decoder in order, but AVI gives B-frames the stamps of the stored order.

    Stamps that are further out of place are a clock that restarts, and stay as they are.
    """
    order = np.argsort(times, kind="stable")
    return (
        sorted(times) if np.abs(order - np.arange(len(times))).max() <= _MOST_REORDERED else times
    )
