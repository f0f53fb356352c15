"""What the offline and the causal detector of ordinary signals share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats
from actparse.caching import cached_property
from actparse.detectors.base import DetectorShape, WeightedDetector
from actparse.detectors.classifiers.ensemble import Ensemble
from actparse.detectors.windows.anomalies import AnomalyThresholds
from actparse.detectors.windows.calibration import Calibration
from actparse.detectors.windows.weighting import Weighting
from actparse.features.pipeline import FeaturePipeline
from actparse.storage import require


@dataclass(frozen=True, eq=False, kw_only=True)
class BaseWindowDetector(WeightedDetector):
    """Features, a classifier of them, and its calibration. `background` is that action's column."""

    pipeline: FeaturePipeline
    classifier: Ensemble
    calibration: Calibration
    anomalies: AnomalyThresholds
    background: int

    def check(self, shape: DetectorShape) -> None:
        """Raise `ValueError` unless it has this shape and every kernel stays inside its arrays."""
        heads = shape.actions * shape.phases, shape.actions + 1
        self.pipeline.check(shape.channels)
        self.classifier.check(self.pipeline.width, *heads)
        self.calibration.check(*heads)
        self.anomalies.check(self.pipeline)
        require(0 <= self.background < shape.actions, "column of background")

    @cached_property
    def weighting(self) -> Weighting:
        """The weights as kernels take them."""
        split = len(self.calibration.phases)
        phases = split // (len(self.calibration.starts) - 1)
        rules = self.anomalies
        idle_gain = rules.idle_gain / self.pipeline.unit
        others = rules.start_while_still, rules.idle_margin, idle_gain
        weights = np.array([*self.weights, *others], np.float32)
        return Weighting(weights, split, phases, self.background * phases)

    @cached_property
    def condition_scores(self) -> Floats:
        """(conditions, 2): the scores of a pause and of an unknown step in each condition."""
        frames, _, background, *_ = self.weighting.weights
        wins = self.anomalies.reward / self.pipeline.unit
        loses = frames * (float(np.log(self.calibration.floor)) + min(background, 0)) - wins
        return np.array(
            [[loses, loses], [loses, 0], [wins, loses], [loses, wins], [loses, 0]], np.float32
        )
