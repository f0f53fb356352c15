"""The tuned constants that shape a default model's parses, live states and forecasts."""

from __future__ import annotations

from dataclasses import astuple, dataclass, field
from typing import Annotated

from msgspec import Meta

from actparse.inference.online.settings import TrackingSettings
from actparse.storage import Chance, require

_Amount = Annotated[float, Meta(ge=0, le=1000)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_Spread = Annotated[float, Meta(gt=0, le=20)]
_Number = Annotated[int, Meta(ge=1, le=100_000)]


@dataclass(frozen=True)
class ParseSettings:
    """How a default model turns scores into results. One set serves every task.

    A model file holds all of them, so that a later change of a default leaves saved models as they
    were. A "usual step" is the median of the actions' median lengths.
    """

    # The expanded graph.

    cut_rate: Chance = 0.05
    """The chance that a recording starts after the task did, and that it stops before the task
    does. It is low so that a whole task is the better account wherever the signal allows one."""

    odd_start_share: _Share = 0.01
    """The weight of starting inside a pause or an unknown step, against the mean arc's. Either
    could otherwise explain away the first frames at no cost."""

    restart_rate: Chance = 0.001
    """The chance of another cycle in a whole recording. It is below every rate of deviation, so
    that a repeated step is not taken for a new cycle."""

    outside_share: Chance = 0.5
    """The share of jumps that lead to a step outside the grammar. Labels cannot tell, so it is
    even."""

    least_jump_gap_rate: Chance = 0.05
    """The least chance of background within a jump: people hesitate when they leave the order,
    even in a task that has no gaps."""

    swaps_per_arc: _Amount = 1.25
    """How many pairs of neighbouring steps can be exchanged in one move, for each arc of the
    grammar. Each takes two spare steps, and so bounds how much slower a parse gets."""

    most_full_arcs: Annotated[int, Meta(ge=0)] = 2500
    """A grammar with more arcs gets the lean expansion, which has a fifth of the nodes."""

    unfamiliar_nats: _Amount = 36.0
    """What any label but `?` loses in a usual step of unfamiliar signal. It is enough to outweigh
    the order and the lengths, so that no step is put there."""

    unseen_cycle_nats: _Amount = 4.0
    """While the signal is missing, idle time costs nothing, and live it earns this much in the
    time of a cycle. Otherwise a long gap would fill with cycles that nobody saw."""

    least_spread: Annotated[float, Meta(ge=0, le=20)] = 0.3
    """The least deviation of a step's log length while the signal is read. A few demonstrations are
    more regular than other people will be, and lengths must not overrule what is seen. Forecasts
    and the limits of `short` and `long` use the lengths as they were learned."""

    unknown_spread: _Spread = 0.8
    """The deviation of an unknown step's log length. It is wide, as such a step can be anything."""

    pause_steps: _Amount = 2.0
    """The mean length of a pause, and of a gap never seen, in usual steps."""

    shortest_phase: _Number = 2
    """A step has only as many phases as leave each this many frames, so that it can still be done
    faster than usual."""

    phase_spread_power: _Share = 0.41
    phase_shift: _Share = 0.68
    most_phase_shift: _Share = 0.7
    """The spread and median of one phase's length (see `expansion.durations`). They were fitted by
    simulation, so that the phases' sum keeps the step's median and 80% interval."""

    # The reported parse.

    agreement: _Amount = 80.0
    """Nats for agreeing with the posterior throughout a usual step. The single most probable path
    has too few steps, since a step's probability is shared among all its possible timings."""

    phase_agreement: _Amount = 0.5
    """What agreeing about the phase earns, against agreeing about the action. It is what tells a
    step done twice from one long step."""

    # What the signal shows.

    least_support: _Amount = 0.5
    """The nats that a step needs from its own scores to count as observed. Chance gives less."""

    checks_support: bool = True
    """Whether events and deviations need the signal to show them. It is off in version 1 files."""

    unobserved_doubt: Annotated[float, Meta(ge=0, le=0.5)] = 0.25
    """The doubt of a step that the signal should have shown, and did not."""

    doubt_steps: _Number = 9
    undoubted_support: Chance = 0.6
    """Steps are doubted where this many in a row have, on average, less than this share of the
    support of held-out steps. New people keep more, and a mirrored sensor has less."""

    undoubted_deviations: Annotated[int, Meta(ge=0)] = 2
    disorder_doubt: _Share = 0.125
    """Each deviation of order beyond so many within `doubt_steps` of a step adds this doubt. People
    make a mistake or two, and a misread signal a whole series."""

    # Deviations.

    plain_cut_cost: _Amount = 0.25
    """The cost, where a skipped step costs 1, of a recording that is cut inside a step. It is
    cheap, so that the steps beyond the cut are not reported as skipped."""

    doubtful_cut_cost: _Amount = 1.5
    """The same for a cut in background short enough to be a gap. One missing step is then a skip,
    and two or more are a cut."""

    restart_cost: _Amount = 0.25
    """The cost of a further cycle, which is no deviation."""

    unusual_spreads: Annotated[float, Meta(ge=0, le=30)] = 4.5
    unusual_factor: Annotated[float, Meta(ge=1, le=1000)] = 2.5
    """A length is unusual when it is both this many deviations of its log and this factor away from
    the median. The factor keeps a very regular step from raising alarms."""

    shortest_pause_steps: _Amount = 0.5
    """A pause shorter than this many usual steps is a hesitation, and is not reported."""

    deviation_draws: _Number = 50
    """The posterior draws that give a deviation its probability. Each costs one alignment."""

    least_deviation_share: _Share = 1 / 3
    """The share of draws that must show a deviation. It is under a half because one mistake can
    have several descriptions, which split the draws."""

    # Tracking.

    lag_steps: _Amount = 6.0
    least_lag: _Number = 64
    most_lag: _Number = 1200
    """By default the steps so far are revised for this many usual steps, within these frames. The
    upper bound limits a tracker's memory and the cost of a trace."""

    live_checked_steps: _Number = 48
    """How many of the latest steps a live check aligns with the grammar, which bounds its cost."""

    live_fresh_steps: _Number = 3
    """A deviation older than both the lag and this many steps was judged when it was fresh."""

    live_draws: _Number = 20
    live_deviation_share: _Share = 0.9
    live_wait_steps: _Amount = 0.5
    """The draws that weigh a live deviation, the share that must show it, and for how many usual
    steps it must last. The first frames of a step often look like another's."""

    live_withdrawal_share: _Share = 0.3
    """A deviation that was sent is taken back when fewer draws than this share still show it."""

    live_repeat_steps: _Amount = 4.0
    """A deviation within this many usual steps of a like one already sent is that one, moved by
    revision."""

    forecast_floor: Chance = 1e-4
    """Forecasts start from the arcs above this probability. Deviations leave every arc a trace,
    and following them all would be slow."""

    forecast_tolerance: Chance = 1e-2
    """Forecasts reach far enough for all but this probability of the cycle's end, since lengths
    have heavy tails."""

    tracking: TrackingSettings = field(default_factory=TrackingSettings)
    """When events are sent, and how the pace is estimated."""

    def __post_init__(self) -> None:
        require(all(0 < number < 1e6 for number in astuple(self.tracking)), "tracking settings")


DEFAULT_PARSING = ParseSettings()
