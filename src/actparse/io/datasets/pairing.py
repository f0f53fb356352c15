"""Finding the labels that belong to a signal file."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from actparse.errors import DataError
from actparse.io.datasets.folders import SOURCE_SUFFIXES, FolderIndex, is_folder
from actparse.io.datasets.label_files import RecordingsIn, read_labels_in
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.naming import fact_kind, recording_name
from actparse.io.labels.selection import RecordingIndex
from actparse.io.names import listed
from actparse.io.options import ReadOptions, notice
from actparse.io.provenance import unchanged_kind


class LabelFinder:
    """Finds each signal's labels, and reads a file that serves several signals only once.

    Looking into every other file of a folder pays only when `whole_folders` are read. `used`
    holds the label files that some signal has taken.
    """

    def __init__(self, index: FolderIndex, options: ReadOptions, whole_folders: bool) -> None:
        self._index, self._options, self._whole_folders = index, options, whole_folders
        self._shared: dict[tuple[Path, Path | None], RecordingIndex] = {}
        self._first_taker: dict[Path, Path | None] = {}
        self.used: set[Path] = set()

    def labelling(self, signal: Path | None, *, results: bool = False) -> Labelling | None:
        """The labels for a signal file, or for a signal in memory, if there are any.

        A model's result that nobody has touched is no truth. One that merely lies beside the
        signal counts only with `results`.
        """
        given, name = self._options.labels, recording_name(signal) if signal else ""
        if given is False:
            return None
        if given is not True and not Path(given).is_dir():
            return None if fact_kind(Path(given)) else self._from_given_file(Path(given), signal)
        if signal is None:
            return None
        if given is True:
            folder, files = signal.parent, self._index.labels_beside(signal)
        else:
            folder, files = Path(given), self._index.labels_in(Path(given), name)
        self.used.update(files)
        if len(files) > 1:
            raise DataError(f"{signal} has the label files {listed(files)}. Choose with --labels.")
        if files and given is True and not results and unchanged_kind(files[0]) == "result":
            notice(
                "%s is a model's unchanged result, so it is not read as labels. Correct it, "
                "accept it in `actparse review`, or name its folder with --labels.",
                files[0],
            )
            files = []
        if not files:
            return self._from_collections(folder, signal) if self._whole_folders else None
        found = RecordingIndex(read_labels_in(files[0], self._options))
        if other := self._other_recording(found, signal):
            notice("%s is named after %r, but says that it labels %r.", files[0], name, other)
        return found.choose(files[0], self._options, name)

    def fact_files(self, signal: Path | None) -> list[Path]:
        """The steps, marks and spans files that lie where a signal's labels would."""
        given, files = self._options.labels, []
        if not isinstance(given, bool) and fact_kind(Path(given)):
            files = [Path(given)]
        elif given and signal:
            folder = signal.parent if given is True else Path(given)
            files = self._index.facts_in(folder, recording_name(signal))
        self.used.update(files)
        return files

    def unpaired(self, paths: Iterable[Path]) -> list[str]:
        """Messages on the labels here, or in these folders, that no signal has taken."""
        if self._options.labels is not True or self._options.split:
            return self._unmatched_rows()
        files = []
        for path in paths:
            if is_folder(path):
                contents = self._index.contents(path)
                names = {recording_name(file).casefold() for file in contents.signals}
                labels = contents.labels + contents.facts
                files += [f for f in labels if recording_name(f).casefold() not in names]
            elif self._is_lone_labels(path):
                files.append(path)
        lone = [f"{f} has no signal file of the same name." for f in files if f not in self.used]
        return lone + self._unmatched_rows()

    def _unmatched_rows(self) -> list[str]:
        """A message for each table in use that also labels recordings which are not there."""
        found = []
        for (file, folder), table in self._shared.items():
            if folder is None or file not in self.used or len(table.observations) < 2:
                continue
            present = RecordingsIn(self._index, folder)
            absent = [
                name
                for one in table.found
                if (name := one.keys.get("observation"))
                and not any(other in present for other in (name, *one.aliases))
            ]
            if absent and not self._options.observation:
                names = listed(dict.fromkeys(absent))
                found.append(f"{file} also labels {names}, for which {folder} has no signal.")
        return found

    def _is_lone_labels(self, path: Path) -> bool:
        role = self._index.role(path)
        is_list = role == "either" and path in self._index.collections(path.parent)
        return (role in ("labels", "facts") or is_list) and not self._index.signal_beside(path)

    def _read_shared(self, file: Path, signal: Path | None) -> RecordingIndex:
        key = file, signal and signal.parent
        if key not in self._shared:
            is_own = signal is None or recording_name(file) == recording_name(signal)
            names = None if signal is None or is_own else RecordingsIn(self._index, signal.parent)
            self._shared[key] = RecordingIndex(read_labels_in(file, self._options, names))
        return self._shared[key]

    def _from_given_file(self, file: Path, signal: Path | None) -> Labelling | None:
        found, name = self._read_shared(file, signal), recording_name(signal) if signal else ""
        if signal and (other := self._other_recording(found, signal)):
            raise DataError(
                f"{file} labels {other!r}, not {name!r}. If its labels hold for both, "
                f"give --observation {other!r}."
            )
        is_taken = self._first_taker.setdefault(file, signal) != signal
        if len(found.observations) < 2 and is_taken and not found.named(name):
            raise DataError(f"{file} labels one recording, not several. Give --labels a folder.")
        self.used.add(file)
        return found.choose(file, self._options, name)

    def _other_recording(self, found: RecordingIndex, signal: Path) -> str | None:
        """The one recording that a file names, if that is not this signal but one beside it."""
        if self._options.observation or len(found.observations) != 1:
            return None
        if found.named(recording_name(signal)):
            return None
        other = self._index.signal_named(signal.parent, found.observations[0])
        return found.observations[0] if other and other.name != signal.name else None

    def _from_collections(self, folder: Path, signal: Path) -> Labelling | None:
        """Look in the files that are named after no signal: an export holds many recordings."""
        name, naming = recording_name(signal), {}
        for file in self._index.collections(folder):
            try:
                if (found := self._read_shared(file, signal)).named(name):
                    naming[file] = found
            except DataError as error:
                notice("%s", error)
                self._shared[file, signal.parent] = RecordingIndex([])
        self.used.update(naming)
        files = [f for f in naming if f.suffix.lower() not in SOURCE_SUFFIXES] or list(naming)
        if len(files) > 1:
            raise DataError(f"{listed(files)} all label {name!r}. Choose with --labels.")
        return naming[files[0]].choose(files[0], self._options, name) if files else None
