"""Reporting deviations once a stream makes them sure, and taking back those that it overturns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from actparse.data.records import Deviation
from actparse.data.segments import Segment
from actparse.inference.online.decoder import OnlineDecoder
from actparse.inference.online.history import SegmentHistory
from actparse.model.expansion.graph import ExpandedGraph
from actparse.model.expansion.roles import ArcKind
from actparse.model.support import SupportTable
from actparse.model.task.deviations import DeviationSpan, find_deviations, shares_with


@dataclass
class MonitorState:
    """All that changes in a `DeviationMonitor`."""

    sent: list[Deviation] = field(default_factory=list)
    pending: list[DeviationSpan] = field(default_factory=list)  # sure at the latest check
    since: list[int] = field(default_factory=list)  # the frame count from which each has been so
    pause: tuple[int, int] = (0, 0)  # the latest stretch in which a pause was likely
    checked: int = 0  # the frame count at the latest check
    unsettled: bool = False  # whether that left something to look at again soon


class DeviationMonitor:
    """Checks the latest steps when one starts or ends, and about once per usual step."""

    def __init__(self, expanded: ExpandedGraph, lag: int, support: SupportTable) -> None:
        self.state = MonitorState()
        self._task, self._settings, self._lag = expanded.task, expanded.task.settings, lag
        self._support, self._usual = support, expanded.task.timing.usual
        self._wait = self._settings.live_wait_steps * self._usual
        self._is_pause = (expanded.arc_kind == ArcKind.PAUSE).astype(float)

    def is_due(self, history: SegmentHistory, decoder: OnlineDecoder, eventful: bool) -> bool:
        """Call once per frame, with whether it gave events. Returns whether to `check`."""
        state, seen = self.state, decoder.filter.frames
        paused = float(decoder.filter.shares[:-2].dot(self._is_pause))
        if paused > self._settings.tracking.event_probability:
            state.pause = state.pause[0] if state.pause[1] == seen - 1 else seen - 1, seen
        waited = state.unsettled and seen - state.checked >= self._wait / 2 > 0
        return bool(history.segments) and (eventful or waited or seen - state.checked > self._usual)

    def check(
        self, history: SegmentHistory, decoder: OnlineDecoder
    ) -> tuple[list[Deviation], list[Deviation]]:
        """The deviations that have become sure, and those sent earlier that no longer hold."""
        state, settings, steps = self.state, self._settings, history.segments
        state.checked = seen = decoder.filter.frames
        slack = settings.live_repeat_steps * self._usual
        since = min(seen - self._lag, steps[-settings.live_fresh_steps :][0].start)
        state.sent = [each for each in state.sent if each.end >= since - slack]
        found, sent = self._find(steps), [_span(each) for each in state.sent]
        unsent = [span for span in self._unlike(found, sent, slack) if span.end >= since]
        if settings.checks_support:
            unsent = [span for span in unsent if self._support.can_judge(span, steps)]
        gone = self._unlike(sent, found, slack) if settings.live_withdrawal_share else []
        state.unsettled = any(seen - span.end < 2 * self._usual for span in (*unsent, *gone))
        if not (unsent or gone):
            state.pending, state.since = [], []
            return [], []
        draws = decoder.draw_latest(settings.live_draws)
        drawn = [self._find(history.revised(*latest)) for latest in draws]
        shares = dict(zip(gone, self._shares(gone, drawn, slack), strict=True))
        overturned = [
            each
            for each in state.sent
            if shares.get(_span(each), 1) < settings.live_withdrawal_share
        ]
        sure = self._confirmed(unsent, self._shares(unsent, drawn, self._usual), history)
        state.sent = [each for each in state.sent if each not in overturned] + sure
        return sure, overturned

    def _confirmed(
        self, found: Sequence[DeviationSpan], shares: Sequence[float], history: SegmentHistory
    ) -> list[Deviation]:
        """Those of `found` that enough posterior draws have shown for long enough."""
        state, deviations = self.state, []
        earlier = list(zip(state.pending, state.since, strict=True))
        state.pending, state.since = [], []
        for span, share in zip(found, shares, strict=True):
            if share < self._settings.live_deviation_share:
                continue
            alike = (
                since for old, since in earlier if not self._unlike([span], [old], self._usual)
            )
            since = min(alike, default=state.checked)
            if state.checked - since < self._wait and span.kind not in ("long", "pause"):
                state.pending.append(span)
                state.since.append(since)
            else:
                seconds = history.clock.seconds(span.start), history.clock.seconds(span.end)
                deviations.append(Deviation(*span, *seconds, share))
        return deviations

    def _unlike(
        self, spans: Sequence[DeviationSpan], others: Sequence[DeviationSpan], slack: float
    ) -> list[DeviationSpan]:
        """Those of `spans` that have none like them among `others`."""
        shares = self._shares(spans, [sorted(others, key=lambda span: span.end)], slack)
        return [span for span, share in zip(spans, shares, strict=True) if not share]

    def _shares(
        self,
        spans: Sequence[DeviationSpan],
        others: Sequence[Sequence[DeviationSpan]],
        slack: float,
    ) -> list[float]:
        return shares_with(spans, others, slack, either_swapped=self._settings.checks_support)

    def _find(self, steps: Sequence[Segment]) -> list[DeviationSpan]:
        latest, pause = steps[-self._settings.live_checked_steps :], self.state.pause
        pauses = [pause] if pause[1] > latest[0].start else []
        return find_deviations(self._task, latest, pauses, ongoing=True)


def _span(deviation: Deviation) -> DeviationSpan:
    return DeviationSpan(deviation.kind, deviation.label, deviation.start, deviation.end)
