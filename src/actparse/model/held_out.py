"""What `fit` measured on recordings that it held out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from actparse.data.supervision import Supervision
from actparse.storage import Count

_Share = Annotated[float, Meta(ge=0, le=1)]
_Percent = Annotated[float, Meta(ge=0, le=100)]


@dataclass(frozen=True)
class HeldOut:
    """The defaults are those of a model for which nothing was measured."""

    offline: _Percent | None = None
    live: _Percent | None = None
    """Frame accuracy with everything held out, or None if there were too few recordings."""

    groups: Count = 0
    """How many groups were given, each of which was held out whole."""

    reliability: _Share = 1.0
    """The factor on confidences under which they were as often right as they claimed."""

    support: Annotated[float, Meta(ge=0, lt=1e12)] = 0.0
    """The median support of a step that was found, in nats."""

    checks: dict[str, _Share] = field(default_factory=dict)
    """By action, the share of trials in which leaving it out was reported."""

    least_onset: Annotated[float, Meta(ge=0, lt=1e12)] = 0.0
    """The live score that a step's first phase must reach on some frame to be observed, in nats."""

    recordings: dict[Supervision, Count] = field(default_factory=dict)
    """How many recordings `fit` was given with each kind of label."""

    left_out: Literal["nothing", "unlabelled", "untimed"] = "nothing"
    """Which of them were not learned from, because they did not clearly help."""
