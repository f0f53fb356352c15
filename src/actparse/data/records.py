"""What a model reports besides segments. Each record has one JSON form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from actparse.arrays import Floats
from actparse.data.segments import TimedSegment

DeviationKind = Literal["skipped", "repeated", "swapped", "unknown", "short", "long", "pause"]
EventKind = Literal["start", "end", "correction"]
SignalStatus = Literal["ok", "missing", "unfamiliar"]


@dataclass(frozen=True)
class Deviation:
    """A departure from the task.

    Attributes
    ----------
    kind : {"skipped", "repeated", "swapped", "unknown", "short", "long", "pause"}
        What happened.
    label : str
        The action that it concerns.
    start, end : int
        The frames `[start, end)`. A skipped step has no length.
    start_time, end_time : float
        The same in seconds.
    probability : float
        How sure the model is of it, from 0 to 1.
    """

    kind: DeviationKind
    label: str
    start: int
    end: int
    start_time: float
    end_time: float
    probability: float

    def to_json(self) -> dict[str, Any]:
        """`start` and `end` are seconds, as in every JSON form."""
        return {
            "kind": self.kind,
            "label": self.label,
            "start": self.start_time,
            "end": self.end_time,
            "start_frame": self.start,
            "end_frame": self.end,
            "probability": self.probability,
        }


@dataclass(frozen=True)
class Event:
    """A tracker's notice that a step started or ended, or that it was wrong about one.

    Attributes
    ----------
    kind : {"start", "end", "correction"}
        A correction withdraws the step that was announced with this `label` and `frame`.
    label : str
        The step's action.
    frame : int
        The frame boundary at which it happened, which may lie before the frame that reports it.
    time : float
        The same in seconds.
    probability : float
        That of the present action when the event was sent.
    """

    kind: EventKind
    label: str
    frame: int
    time: float
    probability: float

    def to_json(self) -> dict[str, Any]:
        """The fields by name."""
        return asdict(self)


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

    def to_json(self) -> dict[str, Any]:
        """Everything but the steps so far, which the events already tell."""
        return {
            "frame": self.frame,
            "time": self.time,
            "signal": self.signal,
            "action": self.action,
            "progress": round(self.progress, 4),
            "probabilities": dict(
                zip(self.actions, self.probabilities.round(6).tolist(), strict=True)
            ),
            "rules": {name: round(chance, 6) for name, chance in self.rules.items()},
            "events": [event.to_json() for event in self.events],
            "deviations": [deviation.to_json() for deviation in self.deviations],
            "withdrawn": [deviation.to_json() for deviation in self.withdrawn],
        }
