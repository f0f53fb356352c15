import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from actparse import DataError, LimitError, io, read_recording
from tests.io import samples
from tests.io.signals.tables import assert_same_live, csv, piped


def kept_frames(share, seed, count=600):
    kept = np.random.default_rng(seed).random(count) > share
    kept[[0, 1, -1]] = True
    return np.flatnonzero(kept)


def assert_rows_at(recording, frames):
    """The one channel holds each row's frame, and a half."""
    assert_array_equal(np.flatnonzero(~np.isnan(recording.values[:, 0])), frames)
    assert_array_equal(recording.values[frames, 0], frames + 0.5)


@pytest.mark.parametrize("name", ["frame_idx", "Frame", "FrameNumber", "video_frame", "frame #"])
@pytest.mark.parametrize(
    "labels",
    [
        "start,end,label\n3,4,rear\n",
        "start_frame,end_frame,label\n90,120,rear\n",
        "label\n" + "background\n" * 90 + "rear\n" * 30 + "background\n" * 60,
    ],
    ids=["seconds", "frames", "one label per frame of the video"],
)
def test_labels_follow_a_counter_that_starts_late(write, name, labels):
    text = csv(f"{name},x", [(f, f + 0.5) for f in range(30, 180)])
    write("a.labels.csv", labels)
    recording = read_recording(write("a.csv", text), rate=30)
    assert (recording.origin, samples.steps(recording)) == (1, [("rear", 60, 90)])
    assert_same_live(text, recording, rate=30)


@pytest.mark.parametrize(("name", "first"), [("frame", 1), ("frame", 10**6), ("packet_id", 7)])
def test_labels_count_from_the_first_row_of_other_counters(write, name, first):
    write("a.labels.csv", "start_frame,end_frame,label\n0,20,rear\n")
    path = write("a.csv", csv(f"{name},x", [(first + f, 0.5) for f in range(50)]))
    assert samples.steps(read_recording(path, rate=30)) == [("rear", 0, 20)]


def test_labels_in_frames_follow_a_late_counter_beside_stamps_or_with_no_rate(write):
    write("a.labels.csv", "start_frame,end_frame,label\n90,120,rear\n")
    for header in ("frame,time,x", "frame,y,x"):
        path = write("a.csv", csv(header, [(f, f / 30, 0.5) for f in range(30, 180)]))
        recording = read_recording(path)
        assert samples.steps(recording) == [("rear", 60, 90)]
    result = [recording.clock.timed(segment) for segment in recording.labels]
    io.write_labels(path.with_name("result.csv"), result)
    assert read_recording(path, labels=path.with_name("result.csv")).labels == recording.labels


def test_every_fifth_frame(write):
    text = csv("frame,x", [(f, f + 0.5) for f in range(0, 300, 5)])
    write("a.labels.csv", "start_frame,end_frame,label\n90,120,rear\n")
    recording = read_recording(write("a.csv", text), rate=30)
    assert (recording.rate, samples.steps(recording)) == (6, [("rear", 18, 24)])
    assert_same_live(text, recording, rate=30)


@pytest.mark.parametrize("share", [0.3, 0.45, 0.6, 0.75])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("jitter", [0, 0.08])
def test_stamps_alone_show_heavy_loss(share, seed, jitter):
    frames = kept_frames(share, seed)
    noise = np.random.default_rng(seed).uniform(-jitter, jitter, len(frames))
    recording = read_recording({"time": ((frames + noise) / 60).round(3), "x": frames + 0.5})
    assert recording.rate == 60
    assert_rows_at(recording, frames)


@pytest.mark.parametrize("rate", [55, 60, 64])
def test_rounded_stamps_are_no_loss(rate):
    frames = np.r_[0:500, 700:1200]
    recording = read_recording({"time": (frames / rate).round(2), "x": frames + 0.5})
    assert recording.rate == pytest.approx(rate, rel=0.01)
    assert np.isnan(recording.values).sum() == pytest.approx(200, abs=3)


@pytest.mark.parametrize("name", ["PacketCounter", "seq", "sequence_number", "sample_count"])
@pytest.mark.parametrize("size", [256, 2**16])
def test_a_packet_counter_shows_loss_though_it_overflows(write, name, size):
    frames = kept_frames(0.45, 0)
    text = csv(f"{name},x", zip((frames - 90) % size, frames + 0.5, strict=True))
    recording = read_recording(write("a.csv", text), rate=60)
    assert (recording.rate, recording.origin) == (60, 0)
    assert_rows_at(recording, frames)
    assert_same_live(text, recording, rate=60)


def test_a_counter_settles_what_unsteady_stamps_leave_open():
    frames = kept_frames(0.45, 0)
    stamps = (frames + np.random.default_rng(0).uniform(-0.45, 0.45, len(frames))) / 60
    assert_rows_at(read_recording({"time": stamps, "seq": frames, "x": frames + 0.5}), frames)


def test_row_numbers_do_not_hide_a_dropout():
    frames = np.r_[0:100, 101:200]
    table = {"time": frames / 60, "frame": np.arange(199), "x": frames + 0.5}
    assert_rows_at(read_recording(table), frames)


def test_with_no_rate_lost_frames_are_given_live_as_missing(write):
    text = csv("frame,x", [(f, f + 0.5) for f in (0, 1, 2, 6, 7)])
    assert_same_live(text, recording := read_recording(write("a.csv", text)))
    assert len(recording) == 8


def test_a_huge_jump_in_the_counter_is_refused():
    with pytest.raises(LimitError, match=r"row 3 .*counter jumps"):
        read_recording({"frame": [0, 1, 2, 10**9], "x": [0.5] * 4})


@pytest.mark.parametrize(
    ("remark", "rate"),
    [
        ("// Update Rate: 100.0Hz", 100),
        ("# sampling_rate = 51.2", 51.2),
        ("OutputRate:,60Hz", 60),
        ("Take 1,FPS,29.97,Heart rate,70", 29.97),
        ("Sample Frequency (Hz),200", 200),
        ("% fs=2 kHz", 2000),
        ("Sampled at 25 Hz", 25),
        ("Sample interval: 20 ms", 50),
        ("# Cutoff frequency: 6 Hz", None),
        ("# Baud rate: 9600", None),
        ("# Rate: 5 mm/s", None),
        ("# Frames: 200", None),
        ("# Rate: 50\n# Frame rate: 25", None),
    ],
)
def test_a_rate_above_the_header(write, remark, rate):
    text = remark + "\n" + csv("a,b,c,d,e,f", [[k + 0.5] * 6 for k in range(20)])
    recording = read_recording(path := write("a.csv", text))
    assert (recording.rate, recording.values.shape) == (rate, (20, 6))
    assert_same_live(text, recording)
    assert read_recording(path, rate=7).rate == 7


def test_a_stated_rate_gives_the_unit_of_a_device_s_clock_which_may_overflow(write):
    frames = kept_frames(0.45, 1)
    ticks = (2**32 - 5000 + frames * 100) % 2**32
    text = "// Update Rate: 100.0Hz\n" + csv(
        "SampleTimeFine,x", zip(ticks, frames + 0.5, strict=True)
    )
    recording = read_recording(write("a.txt", text))
    assert recording.rate == 100
    assert_rows_at(recording, frames)
    assert_same_live(text, recording)


@pytest.mark.parametrize("calendar", [("", "", "", ""), (2024, 3, 5, 10)])
def test_the_parts_of_a_date_are_no_channels(write, calendar):
    rows = [("", *calendar, "", k + 0.5) for k in range(9)]
    text = csv("SampleTimeFine,Year,Month,Day,UTC_Hour,hidden_marker,x", rows)
    assert read_recording(write("a.csv", text)).channels == ("hidden_marker", "x")


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("start", ["1709629200.000000", "1709629200000", "2024-03-05 09:00:00"])
def test_a_start_and_a_rate_above_rows_with_no_header(write, width, start):
    rows = [[start] * width, ["4.000000"] * width, *([k % 5] * width for k in range(20))]
    recording = read_recording(write("a.csv", text := csv("", rows)[1:]))
    assert (recording.rate, recording.origin, len(recording)) == (4, 1709629200, 20)
    assert_same_live(text, recording)


@pytest.mark.parametrize("rate", [30, 100])
@pytest.mark.parametrize("tick", [1, 0.1])
def test_coarse_stamps_are_spread_live_too(rate, tick):
    frames = np.arange(7, 20 * rate)
    stamps = (np.floor(frames / rate / tick + 1e-9) * tick).round(1)
    live = piped(csv("time,x", zip(stamps, frames + 0.5, strict=True)), ["x"], 30)
    # Until one whole stamp has passed, the rate is only the model's.
    assert_allclose([frame.time for frame in live][2 * rate :], frames[2 * rate :] / rate)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([(5, k) for k in range(9)], "same time stamp"), ([(0, 1), (40, 2)], "--time-unit")],
)
def test_stamps_that_a_file_may_not_have_are_refused_live(write, rows, cause):
    text = csv("time,x", rows)
    for read in (lambda: read_recording(write("a.csv", text)), lambda: piped(text, ["x"], 30)):
        with pytest.raises(DataError, match=cause):
            read()


def test_a_spreadsheet_s_days_are_not_taken_for_seconds(write):
    path = write("a.csv", csv("time,x", [(45356.375 + k / 86400, k % 3) for k in range(9)]))
    with pytest.raises(DataError, match="days since 1900"):
        read_recording(path)


def test_an_empty_row_among_stamped_ones_is_no_frame(write):
    text = "time,x\n0,1\n0.1,2\n,\n0.2,3\n"
    assert_same_live(text, read_recording(write("a.csv", text)))


def test_a_start_may_be_spelled_in_two_ways(write):
    text = "sep=;\n1709629200,0;1.7096292e9\n4,0;4\n" + "1;2\n" * 9
    recording = read_recording(write("a.csv", text))
    assert (recording.rate, recording.origin, len(recording)) == (4, 1709629200, 9)
    assert_same_live(text, recording)
