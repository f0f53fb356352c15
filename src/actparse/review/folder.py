"""The folder under review, outside which nothing is read or written."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TypeVar

import msgspec

from actparse.errors import DataError
from actparse.io.atomic import atomic_write
from actparse.io.provenance import HASH_FOLDER

WORK_FOLDER = ".actparse-review"

Kept = TypeVar("Kept")


class DataFolder:
    """A folder of recordings, and the hidden one in it that keeps unfinished and earlier work."""

    def __init__(self, path: Path) -> None:
        self.path, self._real = path, Path(os.path.realpath(path))

    def holds(self, path: Path) -> bool:
        """Whether `path` lies inside, once links are followed."""
        return Path(os.path.realpath(path)).is_relative_to(self._real)

    def inside(self, path: Path) -> Path:
        """`path`, unless a link leads it out of the folder."""
        if not self.holds(path):
            raise DataError(f"{path} leads outside {self.path}. Put the file itself there.")
        return path

    def output(self, path: Path) -> Path:
        """As `inside`, for a file whose hash will be noted beside it."""
        self.inside(Path(os.path.realpath(self.inside(path))).parent / HASH_FOLDER)
        return path

    def work(self, *parts: str) -> Path:
        """A path in the hidden folder."""
        return self.inside(self.path.joinpath(WORK_FOLDER, *parts))


def read_kept(path: Path, kind: type[Kept]) -> Kept | None:
    """What `keep` wrote, or None if there is no such file."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, OSError) as error:
        raise DataError(f"Cannot read {path}: {error}. Delete it to start afresh.") from error


def keep(path: Path, content: object) -> None:
    """Write a dataclass as JSON, whole or not at all."""
    with atomic_write(path) as file:
        file.write(msgspec.json.encode(content))
