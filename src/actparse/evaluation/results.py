"""What `evaluate` and `score` return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from actparse.arrays import Bools, Floats
from actparse.caching import cached_property
from actparse.data.segments import Segment
from actparse.evaluation.metrics import Counts, calibration_error, pool


@dataclass(frozen=True, eq=False)
class Outcome:
    """The result on one recording.

    Attributes
    ----------
    name : str
        The recording's name.
    predicted : sequence of Segment
        The predicted steps, in frames.
    counts : Counts
        What its metrics are computed from; `counts.metrics()` gives them.
    timetable : Counts or None
        The same for the fixed-timetable baseline, if there were other recordings to learn it from.
    confidences : ndarray of shape (scored frames,), or None
        The probability of each frame's predicted label, if a model gave probabilities.
    right : ndarray of shape (scored frames,), or None
        Whether each of those labels is the true one.
    kept : object
        What the `keep` function of `evaluate` returned.
    split : str or None
        The group or fold that it was held out with. None for `score`.
    uncleaned : Counts or None
        The counts of each frame's top class, if the signal is another model's output.
    """

    name: str
    predicted: Sequence[Segment]
    counts: Counts
    timetable: Counts | None = None
    confidences: Floats | None = None
    right: Bools | None = None
    kept: Any = None
    split: str | None = None
    uncleaned: Counts | None = None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Results pooled over recordings, from `evaluate` or `score`.

    Attributes
    ----------
    outcomes : sequence of Outcome
        One per recording.
    ignored : sequence of str
        The labels that did not count as steps, background included.
    online : bool
        Whether the labels were a tracker's, as first given.
    protocol : str or None
        How the folds were formed, in words. None for `score`.
    """

    outcomes: Sequence[Outcome]
    ignored: Sequence[str]
    online: bool = False
    protocol: str | None = None

    @cached_property
    def counts(self) -> Counts:
        """The counts of all recordings together."""
        return pool(outcome.counts for outcome in self.outcomes)

    @property
    def metrics(self) -> dict[str, float]:
        """Percentages by name: `accuracy`, `edit`, `f1@10`, `f1@25`, `f1@50` and others.

        The others are `segment_accuracy`, `missing` and, for live labels, `earliness`.
        """
        return self.counts.metrics(online=self.online)

    @property
    def timetable(self) -> dict[str, float] | None:
        """The `metrics` of the fixed-timetable baseline. None for a single scored recording."""
        parts = [outcome.timetable for outcome in self.outcomes if outcome.timetable]
        return pool(parts).metrics(online=self.online) if parts else None

    @property
    def uncleaned(self) -> dict[str, float] | None:
        """The `metrics` of the input's own top classes. None if the signal is not classes."""
        parts = [outcome.uncleaned for outcome in self.outcomes if outcome.uncleaned]
        complete = parts and len(parts) == len(self.outcomes)
        return pool(parts).metrics(online=self.online) if complete else None

    @cached_property
    def splits(self) -> dict[str, Evaluation]:
        """The results of each held-out group or fold alone, by its name. Empty for `score`."""
        return {
            name: replace(self, outcomes=[each for each in self.outcomes if each.split == name])
            for name in dict.fromkeys(outcome.split for outcome in self.outcomes)
            if name is not None
        }

    @property
    def mean_of_splits(self) -> dict[str, float] | None:
        """The `metrics` averaged over the splits, as most papers give them. None for `score`."""
        return _mean([split.metrics for split in self.splits.values()])

    @property
    def uncleaned_mean_of_splits(self) -> dict[str, float] | None:
        """The same average of `uncleaned`."""
        rows = [split.uncleaned or {} for split in self.splits.values()]
        return _mean(rows) if self.uncleaned else None

    @property
    def calibration_error(self) -> float | None:
        """The expected calibration error, from 0 to 1. None where there are no probabilities."""
        confidences = [each.confidences for each in self.outcomes if each.confidences is not None]
        right = [each.right for each in self.outcomes if each.right is not None]
        if not confidences:
            return None
        return calibration_error(np.concatenate(confidences), np.concatenate(right))

    def by_action(self) -> dict[str, dict[str, float | None]]:
        """The metrics of each label alone.

        Returns
        -------
        dict
            By label: the number of true `frames` and `steps`, and the percentages `accuracy`,
            `f1@50`, `segment_accuracy`, `missing` and, if live, `earliness`. None stands where
            there is nothing to measure.
        """
        table = {}
        for label, counts in self.counts.by_label().items():
            steps = counts.true_runs.total()
            row: dict[str, float | None] = {
                "frames": counts.frames,
                "steps": steps,
                "accuracy": counts.accuracy if counts.frames else None,
                "f1@50": counts.f1(50) if steps or counts.predicted_runs else None,
                "segment_accuracy": counts.segment_accuracy if steps else None,
                "missing": counts.missing if steps else None,
            }
            if self.online:
                row["earliness"] = counts.earliness if counts.delays else None
            table[label] = row
        return table

    def worst(self, count: int = 5) -> list[Outcome]:
        """The recordings with the lowest frame accuracy.

        Parameters
        ----------
        count : int
            How many to give at most.

        Returns
        -------
        list of Outcome
            The worst first.
        """
        return sorted(self.outcomes, key=lambda outcome: outcome.counts.accuracy)[:count]

    def to_json(self) -> dict[str, Any]:
        """What `actparse evaluate --json` prints.

        Returns
        -------
        dict
            The `metrics` at the top level, with the detail by split, action and recording.
        """
        return {
            **self.metrics,
            "calibration_error": self.calibration_error,
            "timetable": self.timetable,
            "uncleaned": self.uncleaned,
            "splits": [
                {"name": name, **split.metrics, "uncleaned": split.uncleaned}
                for name, split in self.splits.items()
            ],
            "mean_of_splits": self.mean_of_splits,
            "uncleaned_mean_of_splits": self.uncleaned_mean_of_splits,
            "online": self.online,
            "protocol": self.protocol,
            "frames": self.counts.frames,
            "unknown_frames": self.counts.unknown_frames,
            "ignored": list(self.ignored),
            "actions": self.by_action(),
            "recordings": [
                {"name": outcome.name, **outcome.counts.metrics(online=self.online)}
                for outcome in self.outcomes
            ],
        }

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {value:.1f}" for name, value in self.metrics.items())
        return f"<Evaluation of {len(self.outcomes)} recordings: {figures}>"


def _mean(rows: Sequence[dict[str, float]]) -> dict[str, float] | None:
    return {key: float(np.mean([row[key] for row in rows])) for key in rows[0]} if rows else None
