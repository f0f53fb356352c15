"""Measuring a model on recordings that none of its parts has seen."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from actparse import parallel, progress
from actparse.data.runs import equal_runs
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment, to_frame_labels
from actparse.model.checked import CheckedParse, parse_scores
from actparse.model.held_out import HeldOut
from actparse.model.live.estimator import filter_probabilities
from actparse.model.task.deviations import find_deviations
from actparse.training.mistakes import Mistake
from actparse.training.trained import TrainedDetector
from actparse.training.trials import Trial, Trials
from actparse.training.tuning import Tuned, scored, weighted


class _TrialCounts(NamedTuple):
    """Counts of a trial's known frames, and the support of each step that was found.

    `onsets` has, for each true step, the best unweighted live score of its first phase.
    """

    frames: float
    right: float
    right_live: float
    confidence: float
    supports: list[float]
    onsets: list[float]


@dataclass(frozen=True, eq=False)
class Validator:
    """Each fold has its own task, detectors and weights, and is tried with those."""

    trials: Trials
    offline: tuple[TrainedDetector, Tuned]
    live: tuple[TrainedDetector, Tuned]

    def measure(self, *, has_accuracy: bool, groups: int, checks: bool = True) -> HeldOut:
        """Without `has_accuracy` the folds are too few or too alike to give one."""
        settings, task = self.trials.data.settings.validation, self.trials.task
        outcomes = parallel.apply(
            self._count_right, self.trials.spread(settings.work), stage="Testing"
        )
        frames, right, live, claimed = np.array([each[:4] for each in outcomes]).sum(axis=0)
        supports = [support for each in outcomes for support in each.supports]
        # However well they agree, a few performances do not show all that people do.
        performances = max(
            len(self.trials.data.recordings), np.median(list(task.examples.values()))
        )
        # A fold has a fifth of the classifiers, and lacks variants. With many examples the whole
        # model has neither fault, and makes about half as many sure errors.
        power = min(np.sqrt(settings.few_performances / performances), 1)
        reliability = ((right + 1) / (claimed + 1)) ** power
        reliability = min(reliability, 1 - settings.first_doubt / performances**2)
        return HeldOut(
            float(100 * right / frames) if has_accuracy else None,
            float(100 * live / frames) if has_accuracy else None,
            groups,
            round(float(reliability), 4),
            round(max(float(np.median(supports or [0])), 0.0), 4),
            self._checks() if checks else {},
            least_onset=self._least_onset([onset for each in outcomes for onset in each.onsets]),
        )

    def _least_onset(self, onsets: Sequence[float]) -> float:
        settings, weights = self.trials.data.settings.validation, self.live[1].whole.weights
        if len(onsets) * settings.faint_onsets < 1:
            return 0.0
        faint = float(np.quantile(onsets, settings.faint_onsets, method="lower"))
        return round(max(settings.onset_share * faint * weights.frames, 0.0), 6)

    def _checks(self) -> dict[str, float]:
        task, caught = self.trials.task, defaultdict(list)
        trials = list(self.trials.omissions())
        results = parallel.apply(self._caught, trials, stage="Leaving steps out")
        for trial, verdicts in zip(trials, results, strict=True):
            for mistake, verdict in zip(trial.mistakes, verdicts, strict=True):
                caught[mistake.labels[0]].append(verdict)
        # No detector knew an action with one example while that was held out.
        return {
            action: float(np.mean(caught[action] or [False])) * (examples > 1)
            for action, examples in task.examples.items()
        }

    def _parse(self, trial: Trial) -> CheckedParse:
        trained, tuned = self.offline
        detector = replace(trained.by_fold[trial.fold], weights=tuned.by_fold[trial.fold].weights)
        return parse_scores(self.trials.tasks[trial.fold], detector.scores(trial.values))

    def _count_right(self, trial: Trial) -> _TrialCounts:
        task, (trained, tuned) = self.trials.tasks[trial.fold], self.live
        # An action with one example can be right only by a leak between stretches of time.
        once = [action for action, count in self.trials.task.examples.items() if count == 1]
        with progress.listening(None):
            parse, truth = (
                self._parse(trial),
                np.array(to_frame_labels(trial.labels, len(trial.values))),
            )
            right = (np.array(parse.frame_labels()) == truth) & ~np.isin(truth, once)
            scores, cells = scored(trained, task, trial)
            chances = filter_probabilities(
                task.in_cells, weighted(scores, tuned.by_fold[trial.fold].weights, task)
            )
        known, live = truth != UNKNOWN, (chances.argmax(axis=1) == cells)[cells >= 0]
        return _TrialCounts(
            known.sum(),
            right[known].sum(),
            live.sum() / max(len(live), 1) * known.sum(),
            parse.frame_confidence()[known].sum(),
            parse.supports,
            [
                float(scores.frames[start:end, cells[start], 0].max()) / task.stride
                for start, end in equal_runs(cells)[1:].tolist()
                if cells[start] not in (-1, task.actions.index(BACKGROUND))
            ],
        )

    def _caught(self, trial: Trial) -> list[bool]:
        """For each omission, whether it was reported, or if it is no deviation, not filled in."""
        task = self.trials.task
        with progress.listening(None):
            parse, slack = self._parse(trial), task.timing.usual
            due = find_deviations(self.trials.tasks[trial.fold], trial.labels)
            return [
                mistake.is_among(parse.deviations, slack)
                if mistake.is_among(due, slack)
                else _count(parse.spans, mistake, slack) <= _count(trial.labels, mistake, slack)
                for mistake in trial.mistakes
            ]


def _count(steps: Sequence[Segment], mistake: Mistake, slack: float) -> int:
    """How often the mistake's action is going on near it."""
    return sum(
        label in mistake.labels and start - slack <= mistake.start <= end + slack
        for label, start, end in steps
    )
