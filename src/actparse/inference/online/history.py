"""The steps so far, and the events that tell them, from a belief that keeps changing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.records import Deviation, Event, EventKind, State
from actparse.data.segments import BACKGROUND, Segment, TimedSegment
from actparse.inference.online.settings import DEFAULT_TRACKING, TrackingSettings

# How many steps are remembered, so that a shift of any length takes the same memory.
KEPT_STEPS = 256


class FrameEstimate(NamedTuple):
    """What a method holds after one frame.

    `steps` is its view of the latest steps, in order, the last one running; it replaces whatever
    was held from its first start on. None keeps the last view. With `continues`, the first of
    them began at some earlier, unknown frame. With no `action`, the task is not under way.
    """

    action: str | None
    probabilities: Floats
    progress: float
    steps: Sequence[Segment] | None = None
    continues: bool = False
    rules: Mapping[str, float] = {}

    def state(
        self,
        actions: Sequence[str],
        frame: int,
        time: float,
        segments: Sequence[TimedSegment],
        events: Sequence[Event],
        deviations: Sequence[Deviation] = (),
    ) -> State:
        """The belief as users get it."""
        now = (self.action, actions, self.probabilities, self.progress, self.rules)
        return State(frame, time, *now, segments, events, deviations)


class SegmentHistory:
    """A step's confidence is the highest probability that its action had while it ran."""

    def __init__(
        self, actions: Sequence[str], clock: Clock, settings: TrackingSettings = DEFAULT_TRACKING
    ) -> None:
        self.clock, self.settings = clock, settings
        self.segments: tuple[TimedSegment, ...] = ()
        # Announced steps that can still be corrected. One whose end is yet to be told has -1.
        self.told: list[Segment] = []
        self._columns = {action: column for column, action in enumerate(actions)}
        self._stale = False
        self._closed = 0  # nothing that starts before this frame is announced any more

    def update(self, belief: FrameEstimate, frames: int) -> list[Event]:
        """Take the belief after `frames` frames, and return the events that it makes sure."""
        if belief.steps:
            before, self.segments = self.segments, self.revised(belief.steps, belief.continues)
            self._stale |= self._outline(before) != self._outline(self.segments)
        if not self.segments:
            return []
        running = self.segments[-1]
        if belief.action is None:
            certainty = 1 - float(belief.probabilities.sum())
        else:
            certainty = self._probability(running.label, belief)
            confidence = max(running.confidence, certainty)
            longer = self.clock.timed(Segment(running.label, running.start, frames), confidence)
            self.segments = (*self.segments[:-1], longer)
        over = belief.action is None
        repeats = len(self.segments) > 1 and self.segments[-2].label == running.label
        young = repeats and frames - running.start < self.settings.repeat_frames
        untold_end = over and bool(self.told) and self.told[-1].end < 0
        if certainty < self.settings.event_probability or young or not (self._stale or untold_end):
            return []
        self._stale = False
        return self._announce(min(certainty, 1.0), over)

    def _probability(self, label: str, belief: FrameEstimate) -> float:
        if label in self._columns:
            return float(belief.probabilities[self._columns[label]])
        return 1 - float(belief.probabilities.sum())

    def revised(self, latest: Sequence[Segment], continues: bool) -> tuple[TimedSegment, ...]:
        """The steps so far, were they to end in `latest`. See `FrameEstimate` for both."""
        first, held, cut = latest[0], self.segments, len(self.segments)
        # A step that lies mostly within the new view is the new view's to name.
        while cut and held[cut - 1].start + held[cut - 1].end >= 2 * first.start:
            cut -= 1
        start, before = first.start, []
        if cut < len(held):
            old = held[cut]
            start = min(start, old.start)
            # If it is that step which the view begins with, its start is known after all.
            continues &= 2 * _overlap(old, first) <= old.end - max(old.start, first.start)
        if cut:
            cut -= 1
            if continues and held[cut].label == first.label:
                start = held[cut].start
            else:
                before = [Segment(held[cut].label, held[cut].start, min(held[cut].end, start))]
        steps = [*before, Segment(first.label, start, first.end), *latest[1:]]
        replaced, fresh = self.segments[cut:], []
        for step in steps:
            earlier = [old.confidence for old in replaced if _overlap(old, step) > 0]
            fresh.append(self.clock.timed(step, max(earlier, default=0.0)))
        return (self.segments[:cut] + tuple(fresh))[-KEPT_STEPS:]

    def _announce(self, certainty: float, over: bool) -> list[Event]:
        """Events that turn what was told into what is now held."""

        def event(kind: EventKind, label: str, frame: int) -> Event:
            return Event(kind, label, frame, self.clock.seconds(frame), certainty)

        now = self.segments[-1].end
        held = [
            step
            for step in self.segments[-2 * self.settings.correctable_steps :]
            if step.label != BACKGROUND
        ]
        held = [step for step in held if step.start + step.end > 2 * self._closed]
        horizon = self.segments[-2 * self.settings.correctable_steps :][0].start
        corrections: list[Event] = []
        matches: dict[int, Segment] = {}
        for told in self.told:
            span = Segment(told.label, told.start, now if told.end < 0 else told.end)
            free = range(max(matches, default=-1) + 1, len(held))
            fitting = [n for n in free if _overlap(span, held[n]) > 0]
            if fitting:
                # The step that began nearest, since a running one overlaps all of its repeats.
                matches[min(fitting, key=lambda n: abs(held[n].start - span.start))] = told
            elif span.end > horizon:
                corrections.append(event("correction", told.label, told.start))

        events, self.told = corrections, []
        for index, step in enumerate(held):
            running = step is self.segments[-1] and not over
            known = matches.get(index)
            if known is not None and known.end >= 0 and running:
                events.append(event("correction", known.label, known.start))
                known = None
            if known is None:
                known = Segment(step.label, step.start, -1)
                events.append(event("start", step.label, step.start))
            if known.end < 0 and not running:
                known = Segment(step.label, known.start, step.end)
                events.append(event("end", step.label, step.end))
            self.told.append(known)
        if len(self.told) > self.settings.correctable_steps:
            self._closed = held[-self.settings.correctable_steps - 1].end
            self.told = self.told[-self.settings.correctable_steps :]
        return events

    def _outline(self, steps: Sequence[Segment]) -> list[object]:
        """What events depend on: the latest labels, and where the first of them is."""
        latest = steps[-2 * self.settings.correctable_steps :]
        return [step.label for step in latest] + [step.start for step in latest[:1]]

    def snapshot(self) -> dict[str, Any]:
        """A copy of all that changes."""
        return {
            "segments": [[*step, step.confidence] for step in self.segments],
            "told": [list(step) for step in self.told],
            "stale": self._stale,
            "closed": self._closed,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from `snapshot`."""
        self.segments = tuple(
            self.clock.timed(Segment(label, start, end), confidence)
            for label, start, end, confidence in snapshot["segments"]
        )
        self.told = [Segment(label, int(start), int(end)) for label, start, end in snapshot["told"]]
        self._stale, self._closed = bool(snapshot["stale"]), int(snapshot["closed"])


def _overlap(first: Segment, second: Segment) -> int:
    """Frames that two segments of one label share."""
    if first.label != second.label:
        return 0
    return min(first.end, second.end) - max(first.start, second.start)
