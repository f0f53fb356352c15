import numpy as np
import pytest

from actparse import io, read_recording, read_recordings
from tests.cli.running import run
from tests.io import samples
from tests.io.samples import spans


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name, text: (tmp_path / name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("format", io.LABEL_FORMATS)
@pytest.mark.parametrize("kind", samples.LABEL_FILES)
def test_any_format_to_any_other(write, kind, format):
    name, text, options = samples.LABEL_FILES[kind]
    write(name, text), write("take.csv", samples.signal(30))
    flags = [word for key, value in options.items() for word in (f"--{key}", value)]
    output = "out" + io.LABEL_FORMATS[format]
    outcome = run("convert", name, "-o", output, "--format", format, *flags)
    assert outcome.status == 0, outcome.err
    assert read_recording("take.csv", labels=output).frame_labels() == samples.PER_FRAME.split()


def test_frames_become_seconds_only_with_a_rate(write):
    write("a.csv", samples.FRAMES)
    assert "--rate" in run("convert", "a.csv", "-o", "a.eaf").err
    run("convert", "a.csv", "-o", "a.eaf", "--rate", 10)
    assert spans(io.read_labels("a.eaf")) == [("reach", 0.5, 1.5), ("grasp", 1.5, 2.2)]


def test_two_labellings_are_averaged(write):
    write("a.csv", samples.NATIVE), write("b.txt", "0.7\t1.3\treach\n1.7\t2.6\tgrasp\n")
    run("convert", "a.csv", "--average", "b.txt", "-o", "mean.csv")
    assert spans(io.read_labels("mean.csv")) == [("reach", 0.6, 1.4), ("grasp", 1.6, 2.4)]
    write("b.txt", "0.7\t1.3\treach\n")
    error = run("convert", "a.csv", "--average", "b.txt", "-o", "other.csv").err
    assert "Step 2 is 'grasp' (line 3) in a.csv, but absent in b.txt" in error


def test_overlaps_are_kept_or_refused_but_not_resolved(write):
    write("a.csv", samples.NATIVE + "2,3,place\n")
    assert "--overlap" in run("convert", "a.csv", "-o", "b.json").err
    assert spans(io.read_labels("b.json")) == spans(io.read_labels("a.csv"))
    assert run("convert", "a.csv", "-o", "b.eaf").status == 2
    run("convert", "a.csv", "-o", "b.eaf", "--overlap", "later")
    assert spans(io.read_labels("b.eaf"))[1] == ("grasp", 1.5, 2)


def test_nothing_of_the_users_is_replaced(write, tmp_path):
    write("a.labels.csv", samples.NATIVE), write("a.csv", samples.signal(30)), write("b.csv", "x")
    for output in ("a.labels.csv", "a.csv", "."):
        assert "is an input" in run("convert", "a.labels.csv", "-o", output, "--force").err
    assert "--force" in run("convert", "a.labels.csv", "-o", "b.csv").err
    assert (tmp_path / "a.csv").read_text() == samples.signal(30)


def test_a_folder_becomes_an_mstcn_data_set(write):
    for name in "ab":
        write(f"{name}.csv", samples.signal(30)), write(f"{name}.labels.csv", samples.NATIVE)
    run("convert", ".", "-o", "out/set", "--format", "mstcn")
    for before, after in zip(read_recordings("."), read_recordings("out/set"), strict=True):
        np.testing.assert_array_equal(before.values, after.values)
        assert before.labels == after.labels


def test_a_signal_becomes_a_native_file(write):
    write("motive.csv", samples.MOTIVE)
    run("convert", "motive.csv", "-o", "plain.csv")
    before, after = read_recording("motive.csv"), read_recording("plain.csv")
    np.testing.assert_array_equal(before.values, after.values)
    assert (before.clock, before.channels) == (after.clock, after.channels)
