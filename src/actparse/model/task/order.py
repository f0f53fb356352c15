"""How often people depart from a grammar's order."""

from __future__ import annotations

from typing import NamedTuple

from actparse.storage import Chance


class DeviationRates(NamedTuple):
    """The chances of leaving a step out, of doing it again, and of going elsewhere after it.

    `pause` is the chance of standing still after a phase, and `swap` that of doing the next step
    first.
    """

    skip: Chance = 0.0
    repeat: Chance = 0.0
    jump: Chance = 0.0
    pause: Chance = 0.0
    swap: Chance = 0.0
