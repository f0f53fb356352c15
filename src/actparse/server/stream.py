"""One named stream: its tracker, its producers and its viewers."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from actparse.arrays import Ints
from actparse.data.state import State
from actparse.errors import NoParseError, UsageError
from actparse.io.options import ReadOptions
from actparse.io.signals.formats.json_lines import fields
from actparse.io.signals.live.reader import Frame, FrameReader
from actparse.model.live.feed import Feed
from actparse.model.live.forecasting import ForecastingTracker
from actparse.model.live.records import StreamRecords
from actparse.model.live.state_folder import StateFolder
from actparse.server.broadcast import Broadcast
from actparse.server.forecaster import Forecaster
from actparse.server.notices import notices_of
from actparse.server.producers import Producer
from actparse.server.protocol import FactMessage, FrameMessage, Message
from actparse.web.access import RequestError

if TYPE_CHECKING:
    from actparse.model.base import Model

# A tracker works through every frame of a gap. Past this many seconds, that is left to a thread.
_LONG_GAP = 0.5
_MANY_FRAMES = 16
# A producer with no stamps that comes back later than this has left a gap.
_AWAY_SECONDS = 2.0


class TrackedStream:
    """A stream's tracker, with its connections.

    Everything runs on the event loop, except forecasts, hard events and catching up after a gap.
    A stream that only viewers have named has no tracker until a producer comes. `refusal` is why
    the latest frame was refused, if it was.
    """

    def __init__(
        self,
        name: str,
        model: Model,
        forecaster: Forecaster,
        reading: ReadOptions,
        folder: StateFolder | None,
    ) -> None:
        self.name, self.is_open = name, False
        self.refusal: str | None = None
        self.broadcast = Broadcast(self.status, self.forecast, forecaster)
        self._model, self._forecaster, self._folder = model, forecaster, folder
        # Stamps seconds apart are no cause for doubt if the model is that slow, or ignores them.
        is_slow = (model.rate or 0) < 1 and reading.time_unit is None
        self._reading = replace(reading, time_unit="s") if is_slow else reading
        self._producers: set[Producer] = set()
        self._tracking = asyncio.Lock()
        self._forecast: tuple[State | None, asyncio.Future[Message]] | None = None
        self._left_at: float | None = None

    def status(self) -> Message:
        """Its line in the list of streams."""
        state = self.broadcast.state
        return {
            "stream": self.name,
            "connected": bool(self._producers),
            "next_seq": self._feed.next_seq if self.is_open else 0,
            "sensors": self._feed.sensor_seqs() if self.is_open else {},
            "action": state and state.action,
            "refusal": self.refusal,
        }

    def open(self) -> None:
        """Give it a tracker, which goes on from the state folder if that knows the stream."""
        with notices_of(self.name):
            files = self._folder.files(self.name) if self._folder else None
            self._feed = Feed(self._model.track(), self._model.schema, files)
        self.is_open, self._is_resumed = True, True
        self._start_over()
        if (state := self._feed.tracker.state).frame >= 0:
            self._tell(state)

    def attach(self, producer: Producer) -> None:
        """Take one more producer."""
        if not self.is_open:
            self.open()
        self._producers.add(producer)
        self.broadcast.tell_status()

    def detach(self, producer: Producer) -> None:
        """Note that a producer has gone. The tracker stays as it is."""
        if producer in self._producers:
            self._producers.remove(producer)
            if producer.sends_frames and not any(other.sends_frames for other in self._producers):
                self._left_at = time.time()
                if not self._tracking.locked() and (state := self._feed.end_cycle()).cycles:
                    self._tell(state)
            self.broadcast.tell_status()

    async def reset(self) -> None:
        """Forget every frame."""
        async with self._tracking:
            self._check_open()
            self._feed.reset()
            self._start_over()

    async def delete(self) -> None:
        """Dismiss the producers and drop the tracker. Only its log of cycles stays."""
        async with self._tracking:
            self._check_open()
            for producer in self._producers:
                producer.dismissed.set()
            self._producers.clear()
            self._feed.discard()
            self.is_open = False
            del self._feed, self._reader
            self.broadcast.start_over(StreamRecords(), forecasts=False)

    async def stop(self) -> None:
        """Write a last checkpoint."""
        async with self._tracking:
            self._feed.close()

    async def receive(self, message: FrameMessage, producer: Producer) -> Message:
        """Read a producer's row as a file's would be, and track the frames that it completes."""
        channels = self._model.channels
        names, row = fields(message.row(), channels)
        is_blank = not message.values  # It says only that this producer sees nothing.
        part = producer.part(len(channels)) if is_blank else self._reader.part_in(names, row)
        if is_blank and part is not None:
            nothing = dict.fromkeys(channels[at] for at in part)
            names, row = fields(message.row() | {"values": nothing}, channels)
        self._checked_seq(message.seq, part)
        with notices_of(self.name) as notices:
            frames = self._reader.read(names, row)
            producer.sends_frames = True
            if not is_blank:
                producer.claim(part, len(channels), self._producers)
            return await self.update(frames, message.seq, part, notices)

    async def update(
        self,
        frames: Sequence[Frame],
        seq: int | None = None,
        part: Ints | None = None,
        notices: Sequence[str] = (),
    ) -> Message:
        """Track the frames of one message. Returns the reply to its producer."""

        def work() -> tuple[State | None, Message]:
            number = self._checked_seq(seq, part)
            if not frames:
                self._feed.skip(number, part)
                return None, {}
            self._note_absence(goes_on=seq == self._feed.next_seq_of(part))
            state, self.refusal = _state_after(self._feed, frames, number), None
            return state, {"seq": number, **({"notices": list(notices)} if notices else {})}

        state, stamp = self.broadcast.state, frames[-1].time if frames else None
        gap = 0.0 if state is None or stamp is None else stamp - state.time
        is_back = self._is_resumed or self._left_at is not None
        if abs(gap) > _LONG_GAP or len(frames) > _MANY_FRAMES or is_back:
            # A thread cannot be stopped, so the frames count even if their producer leaves.
            return await asyncio.shield(self._track(work, in_thread=True))
        return await self._track(work, in_thread=False)

    async def observe(self, message: FactMessage) -> Message:
        """Track a hard event. Returns the state that follows from it."""

        def work() -> tuple[State | None, Message]:
            try:
                state = self._feed.observe(self._reader.fact(message.observe, message.time))
            except (NoParseError, UsageError) as error:
                raise RequestError("bad_event", str(error)) from None
            return state if state.frame >= 0 else None, {"seq": self._feed.next_seq - 1}

        return await asyncio.shield(self._track(work, in_thread=True))

    async def forecast(self) -> Message:
        """The forecast from the latest frame, computed once however many ask."""
        async with self._tracking:
            self._check_open()
            tracker, state = self._feed.tracker, self.broadcast.state
            if not isinstance(tracker, ForecastingTracker):
                raise RequestError("no_forecast", f"Method {self._model.method} has no forecasts.")
            if not self._forecast or self._forecast[0] is not state:
                frame = state.frame if state else None
                self._forecast = state, self._forecaster.compute(tracker.forecast(), frame)
        return await asyncio.shield(self._forecast[1])

    def _start_over(self) -> None:
        model, tracker = self._model, self._feed.tracker
        self._reader = FrameReader(
            *(model.channels, self._reading),
            model_rate=model.rate,
            points=tracker.points,
            source="The stream",
        )
        self._forecast = self._left_at = self.refusal = None
        forecasts = isinstance(tracker, ForecastingTracker)
        self.broadcast.start_over(self._feed.records, forecasts=forecasts)

    def _tell(self, state: State) -> None:
        """Tell the viewers of a state that answers no message."""
        self.broadcast.tell(
            state, {"type": "state", "seq": self._feed.next_seq - 1, **state.to_json()}
        )

    def _check_open(self) -> None:
        if not self.is_open:
            raise RequestError("unknown_stream", f"The stream {self.name!r} has been deleted.")

    def _checked_seq(self, given: int | None, part: Ints | None) -> int:
        expected = self._feed.next_seq_of(part)
        if given is not None and given < expected:
            raise RequestError("duplicate", f"Frame {given} is old. Go on from {expected}.")
        return expected if given is None else given

    def _note_absence(self, *, goes_on: bool) -> None:
        """A producer that `goes_on` with the next number has kept its frames while it was away."""
        if self._left_at is not None and time.time() - self._left_at > _AWAY_SECONDS:
            self._feed.away(self._left_at)
        if goes_on:
            self._feed.go_on()
        self._left_at, self._is_resumed = None, False

    async def _track(
        self, work: Callable[[], tuple[State | None, Message]], *, in_thread: bool
    ) -> Message:
        async with self._tracking:
            self._check_open()
            state, more = await asyncio.to_thread(work) if in_thread else work()
            if state is None:
                return {"type": "status", **self.status()}
            reply = {"type": "state", **more, **state.to_json()}
            self.broadcast.tell(state, reply)
        return reply


def _state_after(feed: Feed, frames: Sequence[Frame], seq: int) -> State:
    """The last frame's state, with the news of all."""
    states = [*map(feed.update, frames[:-1]), feed.update(frames[-1], seq)]
    if len(states) == 1:
        return states[0]
    sent = [deviation for state in states for deviation in state.deviations]
    gone = [deviation for state in states for deviation in state.withdrawn]
    return replace(
        states[-1],
        events=[event for state in states for event in state.events],
        deviations=[each for each in sent if each not in gone],
        withdrawn=[each for each in gone if each not in sent],
        cycles=[cycle for state in states for cycle in state.cycles],
    )
