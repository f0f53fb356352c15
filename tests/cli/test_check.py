import json

from tests.cli.running import run
from tests.io import samples


def folder(path, files):
    for name, text in files.items():
        (path / name).write_text(text, encoding="utf-8")
    return path


def test_sound_data_is_described(tmp_path):
    files = {"a.csv": samples.signal(30), "a.eaf": samples.ELAN}
    found = run("check", folder(tmp_path, files), "--tier", "steps", "--json").json()
    assert (found["errors"], found["warnings"]) == ([], [])
    assert found["labels"] == {"grasp": 1, "reach": 1}
    (recording,) = found["recordings"]
    assert [recording[key] for key in ("frames", "rate", "label_kind")] == [30, 10, "ELAN"]


def test_every_problem_is_listed_at_once(tmp_path):
    signal = samples.signal(30).replace("\n", ",0\n").replace("x,0", "x,[red]flat")
    files = {
        "a.csv": signal,
        "a.labels.csv": samples.NATIVE + "2,2.5,Reach\n2.6,9,place\nsoon,9,place\n",
        "b.csv": signal.replace("3.5", "oops"),
        "b.labels.csv": samples.NATIVE + "2,2.4,twist\n",
        "c.csv": signal,
        "d.labels.csv": samples.NATIVE,
        "e.csv": samples.signal(30),
        "e.tsv": samples.BORIS,
    }
    outcome = run("check", folder(tmp_path, files))
    assert outcome.status == 2
    for problem in (
        "'Reach' (2 to 2.5) overlaps 'grasp'",
        "'place' (2.6 to 9) is past the end",
        "a.labels.csv, line 6",
        "'oops' is not a number",
        "'twist' (2 to 2.4) overlaps",
        "There is no label file for",
        "d.labels.csv has no signal",
        "--subject",
        "e lacks the channels '[red]flat'",
        "'reach', 'Reach' differ only in case",
        "'[red]flat' is constant in 'a', 'c'",
    ):
        assert problem in outcome.out


def test_labels_alone_can_be_checked(tmp_path):
    outcome = run("check", folder(tmp_path, {"a.labels.csv": samples.NATIVE + "2,3,x\n"}), "--json")
    no_signals, overlap = json.loads(outcome.out)["errors"]
    assert "holds no recordings" in no_signals
    assert "overlaps" in overlap
