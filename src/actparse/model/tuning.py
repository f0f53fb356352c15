"""Choosing a detector's weights by how well they parse held-out scores.

A classifier's scores on its own training frames are far too sharp to show how much it can be
believed. So every trial here uses scores that were made without the labels of their frames.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from actparse import parallel, progress
from actparse.arrays import Ints
from actparse.detectors.base import Learned, Weights, frame_actions
from actparse.model.live_task import filter_probabilities
from actparse.model.task import Task
from actparse.segments import BACKGROUND, Segment
from actparse.step_scores import StepScores

# Budgets count frames x steps of the graph, never seconds, so that fitting is reproducible.
_WORK_PER_TRIAL = 6_000_000
_LEAST_FRAMES = 2000
_PIECE = 4000
_MOST_TRIALS = 18
_LEAST_SCORED = 0.3
# Each move from the starting weights must gain this share of what is still wrong.
_GAIN_PER_MOVE = 0.01

# How many moves each of (frames, starts, background, step) is from its starting weight.
Moves = tuple[int, ...]


class Tuned(NamedTuple):
    """The chosen weights, and their frame accuracy in percent, if there was enough to measure."""

    weights: Weights
    accuracy: float | None


class _Piece(NamedTuple):
    scores: StepScores
    truth: Ints


@dataclass(frozen=True, eq=False)
class Tuner:
    """The task and the labels at the rate of the held-out scores, which keeps trials cheap."""

    task: Task
    labels: Sequence[Sequence[Segment]]
    stride: int

    @classmethod
    def of(cls, task: Task, labels: Sequence[Sequence[Segment]], stride: int) -> Tuner:
        """For held-out scores of every `stride`th frame."""
        if stride > 1:
            labels = [_strided(each, stride) for each in labels]
            task = Task.learn(labels, task.actions, task.grammar, phases=task.phases)
        return cls(task, labels, stride)

    def offline(self, learned: Learned) -> Tuned:
        """The weights whose best parses get the fewest frames and steps wrong."""
        return self._search(learned, _parse_errors, "Weighing the evidence")

    def live(self, learned: Learned) -> Tuned:
        """The weights under which a tracker gives the truth the highest probabilities."""
        return self._search(learned, _live_errors, "Weighing the live evidence")

    def _search(self, learned: Learned, errors: _Errors, stage: str) -> Tuned:
        task = self.task.with_phases(learned.held_out[0].frames.shape[2])
        pieces = self._pieces(task, learned.held_out)
        scored = sum(int((piece.truth >= 0).sum()) for piece in pieces)
        if scored <= _LEAST_SCORED * sum(len(piece.truth) for piece in pieces):
            return Tuned(learned.weights, None)
        tried: dict[Moves, tuple[float, float]] = {}

        def cost(moves: Moves) -> float:
            if moves not in tried:
                if len(tried) == _MOST_TRIALS:
                    return math.inf
                progress.report(stage, len(tried), _MOST_TRIALS)
                weights = _moved(learned.weights, moves)
                weights = replace(weights, frames=weights.frames * self.stride)
                found = parallel.apply(partial(errors, task, weights), pieces)
                tried[moves] = tuple(np.sum(found, axis=0) / scored)
            return (tried[moves][0] + 0.005) * (1 + _GAIN_PER_MOVE * sum(map(abs, moves)))

        has_starts = learned.held_out[0].starts is not None
        best = _descend(cost, (0, 1, 2, 3) if has_starts else (0, 3, 2))
        progress.report(stage, _MOST_TRIALS, _MOST_TRIALS)
        return Tuned(_moved(learned.weights, best), 100 * (1 - float(tried[best][1])))

    def _pieces(self, task: Task, held_out: Sequence[StepScores]) -> list[_Piece]:
        """Evenly spread recordings, or parts of long ones, within the budget of one trial."""
        # An action with one example was never both learned and held out.
        testable = np.array([task.examples.get(action, 2) > 1 for action in task.actions])
        pieces = []
        for scores, labels in zip(held_out, self.labels, strict=True):
            truth = frame_actions(labels, task.actions)
            truth[~testable[truth]] = -1
            edges = np.linspace(0, len(truth), 1 + math.ceil(len(truth) / _PIECE)).astype(int)
            for rows in map(slice, edges, edges[1:]):
                if ((truth[rows] >= 0) & (truth[rows] != task.actions.index(BACKGROUND))).any():
                    kinds = (scores.starts, scores.ends)
                    starts, ends = (None if kind is None else kind[rows] for kind in kinds)
                    pieces.append(
                        _Piece(StepScores(scores.frames[rows], starts, ends), truth[rows])
                    )
        steps = len(task.layout(pauses=False).roles)
        allowed = max(_WORK_PER_TRIAL / steps, _LEAST_FRAMES)
        share = allowed / max(sum(len(piece.truth) for piece in pieces), allowed)
        kept = np.linspace(0, len(pieces), math.ceil(share * len(pieces)), endpoint=False)
        return [pieces[place] for place in kept.astype(int)]


# Gives a piece's cost and its number of wrong frames, both summed over frames.
_Errors = Callable[[Task, Weights, _Piece], tuple[float, float]]


def _parse_errors(task: Task, weights: Weights, piece: _Piece) -> tuple[float, float]:
    background, known = task.actions.index(BACKGROUND), piece.truth >= 0
    truth = piece.truth[known]
    found = task.best_labels(weights.apply(piece.scores, background))[known]
    wrong = float((found != truth).sum())
    return wrong + 0.5 * len(truth) * _unmatched_share(truth, found, background), wrong


def _unmatched_share(truth: Ints, found: Ints, background: int) -> float:
    """The share of true and found steps that overlap no step of their action by over a half."""
    true_runs, found_runs = (
        np.cumsum(np.diff(each, prepend=each[0]) != 0) for each in (truth, found)
    )
    agree = (truth == found) & (truth != background)
    pairs, overlaps = np.unique([true_runs[agree], found_runs[agree]], axis=1, return_counts=True)
    unions = np.bincount(true_runs)[pairs[0]] + np.bincount(found_runs)[pairs[1]] - overlaps
    steps = len(set(true_runs[truth != background])) + len(set(found_runs[found != background]))
    return 1 - 2 * int((2 * overlaps > unions).sum()) / steps


def _live_errors(task: Task, weights: Weights, piece: _Piece) -> tuple[float, float]:
    scores, known = weights.apply(piece.scores, task.actions.index(BACKGROUND)), piece.truth >= 0
    probabilities, truth = filter_probabilities(task, scores)[known], piece.truth[known]
    surprise = -np.log(probabilities[np.arange(len(truth)), truth] + 0.01) + math.log(1.01)
    return float(surprise.sum()), float((probabilities.argmax(axis=1) != truth).sum())


def _descend(cost: Callable[[Moves], float], order: Sequence[int]) -> Moves:
    """Move one weight at a time, for as long as that helps."""
    best: Moves = (0, 0, 0, 0)
    while True:
        before = best
        for place in order:
            for direction in (1, -1):
                while True:
                    moved = (*best[:place], best[place] + direction, *best[place + 1 :])
                    if cost(best) <= cost(moved):
                        break
                    best = moved
        if best == before:
            return best


def _moved(weights: Weights, moves: Moves) -> Weights:
    frames, starts, background, step = moves
    return Weights(
        weights.frames * 2.0**frames,
        weights.starts * 1.5**starts,
        weights.background + 0.5 * background,
        weights.step + 2.0 * step,
    )


def _strided(labels: Sequence[Segment], stride: int) -> list[Segment]:
    """The labels of frames 0, `stride`, 2 `stride`..."""
    spans = (Segment(label, -(-start // stride), -(-end // stride)) for label, start, end in labels)
    return [span for span in spans if span.end > span.start]
