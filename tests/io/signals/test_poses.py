import numpy as np
import pytest
from numpy.testing import assert_array_equal

import actparse as ap
from actparse.io.conform import conform
from actparse.io.signals.poses import PointFilter
from tests.io.signals.tables import assert_same_live, csv, json_lines

HIDDEN = [10, 11, 25]


def poses(hidden=None):
    """Two points with x, y and a confidence. `hidden` replaces the first in a few frames."""
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(40, 6)) * [2, 2, 0.03, 2, 2, 0.03]).round(2)
    values += [300, 200, 0.85, 350, 250, 0.85]
    if hidden is not None:
        values[HIDDEN, :3] = hidden
    return values


@pytest.mark.parametrize("form", [csv, json_lines])
@pytest.mark.parametrize(
    ("spelling", "hidden"),
    [
        ("{0}_x,{0}_y,{0}_c", (0, 0, 0)),
        ("{0}_x,{0}_y,{0}_likelihood", (9, 700, 0.4)),
        ("{0}_x,{0}_y,{0}_likelihood", (-1, -1, -1)),
        ("{0}_x,{0}_y,{0}_p", (9, 700, 0.02)),
        ("{0}.x,{0}.y,{0}.score", (9, 700, 0.1)),
        ("{0}X,{0}Y,{0}Confidence", (9, 700, 0.1)),
        ("x_{0},y_{0},conf_{0}", (0, 0, 0.45)),
        ("{0} pos x,{0} pos y,{0} visibility", (9, 700, 0)),
        ("x{1},y{1},c{1}", (0, 0, 0)),
        ("{0}_X,{0}_Y,{0}_TrackingState", (9, 700, 0)),
    ],
)
def test_a_point_of_low_confidence_is_missing(write, form, spelling, hidden):
    header = ",".join(spelling.format(name, k) for k, name in enumerate(["wrist", "tool"]))
    text = form(header, poses(hidden).tolist())
    path = write("a.csv" if form is csv else "a.jsonl", text)
    assert_array_equal((recording := ap.read_recording(path)).values, poses(np.nan))
    assert_same_live(text, recording)
    places = ap.read_recording(path, channels=header.split(",")[:2])
    assert_array_equal(places.values, poses(np.nan)[:, :2])
    assert_same_live(text, places)


@pytest.mark.parametrize("mark", [0, -1, -9999])
def test_a_mark_for_not_found_needs_no_confidence(write, mark):
    text = csv("wrist_x,wrist_y", poses(mark)[:, :2].tolist())
    recording = ap.read_recording(write("a.csv", text))
    assert_array_equal(recording.values, poses(np.nan)[:, :2])
    assert_same_live(text, recording)


def test_openpose_s_list_of_x_y_and_confidence(write):
    rows = [[row] for row in poses((9, 700, 0.1)).tolist()]
    recording = ap.read_recording(write("a.jsonl", text := json_lines("pose_keypoints_2d", rows)))
    assert_array_equal(recording.values, poses(np.nan))
    assert_same_live(text, recording)


def test_percentages():
    values = poses((9, 700, 0.1)) * ([1, 1, 100] * 2)
    names = [f"{point}_{part}" for point in "ab" for part in ("x", "y", "confidence")]
    assert_array_equal(np.isnan(PointFilter(names).apply(values)), np.isnan(poses(np.nan)))


@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("hand_acc_x,hand_acc_y", poses(0)[:, :2]),
        ("stick_x,stick_y", poses(0)[:, :2]),
        ("hip_x,hip_y", np.zeros((9, 2))),
        ("hand_x,hand_y", np.repeat([[5, 5], [0, 0], [3, 1]], 4, axis=0)),
        ("hand_x,hand_y", np.outer([4, 3, 2, 1, 0, 0, 1, 2], [30, 40])),
        ("tip_x,tip_y,tip_visibility", poses()[:, :3] * [1, 1, 0]),
        ("x,y,p", poses((9, 700, 0.1))[:, :3]),
        ("probe_x,probe_y,probe_c", poses((9, 700, 0))[:, :3] * [1, 1, 30]),
    ],
)
def test_other_zeros_and_small_numbers_are_values(write, names, values):
    recording = ap.read_recording(write("a.csv", text := csv(names, values.tolist())))
    assert_array_equal(recording.values, values)
    assert_same_live(text, recording)


def test_a_model_treats_unseen_points_as_missing_however_it_gets_them():
    names = [f"{point}_{part}" for point in ("wrist", "elbow") for part in "xyc"]
    takes = [poses() + np.outer(np.arange(40) // 20, [80, 0, 0, 0, 0, 0])] * 3
    labels = [("near", 0, 20), ("far", 20, 40)]
    model = ap.fit([ap.Recording(values, names, 10, labels) for values in takes])
    zeros, blank = poses(0), poses(np.nan)
    assert_array_equal(conform(ap.Recording(zeros), names, None).values, blank)

    def followed(rows):
        tracker = model.track()
        return [tracker.update(row).probabilities for row in rows]

    assert not np.array_equal(followed(poses((1, 1, 1))), followed(blank))
    assert_array_equal(followed(zeros), followed(blank))
    assert_array_equal(followed(dict(zip(names, r, strict=True)) for r in zeros), followed(blank))
