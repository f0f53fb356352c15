"""A model says what happened, or that it cannot tell. All recordings here are simulated."""

from dataclasses import replace

import numpy as np
import pytest

import actparse as ap
from benchmarks.changes import MILD, SEVERE

ORDERLY = ["plate", "feet", "stem", "cable", "switch", "socket", "shade", "screws", "sticker"]
CLEAN = ap.simulate.perform(ORDERLY, seed=5)


def accuracy(parse, recording):
    return np.equal(parse.frame_labels(), recording.frame_labels()).mean()


def with_values(recording, change):
    return replace(recording, values=change(recording.values.copy()))


def lost(recording, start, end, value=np.nan):
    values = recording.values.copy()
    values[start:end] = value
    return replace(recording, values=values)


def states(model, recording):
    tracker = model.track()
    return [tracker.update(frame) for frame in recording.values]


def started(found):
    return [event.label for state in found for event in state.events if event.kind == "start"]


def reported(deviations):
    return [(each.kind, each.label) for each in deviations]


def test_a_clean_recording_is_observed_and_draws_no_notice(lamp_model):
    parse = lamp_model.parse(CLEAN)
    assert all(step.observed and step.confidence > 0.9 for step in parse.segments)
    assert parse.notices == parse.deviations == []


# Three seconds hide a whole step here, which has a test of its own.
@pytest.mark.parametrize("change", [name for name in MILD if "zeros" not in name])
def test_a_mild_change_costs_little(lamp_model, change):
    changed = MILD[change](CLEAN)
    assert accuracy(lamp_model.parse(changed), changed) > 0.92


@pytest.mark.parametrize("change", SEVERE)
def test_after_a_severe_change_it_is_not_sure_and_wrong(lamp_model, change):
    changed = SEVERE[change](CLEAN)
    parse = lamp_model.parse(changed)
    labels = np.array(parse.frame_labels())
    wrong = (labels != changed.frame_labels()) & (labels != "?")
    assert (wrong & (parse.frame_confidence() >= 0.9)).mean() <= 0.05


def test_other_units_are_adapted_to_and_named(lamp_model, caplog):
    parse = lamp_model.parse(with_values(CLEAN, lambda values: values * 1000))
    assert accuracy(parse, CLEAN) > 0.97
    assert "multiplied by 0.001" in parse.notices[0]
    assert parse.notices[0] in caplog.text


def test_a_sensor_that_changes_units_halfway_is_adapted_to_from_there(lamp_model):
    shift = ap.simulate.assembly(1, cycles=4, seed=3)[0]
    values = shift.values.copy()
    values[len(values) // 2 :] *= 100
    parse = lamp_model.parse(replace(shift, values=values))
    assert accuracy(parse, shift) > 0.9
    assert parse.notices[0].startswith("From ")


def test_noise_is_unknown_and_the_notice_names_an_assumed_rate(lamp_model):
    parse = lamp_model.parse(SEVERE["noise"](CLEAN).values)
    assert [(step.label, step.observed) for step in parse.segments] == [("?", False)]
    assert parse.frame_probabilities.max() < 0.01
    assert parse.deviations == []
    assert "unlike all training" in parse.notices[0]
    assert "30 Hz was assumed" in parse.notices[-1]


def test_the_notice_names_the_channel_and_its_range(lamp_model):
    noise = SEVERE["noise"](CLEAN)
    parse = lamp_model.parse(with_values(noise, lambda values: values * [1, 1, 50, 1]))
    assert "'right_x' runs from" in parse.notices[0]
    assert "units" in parse.notices[0]


def test_long_idle_time_is_background(lamp_model):
    idle = ap.simulate.perform([("background", 90)], seed=1)
    [step] = lamp_model.parse(idle).segments
    assert (step.label, step.observed) == ("background", True)
    assert step.confidence > 0.9
    assert {(each.action, each.signal) for each in states(lamp_model, idle)[60:]} <= {
        ("background", "ok"),
        ("background", "missing"),
    }


@pytest.mark.parametrize("value", [np.nan, 0.0])
def test_a_step_in_a_dropout_is_inferred_and_not_announced(lamp_model, value):
    _, start, end = next(step for step in CLEAN.labels if step.label == "screws")
    blind = lost(CLEAN, start - 15, end, value)
    parse = lamp_model.parse(blind)
    assert [step.label for step in parse.segments if not step.observed] == ["screws"]
    assert parse.to_dataframe()["observed"].sum() == len(parse.segments) - 1
    assert parse.deviations == []
    found = states(lamp_model, blind)
    assert found[end - 10].signal == "missing" and found[-1].signal == "ok"
    assert "screws" not in started(found) and "sticker" in started(found)
    assert not any(state.deviations for state in found)


def test_no_cycle_is_invented_in_a_long_dropout(lamp_model):
    first, second = ap.simulate.assembly(2, seed=4)
    values = np.concatenate([first.values, np.full((1800, 4), np.nan), second.values])
    both = ap.Recording(values, first.channels, first.rate)
    done = [step.label for each in (first, second) for step in each.labels[1:-1]]
    assert [
        step.label for step in lamp_model.parse(both).spans if step.label != "background"
    ] == done
    found = states(lamp_model, both)
    assert started(found[len(first) : len(first) + 1800]) == []
    assert [step.label for step in found[-1].segments if step.label != "background"] == done


@pytest.mark.parametrize(
    ("steps", "kind", "labels"),
    [
        (ORDERLY[1:], "skipped", {"plate"}),
        (ORDERLY[:-1], "skipped", {"sticker"}),
        ([*ORDERLY[:-2], "sticker", "screws"], "swapped", {"sticker", "screws"}),
        ([*ORDERLY[:5], "shade", "socket", *ORDERLY[7:]], "swapped", {"shade", "socket"}),
        ([*ORDERLY[:8], "screws", "sticker"], "repeated", {"screws"}),
        ([*ORDERLY[:8], "background", "screws", "sticker"], "repeated", {"screws"}),
    ],
)
def test_clear_evidence_beats_the_expected_order(lamp_model, steps, kind, labels):
    parse = lamp_model.parse(ap.simulate.perform(steps, seed=2))
    assert [step.label for step in parse.spans[1:-1]] == steps
    [found] = [each for each in parse.deviations if each.kind != "pause"]
    assert found.kind == kind and found.label in labels


@pytest.mark.parametrize("seed", range(3))
def test_one_slow_step_does_not_make_the_tracker_run_ahead(lamp_model, seed):
    slow = ap.simulate.perform([*ORDERLY[:2], ("stem", 12), *ORDERLY[3:]], seed=seed)
    _, start, end = next(step for step in slow.labels if step.label == "stem")
    found = states(lamp_model, slow)
    assert np.mean([state.action == "stem" for state in found[start + 60 : end]]) > 0.95
    assert not set(started(found[: end - 5])) - {"plate", "feet", "stem"}


@pytest.mark.parametrize("label", ["plate", "stem", "socket", "sticker"])
def test_no_other_step_is_announced_while_one_drags_on(lamp_model, label):
    slow = ap.simulate.perform([(x, 20) if x == label else x for x in ORDERLY], seed=2)
    _, start, end = next(step for step in slow.labels if step.label == label)
    found = states(lamp_model, slow)
    assert label in started(found[start : start + 60])
    starts = [e.frame for state in found[: end - 5] for e in state.events if e.kind == "start"]
    assert max(starts) < start + 30


def test_a_live_deviation_is_withdrawn_when_later_frames_overturn_it():
    model = ap.from_grammar(ap.Grammar.from_text("T -> a b c d"), dict.fromkeys("abcd", 30))
    tracker = model.track()
    found = [tracker.update(label) for label in np.repeat(list("acbd"), [30, 50, 30, 30]).tolist()]
    sent = [each for state in found for each in state.deviations]
    [withdrawn] = [each for state in found for each in state.withdrawn]
    assert withdrawn == sent[0] and reported([withdrawn]) == [("skipped", "b")]
    assert [each.kind for each in sent[1:]] == ["swapped"]
    assert any(state.to_json()["withdrawn"] == [withdrawn.to_json()] for state in found)


def test_live_an_unfamiliar_signal_is_unknown_until_it_recovers(lamp_model):
    noise = SEVERE["noise"](CLEAN).values
    found = states(
        lamp_model, replace(CLEAN, values=np.concatenate([noise, CLEAN.values]), labels=None)
    )
    during, after = found[150 : len(noise)], found[len(noise) + 300 :]
    assert {(state.signal, state.action) for state in during} == {("unfamiliar", "?")}
    assert not any(state.events or state.deviations for state in during)
    assert "unfamiliar" not in {state.signal for state in after}
    assert np.equal([state.action for state in after], CLEAN.frame_labels()[300:]).mean() > 0.8


def test_live_other_units_are_adapted_to_and_survive_a_snapshot(lamp_model, caplog):
    first, second = (each.values * 10 for each in ap.simulate.assembly(2, seed=4))
    tracker = lamp_model.track()
    for frame in first:
        tracker.update(frame)
    assert "multiplied by 0.1" in caplog.text
    resumed = lamp_model.track().restore(tracker.snapshot())
    actions = [tracker.update(frame).action for frame in second]
    assert actions == [resumed.update(frame).action for frame in second]
    assert np.equal(actions, ap.simulate.assembly(2, seed=4)[1].frame_labels()).mean() > 0.75


def test_checks_say_which_omissions_the_signal_shows():
    def recording(seed):
        rng = np.random.default_rng(seed)
        steps = ["background", "lift", "wait", "drop", "wipe", "background"]
        labels = np.repeat(steps, rng.integers(25, 40, len(steps)))
        # Waiting looks like the lift before it, and is short beside that.
        labels = np.delete(labels, np.flatnonzero(labels == "wait")[6:])
        levels = {"background": 0, "lift": 2, "wait": 2, "drop": -2, "wipe": 4}
        values = np.array([levels[label] for label in labels]) + 0.3 * rng.normal(size=len(labels))
        return ap.Recording(values[:, None], ["force"], 10, labels.tolist())

    model = ap.fit([recording(seed) for seed in range(6)])
    assert model.checks["drop"] == 1 and model.checks["wait"] < 0.5
    assert "left out: wait." in model.summary()


def test_a_series_of_deviations_lowers_confidence_and_a_single_one_does_not(lamp_model):
    def confidence(steps):
        parse = lamp_model.parse(ap.simulate.perform(steps, seed=3))
        return next(step.confidence for step in parse.segments if step.label == "screws")

    assert confidence([step for step in ORDERLY if step != "stem"]) > 0.9
    assert confidence(["sticker", "shade", "screws", "switch", "feet", "lens", "cable"]) < 0.8
