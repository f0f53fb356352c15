"""C3D files: marker positions and analog channels."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from actparse.arrays import Floats
from actparse.io import limits
from actparse.io.options import ReadOptions, notice
from actparse.io.signals.formats.blocks import choose_block, numbered_repeats, without_subject
from actparse.io.signals.formats.c3d_storage import C3dFrames, C3dParameters, read_frames
from actparse.io.signals.table import Table
from actparse.io.text import as_data_errors

_MILLIMETRES = {"m": 1000.0, "meter": 1000.0, "metre": 1000.0, "dm": 100.0, "cm": 10.0, "in": 25.4}
# Parameters that list the points which are a model's outputs, and no places.
_NOT_PLACES = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")


def read_c3d(path: Path, options: ReadOptions) -> Table:
    """Read the points of a C3D file, or its analog channels.

    Parameters
    ----------
    path : Path
        A file of any processor type, with integers or floats.
    options : ReadOptions
        `block` is `trajectories`, the default, or `devices` for the analog channels.

    Returns
    -------
    Table
        Points in millimetres, or analog channels in their own units. The capture's frame 1 is
        frame 0 at 0 s, so a file that was cropped starts later.

    Raises
    ------
    DataError
        If the file is damaged or cut short, or lacks the block.
    """
    limits.check_file(path, limits.SIGNAL_BYTES)
    with as_data_errors(path, "C3D"):
        parameters = C3dParameters(path)
        frames = read_frames(path, parameters)
        sizes = {"trajectories": 3 * frames.frame.points, "devices": frames.frame.analog_words}
        block = choose_block([name for name in sizes if sizes[name]], options.block, path)
        if not len(frames.data):
            raise ValueError("it has no frames")
        names, values = _points(frames, path) if block == "trajectories" else _analog(frames, path)
        samples = len(values) // len(frames.data)
        rate = samples * (parameters.number("POINT:RATE") or parameters.header.frame_rate)
        stated = parameters.number("ANALOG:RATE")
        if block == "devices" and (not rate or abs(stated / rate - 1) < 1e-4):
            rate = stated
        if not 0 < rate < np.inf:
            raise ValueError("it states no rate")
    rate = float(f"{rate:.7g}")
    counter = frames.first * samples + np.arange(len(values))
    columns = [counter / rate, counter, *values.T]
    return Table(str(path), "C3D", ["time", "frame_idx", *names], columns, rate, units=["s"])


def _points(frames: C3dFrames, path: Path) -> tuple[list[str], Floats]:
    limits.check_table(path, len(frames.data), 3 * frames.frame.points)
    parameters, places = frames.parameters, frames.points()
    labels = _labels(parameters, "POINT", places.shape[1])
    unit = "".join(parameters.texts("POINT:UNITS")[:1])
    if factor := _MILLIMETRES.get(unit.casefold().removesuffix("s")):
        others = {label for kind in _NOT_PLACES for label in parameters.texts(f"POINT:{kind}")}
        places *= np.array([1.0 if label in others else factor for label in labels])[:, None]
        notice("%s has its points in %s. They are read in mm.", path, unit)
    markers = numbered_repeats(without_subject(labels))
    return [f"{name}_{axis}" for name in markers for axis in "xyz"], places.reshape(len(places), -1)


def _analog(frames: C3dFrames, path: Path) -> tuple[list[str], Floats]:
    parameters, words = frames.parameters, frames.frame.analog_words
    count = int(parameters.number("ANALOG:USED"))
    stated_samples = [n for n in parameters.analog_samples() if n and words % n == 0]
    if stated_samples and words not in [count * n for n in stated_samples]:
        count = words // stated_samples[0]
    if not count or words % count:
        raise ValueError("its header and its parameters disagree on the analog channels")
    limits.check_table(path, len(frames.data) * words // count, count)
    signed = _is_signed(parameters, count)
    offsets, scales = np.zeros(count), np.ones(count)
    for values, name in ((offsets, "OFFSET"), (scales, "SCALE")):
        stated = parameters.numbers(f"ANALOG:{name}", signed=signed)[:count]
        values[: len(stated)] = stated
    samples = frames.analog(signed=signed).reshape(-1, count) - offsets
    samples *= scales * parameters.number("ANALOG:GEN_SCALE", 1)
    return numbered_repeats(without_subject(_labels(parameters, "ANALOG", count))), samples


def _is_signed(parameters: C3dParameters, count: int) -> bool:
    """Older files do not say. There, a zero near the middle of 16 bits shows unsigned samples."""
    if stated := "".join(parameters.texts("ANALOG:FORMAT")):
        return stated.upper() != "UNSIGNED"
    return not (np.abs(parameters.numbers("ANALOG:OFFSET")[:count] - 2**15) < 2**12).any()


def _labels(parameters: C3dParameters, group: str, count: int) -> list[str]:
    stated = [*parameters.texts(f"{group}:LABELS"), *[""] * count][:count]
    return [label or f"{group.lower()}{index}" for index, label in enumerate(stated)]
