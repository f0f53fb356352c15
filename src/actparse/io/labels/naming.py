"""The name that ties a label file, or a row of one, to its recording."""

from __future__ import annotations

import re
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Literal, get_args

from actparse.io.names import name_key, tidy
from actparse.io.signals.formats.files import BINARY_SUFFIXES, TEXT_SUFFIXES
from actparse.io.workbooks import WORKBOOK_SUFFIXES

FactKind = Literal["spans", "marks", "steps"]

LABEL_SUFFIXES = (".eaf", ".json", ".boris")
DATA_SUFFIXES = frozenset((*TEXT_SUFFIXES, *BINARY_SUFFIXES, *WORKBOOK_SUFFIXES, *LABEL_SUFFIXES))

_LABEL_TAG = re.compile(r"(?<=.)[._-](labels?|annotations?)$", re.IGNORECASE)
# Only after a dot, since walk_steps.csv may well be a signal.
_FACT_TAG = re.compile(
    r"(?<=.)\.(steps(?=\.txt$)|(marks|spans)(?=\.(csv|tsv|txt|xlsx)$))", re.IGNORECASE
)
_TRACKER_TAG = re.compile(r"(?<=.)(DLC|DeepCut)_.*shuffle\d.*")
_MEDIA_SUFFIX = re.compile(r"\.(mp4|m4v|avi|mov|mkv|mpe?g|mts|wmv|webm|wav|mp3|flac)$", re.I)


def recording_name(path: str | PathLike[str]) -> str:
    """The name that a signal file and its label file share.

    Parameters
    ----------
    path : str or path
        A signal or label file. It need not exist.

    Returns
    -------
    str
        The file's name without its suffix, a tag such as ``.labels``, and what DeepLabCut adds.

    Examples
    --------
    >>> recording_name("demos/take1.labels.csv"), recording_name("take1.npy")
    ('take1', 'take1')
    """
    return _without_tags((path if isinstance(path, Path) else Path(path)).name)


@lru_cache(maxsize=2**16)
def _without_tags(name: str) -> str:
    file = Path(_FACT_TAG.sub("", name))
    stem = file.stem if file.suffix.lower() in DATA_SUFFIXES else file.name
    return tidy(_TRACKER_TAG.sub("", _LABEL_TAG.sub("", stem)))


def has_label_tag(path: Path) -> bool:
    """Whether a file's name says that it holds labels, as NAME.labels.csv does."""
    return bool(_LABEL_TAG.search(path.stem))


def fact_kind(path: Path) -> FactKind | None:
    """What a file holds, if it is named NAME.spans.csv, NAME.marks.csv or NAME.steps.txt."""
    found = _FACT_TAG.search(path.name)
    return next((kind for kind in get_args(FactKind) if found and found[1].lower() == kind), None)


@lru_cache(maxsize=2**16)
def mentioned_recording(cell: str) -> str:
    r"""The recording that a cell names, perhaps by the path of its signal or its video.

    >>> mentioned_recording(r"C:\videos\ratA.MP4"), mentioned_recording("trial 1/2")
    ('ratA', 'trial 1/2')
    """
    file = re.split(r"[/\\]", cell)[-1]
    if _MEDIA_SUFFIX.search(file):
        return _MEDIA_SUFFIX.sub("", file) or cell
    is_file = Path(file).suffix.lower() in DATA_SUFFIXES - {""}
    return recording_name(file) if is_file else _TRACKER_TAG.sub("", cell)


def recording_key(cell: str) -> str:
    """The same for all spellings of one recording's name."""
    return name_key(mentioned_recording(cell))
