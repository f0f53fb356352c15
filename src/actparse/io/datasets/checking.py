"""What a set of files holds, and everything that is wrong with it."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from actparse import progress
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, Segment
from actparse.errors import ActparseError, DataError
from actparse.io.conform import usual_channels
from actparse.io.datasets import labellings
from actparse.io.datasets.folders import Paths, as_paths, find_signals, in_split, is_folder
from actparse.io.datasets.recordings import Reader, shared_names
from actparse.io.labels.placing import Placed, own_grid, place
from actparse.io.names import label_look_alikes, listed, name_key
from actparse.io.options import ReadOptions

_CLOCKLIKE_FRAMES = 50


@dataclass(frozen=True)
class Found:
    """One recording. `missing` is the share of its values; `kind` is None if it has no signal."""

    name: str
    kind: str | None
    frames: int
    rate: float | None = None
    channels: Sequence[str] = ()
    categorical: bool = False
    missing: float = 0.0
    ignored: Sequence[str] = ()
    label_kind: str | None = None
    segments: int = 0


@dataclass
class Findings:
    """`errors` would stop `fit`, and `warnings` would not. `labels` counts segments."""

    recordings: list[Found] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """The fields by name."""
        return asdict(self)


def check(paths: Paths, **options: Any) -> Findings:
    """Read all signals and labels in these files or folders, going on after each problem."""
    checker = _Checker(Reader(ReadOptions.of(options), whole_folders=True))
    given = as_paths(paths)
    for path in given:
        if not path.exists():
            raise DataError(f"{path} does not exist.")
    with_signals = [path for path in given if checker.has_signals(path)]
    with _collected(checker.findings.warnings):
        files = find_signals(with_signals, **options)
        checker.findings.errors += shared_names(files)
        for done, file in enumerate(files, start=1):
            checker.add_signal(file)
            progress.report("Checking", done, len(files))
        for path in given:
            if path not in with_signals and path not in checker.reader.used:
                for file in in_split(labellings.label_paths(path), path, options.get("split")):
                    checker.add_labels(file)
        checker.findings.warnings += checker.reader.unpaired(with_signals)
        return checker.finish()


class _Checker:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.findings = reader, Findings()
        self._counts: Counter[str] = Counter()
        self._unlabelled: list[Path] = []
        self._flat: dict[tuple[str, str], list[str]] = {}

    def has_signals(self, path: Path) -> bool:
        index = self.reader.index
        return (
            bool(index.contents(path).signals) if is_folder(path) else index.role(path) != "labels"
        )

    def add_signal(self, file: Path) -> None:
        signal = labelling = None
        with self._going_on():
            signal = self.reader.signal(file)
        with self._going_on():
            labelling = self.reader.labelling(file)
            if labelling is None and signal and signal.labels is None:
                self._unlabelled.append(file)
        if signal is None:
            if labelling:
                with self._going_on():
                    options = self.reader.options
                    self._count(place(labelling, own_grid([labelling], options), options))
            return
        recording, placed = signal.recording, self.reader.place(signal, labelling, file)
        found = Found(
            *(recording.name, signal.kind, len(recording), recording.rate, recording.channels),
            categorical=recording.categorical,
            missing=float(np.isnan(recording.values).mean()),
            ignored=signal.ignored,
        )
        if placed:
            kind = labelling.kind if labelling else "label column"
            found = replace(found, label_kind=kind, segments=self._count(placed))
            self._check_ends(file, placed.segments)
        self.findings.recordings.append(found)
        if not recording.categorical:
            self._check_channels(recording)

    def add_labels(self, file: Path) -> None:
        options = self.reader.options
        with self._going_on():
            for name, labelling in labellings.by_recording(file, options).items():
                grid = own_grid([labelling], options)
                count = self._count(place(labelling, grid, options))
                found = Found(name, None, grid.length, label_kind=labelling.kind, segments=count)
                self.findings.recordings.append(found)

    def finish(self) -> Findings:
        findings = self.findings
        findings.labels = dict(sorted(self._counts.items()))
        if self._counts:
            findings.errors += [f"{file} has no label file." for file in self._unlabelled]
        elif self._unlabelled:
            findings.warnings.append(
                "There are no labels: this can be parsed, but not learned from."
            )
        findings.warnings += label_look_alikes(list(self._counts))
        findings.warnings += [
            f"Channel {channel!r} {fault} in {listed(names)}."
            for (channel, fault), names in self._flat.items()
        ]
        self._compare([one for one in findings.recordings if one.kind])
        return findings

    def _count(self, placed: Placed) -> int:
        self.findings.errors += placed.problems
        labels = [segment.label for segment in placed.segments if segment.label != BACKGROUND]
        self._counts.update(labels)
        return len(labels)

    def _check_ends(self, file: Path, segments: Sequence[Segment]) -> None:
        gaps = [end - start for label, start, end in segments[1:-1] if label == BACKGROUND]
        if len(gaps) > 2 and set(gaps) == {1}:
            self.findings.warnings.append(
                f"{file}: its labels are always one frame apart. A segment's end is the first "
                "frame after it, so add 1 to ends that name its last frame."
            )

    def _check_channels(self, recording: Recording) -> None:
        values = recording.values
        lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
        rising = (values[1:] > values[:-1]).all(axis=0) & (len(values) >= _CLOCKLIKE_FRAMES)
        for fault, channels in (
            ("has no values", np.isnan(lowest)),
            ("is constant", (lowest == highest) & (len(values) > 1)),
            ("rises with every frame, like a clock (see --time-column),", rising),
        ):
            for index in np.flatnonzero(channels).tolist():
                self._flat.setdefault((recording.channels[index], fault), []).append(recording.name)

    def _compare(self, recordings: Sequence[Found]) -> None:
        measured = [one for one in recordings if not one.categorical]
        usual = usual_channels([one.channels for one in measured]) if measured else ()
        for one in measured:
            own = set(map(name_key, one.channels))
            if absent := [name for name in usual if name_key(name) not in own]:
                self.findings.errors.append(f"{one.name} lacks the channels {listed(absent)}.")
        clockless = [one.name for one in recordings if not one.rate]
        if 0 < len(clockless) < len(recordings):
            self.findings.warnings.append(
                f"There is no rate for {listed(clockless)}, as there is for others. Give --rate."
            )

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        try:
            yield
        except ActparseError as error:
            self.findings.errors.append(str(error))


@contextmanager
def _collected(messages: list[str]) -> Iterator[None]:
    """Gather the readers' notices, and keep them from being shown twice."""

    def gather(record: logging.LogRecord) -> bool:
        messages.append(record.getMessage())
        return False

    logger = logging.getLogger("actparse")
    logger.addFilter(gather)
    try:
        yield
    finally:
        logger.removeFilter(gather)
