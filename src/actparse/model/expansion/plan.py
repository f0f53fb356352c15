"""What a layout is made from, and what each of its steps stands for."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from actparse.data.segments import BACKGROUND
from actparse.grammar.graph import Graph
from actparse.model.task.order import DeviationRates


class ArcKind(IntEnum):
    """A gap is background between steps; idle is background before and after the task."""

    PHASE = 0
    PAUSE = 1
    GAP = 2
    IDLE = 3
    UNKNOWN = 4


class ArcRole(NamedTuple):
    """Steps of the engine with the same role share their scores and duration.

    A phase is `part` of the `parts` of `action`. A pause interrupts `action`; a gap precedes it.
    """

    kind: ArcKind
    action: str = BACKGROUND
    part: int = 0
    parts: int = 1

    @property
    def label(self) -> str:
        """What its frames are called in a result."""
        return BACKGROUND if self.kind is ArcKind.GAP else self.action

    @property
    def name(self) -> str:
        """Its action in the engine, which cannot be mistaken for a user's."""
        if self.kind is ArcKind.PAUSE:
            return "\npause"
        return f"{self.action}\n{self.kind.name.lower()} {self.part + 1}"


class CycleEnding(Enum):
    """What follows the task's last step."""

    MAY_RESTART = auto()
    RESTARTS = auto()
    ENDS = auto()


class ExpansionPlan(NamedTuple):
    """`parts` counts the phases of every action but background, in the grammar or not."""

    graph: Graph
    parts: Mapping[str, int]
    gap_rates: Mapping[str, float]
    idle_rate: float
    rates: DeviationRates
    pauses: bool
    ending: CycleEnding
