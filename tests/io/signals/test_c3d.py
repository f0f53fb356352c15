import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from actparse import DataError, read_recording

c3d = pytest.importorskip("c3d", reason="needs the c3d extra")

PROCESSORS = {"intel": 84, "dec": 85, "mips": 86}


def write_c3d(path, frames=200, processor="intel", floats=True, first=1, header=(), **changes):
    """Two points, and two analog channels at twice their rate. `POINT_RATE=` sets a parameter."""
    order = ">" if processor == "mips" else "<"

    def packed(values):
        array = np.atleast_1d(values)
        if array.dtype.kind != "f":
            return (array % 2**16).astype(order + "u2").tobytes()
        if processor == "dec":
            return (array * 4).astype("<f4").reshape(-1, 1).view("<u2")[:, ::-1].tobytes()
        return array.astype(order + "f4").tobytes()

    scale = -0.5 if floats else 0.5
    parameters = {
        **{"POINT_USED": 2, "POINT_RATE": 100.0, "POINT_SCALE": scale, "POINT_UNITS": ["mm"]},
        **{"POINT_LABELS": ["S:wrist", "S:head"], "POINT_FRAMES": frames},
        **{"ANALOG_USED": 2, "ANALOG_RATE": 200.0, "ANALOG_LABELS": ["emg", "Fz"]},
        **{"ANALOG_OFFSET": [0, -3], "ANALOG_SCALE": [1.0, 0.5], "ANALOG_GEN_SCALE": 2.0},
        **changes,
    }

    def entry(group, name, body):
        return struct.pack("bb", len(name), group) + name.encode() + packed(len(body) + 2) + body

    groups = ["POINT", "ANALOG", "TRIAL"]
    section = bytes([1, 80, 1, PROCESSORS[processor]])
    section += b"".join(entry(-1 - number, name, b"\0") for number, name in enumerate(groups))
    for key, value in parameters.items():
        group, name = key.split("_", 1)
        if value is None:
            continue
        if isinstance(np.ravel(value)[0], str):
            body = bytes([255, 2, 40, len(value)]) + "".join(t.ljust(40) for t in value).encode()
        else:
            data = packed(value)
            body = bytes([len(data) // np.size(value), np.ndim(value), *np.shape(value)]) + data
        section += entry(groups.index(group) + 1, name, body + b"\0")

    words = np.column_stack([RAW_POINTS[:frames].reshape(frames, 8), RAW_ANALOG[:frames]])
    if "ANALOG_OFFSET" in changes:
        words[:, 8:] += np.tile(np.subtract(changes["ANALOG_OFFSET"] or 0, [0, -3]), 2)
    data = packed(words * ([0.5, 0.5, 0.5, 1] * 2 + [1] * 4) if floats else words)
    stated = {"points": 2, "analog": 4, "first": first, "last": first + frames - 1, **dict(header)}
    head = b"\2\x50" + packed([*stated.values(), 0]) + packed(scale) + packed([5, 2])
    head += packed(100.0)
    path.write_bytes(
        head.ljust(512, b"\0") + section.ljust(1536, b"\0") + data + bytes(-len(data) % 512)
    )
    return path


RAW_POINTS = np.random.default_rng(0).integers(1, 2000, (70_000, 2, 4))
RAW_POINTS[2, 1, 3] = -1
RAW_ANALOG = np.random.default_rng(1).integers(-900, 900, (70_000, 4))
POINTS = np.where(RAW_POINTS[..., 3:] < 0, np.nan, RAW_POINTS[..., :3] / 2).reshape(-1, 6)
ANALOG = (RAW_ANALOG.reshape(-1, 2) - [0, -3]) * [2, 1]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "take.c3d"


def assert_reads(path, frames=200):
    points, devices = read_recording(path), read_recording(path, block="devices")
    assert (points.rate, points.channels[::3]) == (100, ("wrist_x", "head_x"))
    assert (devices.rate, devices.channels) == (200, ("emg", "Fz"))
    assert_array_equal(points.values, POINTS[:frames])
    assert_array_equal(devices.values, ANALOG[: 2 * frames])


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("floats", [True, False])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"ANALOG_OFFSET": [32767, 32784], "ANALOG_FORMAT": ["UNSIGNED"]},
        {"ANALOG_OFFSET": [32767, 32784]},
    ],
)
def test_every_encoding(path, processor, floats, changes):
    assert_reads(write_c3d(path, processor=processor, floats=floats, **changes))


@pytest.mark.parametrize(
    "changes",
    [
        *({"ANALOG_USED": count} for count in (None, 0, 1, 4, 7)),
        *({"ANALOG_RATE": rate} for rate in (None, 0.0, 100.0)),
        *({"header": {"analog": count}} for count in (0, 2, 8)),
        *({"header": {"points": 3}}, {"POINT_USED": 1}, {"POINT_RATE": None}),
        *({"POINT_FRAMES": 90}, {"POINT_FRAMES": 201}, {"header": {"last": 90}}),
        {"POINT_SCALE": 0.5},
        {"TRIAL_ACTUAL_START_FIELD": [1, 0], "TRIAL_ACTUAL_END_FIELD": [900, 0]},
    ],
    ids=str,
)
def test_header_and_parameters_disagree(path, changes):
    assert_reads(write_c3d(path, **changes))


@pytest.mark.parametrize("frames", [65_535, 65_536, 65_540, 70_000])
@pytest.mark.parametrize("header", [{"last": 65_535}, {}], ids=["stops", "wraps"])
@pytest.mark.parametrize("counted_in", ["TRIAL", "LONG_FRAMES", "FRAMES", "nothing"])
def test_more_frames_than_the_header_can_count(path, frames, header, counted_in):
    trial = {"TRIAL_ACTUAL_START_FIELD": [1, 0], "TRIAL_ACTUAL_END_FIELD": [frames, frames >> 16]}
    changes = {"TRIAL": trial, "nothing": {}}.get(counted_in, {f"POINT_{counted_in}": frames / 1})
    assert_reads(write_c3d(path, frames, header=header, **changes), frames)
    if counted_in != "nothing":
        path.write_bytes(path.read_bytes()[:-600])
        with pytest.raises(DataError, match="cut short"):
            read_recording(path)


@pytest.mark.parametrize("block", ["trajectories", "devices"])
def test_a_cropped_file_keeps_the_capture_s_clock(path, write, block):
    write("take.labels.csv", "start,end,label\n1,1.5,reach\n")
    recording = read_recording(write_c3d(path, first=91), block=block)
    assert recording.origin == 0.9
    per_frame = recording.rate / 100
    assert ("reach", 10 * per_frame, 60 * per_frame) in recording.labels


@pytest.mark.parametrize("first", [1, 2, 31])
def test_frame_labels_count_from_the_capture_s_start(path, write, first):
    write("take.labels.csv", "start_frame,end_frame,label\n40,50,reach\n")
    assert ("reach", 41 - first, 51 - first) in read_recording(write_c3d(path, first=first)).labels


@pytest.mark.parametrize(("unit", "factor"), [("m", 1000), ("CM", 10), ("", 1)])
def test_places_are_in_millimetres(path, unit, factor):
    write_c3d(path, POINT_UNITS=[unit], POINT_ANGLES=["S:head"])
    assert_array_equal(read_recording(path).values, POINTS[:200] * np.repeat([factor, 1], 3))


def test_repeated_and_absent_labels(path):
    write_c3d(path, POINT_LABELS=["knee", "knee"], ANALOG_LABELS=[""])
    assert read_recording(path).channels[::3] == ("knee_x", "knee_2_x")
    assert read_recording(path, block="devices").channels == ("analog0", "analog1")


@pytest.mark.parametrize("size", [100, 600, 3000, -1200])
def test_a_cut_file_is_refused(path, size):
    path.write_bytes(write_c3d(path).read_bytes()[:size])
    with pytest.raises(DataError, match="C3D"):
        read_recording(path)


def test_a_file_from_another_writer_with_over_255_points(path):
    file = pytest.importorskip("ezc3d").c3d()
    points = np.random.default_rng(0).normal(size=(4, 300, 20)).astype(np.float32)
    file["parameters"]["POINT"]["RATE"]["value"] = [59.94]
    file["parameters"]["POINT"]["LABELS"]["value"] = [f"m{number}" for number in range(300)]
    file["data"]["points"] = points
    file.write(str(path))
    recording = read_recording(path)
    assert (recording.rate, recording.channels[-1]) == (59.94, "m299_z")
    assert_array_equal(recording.values, points[:3].T.reshape(20, -1))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "frames", "factor"),
    [
        ("others_Gait.c3d", 487, 1),
        ("others_shd01.c3d", 237, 1),
        ("sample01_Eb015si.c3d", 450, 1),
        ("sample22_BKINtechnologies.c3d", 5065, 1000),
        ("sample28_type1.C3D", 296, 1),
    ],
)
def test_public_samples_equal_the_package_s_loop(shared, name, frames, factor):
    path = shared / "formats/field/c3d" / name
    with path.open("rb") as file:
        _, points, analog = map(np.array, zip(*c3d.Reader(file).read_frames(), strict=True))
    places = np.where(points[..., 3:4] < 0, np.nan, points[..., :3]).reshape(frames, -1)
    assert_allclose(read_recording(path).values, factor * places, rtol=1e-6)
    assert_allclose(read_recording(path, block="devices").values, np.hstack(analog).T, rtol=1e-6)


def test_known_values_of_the_public_samples(shared):
    folder = shared / "formats/field/c3d"
    frame = read_recording(folder / "sample28_type1.C3D").values[100].reshape(-1, 3).round(1)
    assert [257.2, 933.1, 317.2] in frame.tolist()
    force = read_recording(folder / "others_shd01.c3d", block="devices", channels="Fz")
    assert (force.values[0, 0].round(1), force.origin) == (697.4, 0.36)
