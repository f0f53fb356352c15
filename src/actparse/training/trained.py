"""A trained detector, before its weights are tuned."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from actparse.detectors.base import WeightedDetector
from actparse.training.settings import Search


class TrainedDetector(NamedTuple):
    """A detector with the weights from which tuning starts, and how far it may move them.

    `by_fold` has, for each fold, one that never saw it.
    """

    whole: WeightedDetector
    by_fold: Mapping[int, WeightedDetector]
    search: Search
