import os
from io import StringIO

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from actparse import DataError, read_recording
from actparse.io import limits
from actparse.io.datasets import signal_files
from actparse.io.options import ReadOptions
from actparse.io.signals.live.lines import read_frames
from actparse.io.signals.live.reader import FrameReader
from tests.io import samples
from tests.io.signals.tables import assert_same_live, csv, json_lines


def frames(text, channels=("x", "y")):
    return list(read_frames(StringIO(text), FrameReader(channels, ReadOptions())))


def open_frames(path, channels):
    return signal_files.open_frames(path, FrameReader(channels, ReadOptions()))


@pytest.mark.parametrize(
    "text",
    [
        "time,x,y\n0,1.5,2\n0.1,,4\n",
        "Take 1\n\nY;note;Time (ms);X;\r\n2;a;0;1,5;\r\n\r\n4;b;100;;\r\n",
        "time,x,y\nms,mm,mm\n0,1.5,2\n100,nan,4\n",
        "time\tx\ty\n1970-01-01T00:00:00Z\t1.5\t2\n1970-01-01T01:00:00.1+01:00\t\t4\n",
        '{"time": 0, "X": 1.5, "y": 2}\n{"y": 4, "time": 0.1}\n',
        '{"time": 0, "values": [1.5, 2]}\n{"time": 0.1, "values": {"x": null, "y": 4}}\n',
    ],
)
def test_rows_give_values_and_times(text):
    values, stamps, problems, *_ = zip(*frames(text), strict=True)
    assert_array_equal(values, [[1.5, 2], [np.nan, 4]])
    assert (stamps, problems) == ((0, 0.1), (None, None))


@pytest.mark.parametrize("bad", ["1", "1,2,3", "a,2", "inf,2", '"1', "1" * 5_000_000], ids=len)
@pytest.mark.parametrize("form", ["x,y\n1,2\n{}\n3,4\n", "\n[1,2]\n[{}]\n[3,4]\n"])
def test_a_bad_row_is_reported_and_missing(form, bad):
    assert limits.LINE_CHARACTERS < 5_000_000
    before, spoilt, after = frames(form.format(bad))
    assert spoilt.problem.startswith("line 3: ")
    assert_array_equal([before.values, spoilt.values, after.values], [[1, 2], [np.nan] * 2, [3, 4]])


def test_a_row_is_given_before_the_next_is_written():
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    with os.fdopen(reading) as source, os.fdopen(writing, "w", buffering=1) as sink:
        rows = read_frames(source, FrameReader(["x"], ReadOptions()))
        sink.write("x\n")
        for value in range(3):
            sink.write(f"{value}\n")
            assert next(rows).values.tolist() == [value]


def test_a_header_that_lacks_channels_and_a_doubtful_unit_are_errors():
    with pytest.raises(DataError, match="lacks the channels 'y'"):
        frames("time,x\n0,1\n")
    with pytest.raises(DataError, match="--time-unit"):
        frames("time,x,y\n0,1,1\n33,1,1\n67,1,1\n")


def test_hard_labels():
    assert_array_equal([row.values for row in frames("label\ny\nz\n")], [[0, 1], [0, 0]])


def test_files_of_any_format(write):
    rows = list(open_frames(write("take.csv", samples.VICON), ["wrist_y"]))
    assert [(row.values[0], row.time) for row in rows] == [(2.5, 0), (2.6, 0.01)]
    spoilt, good = open_frames(write("take.csv", b"x,y\n\xff,1\n2,3\n"), ["x"])
    assert ("line 2" in spoilt.problem, good.values[0]) == (True, 2)


def test_utf16_is_refused(write):
    with pytest.raises(DataError, match="UTF-8"):
        list(open_frames(write("take.csv", "time,x,y\n0,1,2\n".encode("utf-16")), ["x"]))


def test_nested_json_is_named_by_its_path(write):
    text = '{"wrist": {"x": 1.5, "y": null}, "q": [2, 3]}\n' * 3
    recording = read_recording(write("a.jsonl", text))
    assert recording.channels == ("wrist_x", "wrist_y", "q_0", "q_1")
    assert_array_equal(recording.values, [[1.5, np.nan, 2, 3]] * 3)
    assert_array_equal([row.values for row in frames(text, recording.channels)], recording.values)
    with pytest.raises(DataError, match="line 1 is no row"):
        read_recording(write("a.jsonl", '{"a":' * 200 + "1" + "}" * 200))


@pytest.mark.parametrize("form", [csv, json_lines])
def test_true_and_false_are_numbers_and_other_words_are_no_confidence(write, form):
    rows = [(k + 0.5, 2, k != 3, "Inferred", k < 4) for k in range(9)]
    text = form("nose_x,nose_y,nose_valid,nose_tracking_state,gripping", rows)
    recording = read_recording(write("a.csv" if form is csv else "a.jsonl", text))
    assert_array_equal(recording.values[2:5], [[2.5, 2, 1, 1], [*[np.nan] * 3, 1], [4.5, 2, 1, 0]])
    assert_same_live(text, recording)


def test_a_trailing_separator_adds_no_channel_to_rows_with_no_header(write):
    text = "".join(f"{k}.5,{k % 3}.25,\n" for k in range(9))
    recording = read_recording(write("a.csv", text))
    assert recording.values.shape == (9, 2)
    assert_array_equal([row.values for row in frames(text)], recording.values)


def test_a_start_time_is_no_channels_name(write):
    text = "1495437325.000000, IBI\n" + "".join(f"{0.8 * k:.3f},0.8\n" for k in range(9, 20))
    with pytest.raises(DataError, match="has the start time"):
        read_recording(write("IBI.csv", text))
    with pytest.raises(DataError, match="has the start time"):
        frames(text, ["IBI"])


def test_remarks_and_a_header_are_no_data(write):
    text = "// Start Time: Unknown\n// Update Rate: 100.0Hz\n// Flags: none\nPacketCounter\tAcc_X\n"
    with pytest.raises(DataError, match="no rows of data"):
        read_recording(write("shank.txt", text))


def test_one_bad_stamp_among_the_first_casts_no_doubt_on_the_unit():
    assert len(frames("time,x,y\n0,1,1\n50,1,1\n0.2,1,1\n0.3,1,1\n0.4,1,1\n")) == 5
