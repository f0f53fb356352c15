"""The labels of one recording on disk: those that count now, and those that they replaced."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from actparse.data.known import Known
from actparse.data.segments import Segment
from actparse.errors import DataError, OutputError
from actparse.io import provenance
from actparse.io.atomic import atomic_write
from actparse.io.datasets.label_files import read_labels_in
from actparse.io.datasets.recordings import Reader, signal_grid
from actparse.io.labels.intervals import Interval
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.naming import recording_name
from actparse.io.labels.placing import place
from actparse.io.labels.selection import RecordingIndex
from actparse.io.labels.writing import LABEL_FORMATS, format_labels
from actparse.io.options import ReadOptions
from actparse.io.signals.recordings import Signal
from actparse.review.facts import UserFacts
from actparse.review.folder import DataFolder

_ENDING = LABEL_FORMATS["native"]
_STAMP = "%Y-%m-%dT%H%M%S.%fZ"


class SavedLabels(NamedTuple):
    """What a recording's files say. An untouched result of `parse` is nobody's truth.

    `target` is where accepted labels go, and `target_hash` is of what is there now. `known` is
    what the steps, marks and spans files of a recording with no labels say.
    """

    segments: Sequence[Segment]
    source: Path | None
    is_result: bool
    target: Path
    target_hash: str | None
    known: Known | None = None

    @property
    def truth(self) -> Sequence[Segment]:
        """The segments, if a person stands behind them."""
        return () if self.is_result else self.segments

    @property
    def facts(self) -> UserFacts:
        """What is fixed before any edit."""
        facts = UserFacts.of_labels(self.truth)
        for stretch in self.known.stretches if self.known else ():
            facts = facts.fixing(*stretch)
        return facts


class LabelStore:
    """Reads and replaces the labels of the `signal` that was read from `path`."""

    def __init__(
        self, folder: DataFolder, path: Path, signal: Signal, options: ReadOptions
    ) -> None:
        self._folder, self._path, self._signal, self._options = folder, path, signal, options

    def read(self, reader: Reader | None = None) -> SavedLabels:
        """The labels in any format. A `reader` that serves many recordings saves time."""
        reader, path = reader or Reader(self._options, whole_folders=True), self._path
        beside = [self._folder.inside(file) for file in reader.index.labels_beside(path)]
        native = (file for file in beside if file.name.lower().endswith(_ENDING))
        target = self._folder.output(next(native, path.with_name(recording_name(path) + _ENDING)))
        # The hash comes first: a change while the labels are read then shows as one.
        target_hash = hash_of(target)
        labelling = reader.finder.labelling(path, results=True)
        source = self._folder.inside(Path(labelling.source) if labelling else path)
        placed = reader.place(self._signal, labelling, path)
        if placed is None:
            files = [self._folder.inside(file) for file in reader.finder.fact_files(path)]
            known = reader.known(self._signal, files, path) if files else None
            return SavedLabels((), None, False, target, target_hash, known)
        is_result = provenance.unchanged_kind(source) == "result"
        return SavedLabels(placed.checked(), source, is_result, target, target_hash)

    def write(self, steps: Sequence[Segment], replaced: SavedLabels) -> None:
        """Make `steps` the labels, if the files are as `replaced` says. Those are kept."""
        target = replaced.target
        if replaced.target_hash and len(read_labels_in(target, self._options)) > 1:
            raise OutputError(f"{target} holds other labels too. Give it another name first.")

        def keep_earlier(written: Path) -> None:
            digest = provenance.file_hash(written)
            if replaced.source and digest != replaced.target_hash:
                # Other formats stay where they are, but this file will hide them.
                is_target = replaced.source == target
                content = target.read_bytes() if is_target else self._text(replaced.segments)
                with atomic_write(self._earlier(stamp() + _ENDING)) as copy:
                    copy.write(content)
            provenance.note_version(target, provenance.Version(digest, "labels"))
            if hash_of(target) != replaced.target_hash:
                raise OutputError(f"{target} was changed by another program just now.")

        with atomic_write(target, keep_earlier) as file:
            file.write(self._text(steps))

    def earlier(self) -> dict[str, datetime]:
        """By name, when each of the earlier labels was replaced, the latest first."""
        names = (file.name for file in self._earlier().glob(f"????-??-??T??????.??????Z{_ENDING}"))
        return {
            name: datetime.strptime(name.removesuffix(_ENDING), _STAMP).replace(tzinfo=UTC)
            for name in sorted(names, reverse=True)
        }

    def read_earlier(self, name: str) -> list[Segment]:
        """One of `earlier`."""
        if name not in self.earlier():
            raise DataError(f"There are no earlier labels {name!r}.")
        file = self._earlier(name)
        found = RecordingIndex(read_labels_in(file, self._options))
        labelling = found.choose(file, self._options, recording_name(self._path))
        return place(labelling, signal_grid(self._signal, self._path), self._options).checked()

    def _earlier(self, *name: str) -> Path:
        return self._folder.work("earlier", self._path.name, *name)

    def _text(self, steps: Sequence[Segment]) -> bytes:
        """With background: rows that cover a recording fit it whatever its frame counter says."""
        intervals, clock = [Interval(*step, "") for step in steps], self._signal.recording.clock
        return format_labels(Labelling("", "", intervals, "frames", clock=clock)).encode()


def hash_of(path: Path) -> str | None:
    """The hash of a file, or None if there is none."""
    return provenance.file_hash(path) if path.exists() else None


def stamp() -> str:
    """This moment, as the name of a file that is kept."""
    return datetime.now(UTC).strftime(_STAMP)
