"""The one rule for every output.

An input is never replaced. Without `force`, another file is replaced only if it is of the same
kind and unchanged since actparse wrote it, or if nothing would be lost: it is empty, or already
holds the same bytes.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from actparse.errors import OutputError
from actparse.io import provenance
from actparse.io.atomic import atomic_write

# Each kind of output, as messages call it. Labels are someone's truth, and a result is not.
KINDS = {
    "result": "a result of parse",
    "labels": "a label file",
    "signal": "a signal file",
    "model": "a model file",
    "snapshot": "a snapshot",
    "report": "a report",
    "study": "a study",
    "grammar": "a grammar",
    "picture": "a picture",
    "codebook": "a codebook",
}


class FileSet:
    """Files that are known under any of their names, such as links. A look-up takes one `stat`."""

    def __init__(self, paths: Iterable[str | PathLike[str]]) -> None:
        self._identities = {_identity(path) for path in paths}

    def __contains__(self, path: str | PathLike[str]) -> bool:
        return _identity(path) in self._identities


def check_output(
    path: str | PathLike[str],
    kind: str,
    *,
    inputs: FileSet | Iterable[str | PathLike[str]] = (),
    force: bool = False,
    text: str | None = None,
) -> None:
    """Refuse an output that would destroy something, before any work is spent on it.

    Parameters
    ----------
    path : path
        The file to be written.
    kind : str
        What it will hold: a key of `KINDS`.
    inputs : FileSet or iterable of paths
        Files that not even `force` replaces. To check many outputs, make the `FileSet` once.
    force : bool
        Allow any other file to be replaced.
    text : str, optional
        What will be written, if that is known. A file that already holds it is no loss.

    Raises
    ------
    OutputError
        If `path` is a folder, an input, or a file that needs `force`.
    """
    target = Path(path)
    if os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise OutputError(f"{target} is a folder. Name a file to write.")
    if not os.path.isfile(target):  # noqa: PTH113
        return
    if target in (inputs if isinstance(inputs, FileSet) else FileSet(inputs)):
        raise OutputError(f"{target} is an input of this command. Choose another output.")
    if not force:
        digest = None if text is None else hashlib.sha256(_encoded(text)).hexdigest()
        _refuse_loss(target, kind, digest)


@contextmanager
def open_output(
    path: str | PathLike[str], kind: str, *, force: bool = False, made_from: str | None = None
) -> Iterator[BinaryIO]:
    """A binary file that becomes `path` if the block ends well and nothing is lost by that.

    The rule is applied at the last moment, so an edit made while a command runs is kept too.

    Parameters
    ----------
    path : path
        The file to write. Missing folders are made.
    kind : str
        What it holds: a key of `KINDS`.
    force : bool
        Replace whatever file is there.
    made_from : str, optional
        A hash of all that decides the content, by which later runs can tell that it is done.

    Raises
    ------
    OutputError
        If the file needs `force`, or cannot be written.
    """
    target = Path(path)

    def check_and_note(draft: Path) -> None:
        digest = provenance.file_hash(draft)
        if not force and target.is_file():
            _refuse_loss(target, kind, digest)
        provenance.note_version(target, provenance.Version(digest, kind, made_from))

    check_output(target, kind, force=True)
    with atomic_write(target, check_and_note) as file:
        yield file


def write_text(
    path: str | PathLike[str],
    text: str,
    kind: str,
    *,
    force: bool = False,
    made_from: str | None = None,
) -> None:
    """Write `text` as UTF-8, through `open_output`."""
    with open_output(path, kind, force=force, made_from=made_from) as file:
        file.write(_encoded(text))


def _refuse_loss(target: Path, kind: str, new_hash: str | None) -> None:
    if target.stat().st_size == 0 or (found := provenance.unchanged_kind(target)) == kind:
        return
    if new_hash is not None and provenance.file_hash(target) == new_hash:
        return
    if found is not None:
        reason = f"is {KINDS.get(found, 'another kind of file')}, not {KINDS.get(kind, kind)}"
    elif provenance.versions(target):
        reason = "was changed after actparse wrote it"
    else:
        reason = "exists and may be your own work"
    raise OutputError(f"{target} {reason}. Choose another output, or use --force.")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def _identity(path: str | PathLike[str]) -> object:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return Path(path).absolute()
    return status.st_dev, status.st_ino
