"""SIN's options."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from actparse.errors import UsageError
from actparse.methods.options import check_number
from actparse.methods.sin.detectors import DETECTORS

NULL_VALUES = ("best", "mean")


@dataclass(frozen=True)
class SinOptions:
    """The keyword arguments of `fit(recordings, method="sin")`.

    Those left at None are chosen from the data, or to suit the detector. Sections are those of
    Vo and Bobick's paper.

    Parameters
    ----------
    evidence : {"events", "words", "boundaries"}, optional
        The detector: a hand at a location when a step starts (section 6), a bag of words over
        the whole step (7.1, 7.3), or classifiers of starts and ends (7.2).
    power : float, optional
        The exponent on the scores, which is M in 7.3. From 0.01 to 1000. By default 1 for events,
        2 for words and 10 for boundaries.
    normalise : bool
        Words: divide each score by the sum over all actions (7.3).
    words : int
        Words: the size of the codebook, up to 10,000. The default is that of 7.1.
    null : {"best", "mean"}, optional
        Words: the null value is the expected score of the best-fitting action, or the mean of
        all. "best" favours fewer steps, which offsets a grammar with empty slots.
    motion : bool
        Words: cluster each frame together with its latest change. The paper does not.
    shared : mapping, optional
        Events: the bin of each action, under any name. Actions of one bin share a location. By
        default those do whose locations are close.
    parts : int, optional
        Make a grammar of so many parts in a row, each from any training recording (7.3). 1 allows
        just the training recordings' orders.
    activities : mapping, optional
        The activity of each training recording, by its name. Makes a grammar of those recordings'
        orders with one rule for each activity (7.2), so that `parse.activities` classifies.

    Raises
    ------
    UsageError
        If an option is of the wrong type or out of range, or does not suit the detector.

    Examples
    --------
    >>> SinOptions(evidence="words", words=50).power is None
    True
    """

    evidence: str | None = None
    power: float | None = None
    normalise: bool = False
    words: int = 100
    null: str | None = None
    motion: bool = True
    shared: Mapping[str, Any] | None = None
    parts: int | None = None
    activities: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        for name, allowed in (("evidence", tuple(DETECTORS)), ("null", NULL_VALUES)):
            if (value := getattr(self, name)) not in (None, *allowed):
                raise UsageError(
                    f"The option {name} must be one of {', '.join(allowed)}, not {value!r}."
                )
        if self.shared is not None and self.evidence not in (None, "events"):
            raise UsageError(f"The option shared is for events, not for {self.evidence}.")
        check_number(self, "power", 0.01, 1000)
        check_number(self, "words", 1, 10_000, whole=True)
        check_number(self, "parts", 1, 1000, whole=True)
        for name in ("normalise", "motion"):
            if not isinstance(value := getattr(self, name), bool):
                raise UsageError(f"The option {name} must be true or false, not {value!r}.")
        for name, example in (("shared", '"cut": "bin 1"'), ("activities", '"take_1": "tea"')):
            if not isinstance(getattr(self, name), Mapping | None):
                raise UsageError(f"The option {name} must be a mapping, such as {{{example}}}.")
