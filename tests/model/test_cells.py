from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import actparse as ap
from actparse.model.cells import Cells, pooled
from actparse.model.checked import parse_scores
from tests.model.performances import learned, performance, scores_of

TEXT = "-:41 a:83 b:77 d:90 c:74 f:81 -:39"
TASK = replace(learned(["-:40 a:80 b:80 c:80 d:80 f:80 -:40"] * 3), stride=8)


@pytest.mark.parametrize("seed", range(20))
def test_pooling_equals_its_slow_twin(seed):
    rng = np.random.default_rng(seed)
    length, stride = int(rng.integers(2, 40)), int(rng.integers(2, 7))
    scores = ap.StepScores(rng.normal(size=(length, 3, 2)), *rng.normal(size=(2, length, 3)))
    edges = Cells.of(length, stride, length).edges
    found = pooled(scores, edges)
    assert edges[0] == 0 and edges[-1] == length
    nearest = np.abs(np.arange(length + 1)[:, None] + 0.25 - edges).argmin(axis=1)
    for cell, (start, end) in enumerate(pairwise(edges)):
        np.testing.assert_allclose(found.frames[cell], scores.frames[start:end].sum(axis=0))
        odds = np.exp(scores.starts[nearest[:-1] == cell if cell else [0]]).mean(axis=0)
        np.testing.assert_allclose(found.starts[cell], np.log(odds), atol=1e-6)
        odds = np.exp(scores.ends[nearest[1:] == cell + 1]).mean(axis=0)
        np.testing.assert_allclose(found.ends[cell], np.log(odds), atol=1e-6)


def test_boundaries_are_placed_to_the_frame():
    parse = parse_scores(TASK, scores_of(TEXT))
    assert parse.spans == performance(TEXT)[0]
    assert parse.frame_probabilities.shape == (485, 7)
    assert parse.start("b").argmax() == 124
    assert parse.sample(1, 0)[0][-1].end == 485


def random_facts(rng, length):
    edges = np.sort(rng.choice(length, 8, replace=False)).reshape(4, 2).tolist()
    labels = rng.choice([*"abcdef", "background", "?"], 4).tolist()
    spans = [(label, *span) for label, span in zip(labels[:2], edges[::2], strict=True)]
    marks = [(label, span[0]) for label, span in zip(labels[2:], edges[1::2], strict=True)]
    return ap.Known(spans, [*marks, ("f", marks[0][1] + 1)])


@pytest.mark.parametrize("length", [485, 150, 1200])
@pytest.mark.parametrize("stride", [1, 8])
@pytest.mark.parametrize("seed", range(4))
def test_facts_hold_to_the_frame_at_any_rate(seed, stride, length):
    known = random_facts(np.random.default_rng(seed), length)
    parse = parse_scores(replace(TASK, stride=stride), scores_of(TEXT), length=length, known=known)
    for label, start, end in known.stretches:
        for spans in (parse.spans, *parse.sample(3, seed)):
            assert {step.label for step in spans if step.start < end and step.end > start} == {
                label
            }
        np.testing.assert_allclose(parse.frame_confidence()[start:end], 1, atol=1e-6)


def test_under_facts_a_model_gives_the_exact_posterior(lamp_model):
    """The law of total probability, over all that one cell can be."""
    recording, stride = ap.simulate.assembly(1, seed=8)[0], lamp_model.task.stride
    start = recording.labels[3].start // stride * stride

    def posterior(*spans):
        return lamp_model.parse(recording, known=ap.Known(spans))._decoding.posterior

    whole, mixture, chances = posterior(), 0, []
    for label in (*lamp_model.actions, "?"):
        part = posterior((label, start, start + stride))
        chances.append(np.exp(part.log_evidence - whole.log_evidence))
        mixture += chances[-1] * part.frame_probabilities
    assert max(chances) < 0.99
    assert sum(chances) == pytest.approx(1, abs=1e-9)
    np.testing.assert_allclose(mixture, whole.frame_probabilities, atol=1e-9)


def test_a_list_of_steps_is_obeyed_against_the_grammar_and_reported(lamp_model):
    recording = ap.simulate.assembly(1, seed=8)[0]
    steps = [step.label for step in recording.labels[1:-1] if step.label != "screws"]
    parse = lamp_model.parse(recording, known=ap.Known(steps=steps))
    assert [step.label for step in parse.spans if step.label != "background"] == steps
    assert ("skipped", "screws") in [(each.kind, each.label) for each in parse.deviations]


def test_facts_that_cannot_hold_are_named(lamp_model):
    recording = ap.simulate.assembly(1, seed=8)[0]
    with pytest.raises(ap.NoParseError, match="'stem' at frame 9 contradicts"):
        lamp_model.parse(recording, known=ap.Known([("plate", 0, 20)], [("stem", 9)]))
    with pytest.raises(ap.UsageError, match="Did you mean 'plate'"):
        lamp_model.parse(recording, known=ap.Known(marks=[("plates", 9)]))
