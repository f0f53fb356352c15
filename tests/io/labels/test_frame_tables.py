"""Tables with a column of 0 and 1 for each action."""

import numpy as np
import pytest

from actparse import DataError, read_recordings
from tests.io.samples import signal, steps

EXPECTED = [("groom", 10, 15), ("rear", 15, 25)]


def binary(header, first=lambda k: k / 10, on="1", off="0", every=1, separator=","):
    rows = [
        [*([str(first(k))] if first else []), *(on if s <= k < e else off for _, s, e in EXPECTED)]
        for k in range(0, 30, every)
    ]
    return header + "\n" + "".join(separator.join(row) + "\n" for row in rows)


TABLES = {
    "timed": binary("time,groom,rear"),
    "slower": binary("time\tgroom\trear", every=5, separator="\t"),
    "milliseconds": binary("Time (ms),groom,rear", lambda k: 100 * k),
    "numbered": binary("frame,groom,rear", int),
    "indexed": binary(",groom,rear", int, "1.0", "0.0"),
    "bare": binary("groom,rear", None),
    "truth values": binary("time,groom,rear", on="TRUE", off="FALSE"),
    "ticked": binary("time,groom,rear", on="x", off=""),
    "title": "Scored on Monday\n\n" + binary("time,groom,rear"),
    "one subject": binary("subject,time,groom,rear", lambda k: f"A,{k / 10}"),
}


@pytest.mark.parametrize("name", ["take.labels.csv", "take.tsv"])
@pytest.mark.parametrize("kind", TABLES)
def test_a_binary_table_reads_however_it_was_saved(labelled, kind, name):
    assert steps(labelled(TABLES[kind], name=name)) == EXPECTED


def test_a_single_column_is_one_action(labelled):
    assert steps(labelled("groom\n" + "0\n" * 10 + "1\n" * 20)) == [("groom", 10, 30)]


def test_unlabelled_frames_are_unknown(labelled):
    text = ",background,groom\n0,1,0\n1,0,1\n2,-1,-1\n3,0,1\n"
    assert labelled(text, signal(4)).frame_labels() == ["background", "groom", "?", "groom"]


@pytest.mark.parametrize("timed", [False, True])
def test_two_ones_in_a_row_are_an_overlap(labelled, timed):
    rows = [f"{f'{k / 10},' * timed}{int(k < 20)},{int(5 <= k < 8)}\n" for k in range(30)]
    text = "time," * timed + "walk,sniff\n" + "".join(rows)
    with pytest.raises(DataError, match="--overlap"):
        labelled(text)
    found = steps(labelled(text, overlap="shorter"))
    assert found == [("walk", 0, 5), ("sniff", 5, 8), ("walk", 8, 20)]


def test_another_value_is_refused_with_its_line(labelled):
    text = "time,groom\n" + "".join(f"{k / 10},{3 * (k == 150)}\n" for k in range(200))
    with pytest.raises(DataError, match=r"line 152, column 'groom'"):
        labelled(text, signal(200))


def test_a_signal_of_switches_stays_a_signal(write, tmp_path):
    write("take.csv", TABLES["timed"])
    assert read_recordings(tmp_path)[0].channels == ("groom", "rear")


@pytest.mark.parametrize("seed", range(10))
def test_any_labels_survive_being_written_as_flags(labelled, seed):
    names = np.array(["background", "a", "b", "c"])
    codes = np.repeat(np.random.default_rng(seed).integers(0, 4, 15), 2)
    rows = "".join(
        f"{k / 10},{c == 1:d},{c == 2:d},{c == 3:d}\n" for k, c in enumerate(codes.tolist())
    )
    assert labelled("time,a,b,c\n" + rows).frame_labels() == names[codes].tolist()


@pytest.mark.parametrize(("header", "on", "off"), [("label", "reach", ""), ("reach", 1, 0)])
def test_empty_rows_at_the_end_are_no_frames(labelled, caplog, header, on, off):
    rows = "".join(f"{k / 10},{on if k < 10 else off}\n" for k in range(30))
    assert steps(labelled(f"time,{header}\n{rows},\n,\n")) == [("reach", 0, 10)]
    assert not caplog.text


@pytest.mark.parametrize("time", ["", "n/a", "about 0"])
def test_a_first_row_with_no_time_is_named(labelled, time):
    rows = "".join(f"{k / 10},reach\n" for k in range(1, 30))
    with pytest.raises(DataError, match="line 2"):
        labelled(f"time,label\n{time},reach\n{rows}")
