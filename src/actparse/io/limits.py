"""How large an input may be. Each limit is checked before the memory is spent."""

from __future__ import annotations

from pathlib import Path

from actparse.errors import DataError, LimitError

MEBIBYTE = 2**20

SIGNAL_BYTES = 4096 * MEBIBYTE
LABEL_BYTES = 64 * MEBIBYTE
WORKBOOK_BYTES = 1024 * MEBIBYTE
JSON_LINES_BYTES = 1024 * MEBIBYTE
LINE_CHARACTERS = 4 * MEBIBYTE
MODEL_BYTES = 1024 * MEBIBYTE
MODEL_JSON_BYTES = 64 * MEBIBYTE
FRAMES = 50_000_000
CHANNELS = 20_000
VALUES = 500_000_000
# Frames that no row backs cost nothing to ask for, so they get tighter limits.
ADDED_FRAMES = 2_000_000
ADDED_VALUES = 100_000_000


def check_file(path: Path, limit: int) -> int:
    """The size of a regular file of 1 to `limit` bytes."""
    if not path.is_file():
        raise DataError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}.")
    size = path.stat().st_size
    if size > limit:
        raise LimitError(
            f"{path} has {size / MEBIBYTE:,.0f} MiB; the limit for such a file is "
            f"{limit // MEBIBYTE:,} MiB. Split it."
        )
    if size == 0:
        raise DataError(f"{path} is empty. Export it again.")
    return size


def check_table(source: object, frames: int, channels: int) -> None:
    """Refuse a table of too many rows, columns or values."""
    sizes = {"rows": (frames, FRAMES), "columns": (channels, CHANNELS)}
    for what, (size, limit) in {**sizes, "values": (frames * channels, VALUES)}.items():
        if size > limit:
            raise LimitError(f"{source} has {size:,} {what}; the limit is {limit:,}. Split it.")


def most_frames(rows: int, channels: int) -> int:
    """How many frames `rows` may become, by filling dropouts or by resampling."""
    added = min(ADDED_FRAMES, ADDED_VALUES // channels)
    return min(max(rows + added, 4 * rows), FRAMES, VALUES // channels)
