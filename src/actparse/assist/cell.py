"""A work cell: bins, the bench that holds some of them, and a robot that moves them."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from actparse.caching import cached_property
from actparse.errors import UsageError


class Move(NamedTuple):
    """Bring a bin to the bench, or take it away."""

    kind: Literal["fetch", "clear"]
    bin: str


@dataclass(frozen=True, eq=False)
class Cell:
    """`bins` names the bin that each action needs; other actions need none.

    The bench holds `places` bins. `fetch` and `clear` are the seconds that one move takes, for all
    bins or by bin. The robot makes one move at a time.
    """

    bins: Mapping[str, str]
    places: int
    fetch: float | Mapping[str, float]
    clear: float | Mapping[str, float]

    def __post_init__(self) -> None:
        if not self.bins or self.places < 1:
            raise UsageError("A cell needs at least one bin and one place on the bench.")
        for move in self.moves:
            if not 0 <= self.seconds(move) < math.inf:
                raise UsageError(f"Give the seconds that it takes to {move.kind} bin {move.bin}.")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each bin once."""
        return tuple(dict.fromkeys(self.bins.values()))

    @property
    def moves(self) -> list[Move]:
        """Everything that the robot can do."""
        return [move for name in self.names for move in (Move("fetch", name), Move("clear", name))]

    def check(self, bench: Collection[str], asked: str | None = None) -> None:
        """Refuse bins that the cell does not have, or more than the bench holds."""
        for name in (*bench, asked):
            if name is not None and name not in self.names:
                raise UsageError(f"The cell has no bin {name!r}, only {list(self.names)}.")
        if len(bench) > self.places:
            raise UsageError(f"{len(bench)} bins do not fit on {self.places} places.")

    def seconds(self, move: Move) -> float:
        """How long `move` takes."""
        times = self.fetch if move.kind == "fetch" else self.clear
        return times.get(move.bin, math.nan) if isinstance(times, Mapping) else times
