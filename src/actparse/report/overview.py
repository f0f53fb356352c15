"""Figures over all the recordings of a report. Lengths are on the recordings' clocks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.report.entry import Entry

_MOST_CONFUSIONS = 50


def cycle_times(entries: Sequence[Entry]) -> dict[str, Any] | None:
    """The 10%, 50% and 90% lengths of a run through the task."""
    lengths = [(c.end - c.start) * entry.clock.period for entry in entries for c in entry.cycles]
    return _spread(lengths) if lengths else None


def variation(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """Each action's lengths, those with the widest range from 10% to 90% first."""
    lengths = defaultdict(list)
    for entry in entries:
        for label, start, end in entry.steps:
            if label not in (BACKGROUND, UNKNOWN):
                lengths[label].append((end - start) * entry.clock.period)
    rows = [{"label": label, **_spread(seen)} for label, seen in lengths.items()]
    return sorted(rows, key=lambda row: row["low"] - row["high"])


def confusions(entries: Sequence[Entry]) -> dict[str, Any]:
    """The pairs of actions with the most time confused.

    They are measured on the labelled recordings. With none, they are what probabilities expect.
    """
    labelled = [entry for entry in entries if entry.truth is not None]
    totals: dict[str, float] = defaultdict(float)
    confused: dict[tuple[str, str], float] = defaultdict(float)
    for entry in labelled or entries:
        for (actual, given), frames in entry.confusions.items():
            totals[actual] += frames * entry.clock.period
            if actual != given:
                confused[actual, given] += frames * entry.clock.period
    worst = sorted(confused.items(), key=lambda item: -item[1])[:_MOST_CONFUSIONS]
    pairs = [
        {"actual": actual, "given": given, "length": length, "share": length / totals[actual]}
        for (actual, given), length in worst
    ]
    return {"measured": bool(labelled), "pairs": pairs}


def _spread(lengths: Sequence[float]) -> dict[str, Any]:
    low, median, high = np.quantile(lengths, [0.1, 0.5, 0.9]).tolist()
    return {"count": len(lengths), "low": low, "median": median, "high": high}
