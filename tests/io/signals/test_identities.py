import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from actparse import DataError, LimitError, Recording, read_recording
from actparse.io.conform import conform
from tests.io import samples
from tests.io.signals.tables import assert_same_live, channel, csv, json_lines, piped

FRAMES = np.arange(40)


def pair(first="a", second="b"):
    """Rows of owner, frame and x. The second owner is 500 further on."""
    return [(o, f, 500 * k + f + 0.5) for f in range(40) for k, o in enumerate((first, second))]


@pytest.mark.parametrize("form", [csv, json_lines])
@pytest.mark.parametrize(
    ("name", "owners", "prefixes"),
    [
        ("track", ("track_2", "track_10"), ("track_2", "track_10")),
        ("track_id", (2, 10), ("track_2", "track_10")),
        ("individual", ("female", "male"), ("female", "male")),
        ("Animal ID", (1, 2), ("animal_1", "animal_2")),
        ("person", (0, 1), ("person_0", "person_1")),
        ("id", (3, 4), ("id_3", "id_4")),
        ("handedness", ("Left", "Right"), ("Left", "Right")),
        ("goat_id", (1, 2), ("goat_1", "goat_2")),
        ("particle", (0, 1), ("particle_0", "particle_1")),
        ("Versuchstier", ("alt", "jung"), ("alt", "jung")),
    ],
)
def test_rows_of_one_moment_are_spread_by_owner(write, form, name, owners, prefixes):
    text = form(f"{name},frame,x", pair(*owners))
    recording = read_recording(write("a.csv" if form is csv else "a.jsonl", text), rate=30)
    assert recording.channels == tuple(f"{prefix}_x" for prefix in prefixes)
    assert_array_equal(recording.values, np.column_stack([FRAMES + 0.5, FRAMES + 500.5]))
    assert_same_live(text, recording, rate=30)

    with pytest.raises(DataError, match=f"{name}.*--subject"):
        piped(text, ["x"])
    second = read_recording(
        write("b.csv", csv(f"{name},frame,x", pair(*owners))), subject=str(owners[1])
    )
    assert (second.channels, second.values[:, 0].tolist()) == (("x",), list(FRAMES + 500.5))


def test_a_subject_is_chosen_live_too():
    text = csv("track,frame,x", pair())
    assert [frame.values[0] for frame in piped(text, ["x"], subject="B")] == list(FRAMES + 500.5)
    with pytest.raises(DataError, match="no row of the --subject"):
        piped(text, ["x"], subject="c")


def test_a_subject_that_is_not_there_may_only_be_meant_for_the_labels(write, caplog):
    path = write("a.csv", csv("track,frame,x", pair()))
    with pytest.raises(DataError, match="no track 'c', only 'a', 'b'"):
        read_recording(path, subject="c", labels=False)
    assert read_recording(path, subject="c").channels == ("a_x", "b_x")
    assert "chooses none" in caplog.text


def test_an_animal_that_comes_and_goes_is_missing_meanwhile(write):
    rows = [(o, f / 10, x) for o, f, x in pair() if o == "a" or 20 <= f < 23]
    recording = read_recording(write("a.csv", text := csv("track,time,x", rows)))
    assert np.flatnonzero(~np.isnan(channel(recording, "b_x"))).tolist() == [20, 21, 22]
    assert_same_live(text, recording)
    with pytest.raises(DataError, match="--subject"):
        piped(text, ["x"])


def test_landmarks_of_several_hands_in_long_form(write):
    rows = [
        (f, hand, point, f + point / 10, 2.5 + k, 0.1 if (f, point) == (3, 1) else 0.9)
        for f in range(6)
        for k, hand in enumerate(["Left", "Right"])
        for point in range(3)
    ]
    text = csv("frame,hand,landmark_id,x,y,visibility", rows)
    recording = read_recording(write("a.csv", text), rate=30)
    assert recording.values.shape == (6, 18)
    assert_array_equal(channel(recording, "Right_landmark_1_x"), [0.1, 1.1, 2.1, np.nan, 4.1, 5.1])
    assert_same_live(text, recording, rate=30)


def test_variables_and_values(write):
    rows = [(f / 10, name, f + k / 2) for f in range(9) for k, name in enumerate(["force", "tilt"])]
    recording = read_recording(write("a.csv", text := csv("time,variable,value", rows)))
    assert (recording.channels, recording.values[4].tolist()) == (("force", "tilt"), [4, 4.5])
    assert_same_live(text, recording)


def test_tracks_sorted_one_after_the_other_are_spread_but_cannot_be_followed_live(write):
    text = csv("track,frame,x", sorted(pair()))
    assert read_recording(write("a.csv", text)).values[7].tolist() == [7.5, 507.5]
    with pytest.raises(DataError, match="sort the rows"):
        piped(text, ["a_x", "b_x"])


def test_a_data_frame_indexed_by_owner_and_frame():
    frame = pd.DataFrame(pair(), columns=["animal", "frame", "x"]).set_index(["animal", "frame"])
    assert read_recording(frame).channels == ("a_x", "b_x")


@pytest.mark.parametrize(
    ("header", "rows", "option"),
    [
        ("video,frame,x", sorted(pair()), "observation"),
        ("trial,frame,x", sorted(pair()), "observation"),
        ("participant,frame,x", sorted(pair()), "subject"),
        ("recording,frame,x", [("ab"[f // 20], f, f + 0.5) for f in range(40)], "observation"),
        ("subject,frame,x", [("ab"[f // 20], f, f + 0.5) for f in range(40)], "subject"),
        ("track,x", [(owner, x) for owner, _, x in pair()], "subject"),
        ("track,x", [(owner, x) for owner, _, x in sorted(pair())], "subject"),
        ("id,time,x", [(o, k / 20, x) for k, (o, _, x) in enumerate(pair())], "subject"),
    ],
)
def test_rows_that_cannot_be_spread_are_refused_until_chosen(write, header, rows, option):
    path = write("a.csv", text := csv(header, rows))
    for read in (lambda: read_recording(path), lambda: piped(text, ["x"])):
        with pytest.raises(DataError, match=f"column '{header.split(',')[0]}'.*--{option}"):
            read()
    chosen = read_recording(path, **{option: "b"})
    assert chosen.values[:, 0].tolist() == [row[-1] for row in rows if row[0] == "b"]


@pytest.mark.parametrize("owner", ["", "same"])
def test_two_animals_with_nothing_to_tell_them_apart_are_refused(write, owner):
    text = csv("track,frame_idx,x", pair(owner, owner))
    for read in (lambda: read_recording(write("a.csv", text)), lambda: piped(text, ["x"])):
        with pytest.raises(DataError, match="another animal"):
            read()


def test_one_animal_whose_track_is_renamed_stays_one(write, caplog):
    text = csv("track,frame,x", [(f"track_{f // 20}", f, f + 0.5) for f in range(40)])
    recording = read_recording(write("a.csv", text), rate=30)
    assert (recording.channels, len(recording)) == (("x",), 40)
    assert "'track' names 'track_0', 'track_1' in turn" in caplog.text
    assert_same_live(text, recording, rate=30)


def test_measurements_with_an_owner_s_name_stay_channels(write):
    counts = np.random.default_rng(0).integers(0, 3, (60, 3))
    rows = [(k // 30, *row, "ab"[k % 2], 7) for k, row in enumerate(counts)]
    recording = read_recording(write("a.csv", csv("time,person,marker,sensor,state,subject", rows)))
    assert (recording.channels, len(recording)) == (("person", "marker", "sensor"), 60)


def test_a_model_that_learned_from_an_identity_gets_it_as_missing():
    fitted = conform(Recording([[1.0]], ["x"]), ["subject_id", "x", "UTC_Year"], None)
    assert_array_equal(fitted.values, [[np.nan, 1, np.nan]])


def test_labels_in_long_form_must_agree(write):
    rows = [(*row, "walk" if row[1] < 10 else "") for row in pair()]
    path = write("a.csv", csv("track,frame,x,label", rows))
    assert samples.steps(read_recording(path)) == [("walk", 0, 10)]
    path = write("a.csv", csv("track,frame,x,label", [*rows[:-1], ("b", 39, 1.5, "rear")]))
    with pytest.raises(DataError, match="--subject"):
        read_recording(path)
    assert samples.steps(read_recording(path, subject="b"))[-1] == ("rear", 39, 40)


def test_countless_tracks_are_refused_before_they_are_spread():
    rows = np.arange(60_000)
    table = {"track": rows // 4 * 2 + rows % 2, "frame": rows // 2, "x": rows / 7}
    with pytest.raises(LimitError, match="30,000 different 'track'"):
        read_recording(table)


def test_numbers_too_long_for_a_float_stay_apart(write):
    first, second = 72057594037928001, 72057594037928002
    path = write("a.csv", text := csv("BodyId,frame,x", pair(first, second)))
    recording = read_recording(path, rate=30)
    assert recording.channels == (f"body_{first}_x", f"body_{second}_x")
    assert_same_live(text, recording, rate=30)
    assert read_recording(path, subject=str(second)).values[0, 0] == 500.5


def test_a_column_of_unknown_meaning_that_tells_rows_apart_is_named(write):
    with pytest.raises(DataError, match="column 'goat' says whose"):
        read_recording(write("a.csv", csv("goat,frame,x", pair(1, 2))))


@pytest.mark.parametrize("clock", ["time", "y"])
def test_owners_that_take_turns_with_no_common_moment_are_refused(write, clock):
    text = csv(f"Versuchstier,{clock},x", [(o, k / 9, x) for k, (o, _, x) in enumerate(pair())])
    for read in (lambda: read_recording(write("a.csv", text)), lambda: piped(text, ["x"])):
        with pytest.raises(DataError, match="column 'Versuchstier' says"):
            read()


@pytest.mark.parametrize("name", ["user", "person", "trial"])
def test_numbered_owners_that_follow_each_other_are_named(write, caplog, name):
    read_recording(write("a.csv", csv(f"{name},x", [(1 + f // 20, f % 7) for f in range(40)])))
    assert f"column '{name}' names '1', '2' in turn" in caplog.text


def test_an_id_that_tells_no_rows_apart_stays_a_channel(write, caplog):
    text = csv("frame,tool_id,x", [(f, f % 3, f % 7) for f in range(40)])
    assert (read_recording(write("a.csv", text)).channels, caplog.text) == (("tool_id", "x"), "")


@pytest.mark.parametrize("spelling", ["Doe", " doe ", "doe.", "doe\0", "\uff44oe"])
def test_an_owner_that_is_once_spelled_otherwise_is_the_same(write, spelling):
    rows = pair("doe", "buck")
    rows[0] = (spelling, *rows[0][1:])
    text = csv("animal,frame,x", [*rows[:10], ("", "", ""), *rows[10:]])
    recording = read_recording(write("a.csv", text), rate=30)
    assert recording.channels == ("buck_x", "doe_x")
    assert_array_equal(recording.values, np.column_stack([FRAMES + 500.5, FRAMES + 0.5]))
    if "\0" not in spelling:
        assert_same_live(text, recording, rate=30)


def test_track_1_is_not_track_minus_1():
    frames = piped(csv("track,frame,x", pair(-1, 1)), ["x"], subject="1")
    assert [frame.values[0] for frame in frames] == list(FRAMES + 500.5)


def test_a_row_of_totals_is_no_owner(write):
    with pytest.raises(DataError, match="line 82 is a row of 'Total'"):
        read_recording(write("a.csv", csv("track,frame,x", [*pair(), ("Total", 1560, 21600)])))
