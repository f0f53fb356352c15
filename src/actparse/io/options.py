"""The choices that reading can need from the user."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from os import PathLike
from typing import Any

from actparse.errors import UsageError
from actparse.io.names import label_look_alikes, listed

TIME_UNITS = ("s", "ms", "us", "ns", "frames")
OVERLAP_RULES = ("later", "earlier", "shorter")

# For what the user should know, though reading goes on.
notice = logging.getLogger("actparse").warning


@dataclass(frozen=True)
class ReadOptions:
    """The keyword options of every reading function. `docs/formats.md` explains each."""

    rate: float | None = None
    time_column: str | None = None
    time_unit: str | None = None
    channels: Sequence[str] = ()
    join: Sequence[str | PathLike[str]] = ()
    block: str | None = None
    transpose: bool = False
    labels: str | PathLike[str] | bool = True
    label_rate: float | None = None
    label_offset: float | None = None
    tier: str | None = None
    subject: str | None = None
    observation: str | None = None
    overlap: str | None = None
    crop: bool = False
    split: str | None = None

    def __post_init__(self) -> None:
        for name, lowest in (("rate", 0), ("label_rate", 0), ("label_offset", -math.inf)):
            value = getattr(self, name)
            if not (
                value is None or (isinstance(value, Real) and lowest < float(value) < math.inf)
            ):
                above = " above 0" if lowest == 0 else ""
                raise UsageError(f"{flag(name)} must be a finite number{above}, not {value!r}.")
        for name, allowed in (("time_unit", TIME_UNITS), ("overlap", OVERLAP_RULES)):
            value = getattr(self, name)
            if value is not None and value not in allowed:
                raise UsageError(f"{flag(name)} must be one of {listed(allowed)}, not {value!r}.")
        if isinstance(self.channels, str):
            object.__setattr__(self, "channels", [self.channels])
        if isinstance(self.join, (str, PathLike)):
            object.__setattr__(self, "join", [self.join])

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> ReadOptions:
        """From keyword arguments, among which None means the default."""
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in options if name not in known]:
            raise UsageError(f"Unknown option {listed(unknown)}. There are: {', '.join(known)}.")
        return cls(**{name: value for name, value in options.items() if value is not None})


def mention_look_alikes(labels: Iterable[str]) -> None:
    """Give notice of labels that are probably meant as one."""
    for message in label_look_alikes(labels):
        notice("%s", message)


def flag(option: str) -> str:
    """An option as it is typed on the command line."""
    return "--" + option.replace("_", "-")
