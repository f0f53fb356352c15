"""Three ways to steer the robot in a replay: by forecasts, and two baselines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from actparse.assist.assistant import Assistant
from actparse.assist.cell import Cell, Move
from actparse.assist.replays import Policy, Situation
from actparse.assist.scheduler import Scheduler
from actparse.data.recording import Recording
from actparse.data.segments import Segment

if TYPE_CHECKING:
    from actparse.model.base import Model


class ByForecast(Policy):
    """The policy of an `Assistant`: it tracks the signal, and acts on forecasts.

    Parameters
    ----------
    cell : Cell
        The bins, the bench and the robot's times.
    model : Model
        A model of the default method, with a rate.
    """

    def __init__(self, cell: Cell, model: Model) -> None:
        self.assistant = Assistant(cell, model)

    def see(self, frame: Mapping[str, float], situation: Situation) -> None:
        """Pass a frame to the assistant.

        Parameters
        ----------
        frame : mapping from str to float
            The frame's values, by channel.
        situation : Situation
            The state of the cell.
        """
        self.assistant.update(frame, situation.time, bench=situation.bench, asked=situation.asked)

    def decide(self, situation: Situation) -> Move | None:
        """Ask the assistant.

        Parameters
        ----------
        situation : Situation
            The state of the cell.

        Returns
        -------
        Move or None
            The move to begin now, or None to wait and ask again shortly.
        """
        return self.assistant.decide()


class ByTimetable(Policy):
    """A baseline that sees no signal, and expects the worker to keep to the examples' times.

    Its clock stops while the worker waits, and it never clears the bin in use.

    Parameters
    ----------
    cell : Cell
        The bins, the bench and the robot's times.
    examples : sequence of Recording
        Labelled recordings. One is a plain timetable; several count as equally likely futures.
    """

    def __init__(self, cell: Cell, examples: Sequence[Recording]) -> None:
        self.scheduler = Scheduler(cell)
        self._examples = examples

    def decide(self, situation: Situation) -> Move | None:
        """Ask the scheduler, with the rest of each example as a future.

        Parameters
        ----------
        situation : Situation
            The state of the cell.

        Returns
        -------
        Move or None
            The move to begin now, or None to wait and ask again shortly.
        """
        period, futures = self._examples[0].clock.period, []
        for example in self._examples:
            now, scale = situation.worked / period, example.clock.period / period
            steps = [
                Segment(label, max(round(start * scale - now), 0), round(end * scale - now))
                for label, start, end in example.labels or ()
            ]
            futures.append([step for step in steps if step.end > 0])
        move = self.scheduler.choose(futures, period, situation.bench, situation.asked)
        return None if move == ("clear", situation.in_use) else move


class OnDemand(Policy):
    """A baseline that fetches a bin when the worker asks for it, and knows which is in use.

    Parameters
    ----------
    cell : Cell
        The bins, the bench and the robot's times.
    examples : sequence of Recording
        Labelled recordings. The bin that least often came next in them is the one cleared.
    keep_free : bool
        Clear a place ahead of time, so that the worker waits for one move and not for two.
    """

    def __init__(self, cell: Cell, examples: Sequence[Recording], *, keep_free: bool) -> None:
        self._places, self._keep_free = cell.places, keep_free
        self._follows: Counter[tuple[str | None, str]] = Counter()
        for example in examples:
            bins = [cell.bins[x.label] for x in example.labels or () if x.label in cell.bins]
            self._follows.update(pairwise(name for name, _ in groupby(bins)))

    def decide(self, situation: Situation) -> Move | None:
        """Serve the worker's request, or make room.

        Parameters
        ----------
        situation : Situation
            The state of the cell.

        Returns
        -------
        Move or None
            The move to begin now, or None to wait and ask again shortly.
        """
        if len(situation.bench) < self._places:
            return None if situation.asked is None else Move("fetch", situation.asked)
        spare = sorted(situation.bench - {situation.in_use})
        ahead = self._keep_free and spare and situation.in_use is not None
        if situation.asked is None and not ahead:
            return None
        return Move("clear", min(spare, key=lambda name: self._follows[situation.in_use, name]))
