"""The model file. `docs/model-file.md` describes it."""

from __future__ import annotations

from os import PathLike
from typing import NamedTuple

from actparse.io.archive import read_archive, restoring, write_archive
from actparse.model.migrations import VERSION, migrate
from actparse.model.schema import Schema
from actparse.storage import Stored, restore, store


class ModelFile(NamedTuple):
    """What a file holds. `model` is the method's own `to_stored()`."""

    method: str
    schema: Schema
    model: Stored


def write_model_file(
    path: str | PathLike[str], method: str, schema: Schema, model: Stored, *, force: bool = False
) -> None:
    """Write atomically. The same content always gives the same bytes."""
    content = {"method": method, "schema": store(schema), "model": model}
    write_archive(path, content, VERSION, force=force)


def read_model_file(path: str | PathLike[str]) -> ModelFile:
    """The content of a file of any known format version, in the current version's form."""
    content, version = read_archive(path, VERSION)
    with restoring(path):
        content = migrate(content, version)
        schema = restore(Schema, content["schema"])
        schema.check()
        return ModelFile(restore(str, content["method"]), schema, content["model"])
