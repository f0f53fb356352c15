"""Labelling frames at a level of the hierarchy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.errors import UsageError


def arcs_at_depth(lineages: Iterable[Sequence[str]], depth: int) -> dict[str, Ints]:
    """Arcs by their name at `depth`. Each arc's lineage is its names, outermost first."""
    if depth < 0:
        raise UsageError(f"A level is a depth of 0 or more, not {depth}.")
    groups: dict[str, list[int]] = {}
    for arc, names in enumerate(lineages):
        groups.setdefault(names[min(depth, len(names) - 1)], []).append(arc)
    return {name: np.array(arcs) for name, arcs in groups.items()}


def likeliest(names: Iterable[str], chances: Floats, rest: str) -> list[str]:
    """The top label of each row of (frames, names). `rest` has what a row lacks of 1."""
    choices = np.array([*names, rest], dtype=object)
    return choices[np.column_stack([chances, 1 - chances.sum(axis=1)]).argmax(axis=1)].tolist()
