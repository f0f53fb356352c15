"""Hard facts about one recording: spans, marks and a list of steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Ints
from actparse.data.segments import BACKGROUND, Segment
from actparse.errors import DataError


class Mark(NamedTuple):
    """One frame whose label is known."""

    label: str
    frame: int


@dataclass(frozen=True, init=False)
class Known:
    """What is known about a recording, in its frames. Any mix will do, and all are hard facts.

    A label is an action, `background`, or for a model `?`, a step that it has never seen. Facts
    are checked against each other where they are used: by a `Recording` or in a parse.

    Parameters
    ----------
    spans : sequence of (label, start, end)
        The frames `[start, end)` have this label. Its step may begin earlier and end later.
    marks : sequence of (label, frame)
        This frame has this label.
    steps : sequence of str, optional
        Exactly these steps happen, in this order, with background anywhere between. `background`
        is dropped from the list, and an empty list says that no step happens.
    whole : bool
        The recording holds whole cycles: it neither starts late nor stops early.

    Raises
    ------
    DataError
        If a fact has the wrong form, or a span does not end after it starts.

    Examples
    --------
    >>> known = Known(spans=[("cut", 120, 300)], marks=[("mix", 410)], steps=["cut", "mix"])
    >>> known.part(200, 500)
    Known(spans=[('cut', 0, 100)], marks=[('mix', 210)])
    """

    spans: tuple[Segment, ...]
    marks: tuple[Mark, ...]
    steps: tuple[str, ...] | None
    whole: bool

    def __init__(
        self,
        spans: Sequence[tuple[str, int, int]] | None = (),
        marks: Sequence[tuple[str, int]] | None = (),
        steps: Sequence[str] | None = None,
        whole: bool = False,
    ) -> None:
        segments = tuple(Segment(*_fact(item, "span")) for item in _items(spans, "spans"))
        for label, start, end in segments:
            if end <= start:
                raise DataError(f"The span {(label, start, end)} must end after it starts.")
        points = tuple(Mark(*_fact(item, "mark")) for item in _items(marks, "marks"))
        object.__setattr__(self, "spans", segments)
        object.__setattr__(self, "marks", points)
        object.__setattr__(self, "steps", None if steps is None else _checked_steps(steps))
        object.__setattr__(self, "whole", bool(whole))

    def __bool__(self) -> bool:
        return bool(self.spans or self.marks or self.steps is not None or self.whole)

    def __repr__(self) -> str:
        fields = {
            "spans": [tuple(span) for span in self.spans] or None,
            "marks": [tuple(mark) for mark in self.marks] or None,
            "steps": None if self.steps is None else list(self.steps),
            "whole": self.whole or None,
        }
        given = (f"{name}={value}" for name, value in fields.items() if value is not None)
        return f"Known({', '.join(given)})"

    @property
    def stretches(self) -> list[Segment]:
        """The spans, and the marks as spans of one frame, by start."""
        marked = (Segment(label, frame, frame + 1) for label, frame in self.marks)
        return sorted((*self.spans, *marked), key=lambda stretch: stretch.start)

    @property
    def labels(self) -> tuple[str, ...]:
        """Each label that a fact names, once."""
        named = (fact[0] for facts in (self.spans, self.marks) for fact in facts)
        return tuple(dict.fromkeys((*named, *(self.steps or ()))))

    def contradiction(self, length: int) -> str | None:
        """Why these facts cannot all hold of a recording, whatever its task.

        Parameters
        ----------
        length : int
            The recording's number of frames.

        Returns
        -------
        str or None
            A sentence that names the facts at fault, or None if there are none.
        """
        stretches = self.stretches
        for stretch in stretches:
            if stretch.start < 0 or stretch.end > length:
                return f"The known {describe(stretch)} lies outside the {length} frames."
        if self.steps is not None and len(self.steps) > length:
            return f"The {len(self.steps)} known steps do not fit in {length} frames."
        return _overlap(stretches) or _disorder(stretches, self.steps)

    def part(self, begin: int, end: int) -> Known:
        """What still holds of a part of the recording.

        Parameters
        ----------
        begin, end : int
            The frames `[begin, end)`.

        Returns
        -------
        Known
            Spans and marks, counted from `begin`. The list of steps and `whole` say nothing
            certain about a part, and are dropped.
        """
        spans = [
            (label, max(start, begin) - begin, min(stop, end) - begin)
            for label, start, stop in self.spans
            if max(start, begin) < min(stop, end)
        ]
        marks = [(label, frame - begin) for label, frame in self.marks if begin <= frame < end]
        return Known(spans, marks)

    def on_cells(self, boundaries: ArrayLike) -> Known:
        """The same facts at another rate, at which each new frame is a cell of the old ones.

        A cell has the label of the known frames in it. Where two labels meet in one cell, the
        earlier keeps it, and the later gets at least the next. `cut_cells` prevents that.

        Parameters
        ----------
        boundaries : (cells + 1,) int array_like
            Cell `i` is the frames from `boundaries[i]` up to `boundaries[i + 1]`. Where the two
            are equal, as at a higher rate, it lies in the frame `boundaries[i]`.

        Returns
        -------
        Known
            In cells.
        """
        edges = np.asarray(boundaries)
        starts, ends = edges[:-1], np.maximum(edges[1:], edges[:-1] + 1)
        moved: dict[Segment, Segment] = {}
        label, taken, reached = None, 0, 0
        for stretch in self.stretches:
            if stretch.label != label:
                label, taken = stretch.label, reached
            first = max(int(ends.searchsorted(stretch.start, "right")), taken)
            last = max(int(starts.searchsorted(stretch.end)), first + 1)
            if first < len(starts):
                moved[stretch], reached = Segment(label, first, last), max(reached, last)
        marked = (moved.get(Segment(label, frame, frame + 1)) for label, frame in self.marks)
        return replace(
            self,
            spans=tuple(moved[span] for span in self.spans if span in moved),
            marks=tuple(Mark(cells.label, cells.end - 1) for cells in marked if cells),
        )

    def cut_cells(self, boundaries: ArrayLike) -> Ints:
        """Cut cells so that `on_cells` moves no fact, and closes no gap between two facts.

        Parameters
        ----------
        boundaries : (cells + 1,) int array_like
            As in `on_cells`.

        Returns
        -------
        int array
            `boundaries`, with the facing edges of any two facts that have no whole cell between.
        """
        edges, stretches = np.asarray(boundaries, dtype=np.int64), self.stretches
        ends = np.maximum.accumulate([0, *(stretch.end for stretch in stretches)])
        starts = np.array([*(stretch.start for stretch in stretches), edges[-1]])
        between = edges.searchsorted(starts, "right") - edges.searchsorted(ends)
        crowded = (ends <= starts) & (between < 2)
        cuts = np.setdiff1d(np.append(ends[crowded], starts[crowded]), edges)
        return np.sort(np.append(edges, cuts))


def describe(stretch: Segment) -> str:
    """A span or a mark, for a message."""
    label, start, end = stretch
    where = f"at frame {start}" if end == start + 1 else f"on frames {start} to {end}"
    return f"{label!r} {where}"


def _overlap(stretches: Sequence[Segment]) -> str | None:
    furthest = None
    for stretch in stretches:
        if furthest and stretch.start < furthest.end and stretch.label != furthest.label:
            return (
                f"The known {describe(stretch)} contradicts {describe(furthest)}. "
                "A frame has one label."
            )
        if not furthest or stretch.end > furthest.end:
            furthest = stretch
    return None


def _disorder(stretches: Sequence[Segment], steps: Sequence[str] | None) -> str | None:
    """Each change of label needs a later step of the list."""
    if steps is None:
        return None
    left, before = iter(steps), None
    for stretch in stretches:
        label = stretch.label
        if label != BACKGROUND and label not in steps:
            return f"The known {describe(stretch)} is not in the list of steps. Add it there."
        if label != BACKGROUND and not (before and before.label == label) and label not in left:
            assert before is not None
            return (
                f"The known {describe(stretch)} follows {describe(before)}, but the list of "
                f"steps has no further {label!r} by then."
            )
        before = stretch
    return None


def _items(given: Any, kind: str) -> list[Any]:
    if isinstance(given, str) or not (given is None or np.iterable(given)):
        raise DataError(f"The known {kind} must be a list, not {given!r}.")
    return [] if given is None else list(given)


def _fact(item: Any, kind: str) -> tuple[Any, ...]:
    form, count = ("(label, start, end)", 2) if kind == "span" else ("(label, frame)", 1)
    try:
        label, *frames = item
        whole = [int(frame) for frame in frames]
        if isinstance(label, str) and label and len(whole) == count and whole == frames:
            return (str(label), *whole)
    except (TypeError, ValueError, OverflowError):
        pass
    raise DataError(f"{item!r} is not a {kind}. Give a list of {form} in whole frames.")


def _checked_steps(given: Any) -> tuple[str, ...]:
    steps = _items(given, "steps")
    for step in steps:
        if not (isinstance(step, str) and step):
            raise DataError(f"{step!r} is not a step. Give a list of the actions' names.")
    return tuple(str(step) for step in steps if step != BACKGROUND)
