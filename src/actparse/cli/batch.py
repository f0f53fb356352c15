"""The work of `actparse parse` on each recording, and where its result goes."""

from __future__ import annotations

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from actparse import __version__, io
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.errors import ActparseError, DataError, OutputError, UsageError, listed
from actparse.io import provenance
from actparse.io.datasets.folders import FolderIndex
from actparse.io.datasets.known_files import known_files, serves_several
from actparse.io.labels.writing import format_of
from actparse.io.outputs import FileSet, check_output, write_text
from actparse.study.observation import Observation, observe

if TYPE_CHECKING:
    from actparse.data.clock import Clock
    from actparse.model.base import Model


@dataclass(frozen=True)
class Parsed:
    """What is left of a parse once its tables are dropped."""

    clock: Clock
    # An `Entry`, if a report is to be written.
    observation: Observation
    json: dict[str, Any]
    made_from: str | None

    @property
    def is_recognised(self) -> bool:
        """Whether the signal shows any step, or background for more than a moment."""
        seen = [step for step in self.observation.steps if step.observed and step.label != UNKNOWN]
        frames = sum(step.end - step.start for step in seen)
        return any(step.label != BACKGROUND for step in seen) or 10 * frames > self.json["frames"]


@dataclass(frozen=True)
class Facts:
    """What `--known` and `--whole` say."""

    paths: Sequence[Path] = ()
    whole: bool = False

    def files(self, signals: Sequence[Path]) -> list[Path]:
        """The files that will be read. One that names no recording must be meant for just one."""
        index, found = FolderIndex(), []
        for path in self.paths:
            if not path.exists():
                raise DataError(f"{path} does not exist.")
            own = [known_files([path], io.recording_name(signal), index) for signal in signals]
            if not any(own):
                raise DataError(f"{path} has no label, steps or marks file for these recordings.")
            if len(signals) > 1 and not (path.is_dir() or serves_several(path)):
                raise UsageError(f"{path} is about one recording. Give --known a folder.")
            found += [file for files in own for file in files]
        return found

    def of(self, recording: Recording) -> Known:
        """The facts of a recording that was read with `paths`."""
        return replace((recording.known if self.paths else None) or Known(), whole=self.whole)


@dataclass(frozen=True)
class Parsing:
    """Reads and parses one named file. It returns bad input's error, so that a batch goes on."""

    model: Model
    reading: Mapping[str, Any]
    describe: bool
    # From `settings_hash`, if results are to be written to files.
    settings: str | None
    facts: Facts = Facts()

    def __call__(self, job: tuple[str, Path]) -> Parsed | ActparseError:
        name, signal = job
        try:
            return self._parse(name, signal)
        except (ActparseError, OSError) as error:
            named = io.recording_name(signal) in str(error)
            return DataError(str(error) if named else f"{signal}: {error}")
        except MemoryError:
            return DataError(f"{signal}: out of memory. Try --jobs 1, or split the recording.")

    def _parse(self, name: str, signal: Path) -> Parsed:
        # Hashed before it is read, so that a recording that grows meanwhile is not taken as done.
        made_from = source_hash(signal, self.settings) if self.settings else None
        # Only a report needs the truth, and a result that nobody has corrected is no truth.
        label_files = self._label_files(signal) if self.describe else []
        with_truth = self.describe and "result" not in map(provenance.unchanged_kind, label_files)
        reading = self.reading if with_truth else {**self.reading, "labels": False}
        recording = io.read_recording(signal, known=self.facts.paths, **reading)
        parse = self.model.parse(recording, known=self.facts.of(recording))
        observation = observe(name, parse, self.model)
        if self.describe:
            from actparse import report

            # Nor is this very result, which the shell or a copy may have put there.
            if (
                label_files
                and io.format_labels(parse.segments).encode() == label_files[0].read_bytes()
            ):
                recording = replace(recording, labels=None)
            observation = replace(report.describe(recording, parse, self.model), name=name)
        data = {"name": name, **parse.to_json()}
        return Parsed(parse.clock, observation, data, made_from)

    def _label_files(self, signal: Path) -> list[Path]:
        """Those beside the signal, unless the user has named others."""
        return [] if "labels" in self.reading else FolderIndex().labels_beside(signal)


class Outputs:
    """The label file of each recording, if `output` was given."""

    def __init__(
        self,
        output: str | None,
        label_format: str | None,
        signals: Sequence[Path],
        inputs: Iterable[Path],
        *,
        several: bool,
        force: bool,
    ) -> None:
        if label_format is not None and label_format not in io.LABEL_FORMATS:
            raise UsageError(f"--format is one of {', '.join(io.LABEL_FORMATS)}.")
        self._format, self._force = label_format or "native", force
        self._inputs = FileSet([*signals, *inputs])
        self._targets: dict[Path, Path] = {}
        self._others: list[Path] = []
        if output is None:
            return
        if several or output.endswith(("/", os.sep)) or Path(output).is_dir():
            self._targets = _in_folder(Path(output), signals, io.LABEL_FORMATS[self._format])
        else:
            self._format = label_format or format_of(output)
            self._targets = {signals[0]: Path(output)}

    def check(self, signal: Path) -> None:
        """Refuse an output that would destroy something."""
        if (target := self._targets.get(signal)) is not None:
            check_output(target, "result", inputs=self._inputs, force=self._force)

    def check_other(self, path: Path, kind: str, inputs: Iterable[Path]) -> None:
        """Refuse a further output that would destroy something, or is named twice."""
        check_output(path, kind, inputs=self._inputs, force=True)
        check_output(path, kind, inputs=inputs, force=self._force)
        if path.resolve() in {x.resolve() for x in (*self._targets.values(), *self._others)}:
            raise OutputError(f"{path} is named for two outputs.")
        self._others.append(path)

    def progress(self, signal: Path, settings: str) -> Literal["due", "done", "corrected"]:
        """Whether this recording and these settings made the output, and if it was edited since."""
        target = self._targets[signal]
        if not (target.is_file() and target.stat().st_size) or target in self._inputs:
            return "due"
        current = provenance.current_version(target)
        written = current or next(iter(provenance.versions(target)), None)
        if not (written and written.made_from) or written.made_from != source_hash(
            signal, settings
        ):
            return "due"
        return "done" if current else "corrected"

    def settings_hash(self, model_file: Path, options: Mapping[str, Any], facts: Facts) -> str:
        """A hash of all that decides a result, but for the recording. Files count by content."""
        return _hash(
            [__version__, model_file, self._format, sorted(options.items()), *astuple(facts)]
        )

    def write(self, signal: Path, parsed: Parsed) -> None:
        """Write one recording's steps, whole or not at all."""
        if (target := self._targets.get(signal)) is not None:
            text = io.format_labels(parsed.observation.steps, self._format)
            write_text(target, text, "result", force=self._force, made_from=parsed.made_from)


def distinct_names(signals: Sequence[Path]) -> dict[Path, str]:
    """Each recording's name. Those that share one get the folders that tell them apart."""
    sharing = defaultdict(list)
    for signal in signals:
        sharing[io.recording_name(signal)].append(signal)
    names: dict[Path, str] = {}
    for name, files in sharing.items():
        paths = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 (links stay)
        same_folder = len({path.parent for path in paths}) < len(paths)
        parts = [(*path.parent.parts, path.name if same_folder else name) for path in paths]
        depths = range(1, max(map(len, parts)) + 1)
        depth = next(n for n in depths if len({each[-n:] for each in parts}) == len(set(parts)))
        names |= {
            file: Path(*each[-depth:]).as_posix() for file, each in zip(files, parts, strict=True)
        }
    return names


def read_groups(path: Path, names: Collection[str]) -> dict[str, str]:
    """The group of each of the recordings `names`. That of `a` serves `mon/a` and `tue/a`."""
    known = io.read_groups(path, names)
    groups = {name: known.get(name) or known.get(io.recording_name(name)) for name in names}
    if absent := [name for name, group in groups.items() if group is None]:
        raise DataError(f"{path} has no group for {listed(absent)}. Add a row for each.")
    return {name: group for name, group in groups.items() if group is not None}


def source_hash(signal: Path, settings: str) -> str | None:
    """A hash of all that decides a result. A recording that cannot be read has none."""
    content = _content_hash(signal)
    return _hash([settings, content]) if content else None


def _content_hash(path: Path) -> list[str]:
    """A ROS 2 bag is a folder. A pipe is not read here, since it can be read only once."""
    try:
        files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
        return [provenance.file_hash(file) for file in files if file.is_file()]
    except OSError:
        return []


def _hash(parts: list[Any]) -> str:
    return hashlib.sha256(json.dumps(parts, default=_content_hash).encode()).hexdigest()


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
