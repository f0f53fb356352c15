"""What each arc of an expanded graph stands for."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from actparse.data.segments import BACKGROUND


class ArcKind(IntEnum):
    """A gap is background between steps; idle is background before and after the task."""

    PHASE = 0
    PAUSE = 1
    GAP = 2
    IDLE = 3
    UNKNOWN = 4


class ArcRole(NamedTuple):
    """Arcs whose roles have the same `name` share their scores and duration.

    A phase is number `phase` of the `phases` of `action`. A pause interrupts `action`, and a gap
    precedes it. A `spare` arc is on no faultless path.
    """

    kind: ArcKind
    action: str = BACKGROUND
    phase: int = 0
    phases: int = 1
    spare: bool = False

    @property
    def label(self) -> str:
        """What its frames are called in a result."""
        return BACKGROUND if self.kind is ArcKind.GAP else self.action

    @property
    def name(self) -> str:
        """Its action in the engine, which cannot be mistaken for a user's."""
        if self.kind is ArcKind.PAUSE:
            return "\npause"
        return f"{self.action}\n{self.kind.name.lower()} {self.phase + 1}"
