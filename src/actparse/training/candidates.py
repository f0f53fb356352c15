"""A trained detector, before its weights are tuned."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from actparse.data.step_scores import StepScores
from actparse.detectors.base import WeightedDetector


class Candidate(NamedTuple):
    """A detector with the weights from which tuning starts, and what they are tuned on.

    `held_out[i]` has unweighted scores for one frame in every stride of training recording `i`,
    made without those frames' labels.
    """

    detector: WeightedDetector
    held_out: Sequence[StepScores]


class Candidates(NamedTuple):
    """Tuning keeps the first of `options` unless another does better.

    `tunable` names the only weights that it may move, if not all.
    """

    options: Sequence[Candidate]
    stride: int
    tunable: Sequence[str] = ()
