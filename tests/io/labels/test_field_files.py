"""Files in the shape of other tools' exports."""

import pytest

from actparse import DataError, io, read_recording, read_recordings
from tests.io.samples import spans, steps


@pytest.fixture
def field(shared):
    return shared / "formats/field"


@pytest.mark.parametrize("rate", [30, None])
def test_bout_table(field, rate):
    a, b = read_recordings(field / "bout_table", rate=rate)
    assert steps(a) == [("walk", 0, 30), ("groom", 30, 60)]
    assert steps(b) == [("walk", 90, 120), ("groom", 120, 135)]


def test_a_bout_table_is_converted_to_labels(field, tmp_path):
    a, _ = io.convert(field / "bout_table/bouts.csv", tmp_path / "out")
    assert a.name == "ratA.labels.csv"
    assert a.read_text().split()[1:] == ["0,1,0,30,walk", "1,2,30,60,groom"]


@pytest.mark.parametrize("labels", ["mouse.labels.csv", "seconds.txt"])
def test_late_first_frame(field, labels):
    folder = field / "late_first_frame"
    recording = read_recording(folder / "mouse.csv", labels=folder / labels, rate=30)
    high = recording.values[:, recording.channels.index("nose.x")] > 200
    assert [label == "rear" for label in recording.frame_labels()] == high.tolist()
    assert high.sum() == 30


def test_binary_table(field):
    (recording,) = read_recordings(field / "binary_table", rate=58.83)
    assert steps(recording) == [("groom", 59, 118), ("rear", 176, 235)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("offset", [("reach", 1, 2)]),
        ("modifiers", [("hold (left)", 1, 3), ("hold (right)", 2, 4)]),
        ("modifiers2", [("pick (bolt)", 1, 2), ("pick (nut)", 2, 4)]),
        ("var_Label", [("reach", 1, 2), ("grasp", 2, 3)]),
    ],
)
def test_boris(field, name, expected):
    assert spans(io.read_labels(field / f"boris/boris_{name}.csv")) == expected


def test_label_studio(field):
    with pytest.raises(DataError, match="--label-rate"):
        read_recordings(field / "label_studio")
    (recording,) = read_recordings(field / "label_studio", label_rate=24)
    assert steps(recording) == [("lift", 150, 300)]


def test_elan(field):
    found = io.read_labels(field / "elan/prev.eaf", tier="c")
    assert spans(found) == [("first", 0, 1), ("second", 1, 2)]
