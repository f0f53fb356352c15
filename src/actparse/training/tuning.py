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
from actparse.detectors.weights import ScoreWeights
from actparse.model.expansion.graph import expand
from actparse.model.live.estimator import filter_probabilities
from actparse.model.parse import parse_scores
from actparse.model.task.order import DeviationRates
from actparse.model.task.task import Task
from actparse.training.candidates import Candidates
from actparse.training.settings import TuningSettings
from actparse.training.targets import frame_actions
from actparse.training.task.learning import learn_task

# Gives (T, actions) probabilities.
Inference = Callable[[Task, StepScores], Floats]


class Moves(NamedTuple):
    """A point of the search: which candidate, and how many moves each weight is from its start."""

    candidate: int = 0
    frames: int = 0
    starts: int = 0
    background: int = 0
    insertion: int = 0
    strictness: int = 0

    def weights(self, first: ScoreWeights, settings: TuningSettings) -> ScoreWeights:
        """The weights that lie these moves from `first`."""
        move = settings.moves
        return ScoreWeights(
            first.frames * move.frames**self.frames,
            first.starts * move.starts**self.starts,
            first.background + move.background * self.background,
            first.insertion + move.insertion * self.insertion,
        )

    def rates(self, first: DeviationRates, settings: TuningSettings) -> DeviationRates:
        """Jumps made rarer, for when a detector's errors keep passing for them."""
        return first._replace(jump=first.jump * settings.strictness**self.strictness)

    @property
    def distance(self) -> int:
        """How far it is from where the search began. Strictness counts twice."""
        return sum(map(abs, self)) + self.strictness


class Tuned(NamedTuple):
    """`accuracy` is that of held-out frames in percent, if there were enough to measure it."""

    detector: Any
    rates: DeviationRates
    accuracy: float | None


class _Clip(NamedTuple):
    recording: int
    rows: Ints
    truth: Ints


@dataclass(frozen=True, eq=False)
class Tuner:
    """The task and the labels at the rate of the held-out scores, which keeps trials cheap.

    Demonstrations are orderly, so the grammar alone may get them right. Some clips are therefore
    tried again with two steps `swapped`, which only weights that heed the signal can follow.
    """

    task: Task
    rates: DeviationRates
    clips: Sequence[_Clip]
    swapped: Sequence[_Clip]
    settings: TuningSettings

    @classmethod
    def of(
        cls, task: Task, labels: Sequence[Sequence[Segment]], stride: int, settings: TuningSettings
    ) -> Tuner:
        """For held-out scores of every `stride`th frame."""
        coarse, strided = task, [_strided(each, stride) for each in labels]
        if stride > 1:
            coarse = learn_task(strided, task.actions, task.grammar, phases=task.phases)
        work = settings.work_per_frame * sum(each[-1].end for each in labels)
        clips = _clips(
            coarse, strided, min(max(work, settings.least_work), settings.most_work), settings
        )
        rng = np.random.default_rng(0)
        background = task.actions.index(BACKGROUND)
        swapped = [_swapped(clip, background, rng) for clip in clips[:: settings.swapped_every]]
        return cls(coarse, task.rates, clips, swapped, settings)

    def offline(self, candidates: Candidates) -> Tuned:
        """The best weights for parsing, and how rare deviations should then be."""
        tunable = ("candidate", "frames", "starts", "background", "strictness", "insertion")
        return self._search(candidates, self.rates, _posterior, tunable, "Weighing the evidence")

    def live(self, candidates: Candidates, rates: DeviationRates) -> Tuned:
        """The best weights for tracking."""
        tunable = ("candidate", "frames", "starts", "background", "insertion")
        return self._search(
            candidates, rates, filter_probabilities, tunable, "Weighing live evidence"
        )

    def _search(
        self,
        candidates: Candidates,
        rates: DeviationRates,
        infer: Inference,
        tunable: Sequence[str],
        stage: str,
    ) -> Tuned:
        options, settings = candidates.options, self.settings
        first = options[0].detector.weights
        scored = sum(int((clip.truth >= 0).sum()) for clip in self.clips)
        if scored <= settings.least_scored * sum(len(clip.truth) for clip in self.clips):
            # An order seen once is no surer than the signal, which then gets more of a say.
            weights = Moves(frames=2, starts=1).weights(first, settings)
            return Tuned(replace(options[0].detector, weights=weights), rates, None)
        task_with = cache(lambda rates: replace(self.task, rates=rates))
        tried: dict[Moves, Floats] = {}

        def measure(moves: Moves) -> Floats:
            weights = moves.weights(first, settings)
            weights = weights._replace(frames=weights.frames * candidates.stride)
            trial = partial(
                _trial,
                infer,
                task_with(moves.rates(rates, settings)),
                weights,
                settings.least_chance,
            )
            held_out = options[moves.candidate].held_out
            jobs = [_cut(held_out, clip) for clip in (*self.clips, *self.swapped)]
            return np.array(parallel.apply(trial, jobs)) / scored

        def accuracy(moves: Moves) -> float:
            return 100 * float(tried[moves][: len(self.clips), 1].sum())

        def loss(moves: Moves) -> float:
            if moves not in tried:
                allowed = 0 <= moves.candidate < len(options) and 0 <= moves.strictness <= 1
                if not allowed or len(tried) == settings.most_trials:
                    return math.inf
                progress.report(stage, len(tried), settings.most_trials)
                tried[moves] = measure(moves)
            return float(tried[moves][:, 0].sum() + settings.slight_loss) * (
                1 + settings.least_gain * moves.distance
            )

        tunable = candidates.tunable or tunable
        has_starts = options[0].held_out[0].starts is not None
        best = _descend(loss, [name for name in tunable if has_starts or name != "starts"])
        progress.report(stage, settings.most_trials, settings.most_trials)
        detector = replace(options[best.candidate].detector, weights=best.weights(first, settings))
        return Tuned(detector, best.rates(rates, settings), accuracy(best))


def _clips(
    task: Task, labels: Sequence[Sequence[Segment]], work: int, settings: TuningSettings
) -> list[_Clip]:
    """Evenly spread recordings, or parts of long ones, that take about `work` to parse."""
    # An action with one example was never both candidates and held out.
    testable = np.array([task.examples.get(action, 2) > 1 for action in task.actions])
    clips, background = [], task.actions.index(BACKGROUND)
    allowed = work / len(expand(task, pauses=False).roles)
    longest = min(max(allowed / 4, settings.shortest_clip), settings.longest_clip)
    for recording, segments in enumerate(labels):
        truth = frame_actions(segments, task.actions)
        truth[~testable[truth]] = -1
        edges = np.linspace(0, len(truth), 1 + math.ceil(len(truth) / longest)).astype(int)
        for rows in map(slice, edges, edges[1:]):
            if ((truth[rows] >= 0) & (truth[rows] != background)).any():
                clips.append(_Clip(recording, np.arange(len(truth))[rows], truth[rows]))
    share = allowed / max(sum(len(clip.truth) for clip in clips), allowed)
    kept = np.linspace(0, len(clips), math.ceil(share * len(clips)), endpoint=False)
    return [clips[place] for place in kept.astype(int)]


def _swapped(clip: _Clip, background: int, rng: np.random.Generator) -> _Clip:
    """`clip` with two neighbouring steps exchanged, each with the background after it."""
    truth = clip.truth
    starts = np.flatnonzero((truth[1:] != truth[:-1]) & (truth[1:] != background)) + 1
    if len(starts) < 3:
        return clip
    # The evidence of a start begins a little before it, and must move with it.
    first, second, end = np.maximum(starts[rng.integers(len(starts) - 2) :][:3] - 2, 0)
    order = np.r_[:first, second:end, first:second, end : len(truth)]
    return _Clip(clip.recording, clip.rows[order], truth[order])


def _cut(held_out: Sequence[StepScores], clip: _Clip) -> tuple[StepScores, Ints]:
    scores = held_out[clip.recording]
    starts, ends = (None if s is None else s[clip.rows] for s in (scores.starts, scores.ends))
    return StepScores(scores.frames[clip.rows], starts, ends), clip.truth


def _posterior(task: Task, scores: StepScores) -> Floats:
    return parse_scores(task, scores).frame_probabilities


def _trial(
    infer: Inference, task: Task, weights: ScoreWeights, least: float, job: tuple[StepScores, Ints]
) -> tuple[float, float]:
    """The summed log loss of a clip's known frames, and how many have the right top label."""
    scores, truth = job
    scores = weights.apply(scores, task.actions.index(BACKGROUND))
    if scores.starts is not None:
        scores.starts[0] = 0  # Where a clip begins is no event in it.
    with progress.listening(None):
        chances = infer(task, scores)[truth >= 0]
    truth = truth[truth >= 0]
    given = (chances[np.arange(len(truth)), truth] + least) / (1 + least)
    return -float(np.log(given).sum()), float((chances.argmax(axis=1) == truth).sum())


def _descend(loss: Callable[[Moves], float], tunable: Sequence[str]) -> Moves:
    """Move one weight at a time, for as long as that helps."""
    best, before = Moves(), None
    while best != before:
        before = best
        for name in tunable:
            for direction in (1, -1):
                while True:
                    moved = best._replace(**{name: getattr(best, name) + direction})
                    if loss(best) <= loss(moved):
                        break
                    best = moved
    return best


def _strided(labels: Sequence[Segment], stride: int) -> list[Segment]:
    """The labels of frames 0, `stride`, 2 `stride`..."""
    spans = (Segment(label, -(-start // stride), -(-end // stride)) for label, start, end in labels)
    return [span for span in spans if span.end > span.start]
