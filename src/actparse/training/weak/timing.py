"""The lengths of steps and gaps, as the alignments so far show them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actparse.data.durations import Duration
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.training.settings import WeakSettings
from actparse.training.targets import Labels
from actparse.training.weak.graphs import MARGIN

_LEAST_GAP_SHARE = 0.01


class RoughTiming(NamedTuple):
    """A duration for each of `graphs.column_names`, and the chance of a gap between two steps."""

    durations: dict[str, Duration]
    gap_share: float


def rough_timing(
    labels: Sequence[Labels],
    actions: Sequence[str],
    usual: float,
    phases: int,
    settings: WeakSettings,
) -> RoughTiming:
    """Each action's length is drawn towards that of all, which with no `labels` is `usual`."""
    logs: defaultdict[str, list[float]] = defaultdict(list)
    margins, gaps = [usual], [usual * settings.gap_length]
    for segments in labels:
        for place, (label, start, end) in enumerate(segments):
            if label == BACKGROUND:
                (gaps if 0 < place < len(segments) - 1 else margins).append(end - start)
            elif label != UNKNOWN:
                logs[label].append(math.log(end - start))
    everything = [log for each in logs.values() for log in each]
    common, prior = np.mean(everything or [math.log(usual)]), settings.prior_steps
    durations = {MARGIN: Duration.geometric(float(np.mean(margins)))}
    for place, action in enumerate(actions):
        if action == BACKGROUND:
            duration = Duration.geometric(float(np.mean(gaps)))
        else:
            median = math.exp((sum(logs[action]) + prior * common) / (len(logs[action]) + prior))
            duration = Duration.around(max(median / phases, 1), settings.spread * phases**0.25)
        durations.update({str(place * phases + phase): duration for phase in range(phases)})
    share = (len(gaps) - 1 + settings.gap_share) / (max(len(everything) - len(labels), 0) + 1)
    return RoughTiming(durations, min(max(share, _LEAST_GAP_SHARE), 1 - _LEAST_GAP_SHARE))
