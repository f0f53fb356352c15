import numpy as np
import pytest

from actparse import DataError, Segment
from actparse.data.segments import to_segments
from actparse.evaluation.metrics import calibration_error, compare, edit_distance, pool
from tests.evaluation import slow_metrics


def count(truth, predicted, **options):
    return compare(truth.split(), predicted.split(), **options)


@pytest.mark.parametrize(
    ("truth", "predicted", "matches"),
    [
        ("a a a b", "a a a b", (2, 0, 0)),
        ("a a b b", "a a a b", (2, 0, 0)),
        ("a background a", "a a a", (0, 1, 2)),
    ],
)
def test_hits_false_positives_and_misses(truth, predicted, matches):
    assert count(truth, predicted).matches(50) == matches


@pytest.mark.parametrize(
    ("truth", "predicted", "expected"),
    [
        ("a a a a b b b b", "a a a a a b b b", (100, 0, 12.5)),
        ("a a a a b b b b b b", "a a a a b a b b b b", (100, 0, 16.7)),
        ("a a a a b b b b", "a a a a a a a a", (50, 50, 0)),
    ],
)
def test_segment_accuracy_missing_and_earliness(truth, predicted, expected):
    counts = count(truth, predicted)
    found = counts.segment_accuracy, counts.missing, counts.earliness
    assert found == pytest.approx(expected, abs=0.05)


def test_unknown_frames_are_not_scored():
    counts = count("a ? ? b", "a c d b")
    assert (counts.frames, counts.unknown_frames) == (2, 2)
    assert counts.metrics() == count("a b", "a b").metrics()


def test_only_background_is_ignored_unless_asked():
    assert count("SIL a SIL", "SIL a a").matches(50) == (2, 0, 1)
    assert count("SIL a SIL", "SIL a a", ignore={"SIL"}).matches(50) == (1, 0, 0)


@pytest.mark.parametrize(
    ("truth", "predicted", "score"),
    [("background", "background", 100), ("background", "a", 0), ("a", "background", 0)],
)
def test_all_background_gives_numbers(truth, predicted, score):
    metrics = count(truth, predicted).metrics(online=True)
    assert np.isfinite(list(metrics.values())).all()
    assert metrics["accuracy"] == metrics["edit"] == metrics["f1@50"] == score


def test_unequal_lengths_are_refused_with_both():
    with pytest.raises(DataError, match=r"3 frames.* 2"):
        count("a a b", "a b")


def test_segments_count_as_their_frames():
    segments = [Segment("a", 1, 2), Segment("a", 2, 3), Segment("b", 3, 5)]
    frames = ["background", "a", "a", "b", "b"]
    assert compare(segments, "aaabb") == compare(frames, "aaabb")
    with pytest.raises(DataError, match="overlaps"):
        compare([Segment("a", 0, 3), Segment("b", 2, 5)], frames)


def random_labels(rng, names, length):
    return np.repeat(rng.choice(names, length), rng.integers(1, 6, length))[:length].tolist()


@pytest.mark.parametrize("seed", range(40))
def test_metrics_equal_their_definitions(seed):
    rng = np.random.default_rng(seed)
    names = ["a", "b", "c", "background"]
    recordings = [
        (random_labels(rng, [*names, "?"], length), random_labels(rng, names, length))
        for length in rng.integers(10, 60, 4)
    ]
    counts = pool(compare(to_segments(truth), predicted) for truth, predicted in recordings)
    assert counts.metrics(online=True) == pytest.approx(slow_metrics.metrics(recordings))
    parts = pool(counts.by_label().values())
    assert parts.metrics() | {"edit": counts.edit} == counts.metrics()


def test_edit_distance_equals_the_table():
    rng = np.random.default_rng(0)
    for _ in range(200):
        first, second = (rng.choice(list("abc"), rng.integers(0, 80)).tolist() for _ in range(2))
        assert edit_distance(first, second) == slow_metrics.levenshtein(first, second)


def test_calibration_error_weighs_each_range_by_its_frames():
    confidences = np.array([1.0, 1.0, 0.55, 0.55, 0.55, 0.55])
    right = np.array([True, False, True, True, True, False])
    assert calibration_error(confidences, right) == pytest.approx(2 / 6 * 0.5 + 4 / 6 * 0.2)
