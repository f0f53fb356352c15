"""What a tracker reports after each frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from actparse.arrays import Floats
from actparse.data.cycle import Cycle
from actparse.data.records import Deviation, Event, SignalStatus
from actparse.data.segments import TimedSegment


@dataclass(frozen=True, kw_only=True)
class TrackedCycle(Cycle):
    """A `Cycle` that a tracker saw end.

    Attributes
    ----------
    number : int
        Counted from 1. A later one with the same number corrects it.
    steps : sequence of TimedSegment
        Its steps, without the background between them.
    start, end, start_time, end_time, variant, complete, verdict, reasons, deviations, unchecked
        As for a `Cycle`.
    """

    number: int
    steps: Sequence[TimedSegment]

    def to_json(self) -> dict[str, Any]:
        """Those of a `Cycle`, with its `number`, its `seconds` and its `steps`."""
        return {
            "number": self.number,
            "seconds": round(self.end_time - self.start_time, 6),
            **super().to_json(),
            "steps": [step.to_json() for step in self.steps],
        }


class OpenCycle(NamedTuple):
    """The cycle under way or awaited."""

    number: int
    since: int  # the frame at which the one before ended
    first: int  # the number of the first cycle on the present clock


@dataclass(frozen=True, eq=False)
class State:
    """What a tracker knows after one more frame. Nothing in it depends on a later frame.

    Attributes
    ----------
    frame : int
        The frame just taken, counted from 0.
    time : float
        Its time in seconds, or in frames where there is no rate.
    action : str or None
        The likeliest action, `?` for an unknown one, or None if the task is not under way.
    actions : sequence of str
        The names of `probabilities`.
    probabilities : (actions,) array
        The probability that the frame belongs to each action.
    progress : float
        The expected share of the present step that is done, from 0 to 1.
    rules : mapping of str to float
        The probability of being inside each rule of the grammar.
    segments : sequence of TimedSegment
        The latest steps so far, the running one last. Later states may revise them.
    events : sequence of Event
        Those that are new with this frame.
    deviations : sequence of Deviation
        Those that are new with this frame.
    withdrawn : sequence of Deviation
        Those of earlier states that this frame overturns, exactly as they were sent.
    signal : {"ok", "missing", "unfamiliar"}
        Whether the signal can be read. While it is missing, only order and lengths speak. While it
        is unlike all training, the action is `?`.
    absent : sequence of str
        The channels that have never had a value, or whose sensor is overdue.
    gaps : sequence of TimedSegment
        The latest stretches in which the signal was missing.
    cycle : OpenCycle or None
        The `number` of the cycle under way, and the frame `since` which `segments` belong to it.
        It is None where no cycles are counted.
    cycles : sequence of TrackedCycle
        The cycles that this frame finishes.
    """

    frame: int
    time: float
    action: str | None
    actions: Sequence[str]
    probabilities: Floats
    progress: float
    rules: Mapping[str, float] = field(default_factory=dict)
    segments: Sequence[TimedSegment] = ()
    events: Sequence[Event] = ()
    deviations: Sequence[Deviation] = ()
    withdrawn: Sequence[Deviation] = ()
    signal: SignalStatus = "ok"
    absent: Sequence[str] = ()
    gaps: Sequence[TimedSegment] = ()
    cycle: OpenCycle | None = None
    cycles: Sequence[TrackedCycle] = ()

    def to_json(self) -> dict[str, Any]:
        """Everything but the steps and gaps so far, which earlier states have told."""
        return {
            "frame": self.frame,
            "time": self.time,
            "signal": self.signal,
            "absent": list(self.absent),
            "cycle": self.cycle and self.cycle.number,
            "action": self.action,
            "progress": round(self.progress, 4),
            "probabilities": dict(
                zip(self.actions, self.probabilities.round(6).tolist(), strict=True)
            ),
            "rules": {name: round(chance, 6) for name, chance in self.rules.items()},
            "events": [event.to_json() for event in self.events],
            "deviations": [deviation.to_json() for deviation in self.deviations],
            "withdrawn": [deviation.to_json() for deviation in self.withdrawn],
            "cycles": [cycle.to_json() for cycle in self.cycles],
        }
