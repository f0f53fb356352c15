"""The steps so far, and the events that announce them, from estimates that keep changing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.records import Event, EventKind
from actparse.data.segments import BACKGROUND, Segment, TimedSegment
from actparse.data.state import State
from actparse.inference.online.settings import DEFAULT_TRACKING, TrackingSettings
from actparse.storage import Count, Stored, restore, store

# How many steps are remembered, so that a shift of any length takes the same memory.
KEPT_STEPS = 256


class FrameEstimate(NamedTuple):
    """What a method believes after one frame. See `State` for the fields that they share.

    `steps` are the latest steps, in order, the last one running. They replace the history from
    their first start on, and None leaves it as it is. With `continues`, the first of them began at
    some earlier, unknown frame. With no `action`, the task is not under way.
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
        *more: Any,
    ) -> State:
        """The estimate as users get it. `more` are the later fields of a `State`."""
        now = (self.action, actions, self.probabilities, self.progress, self.rules)
        return State(frame, time, *now, segments, events, *more)


@dataclass(frozen=True)
class _HistorySnapshot:
    segments: list[tuple[str, int, int, float, bool]]  # with `confidence` and `observed`
    told: list[Segment]
    stale: bool
    closed: Count
    sent: Count = 0


class SegmentHistory:
    """The latest steps of a stream, revised by each estimate, and which of them were announced.

    A step's confidence is the highest probability that its action had while it ran. It is observed
    once `is_observed` has said so, and is announced only then, unless `announces_unobserved`.
    """

    is_observed: Callable[[Segment], bool] | None = None
    announces_unobserved = False

    def __init__(
        self, actions: Sequence[str], clock: Clock, settings: TrackingSettings = DEFAULT_TRACKING
    ) -> None:
        self.clock, self.settings = clock, settings
        self.segments: tuple[TimedSegment, ...] = ()
        # Announced steps that can still be corrected. One whose end is still to come has -1.
        self.announced: list[Segment] = []
        self.sent = 0  # events so far
        self._columns = {action: column for column, action in enumerate(actions)}
        self._changed = False
        self._closed = 0  # nothing that starts before this frame is announced any more

    def update(self, estimate: FrameEstimate, frames: int) -> list[Event]:
        """Take the estimate after `frames` frames, and return the events that it makes sure."""
        certainty = self.revise(estimate, frames)
        if not self.segments:
            return []
        running, over = self.segments[-1], estimate.action is None
        repeats = len(self.segments) > 1 and self.segments[-2].label == running.label
        young = repeats and frames - running.start < self.settings.repeat_frames
        end_is_due = over and bool(self.announced) and self.announced[-1].end < 0
        if (
            certainty < self.settings.event_probability
            or young
            or not (self._changed or end_is_due)
        ):
            return []
        self._changed = False
        return self._announce(min(certainty, 1.0), over)

    def revise(self, estimate: FrameEstimate, frames: int) -> float:
        """Take an estimate, and announce nothing yet. Returns how sure the present is."""
        if estimate.steps:
            before, self.segments = self.segments, self.revised(estimate.steps, estimate.continues)
            self._changed |= self._signature(before) != self._signature(self.segments)
        if not self.segments:
            return 0.0
        if estimate.action is None:
            return 1 - float(estimate.probabilities.sum())
        running = self.segments[-1]
        certainty = self._probability(running.label, estimate)
        confidence = max(running.confidence, certainty)
        longer = Segment(running.label, running.start, frames)
        observed = running.observed or self._shows(longer)
        self._changed |= observed != running.observed
        self.segments = (*self.segments[:-1], self.clock.timed(longer, confidence, observed))
        return certainty

    def confirm(self, label: str, frame: int) -> None:
        """Make the step that is known to hold `frame` observed and sure."""
        self._changed = True
        self.segments = tuple(
            self.clock.timed(step) if _overlap(step, Segment(label, frame, frame + 1)) > 0 else step
            for step in self.segments
        )

    def close(self) -> list[Event]:
        """The end of the step whose start was the last to be sent, as the stream breaks off."""
        running = [step.label for step in self.announced[-1:] if step.end < 0]
        return [self._event("end", label, self.segments[-1].end, 0.0) for label in running]

    def _event(self, kind: EventKind, label: str, frame: int, certainty: float) -> Event:
        self.sent += 1
        return Event(kind, label, frame, self.clock.seconds(frame), certainty, self.sent - 1)

    def _shows(self, step: Segment) -> bool:
        return self.is_observed is None or self.is_observed(step)

    def _probability(self, label: str, estimate: FrameEstimate) -> float:
        if label in self._columns:
            return float(estimate.probabilities[self._columns[label]])
        return 1 - float(estimate.probabilities.sum())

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
            earlier = [old for old in replaced if _overlap(old, step) > 0]
            confidence = max((old.confidence for old in earlier), default=0.0)
            # What showed a step may since have gone to its neighbour.
            kept = any(old.observed and old.start == step.start for old in earlier)
            fresh.append(self.clock.timed(step, confidence, kept or self._shows(step)))
        return (self.segments[:cut] + tuple(fresh))[-KEPT_STEPS:]

    def _announce(self, certainty: float, over: bool) -> list[Event]:
        """Events that turn what was announced into the present history."""
        event = partial(self._event, certainty=certainty)
        correctable = self.settings.correctable_steps
        latest = self.segments[-2 * correctable :]
        steps = [
            step
            for step in latest
            if step.label != BACKGROUND
            and step.start + step.end > 2 * self._closed
            and (step.observed or self.announces_unobserved)
        ]
        matches, withdrawn = self._match(steps, since=latest[0].start)
        events = [event("correction", step.label, step.start) for step in withdrawn]
        self.announced = []
        for index, step in enumerate(steps):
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
            self.announced.append(known)
        if len(self.announced) > correctable:
            self._closed = steps[-correctable - 1].end
            self.announced = self.announced[-correctable:]
        return events

    def _match(
        self, steps: Sequence[Segment], since: int
    ) -> tuple[dict[int, Segment], list[Segment]]:
        """Announced steps by their place in `steps`, and those since a frame that have none."""
        now = self.segments[-1].end
        matches: dict[int, Segment] = {}
        unmatched = []
        for announced in self.announced:
            span = announced._replace(end=now) if announced.end < 0 else announced
            free = range(max(matches, default=-1) + 1, len(steps))
            if fitting := [n for n in free if _overlap(span, steps[n]) > 0]:
                # The step that began nearest, since a running one overlaps all of its repeats.
                matches[min(fitting, key=lambda n: abs(steps[n].start - span.start))] = announced
            elif span.end > since:
                unmatched.append(announced)
        return matches, unmatched

    def _signature(self, steps: Sequence[TimedSegment]) -> list[object]:
        """What events depend on: the latest labels, and where the first of them is."""
        latest = steps[-2 * self.settings.correctable_steps :]
        return [(step.label, step.observed) for step in latest] + [
            step.start for step in latest[:1]
        ]

    def snapshot(self) -> Stored:
        """A copy of all that changes."""
        segments = [(*step, step.confidence, step.observed) for step in self.segments]
        saved = _HistorySnapshot(segments, self.announced, self._changed, self._closed, self.sent)
        return dict(store(saved))

    def restore(self, snapshot: Stored) -> None:
        """Continue from `snapshot`."""
        saved = restore(_HistorySnapshot, snapshot)
        self.segments = tuple(
            self.clock.timed(Segment(*row[:3]), *row[3:]) for row in saved.segments
        )
        self.announced, self._changed, self._closed = saved.told, saved.stale, saved.closed
        self.sent = saved.sent


def _overlap(first: Segment, second: Segment) -> int:
    """Frames that two segments of one label share."""
    if first.label != second.label:
        return 0
    return min(first.end, second.end) - max(first.start, second.start)
