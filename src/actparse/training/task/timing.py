"""Learning how long steps last, and the background around them."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from actparse.data.durations import log_location_and_spread
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.model.task.timing import StepLength, TaskTiming

_DEFAULT_SPREAD = 0.35
_GAP_SPREAD = 0.7
_UNSEEN_SPREAD = 1.0
_PRIOR_GAPS = 2.0


def learn_timing(labels: Sequence[Sequence[Segment]], actions: Sequence[str]) -> TaskTiming:
    """From each recording's segments, which must cover it."""
    lengths = _learn_lengths(_observed_lengths(labels), actions)
    gap_rates, gaps = _learn_gaps(labels, actions)
    edges = [segments[side] for segments in labels for side in (0, -1)]
    idles = [end - start for label, start, end in edges if label == BACKGROUND]
    usual = float(np.median([length.median for length in lengths.values()]))
    return TaskTiming(
        lengths,
        gap_rates,
        gaps,
        idle_rate=(len(idles) + 0.5) / (len(edges) + 1),
        # Idle time was cut short by whoever stopped the recorder.
        idle_mean=max(2 * (float(np.mean(idles)) if idles else usual), 2.0),
        recording_mean=float(np.mean([segments[-1].end for segments in labels])),
    )


def guess_timing(medians: Mapping[str, float]) -> TaskTiming:
    """From rough lengths alone."""
    return TaskTiming(
        {action: StepLength(float(median), 0.5) for action, median in medians.items()},
        dict.fromkeys(medians, 0.3),
        {},
        idle_rate=0.5,
        idle_mean=max(2 * float(np.median(list(medians.values()))), 2.0),
        recording_mean=float(sum(medians.values())),
    )


def _observed_lengths(labels: Sequence[Sequence[Segment]]) -> dict[str, list[int]]:
    """Each action's lengths. One cut by `?` or by the recording's end is only a lower bound."""
    whole: dict[str, list[int]] = defaultdict(list)
    cut: dict[str, list[int]] = defaultdict(list)
    for segments in labels:
        names = [UNKNOWN, *(segment.label for segment in segments), UNKNOWN]
        for (label, start, end), before, after in zip(segments, names, names[2:], strict=False):
            if label not in (BACKGROUND, UNKNOWN):
                (cut if UNKNOWN in (before, after) else whole)[label].append(end - start)
    for action, bounds in cut.items():
        # A step that mostly opens or closes its recordings was recorded to fit, not cut.
        least = np.median(whole[action]) if len(whole[action]) >= len(bounds) else 0
        whole[action] += [bound for bound in bounds if bound > least]
    return dict(whole)


def _learn_lengths(
    observed: Mapping[str, list[int]], actions: Sequence[str]
) -> dict[str, StepLength]:
    spread = _pooled_spread(list(observed.values()), _DEFAULT_SPREAD)
    seen = {
        action: StepLength(*log_location_and_spread(lengths, prior_spread=spread))
        for action, lengths in observed.items()
    }
    unseen = StepLength(
        float(np.median([length.median for length in seen.values()])), _UNSEEN_SPREAD
    )
    return {action: seen.get(action, unseen) for action in actions if action != BACKGROUND}


def _learn_gaps(
    labels: Sequence[Sequence[Segment]], actions: Sequence[str]
) -> tuple[dict[str, float], dict[str, StepLength]]:
    chances: Counter[str] = Counter()
    observed: dict[str, list[int]] = defaultdict(list)
    for segments in labels:
        for position, (before, step) in enumerate(pairwise(segments)):
            is_gap = before.label == BACKGROUND
            if step.label in (BACKGROUND, UNKNOWN) or before.label == UNKNOWN:
                continue
            if is_gap and (position == 0 or segments[position - 1].label == UNKNOWN):
                continue
            chances[step.label] += 1
            if is_gap:
                observed[step.label].append(before.end - before.start)
    everywhere = [length for lengths in observed.values() for length in lengths]
    pooled_rate = (len(everywhere) + 0.5) / (chances.total() + 1)
    rates = {
        action: (len(observed.get(action, ())) + _PRIOR_GAPS * pooled_rate)
        / (chances[action] + _PRIOR_GAPS)
        for action in actions
        if action != BACKGROUND
    }
    if not everywhere:
        return rates, {}
    median, spread = log_location_and_spread(everywhere, prior_spread=_GAP_SPREAD)
    gaps = {
        action: StepLength(*log_location_and_spread([median, *lengths], prior_spread=spread))
        for action, lengths in observed.items()
    }
    return rates, gaps


def _pooled_spread(groups: Sequence[Sequence[int]], default: float) -> float:
    """How much lengths vary within a group, leaning on `default` when there are few."""
    variances = [
        (log_location_and_spread(lengths, prior_spread=default)[1] ** 2) / (1 + 1 / len(lengths))
        for lengths in groups
    ]
    weights = [len(lengths) - 1 + 1e-9 for lengths in groups]
    return math.sqrt(np.average(variances, weights=weights))
