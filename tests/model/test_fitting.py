import copy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import actparse as ap
from actparse import parallel, progress, simulate
from actparse.model.default import DefaultModel

LEVELS = {"cut": (2, 0), "mix": (0, 2), "pour": (-2, -2), "background": (0, 0)}


def salad(seed, steps=("background", "cut", "mix", "pour", "background")):
    """Each step holds two channels at its own levels."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(steps, rng.integers(20, 35, len(steps))).tolist()
    values = [LEVELS[label] for label in labels] + rng.normal(scale=0.5, size=(len(labels), 2))
    return ap.Recording(values, ("force", "speed"), 10, labels, f"salad{seed}")


SALADS = [salad(seed) for seed in range(3)]
NEW = salad(9)


def accuracy(model, recording=NEW):
    return np.mean(np.equal(model.parse(recording).frame_labels(), recording.frame_labels()))


@pytest.fixture(scope="module")
def model():
    return ap.fit(SALADS)


def test_the_simulated_task_is_parsed_better_than_by_the_detector_alone(lamp_model):
    for recording in simulate.assembly(2, seed=77):
        top = np.asarray(lamp_model.detector.scores(recording.values).frames).max(axis=2)
        alone = np.take(lamp_model.actions, top.argmax(axis=1)) == recording.frame_labels()
        assert accuracy(lamp_model, recording) > max(alone.mean(), 0.95)


def test_the_same_file_comes_from_any_number_of_cores(tmp_path):
    stages = set()
    for jobs in (1, 3):
        with parallel.using(jobs=jobs), progress.listening(lambda stage, *_: stages.add(stage)):
            ap.fit(SALADS).save(tmp_path / f"{jobs}.actparse")
    assert (tmp_path / "1.actparse").read_bytes() == (tmp_path / "3.actparse").read_bytes()
    assert {"Features", "Learning the detector", "Weighing the evidence"} <= stages


def test_a_loaded_model_gives_the_same_scores(model, tmp_path):
    model.save(tmp_path / "salad.actparse")
    loaded = ap.load(tmp_path / "salad.actparse")
    for kind in ("detector", "live_detector"):
        before, after = (getattr(each, kind).scores(NEW.values) for each in (model, loaded))
        np.testing.assert_array_equal(before.frames, after.frames)
        np.testing.assert_array_equal(before.starts, after.starts)
    assert loaded.summary() == model.summary()


def test_parsing_imports_no_heavy_library(model, tmp_path):
    model.save(tmp_path / "salad.actparse")
    code = (
        "import sys, actparse as ap, numpy as np; model = ap.load(sys.argv[1]);"
        "model.parse(np.ones((50, 2))).segments; model.track().update([0.0, 1.0]);"
        "sys.exit(any(name in sys.modules for name in ('sklearn', 'scipy.stats', 'matplotlib')))"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "salad.actparse"], check=True)


@pytest.mark.parametrize(
    "path",
    [
        "classifier.starts.offsets",
        "classifier.phases.leaves",
        "classifier.networks.columns",
        "pipeline.signals.recipes",
        "pipeline.signals.partners",
        "pipeline.windows.table",
    ],
)
def test_an_index_out_of_range_is_refused_on_load(model, path):
    stored = copy.deepcopy(model.to_stored())
    part = stored["detector"]
    for key in path.split("."):
        part = part[key]
    part.flat[0] = 2**30
    with pytest.raises(ValueError, match="unsound"):
        DefaultModel.from_stored(stored, model.schema)


def test_the_summary_has_the_grammar_lengths_accuracy_and_rare_actions():
    recordings = [SALADS[0], *(salad(seed, ("cut", "mix", "background")) for seed in (1, 2))]
    model = ap.fit(recordings)
    summary = model.summary()
    assert str(model.grammar).strip() in summary
    assert "Length in seconds" in summary
    assert f"{model.held_out.offline:.1f}% offline" in summary
    assert "label more of: pour (1)." in summary


def test_recordings_may_differ_in_rate_and_channel_order():
    first, second, third = SALADS
    turned = replace(second, values=second.values[:, ::-1], channels=("speed", "force"))
    doubled = np.repeat(third.frame_labels(), 2).tolist()
    faster = replace(third, values=third.values.repeat(2, axis=0), rate=20, labels=doubled)
    model = ap.fit([first, turned, faster])
    assert (model.rate, model.channels) == (10, ("force", "speed"))
    assert accuracy(model) > 0.95


def test_one_recording_is_enough():
    cycles = ap.fit(salad(0, ("cut", "mix", "pour", "background") * 5))
    assert accuracy(cycles) > 0.95
    assert cycles.held_out.offline is None
    once = ap.fit(SALADS[0])
    assert accuracy(once) > 0.85
    assert "not measured" in once.summary()
    tracker = once.track()
    assert {"cut", "mix"} <= {tracker.update(frame).action for frame in SALADS[1].values}


def test_unknown_frames_are_not_learned_as_anything():
    # Most of `cut` is unlabelled. Taken for background, it would outvote the rest.
    hidden = [
        replace(
            each, labels=[s._replace(label="?") if s.label == "cut" else s for s in each.labels]
        )
        for each in map(salad, range(3, 8))
    ]
    model = ap.fit([*SALADS[:2], *hidden])
    assert model.actions == ("cut", "mix", "pour", "background")
    assert accuracy(model) > 0.95


def test_a_step_of_the_grammar_with_no_example_is_named(caplog):
    model = ap.fit(SALADS, ap.Grammar.from_text("Salad -> cut mix pour serve"))
    assert "'serve'" in caplog.text
    assert "salad0" in caplog.text
    assert np.isfinite(model.parse(NEW).frame_probabilities).all()
    assert accuracy(model) > 0.85


@pytest.mark.parametrize(
    "labels", [["a", "b"], ["a", "a", "b", "?", "?", "background"], ["a"] * 40]
)
def test_very_little_data_still_gives_a_model_without_nan(labels):
    values = np.column_stack([np.arange(len(labels)), np.ones(len(labels)), [np.nan] * len(labels)])
    model = ap.fit(ap.Recording(values, labels=labels))
    assert np.isfinite(model.parse(values).frame_probabilities).all()
    assert np.isfinite(model.track().update(values[0]).probabilities).all()


@pytest.mark.parametrize(
    ("recordings", "options", "message"),
    [
        ([], {}, "no recordings"),
        ("demos", {}, "read_recordings"),
        ([NEW.values], {}, "not a ndarray"),
        ([replace(NEW, labels=None, name="bare")], {}, "bare has no labels"),
        ([NEW, replace(NEW, labels=None, name="bare")], {"method": "sin"}, "bare has no labels"),
        (replace(NEW, labels=[("?", 0, 5)]), {}, "only background"),
        (replace(NEW, values=NEW.values * np.nan), {}, "salad9 has no measured values"),
        (ap.Recording([1.0], labels=["a"]), {}, "too little"),
        (NEW, {"method": "hmm"}, "default, sin, fosapt"),
        (NEW, {"trees": 5}, "no option 'trees'.*detector"),
        (NEW, {"grammar": "Task -> cut"}, "Grammar.from_text"),
        (NEW, {"detector": "trees"}, "scikit-learn classifier"),
    ],
)
def test_bad_input_names_the_cure(recordings, options, message):
    with pytest.raises(ap.ActparseError, match=message):
        ap.fit(recordings, **options)


def test_a_classifier_of_ones_own_is_given_back_on_load(tmp_path):
    from sklearn.linear_model import LogisticRegression

    classifier, path = LogisticRegression(max_iter=300), tmp_path / "own.actparse"
    model = ap.fit(SALADS, detector=classifier)
    assert accuracy(model) > 0.95
    model.save(path)
    for given in (classifier, model.detector):
        assert ap.load(path, detector=given).parse(NEW).segments == model.parse(NEW).segments
    with pytest.raises(ap.ActparseError, match="your own LogisticRegression"):
        ap.load(path)
    with pytest.raises(ap.ActparseError, match="not the LogisticRegression"):
        ap.load(path, detector=LogisticRegression())


def test_a_classifier_needs_no_probabilities():
    from sklearn.linear_model import RidgeClassifier

    assert accuracy(ap.fit(SALADS, detector=RidgeClassifier())) > 0.9


class Nearest:
    def fit(self, recordings, actions):
        values = np.concatenate([each.values for each in recordings])
        labels = np.concatenate([each.frame_labels() for each in recordings])
        self.means = np.array([values[labels == action].mean(axis=0) for action in actions])

    def scores(self, values):
        return -np.square(values[:, None] - self.means).sum(axis=2)


def test_a_detector_of_ones_own_is_fitted_weighed_and_given_back(tmp_path):
    own, path = Nearest(), tmp_path / "own.actparse"
    model = ap.fit(SALADS, detector=own)
    assert accuracy(model) > 0.95
    model.save(path)
    own.means = own.means[[1, 0, 2, 3]]
    assert accuracy(model) > 0.95
    assert ap.load(path, detector=own).parse(NEW).frame_labels() != model.parse(NEW).frame_labels()
    own.means = own.means[:2]
    with pytest.raises(ap.EvidenceError, match="a column per action"):
        ap.load(path, detector=own).parse(NEW)
