"""Computing forecasts beside the event loop, without starving it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from actparse.server.protocol import Message

if TYPE_CHECKING:
    from actparse.inference.forecast import Forecast

# The share of the time that forecasts for viewers may take, however many streams are watched.
# They hold the interpreter for much of it, and frames need the rest.
_SHARE = 0.125
_LONGEST_REST = 1.0


class Forecaster:
    """Computes the forecasts of all streams in one thread."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="forecast")
        self._turns = asyncio.Lock()

    def compute(self, forecast: Forecast, frame: int | None) -> asyncio.Future[Message]:
        """The message for a forecast. It has its own copy of the present, so frames may go on."""
        return asyncio.get_running_loop().run_in_executor(
            self._thread, lambda: {"type": "forecast", "frame": frame, **forecast.to_json()}
        )

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Streams forecast for their viewers one by one, with a rest after each."""
        async with self._turns:
            began = time.monotonic()
            yield
            await asyncio.sleep(min((time.monotonic() - began) * (1 / _SHARE - 1), _LONGEST_REST))

    def stop(self) -> None:
        """Drop what is waiting, and finish what has begun."""
        self._thread.shutdown(cancel_futures=True)
