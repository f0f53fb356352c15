"""What a study keeps of one parsed recording."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from actparse.data.clock import Clock
from actparse.data.cycle import Cycle
from actparse.data.records import Deviation
from actparse.data.segments import TimedSegment

if TYPE_CHECKING:
    from actparse.model.base import Model
    from actparse.model.segmentation import Segmentation


@dataclass(frozen=True, eq=False)
class Observation:
    """One recording's part of a study. `observe` makes it.

    Attributes
    ----------
    name : str
        The recording's name.
    clock : Clock
        Turns its frames into the study's seconds.
    length : int
        Its number of frames.
    steps : sequence of TimedSegment
        The parsed steps, with background.
    deviations : sequence of Deviation
        The parse's departures from the task.
    cycles : sequence of Cycle
        Each run through the task.
    notices : sequence of str
        What the reader should know about the signal.
    checks : mapping of str to float, or None
        The model's `checks`, if the model was given.
    """

    name: str
    clock: Clock
    length: int
    steps: Sequence[TimedSegment]
    deviations: Sequence[Deviation]
    cycles: Sequence[Cycle]
    notices: Sequence[str]
    checks: Mapping[str, float] | None


def observe(name: str, parse: Segmentation, model: Model | None = None) -> Observation:
    """Reduce a parse to what a study needs.

    Parameters
    ----------
    name : str
        The recording's name.
    parse : Segmentation
        The result of `model.parse`.
    model : Model, optional
        Says which steps it can check, and gives its rate to a recording that has no clock, as
        it did to parse it.

    Returns
    -------
    Observation
        Small enough to keep many, or to send between processes.
    """
    clock, notices = parse.clock, list(parse.notices)
    if not clock.rate and model and model.rate:
        clock = Clock(model.rate)
        notices.append(f"It has no clock, so its times assume the model's {model.rate:g} Hz.")
    checks = None if model is None else dict(model.checks)
    return Observation(
        name, clock, parse.length, parse.segments, parse.deviations, parse.cycles, notices, checks
    )
