import pytest

from actparse import Clock, Segment, read_recordings
from actparse.data.segments import to_frame_labels
from actparse.evaluation.metrics import compare, pool
from actparse.evaluation.timetable import FixedTimetable


def labelled(examples, length):
    timetable = FixedTimetable.learn([(example, Clock()) for example in examples])
    return "".join(to_frame_labels(timetable.label(length, Clock()), length))


def test_steps_begin_at_their_medians_and_the_last_goes_on():
    assert labelled(["abbbc", "aabbbbbbbc", "aaaaabcc"], 9) == "aabbbbccc"
    assert labelled(["abbbc", "aabbbbbbbc", "aaaaabcc"], 3) == "aab"


def test_rare_steps_are_left_out_and_repeats_are_kept():
    assert labelled(["aabbaa", "aabbaa", "aabxaa"], 6) == "aabbaa"


def test_examples_at_different_rates_meet_in_seconds():
    timetable = FixedTimetable.learn([("aabb", Clock(2.0)), ("aaaabbbb", Clock(4.0))])
    assert timetable.label(20, Clock(10.0)) == [Segment("a", 0, 10), Segment("b", 10, 20)]


def test_the_timetable_on_utkinect(shared):
    recordings = read_recordings(shared / "data" / "utkinect_fosapt")
    counts = []
    for held in recordings:
        timetable = FixedTimetable.learn([(x.labels, x.clock) for x in recordings if x is not held])
        counts.append(compare(held.labels, timetable.label(len(held), held.clock)))
    assert pool(counts).segment_accuracy == pytest.approx(73.7, abs=0.05)
