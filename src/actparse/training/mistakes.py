"""Recordings with mistakes spliced into them, since demonstrations have none."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from actparse.data.records import Deviation, DeviationKind
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.model.task.deviations import DeviationSpan
from actparse.training.splicing import Splice


class Mistake(NamedTuple):
    """One of `labels` should be reported as `kind`, near the frames `[start, end)`."""

    kind: DeviationKind
    labels: tuple[str, ...]
    start: int
    end: int

    def is_among(self, deviations: Iterable[Deviation | DeviationSpan], slack: float) -> bool:
        """Whether one of `deviations` reports it, within `slack` frames."""
        return any(
            each.kind == self.kind
            and each.label in self.labels
            and self.start - slack <= each.end
            and each.start <= self.end + slack
            for each in deviations
        )


def step_places(labels: Sequence[Segment]) -> list[int]:
    """Where the steps are among `labels`."""
    return [place for place, step in enumerate(labels) if step.label not in (BACKGROUND, UNKNOWN)]


def with_mistakes(
    labels: Sequence[Segment], wanted: Mapping[int, DeviationKind]
) -> tuple[Splice, list[Mistake]]:
    """Leave out a step, do it twice, or exchange it with the next. Background stays in its place.

    `wanted` has the kind of mistake by the step's number. They must be two or more steps apart.
    """
    places = step_places(labels)
    slots = [[place] for place in range(len(labels))]
    made = []
    for number, kind in wanted.items():
        place = last = places[number]
        if kind == "skipped":
            slots[place] = []
        elif kind == "repeated":
            slots[place] = [place, place]
        elif number + 1 < len(places):
            last = places[number + 1]
            slots[place], slots[last] = [last], [place]
        else:
            continue
        made.append((kind, place, last))
    starts = [0]
    for slot in slots:
        starts.append(starts[-1] + sum(labels[place].end - labels[place].start for place in slot))
    mistakes = [
        Mistake(kind, (labels[place].label, labels[last].label), starts[place], starts[last + 1])
        for kind, place, last in made
    ]
    return Splice.of(labels, [place for slot in slots for place in slot]), mistakes
