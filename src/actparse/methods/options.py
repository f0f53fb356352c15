"""Checking the options that `fit` passes to a method."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, TypeVar

from actparse.errors import UsageError

Options = TypeVar("Options")


def read_options(kind: type[Options], method: str, given: Mapping[str, Any]) -> Options:
    """The dataclass `kind`, filled from `given`."""
    known: Any = kind
    names = [field.name for field in fields(known)]
    for name, value in given.items():
        if name not in names and value is not None:
            raise UsageError(
                f"The method {method} has no option {name!r}. It has {', '.join(names)}."
            )
    return kind(**{name: value for name, value in given.items() if value is not None})


def check_number(
    options: Any, name: str, least: float, most: float = math.inf, *, whole: bool = False
) -> None:
    """Refuse an option that is set but out of range, and store it as a plain Python number."""
    value: Any = getattr(options, name)
    if value is None:
        return
    numeric = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (numeric and math.isfinite(value) and least <= value <= most):
        kind = "a whole number" if whole else "a number"
        span = f" from {least:g}" * (least > -math.inf) + f" to {most:g}" * (most < math.inf)
        raise UsageError(f"The option {name} must be {kind}{span}, not {value!r}.")
    object.__setattr__(options, name, int(value) if whole else float(value))
