"""Reporting deviations as a stream reveals them, each once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from actparse.data.records import Deviation
from actparse.data.segments import Segment
from actparse.inference.online.decoder import OnlineDecoder
from actparse.inference.online.history import SegmentHistory
from actparse.model.expansion.graph import ExpandedGraph
from actparse.model.expansion.roles import ArcKind
from actparse.model.task.deviations import DeviationSpan, find_deviations, shares_with


@dataclass
class MonitorState:
    """All that changes in a `DeviationMonitor`."""

    sent: list[DeviationSpan] = field(default_factory=list)
    pause: tuple[int, int] = (0, 0)  # the latest stretch in which a pause was likely
    checked: int = 0  # the frame count at the latest check


class DeviationMonitor:
    """Checks the latest steps when one starts or ends, and about once per usual step."""

    def __init__(self, expanded: ExpandedGraph, lag: int) -> None:
        self.state = MonitorState()
        self._task, self._settings, self._lag = expanded.task, expanded.task.settings, lag
        self._is_pause = (expanded.arc_kind == ArcKind.PAUSE).astype(float)

    def update(
        self, history: SegmentHistory, decoder: OnlineDecoder, eventful: bool
    ) -> list[Deviation]:
        """Call once per frame, with whether it gave events. Returns the new deviations."""
        state, seen = self.state, decoder.filter.frames
        paused = float(decoder.filter.shares[:-2].dot(self._is_pause))
        if paused > self._settings.tracking.event_probability:
            state.pause = state.pause[0] if state.pause[1] == seen - 1 else seen - 1, seen
        if not (eventful or seen - state.checked > self._task.timing.usual) or not history.segments:
            return []
        state.checked = seen
        unsent = self._unsent(history.segments, seen)
        return self._confirmed(unsent, history, decoder) if unsent else []

    def _unsent(self, steps: Sequence[Segment], seen: int) -> list[DeviationSpan]:
        """The recent deviations of `steps` that are like none sent before."""
        state, settings = self.state, self._settings
        slack = settings.live_repeat_steps * self._task.timing.usual
        since = min(seen - self._lag, steps[-settings.live_fresh_steps :][0].start)
        state.sent = [span for span in state.sent if span.end >= since - slack]
        found = [span for span in self._find(steps) if span.end >= since]
        shares = shares_with(found, [state.sent], slack)
        return [span for span, share in zip(found, shares, strict=True) if not share]

    def _confirmed(
        self, found: Sequence[DeviationSpan], history: SegmentHistory, decoder: OnlineDecoder
    ) -> list[Deviation]:
        """Those of `found` that enough posterior draws show too, which then count as sent."""
        draws = decoder.draw_latest(self._settings.live_draws)
        drawn = [self._find(history.revised(*latest)) for latest in draws]
        shares = shares_with(found, drawn, self._task.timing.usual)
        deviations = []
        for span, share in zip(found, shares, strict=True):
            if share >= self._settings.live_deviation_share:
                self.state.sent.append(span)
                seconds = history.clock.seconds(span.start), history.clock.seconds(span.end)
                deviations.append(Deviation(*span, *seconds, share))
        return deviations

    def _find(self, steps: Sequence[Segment]) -> list[DeviationSpan]:
        latest, pause = steps[-self._settings.live_checked_steps :], self.state.pause
        pauses = [pause] if pause[1] > latest[0].start else []
        return find_deviations(self._task, latest, pauses, ongoing=True)
