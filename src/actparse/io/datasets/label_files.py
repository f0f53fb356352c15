"""Label files among signals, and in the layout of a data set."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from actparse.io.datasets import mstcn
from actparse.io.datasets.folders import FolderIndex
from actparse.io.labels.formats import per_frame
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.reading import read_label_file
from actparse.io.options import ReadOptions


@dataclass(frozen=True)
class RecordingsIn:
    """The names of a folder's signals. Only the files that are asked for are looked into."""

    index: FolderIndex
    folder: Path

    def __contains__(self, name: object) -> bool:
        return self.index.signal_named(self.folder, str(name)) is not None


def read_labels_in(
    path: Path, options: ReadOptions, recordings: RecordingsIn | None = None
) -> list[Labelling]:
    """Every labelling in a file. `recordings` are those that its rows may name."""
    found = read_label_file(path, options, recordings or ())
    return [_with_class_names(one, path) if one.kind == per_frame.KIND else one for one in found]


def _with_class_names(labelling: Labelling, path: Path) -> Labelling:
    names = mstcn.label_names({interval.label for interval in labelling.intervals}, path)
    if all(label == name for label, name in names.items()):
        return labelling
    named = [interval._replace(label=names[interval.label]) for interval in labelling.intervals]
    return replace(labelling, intervals=named)
