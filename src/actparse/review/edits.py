"""The edits that a user can make. Each turns facts into new facts, given the steps in view."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from actparse.data.segments import BACKGROUND, Segment
from actparse.errors import UsageError
from actparse.io.names import tidy
from actparse.review.facts import UNLABELLED, UserFacts

LONGEST_NAME = 200
# Moving a boundary vouches for this share of the step on each side.
_VOUCHED_SHARE = 0.25

_Frame = Annotated[int, Meta(ge=0)]


class Rename(Struct, tag="rename"):
    """These frames lie in one step of this label, whose boundaries stay as free as they were."""

    label: str
    start: _Frame
    end: _Frame

    def applied(self, facts: UserFacts, steps: Sequence[Segment]) -> UserFacts:
        """The facts after this edit."""
        _check_stretch(self.start, self.end, steps)
        return facts.fixing(_step_name(self.label), self.start, self.end)


class Draw(Rename, tag="draw"):
    """Exactly these frames are one step of this label."""

    def applied(self, facts: UserFacts, steps: Sequence[Segment]) -> UserFacts:
        """The facts after this edit."""
        inner = (edge for edge in (self.start, self.end) if edge < steps[-1].end)
        return super().applied(facts, steps).cutting(*inner)


class Release(Struct, tag="release"):
    """Nothing is fixed on these frames any more."""

    start: _Frame
    end: _Frame

    def applied(self, facts: UserFacts, steps: Sequence[Segment]) -> UserFacts:
        """The facts after this edit."""
        _check_stretch(self.start, self.end, steps)
        return facts.fixing(UNLABELLED, self.start, self.end)


class MoveBoundary(Struct, tag="move"):
    """The step that begins at `boundary` begins at `to`."""

    boundary: _Frame
    to: _Frame

    def applied(self, facts: UserFacts, steps: Sequence[Segment]) -> UserFacts:
        """The facts after this edit."""
        index, old, new = _step_at(steps, self.boundary), self.boundary, self.to
        before, after = steps[index - 1], steps[index]
        if not (index and after.start == old and before.start < new < after.end):
            raise UsageError("A boundary stays between the two steps that it parts.")
        first = min(old, new - _vouched(new - before.start))
        last = max(old, new + _vouched(after.end - new))
        moved = facts.joining(old).fixing(before.label, first, new).fixing(after.label, new, last)
        return moved.cutting(new)


class SplitStep(Struct, tag="split"):
    """The step around `frame` is done twice, the second time from there on."""

    frame: _Frame

    def applied(self, facts: UserFacts, steps: Sequence[Segment]) -> UserFacts:
        """The facts after this edit."""
        step = steps[_step_at(steps, self.frame)]
        if step.label in (UNLABELLED, BACKGROUND) or step.start == self.frame:
            raise UsageError("Put the playhead inside a step to split it there.")
        return facts.fixing(*step).cutting(self.frame)


class MergeSteps(Struct, tag="merge"):
    """The step around `frame` takes in the next, and across a gap its own repeat."""

    frame: _Frame

    def applied(self, facts: UserFacts, steps: Sequence[Segment]) -> UserFacts:
        """The facts after this edit."""
        index = _step_at(steps, self.frame)
        step, *later = steps[index : index + 3]
        if step.label == UNLABELLED or not later:
            raise UsageError("Put the playhead in a step that has another after it.")
        bridges = later[0].label in (BACKGROUND, UNLABELLED) and later[-1].label == step.label
        return facts.fixing(step.label, step.start, later[-1 if bridges else 0].end)


StepEdit = Rename | Draw | Release | MoveBoundary | SplitStep | MergeSteps


def _step_name(typed: str) -> str:
    """A name as a label file will give it back."""
    name = tidy(typed)
    if not 0 < len(name) <= LONGEST_NAME or any(letter < " " for letter in name):
        raise UsageError(f"A step's name is one line of 1 to {LONGEST_NAME} characters.")
    return name


def _step_at(steps: Sequence[Segment], frame: int) -> int:
    _check_stretch(frame, frame + 1, steps)
    return bisect_right(steps, frame, key=lambda step: step.start) - 1


def _check_stretch(start: int, end: int, steps: Sequence[Segment]) -> None:
    if not start < end <= steps[-1].end:
        raise UsageError(f"Frames {start} to {end} are no stretch of the {steps[-1].end} frames.")


def _vouched(length: int) -> int:
    return max(round(_VOUCHED_SHARE * length), 1)
