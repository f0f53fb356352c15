"""What some files say is known about one recording."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from actparse.data.known import Known, Mark
from actparse.data.segments import Segment
from actparse.errors import DataError
from actparse.io.datasets.folders import FolderIndex
from actparse.io.datasets.label_files import read_labels_in
from actparse.io.labels import facts
from actparse.io.labels.grid import FrameGrid
from actparse.io.labels.selection import RecordingIndex
from actparse.io.options import ReadOptions


def known_files(paths: Sequence[Path], name: str, index: FolderIndex) -> list[Path]:
    """Those `paths` that are files, and the files for the recording `name` in the folders."""
    files = []
    for path in paths:
        if path.is_dir():
            labels = (f for f in index.labels_in(path, name) if index.role(f) == "labels")
            files += [*index.facts_in(path, name), *labels]
        else:
            files.append(path)
    return files


def serves_several(file: Path) -> bool:
    """Whether a file is a list of steps, or says which recording each of its labels is for."""
    if (kind := facts.kind_of_facts(file)) != "spans":
        return kind == "steps"
    return len(RecordingIndex(read_labels_in(file, ReadOptions())).observations) > 1


def read_known(files: Sequence[Path], name: str, grid: FrameGrid, options: ReadOptions) -> Known:
    """The facts of all `files` together, for the recording `name` whose frames are `grid`."""
    spans: list[Segment] = []
    marks: list[Mark] = []
    lists = []
    for file in files:
        kind = facts.kind_of_facts(file)
        if kind == "steps":
            lists.append(facts.read_steps(file))
        elif kind == "marks":
            marks += facts.read_marks(file, grid, options)
        else:
            labelling = RecordingIndex(read_labels_in(file, options)).choose(file, options, name)
            spans += facts.stated_spans(labelling, grid, options)
    sources = " and ".join(map(str, files))
    if any(steps != lists[0] for steps in lists):
        raise DataError(f"{sources} hold different lists of steps. Keep one.")
    known = Known(spans, marks, lists[0] if lists else None)
    if contradiction := known.contradiction(grid.length):
        raise DataError(f"{sources}: {contradiction}")
    return known
