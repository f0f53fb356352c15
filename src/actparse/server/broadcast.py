"""What a stream's viewers are told, and how often."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from actparse.data.segments import BACKGROUND
from actparse.data.state import State
from actparse.model.live.records import StreamRecords
from actparse.server.forecaster import Forecaster
from actparse.server.protocol import Message, encode
from actparse.server.viewer import Viewer

STATE_INTERVAL = 0.09
FORECAST_INTERVAL = 0.25
SHOWN_STEPS = 50
_KEPT_NOTICES = 10


class Broadcast:
    """The latest `state` of a stream, and its viewers. `status` and `forecast` give messages."""

    def __init__(
        self,
        status: Callable[[], Message],
        forecast: Callable[[], Awaitable[Message]],
        forecaster: Forecaster,
    ) -> None:
        self.viewers: set[Viewer] = set()
        self._status, self._forecast, self._forecaster = status, forecast, forecaster
        self._next_publishing: asyncio.TimerHandle | None = None
        self._published_at = 0.0
        self._forecasting: asyncio.Task[None] | None = None
        self.start_over(StreamRecords(), forecasts=False)

    def start_over(self, records: StreamRecords, *, forecasts: bool) -> None:
        """Forget the state. `records` are kept up by the stream from now on."""
        self.state: State | None = None
        self._records, self._forecasts = records, forecasts
        self._reply: Message = {}
        self._shown_forecast: str | None = None
        self._notices: deque[Message] = deque(maxlen=_KEPT_NOTICES)
        for pending in (self._next_publishing, self._forecasting):
            if pending:
                pending.cancel()
        self._next_publishing = self._forecasting = None
        for viewer in self.viewers:
            viewer.start_over()

    def tell(self, state: State, reply: Message) -> None:
        """News goes out at once, and other states at most every `STATE_INTERVAL`."""
        self.state, self._reply = state, reply
        if notices := reply.get("notices"):
            self._notices.extend({"at": time.time(), "text": text} for text in notices)
        if not self.viewers:
            return
        if notices or state.deviations or state.withdrawn or state.cycles:
            self._publish({"kept": self._kept()})
        elif state.events:
            self._publish({})
        elif not self._next_publishing:
            delay = self._published_at + STATE_INTERVAL - time.monotonic()
            self._next_publishing = asyncio.get_running_loop().call_later(delay, self._publish, {})

    def tell_status(self) -> None:
        """Say that a producer has come or gone."""
        self._offer(encode({"type": "status", **self._status()}))

    def snapshot(self) -> Message:
        """The present, with the latest records in place of the new ones."""
        records = {"events": self._records.events, "withdrawn": [], **self._kept()}
        state = {**self._present(self.state), **records} if self.state else None
        return {"type": "snapshot", **self._status(), "state": state}

    def watch(self) -> Viewer:
        """A new viewer. Take it out of `viewers` when it leaves."""
        self.viewers.add(viewer := Viewer(self._catch_up))
        return viewer

    def _kept(self) -> Message:
        records, notices = self._records, list(self._notices)
        return {"deviations": records.deviations, "cycles": records.cycles, "notices": notices}

    def _present(self, state: State) -> Message:
        return {
            **self._reply,
            "steps": [step.to_json() for step in state.segments[-SHOWN_STEPS:]],
            "gaps": [{"start": gap.start_time, "end": gap.end_time} for gap in state.gaps],
            "path": _path(state, self._records.cycles),
            "first_cycle": state.cycle and state.cycle.first,
        }

    def _catch_up(self) -> list[str]:
        self._keep_forecasting()
        return [encode(self.snapshot()), *filter(None, [self._shown_forecast])]

    def _publish(self, more: Message) -> None:
        if self._next_publishing:
            self._next_publishing.cancel()
        self._next_publishing, self._published_at = None, time.monotonic()
        assert self.state is not None
        self._offer(encode(self._present(self.state) | more))
        self._keep_forecasting()

    def _offer(self, text: str) -> None:
        for viewer in self.viewers:
            viewer.offer(text)

    def _keep_forecasting(self) -> None:
        idle = self._forecasting is None or self._forecasting.done()
        if idle and self.state and self._forecasts:
            self._forecasting = asyncio.create_task(self._forecast_for_viewers())

    async def _forecast_for_viewers(self) -> None:
        shown = None
        while self.viewers and shown is not self.state:
            due = time.monotonic() + FORECAST_INTERVAL
            async with self._forecaster.turn():
                shown = self.state
                self._shown_forecast = encode(await self._forecast())
                self._offer(self._shown_forecast)
            await asyncio.sleep(due - time.monotonic())
        self._shown_forecast = None


def _path(state: State, cycles: Sequence[Message]) -> Message:
    """The finished steps of the cycle under way, or of the last until the next has begun."""
    number, since, _ = state.cycle or (None, 0, 0)
    work = [step for step in state.segments if step.label != BACKGROUND]
    steps = [step for step in work if step.start + step.end > 2 * since]
    if is_over := bool(since and cycles and not any(step.observed for step in steps)):
        number, start = cycles[-1]["number"], cycles[-1]["start_frame"]
        steps = [step for step in work if 2 * start < step.start + step.end <= 2 * since]
    steps = [step for step in steps if step is not state.segments[-1]]
    done = dict.fromkeys(step.label for step in steps if step.observed)
    unseen = dict.fromkeys(step.label for step in steps if step.label not in done)
    return {"cycle": number, "over": is_over, "done": list(done), "unseen": list(unseen)}
