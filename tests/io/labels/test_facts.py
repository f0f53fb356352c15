import pytest

import actparse as ap
from actparse import DataError, Known, io

SIGNAL = "time,x\n" + "".join(f"{frame / 10},{frame % 7}.5\n" for frame in range(30))


@pytest.fixture
def read(write, tmp_path):
    def read_with(name, text, **options):
        write("take.csv", SIGNAL), write(name, text)
        [recording] = ap.read_recordings(tmp_path, **options)
        assert recording.labels is None
        assert ap.read_recording(tmp_path / "take.csv", **options).known == recording.known
        return recording.known

    return read_with


@pytest.mark.parametrize(
    "text",
    [
        "cut\nmix well\ncut\n",
        "\ufeffcut\r\n\r\n  mix well \r\ncut",
        "Steps:\n1. cut\n2. mix well\n3) cut\n",
        "- cut\n- mix well\n- background\n- cut\n",
        'label,\ncut,\n"mix well",\ncut,\n,\n',
    ],
)
def test_a_steps_file_as_people_save_it(read, text):
    assert read("Take.Steps.TXT", text) == Known(steps=["cut", "mix well", "cut"])


@pytest.mark.parametrize(
    "text",
    [
        "time,label\n0.4,cut\n2.1,mix\n",
        "frame,label\n21,mix\n4,cut\n",
        "My marks\n\nAction;Time (s)\ncut;0,45\n;\nmix;2,099\n",
        "time_ms,step\n400,cut\n2100,mix\n",
        "time,label\n00:00.4,cut\n00:02.1,mix\n",
        "0.4\t0.4\tcut\n2.1\t2.1\tmix\n",
    ],
)
def test_a_marks_file_as_people_save_it(read, text):
    assert read("take.marks.csv", text) == Known(marks=[("cut", 4), ("mix", 21)])


def test_only_a_spans_file_leaves_its_gaps_open(read, write, tmp_path):
    text = "start,end,label\n0,0.5,background\n1,2,cut\n2,2.5,?\n"
    spans = Known(spans=[("background", 0, 5), ("cut", 10, 20)])
    assert read("take.spans.csv", text) == spans
    labels = write("take.labels.csv", text)
    timed = ap.read_recording(tmp_path / "take.csv")
    assert (timed.known, timed.frame_labels()[7]) == (None, "background")
    assert ap.read_recording(tmp_path / "take.csv", known=labels).known == spans


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("take.steps.txt", "\n", "take.steps.txt is empty"),
        ("take.steps.txt", "cut, mix, serve\n", "one step a line"),
        ("take.steps.txt", "0.4,cut\n2.1,mix\n", "with no times"),
        ("take.marks.csv", "4,cut\n21,mix\n", "time,label .* or frame,label"),
        ("take.marks.csv", "time,label\n4,cut\n", "line 2: 'cut' at 4 lies outside"),
        ("take.marks.csv", "time,label\n1,cut\nsoon,mix\n", "line 3: a mark needs a time"),
        ("take.marks.csv", "time,label\n1,cut\n1,mix\n", "take.marks.csv: .* one label"),
        ("take.labels.csv", "cut\nmix\n", "NAME.steps.txt"),
    ],
)
def test_a_bad_file_is_named_with_the_cure(read, tmp_path, name, text, words):
    with pytest.raises(DataError, match=words):
        read(name, text)
    assert len(io.check(tmp_path).errors) == 1


@pytest.mark.parametrize("name", ["tak.steps.txt", "take_steps.txt", "take.step.txt"])
def test_a_misnamed_file_is_noticed(read, write, tmp_path, caplog, name):
    assert read(name, "cut\nmix\n") is None
    assert f"{name} has no signal file of the same name" in caplog.text


def test_files_add_up_and_are_told_by_their_rows_when_asked_for(read, write, tmp_path):
    write("take.steps.txt", "cut\nmix\n")
    both = Known(marks=[("cut", 4), ("mix", 21)], steps=["cut", "mix"])
    assert read("take.marks.csv", "frame,label\n4,cut\n21,mix\n") == both
    assert len(io.input_files(tmp_path)) == 3
    assert io.find_signals(sorted(tmp_path.iterdir())) == [tmp_path / "take.csv"]
    files = [write("x/a.txt", "cut\nmix\n"), write("x/b.csv", "time,label\n0.4,cut\n2.1,mix\n")]
    assert ap.read_recording(tmp_path / "take.csv", labels=False, known=files).known == both
    assert ap.read_recording(tmp_path / "take.csv", labels=False).known is None


@pytest.mark.parametrize("rate", [None, 7.0])
@pytest.mark.parametrize(
    "known",
    [
        Known(steps=["step", '=a, "b"', "c"], marks=[("step", 3), ("c", 25)]),
        Known(spans=[("background", 0, 4), ("1. cut", 9, 12)], steps=["1. cut", "2. mix"]),
        Known(steps=[]),
    ],
)
def test_what_is_known_survives_writing_and_converting(tmp_path, known, rate):
    recording = ap.Recording([[frame % 7] for frame in range(30)], ["x"], rate, known=known)
    io.write_recording(tmp_path / "take.csv", recording)
    assert ap.read_recording(tmp_path / "take.csv").known == known
    written = io.convert(tmp_path / "take.csv", tmp_path / "copy.npz")
    assert set(written) == set(tmp_path.glob("copy.*"))
    assert ap.read_recording(tmp_path / "copy.npz").known == known
