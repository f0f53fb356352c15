"""No command loses a user's work, and every rerun works."""

import os
import shutil
from pathlib import Path

import pytest

import actparse as ap
from actparse import io, report
from tests import easy_task
from tests.cli.running import run

PARSE = "parse task.actparse takes -o out"
# Each command that writes, and one of its outputs. `features` is with the tests of video.
COMMANDS = [
    *((f"{PARSE} --format {name}", f"out/take1{end}") for name, end in io.LABEL_FORMATS.items()),
    ("parse task.actparse takes/take0.csv -o one.eaf", "one.eaf"),
    ("parse task.actparse takes/take0.csv --report r.html", "r.html"),
    ("parse task.actparse takes/take0.csv --study s.xlsx", "s.xlsx"),
    ("parse task.actparse takes/take0.csv --study tables", "tables/steps.csv"),
    ("fit --grammar g.txt --duration 2 --rate 10 -o new.actparse", "new.actparse"),
    ("track task.actparse takes/take0.csv --save cell", "cell"),
    ("evaluate takes/take0.csv takes/take1.csv --method sin --report r.html", "r.html"),
    ("convert takes/take0.labels.csv -o takes/take0.eaf", "takes/take0.eaf"),
    ("convert takes/take0.csv -o takes/take0.npz", "takes/take0.npz"),
    ("convert takes/take0.csv -o copy.parquet", "copy.labels.csv"),
    ("convert takes -o set --format mstcn", "set/features/take1.npy"),
    ("convert takes -o takes --format json", "takes/take2.labels.json"),
    ("grammar learn takes -o task.grammar", "task.grammar"),
    ("grammar show g.txt --picture g.svg", "g.svg"),
    ("demo --write demo", "demo/new/lamp_mistakes.labels.csv"),
]


@pytest.fixture(autouse=True)
def workplace(easy_model, takes, monkeypatch):
    monkeypatch.chdir(takes.parent)
    shutil.copy(easy_model, "task.actparse")
    Path("g.txt").write_text("Task -> reach lift drop")


def typed(line):
    return run(*line.split())


def succeeds(line):
    outcome = typed(line)
    assert outcome.status == 0, outcome.err
    return outcome


def edit(name):
    edited = Path(name).read_bytes() + b"\n"
    Path(name).write_bytes(edited)
    return edited


@pytest.mark.parametrize(("command", "output"), COMMANDS)
def test_a_rerun_works_and_an_edit_needs_force(command, output):
    succeeds(command)
    succeeds(command)
    edited = edit(output)
    refused = typed(command)
    assert (refused.status, Path(output).read_bytes()) == (2, edited)
    assert output in refused.err
    assert "--force" in refused.err
    succeeds(command + " --force")
    assert Path(output).read_bytes() != edited


@pytest.mark.parametrize(
    ("first", "second", "output"),
    [
        ("grammar learn takes -o", "fit takes -o", "x"),
        ("track task.actparse takes/take0.csv --save", "fit takes -o", "x"),
        ("fit --grammar g.txt --duration 2 --rate 10 -o", "track task.actparse --save", "x"),
        ("convert takes/take0.labels.csv -o", "parse task.actparse takes/take0.csv -o", "x.eaf"),
        ("parse task.actparse takes/take0.csv -o", "convert takes/take0.csv -o", "x.csv"),
        ("parse task.actparse takes/take0.csv -o", "demo --report", "x.csv"),
    ],
)
def test_no_kind_replaces_another(first, second, output):
    succeeds(f"{first} {output}")
    before = Path(output).read_bytes()
    refused = typed(f"{second} {output}")
    assert (refused.status, Path(output).read_bytes()) == (2, before)
    assert ", not a " in refused.err


def test_python_s_writers_follow_the_rule():
    model = ap.load("task.actparse")
    model.save("task.actparse")
    with pytest.raises(ap.OutputError, match="is a model file"):
        model.track().save("task.actparse")
    with pytest.raises(ap.OutputError, match="your own work"):
        model.save("g.txt")
    model.save("g.txt", force=True)
    assert ap.load("g.txt").actions == model.actions


@pytest.mark.parametrize("command", ["fit", "parse task.actparse", "grammar learn"])
def test_named_labels_are_an_input(command):
    shutil.copy("takes/take0.labels.csv", "truth.csv")
    refused = typed(f"{command} takes/take0.csv --labels truth.csv -o truth.csv --force")
    assert "is an input" in refused.err


def test_converting_in_place_can_be_repeated():
    succeeds("convert takes -o takes --format elan")
    for file in Path("takes").glob("*.labels.csv"):
        file.unlink()
    for _ in range(2):
        succeeds("convert takes/take0.eaf -o takes/take0.labels.csv")
    succeeds("convert takes -o takes")
    assert "take2.labels.csv is converted already" in succeeds("convert takes -o takes").err


def test_the_demo_stays_out_of_a_folder_in_use():
    assert "not empty" in typed("demo --write takes").err


@pytest.mark.parametrize("name", io.LABEL_FORMATS)
def test_resume_goes_by_content(name):
    command = f"{PARSE} --format {name} --resume"
    succeeds(command)
    for file in "task.actparse", "takes/take0.csv":
        Path(file).touch()
    assert "Skipping 3 of 3" in succeeds(command).err
    io.write_recording("takes/take1.csv", easy_task.perform(9))
    os.utime("takes/take1.csv", (1, 1))
    Path("out/take2" + io.LABEL_FORMATS[name]).unlink()
    assert "Skipping 1 of 3" in succeeds(command).err
    succeeds(f"parse task.actparse takes -o fresh --format {name}")
    for file in Path("fresh").glob("take*"):
        assert file.read_bytes() == Path("out", file.name).read_bytes()


def test_resume_sees_other_options_and_another_model():
    succeeds(PARSE)
    assert "Skipping" not in succeeds(f"{PARSE} --resume --rate 20").err
    assert "Skipping 3" in succeeds(f"{PARSE} --resume --rate 20 --jobs 1").err
    succeeds("fit takes -o task.actparse")
    os.utime("task.actparse", (1, 1))
    assert "Skipping" not in succeeds(f"{PARSE} --resume --rate 20").err


def test_resume_keeps_a_correction_and_refuses_a_stale_one():
    succeeds(PARSE)
    edited = edit("out/take1.labels.csv")
    assert "Keeping 1" in succeeds(f"{PARSE} --resume").err
    assert "was changed" in typed(f"{PARSE} --resume --rate 20").err
    assert Path("out/take1.labels.csv").read_bytes() == edited


@pytest.mark.parametrize("name", ["native", "elan", "json"])
def test_a_result_is_the_truth_once_it_is_corrected(monkeypatch, name):
    entries, result = [], Path("takes/take0" + io.LABEL_FORMATS[name])
    monkeypatch.setattr(report, "write_report", lambda _, found, **__: entries.extend(found))
    Path("takes/take0.labels.csv").rename("truth.csv")
    command = "parse task.actparse takes/take0.csv"
    succeeds(f"{command} -o {result}")
    succeeds(f"{command} --report r.html")
    succeeds(f"{command} --report r.html --labels truth.csv")
    result.write_text(result.read_text().replace("lift", "raise"))
    succeeds(f"{command} --report r.html")
    assert not entries[0].truth
    assert "lift" in [step.label for step in entries[1].truth]
    assert "raise" in [step.label for step in entries[2].truth]


def test_a_redirected_result_is_no_truth(monkeypatch):
    entries, command = [], "parse task.actparse takes/take0.csv"
    monkeypatch.setattr(report, "write_report", lambda _, found, **__: entries.extend(found))
    Path("takes/take0.labels.csv").write_text(succeeds(command).out)
    succeeds(f"{command} --report r.html")
    assert not entries[0].truth


def test_a_result_beside_its_recording_is_labels_only_once_it_is_edited():
    Path("takes/take1.labels.csv").unlink()
    succeeds("parse task.actparse takes/take1.csv -o takes/take1.labels.csv")
    assert "unchanged result" in succeeds("check takes").out
    assert ap.read_recordings("takes")[1].labels is None
    assert ap.read_recordings("takes", labels="takes")[1].labels is not None
    edit("takes/take1.labels.csv")
    assert ap.read_recordings("takes")[1].labels is not None
