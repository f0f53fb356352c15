"""A work cell: bins, the bench that holds some of them, and a robot that moves them."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from actparse.caching import cached_property
from actparse.errors import UsageError


class Move(NamedTuple):
    """One move of the robot.

    Attributes
    ----------
    kind : {"fetch", "clear"}
        Bring a bin to the bench, or take it away.
    bin : str
        The bin's name.
    """

    kind: Literal["fetch", "clear"]
    bin: str


@dataclass(frozen=True, eq=False)
class Cell:
    """A work cell in which a robot moves bins to and from a bench, one at a time.

    Parameters
    ----------
    bins : mapping from str to str
        The bin that each action needs. Other actions need none.
    places : int
        How many bins the bench holds.
    fetch, clear : float, or mapping from str to float
        The seconds that it takes to bring a bin and to take one away: for all bins, or by bin.

    Raises
    ------
    UsageError
        If there is no bin or no place, or a move has no finite time of 0 or more.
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
        """The names of the bins, each once."""
        return tuple(dict.fromkeys(self.bins.values()))

    @property
    def moves(self) -> list[Move]:
        """Every possible move: a fetch and a clear for each bin."""
        return [move for name in self.names for move in (Move("fetch", name), Move("clear", name))]

    def check(self, bench: Collection[str], asked: str | None = None) -> None:
        """Check that a state of the bench is possible in this cell.

        Parameters
        ----------
        bench : collection of str
            The bins on the bench.
        asked : str, optional
            The bin that the worker is waiting for.

        Raises
        ------
        UsageError
            If the cell has no such bin, or the bench cannot hold so many.
        """
        for name in (*bench, asked):
            if name is not None and name not in self.names:
                raise UsageError(f"The cell has no bin {name!r}, only {list(self.names)}.")
        if len(bench) > self.places:
            raise UsageError(f"{len(bench)} bins do not fit on {self.places} places.")

    def seconds(self, move: Move) -> float:
        """How long a move takes.

        Parameters
        ----------
        move : Move
            One of `moves`.

        Returns
        -------
        float
            Seconds.
        """
        times = self.fetch if move.kind == "fetch" else self.clear
        return times.get(move.bin, math.nan) if isinstance(times, Mapping) else times
