"""The files in which trackers outlive their process.

A snapshot takes megabytes, so one is written only now and then. Every input since is in a journal,
and tracking those again gives the very same state.
"""

from __future__ import annotations

import hashlib
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Self

import msgspec

from actparse.errors import OutputError, UsageError
from actparse.io import archive
from actparse.io.atomic import atomic_write
from actparse.io.options import notice
from actparse.storage import Stored

_VERSION = 1
_SYNC_SECONDS = 1.0
_LOG_TAIL_BYTES = 2**20


class StateFolder:
    """A folder that one process has to itself until `close`. Slow writing is left to a thread."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            # SQLite's lock works on every system, and ends with its process however that dies.
            self._lock = sqlite3.connect(self.path / "lock", timeout=1, check_same_thread=False)
            self._lock.execute("BEGIN EXCLUSIVE")
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise UsageError(
                    f"Another process keeps its state in {path}. Stop it, or change --state."
                ) from None
            raise OutputError(f"Cannot keep state in {path}: {error}.") from error
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="state")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def files(self, stream: str | None = None) -> TrackerFiles:
        """The files of the only tracker, or of one of a server's streams."""
        if stream is None:
            return TrackerFiles(self.path, self._writer)
        # Names can hold any character, and some systems ignore letter case.
        digest = hashlib.sha256(stream.encode()).hexdigest()[:8]
        folder = self.path / f"{re.sub(r'[^A-Za-z0-9_]+', '-', stream)[:40].strip('-')}-{digest}"
        if not (folder / "name").exists():
            with atomic_write(folder / "name") as file:
                file.write(stream.encode())
        return TrackerFiles(folder, self._writer)

    def streams(self) -> list[str]:
        """The names of the streams that can be resumed."""
        folders = sorted(path.parent for path in self.path.glob("*/checkpoint.snapshot"))
        names = (folder / "name" for folder in folders)
        return [name.read_text("utf-8") for name in names if name.is_file()]

    def close(self) -> None:
        """Finish writing, and leave the folder to others."""
        self._writer.shutdown()
        self._lock.close()


class TrackerFiles:
    """One tracker's checkpoint, the journals since, and its log of cycles.

    A failure to write is given notice of, and stops no tracking.
    """

    def __init__(self, folder: Path, writer: ThreadPoolExecutor) -> None:
        self.folder, self._writer = folder, writer
        self._checkpoint, self._log = folder / "checkpoint.snapshot", folder / "cycles.jsonl"
        self._journal: BinaryIO | None = None
        self._synced, self._is_failing = 0.0, False
        self._wait()  # An earlier stream of this name may still be writing.
        self._number = max(self._journals(), default=0)
        for draft in folder.glob(".checkpoint.snapshot.*.tmp"):
            draft.unlink()

    def read(self) -> tuple[Stored, list[Any]] | None:
        """The checkpoint, and the entries since. Raises ModelFileError if it is damaged."""
        if not self._checkpoint.exists():
            return None
        stored, _ = archive.read_archive(self._checkpoint, _VERSION, "snapshot")
        with archive.restoring(self._checkpoint, "snapshot"):
            later = [path for at, path in self._journals().items() if at >= stored["journal"]]
            self._number = max(self._number, stored["journal"])
        return stored, [entry for path in later for entry in _entries(path.read_bytes())]

    def append(self, entry: Any) -> None:
        """Add to the journal. That outlives the process at once, and a power cut soon after."""
        if (journal := self._journal) is None:
            return
        with self._tolerating():
            journal.write(msgspec.json.encode(entry) + b"\n")
        if (now := time.monotonic()) > self._synced + _SYNC_SECONDS:
            self._synced = now
            self._later(lambda: os.fsync(journal.fileno()))

    def checkpoint(self, stored: Stored, *, wait: bool = False) -> None:
        """Begin a new journal from this state, which must not change afterwards."""
        self.close()
        self._number = number = self._number + 1

        def write() -> None:
            content = {**stored, "journal": number}
            # Compressing would take most of the time, to save less than half of the space.
            archive.write_archive(
                self._checkpoint, content, _VERSION, "snapshot", force=True, compress=False
            )
            self._drop_journals(number)
            self._is_failing = False

        with self._tolerating():
            self._journal = (self.folder / f"journal-{number}.jsonl").open("ab", buffering=0)
        self._later(write)
        if wait:
            self._wait()

    def log(self, cycle: dict[str, Any]) -> None:
        """Append a cycle. The file is opened anew, so that it can be moved away at any time."""
        with self._tolerating(), self._log.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            mend = b"" if file.read(1) in (b"", b"\n") else b"\n"  # A power cut can tear a line.
            file.write(mend + msgspec.json.encode(cycle) + b"\n")
        self._later(self._sync_log)

    def logged(self) -> list[dict[str, Any]]:
        """The latest cycles in the log."""
        if not self._log.is_file():
            return []
        with self._log.open("rb") as file:
            file.seek(max(self._log.stat().st_size - _LOG_TAIL_BYTES, 0))
            found = _entries(file.read())
            return [one for one in found if isinstance(one, dict) and "number" in one]

    def set_aside(self) -> Path:
        """Keep a checkpoint that cannot be used, under another name."""
        return self._checkpoint.replace(self._checkpoint.with_name("unusable.snapshot"))

    def discard(self) -> None:
        """Remove all but the log."""
        self.close()
        self._later(lambda: self._checkpoint.unlink(missing_ok=True))
        self._later(partial(self._drop_journals, self._number + 1))

    def close(self) -> None:
        """End the journal."""
        if self._journal is not None:
            self._later(self._journal.close)
        self._journal = None

    def _journals(self) -> dict[int, Path]:
        paths = self.folder.glob("journal-*.jsonl")
        return dict(sorted((int(x.stem[8:]), x) for x in paths if x.stem[8:].isdecimal()))

    def _drop_journals(self, first_kept: int) -> None:
        for number, path in self._journals().items():
            if number < first_kept:
                path.unlink()

    def _sync_log(self) -> None:
        with suppress(FileNotFoundError), self._log.open("r+b") as file:
            os.fsync(file.fileno())

    def _wait(self) -> None:
        self._writer.submit(lambda: None).result()

    def _later(self, work: Callable[[], object]) -> None:
        self._writer.submit(self._tolerating()(work))

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except (OSError, OutputError) as error:
            if not self._is_failing:
                notice("Tracking goes on, but %s cannot be written: %s", self.folder, error)
            self._is_failing = True


def _entries(text: bytes) -> Iterator[Any]:
    """The lines that are whole."""
    for line in text.splitlines():
        with suppress(msgspec.DecodeError, UnicodeError):
            yield msgspec.json.decode(line)
