"""One named stream: its tracker, its producer and its viewers."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from actparse.data.records import State
from actparse.io.options import ReadOptions
from actparse.io.signals.formats.json_lines import fields
from actparse.io.signals.live.reader import Frame, FrameReader
from actparse.model.live.forecasting import ForecastingTracker
from actparse.server.forecaster import Forecaster
from actparse.server.protocol import FrameMessage, Message, RequestError, encode
from actparse.server.viewer import Viewer

if TYPE_CHECKING:
    from actparse.model.base import Model

STATE_INTERVAL = 0.09
FORECAST_INTERVAL = 0.25
KEPT_RECORDS = 200
SHOWN_STEPS = 50

# A tracker works through every frame of a gap. Past this many seconds, that is left to a thread.
_LONG_GAP = 0.5
_MANY_FRAMES = 16


class TrackedStream:
    """A stream's tracker, with its latest state and its connections.

    Everything runs on the event loop, except forecasts and catching up after a gap. A stream that
    only viewers have named has no tracker until a producer comes.
    """

    def __init__(
        self, name: str, model: Model, forecaster: Forecaster, reading: ReadOptions
    ) -> None:
        self.name = name
        self.viewers: set[Viewer] = set()
        self.producer: Callable[[], object] | None = None  # calling it tells the producer to go
        self._model, self._forecaster = model, forecaster
        # Stamps seconds apart are no cause for doubt if the model is that slow, or ignores them.
        is_slow = (model.rate or 0) < 1 and reading.time_unit is None
        self._reading = replace(reading, time_unit="s") if is_slow else reading
        self._next_publishing: asyncio.TimerHandle | None = None
        self._published_at = 0.0
        self._tracking = asyncio.Lock()
        self._forecasting: asyncio.Task[None] | None = None
        self._start_over(None)

    def _start_over(self, tracker: Any) -> None:
        self.next_seq = 0
        self._tracker = tracker
        self._reader = FrameReader(
            self._model.channels, self._reading, model_rate=self._model.rate, source="The stream"
        )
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

    async def receive(self, message: FrameMessage) -> Message:
        """Read a producer's row as a file's would be, and track the frames that it completes."""
        self._checked_seq(message.seq)
        frames = self._reader.read(*fields(message.row(), self._model.channels))
        return await self.update(frames, message.seq)

    async def update(self, frames: Sequence[Frame], seq: int | None = None) -> Message:
        """Track the frames of one message. Returns the reply to its producer."""
        time = frames[-1].time if frames else None
        gap = 0.0 if self._state is None or time is None else time - self._state.time
        if abs(gap) > _LONG_GAP or len(frames) > _MANY_FRAMES:
            # A thread cannot be stopped, so the frames count even if their producer leaves.
            return await asyncio.shield(self._track(frames, seq, in_thread=True))
        return await self._track(frames, seq, in_thread=False)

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

    def _checked_seq(self, given: int | None) -> int:
        seq = self.next_seq if given is None else given
        if seq < self.next_seq:
            raise RequestError("duplicate", f"Frame {seq} is old. Go on from {self.next_seq}.")
        return seq

    async def _track(self, frames: Sequence[Frame], seq: int | None, *, in_thread: bool) -> Message:
        tracker = self._tracker
        async with self._tracking:
            seq = self._checked_seq(seq)
            if not frames:
                self.next_seq = seq + 1
                return {"type": "status", **self.status()}
            work = partial(_state_after, tracker, frames)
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
        if reply["events"] or reply["deviations"] or reply["withdrawn"]:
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


def _state_after(tracker: Any, frames: Sequence[Frame]) -> State:
    """The last frame's state, with the events and deviations of all."""
    states: list[State] = [tracker.update(frame.values, time=frame.time) for frame in frames]
    if len(states) == 1:
        return states[0]
    events = tuple(event for state in states for event in state.events)
    sent = [deviation for state in states for deviation in state.deviations]
    gone = [deviation for state in states for deviation in state.withdrawn]
    return replace(
        states[-1],
        events=events,
        deviations=[each for each in sent if each not in gone],
        withdrawn=[each for each in gone if each not in sent],
    )
