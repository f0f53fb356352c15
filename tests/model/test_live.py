import json
from collections import Counter

import numpy as np
import pytest

import actparse as ap
from actparse import simulate
from actparse.model.live.estimator import filter_probabilities

STEPS = ["plate", "stem", "cable", "switch", "reflector", "lens", "screws", "sticker"]


@pytest.fixture(scope="module")
def recording():
    return simulate.perform(STEPS, seed=50)


def run(tracker, values, times=None):
    times = [None] * len(values) if times is None else times
    return [tracker.update(frame, time) for frame, time in zip(values, times, strict=True)]


def accuracy(states, labels):
    return np.mean([state.action == label for state, label in zip(states, labels, strict=True)])


def standing_starts(states):
    """The steps that were announced and never withdrawn."""
    standing = []
    for event in (event for state in states for event in state.events):
        if event.kind == "start":
            standing.append((event.frame, event.label))
        elif event.kind == "correction":
            standing.remove((event.frame, event.label))
    return [label for _, label in sorted(standing)]


def test_a_recording_is_followed_and_told(lamp_model, recording):
    states = run(lamp_model.track(), recording.values)
    assert accuracy(states, recording.frame_labels()) > 0.8
    assert standing_starts(states) == STEPS
    assert states[-1].action == "background"
    assert not [deviation for state in states for deviation in state.deviations]
    middle = states[(recording.labels[3].start + recording.labels[3].end) // 2]
    assert middle.rules["Wiring"] > 0.9
    assert 0.25 < middle.progress < 0.75
    assert json.loads(json.dumps(middle.to_json(), allow_nan=False))["action"] == "cable"


def test_later_frames_change_no_earlier_output(lamp_model, recording):
    frames = recording.values[100:110]
    first = run(lamp_model.track(), frames)
    second = run(lamp_model.track(), np.vstack([frames[:5], frames[5:] + 30]))
    assert [s.to_json() for s in first[:5]] == [s.to_json() for s in second[:5]]
    assert not np.array_equal(first[-1].probabilities, second[-1].probabilities)


def test_frame_by_frame_equals_the_whole_recording(lamp_model, recording):
    values = recording.values[:400]
    whole = filter_probabilities(lamp_model.task, lamp_model.live_detector.scores(values))
    single = [state.probabilities for state in run(lamp_model.track(), values)]
    np.testing.assert_allclose(single, whole, atol=1e-6)


def test_tracking_begins_in_mid_task_and_runs_across_cycles(lamp_model):
    shift = simulate.assembly(1, seed=51, cycles=3)[0]
    begin = shift.labels[4].start + 10
    states = run(lamp_model.track(), shift.values[begin:])
    assert accuracy(states, shift.frame_labels()[begin:]) > 0.8
    assert Counter(standing_starts(states))["sticker"] == 3


def test_forecasts_are_about_this_cycle_or_the_coming_one(lamp_model, recording):
    tracker, now = lamp_model.track(), recording.labels[4].start + 30
    run(tracker, recording.values[:now], 100 + np.arange(now) / 30)
    forecast = tracker.forecast()
    assert forecast.happens("sticker") > 0.99
    assert forecast.happens("plate") < 0.01
    timing = forecast.start_time("sticker")
    assert timing.quantile(0.01) < recording.labels[8].start - now < timing.quantile(0.99)
    assert timing.to_json()["mean"] == pytest.approx(100 + (now + timing.mean) / 30)
    run(tracker, recording.values[now:])
    assert next(iter(tracker.forecast().next_action())) == "plate"
    assert forecast.happens("plate") < 0.01


def test_a_slow_worker_gets_later_forecasts(lamp_model):
    slow = simulate.perform(STEPS, seed=52, pace=1.4)
    means = []
    for pace in (True, False):
        tracker = lamp_model.track(pace=pace)
        run(tracker, slow.values[: slow.labels[5].start + 20])
        means.append(tracker.forecast().start_time("sticker").mean)
    assert means[0] > 1.1 * means[1]


def test_a_skipped_step_is_reported_once(lamp_model):
    hurried = simulate.perform([step for step in STEPS if step != "stem"], seed=53)
    found = [each for state in run(lamp_model.track(), hurried.values) for each in state.deviations]
    assert [(each.kind, each.label) for each in found] == [("skipped", "stem")]
    assert found[0].probability >= 0.8


def test_dropped_frames_equal_missing_ones(lamp_model, recording):
    values = recording.values[:300].copy()
    kept = np.ones(300, dtype=bool)
    kept[[40, 41, 42, 100, *range(150, 220)]] = False
    values[~kept] = np.nan
    jitter = np.random.default_rng(0).uniform(-0.003, 0.003, kept.sum())
    dropped = run(lamp_model.track(), values[kept], 1.7e9 + np.flatnonzero(kept) / 30 + jitter)
    missing = run(lamp_model.track(), values)
    assert dropped[-1].frame == 299
    np.testing.assert_array_equal(dropped[-1].probabilities, missing[-1].probabilities)


@pytest.mark.parametrize("rate", [10, 25, 120])
def test_another_rate_is_followed(lamp_model, recording, rate):
    times = np.arange(len(recording) * rate // 30) / rate
    sources = (times * 30 + 1e-6).astype(int)
    states = run(lamp_model.track(), recording.values[sources], times)
    assert accuracy(states, np.array(recording.frame_labels())[sources]) > 0.7
    assert states[-1].segments[-1].end_time == pytest.approx(times[-1], abs=0.1)


def test_frames_by_name_may_lack_channels(lamp_model):
    named = lamp_model.track().update({"RIGHT_X": 3, "left_x": 1, "left_y": None, "extra": "text"})
    plain = lamp_model.track().update([1, np.nan, 3, np.nan])
    np.testing.assert_array_equal(named.probabilities, plain.probabilities)


@pytest.mark.parametrize(
    ("frame", "time"), [([1, 2], None), (["a"] * 4, None), ({"x": 1}, None), ([0] * 4, "noon")]
)
def test_a_bad_frame_is_refused_and_changes_nothing(lamp_model, frame, time):
    tracker = lamp_model.track()
    with pytest.raises(ap.DataError):
        tracker.update(frame, time)
    assert tracker.update(None).frame == 0


def test_a_saved_tracker_resumes_exactly(lamp_model, recording, tmp_path):
    tracker, times = lamp_model.track(), np.arange(800) / 30
    run(tracker, recording.values[:500], times[:500])
    tracker.save(tmp_path / "cell.snapshot")
    resumed = lamp_model.track().resume(tmp_path / "cell.snapshot")
    later = [run(each, recording.values[500:800], times[500:]) for each in (tracker, resumed)]
    assert [s.to_json() for s in later[0]] == [s.to_json() for s in later[1]]
    assert later[0][-1].segments == later[1][-1].segments

    for damage in ({"model": "another"}, {"decoder": {}}, {"time": {"frames": -1}}):
        with pytest.raises(ap.ModelFileError):
            resumed.restore(tracker.snapshot() | damage)
    assert resumed.update(None).frame == 800


def test_a_snapshot_remembers_how_the_source_marks_unseen_points():
    grammar = ap.Grammar.from_text("Task -> nose_x nose_y")
    model = ap.from_grammar(grammar, dict.fromkeys(grammar.actions, 8))
    tracker, origin = model.track(), dict.fromkeys(grammar.actions, 0)
    for k in range(3):
        tracker.update({"nose_x": 0.5 + k / 100, "nose_y": 0.4})
    tracker.update(origin)
    resumed = model.track().restore(tracker.snapshot())
    assert resumed.points.marks == [0]
    np.testing.assert_array_equal(
        resumed.update(origin).probabilities, tracker.update(None).probabilities
    )
