from dataclasses import replace

import numpy as np
import pytest

import actparse as ap
from benchmarks.weak import with_marks, with_steps
from tests import easy_task

TAKES = [easy_task.perform(seed) for seed in range(6)]


def accuracy(model, recordings):
    return np.mean(
        [
            np.equal(model.parse(each).frame_labels(), each.frame_labels()).mean()
            for each in recordings
        ]
    )


@pytest.fixture(scope="module")
def mixed():
    spans = replace(TAKES[1], labels=None, known=ap.Known(spans=TAKES[1].labels[:2]))
    return ap.fit(
        [
            TAKES[0],
            spans,
            with_marks(TAKES[2]),
            with_steps(TAKES[3]),
            replace(TAKES[4], labels=None),
        ]
    )


def test_any_mix_is_learned_from_and_counted(mixed, tmp_path):
    assert accuracy(mixed, TAKES[5:]) > 0.9
    assert mixed.task.examples == {"drop": 5, "lift": 5, "reach": 5}
    mixed.save(tmp_path / "mixed.actparse")
    counts = "1 timed, 1 partly labelled, 1 with marks, 1 with a list of steps, 1 unlabelled"
    assert counts in ap.load(tmp_path / "mixed.actparse").summary()


def test_aligned_labels_give_no_accuracy_and_no_certainty(mixed):
    assert mixed.held_out.offline is None
    assert mixed.held_out.reliability <= 0.5
