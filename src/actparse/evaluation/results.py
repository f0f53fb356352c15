"""What `evaluate` and `score` return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from actparse.arrays import Bools, Floats
from actparse.caching import cached_property
from actparse.data.segments import Segment
from actparse.evaluation.metrics import Counts, calibration_error, pool


@dataclass(frozen=True, eq=False)
class Outcome:
    """One recording's predicted labels, and how they and the fixed timetable's did.

    `confidences` and `right` have an entry for each scored frame, where a model gave probabilities.
    `kept` is what the `keep` function of `evaluate` returned.
    """

    name: str
    predicted: Sequence[Segment]
    counts: Counts
    timetable: Counts | None = None
    confidences: Floats | None = None
    right: Bools | None = None
    kept: Any = None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Results pooled over recordings. Runs of the `ignored` labels did not count as steps."""

    outcomes: Sequence[Outcome]
    ignored: Sequence[str]
    online: bool = False
    protocol: str | None = None

    @cached_property
    def counts(self) -> Counts:
        """All recordings together."""
        return pool(outcome.counts for outcome in self.outcomes)

    @property
    def metrics(self) -> dict[str, float]:
        """Percentages, by name."""
        return self.counts.metrics(online=self.online)

    @property
    def timetable(self) -> dict[str, float] | None:
        """The same for a fixed timetable, which needs other recordings to be learned from."""
        parts = [outcome.timetable for outcome in self.outcomes if outcome.timetable]
        return pool(parts).metrics(online=self.online) if parts else None

    @property
    def calibration_error(self) -> float | None:
        """The mean gap, from 0 to 1, between a label's probability and how often it is right."""
        confidences = [each.confidences for each in self.outcomes if each.confidences is not None]
        right = [each.right for each in self.outcomes if each.right is not None]
        if not confidences:
            return None
        return calibration_error(np.concatenate(confidences), np.concatenate(right))

    def by_action(self) -> dict[str, dict[str, float | None]]:
        """Each label's frames, steps and metrics. None stands where there is nothing to measure."""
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
        """The recordings with the lowest accuracy, the worst first."""
        return sorted(self.outcomes, key=lambda outcome: outcome.counts.accuracy)[:count]

    def to_json(self) -> dict[str, Any]:
        """The metrics at the top level, and the detail beside them."""
        return {
            **self.metrics,
            "calibration_error": self.calibration_error,
            "timetable": self.timetable,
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
