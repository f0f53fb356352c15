"""The model file. `docs/model-file.md` describes it."""

from __future__ import annotations

import math
from os import PathLike
from typing import Any

from actparse.errors import ModelFileError
from actparse.io.archive import read_archive, restoring, write_archive
from actparse.model.base import Model, Schema, Stored
from actparse.model.fitting import METHODS, model_class


def save(model: Model, path: str | PathLike[str]) -> None:
    """Write `model` atomically. The same model always gives the same bytes."""
    schema = {"actions": model.actions, "channels": model.channels, "rate": model.rate}
    write_archive(path, {"method": model.method, "schema": schema, "model": model.to_stored()})


def load(path: str | PathLike[str], detector: Any = None) -> Model:
    """Read a model file. `detector` gives back a user's own detector, which files do not hold."""
    stored = read_archive(path)
    with restoring(path):
        if (method := stored["method"]) not in METHODS:
            raise ModelFileError(
                f"{path} uses the method {method!r}, which this actparse lacks. Upgrade actparse."
            )
        return model_class(method).from_stored(stored["model"], _schema(stored["schema"]), detector)


def _schema(stored: Stored) -> Schema:
    actions, channels, rate = stored["actions"], stored["channels"], stored["rate"]
    for names in (actions, channels):
        is_text = isinstance(names, list) and all(isinstance(name, str) for name in names)
        if not (is_text and 0 < len(names) == len(set(names))):
            raise ValueError("actions and channels must be distinct names")
    if rate is not None and not 0 < rate < math.inf:
        raise ValueError("the rate must be above 0")
    return Schema(tuple(actions), tuple(channels), rate)
