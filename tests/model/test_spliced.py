"""Deviations made by cutting, splicing and freezing held-out real recordings."""

import numpy as np
import pytest

import actparse as ap
from benchmarks import datasets, splicing
from benchmarks.deviations import measure

EDITS = {
    "cut": lambda recording: splicing.cut(recording, 2),
    "swap": lambda recording: splicing.swap(recording, 1, 2),
    "intrude": lambda recording: splicing.intrude(recording, 2),
    "freeze": lambda recording: splicing.freeze(recording, 2, 0.5, 200),
}


@pytest.fixture(scope="module")
def held_out(shared):
    recordings = datasets.load("utkinect_fosapt").recordings
    return ap.fit(recordings[:10]), recordings[10:]


@pytest.mark.parametrize("edit", EDITS)
def test_most_edits_are_reported_as_what_they_are(held_out, edit):
    model, recordings = held_out
    assert np.mean([measure(model, EDITS[edit](each))[0] for each in recordings]) > 0.6


def test_intact_and_trimmed_recordings_seldom_raise_an_alarm(held_out):
    model, recordings = held_out
    cases = [*map(splicing.Case, recordings), *(splicing.trim(each, 1, 3) for each in recordings)]
    _, _, alarms, accuracy = np.mean([measure(model, case) for case in cases], axis=0)
    assert alarms < 0.3
    assert accuracy > 0.85
