"""Importing optional dependencies."""

from __future__ import annotations

import importlib
from typing import Any

from actparse.errors import MissingExtraError


def require(module: str, *, extra: str) -> Any:
    """Import `module`, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the '{extra}' extra ({error}). "
            f'In the actparse checkout, run: pip install ".[{extra}]"'
        ) from error
