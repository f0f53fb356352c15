"""Which bin the robot should fetch or clear next, so that the worker waits least."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from actparse.arrays import Bools
from actparse.assist.cell import Cell, Move
from actparse.assist.waiting import NO_BIN, NOTICE_SECONDS, Bench, Futures, expected_waiting
from actparse.data.segments import Segment, fill_gaps

if TYPE_CHECKING:
    from actparse.inference.forecast import Forecast

_FUTURES = 100
_USES_AHEAD = 6
_EXCHANGES_AHEAD = 4
_LEAST_GAIN_SECONDS = 0.05

_Uses = list[tuple[int, float]]


class Scheduler:
    """Chooses the robot's moves so that the worker's expected waiting is least.

    It samples futures from a forecast, simulates every exchange of one bin for another in each,
    and starts the best. A request outranks the forecast: the worker is assumed to use the bin last
    asked for until a forecast agrees, and while no future has that bin, only requests are served.
    Since it remembers requests, keep one scheduler per worker.

    Parameters
    ----------
    cell : Cell
        The bins, the bench and the robot's times.
    """

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self._unconfirmed: int | None = None
        self._numbers = {name: number for number, name in enumerate(cell.names)}
        self._needs = {action: self._numbers[name] for action, name in cell.bins.items()}
        self._fetch = np.array([cell.seconds(Move("fetch", name)) for name in cell.names], float)
        self._clear = np.array([cell.seconds(Move("clear", name)) for name in cell.names], float)

    def forget_request(self) -> None:
        """Trust the forecast again, as when a hard fact has overtaken the last request."""
        self._unconfirmed = None

    def decide(
        self, forecast: Forecast, bench: Collection[str], asked: str | None = None
    ) -> Move | None:
        """Choose the idle robot's next move from a forecast.

        Parameters
        ----------
        forecast : Forecast
            From the worker's tracker. The same forecast always gives the same futures.
        bench : collection of str
            The bins on the bench.
        asked : str, optional
            An absent bin that the worker is waiting for.

        Returns
        -------
        Move or None
            The move to begin now, or None to wait and ask again shortly.
        """
        period, exchange = forecast.clock.period, self._fetch.max() + self._clear.max()
        horizon = math.ceil(max(_EXCHANGES_AHEAD * exchange, NOTICE_SECONDS) / period)
        # With one seed, the same forecast always gives the same move.
        return self.choose(forecast.sample(_FUTURES, 0, horizon), period, bench, asked)

    def choose(
        self,
        futures: Sequence[Sequence[Segment]],
        period: float,
        bench: Collection[str],
        asked: str | None = None,
    ) -> Move | None:
        """Choose the idle robot's next move from futures of your own.

        Parameters
        ----------
        futures : sequence of sequences of Segment
            Equally likely futures, in frames from now.
        period : float
            Seconds per frame.
        bench : collection of str
            The bins on the bench.
        asked : str, optional
            An absent bin that the worker is waiting for.

        Returns
        -------
        Move or None
            The move to begin now, or None to wait and ask again shortly.
        """
        self.cell.check(bench, asked)
        names, full = self.cell.names, len(bench) == self.cell.places
        if asked is not None:
            self._unconfirmed = self._numbers[asked]
        stalled = asked is not None and asked not in bench
        if stalled and not full:
            return Move("fetch", str(asked))
        present = np.array([name in bench for name in names])
        uses = self._consistent_futures(
            [self._uses(future, period) for future in futures], present, stalled
        )
        if not uses:
            return None
        arrays, state = _as_arrays(uses), Bench(present, self.cell.places, self._fetch, self._clear)

        def waiting(out: int, into: int, *, later: bool = False) -> float:
            return expected_waiting(arrays, state, out, into, later)

        here, away = np.flatnonzero(present).tolist(), np.flatnonzero(~present).tolist()
        if stalled:
            return Move("clear", names[min(here, key=lambda out: waiting(out, NO_BIN))])
        wanted = [into for into in away if (arrays.bins == into).any()]
        outs = here if full else [NO_BIN]
        exchanges = [(out, into) for out in outs for into in [NO_BIN, *wanted]]
        least, out, into = min((waiting(*exchange), *exchange) for exchange in exchanges)
        if least > waiting(NO_BIN, NO_BIN) - _LEAST_GAIN_SECONDS:
            return None
        if min(waiting(*exchange, later=True) for exchange in exchanges) < least - 1e-9:
            return None
        return Move("clear", names[out]) if full else Move("fetch", names[into])

    def _consistent_futures(
        self, futures: list[_Uses], present: Bools, stalled: bool
    ) -> list[_Uses]:
        """The futures that agree with what the worker has asked for, and has not."""
        asked, count = self._unconfirmed, len(futures)
        if asked is None or (not stalled and 2 * sum(x[0][0] == asked for x in futures) > count):
            self._unconfirmed = None
            # A worker whose bin was absent would be asking for it.
            return [x for x in futures if x[0][0] == NO_BIN or present[x[0][0]]] or futures
        agreeing = [
            uses if uses[0][0] == asked else uses[1:]
            for uses in futures
            if any(number == asked for number, _ in uses[:2])
        ]
        if agreeing or not stalled:
            return agreeing
        return [[(asked, NOTICE_SECONDS), *uses[: _USES_AHEAD - 1]] for uses in futures]

    def _uses(self, future: Sequence[Segment], period: float) -> _Uses:
        """Steps in a row that need one bin are one use of it."""
        uses: _Uses = []
        for label, start, end in fill_gaps(future, 0):
            number, seconds = self._needs.get(label, NO_BIN), (end - start) * period
            if not seconds:
                continue
            if uses and uses[-1][0] == number:
                seconds += uses.pop()[1]
            elif len(uses) == _USES_AHEAD:
                break
            uses.append((number, seconds))
        return uses or [(NO_BIN, 0.0)]


def _as_arrays(futures: Sequence[_Uses]) -> Futures:
    padded = np.array([uses + [(NO_BIN, 0.0)] * (_USES_AHEAD - len(uses)) for uses in futures])
    return Futures(padded[..., 0].astype(np.int64), padded[..., 1].copy())
