"""All the streams of a server."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING

from actparse.errors import UsageError
from actparse.io.options import ReadOptions
from actparse.model.live.feed import forecasting
from actparse.model.live.state_folder import StateFolder
from actparse.server.forecaster import Forecaster
from actparse.server.producers import Producer
from actparse.server.protocol import RequestError
from actparse.server.stream import TrackedStream
from actparse.server.viewer import Viewer

if TYPE_CHECKING:
    from actparse.model.base import Model

MAX_STREAMS = 64


class StreamRegistry:
    """The streams by name. Each is kept until it is deleted, so that its producer can return."""

    def __init__(
        self,
        model: Model,
        max_streams: int,
        reading: ReadOptions,
        state: str | PathLike[str] | None,
    ) -> None:
        if max_streams < 1:
            raise UsageError(f"A server needs room for at least 1 stream, not {max_streams}.")
        self.model, self.max_streams, self._reading = model, max_streams, reading
        self.forecaster = Forecaster()
        self._streams: dict[str, TrackedStream] = {}
        self._folder = None
        if state is not None:
            forecasting(model.track(), "--state").snapshot()
            self._folder = StateFolder(state)
            for name in self._folder.streams():
                self._stream(name).open()

    async def stop(self) -> None:
        """Put every stream away, for the next start."""
        self.forecaster.stop()
        for stream in self.open_streams():
            await stream.stop()
        if self._folder:
            self._folder.close()

    def open_streams(self) -> list[TrackedStream]:
        """The streams that have had a producer."""
        return [stream for stream in self._streams.values() if stream.is_open]

    def find(self, name: str) -> TrackedStream:
        """An open stream."""
        if name not in self._streams or not self._streams[name].is_open:
            raise RequestError("unknown_stream", f"There is no stream {name!r}.")
        return self._streams[name]

    async def delete(self, name: str) -> None:
        """Free a stream's place."""
        stream = self.find(name)
        await stream.delete()
        self._forget_if_unused(stream)

    @contextmanager
    def producing(self, name: str, producer: Producer) -> Iterator[TrackedStream]:
        """Be one of the stream's producers."""
        names = [stream.name for stream in self.open_streams()]
        if name not in names and len(names) >= self.max_streams:
            raise RequestError(
                "too_many_streams",
                f"The server has its limit of {self.max_streams} streams. "
                "Delete one with DELETE /stream?stream=NAME, or raise --max-streams.",
            )
        stream = self._stream(name)
        try:
            stream.attach(producer)
            yield stream
        finally:
            stream.detach(producer)

    @contextmanager
    def watching(self, name: str) -> Iterator[Viewer]:
        """Be a viewer of the stream, which need not have begun."""
        stream = self._stream(name)
        viewer = stream.broadcast.watch()
        try:
            yield viewer
        finally:
            stream.broadcast.viewers.remove(viewer)
            self._forget_if_unused(stream)

    def _stream(self, name: str) -> TrackedStream:
        if name not in self._streams:
            self._streams[name] = TrackedStream(
                name, self.model, self.forecaster, self._reading, self._folder
            )
        return self._streams[name]

    def _forget_if_unused(self, stream: TrackedStream) -> None:
        if not (stream.is_open or stream.broadcast.viewers):
            self._streams.pop(stream.name, None)
