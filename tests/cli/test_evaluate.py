import pytest

from tests.cli.running import run

METRICS = {"accuracy", "edit", "f1@10", "f1@25", "f1@50", "segment_accuracy", "missing"}


def label_files(folder, **labellings):
    for name, labels in labellings.items():
        (folder / f"{name}.txt").write_text("\n".join(labels.split()))
    return [folder / f"{name}.txt" for name in labellings]


def test_json_has_the_metrics_at_the_top(takes, tmp_path):
    (tmp_path / "g.csv").write_text("recording,group\ntake0,ann\ntake1,bo\ntake2,ann\n")
    found = run("evaluate", takes, "--groups", tmp_path / "g.csv", "--online", "--json").json()
    assert found["timetable"].keys() == METRICS | {"earliness"} <= found.keys()
    assert found["accuracy"] > found["timetable"]["accuracy"]
    assert found["protocol"].startswith("2 groups")
    assert [split["name"] for split in found["splits"]] == ["ann", "bo"]
    assert found["uncleaned"] is found["uncleaned_mean_of_splits"] is None


def test_tables_and_report_with_the_groups_beside_the_folder(takes, tmp_path):
    (tmp_path / "takes.groups.csv").write_text("recording,group\ntake0,0\ntake1,0\ntake2,1\n")
    result = run("evaluate", takes, "--report", tmp_path / "r.html")
    assert "takes.groups.csv" in result.err
    for words in "lift", "worst", "take2", "fixed timetable", "2 groups", "mean", "Calibration":
        assert words in result.out
    assert "take2" in (tmp_path / "r.html").read_text()


def test_score_says_which_labels_were_ignored(tmp_path):
    files = label_files(tmp_path, truth="SIL a SIL", predicted="SIL a a")
    plain, ignoring = (run("score", *files, "--json", *x).json() for x in ([], ["--ignore", "SIL"]))
    assert (plain["ignored"], plain["f1@50"]) == (["background"], pytest.approx(80))
    assert (ignoring["ignored"], ignoring["f1@50"]) == (["SIL", "background"], 100)
    assert "earliness" not in plain
    assert "accuracy: background." in run("score", *files).out


def test_score_adds_earliness_for_live_labels(tmp_path):
    files = label_files(tmp_path, truth="a a a a b b b b", predicted="a a a a a b b b")
    assert run("score", *files, "--online", "--json").json()["earliness"] == 12.5


def test_score_refuses_labels_of_another_length(tmp_path):
    result = run("score", *label_files(tmp_path, truth="a " * 10, predicted="a " * 90))
    assert result.status == 2
    assert "10" in result.err
    assert "90" in result.err
