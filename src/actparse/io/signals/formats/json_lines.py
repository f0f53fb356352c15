"""Rows as JSON: one to a line in a file or a pipe, or one to a message."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from actparse.data.recording import numbered_channels
from actparse.errors import DataError
from actparse.io import limits
from actparse.io.signals.table import Column, Table, Words
from actparse.io.text import lines

SUFFIXES = (".jsonl", ".ndjson")
_LONGEST_NAME = 200


class MessageError(DataError):
    """A JSON value is no row."""


def is_json(line: str) -> bool:
    """Whether the first line of a source is JSON, and not a title such as `[Header]`."""
    text = line.strip()
    return (
        text.startswith("{")
        or (text.startswith("[") and not text[1:2].isupper())
        or (text.startswith("[NaN"))
    )


def parse(text: str, channels: Sequence[str] | None) -> tuple[tuple[str, ...], list[Any]]:
    """The names and cells of one line."""
    try:
        return fields(loads(text), channels)
    except (ValueError, RecursionError) as error:
        raise MessageError(str(error)) from None


def loads(text: str) -> Any:
    """As `json.loads`. Only Python's slower parser takes the `NaN` that Python's clients write."""
    return json.loads(text) if "NaN" in text or "Infinity" in text else msgspec.json.decode(text)


def fields(item: Any, channels: Sequence[str] | None) -> tuple[tuple[str, ...], list[Any]]:
    """The names and cells of a list of values, or of an object, which may hold one as `values`.

    A list is in the order of `channels`. With none, its values are numbered.
    """
    if isinstance(item, dict):
        if not isinstance(item.get("values", 0), (list, dict, type(None))):
            return _flat(item)
        others = {name: cell for name, cell in item.items() if name != "values"}
        if isinstance(values := item["values"] or {}, dict) and item["values"] != []:
            return _flat(others | values or dict.fromkeys(channels or ()))
        names, row = fields(item["values"], channels)
        return (*others, *names), [*others.values(), *row]
    if not isinstance(item, list) or (channels is not None and len(item) != len(channels)):
        count = "" if channels is None else f" {len(channels)}"
        raise MessageError(f"expected an object, or a list of{count} values")
    return numbered_channels(len(item)) if channels is None else tuple(channels), item


def read_json_lines(path: Path) -> Table:
    """A file with one row to a line. What a row does not name is missing in it."""
    limits.check_file(path, limits.JSON_LINES_BYTES)
    columns: dict[str, list[Any]] = {}
    places: list[int] = []
    for number, line in enumerate(lines(path), start=1):
        if not line.strip() or line.startswith("```"):
            continue
        try:
            names, row = parse(line, None)
        except MessageError as error:
            raise DataError(f"{path}, line {number} is no row: {error}.") from None
        limits.check_table(path, len(places), max(len(columns), len(names)))
        for name, cell in zip(names, row, strict=True):
            column = columns.setdefault(name, [])
            column[len(places) :] = [*[None] * (len(places) - len(column)), cell]
        places.append(number)
    converted = [_column(one + [None] * (len(places) - len(one))) for one in columns.values()]
    names = tuple(columns)
    return Table(str(path), "JSON lines", names, converted, locate=lambda at: f"line {places[at]}")


def _flat(item: dict[str, Any]) -> tuple[tuple[str, ...], list[Any]]:
    """What is nested is named by its path: `wrist_x`, `position_0`."""
    if {dict, list}.isdisjoint(map(type, item.values())):
        return tuple(item), list(item.values())
    flat: dict[str, Any] = {}
    pending: list[tuple[str, Any]] = list(reversed(item.items()))
    while pending:
        name, cell = pending.pop()
        if len(name) > _LONGEST_NAME or len(flat) == limits.CHANNELS:
            raise MessageError("it has too many values, or too long a name for one")
        if isinstance(cell, (dict, list)):
            parts = cell.items() if isinstance(cell, dict) else enumerate(cell)
            pending += reversed([(f"{name}_{key}", part) for key, part in parts])
        else:
            flat[name] = cell
    return tuple(flat), list(flat.values())


def _column(given: list[Any]) -> Column:
    if all(cell is None or type(cell) in (float, bool) for cell in given):
        return np.array(given, dtype=float)
    return Words.of(float(cell) if isinstance(cell, bool) else cell for cell in given)
