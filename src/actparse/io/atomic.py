"""Writing files so that nothing is lost: all or nothing, and never over someone's work."""

from __future__ import annotations

import os
import secrets
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from actparse.errors import OutputError

# What marks a file as our own output.
RESULT_HEADER = "start,end,start_frame,end_frame,label,confidence"
ARCHIVE_MANIFEST = "actparse.json"


@contextmanager
def atomic_write(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that becomes `path` only if the block ends well. Makes missing folders."""
    target = Path(path)
    try:
        if target.is_char_device() or target.is_fifo():
            with target.open("wb") as file:
                yield file
        else:
            with _replacing(target.resolve()) as file:
                yield file
    except OSError as error:
        raise OutputError(f"Cannot write {target}: {error.strerror or error}.") from error


def write_text(path: str | PathLike[str], text: str) -> None:
    """Write `text` as UTF-8, atomically."""
    with atomic_write(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))


def check_output(
    path: str | PathLike[str], *, inputs: Iterable[str | PathLike[str]] = (), force: bool = False
) -> None:
    """Refuse to replace an input, or without `force` anything but our own results and models."""
    target = Path(path)
    if os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise OutputError(f"{target} is a folder. Name a file to write.")
    if not os.path.isfile(target):  # noqa: PTH113
        return
    if any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise OutputError(f"{target} is an input of this command. Choose another output.")
    if not force and not is_own_output(target):
        raise OutputError(
            f"{target} exists and may be your own work. Choose another output, or use --force."
        )


def is_own_output(path: Path) -> bool:
    """Whether `path` is a parse result or a model file."""
    with suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        with path.open("rb") as file:
            if file.readline(100).rstrip(b"\r\n") == RESULT_HEADER.encode():
                return True
        with zipfile.ZipFile(path) as archive:
            return ARCHIVE_MANIFEST in archive.namelist()
    return False


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
