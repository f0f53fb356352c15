import numpy as np
import pytest

import actparse as ap
from actparse.detectors.base import DetectorShape
from actparse.detectors.predictions.names import classes_by_name
from actparse.detectors.registry import restore_detectors, store_detector
from actparse.features import predictions
from actparse.features.predictions import SCALES, RunningMeans, as_logits, log_shares
from actparse.training.folds import assign_folds
from actparse.training.prediction_classes import are_predictions
from actparse.training.prediction_detectors import train_prediction_detectors
from actparse.training.settings import Settings
from actparse.training.training_set import TrainingSet
from tests.model.performances import ACTIONS, network_outputs


def learn_scores(recordings, actions):
    folds = assign_folds([each.labels for each in recordings], 3)
    return train_prediction_detectors(TrainingSet(recordings, folds, actions, Settings()))


@pytest.fixture(scope="module")
def learned():
    return learn_scores(network_outputs(6, seed=0), ACTIONS)


@pytest.mark.parametrize("form", ["probabilities", "logits", "labels"])
@pytest.mark.parametrize("named", [True, False])
def test_another_models_output_is_recognised(form, named):
    assert are_predictions(network_outputs(3, seed=0, form=form, named=named), ACTIONS)


def test_sensors_are_not_taken_for_scores():
    lamps = ap.simulate.assembly(2)
    assert not are_predictions(lamps, (*ap.simulate.grammar().actions, "background"))
    rng, labels = np.random.default_rng(0), network_outputs(1, seed=0)[0].labels
    for channels in ((), ACTIONS):
        values = rng.normal(size=(labels[-1].end, 7)) + 3 * np.arange(7)
        assert not are_predictions([ap.Recording(values, channels, labels=labels)], ACTIONS)


def test_channels_are_matched_through_case_and_affixes():
    channels = ["P(cut)", "prob_Mix it", "pour_logit", "p", "other"]
    assert classes_by_name(channels, ["mix_it", "pour", "cut", "p", "x"]).tolist() == [
        1,
        2,
        0,
        3,
        -1,
    ]


def test_shuffled_unnamed_classes_are_paired_by_the_labels():
    order = [3, 0, 6, 5, 1, 2, 4]
    outputs = network_outputs(4, seed=0)
    shuffled = [ap.Recording(each.values[:, order], labels=each.labels) for each in outputs]
    assert learn_scores(shuffled, ACTIONS)[0].whole.classes.tolist() == np.argsort(order).tolist()


def test_running_means_equal_weighted_averages_across_blocks(monkeypatch):
    monkeypatch.setattr(predictions, "_BLOCK_CELLS", 1)
    values = np.random.default_rng(0).normal(size=(150, 3))
    values[70:75] = np.nan
    found = np.concatenate(
        [part.own for _, part in RunningMeans(1.5, 20).blocks(values, causal=False)]
    )
    shares, seen = np.exp(log_shares(as_logits(values), 1.5)), ~np.isnan(values[:, 0])
    for frame in (0, 63, 64, 76, 149):
        for place, scale in enumerate(SCALES):
            lag = frame - np.arange(150)
            weights = np.exp(-abs(lag) / (20 * scale)) * seen
            for side, offset in ((lag >= 0, 0), (lag <= 0, predictions.PAST_FEATURES)):
                mean = np.average(shares, axis=0, weights=weights * side)
                assert found[frame, :, offset + place] == pytest.approx(mean, abs=1e-5)


def test_a_stream_gives_the_rows_of_the_causal_scores_and_resumes(learned):
    detector, values = learned[1].whole, network_outputs(1, seed=1)[0].values.copy()
    values[30:34] = np.nan
    stream, rows = detector.stream(), []
    for frame in values:
        stored, stream = stream.snapshot(), detector.stream()
        stream.restore(stored)
        rows.append(stream.update(frame).frames)
    assert np.concatenate(rows) == pytest.approx(detector.scores(values).frames, abs=1e-4)
    assert not np.concatenate(rows)[30:34].any()


def test_infinite_and_partly_missing_values_give_finite_scores(learned):
    values = network_outputs(1, seed=1, form="logits")[0].values.copy()
    values[3, 0], values[4, 1], values[5, 2], values[6] = -np.inf, np.inf, np.nan, -np.inf
    scores = learned[0].whole.scores(values)
    assert np.isfinite(scores.frames).all() and np.isfinite(scores.starts).all()


def test_held_out_scores_do_not_know_their_labels():
    rng, noise = np.random.default_rng(0), []
    for each in network_outputs(6, seed=0):
        noise.append(ap.Recording(rng.normal(size=each.values.shape), ACTIONS, labels=each.labels))
    by_fold = learn_scores(noise, ACTIONS)[1].by_fold
    held_out = [by_fold[number // 2].scores(each.values) for number, each in enumerate(noise)]
    tops = np.concatenate(
        [np.array(ACTIONS)[each.frames[:, :, 0].argmax(axis=1)] for each in held_out]
    )
    assert (tops == np.concatenate([each.frame_labels() for each in noise])).mean() < 0.35


@pytest.mark.parametrize(
    ("part", "damage"),
    [
        (None, {"classes": [9] * 7}),
        ("coefficients", {"bias": [0.0]}),
        ("means", {"usual": 0}),
        ("coefficients", {"prior": [np.nan] * 7}),
    ],
)
def test_a_damaged_detector_is_refused(learned, part, damage):
    stored, shape = store_detector(learned[0].whole), DetectorShape(7, 7, 1)
    restore_detectors([stored], shape, None)
    stored.get(part, stored).update(damage)
    with pytest.raises(ValueError, match=part or "classes"):
        restore_detectors([stored], shape, None)
