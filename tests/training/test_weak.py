from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import actparse as ap
from actparse import progress
from actparse.evaluation.metrics import compare
from actparse.model.held_out import HeldOut
from actparse.training.settings import Settings, WeakSettings
from actparse.training.weak.alignment import Aligner
from actparse.training.weak.boundaries import with_refined_boundaries
from actparse.training.weak.mixing import MixedTrainer
from actparse.training.weak.timing import step_sizes
from benchmarks.weak import unlabelled, with_marks, with_steps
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


@pytest.fixture(scope="module")
def timed_model():
    return ap.fit(TAKES[:3], settings=easy_task.QUICK)


def test_any_mix_is_learned_from_and_counted(mixed, tmp_path):
    assert accuracy(mixed, TAKES[5:]) > 0.9
    assert mixed.task.examples == {"drop": 5, "lift": 5, "reach": 5}
    mixed.save(tmp_path / "mixed.actparse")
    counts = "1 timed, 1 partly labelled, 1 with marks, 1 with a list of steps, 1 unlabelled"
    assert counts in ap.load(tmp_path / "mixed.actparse").summary()


def test_aligned_labels_give_no_accuracy_and_no_certainty(mixed):
    assert mixed.held_out.offline is None
    # Most steps have three real examples. With the guessed ones, the ceiling would be 0.98.
    assert mixed.held_out.reliability <= 0.95


def aligned(recordings, grammar=None):
    actions = (*sorted({*easy_task.STEPS} - {"background"}), "background")
    return Aligner(recordings, actions, grammar, Settings()).run()


def agreement(found, truth):
    pairs = zip(found, truth, strict=False)
    return np.mean([np.equal(a.frame_labels(), b.frame_labels()).mean() for a, b in pairs])


def test_lists_alone_give_the_simulated_task_but_no_certainty():
    model = ap.fit([with_steps(each) for each in ap.simulate.assembly(8)])
    new = ap.simulate.assembly(4, seed=9)
    parses = [model.parse(each) for each in new]
    assert (
        np.mean([compare(a.labels, b.spans).edit for a, b in zip(new, parses, strict=True)]) >= 90
    )
    assert max(parse.frame_confidence().max() for parse in parses) <= 0.7
    assert model.held_out.offline is None
    assert not any(model.checks.values())


def test_a_grammar_alone_times_unlabelled_recordings():
    grammar = ap.Grammar.from_text("Task -> reach lift drop")
    assert agreement(aligned([unlabelled(each) for each in TAKES], grammar), TAKES) > 0.9


def test_gaps_between_marked_steps_are_found():
    steps = ("background", "reach", "background", "lift", "background", "drop", "background")
    takes = [easy_task.perform(seed, steps) for seed in range(6)]
    assert agreement(aligned([with_marks(each) for each in takes]), takes) > 0.85


def test_the_model_of_timed_labels_mends_boundaries_within_reach(timed_model):
    take = TAKES[4]
    late = [
        (label, start and start + 3, min(end + 3, len(take))) for label, start, end in take.labels
    ]
    job = with_steps(take), replace(take, labels=late)
    for reach, left in ((5, 0), (1, 2)):
        found = with_refined_boundaries(timed_model, reach, job).labels
        lateness = [a.start - b.start for a, b in zip(found[1:], take.labels[1:], strict=True)]
        assert all(left - 1 <= frames <= left for frames in lateness)


def test_steps_do_not_grow_into_the_gaps_that_timed_recordings_show():
    def take(seed):
        # Each step fades in and out, so the gaps beside it look a little like it.
        steps = ["background", "reach", "background", "lift", "background", "drop", "background"]
        sharp = easy_task.perform(seed, steps)
        return replace(sharp, values=gaussian_filter1d(sharp.values, 8, axis=0))

    def excess(weak):
        takes, actions = [take(seed) for seed in range(12)], (*easy_task.STEPS[1:-1], "background")
        given = [*map(with_steps, takes[1:]), takes[0]]
        found = Aligner(given, actions, None, Settings(weak=weak)).run()
        return min(step_sizes([a.labels for a in found]) - step_sizes([a.labels for a in takes]))

    assert abs(excess(WeakSettings())) < 0.1 < excess(WeakSettings(gap_bonus=0))


def test_a_few_marks_do_not_deny_the_other_steps():
    once = replace(
        TAKES[2], labels=None, known=ap.Known(marks=with_marks(TAKES[2]).known.marks[:1])
    )
    assert agreement(aligned([once, *TAKES[:2]]), TAKES[2:3]) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_alignments_obey_even_false_and_crowded_facts(seed):
    rng, take = np.random.default_rng(seed), TAKES[2]
    start, steps = int(rng.integers(5, 40)), rng.choice(["reach", "lift"], len(take) // 2).tolist()
    facts = ap.Known([("drop", start, start + 9)], [("reach", start + 9), ("lift", start + 10)])
    weak = [replace(take, labels=None, known=known) for known in (facts, ap.Known(steps=steps))]
    spanned, listed, *_ = aligned([*weak, *TAKES[:2]])
    assert spanned.frame_labels()[start : start + 11] == ["drop"] * 9 + ["reach", "lift"]
    assert [step.label for step in listed.labels if step.label != "background"] == steps


@pytest.mark.parametrize(
    ("rest", "alone", "mixed", "examples", "left_out"),
    [
        ([with_steps] * 3, 85, 80, 3, "untimed"),
        ([with_steps] * 3, 85, 95, 6, "nothing"),
        ([unlabelled] * 3, 95, 100, 3, "untimed"),
        ([unlabelled] * 3, 60, 100, 6, "nothing"),
        ([unlabelled, unlabelled, with_steps], 95, 100, 4, "unlabelled"),
    ],
)
def test_weaker_recordings_count_only_if_they_help(
    rest, alone, mixed, examples, left_out, timed_model
):
    def train(recordings, groups, real):
        assert [recordings[place].name for place in real] == ["take0", "take1", "take2"]
        accuracy = alone if len(recordings) == 3 else mixed
        model = copy(timed_model)
        model.held_out, model.examples = HeldOut(accuracy), len(recordings)
        return model

    weak = [change(take) for change, take in zip(rest, TAKES[3:], strict=True)]
    reports, actions = [], ("drop", "lift", "reach", "background")
    settings = Settings(weak=WeakSettings(rounds=3))
    with progress.listening(lambda *report: reports.append(report)):
        model = MixedTrainer(train, actions, None, settings).fit([*weak, *TAKES[:3]], None)
    assert (model.examples, model.held_out.left_out) == (examples, left_out)
    assert {stage for stage, _, _ in reports} == {"Learning"}
    assert reports == sorted(reports) and reports[-1][1] == reports[-1][2]


def test_one_span_is_not_spread_over_the_steps_that_nobody_named():
    model = ap.fit(replace(TAKES[0], labels=None, known=ap.Known(spans=TAKES[0].labels[:2])))
    _, start, end = TAKES[0].labels[1]
    assert model.durations["reach"].quantile(0.5) == pytest.approx(end - start, abs=2)
