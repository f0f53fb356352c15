"""Frame numbers against the signal's own counter, and lists of steps that have no times."""

import pytest

from actparse import DataError, io, read_recording
from tests.io.samples import signal, steps


def counted(numbers, timed=False):
    """A signal whose `x` is 9.5 on the frames numbered 50 to 59."""
    rows = (f"{f'{n / 10},' * timed}{n},{9.5 if 50 <= n < 60 else 0.5}\n" for n in numbers)
    return "time," * timed + "frame,x\n" + "".join(rows)


def word(number):
    return "rear" if 50 <= number < 60 else "background"


LABELS = {
    "frames": "start_frame,end_frame,label\n50,60,rear\n",
    "seconds": "start,end,label\n5,6,rear\n",
    "both": "start_time,end_time,start_frame,end_frame,label\n5,6,50,59,rear\n",
    "events": "frame,behavior,status\n50,rear,START\n60,rear,STOP\n",
    "whole video": "".join(f"{word(n)}\n" for n in range(100)),
    "numbered": "frame,label\n" + "".join(f"{n},{word(n)}\n" for n in range(100)),
    "binary": "frame,rear\n" + "".join(f"{n},{int(50 <= n < 60)}\n" for n in range(100)),
}
SIGNALS = {
    "late": counted(range(30, 100)),
    "timed": counted(range(30, 100), timed=True),
    "lossy": counted([*range(30, 40), *range(45, 100)]),
    "every other": counted(range(30, 100, 2)),
}


def marked(recording):
    """Whether `rear` covers exactly the frames with the high value."""
    high = (recording.values[:, 0] > 5).tolist()
    return any(high) and [label == "rear" for label in recording.frame_labels()] == high


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("labels", LABELS)
def test_labels_count_as_the_signals_counter_does(labelled, labels, signal):
    assert marked(labelled(LABELS[labels], SIGNALS[signal], rate=10))


@pytest.mark.parametrize("labels", sorted(LABELS.keys() - {"seconds"}))
def test_frame_numbers_need_no_rate(labelled, labels):
    assert marked(labelled(LABELS[labels], SIGNALS["late"]))


@pytest.mark.parametrize("header", ["", "frame,label\n"])
def test_one_label_for_each_row_needs_no_shift(labelled, header):
    rows = "".join(f"{f'{n},' * bool(header)}{word(n)}\n" for n in range(30, 100))
    assert marked(labelled(header + rows, SIGNALS["late"], rate=10))


def test_a_counter_from_one_is_no_late_start(labelled):
    assert marked(labelled("start_frame,end_frame,label\n49,59,rear\n", counted(range(1, 100))))


@pytest.mark.parametrize("first", [1, 30])
def test_labels_numbered_from_one_meet_the_frames_of_their_numbers(labelled, first):
    rows = "".join(f"{n},{word(n)}\n" for n in range(1, 100))
    assert marked(labelled("frame,label\n" + rows, counted(range(first, 100))))


def test_numbered_labels_for_a_later_part_stay_there(labelled):
    rows = "".join(f"{n},{word(n)}\n" for n in range(30, 100))
    recording = labelled("frame,label\n" + rows, counted(range(100)), crop=True)
    assert steps(recording) == [("?", 0, 30), ("rear", 50, 60)]


def test_frames_of_another_rate_count_from_the_counters_zero(labelled):
    text = "start_frame,end_frame,label\n100,120,rear\n"
    assert marked(labelled(text, SIGNALS["late"], rate=10, label_rate=20))


def test_labels_that_cannot_follow_the_counter_count_from_the_first_row(labelled, caplog):
    text = "start_frame,end_frame,label\n5,15,reach\n"
    assert steps(labelled(text, counted(range(9000, 9030)))) == [("reach", 5, 15)]
    assert "count from its first row" in caplog.text
    with pytest.raises(DataError, match=r"before the beginning.*numbered from 10"):
        labelled(text, counted(range(10, 40)))


def test_a_result_reads_back_with_or_without_its_seconds(labelled):
    rows = [(3, 5, 0, 20, "background"), (5, 6, 20, 30, "rear"), (6, 10, 30, 70, "background")]
    table = [("start", "end", "start_frame", "end_frame", "label"), *rows]
    for first in (0, 2):
        text = "".join(",".join(map(str, row[first:])) + "\n" for row in table)
        assert marked(labelled(text, SIGNALS["late"], rate=10))


@pytest.mark.parametrize("rate", [None, 10])
@pytest.mark.parametrize("format", ["native", "json", "mstcn"])
@pytest.mark.parametrize("labels", ["frames", "whole video", "numbered"])
def test_converted_labels_stay_on_their_frames(labelled, tmp_path, labels, format, rate):
    labelled(LABELS[labels], SIGNALS["late"])
    output = tmp_path / f"out{io.LABEL_FORMATS[format]}"
    io.convert(tmp_path / "take.labels.csv", output, format=format, rate=rate)
    assert marked(read_recording(tmp_path / "take.csv", labels=output, rate=rate))


STEPS = ["cut", "mix", "mix", "pour", "serve"]
STEP_LISTS = {
    "lines": "\n".join(STEPS),
    "header": "\n".join(["label", *STEPS]),
    "repeats": "screw\n" * 6 + "lift\n",
    "numbered": "index,label\n" + "".join(f"{n},{s}\n" for n, s in enumerate(STEPS, 1)),
    "no lengths": "start,end,label\n" + "".join(f"0,0,{s}\n" for s in STEPS),
    "made-up frames": "start_frame,end_frame,label\n"
    + "".join(f"{n},{n + 1},{s}\n" for n, s in enumerate(STEPS)),
    "onsets": "time,label\n0,cut\n2.5,mix\n3.1,pour\n9,serve\n",
    "onset frames": "frame,label\n0,cut\n25,mix\n31,pour\n90,serve\n",
}


@pytest.mark.parametrize("options", [{}, {"crop": True}, {"crop": True, "label_rate": 10}])
@pytest.mark.parametrize("kind", STEP_LISTS)
def test_a_list_of_steps_is_refused_and_never_cropped(labelled, kind, options):
    with pytest.raises(DataError, match="list of steps") as refusal:
        labelled(STEP_LISTS[kind], signal(100), **options)
    assert "--crop" not in str(refusal.value)


def test_a_list_of_steps_is_no_truth_to_score(write):
    guess = write("guess.csv", "start_frame,end_frame,label\n0,60,cut\n60,100,mix\n")
    with pytest.raises(DataError, match="list of steps"):
        io.read_label_pairs(write("true.txt", STEP_LISTS["lines"]), guess, crop=True)


def test_labels_for_a_part_or_at_a_slow_rate_are_no_list_of_steps(labelled):
    assert steps(labelled("a\n" * 20 + "b\n" * 20, signal(100), crop=True))[1] == ("b", 20, 40)
    assert steps(labelled("a\nb\nc\n", label_rate=1))[1] == ("b", 10, 20)
