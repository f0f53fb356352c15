"""Where the numbers of a C3D file are.

The `c3d` package reads the header and the parameters. Its loop over frames is slow, and it
refuses a file whose header and parameters disagree, so the frames are read here, as one array.
"""

from __future__ import annotations

import io
import warnings
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.extras import require
from actparse.io.names import tidy

_BLOCK_BYTES = 512
# The header's frame numbers have 16 bits. Past that, writers either stop at the top or wrap.
_HEADER_FRAMES = 2**16


class _FrameLayout(NamedTuple):
    """Four words for each point, then the analog words. A negative scale means floats."""

    points: int
    analog_words: int
    scale: float

    @property
    def size(self) -> int:
        return (4 * self.points + self.analog_words) * (4 if self.scale < 0 else 2)


class C3dParameters:
    """A file's header, and its parameters by names such as `POINT:RATE`. Absent ones are empty."""

    def __init__(self, path: Path) -> None:
        self._package = require("c3d.c3d", extra="c3d")
        lenient = type("Reader", (self._package.Reader,), {"_check_metadata": lambda _: None})
        with warnings.catch_warnings(action="ignore"):
            self._reader = lenient(io.BytesIO(_metadata(path)))
        self.header, self.processor = self._reader.header, self._reader.proc_type

    def words(self, data: np.ndarray, code: str) -> np.ndarray:
        """Bytes as numbers of the type `f4`, `i2` or `u2`, in the file's own encoding."""
        if code == "f4" and self.processor == "DEC":
            return np.asarray(self._package.DEC_to_IEEE_BYTES(data.tobytes()))
        return data.view((">" if self.processor == "MIPS" else "<") + code)

    def numbers(self, name: str, *, signed: bool = False) -> Floats:
        """A parameter's values."""
        found = [np.empty(0)]
        for part in self._parts(name):
            code = {4: "f4", 2: "i2" if signed else "u2"}.get(part.bytes_per_element, "u1")
            found.append(self.words(np.frombuffer(part.bytes, np.uint8), code))
        return np.concatenate(found)

    def number(self, name: str, default: float = 0) -> float:
        """A parameter's first value."""
        return float(next(iter(self.numbers(name)), default))

    def texts(self, name: str) -> list[str]:
        """A parameter's strings."""
        found: list[str] = []
        for part in self._parts(name):
            found += part.string_array.ravel().tolist() if part.dimensions else [part.string_value]
        return [tidy(text) for text in found]

    def analog_samples(self) -> tuple[int, int]:
        """How many samples a channel has in each frame: by the header, and by the two rates."""
        analog, point = self.number("ANALOG:RATE"), self.number("POINT:RATE")
        in_header = self.header.analog_per_frame
        return in_header, round(analog / point) if analog and point else in_header

    def _parts(self, name: str) -> list[Any]:
        """Past 255 entries, LABELS goes on in LABELS2, LABELS3 and so on."""
        parts: list[Any] = []
        while part := self._reader.get(f"{name}{len(parts) + 1 if parts else ''}"):
            parts.append(part)
        return parts


@dataclass(frozen=True)
class C3dFrames:
    """The data section. `first` counts the frames of the capture that came before this file's."""

    parameters: C3dParameters
    frame: _FrameLayout
    data: np.ndarray  # (frames, bytes)
    first: int

    def points(self) -> Floats:
        """(frames, points, 3) in the file's units, NaN where a point was not seen."""
        words = self._words(slice(0, 4 * self.frame.points), "i2").reshape(len(self.data), -1, 4)
        places = words[..., :3].astype(float)
        if self.frame.scale >= 0:
            places *= self.frame.scale
        places[~(words[..., 3] >= 0)] = np.nan
        return places

    def analog(self, *, signed: bool) -> np.ndarray:
        """(frames, analog words), as stored."""
        return self._words(slice(4 * self.frame.points, None), "i2" if signed else "u2")

    def _words(self, part: slice, integers: str) -> np.ndarray:
        code = "f4" if self.frame.scale < 0 else integers
        words = self.parameters.words(self.data.ravel(), code)
        return words.reshape(len(self.data), -1)[:, part]


def read_frames(path: Path, parameters: C3dParameters) -> C3dFrames:
    """All frames. Where the header and the parameters disagree, the file's size decides."""
    header = parameters.header
    start = _BLOCK_BYTES * (int(header.data_block or parameters.number("POINT:DATA_START")) - 1)
    end = path.stat().st_size
    if (rotations := _BLOCK_BYTES * (int(parameters.number("ROTATION:DATA_START")) - 1)) > start:
        end = min(end, rotations)
    room = max(end - start, 0)
    frames = _stated_frames(parameters)
    counts = _stated_counts(parameters, room // max(frames[0].size, 1))
    # Files are padded to a whole block, and by some writers with one more.
    exact = [
        (count, frame)
        for count, frame in product(counts, frames)
        if 0 <= room - count * frame.size < 2 * _BLOCK_BYTES
    ]
    count, frame = exact[0] if exact else (counts[0], frames[0])
    if not exact and len({one.size for one in frames}) > 1:
        frame = _only_fitting(frames, count, room)
    if room < count * frame.size:
        raise ValueError(f"it is cut short, at {end:,} of {start + count * frame.size:,} bytes")
    # A file that counts no further than the header can is as long as its data, less the padding.
    uncounted = frame.size and header.first_frame + count == _HEADER_FRAMES
    rows = room // frame.size if uncounted else count
    data = np.fromfile(path, np.uint8, rows * frame.size, offset=start).reshape(rows, frame.size)
    if uncounted:
        sure = max(count, rows - 2 * _BLOCK_BYTES // frame.size)
        data = data[: sure + np.flatnonzero(data[sure:].any(axis=1)).max(initial=-1) + 1]
    first = _trial_frame(parameters, "START")
    if first % _HEADER_FRAMES != header.first_frame and header.first_frame < _HEADER_FRAMES - 1:
        first = header.first_frame
    return C3dFrames(parameters, frame, data, max(first - 1, 0))


def _metadata(path: Path) -> bytearray:
    """The header and the parameters, without two counts that writers get wrong."""
    with path.open("rb") as file:
        head = bytearray(file.read(2 * 255 * _BLOCK_BYTES))
    if len(head) < _BLOCK_BYTES or head[1] != 0x50 or not head[0]:
        raise ValueError("it has no C3D header")
    if len(head) < _BLOCK_BYTES * head[0]:
        raise ValueError("it is cut short, before its parameters")
    head[300:302] = bytes(2)  # The header's events, which are not read.
    section = _BLOCK_BYTES * (head[0] - 1)
    if head[section + 3] not in (84, 85, 86):
        raise ValueError("its parameters name no known processor type")
    data_block = int.from_bytes(head[16:18], "big" if head[section + 3] == 86 else "little")
    # The parameters end with a mark, so they may take all the blocks before the data.
    head[section + 2] = min(max(head[section + 2], data_block - head[0]), 255)
    return head


def _stated_frames(parameters: C3dParameters) -> list[_FrameLayout]:
    """Each size of a frame that the header and the parameters allow, the header's first."""
    header = parameters.header
    analog_words = int(parameters.number("ANALOG:USED")) * parameters.analog_samples()[1]
    stated = product(
        (header.point_count, int(parameters.number("POINT:USED", header.point_count))),
        (header.analog_count, analog_words),
        (parameters.number("POINT:SCALE") or header.scale_factor, header.scale_factor),
    )
    return [_FrameLayout(*one) for one in dict.fromkeys(stated)]


def _stated_counts(parameters: C3dParameters, most: int) -> list[int]:
    """Each count of frames that the file states, the likeliest first. There is room for `most`."""
    first, last = parameters.header.first_frame, parameters.header.last_frame
    in_header = (last - first + 1) % _HEADER_FRAMES
    end = _trial_frame(parameters, "END")
    others = [end - _trial_frame(parameters, "START") + 1] * bool(end)
    others += [int(parameters.number(name)) for name in ("POINT:LONG_FRAMES", "POINT:FRAMES")]
    if last == _HEADER_FRAMES - 1:
        return [count for count in others if count > in_header] + [last - first + 1]
    wrapped = in_header + max(most - in_header, 0) // _HEADER_FRAMES * _HEADER_FRAMES
    # A longer count that agrees with the header's 16 bits is the true one.
    agreeing = [count for count in others if count % _HEADER_FRAMES == in_header]
    return [count for count in [max([in_header, *agreeing]), *others, wrapped] if count > 0] or [0]


def _only_fitting(frames: list[_FrameLayout], count: int, room: int) -> _FrameLayout:
    fitting = [frame for frame in frames if count * frame.size <= room]
    if len({frame.size for frame in fitting}) != 1:
        raise ValueError(
            "its header and its parameters disagree on the size of a frame, and the file's size "
            "agrees with neither. Export it again."
        )
    return fitting[0]


def _trial_frame(parameters: C3dParameters, which: str) -> int:
    """Vicon's frame numbers of two words, or 0."""
    words = parameters.numbers(f"TRIAL:ACTUAL_{which}_FIELD")[:2]
    return int(words @ [1, _HEADER_FRAMES][: len(words)])
