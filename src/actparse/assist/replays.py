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
    """The state of the cell at one moment of a replay, as a policy is told it.

    Attributes
    ----------
    time : float
        Seconds since the replay began.
    worked : float
        `time` less the seconds spent waiting.
    bench : frozenset of str
        The bins on the bench.
    asked : str or None
        The absent bin that the worker is waiting for.
    in_use : str or None
        The true bin of the present step. Only a sensor on each bin could tell that, so
        `ByForecast` does not read it.
    """

    time: float
    worked: float
    bench: frozenset[str]
    asked: str | None
    in_use: str | None


class Policy(ABC):
    """Decides the robot's moves in one replay. Subclass it to try your own."""

    def see(self, frame: Mapping[str, float], situation: Situation) -> None:  # noqa: B027
        """Take in the present frame. A policy that uses no signal need not override this.

        Parameters
        ----------
        frame : mapping from str to float
            The frame's values, by channel.
        situation : Situation
            The state of the cell.
        """

    @abstractmethod
    def decide(self, situation: Situation) -> Move | None:
        """Choose the idle robot's next move.

        Parameters
        ----------
        situation : Situation
            The state of the cell.

        Returns
        -------
        Move or None
            The move to begin now, or None to wait and ask again shortly.
        """


@dataclass(frozen=True)
class Replay:
    """What happened in a replay. Times are seconds from its start.

    Attributes
    ----------
    stalls : list of (float, float, str)
        The start and end of each wait, and the bin waited for.
    moves : list of (float, Move)
        Each move of the robot, with its start.
    """

    stalls: list[tuple[float, float, str]]
    moves: list[tuple[float, Move]]

    @property
    def waiting(self) -> float:
        """The seconds for which the worker stood still."""
        return sum(end - start for start, end, _ in self.stalls)


def replay(recording: Recording, cell: Cell, policy: Policy, bench: Collection[str] = ()) -> Replay:
    """Measure how long a recording's worker would have waited for a robot under a policy.

    The worker follows the recording, but stands still while the step's bin is not on the bench.
    The policy sees each frame as it happens, and the last one again during a wait. The idle robot
    asks it four times a second, and when a move ends or a wait begins. A bin is gone from the
    start of its clearing, and usable from the end of its fetching.

    Parameters
    ----------
    recording : Recording
        A labelled recording.
    cell : Cell
        The bins, the bench and the robot's times.
    policy : Policy
        A new one, since policies remember what they have seen.
    bench : collection of str
        The bins on the bench at the start.

    Returns
    -------
    Replay
        The waits and the moves.

    Raises
    ------
    DataError
        If the recording has no labels.
    UsageError
        If the policy makes an impossible move, or never brings a bin that is asked for.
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
