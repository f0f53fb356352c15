import numpy as np
import pytest

import actparse as ap
from actparse.evaluation.metrics import compare, pool
from tests.model.performances import ACTIONS, GRAMMAR, network_outputs

ROUGH = dict.fromkeys("abcdef", 3.0)


def assert_cleans(model, form):
    test = network_outputs(6, seed=1, form=form)
    tops = [np.array(ACTIONS)[each.values.argmax(axis=1)].tolist() for each in test]
    before = pool(compare(each.labels, top) for each, top in zip(test, tops, strict=True))
    after = pool(compare(each.labels, model.parse(each).spans) for each in test)
    assert after.accuracy > before.accuracy + 8
    assert after.f1(50) > max(before.f1(50) + 25, 85)


@pytest.mark.parametrize("form", ["logits", "labels"])
def test_a_fitted_model_cleans_the_output_also_after_loading(form, tmp_path):
    ap.fit(network_outputs(6, seed=0, form=form)).save(tmp_path / "model.actparse")
    assert_cleans(ap.load(tmp_path / "model.actparse"), form)


@pytest.mark.parametrize("form", ["probabilities", "logits", "labels"])
def test_a_grammar_and_rough_durations_suffice(form, tmp_path):
    channels = ACTIONS if form == "logits" else None
    ap.from_grammar(GRAMMAR, ROUGH, rate=10, channels=channels).save(tmp_path / "model.actparse")
    assert_cleans(ap.load(tmp_path / "model.actparse"), form)


def test_labels_without_outputs_suffice():
    labels = [each.labels for each in network_outputs(6, seed=0)]
    assert_cleans(ap.from_labels(labels, rate=10), "probabilities")


def test_labels_may_come_one_per_frame_but_not_as_recordings():
    outputs = network_outputs(2, seed=0)
    by_frame = ap.from_labels(each.frame_labels() for each in outputs)
    assert by_frame.task.lengths == ap.from_labels(each.labels for each in outputs).task.lengths
    with pytest.raises(ap.UsageError, match="pass its"):
        ap.from_labels(outputs)


def test_a_model_without_labels_tracks_and_forecasts():
    model = ap.from_grammar(GRAMMAR, ROUGH, rate=10)
    tracker = model.track()
    for label in "a" * 30 + "b" * 10:
        state = tracker.update(np.equal(model.channels, label).astype(float))
    assert state.action == "b"
    assert tracker.forecast().happens("e") == pytest.approx(0.5, abs=0.05)
    assert "Task" in model.summary()


@pytest.mark.parametrize(
    ("durations", "options", "message"),
    [
        (dict.fromkeys("acdef", 1), {}, "No duration for 'b'"),
        (ROUGH | {"z": 1}, {}, "'z' has a duration but is not in the grammar"),
        (ROUGH | {"a": 0}, {}, "'a' must be above 0"),
        (ROUGH | {"a": 1e9}, {}, "limit"),
        (ROUGH, {"rate": -1}, "rate"),
        (ROUGH, {"channels": list("abcde")}, "No channel is named after the action 'f'"),
    ],
)
def test_mistakes_are_named(durations, options, message):
    with pytest.raises(ap.ActparseError, match=message):
        ap.from_grammar(GRAMMAR, durations, **options)
