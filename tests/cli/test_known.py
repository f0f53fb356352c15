import pytest

from tests import easy_task
from tests.cli.running import run


def labels(result):
    return [step["label"] for step in result["segments"] if step["label"] != "background"]


def test_a_parse_obeys_a_steps_file_and_reports_the_deviation(easy_model, takes, tmp_path):
    (steps := tmp_path / "mine.txt").write_text("reach\ndrop\n")
    result = run("parse", easy_model, takes / "take0.csv", "--known", steps, "--json").json()
    assert labels(result) == ["reach", "drop"]
    assert [(each["kind"], each["label"]) for each in result["deviations"]] == [("skipped", "lift")]


def test_resume_heeds_facts(easy_model, takes, tmp_path):
    (facts := tmp_path / "facts").mkdir()
    marks, out = facts / "take1.marks.csv", tmp_path / "out"

    def skips(*options):
        return "Skipping 3" in run("parse", easy_model, takes, "-o", out, "--resume", *options).err

    marks.write_text("frame,label\n30,reach\n")
    assert [skips(), skips(), skips("--whole"), skips("--whole")] == [False, True, False, True]
    assert [skips("--known", facts), skips("--known", facts)] == [False, True]
    marks.write_text("frame,label\n0,reach\n")
    assert not skips("--known", facts)
    assert "reach" in (out / "take1.labels.csv").read_text().splitlines()[1]
    assert "about one recording" in run("parse", easy_model, takes, "--known", marks).err


@pytest.fixture
def mixed(tmp_path):
    folder = easy_task.write(tmp_path / "mixed", range(4))
    for number in (2, 3):
        (folder / f"take{number}.labels.csv").unlink()
    (folder / "take2.steps.txt").write_text("reach\nlift\ndrop\n")
    return folder


def test_fit_counts_its_recordings_and_writes_alignments(mixed, tmp_path):
    fit = "fit", mixed, "-o", tmp_path / "m.actparse", "--alignments"
    assert "pass for your own labels" in run(*fit, mixed).err
    assert "2 timed, 1 with a list of steps, 1 unlabelled" in run(*fit, tmp_path / "found").out
    truth = easy_task.write(tmp_path / "truth", [2, 3])
    assert run("score", truth, tmp_path / "found", "--json").json()["accuracy"] > 90
    checked = run("check", mixed).out
    assert "steps" in checked.split("take2")[1].splitlines()[0]
    assert "no label file for" in checked


def test_evaluate_tests_only_timed_recordings(mixed):
    result = run("evaluate", mixed, "--json").json()
    assert result["frames"] == sum(len(easy_task.perform(seed)) for seed in (0, 1))
