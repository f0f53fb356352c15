import numpy as np

from actparse.data.segments import Segment, to_segments
from actparse.training import targets
from actparse.training.folds import assign_folds

ACTIONS = ("a", "b", "background")


def test_unknown_frames_and_the_starts_beside_them_have_no_class():
    labels = to_segments(["a"] * 6 + ["b"] * 6 + ["?"] * 2 + ["a"] * 3 + ["background"] * 3)
    phases, starts = targets.classes_of(labels, ACTIONS, 3, 1)
    assert phases.tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, -1, -1, 0, 1, 2, 6, 6, 6]
    assert starts.tolist() == [3] * 5 + [1] * 3 + [3] * 3 + [-1] * 5 + [2] * 3 + [3]


def test_rare_classes_are_chosen_more_densely():
    classes = np.repeat([0, -1, 1, 0], [20_000, 5000, 100, 20_000])
    counts = np.bincount(classes[targets.choose_frames(classes, 1000, np.random.default_rng(0))])
    assert 900 < counts.sum() < 1100
    assert counts[1] > 30


def test_folds_hold_out_neighbours_together_unless_that_hides_an_action():
    mixed = [to_segments("aabb")] * 10
    assert [fold[0] for fold in assign_folds(mixed, 5)] == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    by_action = [[Segment(action, 0, 10)] for action in "aabbccddee"]
    assert [fold[0] for fold in assign_folds(by_action, 5)] == [0, 1, 2, 3, 4] * 2
    (alone,) = assign_folds([to_segments("aabb" * 5)], 5)
    assert alone.tolist() == np.repeat(range(5), 4).tolist()
