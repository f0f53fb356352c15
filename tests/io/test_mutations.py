"""A damaged file reads, or raises ActparseError. Nothing else may happen."""

import os
from contextlib import suppress

import numpy as np
import pytest

from actparse import ActparseError, Recording, io, read_recording
from actparse.io.datasets.signal_files import open_frames
from actparse.io.options import ReadOptions
from actparse.io.signals.live.reader import FrameReader
from tests.io import samples
from tests.io.mutation import mutated

ROUNDS = int(os.environ.get("ACTPARSE_MUTATIONS", 80))
SIGNALS = {
    "native": samples.signal(8),
    "dates": "n,time,x,label\n" + "".join(f"{k},2024-01-02 10:00:00.{k},2,a\n" for k in range(5)),
    "deeplabcut": samples.DEEPLABCUT,
    "motive": samples.MOTIVE,
    "vicon": samples.VICON,
}
OWN_JSON = '{"segments": [{"start": 0, "end": 1, "start_frame": 0, "end_frame": 10, "label": "a"}]}'
LABELS = samples.LABEL_FILES | {"json": ("take.json", OWN_JSON, {})}

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("kind", LABELS)
def test_label_files(write, kind):
    name, text, options = LABELS[kind]
    signal, rng, refused = write("take.csv", samples.signal(30)), np.random.default_rng(0), 0
    for _ in range(ROUNDS):
        path = write(name, mutated(text.encode(), rng))
        with suppress(ActparseError):
            io.read_labels(path, **options).segments()
        try:
            read_recording(signal, **options)
        except ActparseError:
            refused += 1
    assert refused


@pytest.mark.parametrize("kind", SIGNALS)
def test_signal_files(write, kind):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(ROUNDS):
        path = write("take.csv", mutated(SIGNALS[kind].encode(), rng))
        with suppress(ActparseError):
            list(open_frames(path, FrameReader(["x"], ReadOptions())))
        try:
            read_recording(path)
        except ActparseError:
            refused += 1
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize("suffix", [".npz", ".parquet"])
def test_binary_signal_files(tmp_path, suffix):
    path, rng = tmp_path / f"take{suffix}", np.random.default_rng(0)
    io.write_recording(path, Recording(rng.normal(size=(20, 2)), ["x", "y"], 30))
    whole, refused = path.read_bytes(), 0
    for _ in range(ROUNDS):
        path.write_bytes(mutated(whole, rng))
        try:
            read_recording(path)
        except ActparseError:
            refused += 1
    assert refused
