"""The order of a task's steps, and how often the training labels depart from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.grammar import Grammar
from actparse.grammar.alignment import Edit
from actparse.model.task.deviations import align_steps
from actparse.model.task.order import DeviationRates
from actparse.model.task.task import Task
from actparse.training.task.settings import TaskSettings


def step_orders(labels: Sequence[Sequence[Segment]], grammar: Grammar | None) -> list[list[str]]:
    """Each recording's steps in order. Background counts only if `grammar` names it."""
    ignored = {UNKNOWN} if grammar and BACKGROUND in grammar.actions else {UNKNOWN, BACKGROUND}
    return [[label for label, _, _ in _bridged(each) if label not in ignored] for each in labels]


def learn_rates(
    edits: Sequence[Sequence[Edit]], steps: int, settings: TaskSettings
) -> DeviationRates:
    """How often people deviate, from each recording's `edits` and the `steps` done in all."""
    counts = Counter(edit.kind for each in edits for edit in each)
    chances, least = steps + counts["skipped"] + settings.prior_steps, settings.least_rates

    def rate(count: int, floor: float) -> float:
        return min(max((count + 0.5) / chances, floor), settings.highest_rate)

    return least._replace(
        skip=rate(counts["skipped"] + counts["swapped"], least.skip),
        repeat=rate(counts["repeated"], least.repeat),
        jump=rate(counts["swapped"] + counts["extra"], least.jump),
        swap=rate(counts["swapped"], least.swap),
    )


def labelled_edits(task: Task, segments: Sequence[Segment]) -> list[Edit]:
    """How a recording's labels depart from the task's grammar.

    A step that is missing next to unknown time may have been done in it, and does not count.
    """
    if all(segment.label in (BACKGROUND, UNKNOWN) for segment in segments):
        return []
    steps, alignment = align_steps(task, _bridged(segments))
    return [
        edit
        for edit in alignment.edits
        if edit.label not in (BACKGROUND, UNKNOWN)
        and not (
            edit.kind == "skipped"
            and UNKNOWN in (step.label for step in steps[max(edit.position - 1, 0) :][:2])
        )
    ]


def _bridged(segments: Sequence[Segment]) -> list[Segment]:
    """`a ? a` is taken for one `a`, of which the middle was not seen."""
    joined: list[Segment] = []
    for segment in segments:
        if [before.label for before in joined[-2:]] == [segment.label, UNKNOWN]:
            joined[-2:] = [segment._replace(start=joined[-2].start)]
        else:
            joined.append(segment)
    return joined
