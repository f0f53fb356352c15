import json
import signal

import numpy as np
import pytest

import actparse as ap
from actparse import io
from tests import easy_task
from tests.cli.running import run, start

RECORDING = easy_task.perform(0)
ROWS = [f"{n / 10},{x},{y}" for n, (x, y) in enumerate(RECORDING.values.tolist())]


def table(rows):
    return "\n".join(["time,x,y", *rows]) + "\n"


@pytest.fixture(scope="module")
def expected(easy_model):
    tracker = ap.load(easy_model).track()
    states = [tracker.update(row, time=n / 10) for n, row in enumerate(RECORDING.values)]
    return json.loads(json.dumps([state.to_json() for state in states]))


def test_csv_and_json_lines_give_the_tracker_s_states(easy_model, expected):
    lines = [{"y": y, "time": n / 10, "x": x} for n, (x, y) in enumerate(RECORDING.values.tolist())]
    assert run("track", easy_model, stdin=table(ROWS)).json_lines() == expected
    assert (
        run("track", easy_model, "-", stdin="\n".join(map(json.dumps, lines))).json_lines()
        == expected
    )


@pytest.mark.parametrize("suffix", [".csv", ".npz", ".parquet"])
def test_a_file_of_any_format_gives_the_same_labels(easy_model, expected, tmp_path, suffix):
    io.write_recording(tmp_path / f"take{suffix}", RECORDING)
    lines = run("track", easy_model, tmp_path / f"take{suffix}").json_lines()
    assert [line["action"] for line in lines] == [line["action"] for line in expected]


def test_rows_without_stamps_follow_the_given_rate(easy_model):
    lines = run("track", easy_model, "--rate", 5, stdin="x,y\n" + "0,0\n" * 6).json_lines()
    assert [line["time"] for line in lines] == pytest.approx(np.arange(6) / 5)
    assert lines[-1]["frame"] == 10


def test_a_bad_row_is_reported_and_counts_as_missing(easy_model):
    spoilt = table([*ROWS[:3], "0.3,oops,1", *ROWS[4:8], "\udcff", *ROWS[9:12]])
    result = run("track", easy_model, stdin=spoilt.encode(errors="surrogateescape"))
    blank = run(
        "track", easy_model, stdin=table([*ROWS[:3], "0.3,,", *ROWS[4:8], "0.8,,", *ROWS[9:12]])
    )
    assert (result.status, blank.err) == (0, "")
    assert [x["probabilities"] for x in result.json_lines()] == [
        x["probabilities"] for x in blank.json_lines()
    ]
    assert "line 5" in result.err
    assert "line 10" in result.err


def test_a_header_without_the_channels_is_an_error(easy_model):
    result = run("track", easy_model, stdin="time,x,z\n0,1,2\n")
    assert (result.status, result.out) == (2, "")
    assert "'y'" in result.err


def test_forecasts_come_on_every_nth_line(easy_model):
    lines = run(
        "track", easy_model, "--forecast", "--every", 10, stdin=table(ROWS[:41])
    ).json_lines()
    assert [line["frame"] for line in lines if "forecast" in line] == [0, 10, 20, 30, 40]
    assert lines[40]["forecast"]["starts"]["drop"]["q50"] > lines[40]["time"]


def test_each_line_is_answered_at_once_and_a_stopped_run_resumes(easy_model, expected, tmp_path):
    snapshot = tmp_path / "cell.snapshot"
    with start("track", easy_model, "--save", snapshot) as process:
        process.stdin.write("time,x,y\n")
        for row, state in zip(ROWS[:50], expected, strict=False):
            process.stdin.write(row + "\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline()) == state
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=30) == 130
    again = run(
        "track", easy_model, "--resume", snapshot, "--save", snapshot, stdin=table(ROWS[50:])
    )
    assert again.json_lines() == expected[50:]


def test_a_run_with_no_rows_leaves_the_snapshot_alone(easy_model, tmp_path):
    run("track", easy_model, "--save", tmp_path / "cell", stdin=table(ROWS[:9]))
    before = (tmp_path / "cell").read_bytes()
    assert run("track", easy_model, "--save", tmp_path / "cell", stdin="x,z\n1,2\n").status == 2
    assert (tmp_path / "cell").read_bytes() == before


def test_a_snapshot_never_replaces_the_model(easy_model):
    assert "is an input" in run("track", easy_model, "--save", easy_model, "--force").err


def test_text_in_another_encoding_is_refused(easy_model):
    result = run("track", easy_model, stdin=table(ROWS).encode("utf-16"))
    assert "UTF-8" in result.err
    assert not result.out


def test_a_hard_event_is_a_line_in_the_rows_unit(easy_model):
    rows = [f"{100 * k},," for k in range(10)]
    events = ['{"observe": "drop", "time": 900}', '{"observe": "drip"}', '{"observe": 3}']
    result = run("track", easy_model, "--time-unit", "ms", stdin=table([*rows, *events, "1000,,"]))
    *_, told, _, last = result.json_lines()
    assert (told["action"], told["probabilities"]["drop"], told["frame"]) == ("drop", 1, 9)
    assert last["events"][-1]["label"] == "drop"
    assert "Did you mean 'drop'" in result.err
    assert "line 14" in result.err


def test_sensors_that_share_a_pipe_and_their_stamps_are_merged(easy_model, expected):
    lines = []
    for n, (x, y) in enumerate(RECORDING.values.tolist()):
        lines += [{"time": n / 10, "x": x}, *[{"time": n / 10, "y": y}] * (n % 2 == 0)]
    result = run("track", easy_model, stdin="\n".join(map(json.dumps, lines)))
    states = list({state["frame"]: state for state in result.json_lines()}.values())
    assert (len(states), result.err) == (len(expected), "")
    assert (
        np.mean([a["action"] == b["action"] for a, b in zip(states, expected, strict=True)]) > 0.85
    )
