"""The latest events, deviations and cycles of a stream, for those who were not listening."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from actparse.data.records import Deviation
from actparse.data.state import OpenCycle, State, TrackedCycle

KEPT_RECORDS = 200
_KEPT_DEVIATIONS = 500

Record = dict[str, Any]


@dataclass
class StreamRecords:
    """Records in their JSON form. A deviation also has its `cycle`, and goes when it is withdrawn.

    Cycles lack their steps and deviations. Each list is replaced when it changes.
    """

    events: list[Record] = field(default_factory=list)
    deviations: list[Record] = field(default_factory=list)
    cycles: list[Record] = field(default_factory=list)

    def add(self, state: State) -> None:
        """Take what is new in a state."""
        self.events = [*self.events, *(each.to_json() for each in state.events)][-KEPT_RECORDS:]
        if state.deviations or state.withdrawn:
            gone = [each.to_json() for each in state.withdrawn]
            kept = [each for each in self.deviations if _as_sent(each) not in gone]
            fresh = [_with_cycle(each, state.cycle) for each in state.deviations]
            self.deviations = [*kept, *fresh][-_KEPT_DEVIATIONS:]
        for cycle in state.cycles:
            self._add_cycle(cycle)

    def _add_cycle(self, cycle: TrackedCycle) -> None:
        record = cycle.to_json()
        own, _ = record.pop("deviations"), record.pop("steps")
        others = [each for each in self.cycles if each["number"] != cycle.number]
        self.cycles = [*others, record][-KEPT_RECORDS:]

        def number(deviation: Record) -> int:
            if _as_sent(deviation) in own:
                return cycle.number
            is_later = deviation["cycle"] == cycle.number and deviation["start_frame"] >= cycle.end
            return int(deviation["cycle"] + is_later)

        self.deviations = [each | {"cycle": number(each)} for each in self.deviations]


def _with_cycle(deviation: Deviation, cycle: OpenCycle | None) -> Record:
    return deviation.to_json() | {"cycle": cycle and cycle.number - (deviation.end < cycle.since)}


def _as_sent(deviation: Record) -> Record:
    return {key: value for key, value in deviation.items() if key != "cycle"}
