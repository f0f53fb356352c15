"""The signal files in `formats/field` of the shared data, with the values in its README."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import actparse as ap
from tests.cli.running import run
from tests.io import samples
from tests.io.signals.tables import assert_same_live, channel


@pytest.fixture
def field(shared):
    if not (folder := shared / "formats" / "field").is_dir():
        pytest.skip(f"no files at {folder}")
    return folder


@pytest.mark.parametrize(
    ("name", "options", "shape", "rate", "steps"),
    [
        ("two_animals", {"rate": 30}, (90, 8), 30, [("sniff", 15, 45), ("chase", 60, 84)]),
        ("lost_packets", {"time_unit": "us"}, (361, 8), 60, [("lift", 0, 24)]),
        ("lost_packets", {}, (361, 8), 60, [("lift", 0, 24)]),
        ("two_metadata_rows", {"rate": 32}, (160, 3), 32, [("wave", 64, 96)]),
        ("two_metadata_rows", {}, (160, 3), 32, [("wave", 64, 96)]),
        ("rate_in_header", {}, (200, 6), 100, [("step", 50, 150)]),
        ("trc", {}, (120, 6), 60, [("reach", 30, 90)]),
    ],
)
def test_a_folder_and_a_pipe(field, name, options, shape, rate, steps):
    (recording,) = ap.read_recordings(field / name, **options)
    assert (recording.values.shape, samples.steps(recording)) == (shape, steps)
    assert recording.rate == pytest.approx(rate, rel=1e-4)
    (path,) = ap.io.find_signals(field / name)
    assert_same_live(path.read_text(encoding="utf-8"), recording, **options)


def test_lost_packets(field):
    recording = ap.read_recording(field / "lost_packets/wrist.csv", time_unit="us")
    lifting = channel(recording, "FreeAcc_X")
    assert (np.isnan(lifting).sum(), np.flatnonzero(lifting == 5).tolist()) == (162, [*range(24)])


@pytest.mark.parametrize("labels", ["mouse.labels.csv", "seconds.txt"])
def test_late_first_frame(field, labels):
    folder = field / "late_first_frame"
    recording = ap.read_recording(folder / "mouse.csv", rate=30, labels=folder / labels)
    is_rear = np.array(recording.frame_labels()) == "rear"
    assert_array_equal(is_rear, channel(recording, "nose.x") > 200)
    assert is_rear.sum() == 30


def test_hidden_joint(field, tmp_path):
    model = ap.fit(ap.read_recordings(field / "hidden_joint/train", rate=30))
    paths = [field / f"hidden_joint/new_take9_{kind}.csv" for kind in ("zeros", "blank")]
    zeros, blank = (model.parse(ap.read_recording(path, rate=30)) for path in paths)
    assert (zeros.segments, list(zeros.deviations)) == (blank.segments, [])
    model.save(saved := tmp_path / "model.actparse")
    zeros, blank = (run("track", saved, stdin=path.read_bytes()).json_lines() for path in paths)
    assert (len(zeros), zeros) == (200, blank)


def test_scores_beside_pose(field, tmp_path):
    folder, model = field / "scores_beside_pose", tmp_path / "model.actparse"
    options = ["--grammar", folder / "task.grammar", "--duration", 1.3, "--rate", 30]
    assert run("fit", folder / "video1.csv", *options, "-o", model).status == 0
    segments = ap.load(model).parse(folder / "video1.csv").segments
    steps = [segment[:3] for segment in segments if segment.label != "background"]
    assert steps == [("attack", 40, 80), ("sniff", 120, 160)]
