"""Made-up tables, and a check that a pipe and messages give what the file gives."""

import json
from io import StringIO

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from actparse.io.options import ReadOptions
from actparse.io.signals.live.lines import read_frames
from actparse.io.signals.live.reader import FrameReader


def csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def json_lines(header, rows):
    return "".join(json.dumps(dict(zip(header.split(","), r, strict=True))) + "\n" for r in rows)


def piped(text, channels, model_rate=None, **options):
    reader = FrameReader(channels, ReadOptions(**options), model_rate=model_rate)
    return list(read_frames(StringIO(text), reader))


def channel(recording, name):
    return recording.values[:, recording.channels.index(name)]


def assert_same_live(text, recording, **options):
    """Each live frame has the values of the recording's frame at its time, and none is lost."""
    frames = piped(text, recording.channels, recording.rate, **options)
    assert not any(frame.problem for frame in frames)
    places = np.arange(len(frames))
    if recording.rate:
        exact = (np.array([frame.time for frame in frames]) - recording.origin) * recording.rate
        assert_allclose(exact, places := np.rint(exact).astype(int), atol=0.2)
    placed = np.full_like(recording.values, np.nan)
    placed[places] = [frame.values for frame in frames]
    assert_array_equal(placed, recording.values)
