"""What a set of files holds, and everything that is wrong with it."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from actparse import progress
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, Segment
from actparse.data.supervision import named_labels
from actparse.errors import ActparseError, DataError
from actparse.io import limits
from actparse.io.conform import common_channels, common_rate
from actparse.io.datasets import labellings, requirements
from actparse.io.datasets.channel_checks import ChannelChecks
from actparse.io.datasets.folders import Paths, as_paths, in_split, is_folder
from actparse.io.datasets.recordings import Reader, shared_names
from actparse.io.labels.grid import own_grid
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.naming import fact_kind
from actparse.io.labels.placing import Placed, place
from actparse.io.names import label_look_alikes, listed
from actparse.io.options import ReadOptions

# The common channels and rate are known only at the end. Signals past this are then read again.
_KEPT_BYTES = 256 * limits.MEBIBYTE


@dataclass(frozen=True)
class RecordingSummary:
    """What `check` found of one recording.

    Attributes
    ----------
    name : str
    kind : str or None
        The signal's format. None if there are only labels.
    frames : int
    rate : float or None
        In Hz.
    channels : sequence of str
    categorical : bool
        Whether the signal is another model's labels.
    missing : float
        The share of values that were not measured.
    ignored : sequence of str
        The columns that play no part.
    label_kind : str or None
        The labels' format. None if there are none.
    segments : int
        How many there are, background aside.
    """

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
    """The result of `check`.

    Attributes
    ----------
    recordings : list of RecordingSummary
    labels : dict of str to int
        How many segments have each label.
    errors : list of str
        What would stop `fit`.
    warnings : list of str
        What would not, but is probably a mistake.
    """

    recordings: list[RecordingSummary] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """The fields by name."""
        return asdict(self)


def check(paths: Paths, **options: Any) -> Findings:
    """Read all signals and labels as `fit` would, going on after each problem.

    Parameters
    ----------
    paths : path, or iterable of paths
        Folders, MS-TCN data sets or files.
    **options
        As for `read_recordings`.

    Returns
    -------
    Findings
        With `errors` exactly if ``fit(read_recordings(paths, **options))`` would refuse them.

    Raises
    ------
    DataError
        If a path does not exist.
    """
    checker, given = _Checker(ReadOptions.of(options)), as_paths(paths)
    for path in given:
        if not path.exists():
            raise DataError(f"{path} does not exist.")
    with _collected(checker.findings.warnings):
        checker.run(given)
    findings = checker.findings
    findings.errors, findings.warnings = _once(findings.errors), _once(findings.warnings)
    return findings


class _Checker:
    def __init__(self, options: ReadOptions) -> None:
        self.findings, self._reader = Findings(), Reader(options, whole_folders=True)
        self._counts: Counter[str] = Counter()
        self._channels = ChannelChecks()
        # Each recording's first frame, which has its channels and rate.
        self._heads: dict[Path, Recording] = {}
        self._kept: dict[Path, Recording] = {}
        self._room = _KEPT_BYTES
        self._unlabelled: list[str] = []

    def run(self, paths: Sequence[Path]) -> None:
        findings, reader = self.findings, self._reader
        sound, files = [], []
        for path in paths:
            with self._going_on():
                reader.index.signals([path], reader.options.split)
                sound.append(path)
        with self._going_on():
            files = reader.index.signals(sound, reader.options.split)
        findings.errors += shared_names(files)
        for done, file in enumerate(files, start=1):
            self._add_signal(file)
            progress.report("Checking", done, len(files))
        findings.warnings += reader.finder.unpaired(sound)
        for path in paths:
            if path not in sound or (path in files and path not in self._heads):
                self._add_labels_alone(path)
        self._check_together()
        findings.labels = dict(sorted(self._counts.items()))
        findings.warnings += label_look_alikes(list(self._counts)) + self._channels.warnings()

    def _add_signal(self, file: Path) -> None:
        signal, labelling, errors = None, None, len(self.findings.errors)
        with self._going_on():
            signal = self._reader.signal(file)
        with self._going_on():
            labelling = self._reader.finder.labelling(file)
        if signal is None:
            if labelling:
                with self._going_on():
                    self._count(self._placed_alone(labelling))
            return
        recording, placed = signal.recording, self._reader.place(signal, labelling, file)
        summary = RecordingSummary(
            *(recording.name, signal.kind, len(recording), recording.rate, recording.channels),
            categorical=recording.categorical,
            missing=float(np.isnan(recording.values).mean()),
            ignored=signal.ignored,
        )
        if placed:
            kind = labelling.kind if labelling else "label column"
            summary = replace(summary, label_kind=kind, segments=self._count(placed))
            self._check_ends(file, placed.segments)
            recording = recording if placed.problems else replace(recording, labels=placed.segments)
        elif facts := self._reader.finder.fact_files(file):
            with self._going_on():
                recording = replace(recording, known=self._reader.known(signal, facts, file))
                kind = " and ".join(str(fact_kind(each)) for each in facts)
                summary = replace(summary, label_kind=kind, segments=self._count_known(recording))
        elif len(self.findings.errors) == errors:
            self._unlabelled.append(recording.name)
        self.findings.recordings.append(summary)
        if not recording.categorical:
            self._channels.add(recording)
        self._heads[file] = replace(
            recording, values=recording.values[:1].copy(), labels=None, known=None
        )
        if recording.values.nbytes <= self._room:
            self._kept[file] = recording
            self._room -= recording.values.nbytes

    def _count_known(self, recording: Recording) -> int:
        known = recording.known or Known()
        stated = [stretch.label for stretch in known.stretches if stretch.label != BACKGROUND]
        self._counts.update(labels := known.steps or stated)
        return len(labels)

    def _add_labels_alone(self, path: Path) -> None:
        """Labels with no signal serve `score` and `grammar learn`, so they are checked too."""
        index, options = self._reader.index, self._reader.options
        files = [path] if not is_folder(path) and index.role(path) == "labels" else []
        if is_folder(path):
            with suppress(DataError):  # There is an error for the folder already.
                files = in_split(labellings.label_paths(path, index), path, options.split)
        for file in files:
            with self._going_on():
                for name, labelling in labellings.by_recording(file, options, index).items():
                    placed = self._placed_alone(labelling)
                    frames = placed.segments[-1].end if placed.segments else 0
                    summary = RecordingSummary(name, None, frames, label_kind=labelling.kind)
                    self.findings.recordings.append(replace(summary, segments=self._count(placed)))

    def _placed_alone(self, labelling: Labelling) -> Placed:
        options = self._reader.options
        return place(labelling, own_grid([labelling], options), options)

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

    def _check_together(self) -> None:
        """The steps of `requirements.prepare_for_learning`, with one recording at a time."""
        heads = list(self._heads.values())
        labels: set[str] = set()
        if heads:
            channels, rate = common_channels(heads), common_rate(heads)
            for file in self._heads:
                with self._going_on():
                    prepared = requirements.prepare_one(self._again(file), channels, rate)
                    labels.update(named_labels(prepared))
        if not self.findings.errors:
            with self._going_on():
                requirements.require_steps(labels, self._unlabelled)
        if 0 < len(self._unlabelled) < len(heads):
            self.findings.warnings.append(
                f"There is no label file for {listed(self._unlabelled)}. "
                "fit will find those steps by itself."
            )
        clockless = [head.name for head in heads if not head.rate]
        if 0 < len(clockless) < len(heads):
            self.findings.warnings.append(
                f"There is no rate for {listed(clockless)}, as there is for others. Give --rate."
            )

    def _again(self, file: Path) -> Recording:
        if file in self._kept:
            return self._kept.pop(file)
        with suppress(DataError):  # Its labels have been complained of.
            return self._reader.recording(file)
        return self._reader.signal(file).recording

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


def _once(messages: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(messages))
