"""A viewer's outbox. Filling it never waits, however slowly the viewer reads."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable

MAX_WAITING = 32


class Viewer:
    """Messages for one viewer. One that is new, or has fallen behind, gets a `snapshot` instead."""

    def __init__(self, snapshot: Callable[[], list[str]]) -> None:
        self._snapshot = snapshot
        self._waiting: deque[str] = deque()
        self._behind = True
        self._news = asyncio.Event()

    def offer(self, text: str) -> None:
        """Queue a message, or give up on the queue if it is full."""
        if self._behind or len(self._waiting) >= MAX_WAITING:
            self.start_over()
        else:
            self._waiting.append(text)
            self._news.set()

    def start_over(self) -> None:
        """Send a snapshot next."""
        self._behind = True
        self._waiting.clear()
        self._news.set()

    async def next_message(self) -> str:
        """Wait for something to send."""
        while not (self._waiting or self._behind):
            self._news.clear()
            await self._news.wait()
        if self._behind:
            self._waiting.extend(self._snapshot())
            self._behind = False
        return self._waiting.popleft()
