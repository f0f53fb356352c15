"""`track` and `serve` with a state folder, killed in mid-cycle."""

import json
import re
import time
from contextlib import contextmanager

import pytest

import actparse as ap
from actparse.model.live import feed
from tests import easy_task
from tests.cli.running import run, start
from tests.server.serving import Served, serving

STEPS = (*easy_task.STEPS, *easy_task.STEPS[1:], "background")
SHIFT = easy_task.perform(1, STEPS)
ROWS = [{"time": k / 10, "values": row} for k, row in enumerate(SHIFT.values.tolist())]
MID_CYCLE = SHIFT.labels[6].start + 5


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def logged(folder):
    [log] = folder.rglob("cycles.jsonl")
    cycles = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    return [{key: value for key, value in cycle.items() if key != "logged"} for cycle in cycles]


@pytest.fixture(scope="module")
def unbroken(easy_model):
    states = run("track", easy_model, stdin=lines(ROWS)).json_lines()
    assert [cycle["verdict"] for cycle in cycles_of(states)] == ["pass", "pass"]
    return states


def cycles_of(states):
    return [cycle for state in states for cycle in state["cycles"]]


def test_a_killed_track_loses_and_repeats_nothing(easy_model, unbroken, tmp_path):
    with start("track", easy_model, "--state", tmp_path) as process:
        process.stdin.write(lines(ROWS[:MID_CYCLE]))
        process.stdin.flush()
        states = [json.loads(process.stdout.readline()) for _ in range(MID_CYCLE)]
        assert "Another process" in run("track", easy_model, "--state", tmp_path).err
        process.kill()
    with next(tmp_path.glob("journal-*")).open("a") as journal:
        journal.write('{"at": 17')
    # The producer sends the last three seconds again.
    again = run("track", easy_model, "--state", tmp_path, stdin=lines(ROWS[MID_CYCLE - 30 :]))
    assert not [event for state in again.json_lines()[:30] for event in state["events"]]
    assert states + again.json_lines()[30:] == unbroken
    assert logged(tmp_path) == cycles_of(unbroken)


@contextmanager
def server_process(model, folder):
    with start("serve", model, "--port", 0, "--state", folder) as process:
        try:
            said = next(line for line in process.stderr if "live page" in line)
            yield Served(re.search(r"http://127\.0\.0\.1:\d+/", said)[0])
        finally:
            process.kill()


def test_a_killed_server_goes_on_and_still_has_every_event(
    easy_model, unbroken, tmp_path, monkeypatch
):
    monkeypatch.delenv("ACTPARSE_TOKEN", raising=False)
    name = "../cell 1"
    with server_process(easy_model, tmp_path) as served, served.producer(name) as producer:
        replies = [producer.ask(seq=seq, **ROWS[seq]) for seq in range(MID_CYCLE)]
    with serving(ap.load(easy_model), state=tmp_path) as served, served.producer(name) as producer:
        assert producer.hello["next_seq"] == MID_CYCLE
        assert producer.ask(seq=MID_CYCLE - 1, **ROWS[MID_CYCLE - 1])["code"] == "duplicate"
        replies += [producer.ask(seq=seq, **ROWS[seq]) for seq in range(MID_CYCLE, len(ROWS))]
    assert replies == [{"type": "state", "seq": k, **state} for k, state in enumerate(unbroken)]
    with serving(ap.load(easy_model), state=tmp_path) as served:
        kept = json.loads(served.request("/stream?stream=../cell+1")[1])["state"]
        assert served.request("/stream?stream=../cell+1", "DELETE")[0] == 204
    assert kept["events"] == [event for state in unbroken for event in state["events"]]
    assert [cycle["number"] for cycle in kept["cycles"]] == [1, 2]
    with serving(ap.load(easy_model), state=tmp_path) as served:
        assert served.request("/streams")[1] == "[]"
    assert logged(tmp_path) == cycles_of(unbroken)


def test_news_that_never_left_is_sent_first(easy_model, unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "_CHECKPOINT_ENTRIES", 40)
    last = next(k for k, state in enumerate(unbroken) if state["cycles"])
    with monkeypatch.context() as dying:
        dying.setattr(feed.Feed, "mark_sent", lambda _: None)
        dying.setattr(feed.Feed, "close", lambda self: self._files.close())
        run("track", easy_model, "--state", tmp_path, stdin=lines(ROWS[: last + 1]))
    again = run("track", easy_model, "--state", tmp_path, stdin=lines(ROWS[last + 1 :]))
    assert again.json_lines() == unbroken[last:]
    assert logged(tmp_path) == cycles_of(unbroken)
    assert len(list(tmp_path.glob("journal-*"))) == 1


@pytest.mark.parametrize("options", [(), ("--rate", 10)])
def test_with_no_stamps_the_outage_is_timed_and_unobserved(
    easy_model, tmp_path, monkeypatch, options
):
    rows, command = [row["values"] for row in ROWS], ("track", easy_model, "--state", tmp_path)
    monkeypatch.setattr(time, "time", lambda: 1.8e9)
    run(*command, *options, stdin=lines(rows[:MID_CYCLE]))
    monkeypatch.setattr(time, "time", lambda: 1.8e9 + 3)
    states = run(
        *command, *options, stdin=lines(rows[MID_CYCLE + 30 :] + rows[-9:] * 12)
    ).json_lines()
    assert states[5]["frame"] == MID_CYCLE + 35
    assert [cycle["verdict"] for cycle in logged(tmp_path)] == ["pass", "unsure"]


def test_a_file_is_not_tracked_twice(easy_model, tmp_path):
    (source := tmp_path / "shift.jsonl").write_text(lines(ROWS), encoding="utf-8")
    counts = [len(run("track", easy_model, source, "--state", tmp_path).json_lines()) for _ in "12"]
    assert (counts, len(logged(tmp_path))) == ([len(ROWS), 0], 2)


def test_a_checkpoint_that_cannot_be_used_is_set_aside(easy_model, lamp_model, tmp_path):
    run("track", easy_model, "--state", tmp_path, stdin=lines(ROWS))
    lamp_model.save(lamp := tmp_path / "lamp.actparse")
    result = run("track", lamp, "--state", tmp_path, stdin="[1, 2, 3, 4]\n")
    assert "another model's" in result.err
    assert (result.json_lines()[0]["frame"], result.json_lines()[0]["cycle"]) == (0, 3)
    (tmp_path / "checkpoint.snapshot").write_bytes(b"torn")
    assert "is damaged" in run("track", lamp, "--state", tmp_path).err
    assert len(logged(tmp_path)) == 2


def test_a_cycle_that_ends_with_the_input_is_logged_once(easy_model, unbroken, tmp_path):
    end = next(k for k, state in enumerate(unbroken) if state["cycles"]) - 1
    run("track", easy_model, "--state", tmp_path, stdin=lines(ROWS[:end]))
    assert [cycle["verdict"] for cycle in logged(tmp_path)] == ["pass"]
    again = run("track", easy_model, "--state", tmp_path, stdin=lines(ROWS[end:]))
    assert cycles_of(again.json_lines()) == logged(tmp_path)
    assert [cycle["number"] for cycle in logged(tmp_path)] == [1, 2]
