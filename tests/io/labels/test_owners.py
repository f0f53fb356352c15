"""A column that says whose row it is selects the rows, or the message names it."""

import json

import pytest

from actparse import DataError, UsageError, io, read_recording, read_recordings
from tests.io.samples import signal, spans, steps

EXPECTED = {"ratA": [("walk", 0, 5), ("groom", 5, 10)], "ratB": [("rear", 20, 25)]}


def bouts(header="Video", a="ratA", b="ratB", second=None):
    second = a if second is None else second
    return f"{header},Event,Start,End\n{a},walk,0,0.5\n{second},groom,0.5,1\n{b},rear,2,2.5\n"


def per_frame(header, cells):
    labels = {n: {k: s[0] for s in EXPECTED[n] for k in range(*s[1:])} for n in EXPECTED}
    rows = (f"{n},{k},{cells(labels[n].get(k, ''))}\n" for n in EXPECTED for k in range(30))
    return f"video,frame,{header}\n" + "".join(rows)


@pytest.fixture
def folder(write, tmp_path):
    for name in EXPECTED:
        write(f"{name}.csv", signal(30))
    return tmp_path


def by_name(recordings):
    return {one.name: steps(one) for one in recordings}


HEADERS = [
    "Video",
    "video_name",
    "File name",
    "recordingID",
    "Animal",
    "subject",
    "Session",
    "Versuch",
]
TABLES = {
    **{header: bouts(header) for header in HEADERS},
    "suffixes": bouts("file", "ratA.mp4", "ratB.csv"),
    "paths": bouts("video_path", r"C:\day 1\ratA.AVI", "/data/ratB.mp4"),
    "spelling": bouts(a="RATA", b=" ratb "),
    "mixed spelling": bouts(second="RatA"),
    "tracker": bouts(a="ratADLC_resnet50_ratsMay1shuffle1_1000"),
    "merged cells": bouts(second=""),
    "with a group": bouts("Group,Video", "drug,ratA", "saline,ratB"),
    "with an animal": bouts("Animal,Video", "7,ratA", "8,ratB"),
    "in two parts": bouts("mouse,file", "ratA,cam.mp4", "ratB,cam.mp4"),
    "JSON": json.dumps(
        [
            {"video": name, "label": label, "start_frame": start, "end_frame": end}
            for name in EXPECTED
            for label, start, end in EXPECTED[name]
        ]
    ),
    "per frame": per_frame("label", str),
}


@pytest.mark.parametrize("kind", TABLES)
def test_one_table_labels_each_recording_with_its_own_rows(write, folder, kind):
    table = write("bouts.json" if kind == "JSON" else "bouts.csv", TABLES[kind])
    assert by_name(read_recordings(folder)) == EXPECTED
    assert by_name(read_recordings(folder, labels=table)) == EXPECTED
    assert by_name(read_recordings(sorted(folder.iterdir()))) == EXPECTED
    assert steps(read_recording(folder / "ratB.csv", labels=table)) == EXPECTED["ratB"]
    io.convert(table, folder / "out")
    assert by_name(read_recordings(folder, labels=folder / "out")) == EXPECTED
    for true, predicted in io.read_label_pairs(table, folder / "out").values():
        assert true == predicted


def test_a_binary_table_can_label_several_recordings(write, folder):
    flags = lambda label: ",".join(str(int(label == one)) for one in ("walk", "groom", "rear"))  # noqa: E731
    write("all.labels.csv", per_frame("walk,groom,rear", flags))
    assert by_name(read_recordings(folder)) == EXPECTED


def test_files_may_be_named_after_two_columns(write, tmp_path):
    rows = [f"{p},{t},0,1,{p}{t}\n{p},{t},1,2,end\n" for p in ("P1", "P2") for t in (1, 2)]
    write("steps.csv", "participant,trial,start,end,label\n" + "".join(rows))
    for name in ("P1_1", "P1_2", "P2_1", "P2_2"):
        write(f"{name}.csv", signal(30))
    assert [steps(one)[0][0] for one in read_recordings(tmp_path)] == ["P11", "P12", "P21", "P22"]


def test_recordings_may_be_numbered(write, tmp_path):
    write("1.csv", signal(30)), write("2.csv", signal(30)), write("all.csv", bouts("trial", 1, 2))
    assert list(by_name(read_recordings(tmp_path)).values()) == list(EXPECTED.values())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (bouts(a="x", b="y"), r"no labels for 'take'.*'Video' names 'x', 'y'"),
        (bouts("animal"), r"2 subjects in its column 'animal'.*--subject"),
        (bouts("Worker ID", 1, 2), r"'Worker ID'.*--subject"),
        (bouts(a="take", second="", b="take") + "x,walk,0,1\n", "'Video' is empty in some rows"),
        (bouts("rater") + "ratB,walk,0,1\n", r"'rater'.*--tier"),
        (bouts("trial", 1, 2) + "2,walk,0,1\n", r"'trial'.*--observation"),
        (bouts("day,Video", "mon,take", "tue,take") + "tue,take,walk,0,1\n", "'Video and day'"),
        (per_frame("label", str), "'video' names"),
    ],
)
def test_rows_of_several_owners_are_never_mixed(labelled, text, cause):
    with pytest.raises(DataError, match=cause):
        labelled(text)


def test_the_options_choose_an_owner(labelled):
    assert steps(labelled(bouts("animal"), subject="ratB")) == EXPECTED["ratB"]
    assert steps(labelled(bouts(b="ratB.mp4"), observation="ratB")) == EXPECTED["ratB"]


@pytest.mark.parametrize("header", ["trial", "clip_id", "stim_file", "object", "annotator"])
def test_the_parts_of_one_recording_stay_together(write, labelled, header):
    write("1.csv", signal(30)), write("2.csv", signal(30))
    assert len(steps(labelled(bouts(header, 1, 2)))) == 3


def test_an_unknown_column_whose_times_repeat_is_named(labelled, caplog):
    with pytest.raises(DataError, match="overlaps"):
        labelled(bouts("Käfig") + "ratB,walk,0,1\n")
    assert "'Käfig'" in caplog.text


def test_another_recordings_rows_are_not_taken(write, folder):
    table = write("bouts.csv", bouts(a="ratB"))
    with pytest.raises(DataError, match="labels 'ratB', not 'ratA'"):
        read_recordings(folder, labels=table)
    assert [one.labels is None for one in read_recordings(folder)] == [True, False]


def test_a_column_that_names_a_recording_perhaps_by_chance_is_refused(write, folder):
    with pytest.raises(DataError, match="'partner'"):
        read_recording(folder / "ratA.csv", labels=write("x.csv", bouts("partner", b="wall")))


def test_two_tables_for_one_recording_are_refused(write, folder):
    write("old.csv", bouts()), write("new.csv", bouts())
    with pytest.raises(DataError, match=r"new\.csv.*old\.csv.*--labels"):
        read_recordings(folder)


def test_several_recordings_are_not_converted_to_one_file(write, folder):
    table, output = write("bouts.csv", bouts()), folder / "out.csv"
    with pytest.raises(UsageError, match="--observation"):
        io.convert(table, output)
    for choice in ({"observation": "ratB"}, {"signal": folder / "ratB.csv"}):
        io.convert(table, output, **choice)
        assert spans(io.read_labels(output)) == [("rear", 2, 2.5)]


def test_rows_of_a_recording_that_is_not_there_are_named(write, folder, caplog):
    write("bouts.csv", bouts())
    read_recordings(folder)
    assert not caplog.text
    write("bouts.csv", bouts(second="rtaA"))
    read_recordings(folder)
    assert "also labels 'rtaA'" in caplog.text


def test_a_column_of_notes_is_not_suspected_of_naming_owners(write, caplog):
    rows = "0,9,boil,water\n1,2,cut,onion\n2,3,cut,onion\n4,5,stir,pot\n"
    io.read_labels(write("a.csv", "start,end,label,note\n" + rows))
    assert not caplog.text
