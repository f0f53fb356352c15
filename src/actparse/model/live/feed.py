"""A tracker as the commands run it: fed by a reader's rows, and able to outlive its process."""

from __future__ import annotations

import random
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec

from actparse.arrays import Ints
from actparse.data.state import State
from actparse.errors import ActparseError, ModelFileError, UsageError
from actparse.io.options import notice
from actparse.io.signals.live.reader import Fact, Frame
from actparse.model.live.forecasting import ForecastingTracker
from actparse.model.live.records import Record, StreamRecords
from actparse.model.live.state_folder import TrackerFiles
from actparse.model.live.tracker import ModelTracker
from actparse.model.schema import Schema
from actparse.snapshots import restoring
from actparse.storage import Count, restore, store

# A checkpoint is written after this many entries, or down to half as many, so that streams which
# began together do not write together. Resuming tracks as many frames again.
_CHECKPOINT_ENTRIES = 3600


class _JournalEntry(msgspec.Struct, omit_defaults=True):
    """One line of the journal. Its parts apply in this order."""

    at: float
    source: str | None = None
    reset: bool = False
    sent: bool = False
    end: bool = False
    outage: float | None = None
    marks: list[float] | None = None
    seq: int | None = None
    sensor: int | None = None
    action: str | None = None
    values: Any = None
    time: float | None = None


@dataclass
class _FeedMemory:
    """`seqs` has the next number of whole rows under "", and of a sensor's by its first channel."""

    heard: float = 0.0  # when the latest frame came, in seconds since 1970
    source: str = ""
    seqs: dict[str, Count] = field(default_factory=dict)
    unsent: Record | None = None
    records: StreamRecords = field(default_factory=StreamRecords)


class Feed:
    """Gives a tracker its frames and facts, and keeps its latest records.

    With `files` it goes on from what they hold, and journals each input before it is tracked.
    """

    def __init__(
        self, tracker: ModelTracker, schema: Schema, files: TrackerFiles | None = None
    ) -> None:
        self.tracker, self._schema, self._files = tracker, schema, files
        self._memory = _FeedMemory()
        self._away_since: float | None = None
        self._shift = 0.0  # what is added to times that were counted
        self._marks = self._until_checkpoint = 0
        self._logged: list[tuple[Any, ...]] = []
        if files is not None:
            self._resume(files)

    @property
    def records(self) -> StreamRecords:
        """The latest events, deviations and cycles."""
        return self._memory.records

    @property
    def unsent(self) -> Record | None:
        """The latest state that had news, unless `mark_sent` has been called since."""
        return self._memory.unsent

    @property
    def next_seq(self) -> int:
        """One more than the highest number of any row."""
        return max(self._memory.seqs.values(), default=0)

    def next_seq_of(self, part: Ints | None) -> int:
        """The same for the rows that give these channels, since each sensor may count its own."""
        seqs = self._memory.seqs
        return (
            max(seqs.get("", 0), seqs.get(str(part[0]), 0)) if part is not None else self.next_seq
        )

    def sensor_seqs(self) -> dict[str, int]:
        """The next number of each sensor's rows, by its first channel."""
        return {self._schema.channels[int(at)]: seq for at, seq in self._memory.seqs.items() if at}

    def update(self, frame: Frame, seq: int | None = None) -> State:
        """Track a frame, whose row has the number `seq`."""
        part, given = frame.part, frame.given(self._schema.channels)
        entry = _JournalEntry(time.time(), seq=seq, sensor=None if part is None else int(part[0]))
        entry.values = given if isinstance(given, dict) else given.tolist()
        if self._away_since is not None:
            entry.outage, self._away_since = max(entry.at - self._away_since, 0.0), None
            if frame.is_counted and frame.time is not None and self._memory.heard:
                now = self.tracker.state.time + 1 / (self._schema.rate or 1.0)
                self._shift = now + entry.outage - frame.time
        if frame.time is not None:
            entry.time = float(frame.time + self._shift * frame.is_counted)
        if len(marks := self.tracker.points.marks) != self._marks:
            entry.marks, self._marks = list(marks), len(marks)
        return self._write_and_apply(entry)

    def observe(self, fact: Fact, seq: int | None = None) -> State:
        """Track a hard event."""
        return self._write_and_apply(
            _JournalEntry(time.time(), seq=seq, action=fact.action, time=fact.time)
        )

    def end_cycle(self) -> State:
        """Say that the source has ended, for now."""
        return self._write_and_apply(_JournalEntry(time.time(), end=True))

    def skip(self, seq: int, part: Ints | None) -> None:
        """Count a row that completed no frame. After a restart it is wanted again."""
        self._memory.seqs["" if part is None else str(part[0])] = seq + 1

    def reset(self) -> None:
        """Forget every frame. The numbers of events and cycles go on."""
        self._away_since, self._shift = None, 0.0
        self._write_and_apply(_JournalEntry(time.time(), reset=True))

    def use_source(self, identity: str) -> None:
        """Count rows from 0, unless this is the source that the earlier ones came from."""
        if identity != self._memory.source:
            self._write_and_apply(_JournalEntry(time.time(), source=identity))

    def mark_sent(self) -> None:
        """Note that the latest state has reached its reader."""
        if self._files and self._memory.unsent:
            self._files.append(entry := _JournalEntry(time.time(), sent=True))
            self._apply(entry)

    def away(self, since: float) -> None:
        """The time from `since`, in seconds since 1970, until the next frame is unobserved."""
        self._away_since = since

    def go_on(self) -> None:
        """The next frame follows the latest, however long the source was away."""
        if self._away_since is not None:
            self._away_since = float("inf")

    def close(self) -> None:
        """Write a checkpoint, so that the next start is quick."""
        if self._files:
            self._checkpoint(self._files)
            self._files.close()

    def discard(self) -> None:
        """Remove all that was kept but the log."""
        if self._files:
            self._files.discard()

    def _write_and_apply(self, entry: _JournalEntry) -> State:
        if self._files:
            if self._until_checkpoint <= 0:
                self._checkpoint(self._files)
            self._until_checkpoint -= 1
            self._files.append(entry)
        return self._apply(entry)

    def _apply(self, entry: _JournalEntry) -> State:
        tracker, memory = self.tracker, self._memory
        if entry.source is not None:
            memory.source, memory.seqs = entry.source, {}
        if entry.reset:
            events, cycle = memory.records.events, tracker.state.cycle
            sent = events[-1]["number"] + 1 if events else 0
            tracker.reset(events=sent, cycles=cycle.number - 1 if cycle else 0)
            self._memory = _FeedMemory()
        if entry.sent:
            memory.unsent = None
        if entry.outage is not None:
            tracker.note_outage(entry.outage)
        if entry.marks is not None:
            tracker.points.marks[:] = entry.marks
        if entry.action is not None:
            state = forecasting(tracker, "hard events").observe(entry.action, entry.time)
        elif entry.end:
            state = tracker.end_cycle()
        elif entry.values is not None:
            state, memory.heard = tracker.update(entry.values, entry.time), entry.at
        else:
            return tracker.state
        if entry.seq is not None:
            memory.seqs["" if entry.sensor is None else str(entry.sensor)] = entry.seq + 1
        if state.events or state.deviations or state.withdrawn or state.cycles:
            memory.records.add(state)
            memory.unsent = state.to_json()
            self._log(memory.unsent["cycles"], entry.at)
        return state

    def _log(self, cycles: Sequence[Record], at: float) -> None:
        for cycle in cycles:
            if self._files and _identity(cycle) not in self._logged:
                moment = datetime.fromtimestamp(at).astimezone().isoformat(timespec="seconds")
                self._files.log({"logged": moment, **cycle})

    def _resume(self, files: TrackerFiles) -> None:
        tracker, logged = forecasting(self.tracker, "--state"), files.logged()
        tracker.snapshot()  # One that cannot be saved says so before anything is set aside.
        try:
            if kept := files.read():
                with restoring():
                    entries = msgspec.convert(kept[1], list[_JournalEntry])
                    memory = restore(_FeedMemory, kept[0]["feed"])
                    tracker.restore(kept[0]["tracker"])
        except ModelFileError as error:
            cause = "is another model's" if "with another model" in str(error) else "is damaged"
            notice("The checkpoint %s %s, so tracking starts afresh.", files.set_aside(), cause)
            files.discard()
            kept = None
        if kept is None:
            tracker.reset(cycles=logged[-1]["number"] if logged else 0)
        else:
            self._memory, self._logged = memory, [_identity(cycle) for cycle in logged]
            for entry in entries:
                with suppress(ActparseError):  # It was refused the first time too.
                    self._apply(entry)
            self._logged, self._away_since = [], self._memory.heard or None
        self._checkpoint(files, wait=kept is None)

    def _checkpoint(self, files: TrackerFiles, *, wait: bool = False) -> None:
        snapshot = forecasting(self.tracker, "--state").snapshot()
        files.checkpoint({"tracker": snapshot, "feed": store(self._memory)}, wait=wait)
        self._until_checkpoint = random.randint(_CHECKPOINT_ENTRIES // 2, _CHECKPOINT_ENTRIES)


def forecasting(tracker: ModelTracker, wanted: str) -> ForecastingTracker:
    """The tracker, if it runs on the exact engine, which `wanted` needs."""
    if not isinstance(tracker, ForecastingTracker):
        raise UsageError(f"Only the default method and SIN can be used with {wanted}.")
    return tracker


def _identity(cycle: Record) -> tuple[Any, ...]:
    return cycle["number"], cycle.get("verdict"), cycle.get("end_frame")
