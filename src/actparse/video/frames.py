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


class Video:
    """The pictures of a file, upright and at most `side` pixels on their longer side.

    Iterating decodes the file afresh, one picture at a time, and fills `times` with their seconds.
    """

    def __init__(self, path: Path, side: int) -> None:
        self.path = path
        self.side = side
        self.times: list[float] = []
        self.scale = 1.0  # pixels of the file per pixel of a picture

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
                        self.scale = max(max(frame.width, frame.height) / self.side, 1.0)
                        size = [max(round(n / self.scale), 1) for n in (frame.width, frame.height)]
                    self.times.append(index * period if frame.time is None else frame.time)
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
