import numpy as np
import pytest
from numpy.testing import assert_array_equal

from actparse import DataError, LimitError, Recording
from actparse.io.conform import common_channels, conform
from actparse.io.datasets.recordings import as_recording


def test_channels_match_in_any_order_and_case():
    recording = Recording([[1, 2, 3]], ["extra", "Hand Y", "HAND_X"])
    assert conform(recording, ["hand_x", "hand_y"], None).values.tolist() == [[3, 2]]
    with pytest.raises(DataError, match="lacks the channels 'hand_z'"):
        conform(recording, ["hand_x", "hand_z"], None)


def test_an_array_matches_by_position_only_if_its_width_does():
    assert conform(as_recording(np.ones((5, 2))), ["a", "b"], 30).channels == ("a", "b")
    with pytest.raises(DataError, match=r"5 unnamed channels.*--transpose"):
        conform(as_recording(np.ones((2, 5))), ["a", "b"], 30)


@pytest.mark.parametrize(("old", "new"), [(60, 30), (30, 60), (25, 30), (100, 30), (29.97, 30)])
def test_each_resampled_frame_has_the_latest_value_and_its_label(old, new):
    values = np.arange(3000.0)
    values[1000:1100] = np.nan
    recording = Recording(values, rate=old, labels=[("a", 10, 500), ("a", 500, 1700)], origin=3)
    resampled = conform(recording, ["0"], new)
    latest = [int(k * old / new + 1e-9) for k in range(round(3000 * new / old))]
    assert_array_equal(resampled.values[:, 0], values[latest])
    assert resampled.frame_labels() == np.array(recording.frame_labels())[latest].tolist()
    assert (len(resampled.labels), resampled.rate, resampled.origin) == (4, new, 3)


def test_an_absurd_rate_is_refused():
    with pytest.raises(LimitError, match="--time-unit"):
        conform(Recording(np.zeros(1000), rate=1e-6), ["0"], 30)


def test_the_channels_to_learn_from(caplog):
    recordings = [Recording([[1, 2]], names) for names in (["x", "y"], ["Y", "X"], ["x", "z"])]
    assert common_channels(recordings) == ("x", "y")
    assert "'z'" in caplog.text
    assert common_channels([as_recording(list("ab")), as_recording(list("cb"))]) == ("a", "b", "c")
