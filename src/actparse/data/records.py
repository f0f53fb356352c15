"""What a model reports besides segments. Each record has one JSON form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from actparse.arrays import Floats
from actparse.data.segments import TimedSegment

DeviationKind = Literal["skipped", "repeated", "swapped", "unknown", "short", "long", "pause"]
EventKind = Literal["start", "end", "correction"]


@dataclass(frozen=True)
class Deviation:
    """A departure from the task on frames `[start, end)`. A skipped step has no length."""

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
    """A step started or ended at `frame`, which may lie before the frame that reports it.

    A correction withdraws the step `label` that was announced as starting at `frame`.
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
    """The present after one more frame. Nothing in it depends on a later frame.

    `probabilities` follow `actions`. `segments` are the latest steps so far, the running one
    last. `events` and `deviations` hold only what is new with this frame.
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

    def to_json(self) -> dict[str, Any]:
        """Everything but the steps so far, which the events already tell."""
        return {
            "frame": self.frame,
            "time": self.time,
            "action": self.action,
            "progress": round(self.progress, 4),
            "probabilities": dict(
                zip(self.actions, self.probabilities.round(6).tolist(), strict=True)
            ),
            "rules": {name: round(chance, 6) for name, chance in self.rules.items()},
            "events": [event.to_json() for event in self.events],
            "deviations": [deviation.to_json() for deviation in self.deviations],
        }
