"""Which files are signals, which are labels, and which belong together."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from actparse.errors import ActparseError, DataError
from actparse.io import cells, roles
from actparse.io.datasets import mstcn
from actparse.io.labels.formats import per_frame
from actparse.io.labels.formats.layout import find_layout
from actparse.io.names import listed, tidy
from actparse.io.options import ReadOptions
from actparse.io.signals.formats.files import BINARY_SUFFIXES, TEXT_SUFFIXES, is_bag_folder
from actparse.io.text import Sheet

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]
# A list with one label per frame can be the truth, or another model's output.
Role = Literal["signal", "labels", "either", "other"]

_SUFFIXES = (*TEXT_SUFFIXES, *BINARY_SUFFIXES, ".eaf", ".json")
_LABEL_TAG = re.compile(r"(?<=.)[._-](labels?|annotations?)$", re.IGNORECASE)
_TRACKER_TAG = re.compile(r"(?<=.)(DLC|DeepCut)_.*shuffle\d.*")
_NOT_DATA = re.compile(r"[.~].*|readme.*|license.*|mapping\.txt|(.*[._])?groups\.[ct]sv", re.I)


@dataclass
class Contents:
    """The signal files and the label files of a folder."""

    signals: list[Path] = field(default_factory=list)
    labels: list[Path] = field(default_factory=list)


def recording_name(path: str | PathLike[str]) -> str:
    """The name that a signal file and its label file share.

    >>> recording_name("demos/take1.labels.csv"), recording_name("take1.npy")
    ('take1', 'take1')
    """
    file = Path(path)
    stem = file.stem if file.suffix.lower() in _SUFFIXES else file.name
    return tidy(_TRACKER_TAG.sub("", _LABEL_TAG.sub("", stem)))


def find_signals(paths: Paths, **options: Any) -> list[Path]:
    """The given signal files, and those in the given folders."""
    split = ReadOptions.of(options).split
    found = []
    for path in as_paths(paths):
        signals = [path] if not is_folder(path) else _signals_in(path)
        found += in_split(signals, path, split)
    found = list(dict.fromkeys(found))
    if len(found) < 2:
        return found
    # A pattern such as data/*.csv also matches the label files and the groups.
    index = FolderIndex()
    partners = {
        file for path in found if index.role(path) != "labels" for file in index.labels_beside(path)
    }
    return [path for path in found if path not in partners and not _NOT_DATA.fullmatch(path.name)]


def input_files(paths: Paths) -> list[Path]:
    """The files that reading `paths` can open, signals and labels."""
    found, index = [], FolderIndex()
    for path in as_paths(paths):
        if is_folder(path):
            contents = index.contents(path)
            found += contents.signals + contents.labels
        else:
            found += filter(None, [path, index.signal_beside(path), *index.labels_beside(path)])
    return found


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(paths)] if isinstance(paths, (str, PathLike)) else [Path(p) for p in paths]


def is_folder(path: Path) -> bool:
    """Whether `path` holds recordings, rather than being one."""
    return path.is_dir() and not is_bag_folder(path)


def in_split(files: list[Path], origin: Path, split: str | None) -> list[Path]:
    """Those of `files` that belong to a split of the data set at `origin`."""
    if split is None:
        return files
    members = mstcn.split_members(origin, split)
    by_name = {recording_name(file): file for file in files}
    if absent := [name for name in members if name not in by_name]:
        raise DataError(f"{origin} lacks recordings of the split {split!r}: {listed(absent)}.")
    wanted = set(members)
    return [file for file in files if recording_name(file) in wanted]


class FolderIndex:
    """Looks through folders, each only once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self._collections: dict[Path, list[Path]] = {}
        self._roles: dict[Path, Role] = {}

    def contents(self, folder: Path) -> Contents:
        """What a folder holds. In an MS-TCN data set that takes in the folders below."""
        root = mstcn.find_root(folder)
        if root and root.samefile(folder):
            features = folder / mstcn.FEATURES
            signals = self.contents(features).signals if features.is_dir() else []
            return Contents(signals, self._files(folder / mstcn.TRUTH))
        if folder.absolute().name == mstcn.TRUTH:
            return Contents([], self._files(folder))
        contents = Contents()
        alone: list[Path] = []
        for name in self._listing(folder):
            by_role = defaultdict(list)
            for file in self._named(folder, name):
                by_role[self.role(file)].append(file)
            contents.signals += by_role["signal"]
            contents.labels += by_role["labels"]
            if by_role["signal"]:
                contents.labels += by_role["either"]
            else:
                (contents.signals if by_role["labels"] else alone).extend(by_role["either"])
        # Beside real signals, a list of words that belongs to none of them is no recording.
        (contents.labels if contents.signals else contents.signals).extend(alone)
        if root and not contents.signals:
            for below in sorted(path for path in folder.iterdir() if is_folder(path)):
                contents.signals += self.contents(below).signals
        return Contents(sorted(contents.signals), sorted(contents.labels))

    def labels_beside(self, signal: Path) -> list[Path]:
        """The label files that share a signal's name. NAME.labels.csv goes before others."""
        name = recording_name(signal)
        others = [f for f in self._named(signal.parent, name) if f.name != signal.name]
        if (root := mstcn.find_root(signal)) and not others:
            truth = self._named(root / mstcn.TRUTH, name)
            return [file for file in truth if not file.samefile(signal)]
        return self._best_labels(others)

    def signal_beside(self, labels: Path) -> Path | None:
        """The signal file that shares a label file's name, if there is just one."""
        files = self._named(labels.parent, recording_name(labels))
        signals = [f for f in files if f.name != labels.name and self.role(f) == "signal"]
        return signals[0] if len(signals) == 1 else None

    def labels_in(self, folder: Path, name: str) -> list[Path]:
        """The label files for the recording `name` in another folder."""
        folder = folder / mstcn.TRUTH if (folder / mstcn.TRUTH).is_dir() else folder
        files = self._named(folder, name)
        return self._best_labels(files) or files

    def collections(self, folder: Path) -> list[Path]:
        """The label files in a folder that share their name with no other file."""
        if folder not in self._collections:
            groups = (self._named(folder, name) for name in self._listing(folder))
            lone = [files[0] for files in groups if len(files) == 1]
            self._collections[folder] = [file for file in lone if self.role(file) == "labels"]
        return self._collections[folder]

    def _best_labels(self, files: list[Path]) -> list[Path]:
        tagged = [file for file in files if _LABEL_TAG.search(file.stem)]
        native = [file for file in tagged if file.name.lower().endswith(".labels.csv")]
        return native or tagged or [f for f in files if self.role(f) in ("labels", "either")]

    def _files(self, folder: Path) -> list[Path]:
        return [file for name in self._listing(folder) for file in self._named(folder, name)]

    def _named(self, folder: Path, name: str) -> list[Path]:
        paths = (folder / entry for entry in self._listing(folder).get(name.casefold(), ()))
        return [
            path
            for path in paths
            if (path.suffix.lower() in _SUFFIXES and path.is_file()) or is_bag_folder(path)
        ]

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            for entry in sorted(os.listdir(folder)) if folder.is_dir() else ():  # noqa: PTH208
                if key := _key(entry):
                    listing[key].append(entry)
        return self._listings[folder]

    def role(self, path: Path) -> Role:
        """What a file holds."""
        if path not in self._roles:
            self._roles[path] = _role(path)
        return self._roles[path]


@lru_cache(maxsize=2**16)
def _key(entry: str) -> str | None:
    """Cached, since reading the files of a folder one by one lists it each time."""
    return None if _NOT_DATA.fullmatch(entry) else recording_name(entry).casefold()


def _role(path: Path) -> Role:
    """What a file holds, by its name and its first lines."""
    suffix = path.suffix.lower()
    if _LABEL_TAG.search(path.stem) or suffix == ".eaf":
        return "labels"
    if suffix in BINARY_SUFFIXES or path.is_dir():
        return "signal"
    # A file that cannot be read gets its error from the reader, not from here.
    with suppress(ActparseError, OSError):
        if suffix == ".json":
            with path.open("rb") as file:
                marks = (b'"annotation', b'"completions"', b'"segments"', b'"label"')
                head = file.read(2**20)
            return "labels" if any(mark in head for mark in marks) else "other"
        if per_frame.is_prediction(path):
            return "either"
        if not suffix and not mstcn.find_root(path):
            return "other"
        sheet = Sheet.open(path)
        if find_layout(sheet):
            return "labels"
        return "either" if _has_only_labels(sheet) else "signal"
    return "signal" if suffix in (".csv", ".tsv") else "other"


def _has_only_labels(sheet: Sheet) -> bool:
    names = sheet.head[0].cells
    if any(map(roles.is_label, names)):
        return all(roles.is_label(n) or roles.is_time(n) or roles.is_index(n) for n in names)
    whole = all(len(row.cells) == 1 and not cells.is_word(row.cells[0]) for row in sheet.head)
    digits = whole and all(row.cells[0].strip().isdigit() for row in sheet.head)
    return digits or per_frame.is_plain_list(sheet)


def _signals_in(folder: Path) -> list[Path]:
    if signals := FolderIndex().contents(folder).signals:
        return signals
    if (folder / mstcn.TRUTH).is_dir():
        parts = (mstcn.TRUTH, mstcn.SPLITS, mstcn.FEATURES)
        others = [p for p in sorted(folder.iterdir()) if p.is_dir() and p.name not in parts]
        cure = f" To learn from another model's output, name its folder: {listed(others)}."
        raise DataError(f"{folder} has no {mstcn.FEATURES} folder of arrays.{cure * bool(others)}")
    raise DataError(f"{folder} holds no recordings. Expected NAME.csv, with NAME.labels.csv.")
