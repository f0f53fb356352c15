"""Putting saved state back, without trusting it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from actparse.errors import ModelFileError


def restore_array(target: np.ndarray, saved: Any) -> None:
    """Fill `target` from an array of the very same shape."""
    if np.shape(saved) != target.shape:
        raise ValueError(f"an array has shape {np.shape(saved)}, not {target.shape}")
    target[...] = saved


def restore_rows(target: deque[np.ndarray], saved: Any, width: int) -> None:
    """Fill `target` with the rows of an array that is `width` wide."""
    rows = np.empty((len(saved), width))
    if len(rows):
        restore_array(rows, saved)
    target.clear()
    target.extend(rows)


@contextmanager
def restoring() -> Iterator[None]:
    """Report whatever a wrong snapshot causes as the snapshot's fault."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise ModelFileError(
            f"The snapshot is damaged, or comes from another model or settings ({error}). "
            "Resume it with the model that made it, or start afresh."
        ) from error
