from functools import partial

import numpy as np
import pytest

from actparse.features import signals as recipes
from actparse.features import windows as kinds
from actparse.features.pipeline import FeaturePipeline
from actparse.features.points import are_unordered, find_vectors
from actparse.features.signals import nothing_held, standardise
from actparse.features.windows import MISSING
from actparse.training import signals as training
from actparse.training.settings import FeatureSettings
from actparse.training.windows import around, behind, learn_windows

learn_signals = partial(training.learn_signals, settings=FeatureSettings())

HANDS = ("left_x", "left_y", "right_x", "right_y")


def wander(frames, channels, seed=0):
    return np.random.default_rng(seed).normal(size=(frames, channels)).cumsum(axis=0)


def signals_of(signals, values):
    held, rows = nothing_held(signals, values.shape[1]), np.empty((len(values), len(signals.gains)))
    for frame, row in zip(values, rows, strict=True):
        standardise(signals, frame, held, row)
    return rows[:, : len(signals.partners)]


def slow_features(signals, windows, values, frame):
    """Each window's statistic, straight from its definition."""
    rows = signals_of(signals, values)
    smoothed = [rows]
    for rate in windows.smoothing:
        filtered = smoothed[-1].copy()
        for at in range(1, len(rows)):
            filtered[at] = filtered[at - 1] + rate * (filtered[at] - filtered[at - 1])
        smoothed.append(filtered)
    sizes = [np.diff(rows, axis=0, prepend=rows[:1]), *np.diff(smoothed[1:], axis=0)]

    def span(low, high):
        return slice(np.clip(frame + low, 0, len(rows) - 1), np.clip(frame + high, 1, len(rows)))

    features = []
    for kind, *edges in windows.table:
        part = rows[span(*edges[:2])]
        if kind == kinds.MEAN:
            features.append(part.mean(axis=0))
        elif kind == kinds.CHANGE:
            features.append(part.mean(axis=0) - rows[span(*edges[2:])].mean(axis=0))
        elif kind == kinds.SPREAD:
            features.append(np.sqrt(part.std(axis=0)))
        elif kind == kinds.CORRELATION:
            part, others = part - part.mean(axis=0), (part - part.mean(axis=0))[:, signals.partners]
            scale = np.sqrt(part.var(axis=0) * others.var(axis=0) + 1e-8)
            features.append((part * others).mean(axis=0) / scale)
        else:
            features.append(np.sqrt(abs(sizes[kind - kinds.MOTION][span(*edges[:2])]).mean(axis=0)))
    scaled = (np.concatenate(features) - windows.centres) * windows.gains
    return 127 * scaled / (2 + abs(scaled))


def all_codes(signals, windows, values, stride=1):
    pipeline = FeaturePipeline(signals, windows, 1, values.shape[1])
    return np.concatenate([codes for _, codes in pipeline.blocks(values, stride)])


@pytest.mark.parametrize("table", [around, behind])
@pytest.mark.parametrize(("unit", "frames"), [(1, 1100), (3, 400), (2, 9)])
def test_features_equal_their_definitions(table, unit, frames):
    values = wander(frames, 3, seed=unit)
    signals = learn_signals([values], "abc", unit)
    windows = learn_windows(signals, table(unit), [wander(300, 3, seed=9), values], unit)
    codes = all_codes(signals, windows, values)
    for frame in (0, 1, frames // 2, frames - 2, frames - 1):
        assert abs(codes[frame] - slow_features(signals, windows, values, frame)).max() < 0.7
    np.testing.assert_array_equal(all_codes(signals, windows, values, 4), codes[::4])


@pytest.mark.parametrize("unit", [1, 2, 7])
def test_live_windows_end_at_their_frame(unit):
    assert behind(unit)[:, 1:].max() == 1


def test_short_gaps_are_bridged_and_long_ones_are_missing():
    values = wander(200, 2)
    signals = learn_signals([values], "ab", 1)
    windows = learn_windows(signals, behind(1), [values], 1)
    values[50:, 0] = np.nan
    rows = signals_of(signals, values)
    assert (rows[50 : 50 + signals.patience, 0] == rows[49, 0]).all()
    assert np.isnan(rows[50 + signals.patience :, 0]).all()
    last = all_codes(signals, windows, values)[-1].reshape(-1, 2)
    assert (last[:, 0] == MISSING).all()
    assert (last[windows.table[:, 0] != kinds.CORRELATION, 1] != MISSING).all()


@pytest.mark.parametrize(
    ("channels", "vectors", "points"),
    [
        (["Wrist.X", "Wrist.Z", "Wrist.Y", "max"], [[0, 2, 1]], 1),
        (["x_hip", "y_hip", "x_knee", "y_knee"], [[0, 1, -1], [2, 3, -1]], 2),
        (["ax", "ay", "az", "gyro1", "gyro2"], [[0, 1, 2], [3, 4, -1]], 1),
        (["0", "1", "2"], [], 0),
        ([f"f{number}" for number in range(12)], [], 0),
    ],
)
def test_vectors_are_found_by_name(channels, vectors, points):
    found, lettered = find_vectors(channels)
    assert (found.tolist(), lettered) == (vectors, points)


def test_points_that_swap_give_the_same_signals_in_any_order():
    rng = np.random.default_rng(0)
    hands = wander(500, 4) + np.array([0, 0, 200, 50])
    swapped, again = (
        np.where(rng.random((500, 1)) < 0.3, hands[:, [2, 3, 0, 1]], hands) for _ in "12"
    )
    points = find_vectors(HANDS)[0]
    assert not are_unordered(points, [hands])
    assert not are_unordered(points, [rng.normal(size=(2000, 4))])
    signals = learn_signals([swapped], HANDS, 2)
    np.testing.assert_array_equal(signals_of(signals, swapped), signals_of(signals, again))


def test_a_skeleton_has_signals_that_ignore_where_it_stands():
    channels = [f"joint{joint}_{axis}" for joint in range(5) for axis in "xyz"]
    values = wander(300, 15)
    signals = learn_signals([values], channels, 1)
    relative = np.isin(signals.recipes[:, 0], (recipes.CENTRED, recipes.DISTANCE))
    assert relative.sum() == 15 + 10
    here, there = (signals_of(signals, values + np.tile([at, 0, -at], 5)) for at in (0, 7))
    np.testing.assert_allclose(here[:, relative], there[:, relative], atol=1e-9)


def test_wide_frames_keep_what_changes_slowly():
    rng = np.random.default_rng(0)
    values, state = rng.normal(size=(2000, 600)), np.arange(2000) // 100 % 2
    values[:, :10] += 2 * state[:, None]
    signals = learn_signals([values], [f"c{number}" for number in range(600)], 2)
    assert len(signals.partners) < 100
    assert abs(np.corrcoef(signals_of(signals, values)[:, 0], state)[0, 1]) > 0.9


def test_one_wild_value_does_not_spoil_later_frames():
    values = wander(400, 2)
    signals = learn_signals([values], "ab", 1)
    windows = learn_windows(signals, behind(1), [values], 1)
    wild = values.copy()
    wild[20] = 1e300
    clean, after = (all_codes(signals, windows, each)[-50:].astype(int) for each in (values, wild))
    assert abs(clean - after).max() <= 1
