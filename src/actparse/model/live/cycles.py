"""Telling when a stream's cycle is over, and with what verdict."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from actparse.data.cycle import Cycle
from actparse.data.records import Deviation
from actparse.data.segments import BACKGROUND, Segment, TimedSegment
from actparse.data.state import OpenCycle, TrackedCycle
from actparse.inference.online.history import KEPT_STEPS
from actparse.model.cycles.finder import CycleFinder
from actparse.model.cycles.verdicts import LIKELY
from actparse.storage import Count

# A cycle whose last step can end one is over after this many usual steps of rest or of the next
# cycle, and after more if the model is not sure that the rest is no gap within the cycle.
_REST_STEPS, _DOUBTFUL_REST_STEPS = 0.4, 4.0
# Any other is over when this many steps of the next have been seen: fewer may be out of turn.
_STEPS_AFTER_BREAKING_OFF = 3
_CHECKS_PER_STEP = 5
_WEIGHED_STEPS = 12


@dataclass
class CycleMemory:
    """All that changes in `LiveCycles`.

    `edges` are the frames at which the last three cycles ended. The latest finished cycle can still
    be corrected, and the one before it is its context.
    """

    finished: Count = 0
    earlier: Count = 0  # of those, the ones before tracking last began afresh
    edges: list[int] = field(default_factory=lambda: [0, 0, 0])
    failed: bool = False  # whether the latest finished cycle did
    deviations: list[Deviation] = field(default_factory=list)
    shares: list[tuple[str, int, float]] = field(default_factory=list)  # see `weigh`
    due: Count = 0  # the frame count at which to look again

    def open(self) -> OpenCycle:
        """The cycle that is not finished."""
        return OpenCycle(self.finished + 1, self.edges[-1], self.earlier + 1)


class LiveCycles:
    """Divides the steps so far into cycles, as `finder` does for a recording, and reports each."""

    def __init__(
        self, finder: CycleFinder, checks: Mapping[str, float], memory: CycleMemory
    ) -> None:
        self.memory, self._finder, self._checks = memory, finder, checks
        self.open = memory.open()

    def note(self, sent: Sequence[Deviation], withdrawn: Sequence[Deviation]) -> None:
        """Take a frame's deviations."""
        kept = [each for each in self.memory.deviations if each not in withdrawn]
        self.memory.deviations, self.memory.due = [*kept, *sent][-KEPT_STEPS:], 0

    def weigh(
        self,
        segments: Sequence[TimedSegment],
        since: int,
        draw: Callable[[], Sequence[Sequence[Segment]]],
    ) -> None:
        """Note how sure the steps in doubt from frame `since` on are now, by posterior draws.

        A step's own confidence is what it had while it ran, which is none if hindsight named it.
        Each note has the step's label, its middle frame and the share of its frames that is sure.
        """
        doubted = [
            step
            for step in segments[-_WEIGHED_STEPS:-1]
            if step.start >= since and step.label != BACKGROUND and self._confidence(step) < LIKELY
        ]
        draws = draw() if doubted else ()
        for label, start, end in doubted if draws else ():
            same = [step for drawn in draws for step in drawn if step.label == label]
            share = _frames_in(same, start, end) / (len(draws) * max(end - start, 1))
            if share >= LIKELY:
                self.memory.shares = [
                    *self.memory.shares[1 - KEPT_STEPS :],
                    (label, (start + end) // 2, share),
                ]

    def expect(self, segments: Sequence[TimedSegment]) -> None:
        """Look soon, if the cycle's end is among the latest steps. Dividing them takes a while."""
        if ends := [step.end for step in self._latest_work(segments) if self._can_end(step)]:
            wait = _REST_STEPS * self._finder.usual_step
            self.memory.due = min(self.memory.due, round(ends[0] + wait))

    def check(
        self,
        segments: Sequence[TimedSegment],
        gaps: Sequence[TimedSegment],
        *,
        at_rest: bool = False,
        unsettled: bool = False,
        ended: bool = False,
        closing: bool = False,
    ) -> list[TrackedCycle]:
        """The cycles that are over, and the latest again if it has since failed or been cleared.

        `at_rest` says that the task is surely not under way, `unsettled` that a deviation may soon
        be sent, `ended` that no more frames come for now, and `closing` that none will.
        """
        memory, usual, now = self.memory, self._finder.usual_step, segments[-1].end
        kept = [
            self._as_judged(step, gaps) for step in segments if _is_after(step, memory.edges[0])
        ]
        closing |= len(segments) == KEPT_STEPS and _is_after(segments[0], memory.edges[-1])
        found, reported = self._finder.find(kept, memory.deviations, self._checks), []
        for cycle in found:
            steps = [
                x for x in kept if cycle.start <= x.start < cycle.end and x.label != BACKGROUND
            ]
            if not (_is_after(steps[0], memory.edges[1]) and any(x.observed for x in steps)):
                continue
            is_new, failed = _is_after(steps[0], memory.edges[2]), cycle.verdict == "fail"
            if not (is_new or failed != memory.failed or cycle.end > memory.edges[2] + usual):
                continue
            later = [x for x in kept if x.start >= cycle.end and x.label != BACKGROUND]
            seen = [x for x in later if x.observed and cycle is not found[-1]]
            rests = ended and segments[-1].label == BACKGROUND and self._can_end(steps[-1])
            if not (closing or rests or self._is_over(steps[-1], seen, now, at_rest, unsettled)):
                break
            memory.finished, memory.failed = memory.finished + is_new, failed
            memory.edges = [*(memory.edges[1:] if is_new else memory.edges[:2]), cycle.end]
            fields = vars(_doubted(cycle, gaps, usual))
            reported.append(TrackedCycle(**fields, number=memory.finished, steps=steps))
        memory.deviations = [each for each in memory.deviations if each.end >= memory.edges[0]]
        memory.shares = [each for each in memory.shares if each[1] >= memory.edges[0]]
        self.open = memory.open()
        ends = [step.end for step in self._latest_work(segments) if self._can_end(step)]
        is_near = ends and now - ends[-1] < (_DOUBTFUL_REST_STEPS + 1) * usual
        memory.due = now + round(usual / _CHECKS_PER_STEP if is_near else 3 * usual) + 1
        return reported

    def _is_over(
        self,
        last: TimedSegment,
        later: Sequence[TimedSegment],
        now: int,
        at_rest: bool,
        unsettled: bool,
    ) -> bool:
        if len(later) >= _STEPS_AFTER_BREAKING_OFF:
            return True
        if unsettled or not self._finder.can_end(last.label):
            return False
        usual = self._finder.usual_step
        if later:
            return sum(step.end - step.start for step in later) >= _REST_STEPS * usual
        return now - last.end >= (_REST_STEPS if at_rest else _DOUBTFUL_REST_STEPS) * usual

    def _confidence(self, step: TimedSegment) -> float:
        if step.confidence >= LIKELY:
            return step.confidence
        notes = reversed(self.memory.shares)
        own = (
            share
            for label, at, share in notes
            if label == step.label and step.start <= at < step.end
        )
        return next(own, step.confidence)

    def _as_judged(self, step: TimedSegment, gaps: Sequence[TimedSegment]) -> TimedSegment:
        # Background counts as observed from its first frames on, though most of it may be a gap.
        is_gap = (
            step.label == BACKGROUND and 2 * _frames_in(gaps, *step[1:]) > step.end - step.start
        )
        times = step.start_time, step.end_time
        return TimedSegment(*step, *times, self._confidence(step), step.observed and not is_gap)

    def _latest_work(self, segments: Sequence[TimedSegment]) -> list[TimedSegment]:
        """The last two steps of the open cycle that have ended."""
        since = self.memory.edges[-1]
        return [x for x in segments[-5:-1] if x.label != BACKGROUND and _is_after(x, since)][-2:]

    def _can_end(self, step: TimedSegment) -> bool:
        return self._finder.can_end(step.label)


def _is_after(step: TimedSegment, frame: int) -> bool:
    """By its middle, since revision moves boundaries."""
    return step.start + step.end > 2 * frame


def _frames_in(spans: Sequence[Segment], start: int, end: int) -> int:
    return sum(max(min(span.end, end) - max(span.start, start), 0) for span in spans)


def _doubted(cycle: Cycle, gaps: Sequence[TimedSegment], usual: float) -> Cycle:
    """A step that was seen before or after an outage can stretch across it, and hide others."""
    longest = max((_frames_in([gap], cycle.start, cycle.end) for gap in gaps), default=0)
    if cycle.verdict != "pass" or longest < usual:
        return cycle
    return replace(cycle, verdict="unsure", reasons=("the signal was lost for part of it",))
