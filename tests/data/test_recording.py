import numpy as np
import pytest

from actparse import DataError, Recording
from actparse.data.segments import to_frame_labels, to_segments
from actparse.io.datasets.recordings import as_recording


def test_boundaries_survive_the_way_to_frame_labels_and_back():
    segments = [("a", 0, 2), ("b", 2, 8), ("c", 8, 10)]
    assert to_segments(to_frame_labels(segments, 10)) == segments
    assert Recording(np.zeros(10), labels=list("aabbbbbbcc")).labels == tuple(segments)


def test_labels_are_ordered_and_filled_but_never_merged():
    labels = Recording(np.zeros(6), labels=[("a", 3, 5), ("a", 1, 3)]).labels
    assert labels == (("background", 0, 1), ("a", 1, 3), ("a", 3, 5), ("background", 5, 6))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"values": np.zeros((2, 2, 2))}, "shape"),
        ({"values": np.zeros((0, 2))}, "no frames"),
        ({"values": [["a"]]}, "real numbers"),
        ({"values": [1j]}, "complex"),
        ({"values": [0, np.inf], "channels": ["x"]}, "'x' is infinite at frame 1"),
        ({"channels": ["x"]}, "1 channel names for 2 columns"),
        ({"channels": ["x", "x"]}, "2 channels are named 'x'"),
        ({"rate": 0}, "rate"),
        ({"origin": np.nan}, "origin"),
        ({"labels": [("a", 0, 3), ("b", 2, 4)]}, "overlaps"),
        ({"labels": [("a", 0, 11)]}, "outside"),
        ({"labels": [("a", 3, 3)]}, "must end after"),
        ({"labels": [("a", 0.5, 3)]}, "whole frames"),
        ({"labels": ["a"] * 90}, "10 frames but 90"),
    ],
)
def test_a_wrong_argument_is_named(arguments, cause):
    with pytest.raises(DataError, match=f"take: .*{cause}"):
        Recording(**{"values": np.zeros((10, 2)), "name": "take"} | arguments)


def test_a_data_frame_holds_the_whole_recording():
    values = [[1, 2], [np.nan, 3], [4, 5.5]]
    recording = Recording(values, ["x", "y"], 25, [("a", 1, 3)], origin=7)
    back = as_recording(recording.to_dataframe())
    np.testing.assert_array_equal(back.values, values)
    assert (back.channels, back.clock, back.labels) == (
        ("x", "y"),
        recording.clock,
        recording.labels,
    )
