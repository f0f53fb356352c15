"""Moving the boundaries of finished segments to where they are most likely (FOSAPT III-K)."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.methods.changepoints.classifiers import running_totals, whole_likelihoods
from actparse.methods.changepoints.learned import Learned
from actparse.methods.changepoints.network import Network
from actparse.methods.changepoints.search import Path
from actparse.methods.changepoints.window import Window

_PORTION = 0.45  # under a half, so that neighbouring boundaries cannot cross
_SLICE = 32


class Boundary(NamedTuple):
    """Action `before` gives way to `after` at `frame`. `end` is None while `after` goes on."""

    before: int
    after: int
    start: int
    frame: int
    end: int | None


class Refiner:
    """Searches beside the stream, one bounded slice per frame.

    A thread would do the same work, but what it had finished by a given frame would be chance.
    """

    def __init__(self, learned: Learned, network: Network, window: Window, patience: int) -> None:
        self._learned, self._network, self._window = learned, network, window
        self._patience = patience
        self._path: Path = ()
        self._waiting: dict[Boundary, int] = {}  # the frame from which each may be refined
        self._done: set[Boundary] = set()
        self._moved: dict[tuple[int, int, int], int] = {}
        self._job: Iterator[None] | None = None
        self.refined: Path = ()

    def update(self, path: Path) -> None:
        """Follow the search's `path`, and do one slice of work."""
        now = self._window.now
        if path != self._path:
            self._follow(path, None)
        if self._job is None:
            due = next((b for b, frame in self._waiting.items() if frame <= now), None)
            self._job = None if due is None else self._refine(due)
        if self._job is not None and next(self._job, True):
            self._job = None

    def finish(self, path: Path) -> None:
        """End the last segment, and refine all that is left."""
        self._follow(path, self._window.now)
        for boundary in list(self._waiting):
            list(self._refine(boundary))

    def _follow(self, path: Path, last_end: int | None) -> None:
        action = self._network.action
        ends = [*(start for _, start in path[2:]), last_end]
        boundaries = [
            Boundary(action[first], action[second], start, frame, end)
            for (first, start), (second, frame), end in zip(path, path[1:], ends, strict=False)
        ]
        due = self._window.now + self._patience
        self._path = path
        self._done &= set(boundaries)
        self._waiting = {b: self._waiting.get(b, due) for b in boundaries if b not in self._done}
        self._moved = {key: self._moved[key] for key in map(_key, boundaries) if key in self._moved}
        self._apply()

    def _apply(self) -> None:
        action, refined = self._network.action, list(self._path[:1])
        for (first, _), (second, frame) in zip(self._path, self._path[1:], strict=False):
            moved = self._moved.get((action[first], action[second], frame), frame)
            refined.append((second, max(moved, refined[-1][1] + 1)))
        self.refined = tuple(refined)

    def _refine(self, boundary: Boundary) -> Iterator[None]:
        before, after, start, frame, end = boundary
        learned, now = self._learned, self._window.now
        start = max(start, frame - int(learned.lifetimes[before]))
        end = end or max(frame + round(learned.lengths[after]), now)
        end = min(end, frame + int(learned.lifetimes[after]))
        seen = min(end, now)
        frames = np.arange(
            frame - int(_PORTION * (frame - start)), frame + int(_PORTION * (seen - frame)) + 1
        )
        earlier = yield from self._totals(before, start, frames[-1])
        later = yield from self._totals(after, frames[0], seen)
        if earlier is not None and later is not None:
            scores = (
                whole_likelihoods(earlier, np.zeros_like(frames), frames - start)
                + whole_likelihoods(
                    later, frames - frames[0], np.full_like(frames, end - frames[0])
                )
                + np.take(learned.log_ending[before], frames - start)
                + np.take(learned.log_ending[after], end - frames)
            )
            self._moved[_key(boundary)] = int(frames[scores.argmax()])
            self._apply()
        self._waiting.pop(boundary, None)
        self._done.add(boundary)

    def _totals(self, action: int, begin: int, end: int) -> Generator[None, None, Floats | None]:
        """Running totals of an action's likelihoods, or None if the frames are long gone."""
        slices = []
        for first in range(begin, end, _SLICE):
            if first < self._window.oldest:
                return None
            slices.append(self._window.likelihoods(action, first, min(first + _SLICE, end)))
            yield
        return running_totals(np.concatenate(slices))


def _key(boundary: Boundary) -> tuple[int, int, int]:
    """A refinement stands while its neighbours' far ends change, until it is done again."""
    return boundary.before, boundary.after, boundary.frame
