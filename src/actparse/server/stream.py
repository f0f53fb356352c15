"""One named stream: its tracker, its producer and its viewers."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from actparse.data.records import State
from actparse.model.live.forecasting import ForecastingTracker
from actparse.server.forecaster import Forecaster
from actparse.server.protocol import Frame, Message, RequestError, encode
from actparse.server.viewer import Viewer

if TYPE_CHECKING:
    from actparse.model.base import Model

STATE_INTERVAL = 0.09
FORECAST_INTERVAL = 0.25
KEPT_RECORDS = 200
SHOWN_STEPS = 50

# A tracker works through every frame of a gap. Past this many seconds, that is left to a thread.
_LONG_GAP = 0.5


class TrackedStream:
    """A stream's tracker, with its latest state and its connections.

    Everything runs on the event loop, except forecasts and catching up after a gap. A stream that
    only viewers have named has no tracker until a producer comes.
    """

    def __init__(self, name: str, model: Model, forecaster: Forecaster) -> None:
        self.name = name
        self.viewers: set[Viewer] = set()
        self.producer: Callable[[], object] | None = None  # calling it tells the producer to go
        self._model, self._forecaster = model, forecaster
        self._next_publishing: asyncio.TimerHandle | None = None
        self._published_at = 0.0
        self._tracking = asyncio.Lock()
        self._forecasting: asyncio.Task[None] | None = None
        self._start_over(None)

    def _start_over(self, tracker: Any) -> None:
        self.next_seq = 0
        self._tracker = tracker
        self._state: State | None = None
        self._reply: Message = {}
        self._forecast: tuple[State | None, asyncio.Future[Message]] | None = None
        self._shown_forecast: str | None = None
        self._records: dict[str, deque[Message]] = {
            key: deque(maxlen=KEPT_RECORDS) for key in ("events", "deviations")
        }
        for pending in (self._next_publishing, self._forecasting):
            if pending:
                pending.cancel()
        self._next_publishing = self._forecasting = None
        for viewer in self.viewers:
            viewer.start_over()

    @property
    def is_open(self) -> bool:
        """Whether it has a tracker."""
        return self._tracker is not None

    def status(self) -> Message:
        """Its line in the list of streams."""
        return {
            "stream": self.name,
            "connected": self.producer is not None,
            "next_seq": self.next_seq,
            "action": self._state and self._state.action,
        }

    def attach(self, producer: Callable[[], object]) -> None:
        """Take a new producer. An older one is dismissed, since its link may be dead unnoticed."""
        if not self.is_open:
            self.reset()
        if self.producer:
            self.producer()
        self.producer = producer
        self._offer(encode({"type": "status", **self.status()}))

    def detach(self, producer: Callable[[], object]) -> None:
        """Note that a producer has gone. The tracker stays as it is."""
        if self.producer == producer:
            self.producer = None
            self._offer(encode({"type": "status", **self.status()}))

    def reset(self) -> None:
        """Forget every frame."""
        self._start_over(self._model.track())

    def close(self) -> None:
        """Dismiss the producer and drop the tracker."""
        if self.producer:
            self.producer()
        self.producer = None
        self._start_over(None)

    async def update(self, frame: Frame) -> Message:
        """Track one frame. Returns the reply to its producer."""
        gap = 0.0 if self._state is None or frame.time is None else frame.time - self._state.time
        if abs(gap) > _LONG_GAP:
            # A thread cannot be stopped, so the frame counts even if its producer leaves.
            return await asyncio.shield(self._track(frame, in_thread=True))
        return await self._track(frame, in_thread=False)

    async def forecast(self) -> Message:
        """The forecast from the latest frame, computed once however many ask."""
        async with self._tracking:
            if not isinstance(self._tracker, ForecastingTracker):
                raise RequestError("no_forecast", f"Method {self._model.method} has no forecasts.")
            if not self._forecast or self._forecast[0] is not self._state:
                frame = self._state.frame if self._state else None
                work = self._forecaster.compute(self._tracker.forecast(), frame)
                self._forecast = self._state, work
        return await asyncio.shield(self._forecast[1])

    def snapshot(self) -> Message:
        """The present, with the latest events and deviations."""
        records = {key: list(kept) for key, kept in self._records.items()}
        state = {**self._with_steps(), **records} if self._state else None
        return {"type": "snapshot", **self.status(), "state": state}

    def watch(self) -> Viewer:
        """A new viewer. Take it out of `viewers` when it leaves."""
        viewer = Viewer(self._catch_up)
        self.viewers.add(viewer)
        return viewer

    async def _track(self, frame: Frame, *, in_thread: bool) -> Message:
        tracker = self._tracker
        async with self._tracking:
            seq = self.next_seq if frame.seq is None else frame.seq
            if seq < self.next_seq:
                raise RequestError("duplicate", f"Frame {seq} is old. Go on from {self.next_seq}.")
            work = partial(tracker.update, frame.values, time=frame.time)
            state = await asyncio.to_thread(work) if in_thread else work()
        reply = {"type": "state", "seq": seq, **state.to_json()}
        if tracker is self._tracker:
            self._state, self._reply, self.next_seq = state, reply, seq + 1
            self._tell_viewers(reply)
        return reply

    def _tell_viewers(self, reply: Message) -> None:
        """Events and deviations go out at once, and other states at most every `STATE_INTERVAL`."""
        for key, records in self._records.items():
            records.extend(reply[key])
        if not self.viewers:
            return
        if reply["events"] or reply["deviations"]:
            self._publish()
        elif not self._next_publishing:
            delay = self._published_at + STATE_INTERVAL - time.monotonic()
            self._next_publishing = asyncio.get_running_loop().call_later(delay, self._publish)

    def _catch_up(self) -> list[str]:
        self._keep_forecasting()
        return [encode(self.snapshot()), *filter(None, [self._shown_forecast])]

    def _publish(self) -> None:
        if self._next_publishing:
            self._next_publishing.cancel()
        self._next_publishing, self._published_at = None, time.monotonic()
        self._offer(encode(self._with_steps()))
        self._keep_forecasting()

    def _with_steps(self) -> Message:
        steps = self._state.segments[-SHOWN_STEPS:] if self._state else ()
        return {**self._reply, "steps": [step.to_json() for step in steps]}

    def _offer(self, text: str) -> None:
        for viewer in self.viewers:
            viewer.offer(text)

    def _keep_forecasting(self) -> None:
        idle = self._forecasting is None or self._forecasting.done()
        if idle and self._state and isinstance(self._tracker, ForecastingTracker):
            self._forecasting = asyncio.create_task(self._forecast_for_viewers())

    async def _forecast_for_viewers(self) -> None:
        shown = None
        while self.viewers and shown is not self._state:
            due = time.monotonic() + FORECAST_INTERVAL
            async with self._forecaster.turn():
                shown = self._state
                self._shown_forecast = encode(await self.forecast())
                self._offer(self._shown_forecast)
            await asyncio.sleep(due - time.monotonic())
        self._shown_forecast = None
