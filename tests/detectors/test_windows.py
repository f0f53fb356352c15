import numpy as np
import pytest

from actparse import simulate
from actparse.errors import DataError

KINDS = ("frames", "starts", "pause", "unknown")
STEPS = ["plate", "stem", "cable", "switch", "reflector", "lens", "screws", "sticker"]


@pytest.fixture(scope="module")
def lamp():
    return simulate.perform(STEPS, seed=41, pace=1)


def middle_of(recording, action):
    return next((start + end) // 2 for label, start, end in recording.labels if label == action)


def frozen(values, frame, length):
    return np.insert(values, [frame] * length, values[frame], axis=0)


def test_a_stream_gives_exactly_the_rows_of_a_whole_recording(lamp_model, lamp):
    values = frozen(lamp.values[:500], 200, 60)
    values[400:520] = np.nan
    whole, stream = lamp_model.live_detector.scores(values), lamp_model.live_detector.stream()
    rows = []
    for frame, row in enumerate(values):
        if frame % 110 == 0:
            stored, stream = stream.snapshot(), lamp_model.live_detector.stream()
            stream.restore(stored)
        rows.append(stream.update(row))
    for kind in KINDS:
        joined = np.concatenate([getattr(row, kind) for row in rows])
        np.testing.assert_array_equal(joined, getattr(whole, kind))
        assert np.isfinite(joined).all()


def test_live_scores_ignore_later_frames(lamp_model, lamp):
    changed = lamp.values[:300].copy()
    changed[150:] += 30
    before, after = map(lamp_model.live_detector.scores, (lamp.values[:300], changed))
    for kind in KINDS:
        np.testing.assert_array_equal(getattr(before, kind)[:150], getattr(after, kind)[:150])
    assert not np.array_equal(before.starts[150], after.starts[150])


def test_another_shape_of_frame_or_state_is_refused(lamp_model):
    stream = lamp_model.live_detector.stream()
    with pytest.raises(DataError, match=r"\(1, 3\); expected \(frames, 4\)"):
        stream.update(np.zeros(3))
    with pytest.raises(DataError, match=r"\(9, 2\); expected \(frames, 4\)"):
        lamp_model.detector.scores(np.zeros((9, 2)))
    with pytest.raises(ValueError, match="not of this model"):
        stream.restore(stream.snapshot() | {"runs": np.zeros(2)})


def test_scores_made_on_demand_act_as_arrays(lamp_model, lamp):
    scores = lamp_model.detector.scores(lamp.values)
    for lazy in (scores.frames, scores.starts):
        whole = np.asarray(lazy)
        assert whole.shape == lazy.shape
        for index in (slice(7, 100), 5, -1, (slice(None), 2), np.array([9, 3])):
            np.testing.assert_array_equal(lazy[index], whole[index])


@pytest.mark.parametrize("kind", ["detector", "live_detector"])
def test_only_a_frozen_stretch_is_a_pause(lamp_model, lamp, kind):
    frame = middle_of(lamp, "cable")
    scores = getattr(lamp_model, kind).scores(frozen(lamp.values, frame, 200))
    paused = np.flatnonzero(scores.pause > np.asarray(scores.frames).max(axis=(1, 2)))
    assert len(paused) > 180
    assert frame - 10 <= paused.min() < paused.max() <= frame + 210
    assert scores.starts[paused].max() < 0


@pytest.mark.parametrize("kind", ["detector", "live_detector"])
def test_only_a_strange_stretch_is_unknown(lamp_model, lamp, kind):
    values = lamp.values.copy()
    values[400:520] += np.random.default_rng(0).normal([60, 60, -60, 60], 15, (120, 4))
    scores = getattr(lamp_model, kind).scores(values)
    strange = scores.unknown > np.asarray(scores.frames).max(axis=(1, 2))
    assert strange[420:500].all()
    assert not strange[:250].any()
    assert not strange[720:].any()


def test_a_long_gap_says_nothing(lamp_model, lamp):
    values = lamp.values.copy()
    values[300:600] = np.nan
    scores = lamp_model.detector.scores(values)
    assert not scores.frames[300:600].any()
    assert not scores.starts[300:600].any()


def test_a_whole_missing_channel_costs_little(lamp_model, lamp):
    values = lamp.values.copy()
    values[:, 1] = np.nan
    assert np.mean(np.equal(lamp_model.parse(values).frame_labels(), lamp.frame_labels())) > 0.9


@pytest.mark.parametrize("frames", [1, 2, 5, 11])
def test_a_few_frames_get_as_many_labels(lamp_model, lamp, frames):
    assert len(lamp_model.parse(lamp.values[:frames]).frame_labels()) == frames
