"""Recordings cut into their steps and put together in another order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Ints
from actparse.data.segments import BACKGROUND, Segment, resampled_labels

# The shares of a step between which it is drawn out: clear of its own start and of the next.
_LINGERING = (0.55, 0.85)


class Splice(NamedTuple):
    """A new recording: the source's frame at each of its own, and its labels."""

    frames: Ints
    labels: list[Segment]

    @classmethod
    def whole(cls, labels: Sequence[Segment]) -> Splice:
        """The source as it is."""
        return cls(np.arange(labels[-1].end), list(labels))

    @classmethod
    def of(cls, labels: Sequence[Segment], order: Sequence[int], leads: Ints | int = 0) -> Splice:
        """The segments at the places `order`.

        A step is under way a little before its label begins. So at a seam, the `leads` frames
        that came before the later segment take the place of the end of the earlier one.
        """
        frames = np.concatenate(
            [np.arange(labels[place].start, labels[place].end) for place in order]
        )
        spliced: list[Segment] = []
        now, leads = 0, np.broadcast_to(leads, len(order))
        for turn, place in enumerate(order):
            label, start, end = labels[place]
            if turn and place:
                earlier, original = labels[order[turn - 1]], labels[place - 1]
                if (earlier.label == BACKGROUND) == (original.label == BACKGROUND):
                    lead = min(leads[turn], *((s.end - s.start) // 2 for s in (earlier, original)))
                    frames[now - lead : now] = np.arange(start - lead, start)
            joins = turn and label == BACKGROUND == spliced[-1].label
            spliced.append(Segment(label, spliced.pop().start if joins else now, now + end - start))
            now += end - start
        return cls(frames, spliced)

    def resampled(self, factor: float) -> Splice:
        """`factor` times as long. Each frame takes the latest old one."""
        sources = (np.arange(max(int(len(self.frames) * factor), 1)) / factor).astype(np.intp)
        return self._at(sources)

    def part(self, begin: int, end: int) -> Splice:
        """Frames `[begin, end)`."""
        return self._at(np.arange(begin, min(end, len(self.frames))))

    def _at(self, sources: Ints) -> Splice:
        return Splice(self.frames[sources], resampled_labels(self.labels, sources))


def shuffled_order(
    labels: Sequence[Segment], rng: np.random.Generator, *, repeats: float, gaps: float
) -> list[int]:
    """The steps in a random order, with background in its places.

    Each step comes twice with the chance `repeats`, and background between steps is kept with the
    chance `gaps`.
    """
    places = [place for place, step in enumerate(labels) if step.label != BACKGROUND]
    moved, order = dict(zip(places, rng.permutation(places).tolist(), strict=True)), []
    for place in range(len(labels)):
        if place in moved:
            order += [moved[place]] * (1 + (rng.random() < repeats))
        elif place in (0, len(labels) - 1) or rng.random() < gaps:
            order.append(place)
    return order


def lingering(labels: Sequence[Segment], factors: Mapping[int, float]) -> Splice:
    """The segments at some places last `factors` times as long, at their usual pace.

    A stretch after the middle runs back and forth, so that the signal has no seam.
    """
    parts, stretched, now = [], [], 0
    for place, (label, start, end) in enumerate(labels):
        low, high = (start + int(share * (end - start)) for share in _LINGERING)
        turn = np.r_[high - 2 : low : -1, low:high]
        count = round((factors.get(place, 1) - 1) * (end - start) / max(len(turn), 2))
        parts.append(np.r_[start:high, np.tile(turn, count * (high - low > 1)), high:end])
        stretched.append(Segment(label, now, now := now + len(parts[-1])))
    return Splice(np.concatenate(parts), stretched)
