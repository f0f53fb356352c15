import json
from xml.etree import ElementTree

import numpy as np
import pytest

from actparse import DataError, io
from actparse.io.labels.intervals import Interval
from actparse.io.labels.overlaps import resolve_overlaps
from tests.io import samples
from tests.io.samples import signal, spans, steps

EXPECTED = [("reach", 5, 15), ("grasp", 15, 22)]


@pytest.mark.parametrize("kind", samples.LABEL_FILES)
def test_every_format_is_found_beside_its_signal(labelled, kind):
    name, text, options = samples.LABEL_FILES[kind]
    assert steps(labelled(text, name=name, **options)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "Take 1\n\nLabel;End (s);Start (s);Note\n grasp ;2,2;1,5;\n\nreach;1,5;0,5;slow\n;;;\n",
        "start_ms,end_ms,action\n500,1500,reach\n1500,2200,grasp\n",
        "start,end,label\nms,ms,\n500,1500,reach\n1500,2200,grasp\n",
        "onset\tduration\ttrial_type\n0.5\t1\treach\n1.5\t0.7\tgrasp\n",
        "Begin Time,End Time,Annotation\n00:00:00.500,00:00:01.500,reach\n0:01.5,0:02.2,grasp\n",
        "0.5 1.5 reach\n1.5 2.2 grasp\n",
        "StartFrame,EndFrame,Label\n5.0,15.0,reach\n15,22,grasp\n",
    ],
)
def test_a_label_table_reads_the_same_however_it_was_saved(labelled, text):
    assert steps(labelled(text)) == EXPECTED


def test_ten_minutes_of_rounded_stamps_do_not_drift(labelled):
    rows = "".join(f"{k},{k + 1},step{k % 2}\n" for k in range(600))
    recording = labelled("start,end,label\n" + rows, signal(18_000, rate=30))
    assert recording.frame_labels() == [f"step{k // 30 % 2}" for k in range(18_000)]


def test_frame_labels_of_another_length_give_both_counts(labelled):
    with pytest.raises(DataError, match=r"has 10 frames, but .* has 90 labels"):
        labelled("a\n" * 90, signal(10), "take.txt")


def test_one_frame_label_too_few_is_unknown_and_mentioned(labelled, caplog):
    assert steps(labelled("a\n" * 199, signal(200), "take.txt")) == [("a", 0, 199), ("?", 199, 200)]
    assert "200 frames" in caplog.text


def test_a_start_with_no_stop_gives_its_line(labelled):
    with pytest.raises(DataError, match="line 8: 'grasp' has a START and no STOP"):
        labelled(samples.EVENTS.rsplit("2.200", 1)[0])


def test_unknown_frames_stay_unknown(labelled):
    assert labelled("a\n?\n?\nb\n", signal(4), "take.txt").frame_labels() == list("a??b")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("start_frame,end_frame,label\n0,25,a\n25,50,b\n", {"label_rate": 25}),
        ("label\n" + "a\n" * 25 + "b\n" * 25, {"label_rate": 25}),
        ("time,label\n" + "".join(f"{k / 25},{'ab'[k // 25]}\n" for k in range(50)), {}),
        ("start,end,start_frame,end_frame,label\n0,1,0,25,a\n1,2,25,50,b\n", {}),
    ],
)
def test_labels_at_another_rate_are_aligned_by_time(labelled, text, options):
    assert steps(labelled(text, signal(60, rate=30), **options)) == [("a", 0, 30), ("b", 30, 60)]


def test_elan_counts_from_the_media_origin(write):
    path = write("take.eaf", samples.ELAN.replace('TIME_ORIGIN="0"', 'TIME_ORIGIN="1000"'))
    assert spans(io.read_labels(path, tier="talk")) == [("now", 1, 1.25), ("go", 1.25, 1.5)]
    assert spans(io.read_labels(path, tier="PARTS")) == [("out", 1.5, 2), ("down", 2, 2.5)]


def test_elan_entities_are_refused(write):
    text = samples.ELAN.replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>', 1)
    with pytest.raises(DataError, match="DOCTYPE"):
        io.read_labels(write("take.eaf", text), tier="steps")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("take.eaf", samples.ELAN, "4 tiers.*--tier"),
        ("take.tsv", samples.BORIS, "2 subjects.*--subject"),
        ("take.labels.csv", samples.NATIVE + "2,3,place\n", "line 4.*overlaps.*line 3.*--overlap"),
        ("take.labels.csv", samples.NATIVE + "2.5,4,place\n", "line 4.*past the end.*--crop"),
        ("take.labels.csv", samples.NATIVE + "2.8,2.5,place\n", "line 4.*before its start"),
        ("take.labels.csv", samples.NATIVE + "2.5,2.8,put, place\n", "line 4.*more cells"),
        ("take.labels.csv", samples.NATIVE + '2.3,2.5,"put\n2.5,2.8,go\n', "line 4.*quotation"),
        ("take.labels.csv", samples.RESULT.replace("1.5,2.2", "1.5,2.9"), "seconds and frames"),
        ("take.labels.csv", samples.FRAMES + "22.5,23,place\n", "whole"),
        ("take.labels.csv", "a,b\n1,2\n", "start, end and label"),
    ],
)
def test_nothing_is_resolved_silently(labelled, name, text, cause):
    with pytest.raises(DataError, match=cause):
        labelled(text, name=name)


def test_the_options_that_errors_name_resolve_them(labelled):
    text = "start,end,label\n0,2,long\n0.5,1,short\n1.5,9,last\n"
    assert steps(labelled(text, overlap="earlier", crop=True)) == [
        ("long", 0, 20),
        ("last", 20, 30),
    ]
    later = steps(labelled(text, overlap="later", crop=True))
    assert later == [("long", 0, 5), ("short", 5, 10), ("long", 10, 15), ("last", 15, 30)]


@pytest.mark.parametrize("rule", ["later", "earlier", "shorter"])
@pytest.mark.parametrize("seed", range(20))
def test_overlap_rules_equal_painting_frame_by_frame(rule, seed):
    rng = np.random.default_rng(seed)
    starts = np.sort(rng.integers(0, 30, 8)).tolist()
    given = [Interval(str(k), s, s + int(rng.integers(1, 12))) for k, s in enumerate(starts)]
    by_length = sorted(given, key=lambda one: one.start - one.end)
    painted = {}
    for one in {"later": given, "earlier": given[::-1], "shorter": by_length}[rule]:
        painted |= dict.fromkeys(range(one.start, one.end), one.label)
    pieces = resolve_overlaps(given, rule)
    assert {f: one.label for one in pieces for f in range(one.start, one.end)} == painted


def test_seconds_need_a_rate_but_our_results_do_not(labelled):
    bare = "x\n" + "0.5\n" * 30
    with pytest.raises(DataError, match="--rate"):
        labelled(samples.NATIVE, bare)
    assert steps(labelled(samples.NATIVE, bare, rate=10)) == EXPECTED
    assert steps(labelled(samples.RESULT, bare)) == EXPECTED


def test_labels_follow_the_signals_clock_or_its_start(labelled):
    late = signal(30, start=1704189600)
    dated = "start,end,label\n2024-01-02T11:00:00.5+01:00,2024-01-02T11:00:01.5+01:00,reach\n"
    for text in (dated, "start,end,label\n1704189600500,1704189601500,reach\n", samples.NATIVE):
        assert steps(labelled(text, late))[0] == EXPECTED[0]
    with pytest.raises(DataError, match="--label-offset"):
        labelled(samples.NATIVE, signal(30, start=1))
    assert steps(labelled(samples.NATIVE, signal(30, start=1), label_offset=1)) == EXPECTED


def test_label_studio_counts_in_the_time_columns_unit(labelled):
    text = samples.STUDIO.replace("0.5", "500").replace("1.5", "1500").replace("2.2", "2200")
    rows = "".join(f"{k * 100},0.5\n" for k in range(30))
    assert steps(labelled(text, "time_ms,x\n" + rows, "take.json")) == EXPECTED


def test_two_label_studio_annotations_are_tiers(write):
    (task,) = json.loads(samples.STUDIO)
    task["annotations"] *= 2
    with pytest.raises(DataError, match=r"'steps/1', 'steps/2'.*--tier"):
        io.read_labels(write("take.json", json.dumps([task])))


def test_one_label_per_row_follows_the_rows_across_a_dropout(labelled):
    gappy = "time,x\n0,1\n0.1,1\n0.2,1\n0.8,1\n0.9,1\n"
    assert "".join(labelled("a\na\na\nb\nb\n", gappy, "take.txt").frame_labels()) == "aaa?????bb"


def test_look_alike_labels_are_mentioned(labelled, caplog):
    labelled(samples.NATIVE + "2.5,2.8,Reach\n")
    assert "'reach', 'Reach'" in caplog.text


def test_elan_orders_annotations_by_their_links_not_by_the_file(write):
    root = ElementTree.fromstring(samples.ELAN)
    for tier in root.iter("TIER"):
        tier[:] = reversed(tier)
    path = write("take.eaf", ElementTree.tostring(root))
    assert spans(io.read_labels(path, tier="parts")) == [("out", 0.5, 1), ("down", 1, 1.5)]
    assert spans(io.read_labels(path, tier="talk")) == [("now", 0, 0.25), ("go", 0.25, 0.5)]


def test_elan_annotations_that_follow_each_other_in_a_circle_are_refused(write):
    text = samples.ELAN.replace('ID="p1"', 'ID="p1" PREVIOUS_ANNOTATION="p2"')
    with pytest.raises(DataError, match="annotation p1"):
        io.read_labels(write("take.eaf", text), tier="parts")


def timeline(project=3, **data):
    value = {"ranges": [{"start": 25, "end": 48}], "timelinelabels": ["lift"]}
    annotations = [{"result": [{"from_name": "steps", "value": value}]}]
    data = {"video": "/data/upload/3/0a1b2c3d-take.mp4", **data}
    return json.dumps([{"id": 1, "project": project, "data": data, "annotations": annotations}])


def test_label_studio_video_frames_need_their_rate(labelled, tmp_path):
    with pytest.raises(DataError, match=r"--label-rate.*24"):
        labelled(timeline(), signal(90, rate=30), "take.json")
    for output in ("out.csv", "out.eaf"):
        with pytest.raises(DataError, match="--label-rate"):
            io.convert(tmp_path / "take.json", tmp_path / output, rate=30)
    recording = labelled(timeline(), signal(90, rate=30), "take.json", label_rate=24)
    assert steps(recording) == [("lift", 30, 60)]
    io.convert(tmp_path / "take.json", tmp_path / "out.csv", label_rate=24)
    assert spans(io.read_labels(tmp_path / "out.csv")) == [("lift", 1, 2)]
    # The order of the steps needs no rate.
    assert io.read_labels(tmp_path / "take.json").segments()[1] == ("lift", 24, 48)


@pytest.mark.parametrize(
    ("setting", "frames"),
    [("", (30, 60)), ('frameRate="48"', (15, 30)), ('frameRate="$fps"', (60, 120))],
)
def test_label_studio_video_frames_take_the_rate_of_exported_settings(labelled, setting, frames):
    text = timeline({"label_config": f'<Video name="video" {setting}/>'}, fps=12)
    assert steps(labelled(text, signal(150, rate=30), "take.json")) == [("lift", *frames)]


def test_a_label_rate_needs_the_signals_rate(labelled):
    with pytest.raises(DataError, match="--rate"):
        labelled(samples.FRAMES, "x\n" + "0.5\n" * 30, label_rate=25)


def test_ends_that_name_the_last_frame_still_give_the_clock(labelled):
    text = "Event,Start_time,End Time,Start_frame,End_frame\nwalk,3.0,4.0,90,119\n"
    assert steps(labelled(text, "x\n" + "0.5\n" * 150)) == [("walk", 90, 120)]


def test_the_only_column_of_text_holds_the_labels(labelled):
    assert steps(labelled(samples.NATIVE.replace("label", "Verhalten"))) == EXPECTED
    text = "start,end,verb,noun\n0.5,1.5,reach,cup\n1.5,2.2,grasp,cup\n"
    with pytest.raises(DataError, match=r"'verb', 'noun'.*--tier"):
        labelled(text)
    assert steps(labelled(text, tier="verb")) == EXPECTED


def test_an_empty_start_is_shown_although_its_frame_is_given(write):
    text = "start,end,start_frame,end_frame,label\n,1,0,10,a\n1,2,10,20,b\n"
    with pytest.raises(DataError, match="line 2: the start is ''"):
        io.read_labels(write("a.csv", text))


def test_a_column_of_times_holds_no_labels(write):
    with pytest.raises(DataError, match="not a label file"):
        io.read_labels(write("a.csv", "time\n0.0\n0.1\n0.2\n"))
