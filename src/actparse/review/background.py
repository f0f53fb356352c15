"""A long job in a thread of its own, whose progress a page can ask for."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable

from actparse import parallel, progress
from actparse.errors import ActparseError


class BackgroundJobs:
    """Runs one job at a time. Of those asked for meanwhile, only the last runs afterwards.

    `stage` is None while it is idle, and `error` says why the latest job failed.
    """

    def __init__(self) -> None:
        self.stage: str | None = None
        self.share = 0.0
        self.error: str | None = None
        self._next: Callable[[], None] | None = None
        self._lock = threading.Lock()

    def start(self, job: Callable[[], None]) -> None:
        """Run `job` as soon as can be."""
        with self._lock:
            self._next = job
            if self.stage is None:
                self._report("Starting", 0, 1)
                threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        # One core is left for the user's edits.
        with progress.listening(self._report), parallel.using(jobs=max(parallel.cores() - 1, 1)):
            while job := self._take():
                self.error = None
                try:
                    job()
                except ActparseError as error:
                    self.error = str(error)
                except Exception as error:
                    logging.getLogger("actparse").exception("Learning failed: %r", error)
                    self.error = f"Learning failed: {error!r}"

    def _take(self) -> Callable[[], None] | None:
        with self._lock:
            job, self._next = self._next, None
            self.stage = self.stage if job else None
            return job

    def _report(self, stage: str, done: int, total: int) -> None:
        self.stage, self.share = stage, done / max(total, 1)
