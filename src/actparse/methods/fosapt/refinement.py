"""Moving the boundaries of finished segments to where they are most likely (FOSAPT III-K)."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.methods.changepoints.actions import BinnedActions
from actparse.methods.changepoints.frame_buffer import FrameBuffer
from actparse.methods.changepoints.future_list import TaskNetwork
from actparse.methods.changepoints.pooling import whole_likelihoods
from actparse.methods.changepoints.search import ParticlePath
from actparse.methods.totals import running_totals

_PORTION = 0.45  # of either step. Under a half, so that neighbouring boundaries cannot cross
_SLICE = 32  # frames scored in one update, which keeps its time close to that of any other


class _StepBoundary(NamedTuple):
    """Action `before` gives way to `after` at `frame`. `end` is None while `after` goes on."""

    before: int
    after: int
    start: int
    frame: int
    end: int | None


class BoundaryRefiner:
    """Refines boundaries while the stream goes on, with one bounded slice of work per frame.

    The paper uses a thread, but what that had finished by a given frame would be chance. A
    boundary is refined once it has stood for `settling` frames.
    """

    def __init__(
        self, actions: BinnedActions, network: TaskNetwork, frames: FrameBuffer, settling: int
    ) -> None:
        self._actions, self._network, self._frames = actions, network, frames
        self._settling = settling
        self._path: ParticlePath = ()
        self._waiting: dict[_StepBoundary, int] = {}  # the frame from which each may be refined
        self._done: set[_StepBoundary] = set()
        self._moved: dict[tuple[int, int, int], int] = {}
        self._job: Iterator[None] | None = None
        self.refined: ParticlePath = ()

    def update(self, path: ParticlePath) -> None:
        """Follow the search's `path`, and do one slice of work."""
        now = self._frames.now
        if path != self._path:
            self._follow(path, None)
        if self._job is None:
            due = next((b for b, frame in self._waiting.items() if frame <= now), None)
            self._job = None if due is None else self._refine(due)
        if self._job is not None and next(self._job, True):
            self._job = None

    def finish(self, path: ParticlePath) -> None:
        """End the last segment, and refine all that is left."""
        self._follow(path, self._frames.now)
        for boundary in list(self._waiting):
            list(self._refine(boundary))

    def _follow(self, path: ParticlePath, last_end: int | None) -> None:
        """Queue the new boundaries of `path`, and forget those that it no longer has."""
        action = self._network.action
        ends = [*(start for _, start in path[2:]), last_end]
        boundaries = [
            _StepBoundary(action[first], action[second], start, frame, end)
            for (first, start), (second, frame), end in zip(path, path[1:], ends, strict=False)
        ]
        due = self._frames.now + self._settling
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

    def _refine(self, boundary: _StepBoundary) -> Iterator[None]:
        """Try each frame near `boundary`, yielding after each slice of work."""
        before, after, start, frame, end = boundary
        actions, now = self._actions, self._frames.now
        start = max(start, frame - int(actions.lifetimes[before]))
        end = end or max(frame + round(actions.lengths[after]), now)
        end = min(end, frame + int(actions.lifetimes[after]))
        seen = min(end, now)
        tried = np.arange(
            frame - int(_PORTION * (frame - start)), frame + int(_PORTION * (seen - frame)) + 1
        )
        earlier = yield from self._totals(before, start, tried[-1])
        later = yield from self._totals(after, tried[0], seen)
        if earlier is not None and later is not None:
            scores = (
                whole_likelihoods(earlier, np.zeros_like(tried), tried - start)
                + whole_likelihoods(later, tried - tried[0], np.full_like(tried, end - tried[0]))
                + np.take(actions.log_ending[before], tried - start)
                + np.take(actions.log_ending[after], end - tried)
            )
            self._moved[_key(boundary)] = int(tried[scores.argmax()])
            self._apply()
        self._waiting.pop(boundary, None)
        self._done.add(boundary)

    def _totals(self, action: int, begin: int, end: int) -> Generator[None, None, Floats | None]:
        """Running totals of an action's likelihoods, or None if the frames are long gone."""
        slices = []
        for first in range(begin, end, _SLICE):
            if first < self._frames.oldest:
                return None
            slices.append(self._frames.likelihoods(action, first, min(first + _SLICE, end)))
            yield
        return running_totals(np.concatenate(slices))


def _key(boundary: _StepBoundary) -> tuple[int, int, int]:
    """Leaves out the steps' other ends, so a refinement holds while only those change."""
    return boundary.before, boundary.after, boundary.frame
