"""A user's detector that can stream is the model's live detector too."""

import numpy as np
import pytest

import actparse as ap

DELAY = 3
STEPS = ["cut", "mix", "serve"]
ACTIONS = [*STEPS, "background"]


class LateClicks:
    """Sees only starts: an action's channel clicks `DELAY` frames after the action began."""

    def scores(self, values):
        starts = np.where(values > 0.5, 20.0, -20.0)
        return ap.StepScores(np.zeros(values.shape), starts, start_delay=DELAY)

    def stream(self):
        return self

    def update(self, frame):
        return self.scores(frame[None])


def perform(*lengths):
    labels = np.repeat(STEPS, lengths).tolist()
    values = np.zeros((len(labels), len(ACTIONS)))
    values[np.cumsum([0, *lengths[:-1]]) + DELAY, np.arange(len(STEPS))] = 1
    return ap.Recording(values, [f"click{number}" for number in range(4)], 10.0, labels)


@pytest.fixture(scope="module")
def model():
    lengths = np.random.default_rng(0).integers(12, 28, (6, len(STEPS)))
    return ap.fit([perform(*row) for row in lengths], detector=LateClicks())


def live_starts(tracker, values):
    states = [tracker.update(frame) for frame in values]
    return [(step.label, step.start) for step in states[-1].segments if step.label in STEPS]


def test_its_stream_gets_every_frame_once(model, monkeypatch):
    seen, update, values = [], LateClicks.update, perform(14, 25, 17).values
    monkeypatch.setattr(
        LateClicks, "update", lambda *given: seen.append(given[1]) or update(*given)
    )
    live_starts(model.track(), values)
    np.testing.assert_array_equal(seen, values)


def test_starts_are_placed_before_their_late_scores(model, tmp_path):
    recording, expected = perform(14, 25, 17), [("cut", 0), ("mix", 14), ("serve", 39)]
    model.save(tmp_path / "task.actparse")
    for each in (model, ap.load(tmp_path / "task.actparse", detector=LateClicks())):
        assert [step[:2] for step in each.parse(recording).spans] == expected
        assert live_starts(each.track(), recording.values) == expected
