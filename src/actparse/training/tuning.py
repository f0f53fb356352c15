"""Choosing a detector's weights by the probability that held-out scores give the truth.

A classifier's scores on its own training frames are far too sharp to show how much it can be
believed. So every trial here uses scores that were made without the labels of their frames.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from actparse import parallel, progress
from actparse.arrays import Floats, Ints
from actparse.data.segments import BACKGROUND, Segment
from actparse.data.step_scores import StepScores
from actparse.detectors.base import Learned, Weights, frame_actions
from actparse.model.expansion.graph import expand
from actparse.model.live.forecasting import filter_probabilities
from actparse.model.parse import parse_scores
from actparse.model.task.order import DeviationRates
from actparse.model.task.task import Task
from actparse.training.task.learning import learn_task

# Budgets count frames x steps of the graph, never seconds, so that fitting is reproducible.
_WORK_PER_FRAME = 30
_LEAST_WORK, _MOST_WORK = 1_200_000, 3_000_000
_SHORTEST_PIECE, _LONGEST_PIECE = 500, 4000
_MOST_TRIALS = 14
_LEAST_SCORED = 0.3
# No frame counts as less likely than this, so that a few sure mistakes do not decide everything.
_LEAST_CHANCE = 0.05
# A loss this small is as good as none.
_SLIGHT_LOSS = 0.01
_STRICTER = 0.05
_SWAPPED_EVERY = 4

# Gives (T, actions) probabilities.
Inference = Callable[[Task, StepScores], Floats]


class Setting(NamedTuple):
    """Which of the rival detectors, and how many moves each weight is from where it began."""

    rival: int = 0
    frames: int = 0
    starts: int = 0
    background: int = 0
    step: int = 0
    strictness: int = 0

    def weights(self, first: Weights) -> Weights:
        """The weights that lie these moves from `first`."""
        return Weights(
            first.frames * 2.0**self.frames,
            first.starts * 1.5**self.starts,
            first.background + 0.5 * self.background,
            first.step + 1.5 * self.step,
        )

    def rates(self, first: DeviationRates) -> DeviationRates:
        """Jumps made rarer, for when a detector's errors keep passing for them."""
        factor = _STRICTER**self.strictness
        return first._replace(jump=first.jump * factor)

    @property
    def handicap(self) -> float:
        """What the loss is multiplied by, so that chance gains do not move the weights."""
        moves = abs(self.frames) + abs(self.starts) + abs(self.background) + abs(self.step)
        return 1 + 0.015 * (moves + self.rival) + 0.03 * self.strictness


class Tuned(NamedTuple):
    """`accuracy` is that of held-out frames in percent, if there were enough to measure it."""

    detector: Any
    rates: DeviationRates
    accuracy: float | None


class _Piece(NamedTuple):
    recording: int
    rows: Ints
    truth: Ints


@dataclass(frozen=True, eq=False)
class Tuner:
    """The task and the labels at the rate of the held-out scores, which keeps trials cheap.

    Demonstrations are orderly, so the grammar alone may get them right. Some pieces are therefore
    tried again with two steps `swapped`, which only weights that heed the signal can follow.
    """

    task: Task
    rates: DeviationRates
    pieces: Sequence[_Piece]
    swapped: Sequence[_Piece]

    @classmethod
    def of(cls, task: Task, labels: Sequence[Sequence[Segment]], stride: int) -> Tuner:
        """For held-out scores of every `stride`th frame."""
        coarse, strided = task, [_strided(each, stride) for each in labels]
        if stride > 1:
            coarse = learn_task(strided, task.actions, task.grammar, phases=task.phases)
        work = _WORK_PER_FRAME * sum(each[-1].end for each in labels)
        pieces = _pieces(coarse, strided, min(max(work, _LEAST_WORK), _MOST_WORK))
        rng = np.random.default_rng(0)
        background = task.actions.index(BACKGROUND)
        swapped = [_swapped(piece, background, rng) for piece in pieces[::_SWAPPED_EVERY]]
        return cls(coarse, task.rates, pieces, swapped)

    def offline(self, learned: Learned) -> Tuned:
        """The best weights for parsing, and how rare deviations should then be."""
        knobs = ("rival", "frames", "starts", "background", "strictness", "step")
        return self._search(learned, self.rates, _posterior, knobs, "Weighing the evidence")

    def live(self, learned: Learned, rates: DeviationRates) -> Tuned:
        """The best weights for tracking."""
        knobs = ("rival", "frames", "starts", "background", "step")
        return self._search(learned, rates, filter_probabilities, knobs, "Weighing live evidence")

    def _search(
        self,
        learned: Learned,
        rates: DeviationRates,
        infer: Inference,
        knobs: Sequence[str],
        stage: str,
    ) -> Tuned:
        rivals = (learned, *learned.rivals)
        scored = sum(int((piece.truth >= 0).sum()) for piece in self.pieces)
        if scored <= _LEAST_SCORED * sum(len(piece.truth) for piece in self.pieces):
            # An order seen once is no surer than the signal, which then gets more of a say.
            weights = Setting(frames=2, starts=1).weights(learned.weights)
            return Tuned(learned.detector.weighted(weights), rates, None)
        task_with = cache(lambda rates: replace(self.task, rates=rates))
        tried: dict[Setting, Floats] = {}

        def measure(setting: Setting) -> Floats:
            weights = setting.weights(learned.weights)
            weights = replace(weights, frames=weights.frames * learned.stride)
            trial = partial(_trial, infer, task_with(setting.rates(rates)), weights)
            held_out = rivals[setting.rival].held_out
            jobs = [_cut(held_out, piece) for piece in (*self.pieces, *self.swapped)]
            return np.array(parallel.apply(trial, jobs)) / scored

        def accuracy(setting: Setting) -> float:
            return 100 * float(tried[setting][: len(self.pieces), 1].sum())

        def loss(setting: Setting) -> float:
            if setting not in tried:
                allowed = 0 <= setting.rival < len(rivals) and 0 <= setting.strictness <= 1
                if not allowed or len(tried) == _MOST_TRIALS:
                    return math.inf
                progress.report(stage, len(tried), _MOST_TRIALS)
                tried[setting] = measure(setting)
            return float(tried[setting][:, 0].sum() + _SLIGHT_LOSS) * setting.handicap

        knobs = learned.knobs or knobs
        has_starts = learned.held_out[0].starts is not None
        best = _descend(loss, [knob for knob in knobs if has_starts or knob != "starts"])
        progress.report(stage, _MOST_TRIALS, _MOST_TRIALS)
        detector = rivals[best.rival].detector.weighted(best.weights(learned.weights))
        return Tuned(detector, best.rates(rates), accuracy(best))


def _pieces(task: Task, labels: Sequence[Sequence[Segment]], work: int) -> list[_Piece]:
    """Evenly spread recordings, or parts of long ones, that take about `work` to parse."""
    # An action with one example was never both learned and held out.
    testable = np.array([task.examples.get(action, 2) > 1 for action in task.actions])
    pieces, background = [], task.actions.index(BACKGROUND)
    allowed = work / len(expand(task, pauses=False).roles)
    longest = min(max(allowed / 4, _SHORTEST_PIECE), _LONGEST_PIECE)
    for recording, segments in enumerate(labels):
        truth = frame_actions(segments, task.actions)
        truth[~testable[truth]] = -1
        edges = np.linspace(0, len(truth), 1 + math.ceil(len(truth) / longest)).astype(int)
        for rows in map(slice, edges, edges[1:]):
            if ((truth[rows] >= 0) & (truth[rows] != background)).any():
                pieces.append(_Piece(recording, np.arange(len(truth))[rows], truth[rows]))
    share = allowed / max(sum(len(piece.truth) for piece in pieces), allowed)
    kept = np.linspace(0, len(pieces), math.ceil(share * len(pieces)), endpoint=False)
    return [pieces[place] for place in kept.astype(int)]


def _swapped(piece: _Piece, background: int, rng: np.random.Generator) -> _Piece:
    """`piece` with two neighbouring steps exchanged, each with the background after it."""
    truth = piece.truth
    starts = np.flatnonzero((truth[1:] != truth[:-1]) & (truth[1:] != background)) + 1
    if len(starts) < 3:
        return piece
    # The evidence of a start begins a little before it, and must move with it.
    first, second, end = np.maximum(starts[rng.integers(len(starts) - 2) :][:3] - 2, 0)
    order = np.r_[:first, second:end, first:second, end : len(truth)]
    return _Piece(piece.recording, piece.rows[order], truth[order])


def _cut(held_out: Sequence[StepScores], piece: _Piece) -> tuple[StepScores, Ints]:
    scores = held_out[piece.recording]
    starts, ends = (None if s is None else s[piece.rows] for s in (scores.starts, scores.ends))
    return StepScores(scores.frames[piece.rows], starts, ends), piece.truth


def _posterior(task: Task, scores: StepScores) -> Floats:
    return parse_scores(task, scores).frame_probabilities


def _trial(
    infer: Inference, task: Task, weights: Weights, job: tuple[StepScores, Ints]
) -> tuple[float, float]:
    """The summed log loss of a piece's known frames, and how many have the right top label."""
    scores, truth = job
    scores = weights.apply(scores, task.actions.index(BACKGROUND))
    if scores.starts is not None:
        scores.starts[0] = 0  # Where a piece begins is no event in it.
    with progress.listening(None):
        chances = infer(task, scores)[truth >= 0]
    truth = truth[truth >= 0]
    given = (chances[np.arange(len(truth)), truth] + _LEAST_CHANCE) / (1 + _LEAST_CHANCE)
    return -float(np.log(given).sum()), float((chances.argmax(axis=1) == truth).sum())


def _descend(loss: Callable[[Setting], float], knobs: Sequence[str]) -> Setting:
    """Move one knob at a time, for as long as that helps."""
    best, before = Setting(), None
    while best != before:
        before = best
        for knob in knobs:
            for direction in (1, -1):
                while True:
                    moved = best._replace(**{knob: getattr(best, knob) + direction})
                    if loss(best) <= loss(moved):
                        break
                    best = moved
    return best


def _strided(labels: Sequence[Segment], stride: int) -> list[Segment]:
    """The labels of frames 0, `stride`, 2 `stride`..."""
    spans = (Segment(label, -(-start // stride), -(-end // stride)) for label, start, end in labels)
    return [span for span in spans if span.end > span.start]
