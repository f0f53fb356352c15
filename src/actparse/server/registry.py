"""All the streams of a server."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from actparse.errors import UsageError
from actparse.io.options import ReadOptions
from actparse.server.forecaster import Forecaster
from actparse.server.protocol import RequestError
from actparse.server.stream import TrackedStream
from actparse.server.viewer import Viewer

if TYPE_CHECKING:
    from actparse.model.base import Model

MAX_STREAMS = 64


class StreamRegistry:
    """The streams by name. Each is kept until it is deleted, so that its producer can return."""

    def __init__(self, model: Model, max_streams: int, reading: ReadOptions) -> None:
        if max_streams < 1:
            raise UsageError(f"A server needs room for at least 1 stream, not {max_streams}.")
        self.model, self.max_streams, self._reading = model, max_streams, reading
        self.forecaster = Forecaster()
        self._streams: dict[str, TrackedStream] = {}

    def open_streams(self) -> list[TrackedStream]:
        """The streams that have had a producer."""
        return [stream for stream in self._streams.values() if stream.is_open]

    def find(self, name: str) -> TrackedStream:
        """An open stream."""
        if name not in self._streams or not self._streams[name].is_open:
            raise RequestError("unknown_stream", f"There is no stream {name!r}.")
        return self._streams[name]

    def delete(self, name: str) -> None:
        """Free a stream's place."""
        stream = self.find(name)
        stream.close()
        self._forget_if_unused(stream)

    @contextmanager
    def producing(self, name: str, dismiss: Callable[[], object]) -> Iterator[TrackedStream]:
        """Be the stream's producer. `dismiss` is called if another comes or it is deleted."""
        names = [stream.name for stream in self.open_streams()]
        if name not in names and len(names) >= self.max_streams:
            raise RequestError(
                "too_many_streams",
                f"The server has its limit of {self.max_streams} streams. "
                "Delete one with DELETE /stream?stream=NAME, or raise --max-streams.",
            )
        stream = self._stream(name)
        try:
            stream.attach(dismiss)
            yield stream
        finally:
            stream.detach(dismiss)

    @contextmanager
    def watching(self, name: str) -> Iterator[Viewer]:
        """Be a viewer of the stream, which need not have begun."""
        stream = self._stream(name)
        viewer = stream.watch()
        try:
            yield viewer
        finally:
            stream.viewers.remove(viewer)
            self._forget_if_unused(stream)

    def _stream(self, name: str) -> TrackedStream:
        if name not in self._streams:
            self._streams[name] = TrackedStream(name, self.model, self.forecaster, self._reading)
        return self._streams[name]

    def _forget_if_unused(self, stream: TrackedStream) -> None:
        if not (stream.is_open or stream.viewers):
            del self._streams[stream.name]
