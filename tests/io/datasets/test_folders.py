import json

import numpy as np
import pytest

from actparse import DataError, io, read_recording, read_recordings
from tests.io import samples
from tests.io.samples import signal, steps


@pytest.fixture
def dataset(write, tmp_path):
    """Two recordings in the MS-TCN layout, with predictions."""
    write("set/mapping.txt", "0 take\n1 put\n")
    (tmp_path / "set/features").mkdir()
    for number, name in enumerate(["v1", "v2"], start=1):
        write(f"set/groundTruth/{name}.txt", "take\ntake\nput\n")
        write(f"set/splits/test.split{number}.bundle", f"{name}.txt\n")
        write(
            f"set/results/split_{number}/{name}", "### Frame level recognition: ###\ntake put put"
        )
        np.save(tmp_path / f"set/features/{name}.npy", np.arange(15, dtype="f4").reshape(5, 3))
    return tmp_path / "set"


def test_an_mstcn_data_set(dataset):
    first, _ = read_recordings(dataset)
    assert first.values[:, 0].tolist() == [0, 1, 2]
    assert (len(first.channels), steps(first)) == (5, [("take", 0, 2), ("put", 2, 3)])
    assert read_recording(dataset / "features/v1.npy").labels == first.labels
    assert [one.name for one in read_recordings(dataset, split="test.split2")] == ["v2"]
    assert io.read_groups(dataset) == {"v1": "split1", "v2": "split2"}


def test_predictions_are_signals_with_the_data_sets_labels(dataset):
    first, _ = read_recordings(dataset / "results")
    assert (first.categorical, first.channels) == (True, ("put", "take"))
    assert first.frame_labels() == ["take", "take", "put"]
    true, predicted = io.read_label_pairs(dataset, dataset / "results")["v2"]
    assert (true[0], predicted[0]) == (("take", 0, 2), ("take", 0, 1))


def test_class_numbers_take_the_mappings_names(dataset, write):
    assert io.read_labels(write("set/out/v1.txt", "1\n1\n0\n")).segments()[0] == ("put", 0, 2)


def test_a_folder_of_mixed_files(write, tmp_path, caplog):
    for name, text in {
        "a.csv": signal(30),
        "a.labels.csv": samples.NATIVE,
        "a.json": '{"camera": 3}',
        "b.TSV": signal(30).replace(",", "\t"),
        "B.txt": samples.AUDACITY,
        "c.csv": signal(30),
        "lost.labels.csv": samples.NATIVE,
        "groups.csv": "recording,group\na,1\n",
        "README.txt": "Recorded on Monday\n",
        "._a.csv": "\0\5",
    }.items():
        write(name, text)
    a, b, c = read_recordings(tmp_path)
    assert (len(steps(a)), a.labels, c.labels) == (2, b.labels, None)
    assert "lost.labels.csv has no signal" in caplog.text
    pattern = [tmp_path / name for name in ("a.csv", "a.labels.csv", "c.csv", "groups.csv")]
    assert [file.name for file in io.find_signals(pattern)] == ["a.csv", "c.csv"]


def test_one_export_labels_many_recordings(write, tmp_path):
    tasks = [json.loads(samples.STUDIO.replace("take", n).replace("reach", n))[0] for n in "ab"]
    export = write("data/project-3.json", json.dumps(tasks))
    for name in "ab":
        write(f"data/{name}.csv", signal(30))
    assert [steps(one)[0][0] for one in read_recordings(tmp_path / "data")] == ["a", "b"]
    moved = export.rename(tmp_path / "project-3.json")
    assert steps(read_recordings(tmp_path / "data", labels=moved)[1])[0][0] == "b"
    assert list(io.read_labellings(moved)) == ["a", "b"]


def test_two_files_for_one_role_are_refused(write, tmp_path):
    path = write("a.csv", signal(30))
    write("a.txt", samples.AUDACITY), write("a.eaf", samples.ELAN)
    with pytest.raises(DataError, match="--labels"):
        read_recording(path)
    np.save(tmp_path / "a.npy", np.zeros(3))
    with pytest.raises(DataError, match="are all the recording 'a'"):
        read_recordings(tmp_path)


def test_labels_need_no_signal(write, tmp_path):
    write("a.labels.csv", samples.NATIVE), write("b.txt", samples.PER_FRAME)
    write("c.csv", "x,label\n0.5,put\n0.7,put\n")
    found = {name: one.segments() for name, one in io.read_labellings(tmp_path).items()}
    assert (found["a"][1], found["b"][1]) == (("reach", 50, 150), ("reach", 5, 15))
    assert found["c"] == [("put", 0, 2)]


@pytest.mark.parametrize("truth", ["native", "frames", "audacity", "studio", "per frame"])
def test_truth_and_result_come_on_the_same_frames(write, truth):
    name, text, _ = samples.LABEL_FILES[truth]
    result = write("out/x.csv", samples.RESULT + "2.2,3,22,30,background,1\n")
    ((true, predicted),) = io.read_label_pairs(write(name, text), result).values()
    assert true == predicted
    assert true[-1] == ("background", 22, 30)


def test_a_prediction_of_another_length_is_refused(write):
    with pytest.raises(DataError, match=r"10 frames.*90 labels"):
        io.read_label_pairs(write("true.txt", "a\n" * 10), write("guess.txt", "a\n" * 90))


def test_groups(write):
    assert io.read_groups(write("g.csv", "Subject;File\n1;a.csv\n\n2;b\n")) == {"a": "1", "b": "2"}
    for rows, cause in (
        ("a,1\na,2", "second group"),
        ("a,x\nb,X", "look like one"),
        ("a,", "both"),
    ):
        with pytest.raises(DataError, match=cause):
            io.read_groups(write("g.csv", "recording,group\n" + rows))
