"""The work of `actparse parse` on each recording, and where its result goes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from actparse import io
from actparse.errors import ActparseError, DataError, OutputError, UsageError
from actparse.io.atomic import check_output, is_own_output
from actparse.io.labels.writing import format_of

if TYPE_CHECKING:
    from actparse.data.clock import Clock
    from actparse.data.recording import Recording
    from actparse.data.records import Deviation
    from actparse.data.segments import TimedSegment
    from actparse.model.base import Model
    from actparse.report import Entry


@dataclass(frozen=True)
class Parsed:
    """What is left of a parse once its tables are dropped."""

    name: str
    clock: Clock
    segments: Sequence[TimedSegment]
    deviations: Sequence[Deviation]
    json: dict[str, Any]
    entry: Entry | None


@dataclass(frozen=True)
class Parsing:
    """Reads and parses one file. It returns bad input's error, so that a batch goes on."""

    model: Model
    reading: Mapping[str, Any]
    describe: bool

    def __call__(self, signal: Path) -> Parsed | ActparseError:
        try:
            return self._parse(signal)
        except (ActparseError, OSError) as error:
            named = io.recording_name(signal) in str(error)
            return DataError(str(error) if named else f"{signal}: {error}")
        except MemoryError:
            return DataError(f"{signal}: out of memory. Try --jobs 1, or split the recording.")

    def _parse(self, signal: Path) -> Parsed:
        recording, entry = self._read(signal), None
        parse = self.model.parse(recording)
        if self.describe:
            from actparse import report

            entry = report.describe(recording, parse, self.model)
        json = {"name": recording.name, **parse.to_json()}
        return Parsed(recording.name, parse.clock, parse.segments, parse.deviations, json, entry)

    def _read(self, signal: Path) -> Recording:
        """Only a report needs the truth, and an earlier result of ours is no truth."""
        if self.describe and not any(map(is_own_output, io.input_files([signal]))):
            return io.read_recording(signal, **self.reading)
        return io.read_recording(signal, **{**self.reading, "labels": False})


class Outputs:
    """The label file of each recording, if `output` was given."""

    def __init__(
        self,
        output: str | None,
        label_format: str | None,
        signals: Sequence[Path],
        model_file: Path,
        *,
        several: bool,
        force: bool,
    ) -> None:
        if label_format is not None and label_format not in io.LABEL_FORMATS:
            raise UsageError(f"--format is one of {', '.join(io.LABEL_FORMATS)}.")
        self._model_file, self._format, self._force = model_file, label_format, force
        self._inputs = {_identity(path): path for path in (*signals, model_file)}
        self._targets: dict[Path, Path] = {}
        if output is None:
            return
        if several or output.endswith(("/", os.sep)) or Path(output).is_dir():
            self._format = label_format or "native"
            self._targets = _in_folder(Path(output), signals, io.LABEL_FORMATS[self._format])
        else:
            self._format = label_format or format_of(output)
            self._targets = {signals[0]: Path(output)}

    def check(self, signal: Path) -> None:
        """Refuse an output that would destroy something."""
        if (target := self._targets.get(signal)) is not None:
            check_output(target, inputs=self._clashes(target), force=self._force)

    def check_other(self, path: Path, inputs: Iterable[Path]) -> None:
        """Refuse a further output that is among the inputs or the label files."""
        check_output(path, inputs=[*self._clashes(path), *inputs], force=True)
        if path.resolve() in {target.resolve() for target in self._targets.values()}:
            raise OutputError(f"{path} is named for two outputs.")

    def is_current(self, signal: Path) -> bool:
        """Whether the output was written after its recording and the model last changed."""
        target = self._targets[signal]
        if not (target.is_file() and signal.exists()) or self._clashes(target):
            return False
        if target.suffix == ".csv" and not is_own_output(target):
            return False
        changed = max(path.stat().st_mtime_ns for path in (signal, self._model_file))
        return target.stat().st_mtime_ns >= changed

    def write(self, signal: Path, segments: Sequence[TimedSegment]) -> None:
        """Write one recording's steps, atomically."""
        if (target := self._targets.get(signal)) is not None:
            io.write_labels(target, segments, format=self._format, force=self._force)

    def _clashes(self, target: Path) -> list[Path]:
        source = self._inputs.get(_identity(target))
        return [] if source is None else [source]


def _in_folder(folder: Path, signals: Sequence[Path], suffix: str) -> dict[Path, Path]:
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file, but several recordings need a folder.")
    sources: dict[str, Path] = {}
    for signal in signals:
        name = io.recording_name(signal)
        # Some file systems take names that differ only in case for one.
        if (other := sources.setdefault(name.casefold(), signal)) != signal:
            raise OutputError(
                f"{other} and {signal} would both be written to {folder / (name + suffix)}. "
                "Rename one, or parse them into separate folders."
            )
    return {signal: folder / (io.recording_name(signal) + suffix) for signal in signals}


def _identity(path: Path) -> object:
    """Equal for all names of one file."""
    try:
        status = path.stat()
    except OSError:
        return path.absolute()
    return status.st_dev, status.st_ino
