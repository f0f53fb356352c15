"""What a model reports besides segments. Each record has one JSON form."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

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
    number : int
        How many events the tracker sent before it, so that a lost or repeated one can be told.
    """

    kind: EventKind
    label: str
    frame: int
    time: float
    probability: float
    number: int = field(default=0, compare=False)

    def to_json(self) -> dict[str, Any]:
        """The fields by name."""
        return asdict(self)
