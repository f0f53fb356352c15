"""Play a labelled recording again with a robot in the loop, and measure the worker's waiting."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from actparse.assist.cell import Cell, Move
from actparse.data.recording import Recording
from actparse.errors import DataError, UsageError

_DECISION_SECONDS = 0.25
_LONGEST_STALL_MOVES = 100


@dataclass(frozen=True)
class Situation:
    """What a policy is told. `worked` is `time` less the waiting so far, both in seconds.

    `asked` is the absent bin that the worker is waiting for. `in_use` is the true bin of the
    present step: only a sensor on each bin could tell that, and `ByForecast` does not read it.
    """

    time: float
    worked: float
    bench: frozenset[str]
    asked: str | None
    in_use: str | None


class Policy(ABC):
    """Steers the robot through one replay."""

    def see(self, frame: Mapping[str, float], situation: Situation) -> None:  # noqa: B027
        """Take in the present frame, by channel. A policy that is blind needs nothing here."""

    @abstractmethod
    def decide(self, situation: Situation) -> Move | None:
        """The move for the idle robot to begin now, if any."""


@dataclass(frozen=True)
class Replay:
    """`stalls` are (start, end, bin) and `moves` are (start, move), in seconds from the start."""

    stalls: list[tuple[float, float, str]]
    moves: list[tuple[float, Move]]

    @property
    def waiting(self) -> float:
        """The seconds for which the worker stood still."""
        return sum(end - start for start, end, _ in self.stalls)


def replay(recording: Recording, cell: Cell, policy: Policy, bench: Collection[str] = ()) -> Replay:
    """The worker follows `recording`, but stands still while the step's bin is not on the bench.

    The policy sees each frame as it happens, and the last one again during a stall. The idle robot
    asks it four times a second, and when a move ends or a stall begins. A bin is gone from the
    start of its clearing, and usable from the end of its fetching.
    """
    if recording.labels is None:
        raise DataError(f"A replay needs labels, and {recording.name} has none.")
    cell.check(bench)
    period, needs = recording.clock.period, [cell.bins.get(x) for x in recording.frame_labels()]
    longest_move = max(map(cell.seconds, cell.moves))
    patience = _LONGEST_STALL_MOVES * max(longest_move, period)
    present, result = set(bench), Replay([], [])
    arriving: str | None = None
    tick = frame = busy_until = next_decision = 0
    stalled_at: float | None = None
    while frame < len(recording):
        now, need = tick * period, needs[frame]
        if arriving is not None and tick >= busy_until:
            present.add(arriving)
            arriving = None
        asked = need if need not in present else None
        if asked is None:
            if stalled_at is not None:
                result.stalls.append((stalled_at, now, str(need)))
            stalled_at = None
            frame += 1
        elif stalled_at is None:
            stalled_at, next_decision = now, tick
        elif now - stalled_at > patience:
            raise UsageError(f"The policy never brought bin {asked}, which the worker asked for.")
        shown = recording.values[max(frame - 1, 0)].tolist()
        situation = Situation(now, frame * period, frozenset(present), asked, need)
        policy.see(dict(zip(recording.channels, shown, strict=True)), situation)
        if tick >= max(busy_until, next_decision):
            move = policy.decide(situation)
            if move is None:
                next_decision = tick + round(_DECISION_SECONDS / period)
            else:
                _check(move, present, cell)
                result.moves.append((now, move))
                busy_until = tick + round(cell.seconds(move) / period)
                present.discard(move.bin)
                arriving = move.bin if move.kind == "fetch" else None
        tick += 1
    return result


def _check(move: Move, present: Collection[str], cell: Cell) -> None:
    fits = move.bin in cell.names and move.bin not in present and len(present) < cell.places
    if not (fits if move.kind == "fetch" else move.bin in present):
        raise UsageError(f"The robot cannot {move.kind} {move.bin} with {sorted(present)} there.")
