import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from actparse import DataError, Recording, io, read_recording
from actparse.io.conform import conform
from actparse.io.datasets.recordings import as_recording
from tests.io import samples

CLEAN = "time,hand_x,hand_y\n0.0,1.5,1200.25\n0.1,,-3.5\n0.2,4,5\n"
VALUES = [[1.5, 1200.25], [np.nan, -3.5], [4, 5]]
BODY = CLEAN.split("\n", 1)[1]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "# " + CLEAN.replace(",,", ",nan,").replace(",", "  "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "thousands points": "sep=;\n" + GERMAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "title": "Export of take 1\n\nRate,10\n" + CLEAN.replace("\n", "\n\n"),
    "padded title": "Take 1,,\nDate,2024-01-02,\n,,\n" + CLEAN + ",,\n,,\n",
    "units": "Time,Hand X,Hand Y\nms,mm,mm\n0,1.5,1200.25\n100,n/a,-3.5\n200,4,5\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "header with a trailing separator": "time,hand_x,hand_y,\n" + BODY,
    "extra columns": ",frame,n,HAND_Y,t,hand_x\n0,7,a,1200.25,0,1.5\n1,8,b,-3.5,.1,\n2,9,,5,.2,4",
    "clock times": "time,hand_x,hand_y\n"
    + BODY.replace("0.0,", "00:00:00.0,").replace("\n0.", "\n00:00:00."),
    "cut last line": CLEAN + "0.3,4",
    "comment": CLEAN.replace("\n0.1", "\n# paused\n0.1"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(write, text):
    recording = read_recording(write("take.csv", text))
    assert (recording.rate, len(recording.channels)) == (10, 2)
    assert_array_equal(conform(recording, ["hand_x", "hand_y"], None).values, VALUES)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("time,x\n", "no rows"),
        (CLEAN.replace("-3.5", "about 3"), "line 3, column 'hand_y': 'about 3' is not a number"),
        (CLEAN.replace("0.1,,", "0.1,"), "line 3 has 2 cells"),
        (CLEAN.replace("0.0,", "0.0,0,"), "line 2 has 4 cells"),
        (CLEAN.replace("0.1,", ","), "line 3 has values but no time"),
        (CLEAN + "Total,5.5,1201.75\n", "line 5.*'Total'"),
        ("x\ty\n1,234\t5\n", "decimals or thousands"),
        ("time,x\n01/02/2024 10:00:00,1\n01/02/2024 10:00:01,2\n", "year first"),
        ("time,x\n2024-01-02T10:00:00Z,1\n2024-01-02T10:00:01,2\n", "zone"),
        ("time,x\n5,1\n5,2\n", "same time stamp"),
        ("x,x\n1,2\n", "named 'x'"),
        ("time,caf\xe9\n0,1\n".encode("latin-1"), "UTF-8"),
        (samples.NATIVE, "is a label file"),
    ],
)
def test_a_table_in_doubt_is_refused_with_the_cause(write, content, cause):
    with pytest.raises(DataError, match=cause):
        read_recording(write("take.csv", content))


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-01-02T10:00:0{}Z",
        "2024-01-02 10:00:0{}",
        "2024-01-02T15:30:0{}+05:30",
        "2024/01/02 10:00:0{}",
    ],
)
def test_dates_become_seconds_since_1970(write, stamp):
    rows = "".join(f"{stamp.format(k / 4)},{k}\n" for k in range(6))
    recording = read_recording(write("take.csv", "when,x\n" + rows))
    assert (recording.rate, recording.origin, recording.channels) == (4, 1704189600, ("x",))


@pytest.mark.parametrize("text", ["x\n0\n\n0\n", 'x\n0\n""\n0\n\n', "x,y\n0,0\n,\n0,0\n"])
def test_an_empty_row_with_no_clock_is_a_missing_frame(write, text):
    assert_array_equal(read_recording(write("take.csv", text)).values[:, 0], [0, np.nan, 0])


@pytest.mark.parametrize("header", ["0,1,2", ",0,1,2", "time,0,1,2", "frame,0,1,2"])
def test_numbers_can_name_channels(write, header):
    extra = header.count(",") - 2
    rows = "".join(f"{k}," * extra + "0.1,0.2,0.7\n" for k in range(4))
    recording = read_recording(write("take.csv", f"{header}\n{rows}"))
    assert (recording.channels, len(recording)) == (("0", "1", "2"), 4)


def test_counters_and_second_clocks_are_never_channels(write):
    rng, count = np.random.default_rng(0), np.arange(200)
    frame = pd.DataFrame(rng.normal(size=(200, 3)), columns=["index_x", "n", "t"])
    others = {"time": count / 10, "seq": count % 64, "device_time": count * 7}
    path = write("take.csv", frame.assign(**others).to_csv(index_label="Zeile"))
    assert read_recording(path).channels == ("index_x", "n", "t")
    assert read_recording(path, channels="INDEX*").channels == ("index_x",)


def test_jumps_in_frame_numbers_are_dropouts(write):
    recording = read_recording(write("take.csv", "Frame,x\n1,1\n2,2\n3,3\n6,4\n7,5\n"), rate=25)
    assert_array_equal(recording.values[:, 0], [1, 2, 3, np.nan, np.nan, 4, 5])
    assert recording.rate == 25


def test_a_label_column_is_labels_and_no_channel(write):
    recording = read_recording(write("take.csv", "x,label\n1,007\n2,007\n1,\n4,NA\n"))
    assert recording.channels == ("x",)
    assert recording.frame_labels() == ["007", "007", "background", "NA"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("take.csv", "label\nb\nb\na\n"),
        ("take.csv", "time,prediction\n0,b\n0.1,b\n0.2,a\n"),
        ("take.txt", "b\nb\na\n"),
        ("take", "### Frame level recognition: ###\nb b a"),
    ],
)
def test_hard_labels_are_one_hot_channels(write, name, text):
    recording = read_recording(write(name, text))
    assert (recording.channels, recording.labels) == (("a", "b"), None)
    assert conform(recording, ["b", "c"], None).values.tolist() == [[1, 0], [1, 0], [0, 0]]


def test_deeplabcut(write):
    recording = read_recording(
        write("takeDLC_resnet50_demoJan1shuffle1_100.csv", samples.DEEPLABCUT)
    )
    assert (recording.name, recording.channels[3]) == ("take", "m2_nose_x")
    assert_array_equal(recording.values[0], [1.5, 2.5, 0.9, np.nan, np.nan, np.nan])


def test_motive(write):
    recording = read_recording(write("take.csv", samples.MOTIVE))
    assert (recording.rate, recording.origin, len(recording.channels)) == (120, 2, 5)
    tool = recording.values[:, recording.channels.index("tool_x")]
    assert_array_equal(tool, [0.5, 0.6, np.nan, np.nan, 0.7])


def test_vicon(write):
    path = write("take.csv", samples.VICON)
    markers, devices = read_recording(path), read_recording(path, block="Devices")
    assert (markers.rate, markers.channels[::3]) == (100, ("wrist_x", "head_x"))
    assert_array_equal(markers.values[:, 3], [np.nan, 9])
    assert (devices.rate, devices.values[:, 0].tolist()) == (200, [1, 3, 5, 7])
    with pytest.raises(DataError, match="--block takes 'trajectories', 'devices'"):
        read_recording(path, block="joints")


def test_numpy_files(tmp_path):
    values = np.arange(12.0).reshape(2, 2, 3)
    np.save(tmp_path / "a.npy", values)
    assert read_recording(tmp_path / "a.npy").channels[3] == "point1_x"
    np.savez(tmp_path / "b.npz", data=VALUES, fps=25, channels=["u", "v"], labels=["a", "a", "b"])
    recording = read_recording(tmp_path / "b.npz")
    assert (recording.rate, recording.channels) == (25, ("u", "v"))
    assert samples.steps(recording) == [("a", 0, 2), ("b", 2, 3)]
    np.save(tmp_path / "c.npy", np.array([{"a": 1}]))
    with pytest.raises(DataError, match="pickled"):
        read_recording(tmp_path / "c.npy")


def test_data_frames_and_parquet(tmp_path):
    stamps = pd.date_range("2024-01-02 11:00", periods=3, freq="100ms", tz="Europe/Berlin")
    frame = pd.DataFrame(VALUES, index=stamps, columns=["u", "v"]).assign(label=["a", None, "b"])
    frame.to_parquet(tmp_path / "take.parquet")
    for recording in (as_recording(frame), read_recording(tmp_path / "take.parquet")):
        assert_array_equal(recording.values, VALUES)
        assert (recording.rate, recording.origin) == (10, 1704189600)
        assert recording.frame_labels() == ["a", "background", "b"]
    pd.DataFrame({"word": [[1.0, 2.0], [3.0, 4.0]]}).to_parquet(tmp_path / "lists.parquet")
    assert read_recording(tmp_path / "lists.parquet").values.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("suffix", [".csv", ".npz", ".parquet"])
@pytest.mark.parametrize("seed", range(8))
def test_a_written_recording_reads_back(tmp_path, suffix, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rng.integers(8, 60), 3)) * 10.0 ** rng.integers(-8, 8)
    values[rng.random(len(values)) < 0.2] = np.nan
    rate, origin = [(None, 0), (30, 0), (30000 / 1001, 12.5), (120, 1.7e9)][seed % 4]
    labels = [("=1+1", 1, 3), ("=1+1", 3, 5), ("?", 6, 8)]
    recording = Recording(values, ["=a", "b, c", "é"], rate, labels, origin=origin)
    io.write_recording(tmp_path / f"take{suffix}", recording)
    back = read_recording(tmp_path / f"take{suffix}")
    assert_array_equal(back.values, values)
    assert (back.channels, back.labels, back.origin) == (
        recording.channels,
        recording.labels,
        origin,
    )
    assert back.rate == pytest.approx(rate)
