from dataclasses import replace

import numpy as np
import pytest

import actparse as ap
from actparse.evaluation.online import live_labels
from actparse.methods import fitting
from tests import easy_task


@pytest.fixture(scope="module")
def model():
    return ap.fit([easy_task.perform(seed) for seed in range(100, 104)])


@pytest.fixture
def lessons(model, monkeypatch):
    """Replaces fitting by a ready model, and lists the names that each fit was given."""
    given = []

    def fit(recordings, **_):
        given.append(sorted(recording.name for recording in recordings))
        return model

    monkeypatch.setattr(fitting, "fit", fit)
    return given


def test_no_fold_learns_from_its_own_group(lessons):
    recordings = [easy_task.perform(seed) for seed in range(4)]
    result = ap.evaluate(recordings, ["x", "y", "x", "z"], keep=lambda one, *_: one.name)
    assert sorted(lessons) == [
        ["take0", "take1", "take2"],
        ["take0", "take2", "take3"],
        ["take1", "take3"],
    ]
    assert [x.kept for x in result.outcomes] == [recording.name for recording in recordings]


def test_the_result_equals_scoring_the_parses(lessons, model):
    recordings = [easy_task.perform(seed) for seed in range(6)]
    result = ap.evaluate(recordings)
    scored = ap.score(
        {one.name: one for one in recordings},
        {one.name: model.parse(one) for one in recordings},
    )
    assert len(lessons) == 5
    assert (result.metrics, result.timetable) == (scored.metrics, scored.timetable)
    assert result.calibration_error < 0.1


def test_one_recording_is_held_out_by_stretches():
    shift = easy_task.perform(0, easy_task.STEPS[:-1] * 5)
    result = ap.evaluate(shift)
    assert (len(result.outcomes), result.counts.frames) == (5, len(shift))
    assert result.metrics["accuracy"] > 90


def test_an_action_that_only_one_fold_has_is_named(lessons):
    with pytest.warns(UserWarning, match="no example of lift"):
        ap.evaluate([easy_task.perform(0), easy_task.perform(1, ["reach", "drop"])])


@pytest.mark.parametrize("rate", [10.0, 7.0, 25.0])
def test_live_labels_use_no_later_frame(model, rate):
    recording = replace(easy_task.perform(0), rate=rate)
    changed = replace(recording, values=np.vstack([recording.values[:40], -recording.values[40:]]))
    first, second = live_labels(model, recording), live_labels(model, changed)
    assert first.frame_labels()[:40] == second.frame_labels()[:40]
    np.testing.assert_array_equal(first.frame_probabilities[:40], second.frame_probabilities[:40])
    assert not np.array_equal(first.frame_probabilities, second.frame_probabilities)


def test_online_scores_each_update_s_own_label(lessons, model):
    recordings, tracker = [easy_task.perform(seed) for seed in range(2)], model.track()
    live = [tracker.update(row).action for row in recordings[0].values]
    outcome = ap.evaluate(recordings, online=True).outcomes[0]
    assert outcome.counts == ap.score(recordings[0].labels, live).counts


def test_unpaired_or_unlabelled_recordings_are_named():
    with pytest.raises(ap.DataError, match="has b"):
        ap.score({"a": ["x"], "b": ["y"]}, {"a": ["x"]})
    with pytest.raises(ap.UsageError, match="holds no labels"):
        ap.score("truth.csv", "guess.csv")
    with pytest.raises(ap.UsageError, match="read_recordings"):
        ap.evaluate("demos/")
    with pytest.raises(ap.DataError, match="take1"):
        ap.evaluate([replace(easy_task.perform(1), labels=None)])


def test_each_split_is_reported_alone(lessons):
    recordings = [easy_task.perform(seed) for seed in range(3)]
    result = ap.evaluate(recordings, ["x", "y", "x"])
    names = {key: [each.name for each in split.outcomes] for key, split in result.splits.items()}
    assert names == {"x": ["take0", "take2"], "y": ["take1"]}
    accuracies = [split.metrics["accuracy"] for split in result.splits.values()]
    assert accuracies[1] == result.outcomes[1].counts.accuracy
    assert result.mean_of_splits["accuracy"] == pytest.approx(np.mean(accuracies))
    assert list(ap.evaluate(recordings).splits) == ["fold 1", "fold 2", "fold 3"]


@pytest.mark.parametrize("named", [True, False])
def test_the_uncleaned_input_is_its_top_class(named):
    rng, recordings, tops = np.random.default_rng(0), [], []
    for seed in range(2):
        true = easy_task.perform(seed)
        classes = sorted(set(true.frame_labels()), reverse=True)
        logits = 2 * np.equal.outer(true.frame_labels(), classes)
        logits = logits + rng.normal(size=logits.shape)
        logits[5] = np.nan
        tops.append(np.array(classes, object)[logits.argmax(axis=1)])
        tops[-1][5] = "?"
        channels = [f"p_{name}" for name in classes] if named else ()
        recordings.append(replace(true, values=logits, channels=channels))
    result = ap.evaluate(recordings, ["x", "y"], detector="scores")
    for split, recording, top in zip(result.splits.values(), recordings, tops, strict=True):
        assert split.uncleaned == ap.score(recording.frame_labels(), top.tolist()).metrics
    assert result.uncleaned_mean_of_splits["edit"] < result.mean_of_splits["edit"] - 20


@pytest.mark.filterwarnings("ignore:Holding out a fold")
def test_a_test_recording_gives_away_no_facts(model, lessons, monkeypatch):
    true, parse, seen = easy_task.perform(0), model.parse, []
    monkeypatch.setattr(model, "parse", lambda given: seen.append(given) or parse(given))
    ap.evaluate(replace(true, known=ap.Known(true.labels)))
    assert seen and all(given.known is given.labels is None for given in seen)
