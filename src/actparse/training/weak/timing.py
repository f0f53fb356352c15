"""The lengths of steps and gaps, as the alignments so far show them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.data.durations import Duration
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.training.settings import WeakSettings
from actparse.training.targets import Labels
from actparse.training.weak.graphs import MARGIN

LEAST_GAP_SHARE = 0.01


class RoughTiming(NamedTuple):
    """A duration for each of `graphs.column_names`, and the chance of a gap between two steps."""

    durations: dict[str, Duration]
    gap_share: float


def rough_timing(
    labels: Sequence[Labels],
    actions: Sequence[str],
    usual: float,
    phases: int,
    gap_share: float | None,
    settings: WeakSettings,
) -> RoughTiming:
    """Each action's length is drawn towards that of all, which with no `labels` is `usual`.

    With a `gap_share`, nothing is learned about the gaps.
    """
    logs: defaultdict[str, list[float]] = defaultdict(list)
    margins, gaps = [math.log(usual)], [math.log(usual * settings.gap_length)]
    for segments in labels:
        for place, (label, start, end) in enumerate(segments):
            if label == BACKGROUND:
                (gaps if 0 < place < len(segments) - 1 else margins).append(math.log(end - start))
            elif label != UNKNOWN:
                logs[label].append(math.log(end - start))
    steps = [log for each in logs.values() for log in each]
    common, prior = np.mean(steps or [math.log(usual)]), settings.prior_steps
    durations = {MARGIN: Duration.around(math.exp(np.mean(margins)), settings.margin_spread)}
    for place, action in enumerate(actions):
        if action == BACKGROUND:
            median = math.exp(np.mean(gaps) if gap_share is None else gaps[0])
            duration = Duration.around(max(median, 1), settings.gap_spread)
        else:
            median = math.exp((sum(logs[action]) + prior * common) / (len(logs[action]) + prior))
            duration = Duration.around(max(median / phases, 1), settings.spread * phases**0.25)
        durations.update({str(place * phases + phase): duration for phase in range(phases)})
    if gap_share is None:
        gap_share = (len(gaps) - 0.5) / (max(len(steps) - len(labels), 0) + 1)
    return RoughTiming(durations, min(max(gap_share, LEAST_GAP_SHARE), 1 - LEAST_GAP_SHARE))


def step_sizes(labels: Sequence[Labels]) -> Floats:
    """Two logs of the steps' size: their mean length, and their share of the time between ends."""
    count, inside, between = 1, 1, 1
    for segments in labels:
        for place, (label, start, end) in enumerate(segments):
            if label not in (BACKGROUND, UNKNOWN):
                count, inside = count + 1, inside + end - start
            elif label == BACKGROUND and 0 < place < len(segments) - 1:
                between += end - start
    return np.log([inside / count, inside / (inside + between)])
