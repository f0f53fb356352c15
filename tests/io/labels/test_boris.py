import json

import pytest

from actparse import DataError, io, read_recordings
from tests.io import samples
from tests.io.samples import signal, spans, steps


def export(before, after, rows):
    """A table whose columns `before` the subject are the same in each row."""
    lines = [[*before, "Subject", *after], *([*before.values(), "A", *row] for row in rows)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


EVENTS = ("Behavior", "Modifier #1", "Modifier #2", "Behavior type", "Time")
BOUTS = ("Behavior", "Modifiers", "Behavior type", "Start (s)", "Stop (s)", "Media file name")


def test_the_time_offset_is_taken_off_in_every_export(write):
    about = {"Observation id": "take", "Time offset (s)": -2.5}
    events = [("reach", "", "", "START", -2), ("reach", "", "", "STOP", -1)]
    for text in (
        export(about, EVENTS, events),
        export(about, BOUTS, [("reach", "", "STATE", -2, -1, "v.mp4")]),
        "Observation id,take\nTime offset (s),-2.5\n\n" + export({}, EVENTS, events),
    ):
        assert spans(io.read_labels(write("a.csv", text))) == [("reach", 0.5, 1.5)]


def test_modifiers_are_part_of_the_label_and_pair_events(write):
    rows = [
        ("hold", "left", "cup", "START", 1),
        ("hold", "right", "None", "START", 2),
        ("hold", "left", "cup", "STOP", 3),
        ("hold", "right", "None", "STOP", 4),
    ]
    expected = [("hold (left|cup)", 1, 3), ("hold (right)", 2, 4)]
    about = {"Observation id": "take"}
    assert spans(io.read_labels(write("a.csv", export(about, EVENTS, rows)))) == expected
    bouts = [("hold", "left|cup", "STATE", 1, 3, ""), ("hold", "right|None", "STATE", 2, 4, "")]
    assert spans(io.read_labels(write("a.csv", export(about, BOUTS, bouts)))) == expected


@pytest.mark.parametrize(
    "name", ["Label", "Action", "Behavior", "Start", "End", "Time", "Subject", "Tier", "Confidence"]
)
def test_a_users_variable_may_have_any_name(write, name):
    about = {"Observation id": "take", name: "7"}
    events = [("reach", "", "", "START", 1), ("reach", "", "", "STOP", 2)]
    for text in (
        export(about, EVENTS, events),
        export(about, BOUTS, [("reach", "", "", 1, 2, "")]),
    ):
        found = io.read_labels(write("a.csv", text))
        assert (spans(found), found.keys["subject"]) == ([("reach", 1, 2)], "A")


def test_an_observation_is_also_known_by_its_only_video(write, tmp_path):
    first = export({"Observation id": "obs 1"}, BOUTS, [("walk", "", "STATE", 0, 1, "/v/a.mp4")])
    write("export.csv", first + "obs 2,A,groom,,STATE,1,2,/v/b.mp4\n")
    write("a.csv", signal(30)), write("b.csv", signal(30))
    found = [steps(one) for one in read_recordings(tmp_path)]
    assert found == [[("walk", 0, 10)], [("groom", 10, 20)]]
    assert list(io.read_labellings(tmp_path)) == ["a", "b"]


def test_an_observation_of_several_videos_stays_whole(write):
    rows = [("walk", "", "STATE", 0, 1, "a.mp4"), ("groom", "", "STATE", 61, 62, "b.mp4")]
    found = io.read_labels(write("a.csv", export({"Observation id": "obs"}, BOUTS, rows)))
    assert len(found.intervals) == 2


def project(**events):
    kinds = {"pick": "State event", "cough": "Point event"}
    observations = {
        name: {"type": "MEDIA", "file": {"1": [f"{name}_cam.mp4"]}, "time offset": 10, "events": e}
        for name, e in events.items()
    }
    ethogram = {str(n): {"code": code, "type": kinds[code]} for n, code in enumerate(kinds)}
    return json.dumps({"behaviors_conf": ethogram, "observations": observations})


PICKS = [
    [10.5, "", "pick", "bolt", "", 12],
    [11.0, "", "cough", "", "", 25],
    [11.5, "", "pick", "nut", "", 37],
    [11.5, "", "pick", "bolt", "", 37],
    [12.2, "", "pick", "nut", "", 55],
]


def test_a_project_labels_the_recordings_of_its_folder(write, tmp_path):
    write("study.boris", project(a=PICKS, b=PICKS[::3], c=[]))
    for name in ("a", "b_cam", "c"):
        write(f"{name}.csv", signal(30))
    a, b, c = read_recordings(tmp_path)
    assert steps(a) == [("pick (bolt)", 5, 15), ("pick (nut)", 15, 22)]
    assert (steps(b), c.labels) == ([("pick (bolt)", 5, 15)], None)


@pytest.mark.parametrize(
    "names", [("study.boris", "study.tsv"), ("a.boris", "x.tsv"), ("take.boris", "take.tsv")]
)
def test_an_export_goes_before_its_project(write, tmp_path, names):
    (
        write(names[0], project(take=PICKS)),
        write(names[1], samples.BORIS),
        write("take.csv", signal(30)),
    )
    assert steps(read_recordings(tmp_path, subject="left")[0])[0] == ("reach", 5, 15)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (project(a=PICKS[:-1]), r"'a', event 3: 'pick \(nut\)' has a START and no STOP"),
        (project(a=[[1, "", "fly", "", ""]]), "not in the ethogram"),
        (project(a=PICKS, b=PICKS), "--observation"),
        (project(a=[*PICKS, [1, "B", "pick", "", ""]]), "--subject"),
        ("[]", "not a BORIS project"),
    ],
)
def test_faults_of_a_project_are_named(write, text, cause):
    with pytest.raises(DataError, match=cause):
        io.read_labels(write("study.boris", text))
