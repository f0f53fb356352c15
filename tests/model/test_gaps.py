"""Very long gaps are shortened, which changes nothing that was seen."""

import numpy as np
import pytest

import actparse as ap
from actparse.model import gaps

MODEL = ap.from_grammar(ap.Grammar.from_text("T -> a b c"), dict.fromkeys("abc", 1.0), rate=10)


def shift(gap, rate=10):
    """Three cycles with a gap after each of the first two."""
    cycle = np.repeat(0.9 * np.eye(3) + 0.01, rate, axis=0)
    nothing = np.full((gap, 3), np.nan)
    return ap.Recording(np.vstack([cycle, nothing, cycle, nothing, cycle]), list("abc"), rate)


def steps(parse):
    return [step for step in parse.spans if step.label != "background"]


@pytest.mark.parametrize("rate", [10, 25])
def test_a_day_without_signal_costs_a_few_cells(rate):
    gap = 86_400 * rate
    parse = MODEL.parse(shift(gap, rate))
    assert parse.posterior.length < 400
    assert [step.label for step in steps(parse)] == list("abc" * 3)
    due = [cycle * (gap + 3 * rate) + step * rate for cycle in range(3) for step in range(3)]
    assert [step.start for step in steps(parse)] == pytest.approx(due, abs=rate / 2)
    assert parse.segments[-1].end == parse.length == 2 * gap + 9 * rate
    assert [step.observed for step in parse.segments if step.end - step.start > 999] == [False] * 2


def test_shortening_changes_no_step_and_no_probability_that_was_seen(monkeypatch):
    recording = shift(400)
    whole = MODEL.parse(recording)
    monkeypatch.setattr(gaps, "_LEAST_FRAMES", 0)
    short, seen = MODEL.parse(recording), np.isfinite(recording.values[:, 0])
    assert short.posterior.length < whole.posterior.length / 3
    assert short.spans == whole.spans
    assert short.frame_probabilities[seen] == pytest.approx(
        whole.frame_probabilities[seen], abs=1e-3
    )
    assert np.array_equal(short.chances("b", 7, 500), short.frame_probabilities[7:500, 1])


@pytest.mark.parametrize(("frame", "shortened"), [(445, True), (200, False)])
def test_a_fact_holds_beside_a_gap_and_within_it(monkeypatch, frame, shortened):
    monkeypatch.setattr(gaps, "_LEAST_FRAMES", 0)
    parse = MODEL.parse(shift(400), known=ap.Known(marks=[("a", frame)]))
    assert parse.frame_labels()[frame] == "a"
    assert (parse.posterior.length < parse.length) == shortened
