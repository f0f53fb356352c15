import numpy as np
import pytest
from numpy.testing import assert_array_equal

import actparse as ap
from tests.io.signals.tables import csv


@pytest.fixture
def sensors(tmp_path):
    for folder, header, times in [
        ("camera", "time,x,y", np.arange(30) / 30),
        ("wrist", "time,x,force", np.arange(2, 8) / 10),
    ]:
        (tmp_path / folder).mkdir()
        rows = [(round(1.7e9 + time, 4), k, k * k) for k, time in enumerate(times)]
        (tmp_path / folder / "take.csv").write_text(csv(header, rows), encoding="utf-8")
    return tmp_path / "camera", tmp_path / "wrist"


def test_a_slower_file_holds_its_values_and_is_missing_outside_its_time(sensors):
    camera, wrist = sensors
    (camera / "take.labels.csv").write_text("start_frame,end_frame,label\n3,9,lift\n")
    for recording in (
        ap.read_recording([camera / "take.csv", wrist / "take.csv"]),
        *ap.read_recordings(camera, join=wrist),
    ):
        assert (recording.channels, recording.rate) == (("x", "y", "x_2", "force"), 30)
        expected = [*[np.nan] * 6, *np.repeat(np.arange(6), 3), *[np.nan] * 6]
        assert_array_equal(recording.values[:, 2], expected)
        assert recording.labels[1] == ("lift", 3, 9)
    chosen = ap.read_recording(camera / "take.csv", join=wrist, channels=["y", "f*"])
    assert_array_equal(chosen.values, recording.values[:, [1, 3]])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("take.csv", "time,z\n0,1\n0.1,2\n", "no moment in common"),
        ("take.csv", "z\n1\n2\n", "no time stamps"),
        ("other.csv", "time,z\n0,1\n0.1,2\n", "does not have one signal called 'take'"),
    ],
)
def test_files_that_cannot_be_joined_are_explained(sensors, name, text, cause):
    camera, wrist = sensors
    (wrist / "take.csv").unlink()
    (wrist / name).write_text(text, encoding="utf-8")
    with pytest.raises(ap.DataError, match=cause):
        ap.read_recordings(camera, join=wrist)
