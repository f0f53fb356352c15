"""What a user has fixed in one recording."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from actparse.data.segments import BACKGROUND, Segment

# The label of frames on which there is neither a fact nor a proposal.
UNLABELLED = ""


@dataclass(frozen=True)
class UserFacts:
    """Frames whose label is fixed, and the `cuts`: frames at which a step is fixed to begin.

    Spans are in order and do not overlap. Each cut is at the edge of one, and two of one label
    meet only at a cut, so equal facts compare equal.
    """

    spans: tuple[Segment, ...] = ()
    cuts: tuple[int, ...] = ()

    @classmethod
    def of_labels(cls, labels: Sequence[Segment]) -> UserFacts:
        """Every step and boundary of a labelled recording."""
        return _tidy((Segment(*step) for step in labels), (step.start for step in labels))

    def __bool__(self) -> bool:
        return bool(self.spans or self.cuts)

    def __xor__(self, other: UserFacts) -> UserFacts:
        """What only one of the two has. Applied to either, that gives the other."""
        spans = sorted({*self.spans} ^ {*other.spans}, key=lambda span: (span.start, span))
        return UserFacts(tuple(spans), tuple(sorted({*self.cuts} ^ {*other.cuts})))

    def fixing(self, label: str, start: int, end: int) -> UserFacts:
        """With the frames `[start, end)` inside one step of `label`, or free if `UNLABELLED`."""
        if start >= end:
            return self
        before = (Segment(name, first, min(last, start)) for name, first, last in self.spans)
        after = (Segment(name, max(first, end), last) for name, first, last in self.spans)
        new = [Segment(label, start, end)] * (label != UNLABELLED)
        return _tidy([*before, *new, *after], (cut for cut in self.cuts if not start < cut < end))

    def cutting(self, *frames: int) -> UserFacts:
        """With a boundary before each of `frames`."""
        return _tidy(self.spans, (*self.cuts, *frames))

    def joining(self, frame: int) -> UserFacts:
        """With no boundary fixed before `frame`."""
        return _tidy(self.spans, (cut for cut in self.cuts if cut != frame))


def _tidy(spans: Iterable[Segment], cuts: Iterable[int]) -> UserFacts:
    """Split spans at cuts, and join those that no cut parts. Background has no boundary in it."""
    ordered = sorted(wanted := set(cuts) - {0})
    pieces: list[Segment] = []
    for label, start, end in spans:
        inner = ordered[bisect_right(ordered, start) : bisect_left(ordered, end)]
        for first, last in pairwise([start, *inner, end]) if start < end else ():
            meets = bool(pieces) and (pieces[-1].label, pieces[-1].end) == (label, first)
            joins = meets and (label == BACKGROUND or first not in wanted)
            pieces.append(Segment(label, pieces.pop().start if joins else first, last))
    edges = {edge for _, start, end in pieces for edge in (start, end)}
    return UserFacts(tuple(pieces), tuple(sorted(wanted & edges)))
