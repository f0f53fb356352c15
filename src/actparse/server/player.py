"""Playing a recording into a stream, as if it were happening now."""

from __future__ import annotations

import asyncio
import time

from actparse.data.recording import Recording
from actparse.errors import UsageError
from actparse.io.conform import conform
from actparse.io.signals.live.reader import Frame
from actparse.server.notices import notices_of
from actparse.server.producers import Producer
from actparse.server.protocol import MAX_NAME, stream_name
from actparse.server.registry import StreamRegistry


class RecordingPlayer:
    """A producer inside the server. It feeds the stream that has the recording's name."""

    def __init__(self, recording: Recording, streams: StreamRegistry) -> None:
        self._streams = streams
        self._recording = conform(recording, streams.model.channels, streams.model.rate)
        self._name = stream_name(recording.name[:MAX_NAME])
        if not (self._recording.rate or streams.model.rate):
            raise UsageError(f"{recording.name} has no frame rate to be played at. Give --rate.")

    async def play(self) -> None:
        """Feed each frame when it is due, to the end of the recording."""
        recording, producer = self._recording, Producer()
        rate = recording.rate or self._streams.model.rate or 1.0
        with self._streams.producing(self._name, producer) as stream:
            producer.claim(None, len(recording.channels), ())
            producer.sends_frames = True
            began = time.monotonic()
            for frame, values in enumerate(recording.values):
                await asyncio.sleep(began + frame / rate - time.monotonic())
                if producer.dismissed.is_set():
                    return
                stamp = recording.origin + frame / rate if self._streams.model.rate else None
                with notices_of(self._name) as notices:
                    await stream.update([Frame(values, stamp)], notices=notices)
