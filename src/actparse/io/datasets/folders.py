"""Which files are signals, which are labels, and which belong together."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from actparse.errors import DataError
from actparse.io.datasets import mstcn
from actparse.io.datasets.file_roles import Role, file_role, is_binary_table
from actparse.io.labels.naming import (
    DATA_SUFFIXES,
    fact_kind,
    has_label_tag,
    recording_key,
    recording_name,
)
from actparse.io.names import listed
from actparse.io.options import ReadOptions
from actparse.io.signals.formats.files import is_bag_folder
from actparse.io.workbooks import WORKBOOK_SUFFIXES

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]

# People keep these beside what they exported from them, which then counts.
SOURCE_SUFFIXES = (*WORKBOOK_SUFFIXES, ".boris")
_NOT_DATA = re.compile(r"[.~].*|readme.*|license.*|mapping\.txt|(.*[._])?groups\.[ct]sv", re.I)


@dataclass
class Contents:
    """The signal files, the label files, and the steps, marks and spans files of a folder."""

    signals: list[Path] = field(default_factory=list)
    labels: list[Path] = field(default_factory=list)
    facts: list[Path] = field(default_factory=list)


def find_signals(paths: Paths, **options: Any) -> list[Path]:
    """The signal files among these files and in these folders.

    Parameters
    ----------
    paths : path, or iterable of paths
        Files, folders or MS-TCN data sets. Label files among several files are passed over.
    **options
        Reading options, of which only `split` matters.

    Returns
    -------
    list of Path
        Those of a folder are in order of their names.

    Raises
    ------
    DataError
        If a folder holds no signal, or lacks a recording of the split.
    """
    return FolderIndex().signals(as_paths(paths), ReadOptions.of(options).split)


def input_files(paths: Paths) -> list[Path]:
    """The files that reading can open, which a command must not write over.

    Parameters
    ----------
    paths : path, or iterable of paths
        Files or folders.

    Returns
    -------
    list of Path
        The signals and label files of each folder, and each file with those of its name.
    """
    found, index = [], FolderIndex()
    for path in as_paths(paths):
        if is_folder(path):
            contents = index.contents(path)
            found += contents.signals + contents.labels + contents.facts
        else:
            found += filter(None, [path, index.signal_beside(path), *index.labels_beside(path)])
            found += index.facts_in(path.parent, recording_name(path))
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
        self._files_by_name: dict[tuple[Path, str], list[Path]] = {}
        self._roles: dict[Path, Role] = {}
        self._own_roles: dict[Path, Role] = {}
        self._by_key: dict[Path, dict[str, str]] = {}

    def signals(self, paths: Iterable[Path], split: str | None = None) -> list[Path]:
        """The given signal files, and those in the given folders."""
        found = []
        for path in paths:
            found += in_split(self._signals_in(path) if is_folder(path) else [path], path, split)
        if len(found := list(dict.fromkeys(found))) < 2:
            return found
        # A pattern such as data/*.csv also matches the label files and the groups.
        others = {path for path in found if self.role(path) in ("labels", "facts")}
        if any(self.role(path) == "signal" for path in found):
            lists = (path for path in found if self.role(path) == "either")
            others.update(path for path in lists if path in self.collections(path.parent))
        partners = {
            file for path in found if path not in others for file in self.labels_beside(path)
        }
        skipped = partners | (others if len(others) < len(found) else set())
        return [
            path for path in found if path not in skipped and not _NOT_DATA.fullmatch(path.name)
        ]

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
            contents.facts += by_role["facts"]
            if by_role["signal"]:
                contents.labels += by_role["either"]
            else:
                is_labelled = by_role["labels"] or by_role["facts"]
                (contents.signals if is_labelled else alone).extend(by_role["either"])
        # Beside real signals, a list of words that belongs to none of them is no recording.
        (contents.labels if contents.signals else contents.signals).extend(alone)
        if root and not contents.signals:
            for below in sorted(path for path in folder.iterdir() if is_folder(path)):
                contents.signals += self.contents(below).signals
        return Contents(sorted(contents.signals), sorted(contents.labels), sorted(contents.facts))

    def labels_beside(self, signal: Path) -> list[Path]:
        """The label files that share a signal's name. NAME.labels.csv goes before others."""
        name = recording_name(signal)
        others = [f for f in self._named(signal.parent, name) if f.name != signal.name]
        others = [file for file in others if not fact_kind(file)]
        if not others and (root := mstcn.find_root(signal)):
            truth = self._named(root / mstcn.TRUTH, name)
            return [file for file in truth if not file.samefile(signal)]
        return self._best_labels(others)

    def signal_beside(self, labels: Path) -> Path | None:
        """The signal file that shares a label file's name, if there is just one."""
        name = recording_name(labels)
        if self._listing(labels.parent).get(name.casefold()) == [labels.name]:
            return None
        signal = self.signal_named(labels.parent, name)
        return None if signal is None or signal.name == labels.name else signal

    def signal_named(self, folder: Path, name: str) -> Path | None:
        """The signal file of a recording, however its name is spelled, if there is just one."""
        files = self._named(folder, name) if name.casefold() in self._listing(folder) else []
        if not files:
            if folder not in self._by_key:
                self._by_key[folder] = {recording_key(one): one for one in self._listing(folder)}
            if spelled := self._by_key[folder].get(recording_key(name)):
                files = self._named(folder, spelled)
        signals = [file for file in files if self.role(file) == "signal"]
        return signals[0] if len(signals) == 1 else None

    def labels_in(self, folder: Path, name: str) -> list[Path]:
        """The label files for the recording `name` in another folder."""
        folder = folder / mstcn.TRUTH if (folder / mstcn.TRUTH).is_dir() else folder
        files = [file for file in self._named(folder, name) if not fact_kind(file)]
        return files if len(files) < 2 else self._best_labels(files) or files

    def facts_in(self, folder: Path, name: str) -> list[Path]:
        """The steps, marks and spans files for the recording `name`."""
        return [file for file in self._all_named(folder, name) if fact_kind(file)]

    def collections(self, folder: Path) -> list[Path]:
        """The label files in a folder that share their name with no other file."""
        if folder not in self._collections:
            groups = (self._named(folder, name) for name in self._listing(folder))
            lone = [files[0] for files in groups if len(files) == 1]
            roles = {file: self.role(file) for file in lone}
            # Without real signals, lists with one label per frame are the recordings.
            lists = set(self.contents(folder).labels) if "either" in roles.values() else ()
            self._collections[folder] = [f for f in lone if roles[f] == "labels" or f in lists]
        return self._collections[folder]

    def role(self, path: Path) -> Role:
        """What a file holds. A table of 0 and 1 beside another signal of its name holds labels."""
        if path not in self._roles:
            self._roles[path] = self._role_among_others(path)
        return self._roles[path]

    def _role_among_others(self, path: Path) -> Role:
        role = self._own_role(path)
        if role != "signal" and not (role == "other" and path.suffix.lower() in WORKBOOK_SUFFIXES):
            return role
        entries = self._listing(path.parent).get(recording_name(path).casefold(), ())
        others = [path.parent / entry for entry in entries if entry != path.name]
        known = (file for file in others if file.suffix.lower() in DATA_SUFFIXES)
        signals = [file for file in known if self._own_role(file) == "signal"]
        if signals and is_binary_table(path) and not all(map(is_binary_table, signals)):
            return "labels"
        return role

    def _best_labels(self, files: list[Path]) -> list[Path]:
        tagged = [file for file in files if has_label_tag(file)]
        native = [file for file in tagged if file.name.lower().endswith(".labels.csv")]
        return native or tagged or [f for f in files if self.role(f) in ("labels", "either")]

    def _files(self, folder: Path) -> list[Path]:
        return [file for name in self._listing(folder) for file in self._named(folder, name)]

    def _named(self, folder: Path, name: str) -> list[Path]:
        files = self._all_named(folder, name)
        exports = [file for file in files if file.suffix.lower() not in SOURCE_SUFFIXES]
        if len(exports) == len(files):
            return files
        exported = {self.role(file) for file in exports}
        return [file for file in files if file in exports or self.role(file) not in exported]

    def _all_named(self, folder: Path, name: str) -> list[Path]:
        if (key := (folder, name.casefold())) not in self._files_by_name:
            paths = (folder / entry for entry in self._listing(folder).get(key[1], ()))
            self._files_by_name[key] = [
                path
                for path in paths
                if (path.suffix.lower() in DATA_SUFFIXES and path.is_file()) or is_bag_folder(path)
            ]
        return self._files_by_name[key]

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            for entry in sorted(os.listdir(folder)) if folder.is_dir() else ():  # noqa: PTH208
                if key := _key(entry):
                    listing[key].append(entry)
        return self._listings[folder]

    def _own_role(self, path: Path) -> Role:
        if path not in self._own_roles:
            self._own_roles[path] = file_role(path)
        return self._own_roles[path]

    def _signals_in(self, folder: Path) -> list[Path]:
        if signals := self.contents(folder).signals:
            return signals
        if (folder / mstcn.TRUTH).is_dir():
            parts = (mstcn.TRUTH, mstcn.SPLITS, mstcn.FEATURES)
            others = [p for p in sorted(folder.iterdir()) if p.is_dir() and p.name not in parts]
            cure = f" To learn from another model's output, name its folder: {listed(others)}."
            raise DataError(
                f"{folder} has no {mstcn.FEATURES} folder of arrays.{cure * bool(others)}"
            )
        raise DataError(f"{folder} holds no recordings. Expected NAME.csv, with NAME.labels.csv.")


@lru_cache(maxsize=2**16)
def _key(entry: str) -> str | None:
    """Cached, since reading the files of a folder one by one lists it each time."""
    return None if _NOT_DATA.fullmatch(entry) else recording_name(entry).casefold()
