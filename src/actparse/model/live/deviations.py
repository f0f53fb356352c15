"""Reporting deviations as a stream reveals them, each once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from actparse.data.records import Deviation
from actparse.data.segments import Segment
from actparse.inference.online.decoder import OnlineDecoder
from actparse.inference.online.history import SegmentHistory
from actparse.model.task.deviations import DeviationSpan, shares_with
from actparse.model.task.task import Task

# Steps that a check looks back over, posterior draws that weigh a finding, and the share of them
# that must agree.
_STEPS = 48
_DRAWS = 20
_CONVINCING = 0.8


class DeviationMonitor:
    """Checks the latest steps when one starts or ends, and about once per usual step length."""

    def __init__(self, task: Task, lag: int) -> None:
        self._task, self._lag = task, lag
        self._told: list[DeviationSpan] = []
        self._pause = [0, 0]  # the latest stretch in which a pause was likely
        self._checked = 0

    def update(
        self, story: SegmentHistory, follower: OnlineDecoder, eventful: bool, paused: float
    ) -> list[Deviation]:
        """Call once per frame. `paused` is the probability of a pause now."""
        seen, usual = follower.filter.frames, self._task.timing.usual
        if paused > story.settings.event_probability:
            self._pause = [self._pause[0] if self._pause[1] == seen - 1 else seen - 1, seen]
        if not (eventful or seen - self._checked > usual) or not story.segments:
            return []
        self._checked = seen
        # What is long past was judged when it was fresh.
        since = min(seen - self._lag, story.segments[-3:][0].start)
        self._told = [told for told in self._told if told.end >= since - 4 * usual]
        found = [each for each in self._find(story.segments) if each.end >= since]
        told = shares_with(found, [self._told], slack=4 * usual)
        found = [each for each, share in zip(found, told, strict=True) if not share]
        if not found:
            return []
        drawn = [self._find(story.revised(*latest)) for latest in follower.draw_latest(_DRAWS)]
        deviations = []
        for each, share in zip(found, shares_with(found, drawn, slack=usual), strict=True):
            if share >= _CONVINCING:
                self._told.append(each)
                seconds = story.clock.seconds(each.start), story.clock.seconds(each.end)
                deviations.append(Deviation(*each, *seconds, share))
        return deviations

    def _find(self, steps: Sequence[Segment]) -> list[DeviationSpan]:
        pauses = [self._pause] if self._pause[1] > steps[-_STEPS:][0].start else []
        return self._task.deviations(steps[-_STEPS:], pauses, ongoing=True)

    def snapshot(self) -> dict[str, Any]:
        """A copy of all that changes."""
        return {
            "told": [list(each) for each in self._told],
            "pause": list(self._pause),
            "checked": self._checked,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from `snapshot`."""
        self._told = [DeviationSpan(*each) for each in snapshot["told"]]
        self._pause, self._checked = list(map(int, snapshot["pause"])), int(snapshot["checked"])
