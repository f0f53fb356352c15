import numpy as np
import pytest

import actparse as ap
from actparse import ActparseError, io
from actparse.io.datasets import checking
from tests.io import samples
from tests.io.samples import NATIVE, signal

SIGNAL = signal(30)
TWO = SIGNAL.replace("\n", ",2\n").replace("x,2", "x,y")
BLANK = "time,x\n" + "".join(f"{k / 10},\n" for k in range(30))
GOOD = {"a.csv": SIGNAL, "a.labels.csv": NATIVE}


def beside_good(signal=SIGNAL, labels=NATIVE):
    return GOOD | {"b.csv": signal} | ({"b.labels.csv": labels} if labels else {})


ACCEPTED = {
    "one recording": GOOD,
    "two": beside_good(),
    "another rate": beside_good(signal(90, rate=30)),
    "no rate in one": beside_good("x\n" + "0.5\n" * 30, samples.FRAMES),
    "another letter case": beside_good(SIGNAL.replace("x", "X")),
    "an extra channel": beside_good(TWO),
    "unnamed channels": beside_good("0.5\n" * 30, samples.FRAMES),
    "one with only background": beside_good(labels="start,end,label\n"),
    "one frame": beside_good("x\n0.5\n", "start_frame,end_frame,label\n0,1,reach\n"),
    "one unlabelled": beside_good(labels=None),
    "only a steps file": {"a.csv": SIGNAL, "a.steps.txt": "reach\ngrasp\n"},
    "a label column": {"a.csv": "x,label\n" + "0.5,a\n" * 9 + "1.5,b\n" * 9},
    "stray labels": GOOD | {"lost.labels.csv": NATIVE + "3,2,broken\n"},
    "a broken export": GOOD | {"export.json": '[{"annotations": '},
    "another model's labels": {"a.txt": samples.PER_FRAME, "a.labels.csv": samples.FRAMES},
    "huge values": beside_good(SIGNAL.replace(".5\n", "e30\n")),
    "odd labels": beside_good(labels='start,end,label\n0,1,"a ""b"" | (c)*"\n1,2,S\n'),
}
REFUSED = {
    "empty": {},
    "labels alone": {"a.labels.csv": NATIVE},
    "an unknown format": {"a.xyz": SIGNAL, "a.labels.csv": NATIVE},
    "no labels at all": {"a.csv": SIGNAL},
    "a mark past the end": GOOD | {"b.csv": SIGNAL, "b.marks.csv": "time,label\n9,reach\n"},
    "only background": {"a.csv": SIGNAL, "a.labels.csv": "start,end,label\n0,1,background\n"},
    "only unknown": {"a.csv": SIGNAL, "a.labels.csv": "start,end,label\n0,1,?\n"},
    "no values": beside_good(BLANK),
    "values only in a rare channel": beside_good(BLANK.replace("\n", ",2\n").replace("x,2", "x,y")),
    "another channel": beside_good(SIGNAL.replace("x", "z")),
    "a channel twice": beside_good(TWO.replace("x,y", "X,X ")),
    "too many unnamed channels": beside_good("0.5,1.5\n" * 30, samples.FRAMES),
    "labels among measurements": beside_good(samples.PER_FRAME, samples.FRAMES),
    "far too slow": {
        **{f"{n}.csv": "time,x\n" + "".join(f"{k}e-6,1.5\n" for k in range(30)) for n in "ac"},
        **{f"{n}.labels.csv": samples.FRAMES for n in "abc"},
        "b.csv": signal(30, rate=1),
    },
    "a bad cell": beside_good(SIGNAL.replace("3.5", "oops")),
    "an overlap": beside_good(labels=NATIVE + "2,3,put\n"),
    "past the end": beside_good(labels=NATIVE + "2.5,9,put\n"),
    "a list of steps": beside_good(labels="reach\ngrasp\n"),
    "two signals of one name": GOOD | {"a.tsv": SIGNAL},
    "two label files": {"a.csv": SIGNAL, "a.txt": samples.AUDACITY, "a.json": samples.STUDIO},
}


def fits(paths, **options):
    try:
        ap.fit(ap.read_recordings(paths, **options))
    except ActparseError:
        return False
    return True


@pytest.mark.parametrize("case", ACCEPTED | REFUSED)
def test_check_passes_exactly_what_fit_accepts(write, tmp_path, monkeypatch, case):
    files = [write(name, text) for name, text in (ACCEPTED | REFUSED)[case].items()]
    findings = io.check(tmp_path)
    assert (not findings.errors) == fits(tmp_path) == (case in ACCEPTED), findings.errors
    if case in REFUSED:
        assert (not io.check(files).errors) == fits(files)
    else:
        assert not io.check(files).errors
        assert ap.read_recordings(files)
    monkeypatch.setattr(checking, "_KEPT_BYTES", 0)
    assert io.check(tmp_path) == findings


@pytest.mark.parametrize(
    "options", [{"labels": False}, {"channels": "z"}, {"split": "train"}, {"label_offset": 9}]
)
def test_options_that_stop_fit_are_errors(write, tmp_path, options):
    write("a.csv", SIGNAL), write("a.labels.csv", NATIVE)
    assert io.check(tmp_path, **options).errors
    assert not fits(tmp_path, **options)


def scale_warnings(folder, factors, offsets=0, count=4):
    """Of recordings of a walk in three channels, the first multiplied and shifted."""
    rng = np.random.default_rng(0)
    for number in range(count):
        values = 1 + rng.normal(size=(200, 3)) * rng.uniform(0.1, 0.3)
        values = values * factors + offsets if number == 0 else values
        recording = ap.Recording(values, ["x", "y", "w"], 10, [("reach", 5, 15)])
        io.write_recording(folder / f"take{number}.npz", recording)
    return [warning for warning in io.check(folder).warnings if "scale" in warning]


@pytest.mark.parametrize(
    ("factors", "words"),
    [
        (1000, "times larger in 'x', 'y', 'w'"),
        (1e-3, "times smaller"),
        (9.81, "times larger"),
        ([100, 100, 1], "larger in 'x', 'y'."),
        ([1000, 1, 1], "larger in 'x'."),
    ],
)
def test_a_recording_in_another_unit_is_named(tmp_path, factors, words):
    (warning,) = scale_warnings(tmp_path, factors)
    assert warning.startswith("take0 is on another scale")
    assert words in warning


def test_two_recordings_are_enough_to_compare(tmp_path):
    assert len(scale_warnings(tmp_path, 1000, count=2)) == 1


@pytest.mark.parametrize(("factors", "offsets"), [(1, 0), (2, 0), (1, 50), (0.01, 1), (0, 1)])
def test_another_place_or_less_motion_is_no_other_scale(tmp_path, factors, offsets):
    assert not scale_warnings(tmp_path, factors, offsets)


@pytest.mark.parametrize(
    "name", ["toy_assembly", "utkinect", "arm_gestures", "salads_accel", "cooking/recipe1"]
)
def test_real_data_sets_are_on_one_scale(shared, name):
    findings = io.check(shared / "data" / name)
    assert not findings.errors
    assert not [warning for warning in findings.warnings if "scale" in warning]
