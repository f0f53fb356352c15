import numpy as np
import pytest

from actparse import DataError, Recording, simulate
from actparse.evaluation import folds


@pytest.mark.parametrize(("count", "expected"), [(2, 2), (5, 5), (12, 5)])
def test_each_recording_is_tested_once_and_never_on_itself(count, expected):
    chosen = folds.by_turns(count)
    assert len(chosen) == expected
    assert sorted(place for fold in chosen for place in fold.test) == list(range(count))
    assert all(sorted(fold.train + fold.test) == list(range(count)) for fold in chosen)


def test_a_group_is_held_out_whole():
    expected = [([1], [0, 2]), ([0, 2], [1])]
    assert folds.by_groups("abc", {"c": "ann", "b": "bo", "a": "ann", "z": "cy"}) == expected
    assert folds.by_groups("abc", [7, 8, 7]) == expected


@pytest.mark.parametrize(
    ("groups", "message"),
    [({"a": 1, "b": 2}, "No group is given for c"), ([1, 1, 1], "one group"), ([1, 2], "for 2")],
)
def test_groups_that_cannot_work_are_refused(groups, message):
    with pytest.raises(DataError, match=message):
        folds.by_groups("abc", groups)


def test_stretches_cover_a_recording_and_keep_its_steps_whole():
    whole = simulate.assembly(1, seed=0, cycles=5)[0]
    parts = folds.stretches(whole)
    assert len(parts) == 5
    np.testing.assert_array_equal(np.concatenate([part.values for part in parts]), whole.values)
    assert [label for part in parts for label in part.frame_labels()] == whole.frame_labels()
    assert sum(len(part.labels) for part in parts) == len(whole.labels)
    assert parts[1].origin == whole.clock.seconds(len(parts[0]))


def test_one_step_cannot_be_cut():
    with pytest.raises(DataError, match="single step"):
        folds.stretches(Recording(np.zeros(9), labels=[]))
