"""A tracker in a real cell: several sensors, bad clocks, hard events and cycles."""

import numpy as np
import pytest

import actparse as ap
from actparse import simulate
from tests.model.test_live import STEPS, accuracy, run, standing_starts


@pytest.fixture(scope="module")
def recording():
    return simulate.perform(STEPS, seed=50)


@pytest.fixture(scope="module")
def clean(lamp_model, recording):
    return run(lamp_model.track(), recording.values, np.arange(len(recording)) / 30)


def hands(recording, frame):
    named = list(zip(recording.channels, recording.values[frame], strict=True))
    return dict(named[:2]), dict(named[2:])


@pytest.mark.parametrize(("slow_first", "lead"), [(False, 0), (True, 0), (False, 0.2)])
def test_hands_at_30_and_10_hz_track_as_one_stream_does(
    lamp_model, recording, clean, slow_first, lead
):
    tracker, states = lamp_model.track(), []
    for frame in range(len(recording)):
        left, right = hands(recording, frame)
        messages = [(left, frame / 30), *[(right, frame / 30 + lead)] * (frame % 3 == 0)]
        states.append([tracker.update(*x) for x in messages[:: -1 if slow_first else 1]][-1])
    labels = recording.frame_labels()
    assert accuracy(states, labels) > accuracy(clean, labels) - 0.05
    assert (states[-1].frame, states[-1].absent, states[-1].gaps) == (len(recording) - 1, [], ())


@pytest.mark.parametrize("dying", [0, 1])
def test_a_sensor_that_stops_goes_missing_and_the_other_goes_on(
    lamp_model, recording, dying, caplog
):
    tracker = lamp_model.track()
    for frame in range(120):
        for hand, values in enumerate(hands(recording, frame)):
            if frame % (1 + 2 * hand) == 0 and not (hand == dying and frame > 60):
                state = tracker.update(values, frame / 30)
        if frame == 80:
            tracker = lamp_model.track().restore(tracker.snapshot())
    assert state.frame >= 117
    assert state.absent == list(hands(recording, 0)[dying])
    assert np.isnan(tracker.snapshot()["latest"]).tolist() == [not dying] * 2 + [dying] * 2
    assert "stopped coming" in caplog.text


def test_channels_that_never_arrive_are_reported_once(lamp_model, recording, caplog):
    states = run(
        lamp_model.track(), [hands(recording, k)[0] for k in range(200)], np.arange(200) / 30
    )
    assert (states[100].absent, states[-1].absent) == ([], ["right_x", "right_y"])
    assert caplog.text.count("no value yet") == 1


@pytest.mark.parametrize("error", [0.7, 2, 100, 1e12, -5])
def test_one_bad_stamp_does_no_harm(lamp_model, recording, clean, error):
    times = np.arange(260) / 30
    times[200] += error
    states = run(lamp_model.track(), recording.values[:260], times)
    assert states[200].time == clean[199].time
    np.testing.assert_array_equal(states[-1].probabilities, clean[259].probabilities)
    assert standing_starts(states) == standing_starts(clean[:260])


def test_a_new_clock_ends_the_running_step_and_its_cycle(lamp_model, recording):
    now = recording.labels[3].end - 10
    states = run(
        lamp_model.track(), recording.values[: now + 3], [*np.arange(now) / 30, 0, 0.03, 0.07]
    )
    events = [event for state in states for event in state.events]
    assert [event.number for event in events] == list(range(len(events)))
    assert (events[-1].kind, events[-1].label, events[-1].frame) == ("end", "cable", now)
    [cycle] = states[-2].cycles
    assert (cycle.number, cycle.complete, cycle.verdict) == (1, False, "unsure")
    assert (states[-1].frame, states[-1].cycle.number) == (2, 2)


@pytest.mark.parametrize("ticks", [1e3, 1e6, 1e9])
def test_dates_are_read_in_any_unit(lamp_model, recording, ticks):
    state = run(lamp_model.track(), recording.values[:20], (1.7e9 + np.arange(20) / 30) * ticks)[-1]
    assert (state.frame, state.time) == (19, pytest.approx(1.7e9 + 19 / 30, abs=1e-4))


@pytest.mark.parametrize("ticks", [1e3, 1e6])
def test_other_stamps_that_are_not_seconds_are_refused(lamp_model, recording, ticks):
    tracker = lamp_model.track()
    with pytest.raises(ap.DataError, match="in seconds"):
        run(tracker, recording.values[:3], np.arange(3) / 30 * ticks)
    assert tracker.state.frame == 0


def test_a_stopped_clock_is_reported(lamp_model, recording, caplog):
    times = np.minimum(np.arange(130), 30) / 30
    states = run(lamp_model.track(), recording.values[:131], [*times, 31 / 30])
    assert [states[at].signal for at in (40, -2, -1)] == ["ok", "missing", "ok"]
    assert caplog.text.count("clock has stopped") == 1


def test_a_late_event_is_obeyed_against_the_grammar(lamp_model, recording):
    tracker, now = lamp_model.track(), recording.labels[2].start + 40
    states = run(tracker, [*recording.values[: now - 20], *[None] * 20], np.arange(now) / 30)
    assert tracker.forecast().happens("cable") > 0.9
    state = tracker.observe("screws", time=(now - 8) / 30)
    [step] = [step for step in state.segments if step.start <= now - 8 < step.end]
    assert (state.action, step.label, step.observed, step.confidence) == (
        "screws",
        "screws",
        True,
        1,
    )
    assert tracker.forecast().happens("cable") < 0.1
    assert standing_starts([*states, tracker.update(None)])[-1] == "screws"


def test_an_early_event_waits_and_a_wrong_one_changes_nothing(lamp_model, recording):
    tracker = lamp_model.track()
    before = run(tracker, recording.values[:30], np.arange(30) / 30)[-1]
    for action, time, cause in [("scres", None, "Did you mean"), ("stem", 500, "after the latest")]:
        with pytest.raises(ap.UsageError, match=cause):
            tracker.observe(action, time)
    np.testing.assert_array_equal(tracker.observe("lens", 1.1).probabilities, before.probabilities)
    states = run(tracker, recording.values[30:34], np.arange(30, 34) / 30)
    assert [state.action == "lens" for state in states] == [False, False, False, True]


def test_each_cycle_is_reported_soon_with_its_verdict(lamp_model):
    hurried = [step for step in STEPS if step != "stem"]
    steps = [*STEPS, "background", *hurried, "background", *STEPS, "background"]
    shift = simulate.perform(steps, seed=54)
    values = shift.values.copy()
    values[shift.labels[-8].start + 20 : shift.labels[-6].end] = np.nan
    found = [(s.frame, cycle) for s in run(lamp_model.track(), values) for cycle in s.cycles]
    assert [(x.number, x.verdict) for _, x in found] == [(1, "pass"), (2, "fail"), (3, "unsure")]
    assert [step.label for step in found[0][1].steps] == STEPS
    assert found[1][1].reasons == ("skipped stem",)
    ends = [step.end for step in shift.labels if step.label == "sticker"]
    for (frame, cycle), end in zip(found, ends, strict=True):
        assert abs(cycle.end - end) < 20
        assert frame - end < 150


def test_a_step_that_only_hindsight_names_does_not_spoil_the_verdict():
    grammar = ap.Grammar.from_text("T -> start (left near | right far) end")
    model = ap.from_grammar(grammar, dict.fromkeys(grammar.actions, 20))
    frames = ["background", "start", {"left": 0.55, "right": 0.4}, "far", "end", "background"]
    rows = [dict.fromkeys(model.channels, 0.0) | x if isinstance(x, dict) else x for x in frames]
    states = run(model.track(), [row for row in rows for _ in range(20)])
    [cycle] = [cycle for state in states for cycle in state.cycles]
    assert [x.confidence < 0.5 for x in states[-1].segments if x.label == "right"] == [True]
    assert (cycle.verdict, cycle.steps[1].label) == ("pass", "right")
