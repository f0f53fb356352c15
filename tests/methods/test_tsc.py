from dataclasses import replace

import numpy as np

import actparse as ap
from tests.methods.conftest import takes


def test_live_labels_equal_the_parse(fitted):
    model, values = fitted("tsc"), takes(1, first=50)[0].values.copy()
    values[:3] = values[::5, 1] = np.nan
    tracker = model.track()
    assert [tracker.update(frame).action for frame in values] == model.parse(values).frame_labels()


def test_rare_transitions_are_pruned():
    train = [*takes(8, 0, ("lift", "turn")), *takes(3, 8, ("lift", "turn", "drop"))]
    for pruning, found in ((0.8, False), (0.2, True)):
        model = ap.fit(train, method="tsc", pruning=pruning)
        assert ("drop" in model.parse(train[-1]).frame_labels()) == found


def test_labels_only_name_the_clusters(fitted):
    wrong = [replace(r, labels=r.frame_labels()[::-1]) for r in takes(6)]
    first, second = fitted("tsc").named.clusters, ap.fit(wrong, method="tsc").named.clusters
    values = wrong[0].values
    np.testing.assert_array_equal(first.segment_clusters(values), second.segment_clusters(values))


def test_a_constant_signal_has_one_segment():
    flat = [replace(r, values=np.ones_like(r.values)) for r in takes(2)]
    assert len(ap.fit(flat, method="tsc").parse(flat[0]).spans) == 1
