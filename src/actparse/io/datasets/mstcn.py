"""The folder layout of MS-TCN's data sets: groundTruth, features, splits and mapping.txt."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from actparse.errors import DataError
from actparse.io import limits
from actparse.io.names import listed, tidy
from actparse.io.text import lines

TRUTH, FEATURES, SPLITS, MAPPING = "groundTruth", "features", "splits", "mapping.txt"
# Predictions lie as deep as results/split_1/NAME.
_DEPTH = 3


def find_root(path: Path) -> Path | None:
    """The data set that `path` is, or is a part of."""
    whole = path.absolute()
    for folder in (whole, *list(whole.parents)[:_DEPTH]):
        if (folder / TRUTH).is_dir():
            return folder if path.is_absolute() else _relative(folder)
    return None


def is_features(path: Path) -> bool:
    """Whether `path` is one of a data set's arrays, which are (features, time)."""
    folder = path.absolute().parent
    return folder.name == FEATURES and any((folder.parent / n).exists() for n in (TRUTH, MAPPING))


def label_names(labels: Collection[str], path: Path) -> dict[str, str]:
    """The name of each of `labels`, which is the mapping's if all are class numbers."""
    names = _class_names(path) if all(label.isdigit() for label in labels) else {}
    return {label: names.get(label, label) for label in labels}


def _class_names(path: Path) -> dict[str, str]:
    """The names of the class numbers of the data set that `path` belongs to."""
    root = find_root(path)
    if root is None or not (root / MAPPING).is_file():
        return {}
    pairs = (line.split(maxsplit=1) for line in _entries(root / MAPPING))
    return {pair[0]: pair[1] for pair in pairs if len(pair) == 2}


def splits(root: Path) -> dict[str, list[str]]:
    """The recordings in each of a data set's lists, such as `test.split1`."""
    return {
        bundle.stem: [Path(entry).name.removesuffix(".txt") for entry in _entries(bundle)]
        for bundle in sorted((root / SPLITS).glob("*.bundle"))
    }


def split_members(path: Path, split: str) -> list[str]:
    """The recordings of one list."""
    root = find_root(path)
    found = splits(root) if root else {}
    if (name := split.removesuffix(".bundle")) not in found:
        raise DataError(f"{path} has no split {split!r}. Its splits are: {listed(found)}.")
    return found[name]


def _entries(path: Path) -> list[str]:
    limits.check_file(path, limits.LABEL_BYTES)
    return [text for line in lines(path) if (text := tidy(line))]


def _relative(folder: Path) -> Path:
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
