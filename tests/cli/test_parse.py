import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import actparse as ap
from actparse import io
from tests import easy_task
from tests.cli.running import run
from tests.cluster import local_cluster

HEADER = "start,end,start_frame,end_frame,label,confidence"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_json_is_the_library_s_result(easy_model, takes):
    expected = ap.load(easy_model).parse(ap.read_recording(takes / "take0.csv")).to_json()
    assert run("parse", easy_model, takes / "take0.csv", "--json").json() == {
        "name": "take0",
        **expected,
    }
    assert [step["label"] for step in expected["segments"]] == list(easy_task.STEPS)
    assert [x["name"] for x in run("parse", easy_model, takes, "--json").json()] == [
        f"take{number}" for number in range(3)
    ]


def test_standard_output_and_a_file_get_the_same_labels(easy_model, takes, tmp_path):
    piped = run("parse", easy_model, takes / "take0.csv").out
    assert run("parse", easy_model, takes / "take0.csv", "-o", tmp_path / "out.csv").out == ""
    assert piped.startswith(HEADER)
    assert (tmp_path / "out.csv").read_text() == piped
    assert run("score", takes / "take0.labels.csv", tmp_path / "out.csv", "--json").json()[
        "f1@50"
    ] == pytest.approx(100)


@pytest.mark.parametrize("name", io.LABEL_FORMATS)
def test_a_folder_of_results_reads_back(easy_model, takes, tmp_path, name):
    assert run("parse", easy_model, takes, "-o", tmp_path / "out", "--format", name).status == 0
    assert sorted(contents(tmp_path / "out"))[0] == "take0" + io.LABEL_FORMATS[name]
    assert run("score", takes, tmp_path / "out", "--json").json()["accuracy"] > 90


def test_other_signal_formats_and_reading_options(easy_model, tmp_path):
    np.save(tmp_path / "bare.npy", easy_task.perform(0).values.T.repeat(2, axis=1))
    found = run("parse", easy_model, tmp_path / "bare.npy", "--transpose", "--rate", 20, "--json")
    assert found.json()["rate"] == 20
    assert [step["label"] for step in found.json()["segments"]] == list(easy_task.STEPS)


def test_deviations_are_shown(easy_model, takes):
    skipping = easy_task.perform(7, ["background", "reach", "drop", "background"])
    io.write_recording(takes / "hasty.csv", skipping)
    assert "skipped, lift" in run("parse", easy_model, takes).out
    assert "skipped, lift" in run("parse", easy_model, takes / "hasty.csv").err


def test_bad_recordings_are_reported_and_the_others_finish(easy_model, takes, tmp_path):
    (takes / "take1.csv").write_text("time,other\n0,1\n0.1,2\n")
    result = run("parse", easy_model, takes, tmp_path / "gone.csv", "-o", tmp_path / "out")
    assert result.status == 2
    assert sorted(contents(tmp_path / "out")) == ["take0.labels.csv", "take2.labels.csv"]
    assert all(words in result.err for words in ("take1", "gone.csv", "2 of 4 recordings failed"))


def test_own_labels_need_force_and_results_do_not(easy_model, takes):
    before = contents(takes)
    refused = run("parse", easy_model, takes, "-o", takes)
    assert (refused.status, contents(takes)) == (2, before)
    assert "--force" in refused.err
    assert run("parse", easy_model, takes, "-o", takes, "--force").status == 0
    assert (takes / "take0.labels.csv").read_text().startswith(HEADER)
    assert run("parse", easy_model, takes, "-o", takes).status == 0


@pytest.mark.parametrize("flag", ["-o", "--report"])
def test_not_even_force_replaces_an_input(easy_model, takes, flag):
    model = shutil.copy(easy_model, takes / "model.csv")
    (takes / "link.csv").symlink_to(takes / "take0.csv")
    before = contents(takes)
    for target in takes / "take0.csv", takes / "link.csv", model:
        result = run("parse", model, takes / "take0.csv", flag, target, "--force")
        assert (result.status, contents(takes)) == (2, before)
        assert "is an input" in result.err


def test_two_recordings_of_one_name_are_refused(easy_model, takes, tmp_path):
    other = easy_task.write(tmp_path / "other", [0])
    result = run("parse", easy_model, takes, other, "-o", tmp_path / "out")
    assert result.status == 2
    assert "would both be written" in result.err
    assert not (tmp_path / "out").exists()


def test_a_report_has_every_recording(easy_model, takes, tmp_path):
    assert run("parse", easy_model, takes, "--report", tmp_path / "r.html").status == 0
    page = (tmp_path / "r.html").read_text()
    assert all(json.dumps(f"take{number}") in page for number in range(3))


def test_threads_and_a_cluster_equal_one_process(easy_model, takes, monkeypatch):
    alone = run("parse", easy_model, takes, "--json", "--jobs", 1).json()
    assert run("parse", easy_model, takes, "--json", "--jobs", 3).json() == alone
    pair = [takes / "take0.csv", takes / "take1.csv"]
    measured = run("evaluate", *pair, "--json", "--jobs", 1).json()
    here, there = takes.parent / "here.actparse", takes.parent / "there.actparse"
    (takes / "take2.labels.csv").unlink()
    (takes / "take2.steps.txt").write_text("reach\nlift\ndrop\n")
    run("fit", takes, "-o", here, "--jobs", 1)
    run("parse", easy_model, takes, "--study", takes.parent / "here", "--jobs", 1)
    with local_cluster() as scheduler:
        monkeypatch.chdir(takes)
        run("parse", easy_model, takes, "--study", "../there", "--scheduler", scheduler)
        tables = [list(Path("..", name).glob("*.csv")) for name in ("here", "there")]
        assert tables[0]
        assert {f.read_text() for f in tables[0]} == {f.read_text() for f in tables[1]}
        assert run("fit", takes, "-o", there, "--scheduler", scheduler).status == 0
        assert there.read_bytes() == here.read_bytes()
        assert run("parse", easy_model, ".", "--json", "--scheduler", scheduler).json() == alone
        assert run("evaluate", *pair, "--json", "--scheduler", scheduler).json() == measured


def test_a_report_lists_failures_and_tells_recordings_of_one_name_apart(easy_model, tmp_path):
    days = [easy_task.write(tmp_path / day, [0]) for day in ("mon", "tue")]
    (days[1] / "broken.csv").write_text("no numbers\n")
    assert run("parse", easy_model, *days, "--report", tmp_path / "r.html").status == 2
    page = (tmp_path / "r.html").read_text("utf-8")
    assert re.findall(r'"name":"([^"]*)","frames"', page) == ["mon/take0", "tue/take0"]
    assert '"failures":[["broken",' in page


def test_a_study_compares_groups_and_json_has_the_same_cycles(easy_model, tmp_path):
    faulty = ("background", "reach", "drop", "background")
    io.write_recording(tmp_path / "mon/a.csv", easy_task.perform(0, easy_task.STEPS[:-1] + faulty))
    io.write_recording(tmp_path / "tue/a.csv", easy_task.perform(1))
    io.write_recording(tmp_path / "tue/b.csv", easy_task.perform(2))
    groups, book = tmp_path / "who.csv", tmp_path / "study.xlsx"
    days = [tmp_path / "mon", tmp_path / "tue"]
    command = ["parse", easy_model, *days, "--study", book, "--groups", groups, "--json"]
    groups.write_text("recording,operator\nmon/a.csv,Ann\ntue\\a.csv,Bo\n")
    assert "no group for" in run(*command).err
    groups.write_text(groups.read_text() + "tue/b.csv,Ann\n")
    result = run(*command)
    cycles = pd.read_excel(book, "cycles", engine="openpyxl")
    assert cycles[["recording", "group", "verdict"]].to_numpy().tolist() == [
        ["mon/a", "Ann", "pass"],
        ["mon/a", "Ann", "fail"],
        ["tue/a", "Bo", "pass"],
        ["b", "Ann", "pass"],
    ]
    printed = [cycle for parsed in result.json() for cycle in parsed["cycles"]]
    assert [x["end"] - x["start"] for x in printed] == pytest.approx(cycles.seconds.tolist())
    assert printed[1]["reasons"] == ["skipped lift"]
    assert "3 pass, 1 fail, 0 unsure" in result.err
