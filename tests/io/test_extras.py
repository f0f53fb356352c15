import numpy as np
import pytest
from numpy.testing import assert_array_equal

from actparse import DataError, read_recording, read_recordings

START = 1_700_000_000 * 10**9


@pytest.fixture
def c3d(tmp_path):
    file = pytest.importorskip("ezc3d").c3d()
    points = np.arange(4 * 2 * 200.0).reshape(4, 2, 200)
    points[:3, 1, 2] = np.nan
    for group, rate, labels in (("POINT", 100, ("S:wrist", "S:head")), ("ANALOG", 200, ("emg",))):
        file["parameters"][group]["RATE"]["value"] = [rate]
        file["parameters"][group]["LABELS"]["value"] = labels
    file["data"]["points"], file["data"]["analogs"] = points, np.ones((1, 1, 400))
    file.write(str(tmp_path / "take.c3d"))
    return tmp_path / "take.c3d"


def test_c3d(c3d):
    points, devices = read_recording(c3d), read_recording(c3d, block="devices")
    assert (points.rate, points.channels[::3]) == (100, ("wrist_x", "head_x"))
    assert_array_equal(points.values[2], [2, 402, 802, np.nan, np.nan, np.nan])
    assert (devices.rate, devices.channels, len(devices)) == (200, ("emg",), 400)


@pytest.mark.parametrize("size", [100, 600, 3000, -1200])
def test_a_cut_c3d_file_is_refused(c3d, size):
    c3d.write_bytes(c3d.read_bytes()[:size])
    with pytest.raises(DataError, match="C3D"):
        read_recording(c3d)


def write_bag(folder, kind):
    """A hand at 50 Hz with a dropout, joints at 10 Hz in changing order, and chatter."""
    pytest.importorskip("rosbags")
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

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
