import numpy as np
import pytest

from actparse import simulate
from actparse.errors import UsageError


def steps_of(recording):
    return [label for label, _, _ in recording.labels if label != "background"]


def test_a_seed_gives_the_same_recordings_whatever_the_count():
    few, many = simulate.assembly(2, seed=3), simulate.assembly(4, seed=3)
    for first, second in zip(few, many, strict=False):
        np.testing.assert_array_equal(first.values, second.values)
        assert first.labels == second.labels
    assert simulate.assembly(1, seed=4)[0].labels != few[0].labels


def test_recordings_cover_the_variants_of_the_task():
    recordings = simulate.assembly(40)
    assert {step for r in recordings for step in steps_of(r)} == set(simulate.ACTION_BINS)
    assert len({tuple(steps_of(r)) for r in recordings}) == 8
    assert 30 < np.mean([len(r) / r.rate for r in recordings]) < 40
    assert 0 < np.mean([np.isnan(r.values).mean() for r in recordings]) < 0.05
    assert all(r.labels[0].label == r.labels[-1].label == "background" for r in recordings)


def test_each_step_reaches_into_its_own_bin():
    recording = simulate.assembly(1)[0]
    hands = recording.values.reshape(-1, 2, 2)
    for label, start, end in recording.labels[1:-1]:
        distances = {
            name: np.nanmin(np.linalg.norm(hands[start:end] - place, axis=-1))
            for name, place in simulate.BINS.items()
        }
        assert min(distances, key=distances.get) == simulate.ACTION_BINS[label]


def test_cycles_are_separated_by_background():
    labels = [label for label, _, _ in simulate.assembly(1, cycles=3)[0].labels]
    assert (labels.count("sticker"), labels.count("background")) == (3, 4)


def test_given_steps_lengths_and_pace_are_kept():
    recording = simulate.perform(["sticker", ("plate", 10), "sticker"])
    assert steps_of(recording) == ["sticker", "plate", "sticker"]
    assert recording.labels[2].end - recording.labels[2].start == 300
    slow, quick = (simulate.perform(["plate", "stem"], pace=pace) for pace in (2, 1))
    assert len(slow) == pytest.approx(2 * len(quick), abs=6)


@pytest.mark.parametrize("steps", [["wheel"], [("plate", 0)], [("plate", float("nan"))]])
def test_bad_steps_are_refused(steps):
    with pytest.raises(UsageError):
        simulate.perform(steps)
