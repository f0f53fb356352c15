"""Floors under the default method's accuracy, a few points below what it reaches."""

import actparse as ap
from tests.pinned import cases


def metrics(model, tests):
    truth = {one.name: one for one in tests}
    return ap.score(truth, {one.name: model.parse(one) for one in tests}).metrics


def live_accuracy(model, tests):
    def first_labels(recording):
        tracker = model.track()
        return [tracker.update(frame).action for frame in recording.values]

    truth = {one.name: one for one in tests}
    return ap.score(truth, {one.name: first_labels(one) for one in tests}).metrics["accuracy"]


def test_on_simulated_assembly(lamp_model):
    tests = ap.simulate.assembly(4, seed=7)
    found = metrics(lamp_model, tests)
    assert found["accuracy"] > 97
    assert found["f1@50"] > 97
    assert live_accuracy(lamp_model, tests) > 90


def test_on_people_held_out_of_utkinect(shared):
    train, tests = cases.real_fold(shared, "utkinect")
    model = ap.fit(train)
    found = metrics(model, tests)
    assert found["accuracy"] > 76
    assert found["f1@50"] > 76
    assert live_accuracy(model, tests) > 65
