"""What the facts of each recording say about the order of its steps."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.training.settings import WeakSettings
from actparse.training.targets import Labels
from actparse.training.weak.sequences import CellSequence


def steps_of(labels: Labels) -> list[str]:
    """The names of the steps, in order."""
    return [label for label, _, _ in labels if label not in (BACKGROUND, UNKNOWN)]


def marked_orders(
    sequences: Sequence[CellSequence], usual: float, settings: WeakSettings
) -> list[list[str] | None]:
    """The steps of each recording that has a mark in every one, as far as their spacing tells.

    A few marks, such as corrections, say nothing about the steps between them.
    """
    rates = [len(steps_of(each.labels)) / len(each) for each in sequences if each.labels]
    rates = rates or [len(each.known.marks) / len(each) for each in sequences if each.known.marks]

    def order(sequence: CellSequence) -> list[str] | None:
        marks = sequence.known.stretches
        if not marks or sequence.known.spans:
            return None
        gaps = np.diff([0, *(mark.start for mark in marks), len(sequence)])
        enough = len(marks) >= settings.least_marked * np.median(rates) * len(sequence)
        return steps_of(marks) if enough and max(gaps) <= settings.longest_gap * usual else None

    return [order(sequence) for sequence in sequences]
