"""The tuned constants of live events and of the pace."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class TrackingSettings:
    """When a tracker sends events, and how it estimates someone's pace."""

    event_probability: float = 0.8
    """The probability that the present action needs before events are sent. A lower one sends
    them sooner, and has to correct more of them."""

    repeat_frames: int = 8
    """How long the repeat of a step must last to be announced. The action's probability cannot
    tell the two apart."""

    correctable_steps: int = 16
    """Announced steps further back than this many are never corrected, which bounds the work."""

    pace_spread: float = 0.15
    """The prior deviation of log pace between performances, which holds early estimates near 1."""

    pace_steps: int = 20
    """How many of the latest steps count towards the pace, so that it can drift over a shift."""

    pace_clip: float = 3.0
    """A step counts as at most this many deviations from its usual length (or a factor of 2, if
    that is more), so that one interruption does not make a slow worker."""

    least_length_spread: float = 0.1
    """A floor on the deviation of an action's log length, so that no one step sets the pace."""


DEFAULT_TRACKING = TrackingSettings()
