"""Typed objects to the plain values and arrays that a file can hold, and back with checks.

Dataclasses and named tuples are stored by field name. On the way back, msgspec checks each field
against its annotation, and a dataclass's `__post_init__` checks what annotations cannot say.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

T = TypeVar("T")

# Nested dicts and lists of JSON values and NumPy arrays.
Stored = dict[str, Any]

# The metadata of a dataclass field that `store` leaves out, and that comes back as its default.
NOT_STORED = {"stored": False}

Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[float, msgspec.Meta(gt=0, lt=1e12)]
# A probability that leaves both outcomes possible.
Chance = Annotated[float, msgspec.Meta(gt=1e-12, lt=1)]


def store(value: Any) -> Any:
    """`value` as nested dicts and lists. Arrays are shared, not copied."""
    if names := _field_names(type(value)):  # type: ignore[arg-type]
        return {name: store(getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {key: store(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [store(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def restore(kind: type[T], stored: Any) -> T:
    """The inverse of `store`. Raises `ValueError`, naming the field, if `stored` does not fit."""
    return msgspec.convert(_by_position(kind, stored), kind, dec_hook=_array)


def require(condition: Any, what: str) -> None:
    """Refuse stored values in which `what` is not as it must be."""
    if not condition:
        raise ValueError(f"unsound {what}")


def require_shape(array: np.ndarray, shape: tuple[int | None, ...], what: str) -> None:
    """Refuse an array that is not finite and of `shape`, in which None stands for any size."""
    fits = array.ndim == len(shape) and all(
        wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    )
    require(fits and np.isfinite(array).all(), what)


def require_within(numbers: np.ndarray, least: Any, beyond: Any, what: str) -> None:
    """Refuse indices outside `[least, beyond)`, which a kernel would follow unchecked."""
    require(((numbers >= least) & (numbers < beyond)).all(), what)


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    if is_dataclass(kind):
        return tuple(each.name for each in fields(kind) if each.metadata != NOT_STORED)
    return getattr(kind, "_fields", ())


def _by_position(kind: Any, stored: Any) -> Any:
    """Kernels need named tuples, which msgspec reads only from lists."""
    inner = [argument for argument in get_args(kind) if argument not in (type(None), ...)]
    if inner and get_origin(kind) is not np.ndarray:
        if get_origin(kind) in (dict, Mapping) and isinstance(stored, dict):
            return {key: _by_position(inner[-1], item) for key, item in stored.items()}
        if isinstance(stored, list):
            return [_by_position(inner[0], item) for item in stored] if len(inner) == 1 else stored
        return _by_position(inner[0], stored)
    if not (isinstance(stored, dict) and isinstance(kind, type) and _field_names(kind)):
        return stored
    hints = get_type_hints(kind)
    given = {name: _by_position(hints[name], stored[name]) for name in hints if name in stored}
    return given if is_dataclass(kind) else [given.get(name) for name in _field_names(kind)]


def _array(kind: Any, stored: Any) -> np.ndarray:
    """A fresh array of the annotated type. One that names no width keeps the stored one."""
    if get_origin(kind) is not np.ndarray:
        raise NotImplementedError(kind)
    (scalar,) = get_args(get_args(kind)[1])
    scalar, array = get_origin(scalar) or scalar, np.array(stored, order="C")
    if np.issubdtype(array.dtype, scalar):
        return array
    widest = {np.floating: np.float64, np.integer: np.int64}.get(scalar, scalar)
    return array.astype(widest, casting="same_kind" if array.size else "unsafe")
