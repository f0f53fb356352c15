"""How long each arc of an expanded graph lasts."""

from __future__ import annotations

import math

from actparse.data.durations import Duration
from actparse.model.expansion.roles import ArcKind, ArcRole
from actparse.model.settings import ParseSettings
from actparse.model.task.task import Task
from actparse.model.task.timing import StepLength


def role_duration(task: Task, role: ArcRole, least_spread: float = 0.0) -> Duration:
    """The duration of the arcs that have `role`. A step's has at least `least_spread`."""
    timing, settings = task.timing, task.settings
    if role.kind is ArcKind.PHASE:
        median, spread = timing.lengths[role.action]
        return phase_duration(StepLength(median, max(spread, least_spread)), role.phases, settings)
    if role.kind is ArcKind.IDLE:
        return Duration.geometric(timing.idle_mean)
    if role.kind is ArcKind.UNKNOWN:
        return Duration.around(timing.usual, settings.unknown_spread)
    if role.kind is ArcKind.GAP and role.action in timing.gaps:
        return timing.gaps[role.action].duration()
    return Duration.geometric(max(settings.pause_steps * timing.usual, 2.0))


def phase_duration(step: StepLength, phases: int, settings: ParseSettings) -> Duration:
    """The duration of each of `phases` equal parts that together last as long as `step`.

    Independent parts average out, so each is more spread than the whole. Their skew then raises
    the sum's median, which a shift of the log length undoes.
    """
    spread = step.spread * phases**settings.phase_spread_power
    shift = min(
        settings.phase_shift * (spread**2 - step.spread**2),
        settings.most_phase_shift * math.log(phases),
    )
    return Duration.around(step.median / phases * math.exp(-shift), spread)
