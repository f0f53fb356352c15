"""What every method promises, whichever paper it is from."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import actparse as ap
from actparse.io.archive import read_archive, write_archive
from actparse.model.migrations import VERSION
from tests.methods.conftest import accuracy, perform, takes

METHODS = ("sin", "fosapt", "cpd", "tsc")
SETUPS = [
    ("sin", {"evidence": "words"}),
    ("sin", {"evidence": "boundaries"}),
    *((method, {}) for method in METHODS[1:]),
]
TEST = takes(1, first=50)[0]


@pytest.fixture(params=SETUPS, ids=lambda setup: "-".join([setup[0], *setup[1].values()]))
def model(request, fitted):
    method, options = request.param
    return fitted(method, **options)


def track(model, values):
    tracker = model.track()
    return [tracker.update(frame) for frame in values]


def test_finds_the_steps(model):
    parse = model.parse(TEST)
    assert [step.label for step in parse.segments] == [step.label for step in TEST.labels]
    assert accuracy(parse.frame_labels(), TEST) > 0.9
    np.testing.assert_allclose(parse.frame_probabilities.sum(axis=1), 1, atol=1e-6)


def test_tracks_the_steps(model):
    states = track(model, TEST.values)
    assert accuracy([state.action for state in states], TEST) > 0.55
    assert [step.label for step in states[-1].segments][1:4] == ["lift", "turn", "drop"]
    assert all(0 <= state.progress <= 1 for state in states)


def test_a_state_ignores_later_frames(model):
    changed = TEST.values.copy()
    changed[70:] = 3 - changed[70:]
    first, second = (track(model, values)[:70] for values in (TEST.values, changed))
    assert [state.to_json() for state in first] == [state.to_json() for state in second]


def test_file_and_worker_copies_parse_alike(model, tmp_path):
    model.save(tmp_path / "m.actparse")
    for copy in (ap.load(tmp_path / "m.actparse"), pickle.loads(pickle.dumps(model))):
        assert copy.parse(TEST).to_json() == model.parse(TEST).to_json()


def test_a_file_for_other_channels_is_damaged(model, tmp_path):
    model.save(path := tmp_path / "m.actparse")
    stored = read_archive(path, VERSION)[0]
    stored["schema"]["channels"] = list("abcde")
    write_archive(path, stored, VERSION)
    with pytest.raises(ap.ModelFileError):
        ap.load(path)


@pytest.mark.parametrize(
    ("method", "keys"),
    [
        ("fosapt", ["timings", "means"]),
        ("fosapt", ["actions", "lifetimes"]),
        ("fosapt", ["raptor", "means"]),
        ("cpd", ["raptor", "weights"]),
        ("sin", ["durations"]),
        ("tsc", ["clusters", "by_time"]),
        ("tsc", ["clusters", "opens"]),
        ("tsc", ["lengths"]),
    ],
)
def test_a_file_with_a_row_missing_is_damaged(fitted, tmp_path, method, keys):
    fitted(method).save(path := tmp_path / "m.actparse")
    stored = read_archive(path, VERSION)[0]
    holder = stored["model"] if len(keys) == 1 else stored["model"][keys[0]]
    holder[keys[-1]] = holder[keys[-1]][:-1]
    write_archive(path, stored, VERSION)
    with pytest.raises(ap.ModelFileError):
        ap.load(path)


def test_missing_values_are_bridged(model):
    values = TEST.values.copy()
    values[:2] = values[40:45] = values[::7, 0] = np.nan
    parse = model.parse(replace(TEST, values=values))
    assert np.isfinite(parse.frame_probabilities).all()
    assert accuracy(parse.frame_labels(), TEST) > 0.75
    assert all(np.isfinite(state.probabilities).all() for state in track(model, values))


@pytest.mark.filterwarnings("error")
def test_a_glitch_is_forgotten(model):
    values = TEST.values.copy()
    values[40:42] = [[1e308, -1e308], [-1e308, 1e39]]
    glitched, clean = (np.array(model.parse(x).frame_labels()) for x in (values, TEST))
    assert np.mean(glitched == clean) > 0.9
    assert "drop" in [step.label for step in track(model, values)[-1].segments]


def test_results_are_in_the_recordings_own_frames(model):
    fast = ap.Recording(np.repeat(TEST.values, 3, axis=0), TEST.channels, 30)
    tripled = [(label, 3 * start, 3 * end) for label, start, end in model.parse(TEST).spans]
    assert model.parse(fast).spans == tripled
    assert len(model.parse(fast).frame_probabilities) == len(fast)


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("frames", [1, 2, 9])
def test_short_recordings_are_covered(fitted, method, frames):
    spans = fitted(method).parse(TEST.values[:frames]).spans
    assert (spans[0].start, spans[-1].end) == (0, frames)


@pytest.mark.parametrize("method", METHODS)
def test_learns_from_one_recording_with_tiny_and_unknown_steps(method):
    only = perform([("lift", 20), ("turn", 2), ("background", 5), ("drop", 20)])
    only = replace(only, labels=[(x.replace("background", "?"), s, e) for x, s, e in only.labels])
    labels = ap.fit([only], method=method).parse(only).frame_labels()
    assert "?" not in labels
    assert (labels[8], labels[40]) == ("lift", "drop")


@pytest.mark.parametrize("method", METHODS[:3])
def test_a_grammar_may_have_more_actions_but_not_fewer(method):
    wider = ap.Grammar.from_text("Task -> lift (turn | shake) drop")
    assert accuracy(ap.fit(takes(4), wider, method=method).parse(TEST).frame_labels(), TEST) > 0.85
    with pytest.raises(ap.GrammarError, match="take0 has the labels 'turn'"):
        ap.fit(takes(2), ap.Grammar.from_text("Task -> lift drop"), method=method)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("sin", {"bins": 3}, "no option 'bins'. It has evidence"),
        ("sin", {"evidence": "magic"}, "events, words, boundaries"),
        ("sin", {"evidence": "events"}, "hand_x"),
        ("sin", {"power": "high"}, "power must be a number"),
        ("sin", {"normalise": "no"}, "true or false"),
        ("sin", {"parts": 2, "activities": {}}, "only one of"),
        ("sin", {"activities": {"take0": "tea"}}, "lacks the recordings take1"),
        ("fosapt", {"bins": 2.5}, "whole number from 1"),
        ("fosapt", {"resample_to": 500}, "cannot exceed"),
        ("cpd", {"detector": object()}, "predict_proba"),
        ("tsc", {"pruning": 80}, "from 0 to 1"),
        ("tsc", {"grammar": ap.Grammar.from_text("Task -> lift")}, "cannot use a grammar"),
    ],
)
def test_bad_options_are_explained(method, options, message):
    with pytest.raises(ap.UsageError, match=message):
        ap.fit(takes(2), method=method, **options)


def test_saved_models_run_without_scikit_learn(fitted, tmp_path):
    for number, (method, options) in enumerate(SETUPS):
        fitted(method, **options).save(tmp_path / f"{number}.actparse")
    script = (
        "import sys, pathlib, numpy, actparse\n"
        "for path in pathlib.Path(sys.argv[1]).iterdir():\n"
        "    model = actparse.load(path)\n"
        "    model.parse(actparse.Recording(numpy.ones((150, 2)))).segments\n"
        "    model.track().update([1, 1])\n"
        "assert not {'sklearn', 'scipy.stats', 'matplotlib'} & set(sys.modules)\n"
        "assert not [name for name in sys.modules if 'actparse' in name and 'training' in name]\n"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
