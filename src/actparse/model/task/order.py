"""How often people depart from a grammar's order."""

from __future__ import annotations

from typing import NamedTuple


class DeviationRates(NamedTuple):
    """The chances of leaving a step out, doing it again or going elsewhere after it.

    `pause` is the chance of standing still after a phase.
    """

    skip: float = 0.0
    repeat: float = 0.0
    jump: float = 0.0
    pause: float = 0.0
