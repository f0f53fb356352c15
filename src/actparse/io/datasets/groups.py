"""Which recordings are held out together in cross-validation."""

from __future__ import annotations

from collections.abc import Collection
from os import PathLike
from pathlib import Path, PureWindowsPath

from actparse.errors import DataError
from actparse.io import cells, limits
from actparse.io.datasets import mstcn
from actparse.io.labels.naming import mentioned_recording, recording_name
from actparse.io.names import listed, look_alikes, name_key
from actparse.io.text import Sheet, filled

_RECORDING = ("recording", "recordings", "name", "file", "filename", "video")
_GROUP = ("group", "groups", "fold", "split", "subject", "person", "participant", "operator")


def read_groups(path: str | PathLike[str], names: Collection[str] = ()) -> dict[str, str]:
    """Read which recordings are held out together.

    Parameters
    ----------
    path : path
        A table with the columns `recording` and `group`, or an MS-TCN data set with splits.
    names : collection of str, optional
        Recordings that are told apart by their folders, such as `mon/a`. Of all others, the
        table's folders are dropped.

    Returns
    -------
    dict of str to str
        Each recording's group, as `evaluate` takes them.

    Raises
    ------
    DataError
        If a recording has no group or two, or two groups differ only in spelling.
    """
    file = Path(path)
    if file.is_dir():
        if (found := find_groups(file)) is None:
            raise DataError(f"{file} has no splits/test.*.bundle files. Give a CSV of groups.")
        return found
    sheet = Sheet.open(file, limits.LABEL_BYTES)
    after, columns = _header(sheet)
    groups: dict[str, str] = {}
    for line, row in sheet.rows(after):
        if not filled(row):
            continue
        name, group = (cells.label(row[index]) if index < len(row) else "" for index in columns)
        if not (name and group):
            raise DataError(f"{file}, line {line} needs both a recording and its group.")
        key = recording_name(mentioned_recording(name))
        if groups.setdefault(_with_folders(name, key, names), group) != group:
            raise DataError(f"{file}, line {line} puts {name!r} in a second group. Keep one.")
    if not groups:
        raise DataError(f"{file} lists no recordings.")
    for alike in look_alikes(groups.values()):
        raise DataError(f"{file}: the groups {listed(alike)} look like one. Spell them alike.")
    return groups


def find_groups(folder: str | PathLike[str]) -> dict[str, str] | None:
    """The groups that come with an MS-TCN data set: its test splits.

    Parameters
    ----------
    folder : path
        The data set, or a folder in it.

    Returns
    -------
    dict of str to str, or None
        Each recording's split. None if `folder` is in no such data set, or that has no splits.

    Raises
    ------
    DataError
        If a recording is in two test splits.
    """
    root = mstcn.find_root(Path(folder))
    groups: dict[str, str] = {}
    for split, names in (mstcn.splits(root) if root else {}).items():
        for name in names if split.startswith("test") else ():
            if groups.setdefault(name, group := split.removeprefix("test.")) != group:
                raise DataError(f"{root}: {name!r} is in two test splits. Give --groups a CSV.")
    return groups or None


def _with_folders(cell: str, key: str, names: Collection[str]) -> str:
    folders = PureWindowsPath(cell).parent.parts
    longer = ("/".join([*folders[at:], key]) for at in range(len(folders)))
    return next((name for name in longer if name in names), key)


def _header(sheet: Sheet) -> tuple[int, tuple[int, int]]:
    for line, row in sheet.head:
        keys = [name_key(cell) for cell in row]
        name, group = (
            [keys.index(k) for k in known if k in keys] for known in (_RECORDING, _GROUP)
        )
        if name and group:
            return line, (name[0], group[0])
    raise DataError(f"{sheet.path} needs a header with the columns recording and group.")
