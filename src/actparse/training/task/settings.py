"""The tuned constants that shape what is learned of a task's order and timing."""

from __future__ import annotations

from dataclasses import dataclass

from actparse.model.task.order import DeviationRates

_LEAST_RATES = DeviationRates(skip=0.02, repeat=0.01, jump=0.003, pause=0.03, swap=0.02)


@dataclass(frozen=True)
class TaskSettings:
    """Priors for learning a task from few labels. A spread is the deviation of a log length."""

    least_rates: DeviationRates = _LEAST_RATES
    """People are more careful in a demonstration than at work, so learned rates of deviation never
    go below these. Labels do not show pauses, so that rate is always this one."""

    few_jump_rate: float = 0.02
    """The least rate of jumps with few examples, which show only some of the orders in use."""

    highest_rate: float = 0.3
    """No rate goes above this, so that following the grammar stays the likeliest move."""

    prior_steps: float = 50.0
    """Rates are learned as if this many more steps had been orderly, so that one slip in a few
    recordings does not become the rule."""

    step_spread: float = 0.35
    """The spread of a step's length, until the labels say otherwise."""

    gap_spread: float = 0.7
    """The same for the background between steps, which varies more."""

    unseen_spread: float = 1.0
    """The spread of an action with no example. It is wide, since its median is only a guess."""

    prior_gaps: float = 2.0
    """How many examples the task's overall rate of gaps counts for, beside an action's own."""

    idle_factor: float = 2.0
    """Idle time is taken to be this many times as long as was seen, because whoever stopped the
    recorder cut it short."""

    guessed_spread: float = 0.5
    guessed_gap_rate: float = 0.3
    guessed_idle_rate: float = 0.5
    """For a task with rough lengths and no labels. They are loose, so that the signal decides."""


DEFAULT_TASK = TaskSettings()
