"""Choosing a detector's weights by the probability that held-out scores give the truth.

A classifier's scores on its own training frames are far too sharp to show how much it can be
believed. So every trial here uses scores that were made without the labels of their frames.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from actparse import parallel, progress
from actparse.arrays import Bools, Floats, Ints
from actparse.data.runs import equal_runs
from actparse.data.segments import BACKGROUND
from actparse.data.step_scores import StepScores
from actparse.detectors.weights import ScoreWeights
from actparse.model.cells import Cells, pooled
from actparse.model.decoding import PathDecoding
from actparse.model.live.estimator import filter_probabilities
from actparse.model.task.order import DeviationRates
from actparse.model.task.task import Task
from actparse.training.settings import TuningSettings
from actparse.training.trained import TrainedDetector
from actparse.training.trials import Trial, Trials

# Gives (T, actions) probabilities.
Inference = Callable[[Task, StepScores], Floats]


class Moves(NamedTuple):
    """A point of the search: how many moves each weight is from its start."""

    frames: int = 0
    starts: int = 0
    background: int = 0
    strictness: int = 0

    def weights(self, first: ScoreWeights, move: ScoreWeights) -> ScoreWeights:
        """The weights that lie these moves from `first`."""
        return ScoreWeights(
            first.frames * move.frames**self.frames,
            first.starts * move.starts**self.starts,
            first.background + move.background * self.background,
            first.insertion,
        )

    def rates(self, first: DeviationRates, settings: TuningSettings) -> DeviationRates:
        """Jumps made rarer, for when a detector's errors keep passing for them."""
        return first._replace(jump=first.jump * settings.strictness**self.strictness)

    def distance(self, settings: TuningSettings) -> float:
        """How far it is from where the search began."""
        return sum(map(abs, self[:-1])) + settings.strictness_cost * self.strictness


class Tuning(NamedTuple):
    """Weights for a detector, and how rare deviations should be with them."""

    weights: ScoreWeights
    rates: DeviationRates


class Tuned(NamedTuple):
    """The best tuning, and `by_fold` the best that the other folds' trials give."""

    whole: Tuning
    by_fold: Mapping[int, Tuning]


def tune_offline(trained: TrainedDetector, trials: Trials) -> Tuned:
    """The best weights for parsing."""
    if trials.new_orders > trials.data.settings.tuning.most_new_orders:
        trained = trained._replace(search=trained.search._replace(strictness=(0, 0)))
    return _search(trained, trials, _posterior, "Weighing the evidence")


def tune_live(trained: TrainedDetector, trials: Trials) -> Tuned:
    """The best weights for tracking, which keeps the rates of deviation."""
    trained = trained._replace(search=trained.search._replace(strictness=(0, 0)))
    return _search(trained, trials, filter_probabilities, "Weighing live evidence")


def scored(trained: TrainedDetector, task: Task, trial: Trial) -> tuple[StepScores, Ints]:
    """The unweighted scores of a trial's cells, and each cell's true action."""
    detector = replace(trained.by_fold[trial.fold], weights=ScoreWeights())
    cells = Cells.of(len(trial.values), task.stride, len(trial.values))
    scores = pooled(detector.scores(trial.values).on_time(), cells.edges)
    starts, ends = (None if each is None else each[:] for each in (scores.starts, scores.ends))
    return StepScores(scores.frames[:], starts, ends), cells.sampled(trial.truth(task.actions))


def weighted(scores: StepScores, weights: ScoreWeights, task: Task) -> StepScores:
    """What the detector would give in cells, with `weights`."""
    in_cells = weights._replace(background=weights.background * task.stride)
    return in_cells.apply(scores, task.actions.index(BACKGROUND))


def _search(trained: TrainedDetector, trials: Trials, infer: Inference, stage: str) -> Tuned:
    settings, task, first = trials.data.settings.tuning, trials.task, trained.whole.weights
    search, chosen = trained.search, trials.for_tuning()
    progress.report(stage, 0, settings.most_trials)
    cases = parallel.apply(partial(scored, trained, task), chosen)
    # An action with one example was never both learned and held out.
    testable = np.array([task.examples.get(action, 2) > 1 for action in task.actions])
    steps = np.concatenate([np.empty(0, int), *(truth for _, truth in cases)])
    steps = steps[(steps >= 0) & (steps != task.actions.index(BACKGROUND))]
    scored_share = testable[steps].sum() / max(len(steps), 1)
    cases = [
        (scores, np.where(testable[truth] & _is_inner(truth, settings.boundary_cells), truth, -1))
        for scores, truth in cases
    ]
    counts, folds = (
        np.array([(truth >= 0).sum() for _, truth in cases]),
        np.array([t.fold for t in chosen]),
    )

    def tuning(moves: Moves) -> Tuning:
        return Tuning(moves.weights(first, search.move), moves.rates(task.rates, settings))

    if scored_share <= settings.least_scored:
        guess = tuning(Moves(*search.guess))
        return Tuned(guess, dict.fromkeys(trials.tasks, guess))
    # A fold's own task lacks whole variants, whose loss would drown what weights can mend.
    task_of = cache(lambda rates: replace(task, rates=rates))
    importance = np.array([settings.mistake_weight if trial.mistakes else 1 for trial in chosen])
    limits = search.frames, search.starts, search.background, search.strictness
    tried: dict[Moves, Floats] = {}

    def loss(moves: Moves, left_out: int = -1) -> float:
        if moves not in tried:
            allowed = all(low <= at <= high for at, (low, high) in zip(moves, limits, strict=True))
            if not allowed or len(tried) == settings.most_trials:
                return math.inf
            progress.report(stage, len(tried), settings.most_trials)
            weights, rates = tuning(moves)
            jobs = [(task_of(rates), *case) for case in cases]
            tried[moves] = np.array(
                parallel.apply(partial(_loss, infer, weights, settings.least_chance), jobs)
            )
        kept = importance * (folds != left_out)
        mean = tried[moves] @ kept / max(counts @ kept, 1)
        return float(mean + settings.slight_loss) * (
            1 + search.least_gain * moves.distance(settings)
        )

    best = _descend(loss)
    progress.report(stage, settings.most_trials, settings.most_trials)
    by_fold = {fold: tuning(min(tried, key=partial(loss, left_out=fold))) for fold in trials.tasks}
    return Tuned(tuning(best), by_fold)


def _is_inner(truth: Ints, margin: int) -> Bools:
    """Which cells lie further than `margin`, or a quarter of their step, from its ends."""
    inner = np.zeros(len(truth), bool)
    for start, end in equal_runs(truth).tolist():
        near = min(margin, (end - start) // 4)
        inner[start + near : end - near] = True
    return inner


def _posterior(task: Task, scores: StepScores) -> Floats:
    return PathDecoding(task, scores).probabilities


def _loss(
    infer: Inference, weights: ScoreWeights, least: float, job: tuple[Task, StepScores, Ints]
) -> float:
    """The summed log loss of a trial's known cells."""
    task, scores, truth = job
    with progress.listening(None):
        chances = infer(task.in_cells, weighted(scores, weights, task))[truth >= 0]
    given = chances[np.arange(len(chances)), truth[truth >= 0]]
    return -float(np.log((given + least) / (1 + least)).sum())


def _descend(loss: Callable[[Moves], float]) -> Moves:
    """Move one weight at a time, for as long as that helps."""
    best, before = Moves(), None
    while best != before:
        before = best
        for name in Moves._fields:
            for direction in (1, -1):
                while True:
                    moved = best._replace(**{name: getattr(best, name) + direction})
                    if loss(best) <= loss(moved):
                        break
                    best = moved
    return best
