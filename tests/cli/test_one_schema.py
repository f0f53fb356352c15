"""A file, a pipe and the server's messages read the same rows alike, or all refuse them."""

import numpy as np
import pytest

import actparse as ap
from tests import easy_task
from tests.cli.running import run
from tests.io.signals.tables import csv, json_lines
from tests.server.serving import serving

VALUES = easy_task.perform(0).values.round(3).tolist()


@pytest.fixture(scope="module")
def model(easy_model):
    return ap.load(easy_model)


def answers(model, messages, **reading):
    with serving(model, reading=reading) as served, served.producer() as producer:
        return [producer.ask(**message) for message in messages]


def named(header, rows):
    return [{"values": dict(zip(header.split(","), row, strict=True))} for row in rows]


def beliefs(states):
    return [(state["frame"], state["action"], state["probabilities"]) for state in states]


def followed(model, values):
    tracker = model.track()
    return [tracker.update(row).to_json() for row in values]


def assert_refused(path, model_file, cause, *options):
    for command in ("parse", "track"):
        result = run(command, model_file, path, *options)
        assert (result.status, result.out, cause in result.err) == (2, "", True), result.err
    result = run("track", model_file, *options, stdin=path.read_text(encoding="utf-8"))
    assert (result.status, result.out, cause in result.err) == (2, "", True), result.err


@pytest.mark.parametrize(("form", "name"), [(csv, "a.csv"), (json_lines, "a.jsonl")])
def test_misnamed_channels_are_refused(model, easy_model, tmp_path, form, name):
    (path := tmp_path / name).write_text(form("x,why", VALUES), encoding="utf-8")
    assert_refused(path, easy_model, "lacks the channels 'y'")
    for reply in answers(model, named("x,why", VALUES[:5])):
        assert (reply["code"], "lacks the channels 'y'" in reply["message"]) == ("bad_frame", True)


@pytest.mark.parametrize(("form", "name"), [(csv, "a.csv"), (json_lines, "a.jsonl")])
def test_a_time_column_that_does_not_exist_is_refused(model, easy_model, tmp_path, form, name):
    (path := tmp_path / name).write_text(form("x,y", VALUES), encoding="utf-8")
    assert_refused(path, easy_model, "no column 'clock'", "--time-column", "clock")
    for reply in answers(model, named("x,y", VALUES[:5]), time_column="clock"):
        assert "no column 'clock'" in reply["message"]


@pytest.mark.parametrize(("form", "name"), [(csv, "a.csv"), (json_lines, "a.jsonl")])
def test_jumps_in_the_frame_number_are_missing_frames(model, easy_model, tmp_path, form, name):
    rows = [(k, *row) for k, row in enumerate(VALUES) if not (20 <= k < 23 or k == 41)]
    (path := tmp_path / name).write_text(text := form("frame,x,y", rows), encoding="utf-8")
    whole = followed(model, ap.read_recording(path).values)
    assert len(whole) == len(VALUES)
    expected = beliefs(whole[row[0]] for row in rows)
    assert beliefs(run("track", easy_model, stdin=text).json_lines()) == expected
    assert beliefs(answers(model, named("frame,x,y", rows))) == expected
    assert beliefs(answers(model, [{"frame": k, "values": row} for k, *row in rows])) == expected


@pytest.mark.parametrize(("form", "name"), [(csv, "a.csv"), (json_lines, "a.jsonl")])
def test_stamps_in_whole_seconds_lose_no_row(model, easy_model, tmp_path, form, name):
    rows = [(k // 10, *row) for k, row in enumerate(VALUES)]
    (path := tmp_path / name).write_text(text := form("time,x,y", rows), encoding="utf-8")
    recording = ap.read_recording(path)
    assert (recording.rate, recording.values.tolist()) == (10, VALUES)
    expected = beliefs(followed(model, VALUES))
    assert beliefs(run("track", easy_model, stdin=text).json_lines()) == expected
    assert beliefs(answers(model, [{"time": t, "values": row} for t, *row in rows])) == expected


def test_stamps_with_no_unit_need_one(model, easy_model, tmp_path):
    rows = [(100 * k, *row) for k, row in enumerate(VALUES[:20])]
    (path := tmp_path / "a.csv").write_text(text := csv("time,x,y", rows), encoding="utf-8")
    messages = [{"time": time, "values": row} for time, *row in rows]
    assert "--time-unit" in run("parse", easy_model, path).err
    assert "--time-unit" in run("track", easy_model, stdin=text).err
    assert "--time-unit" in answers(model, messages)[-1]["message"]
    piped = run("track", easy_model, "--time-unit", "ms", stdin=text).json_lines()
    for states in (piped, answers(model, messages, time_unit="ms")):
        assert [state["time"] for state in states] == pytest.approx(np.arange(20) / 10)


def test_one_of_two_animals_is_followed_only_when_chosen(model):
    rows = [(who, k, *row) for k in range(9) for who, row in (("a", VALUES[k]), ("b", (9, 9)))]
    messages = named("animal,frame,x,y", rows)
    assert "'animal'" in answers(model, messages)[1]["message"]
    replies = answers(model, messages, subject="a")
    assert beliefs(replies[::2]) == beliefs(followed(model, VALUES[:9]))
    assert {reply["type"] for reply in replies[1::2]} == {"status"}


def test_a_late_first_frame_has_its_time_in_a_file_and_a_pipe(easy_model, tmp_path):
    rows = [("a", k + 30, *row) for k, row in enumerate(VALUES[:9])]
    (path := tmp_path / "a.csv").write_text(text := csv("track,frame,x,y", rows), encoding="utf-8")
    for result in (run("track", easy_model, path), run("track", easy_model, stdin=text)):
        assert [line["time"] for line in result.json_lines()] == pytest.approx(
            np.arange(30, 39) / 10
        )
