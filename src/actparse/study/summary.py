"""Statistics of complete cycles and their steps, over all recordings and by group."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from actparse.study.rows import CycleRow, StepRow, length_of

_COVERAGE = 0.95
_DIGITS = 6


class SummaryRow(NamedTuple):
    """The lengths of cycles, of one step, or of the idle time within a cycle.

    With no `group`, it is over all. A cycle's `label` is its variant, or None for all variants.
    `per_cycle` is the mean time that a complete cycle spends in it.
    """

    group: str | None
    kind: Literal["cycle", "step", "idle"]
    label: str | None
    unit: str
    count: int  # type: ignore[assignment]
    median: float | None = None
    mean: float | None = None
    mean_low: float | None = None
    mean_high: float | None = None
    std: float | None = None
    min: float | None = None
    q10: float | None = None
    q90: float | None = None
    max: float | None = None
    per_cycle: float | None = None
    passed: int | None = None
    failed: int | None = None
    unsure: int | None = None
    incomplete: int | None = None


def summarise_rows(
    cycles: Sequence[CycleRow], steps: Sequence[StepRow], unit: str
) -> list[SummaryRow]:
    """The rows over all, and then each group's. Steps come in the order of the task."""
    members: dict[str | None, tuple[list[CycleRow], list[StepRow]]] = defaultdict(lambda: ([], []))
    counted = [step for step in steps if step.counted]
    members[None] = list(cycles), counted
    for cycle in cycles:
        if cycle.group is not None:
            members[cycle.group][0].append(cycle)
    for step in counted:
        if step.group is not None:
            members[step.group][1].append(step)
    order = _task_order(counted)
    return [row for group, rows in members.items() for row in _of_group(group, *rows, order, unit)]


def _task_order(steps: Sequence[StepRow]) -> list[str]:
    """The labels, by how far into their cycles they come on average."""
    by_cycle, places = defaultdict(list), defaultdict(list)
    for step in steps:
        by_cycle[step.recording, step.cycle].append(step.label)
    for labels in by_cycle.values():
        for rank, label in enumerate(labels):
            places[label].append((rank + 0.5) / len(labels))
    return sorted(places, key=lambda label: np.mean(places[label]))


def _of_group(
    group: str | None,
    cycles: Sequence[CycleRow],
    steps: Sequence[StepRow],
    order: Sequence[str],
    unit: str,
) -> Iterator[SummaryRow]:
    complete = [cycle for cycle in cycles if cycle.complete]

    def part(kind: Literal["step", "idle"], label: str | None, times: list[float]) -> SummaryRow:
        row = SummaryRow(group, kind, label, unit, len(times), *_statistics(times))
        return row._replace(per_cycle=round(sum(times) / len(complete), _DIGITS))

    yield _of_cycles(group, None, cycles, unit)
    variants = Counter(cycle.variant for cycle in complete)
    for variant in sorted(filter(None, variants)) if len(variants) > 1 else ():
        yield _of_cycles(group, variant, [x for x in cycles if x.variant == variant], unit)
    lengths = defaultdict(list)
    for step in steps:
        lengths[step.label].append(length_of(step))
    yield from (part("step", label, lengths[label]) for label in order if label in lengths)
    if complete:
        yield part("idle", None, [cycle.idle_within for cycle in complete])


def _of_cycles(
    group: str | None, variant: str | None, cycles: Sequence[CycleRow], unit: str
) -> SummaryRow:
    times = [length_of(cycle) for cycle in cycles if cycle.complete]
    verdicts = Counter(cycle.verdict for cycle in cycles)
    return SummaryRow(group, "cycle", variant, unit, len(times), *_statistics(times))._replace(
        passed=verdicts["pass"],
        failed=verdicts["fail"],
        unsure=verdicts["unsure"],
        incomplete=len(cycles) - len(times),
    )


def _statistics(lengths: Sequence[float]) -> list[Any]:
    """The fields from `median` to `max`. The mean's interval is Student's, and needs two."""
    if not lengths:
        return []
    low, q10, median, q90, high = np.quantile(lengths, [0, 0.1, 0.5, 0.9, 1])
    mean, spread = np.mean(lengths), [np.nan] * 3
    if (count := len(lengths)) > 1:
        from scipy.special import stdtrit

        std = float(np.std(lengths, ddof=1))
        margin = stdtrit(count - 1, (1 + _COVERAGE) / 2) * std / np.sqrt(count)
        spread = [mean - margin, mean + margin, std]
    figures = median, mean, *spread, low, q10, q90, high
    return [None if np.isnan(figure) else round(float(figure), _DIGITS) for figure in figures]
