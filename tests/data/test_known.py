import numpy as np
import pytest

from actparse import DataError, Known, Recording
from actparse.data.segments import to_frame_labels, to_segments


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ({"spans": ("cut", 1, 3)}, "'cut' is not a span"),
        ({"spans": [("cut", 3, 3)]}, "must end after it starts"),
        ({"spans": [("cut", 0.5, 3)]}, "whole frames"),
        ({"marks": [(4, "cut")]}, r"\(label, frame\)"),
        ({"marks": [("cut", np.nan)]}, "not a mark"),
        ({"steps": "cut mix"}, "must be a list"),
        ({"steps": [1, 2]}, "1 is not a step"),
    ],
)
def test_facts_of_the_wrong_form_are_refused(facts, cause):
    with pytest.raises(DataError, match=cause):
        Known(**facts)


def test_an_empty_list_is_a_fact_and_no_list_is_none():
    assert not Known()
    assert Known(steps=["background"]) == Known(steps=[]) != Known()
    assert Known(steps=[])


def test_a_recording_refuses_facts_that_cannot_hold():
    with pytest.raises(DataError, match="take 1: The known 'a' at frame 5 lies outside"):
        Recording(np.zeros(5), name="take 1", known=Known(marks=[("a", 5)]))
    with pytest.raises(DataError, match=r"must be an actparse\.Known"):
        Recording(np.zeros(5), known=["a"])


def test_a_part_keeps_what_holds_of_it():
    known = Known([("a", 0, 2), ("b", 2, 6)], [("c", 6), ("c", 8)], ["a", "b", "c"], whole=True)
    recording = Recording(np.arange(10), rate=2, labels=[("b", 2, 6)], known=known)
    part = recording.part(4, 8)
    assert part.known == Known([("b", 0, 2)], [("c", 2)])
    assert (part.frame_labels(), part.origin) == (["b", "b", "background", "background"], 2.0)
    assert recording.part(0, 99).known == known


def test_resampling_moves_facts_and_loses_none():
    known = Known([("a", 0, 5), ("b", 5, 6)], [("c", 9)], ["a", "b", "c"], whole=True)
    recording = Recording(np.arange(12), rate=4, labels=[("a", 0, 5)], known=known)
    slower = recording.resampled(np.array([0, 2, 4, 6, 8, 10]), 2)
    assert slower.known == Known([("a", 0, 3), ("b", 3, 4)], [("c", 4)], known.steps, whole=True)
    assert slower.labels[0] == ("a", 0, 3)
    faster = recording.resampled(np.repeat(np.arange(12), 2), 8).known
    assert (faster.spans, faster.marks) == ((("a", 0, 10), ("b", 10, 12)), (("c", 19),))


@pytest.mark.parametrize("seed", range(40))
def test_labels_of_cut_cells_break_no_fact(seed):
    rng = np.random.default_rng(seed)
    true = np.repeat(rng.choice(["a", "b", "c"], 12), rng.integers(1, 7, 12)).tolist()
    spans = [span for span in to_segments(true) if rng.random() < 0.5]
    known = Known(spans, [(true[at], at) for at in rng.integers(len(true), size=4)])
    cells = np.linspace(0, len(true), int(len(true) / rng.choice([0.4, 1, 4])) + 1).round()
    cut = known.cut_cells(cells)
    assert set(cells) <= set(cut)
    by_cell = to_frame_labels(known.on_cells(cut).stretches, len(cut) - 1)
    frames = np.repeat(by_cell, np.diff(cut))
    for label, start, end in known.stretches:
        assert set(frames[start:end]) == {label}


def test_lone_facts_cut_no_cell():
    cells = list(range(0, 41, 4))
    assert Known([("a", 9, 14)], [("b", 26)]).cut_cells(cells).tolist() == cells
