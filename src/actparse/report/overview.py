"""Figures over all the recordings of a report. Lengths are on the recordings' clocks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from actparse import web
from actparse.report.entry import Entry
from actparse.study import Study
from actparse.study.files import csv_text

_MOST_CONFUSIONS = 50


def cycles(study: Study) -> list[tuple[Any, ...]]:
    """Each cycle in the study's order, as a span whose label is its verdict, and more."""
    places = {each.name: place for place, each in enumerate(study.observations)}
    return [
        (
            *(row.verdict, row.start_frame, row.end_frame),
            *(places[row.recording], row.cycle, row.complete, row.variant, row.reason),
        )
        for row in study.cycle_rows
    ]


def downloads(study: Study) -> dict[str, str]:
    """The study's tables as CSV, packed, by their files' names."""
    return {
        f"{name}.csv": web.packed(csv_text(table).encode("utf-8", "backslashreplace"))
        for name, table in study.tables().items()
        if table.rows or name != "notes"
    }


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
