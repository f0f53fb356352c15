"""Who feeds which of a stream's channels."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable

import numpy as np

from actparse.arrays import Ints


class Producer:
    """One connection that feeds a stream. `channels` are those that it has sent."""

    def __init__(self) -> None:
        self.channels: set[int] = set()
        self.sends_frames = False
        self.dismissed = asyncio.Event()

    def claim(self, part: Ints | None, width: int, others: Iterable[Producer]) -> None:
        """Take these channels, or all. Their producer is dismissed: its link may be dead unseen."""
        if len(self.channels) == width:
            return
        wanted = range(width) if part is None else part.tolist()
        if not self.channels.issuperset(wanted):
            self.channels.update(wanted)
            for other in others:
                if other is not self and not other.channels.isdisjoint(wanted):
                    other.dismissed.set()

    def part(self, width: int) -> Ints | None:
        """Its channels, if they are only some."""
        return np.array(sorted(self.channels)) if 0 < len(self.channels) < width else None
