"""Writing a file whole or not at all. `outputs` decides whether one may be replaced."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from actparse.errors import OutputError


@contextmanager
def atomic_write(
    path: str | PathLike[str], before_replacing: Callable[[Path], None] | None = None
) -> Iterator[BinaryIO]:
    """A binary file that becomes `path` only if the block ends well.

    Parameters
    ----------
    path : path
        Missing folders are made, and links are followed. A device or a pipe is written directly.
    before_replacing : callable, optional
        Gets the path of the finished draft. If it raises, `path` stays as it was.

    Raises
    ------
    OutputError
        If the system refuses, as on a full disk.
    """
    target = Path(path)
    try:
        if target.is_char_device() or target.is_fifo():
            with target.open("wb") as file:
                yield file
        else:
            with _replacing(Path(os.path.realpath(target)), before_replacing) as file:
                yield file
    except OSError as error:
        raise OutputError(f"Cannot write {target}: {error.strerror or error}.") from error


@contextmanager
def _replacing(target: Path, before: Callable[[Path], None] | None) -> Iterator[BinaryIO]:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if before is not None:
            before(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
