import sqlite3
from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from actparse import DataError, read_recording, read_recordings

pytest.importorskip("rosbags", reason="needs the ros extra")

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

START = 1_700_000_000 * 10**9


def write_bag(folder, kind):
    """A hand at 50 Hz with a dropout, joints at 10 Hz in changing order, and chatter."""
    store = get_typestore(Stores.ROS1_NOETIC if kind == "bag" else Stores.ROS2_HUMBLE)
    types = store.types
    if kind == "bag":
        writer, serialize = rosbag1.Writer(folder / "take.bag"), store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin["MCAP" if kind == "mcap" else "SQLITE3"]
        writer = rosbag2.Writer(folder / "take", version=9, storage_plugin=plugin)
        serialize = store.serialize_cdr
    connections = {}

    def send(topic, message, time):
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
        writer.write(connections[topic], time + 3_000_000, serialize(message, message.__msgtype__))

    with writer:
        for k in range(100):
            time = START + k * 20_000_000
            stamp = types["builtin_interfaces/msg/Time"](*divmod(time, 10**9))
            header = types["std_msgs/msg/Header"](*[k] * (kind == "bag"), stamp, "world")
            if not 40 <= k < 50:
                point = types["geometry_msgs/msg/Point"](float(k % 9), 0.5, 0.0)
                send("/hand", types["geometry_msgs/msg/PointStamped"](header, point), time)
            if k % 5 == 0:
                order, empty = (-1) ** k, np.empty(0)
                names, angles = ["elbow", "wrist"][::order], np.array([k / 2, -1.0][::order])
                send(
                    "/arm",
                    types["sensor_msgs/msg/JointState"](header, names, angles, empty, empty),
                    time,
                )
                send("/chatter", types["std_msgs/msg/String"]("hello"), time)


@pytest.mark.parametrize("kind", ["bag", "db3", "mcap"])
def test_bags(tmp_path, kind):
    write_bag(tmp_path, kind)
    (recording,) = read_recordings(tmp_path)
    assert (recording.name, recording.rate, recording.origin) == ("take", 50, 1.7e9)
    found, frames = dict(zip(recording.channels, recording.values.T, strict=True)), np.arange(100)
    assert len(found) == 5
    assert_array_equal(found["/hand/point/x"], np.where(frames // 10 == 4, np.nan, frames % 9))
    assert_array_equal(found["/arm/elbow/position"], frames // 5 * 2.5)
    file = next(tmp_path.rglob(f"*.{kind}"))
    assert read_recording(file, channels="/arm/*").values.shape == (20, 2)
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(DataError, match="ROS bag"):
        read_recording(file)


def write_numbers(path, topics):
    """`topics` gives each one's seconds and values."""
    store, kind = get_typestore(Stores.ROS2_HUMBLE), "std_msgs/msg/Float64"
    with rosbag2.Writer(path, version=9) as writer:
        for topic, (times, values) in topics.items():
            connection = writer.add_connection(topic, kind, typestore=store)
            for time, value in zip(times, values, strict=True):
                data = store.serialize_cdr(store.types[kind](float(value)), kind)
                writer.write(connection, START + round(time * 1e9), data)
    return path


def steady(rate, start=0, end=20):
    times = np.arange(start * rate, end * rate) / rate
    return times, np.sin(times)


RANDOM = np.random.default_rng(0)
EVENTS = {
    "latched": ([0.0], [1]),
    "a few": ([0, 0.2, 0.4, 0.6, 13.5], [0, 1, 0, 1, 0]),
    "a bouncing switch": ([*np.arange(12) * 0.02, 9, 15], np.arange(14) % 2),
    "states on a beat": ([*np.arange(12) * 0.5, 15], np.arange(13) % 4),
    "set points": (np.sort(RANDOM.choice(180, 25, replace=False)) / 10, RANDOM.random(25)),
    "about each second": (np.cumsum(RANDOM.integers(5, 16, 12)) / 10, RANDOM.random(12)),
}


@pytest.mark.parametrize("name", EVENTS)
def test_a_value_published_on_change_holds(tmp_path, name):
    times, values = EVENTS[name]
    bag = write_numbers(tmp_path / "take", {"/force": steady(50), "/state": (times, values)})
    expected = np.full(1000, np.nan)
    for time, value in zip(times, values, strict=True):
        expected[round(time * 50) :] = value
    assert_array_equal(read_recording(bag).values[:, 1], expected)


@pytest.mark.parametrize("rate", [1, 5, 25])
@pytest.mark.parametrize("kind", ["measured", "constant"])
def test_a_steady_topic_that_drops_out_or_dies_is_missing(tmp_path, rate, kind):
    times, values = np.hstack([steady(rate, 0, 6), steady(rate, 10, 16)])
    topics = {"/force": steady(50), "/slow": (times, values * (kind == "measured"))}
    missing = np.isnan(read_recording(write_numbers(tmp_path / "take", topics)).values[:, 1])
    assert np.flatnonzero(missing).tolist() == [*range(300, 500), *range(800, 1000)]


def test_events_alone_need_a_rate(tmp_path):
    bag = write_numbers(tmp_path / "take", {"/state": EVENTS["a few"]})
    with pytest.raises(DataError, match="--rate"):
        read_recording(bag)
    assert read_recording(bag, rate=10).values[:, 0].tolist() == [0, 0, 1, 1, 0, 0, *[1] * 129, 0]


def test_the_fastest_steady_topic_sets_the_clock(tmp_path):
    burst = 7 + np.arange(30) / 1000, np.arange(30) / 7
    topics = {"/slow": steady(10), "/fast": steady(50, 3, 5), "/burst": burst}
    assert read_recording(write_numbers(tmp_path / "take", topics)).rate == 50


@pytest.mark.parametrize(
    "pattern", ["/*/imu/*", "/arm?/imu/data", "/a*/i*u/d*", "*imu*", "/arm[12]/IMU/*"]
)
def test_a_wildcard_anywhere(tmp_path, pattern):
    topics = {"/arm1/imu": steady(10), "/arm2/imu": steady(10), "/arm1/force": steady(50)}
    recording = read_recording(write_numbers(tmp_path / "take", topics), channels=pattern)
    assert (recording.channels, recording.rate) == (("/arm1/imu/data", "/arm2/imu/data"), 10)


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE topics SET type = 'my_msgs/msg/Grip' WHERE id = 2",
        "UPDATE messages SET data = x'00010000' WHERE id = 250",
    ],
)
def test_a_topic_that_cannot_be_decoded_is_named_and_left_out(tmp_path, caplog, change):
    bag = write_numbers(tmp_path / "take", {"/force": steady(10), "/grip": steady(50)})
    with closing(sqlite3.connect(bag / "take.db3")) as database, database:
        database.execute(change)
    recording = read_recording(bag / "take.db3")
    assert (recording.channels, recording.rate) == (("/force/data",), 10)
    assert "/grip is left out" in caplog.text


def test_types_in_idl(tmp_path):
    idl = "module std_msgs { module msg { struct Float64 { double level; }; }; };"
    bag = write_numbers(tmp_path / "take", {"/tank": steady(10)})
    with closing(sqlite3.connect(bag / "take.db3")) as database, database:
        database.execute(
            "UPDATE message_definitions SET encoding = 'ros2idl', encoded_message_definition = ?",
            ["=" * 80 + "\nIDL: std_msgs/msg/Float64\n" + idl],
        )
    assert read_recording(bag / "take.db3").channels == ("/tank/level",)


def test_bags_from_the_field(shared, caplog):
    folder = shared / "formats/field/ros"
    events, latched = (read_recording(folder / name).values[:, 1] for name in ("events", "latched"))
    assert np.flatnonzero(np.diff(events)).tolist() == [9, 19, 29, 174]
    assert latched.tolist() == [latched[0]] * 200
    assert read_recording(folder / "fastest").rate == 100
    for name, topic in ("humble_custom", "/grip"), ("humble_range", "/sonar"):
        assert read_recording(folder / name).values.shape == (200, 1)
        assert topic in caplog.text
