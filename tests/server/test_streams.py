import json
import socket
import threading
import time
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed

from actparse import simulate
from actparse.data.recording import Recording
from actparse.errors import UsageError
from actparse.server import Server, create_app
from actparse.server.protocol import MAX_MESSAGE
from tests.server.serving import Echo, serving


def test_replies_equal_a_local_trackers_across_a_reconnection_and_other_streams(lamp_model):
    model, values = lamp_model, simulate.assembly(1, seed=9)[0].values[:240].tolist()
    tracker, replies = model.track(), []
    with serving(model) as served, served.producer("other") as other:
        for part in (values[:100], values[100:]):
            with served.producer() as producer:
                assert producer.hello["next_seq"] == len(replies)
                assert producer.hello["channels"] == list(model.channels)
                for row in part:
                    replies.append(producer.ask(values=row))
                other.ask(values=None)
                forecast = producer.ask(type="forecast")
        assert json.loads(served.request("/forecast?stream=cell")[1]) == forecast
    for seq, (row, reply) in enumerate(zip(values, replies, strict=True)):
        assert reply == {"type": "state", "seq": seq, **tracker.update(row).to_json()}
    assert forecast == {"type": "forecast", "frame": 239, **tracker.forecast().to_json()}


def test_viewers_get_forecasts_and_unwatched_streams_cost_none(monkeypatch, lamp_model):
    model, calls = lamp_model, []
    with serving(model) as served, served.producer() as producer:
        kind = type(model.track())
        original = kind.forecast
        monkeypatch.setattr(kind, "forecast", lambda self: calls.append(1) or original(self))
        for row in simulate.assembly(1)[0].values[:100].tolist():
            producer.ask(values=row)
        assert not calls
        with served.viewer() as viewer:
            forecast = viewer.until(lambda message: message["type"] == "forecast")[-1]
    assert len(calls) == 1
    assert forecast["starts"]["sticker"]["q10"] > forecast["time"]


BAD_MESSAGES = [
    ("{", "bad_message"),
    ("[1]", "bad_message"),
    ("[" * 100_000, "bad_message"),
    ("1" * 5000, "bad_message"),
    (b"\x00\x01", "bad_message"),
    ('{"type": ["frame"]}', "bad_message"),
    ('{"number": 1}', "bad_message"),
    ('{"values": [1], "tme": 3}', "bad_message"),
    ('{"values": [1], "time": "noon"}', "bad_message"),
    ('{"values": [1], "time": NaN}', "bad_message"),
    ('{"values": [1], "seq": -1}', "bad_message"),
    ('{"values": [1], "seq": 0}', "duplicate"),
    ('{"values": [1, 2]}', "bad_frame"),
    ('{"values": ["one"]}', "bad_frame"),
    ('{"values": [[1]]}', "bad_frame"),
    ('{"values": {"\\ud800": 1}}', "bad_message"),
    ('{"type": "forecast"}', "no_forecast"),
    ('{"observe": "a"}', "bad_event"),
    (" " * (MAX_MESSAGE + 1), "too_large"),
]


def test_a_bad_message_gets_an_error_and_leaves_the_stream_as_it_was():
    with serving(Echo()) as served, served.producer() as producer:
        producer.ask(values=[1])
        for number, (text, code) in enumerate(BAD_MESSAGES, start=1):
            producer.socket.send(text)
            reply = producer.receive()
            assert (reply["type"], reply["code"]) == ("error", code), text[:40]
            state = producer.ask(values={"number": 1})
            assert (state["seq"], state["frame"], state["events"]) == (number, number, [])


def test_a_huge_message_closes_only_the_connection():
    with serving(Echo()) as served:
        with served.producer() as producer, pytest.raises(ConnectionClosed):
            producer.ask(values=[1])
            producer.ask(values=[0] * 2 * MAX_MESSAGE)
        with served.producer() as producer:
            assert producer.ask(values=[1])["frame"] == 1


def test_a_new_producer_takes_over_from_one_that_never_said_goodbye():
    with serving(Echo()) as served, served.producer() as old:
        old.ask(values=[1], seq=7)
        with served.producer() as new:
            assert new.hello["next_seq"] == 8
            assert new.ask(values=[1])["frame"] == 1
            assert old.receive()["code"] == "dismissed"
            assert json.loads(served.request("/streams")[1])[0]["connected"]
            assert new.ask(type="reset")["next_seq"] == 0
            assert new.ask(values=[1])["frame"] == 0


def test_catching_up_after_a_gap_does_not_hold_up_other_streams():
    model, catching_up, answered = Echo(), threading.Event(), threading.Event()

    def stall_once():
        if not catching_up.is_set():
            catching_up.set()
            answered.wait(90)

    with serving(model) as served, served.producer() as late, served.producer("other") as other:
        late.ask(values=[1], time=0)
        late.ask(values=[1], time=60)
        model.before_step = stall_once
        late.socket.send('{"values": [1], "time": 60.1}')
        catching_up.wait(60)
        assert other.ask(values=[2])["action"] == "b"
        answered.set()
        assert late.receive()["frame"] == 601


def test_streams_are_bounded_and_deleting_one_makes_room():
    with serving(Echo(), max_streams=1) as served, served.viewer("only watched"):
        with served.producer("first") as first:
            assert first.hello["type"] == "hello"
        with served.producer("second") as second:
            assert second.hello["code"] == "too_many_streams"
        assert served.request("/stream?stream=first", "DELETE")[0] == 204
        assert served.request("/stream?stream=first")[0] == 404
        with served.producer("second") as second:
            assert second.ask(values=[1])["action"] == "a"
        with served.producer("x" * 101) as misnamed:
            assert misnamed.hello["code"] == "bad_name"


def test_every_viewer_gets_every_event_once_whenever_it_comes():
    def events(viewer):
        messages = viewer.until(lambda message: (message.get("state") or message).get("seq") == 39)
        return [e for m in messages for e in (m.get("state") or m).get("events", [])]

    with serving(Echo()) as served, served.viewer() as early:
        assert early.receive()["state"] is None
        with served.producer() as producer:
            sent = [producer.ask(values=[1 + k // 4 % 2]) for k in range(20)]
            with served.viewer() as late:
                sent += [producer.ask(values=[1 + k // 4 % 2]) for k in range(20)]
                expected = [event for reply in sent for event in reply["events"]]
                assert len(expected) > 10
                assert events(early) == events(late) == expected
                late.socket.send('{"values": [1]}')
                assert late.until(lambda message: message["type"] == "error")


def test_a_viewer_that_stops_reading_holds_up_nobody_and_then_catches_up():
    # Long names make each message large, so that the network's buffers soon fill.
    with serving(Echo(["a" * 2000, "b" * 2000])) as served, served.producer() as producer:
        narrow = socket.socket()
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        narrow.connect(("127.0.0.1", served.port))
        with served.viewer(sock=narrow, max_queue=1, max_size=None) as stalled:
            stalled.receive()
            for seq in range(300):
                assert producer.ask(values=[1 + seq % 2])["seq"] == seq
            messages = stalled.until(lambda m: (m.get("state") or m).get("seq") == 299)
    assert "snapshot" in [message["type"] for message in messages]
    assert len(messages) < 200


def test_a_replay_plays_every_frame_on_the_recordings_clock():
    recording = Recording([1, 1, 2, 2], ["number"], rate=10.0, name="take 1", origin=50.0)
    with serving(Echo(), replay=recording) as served, served.viewer("take 1") as viewer:
        viewer.until(lambda message: message.get("next_seq") == 4)
        state = json.loads(served.request("/stream?stream=take+1")[1])["state"]
    steps = [(step["label"], step["start"], step["end"]) for step in state["steps"]]
    assert steps == [("a", 50.0, 50.2), ("b", 50.2, 50.4)]


def test_a_busy_port_and_a_bad_limit_are_explained():
    with serving(Echo()) as served, pytest.raises(UsageError, match="another --port"):
        Server(Echo(), port=served.port)
    with pytest.raises(UsageError, match="at least 1 stream"):
        create_app(Echo(), max_streams=0)


def test_producers_share_a_stream_with_their_own_channels_and_numbers(lamp_model):
    recording, tracker = simulate.assembly(1, seed=9)[0], lamp_model.track()
    with serving(lamp_model) as served, ExitStack() as stack:
        left, right, tool = (stack.enter_context(served.producer()) for _ in range(3))
        for frame, row in enumerate(recording.values[:90].tolist()):
            named = list(zip(recording.channels, row, strict=True))
            for producer, part, every in ((left, named[:2], 1), (right, named[2:], 3)):
                if frame % every == 0:
                    seq, stamp = frame // every, frame / 30
                    reply = producer.ask(values=dict(part), time=stamp, seq=seq)
                    state = tracker.update(dict(part), stamp)
                    assert reply == {"type": "state", "seq": seq, **state.to_json()}
        assert right.ask(values=dict(named[2:]), time=3, seq=29)["code"] == "duplicate"
        told = tool.ask(observe="screws", time=2.9)
        assert told["probabilities"] == tracker.observe("screws", 2.9).to_json()["probabilities"]
        assert tool.ask(type="forecast")["next"] == tracker.forecast().to_json()["next"]
        assert tool.ask(observe="screw")["code"] == "bad_event"
        with served.producer() as spare:
            assert spare.hello["sensors"] == {"left_x": 90, "right_x": 30}
            spare.ask(values=dict(named[2:]), time=3)
            assert right.receive()["code"] == "dismissed"
            spare.ask(values=None, time=3.1)
            assert left.ask(values=dict(named[:2]), time=3)["frame"] == 90


def test_a_warning_reaches_the_producer_and_names_the_stream(caplog):
    with serving(Echo()) as served, served.producer() as producer:
        replies = [producer.ask(values=[1], time=5) for _ in range(40)]
    [notice] = [notice for reply in replies for notice in reply.get("notices", ())]
    assert f"Stream 'cell': {notice}" in caplog.text
    assert ("clock has stopped" in notice, replies[-1]["signal"]) == (True, "missing")


def test_with_no_stamps_null_is_a_missing_frame_and_an_absence_a_gap(monkeypatch):
    with serving(Echo()) as served, served.viewer() as viewer:
        viewer.receive()
        for now, seq, frame in [(1e9, None, 0), (1e9 + 30, None, 301), (1e9 + 60, 2, 302)]:
            monkeypatch.setattr(time, "time", lambda now=now: now)
            with served.producer() as producer:
                state = producer.ask(values=None, seq=seq)
            assert (state["frame"], state["signal"]) == (frame, "missing")
            viewer.until(lambda message: message["type"] == "status" and not message["connected"])
