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
from actparse.training.task.settings import TaskSettings


def learn_timing(
    labels: Sequence[Sequence[Segment]], actions: Sequence[str], settings: TaskSettings
) -> TaskTiming:
    """From each recording's segments, which must cover it."""
    lengths = _learn_lengths(_observed_lengths(labels), actions, settings)
    gap_rates, gaps = _learn_gaps(labels, actions, settings)
    edges = [segments[side] for segments in labels for side in (0, -1)]
    idles = [end - start for label, start, end in edges if label == BACKGROUND]
    usual = float(np.median([length.median for length in lengths.values()]))
    return TaskTiming(
        lengths,
        gap_rates,
        gaps,
        idle_rate=(len(idles) + 0.5) / (len(edges) + 1),
        idle_mean=max(settings.idle_factor * (float(np.mean(idles)) if idles else usual), 2.0),
        recording_mean=float(np.mean([segments[-1].end for segments in labels])),
    )


def guess_timing(medians: Mapping[str, float], settings: TaskSettings) -> TaskTiming:
    """From rough lengths alone."""
    return TaskTiming(
        {
            action: StepLength(float(median), settings.guessed_spread)
            for action, median in medians.items()
        },
        dict.fromkeys(medians, settings.guessed_gap_rate),
        {},
        idle_rate=settings.guessed_idle_rate,
        idle_mean=max(settings.idle_factor * float(np.median(list(medians.values()))), 2.0),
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
    observed: Mapping[str, list[int]], actions: Sequence[str], settings: TaskSettings
) -> dict[str, StepLength]:
    spread = _pooled_spread(list(observed.values()), settings.step_spread)
    seen = {
        action: StepLength(*log_location_and_spread(lengths, prior_spread=spread))
        for action, lengths in observed.items()
    }
    unseen = StepLength(
        float(np.median([length.median for length in seen.values()])), settings.unseen_spread
    )
    return {action: seen.get(action, unseen) for action in actions if action != BACKGROUND}


def _observed_gaps(
    labels: Sequence[Sequence[Segment]],
) -> tuple[Counter[str], dict[str, list[int]]]:
    """How often each action followed another step, and the lengths of any gaps before it."""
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
    return chances, dict(observed)


def _learn_gaps(
    labels: Sequence[Sequence[Segment]], actions: Sequence[str], settings: TaskSettings
) -> tuple[dict[str, float], dict[str, StepLength]]:
    chances, observed = _observed_gaps(labels)
    everywhere = [length for lengths in observed.values() for length in lengths]
    pooled_rate = (len(everywhere) + 0.5) / (chances.total() + 1)
    rates = {
        action: (len(observed.get(action, ())) + settings.prior_gaps * pooled_rate)
        / (chances[action] + settings.prior_gaps)
        for action in actions
        if action != BACKGROUND
    }
    if not everywhere:
        return rates, {}
    median, spread = log_location_and_spread(everywhere, prior_spread=settings.gap_spread)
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
